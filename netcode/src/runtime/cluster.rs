//! Turns a cluster's settings into those of each of its servers. `fragwire_hub::Cluster` runs them.

use super::settings::{CLUSTERS_OWN, Membership, Section, Sources, read_section};
use super::slots::{SlotRegister, owner_named};
use super::{Error, GameSettings, Settings};
use crate::base::{SLOTS, printable};
use crate::io::file_stem;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

/// The most servers of one cluster. Those beyond the slots need ports of their own.
const MAX_SERVERS: usize = 2 * SLOTS as usize;

/// Settings by name, as flags would give them.
type Preset = &'static [(&'static str, &'static str)];

/// One server of a cluster.
pub struct Member {
    /// Its name, safe to print.
    pub name: String,
    membership: Membership,
}

impl Member {
    /// Makes `command`, which starts a server of the game, start this one.
    pub fn enrol(&self, command: &mut Command) -> std::io::Result<()> {
        command.env(Membership::VARIABLE, serde_json::to_string(&self.membership)?);
        // A sidecar knows one server.
        command.env_remove("AGONES_SDK_HTTP_PORT");
        Ok(())
    }
}

impl<S: GameSettings> Settings<S> {
    /// The file that these settings came from.
    #[doc(hidden)]
    pub fn source_file(&self) -> Option<&Path> {
        self.sources.as_ref()?.file.as_deref()
    }

    /// The servers of the file, or else `count` alike, or else the `presets`. Each is checked, and
    /// has its slot.
    #[doc(hidden)]
    pub fn cluster_members(
        &self,
        count: Option<usize>,
        presets: &[Preset],
        base_port: u16,
        hub: SocketAddr,
    ) -> Result<Vec<Member>, Error> {
        let in_file =
            self.source_file().map(|file| read_section(file, &Section::Hub, |_, _| Ok(())));
        let (count, presets) = match (in_file.transpose()?.unwrap_or(0), count) {
            (0, None) if self.source_file().is_none() => (presets.len().max(1), presets),
            (0, None) => {
                return Err(Error::Settings(
                    "the file has no [[server]]: add some, or give --servers".into(),
                ));
            }
            (0, Some(count)) | (count, None) => (count, &[][..]),
            _ => {
                return Err(Error::Settings(
                    "the file lists the servers, so leave out --servers".into(),
                ));
            }
        };
        if !(1..=MAX_SERVERS).contains(&count) {
            return Err(Error::Settings(format!(
                "a cluster has 1 to {MAX_SERVERS} servers, not {count}"
            )));
        }
        let mut all = Vec::new();
        for place in 0..count {
            let membership =
                self.membership(place, presets.get(place).copied().unwrap_or_default(), hub)?;
            let settings = Self::new("").with_membership(membership.clone());
            let settings = settings
                .map_err(|error| Error::Settings(format!("server {}: {error}", place + 1)))?;
            all.push((Member { name: printable(&settings.name, 64), membership }, settings));
        }
        let mut register = SlotRegister::open(&self.data_dir, base_port);
        check_apart(&all, &register)?;
        give_slots(&mut all, &mut register)?;
        Ok(all.into_iter().map(|(member, _)| member).collect())
    }

    fn membership(
        &self,
        place: usize,
        preset: Preset,
        hub: SocketAddr,
    ) -> Result<Membership, Error> {
        let (mut name, number) = (None, place + 1);
        if let Some(file) = self.source_file() {
            read_section(file, &Section::ServerAt(place), |key, values| {
                name = values
                    .ok()
                    .filter(|_| key == "name")
                    .and_then(|mut it| it.pop())
                    .or(name.take());
                Ok(())
            })?;
        }
        let Sources { file, flags: given, .. } = self.sources.clone().unwrap_or_default();
        let mut flags = Vec::new();
        let (section, owner, folder) = match name {
            Some(name) => (
                Section::ServerNamed(name.clone()),
                owner_named(&name),
                format!("name-{}", file_stem(&name)),
            ),
            None => {
                flags
                    .push(("name".into(), vec![format!("{} {number}", printable(&self.name, 60))]));
                (Section::ServerAt(place), format!("place {number}"), number.to_string())
            }
        };
        flags.extend(preset.iter().map(|&(name, value)| (name.into(), vec![value.into()])));
        flags.extend(given.into_iter().filter(|(name, _)| !CLUSTERS_OWN.contains(&&name[..])));
        let (shared_dir, log_json) = (self.data_dir.clone(), self.log_json);
        let (sources, data_dir) =
            (Sources { file, section, flags }, shared_dir.join("servers").join(folder));
        Ok(Membership { sources, owner, shared_dir, data_dir, slot: None, hub, log_json })
    }
}

fn given_port<S>(settings: &Settings<S>, register: &SlotRegister) -> Option<u16> {
    settings.port.or(settings.slot.map(|slot| register.port(slot)))
}

fn check_apart<S>(all: &[(Member, Settings<S>)], register: &SlotRegister) -> Result<(), Error> {
    let own = |it: &Settings<S>| {
        let port = given_port(it, register).filter(|&port| port != 0);
        let metrics = it.metrics.filter(|address| address.port() != 0);
        [
            ("name", Some(it.name.trim().to_lowercase())),
            ("slot or port", port.map(|port| format!("{} {port}", it.bind))),
            ("metrics address", metrics.map(|address| address.to_string())),
            ("file to record to", it.record.as_ref().map(|path| path.display().to_string())),
            ("report", it.report.as_ref().map(|path| path.display().to_string())),
        ]
    };
    for (second, (_, settings)) in (1..).zip(all) {
        if settings.hub_key.is_some() {
            let problem =
                "hub-key would hold for the cluster's own hub too: name another hub by its file";
            return Err(Error::Settings(problem.into()));
        }
        for (first, (_, earlier)) in (1..second).zip(all) {
            let mut pairs = own(earlier).into_iter().zip(own(settings));
            if let Some(((what, _), _)) = pairs.find(|(a, b)| a == b && a.1.is_some()) {
                return Err(Error::Settings(format!(
                    "servers {first} and {second} have the same {what}; give each its own, under its [[server]]"
                )));
            }
        }
    }
    Ok(())
}

/// A server keeps its slot even while that is busy, since a killed cluster's servers take a moment
/// to leave theirs.
fn give_slots<S>(
    all: &mut [(Member, Settings<S>)],
    register: &mut SlotRegister,
) -> Result<(), Error> {
    let mut taken = Vec::from_iter(all.iter().filter_map(|(_, it)| given_port(it, register)));
    all.iter().for_each(|(it, given)| {
        given.slot.into_iter().for_each(|slot| register.remember(&it.membership.owner, slot))
    });
    let mut open =
        Vec::from_iter(all.iter_mut().filter(|(_, it)| given_port(it, register).is_none()));
    for (Member { membership, .. }, _) in &mut open {
        membership.slot =
            register.slot_of(&membership.owner).filter(|&it| !taken.contains(&register.port(it)));
        taken.extend(membership.slot.map(|slot| register.port(slot)));
    }
    for (Member { membership, .. }, settings) in
        open.into_iter().filter(|(it, _)| it.membership.slot.is_none())
    {
        membership.slot = register.bind_unowned(settings.bind, &taken)?.slot();
        taken.extend(membership.slot.map(|slot| register.port(slot)));
        membership.slot.into_iter().for_each(|slot| register.remember(&membership.owner, slot));
    }
    Ok(())
}
