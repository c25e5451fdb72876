//! Which server last had which slot. A key goes with its address, so this keeps both with a server
//! whatever order several start in.

use crate::base::{SLOTS, Time};
use crate::io::{FileError, KeyFile, Socket, TextFile, now};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The oldest are forgotten, so that a script which invents names cannot fill the disk.
const MAX_OWNERS: usize = 256;

/// The data folder's `slots.txt`. A line is a port and its owner: `name Friday` or `place 2`.
pub(super) struct SlotRegister {
    folder: PathBuf,
    base_port: u16,
    owners: Vec<(u16, String)>,
}

impl SlotRegister {
    /// A file that cannot be read costs only the memory of slots.
    pub fn open(folder: &Path, base_port: u16) -> Self {
        let file = file_in(folder);
        let owners = file
            .read()
            .and_then(|text| parse(&text).map_err(|why| FileError::invalid(file.path(), why)));
        let owners =
            owners.inspect_err(|error| tracing::warn!("slots are not remembered: {error}"));
        Self { folder: folder.to_owned(), base_port, owners: owners.unwrap_or_default() }
    }

    pub fn slot_of(&self, owner: &str) -> Option<u8> {
        let (port, _) = self.owners.iter().find(|(_, other)| other == owner)?;
        (0..SLOTS).find(|&slot| self.port(slot) == *port)
    }

    /// Takes the owner's last slot if that is free. One that has had none takes the first free slot.
    pub fn bind_last(&mut self, ip: IpAddr, owner: &str) -> io::Result<Socket> {
        let last = self.slot_of(owner);
        let socket = match (Socket::bind_slot(ip, self.base_port, last), last) {
            (Err(_), Some(last)) => {
                let socket = self.bind_unowned(ip, &[])?;
                warn_of_displacement(owner, last);
                // A slot that is its own alone is worth coming back to.
                if !self.is_anothers(self.port(last), owner) {
                    return Ok(socket);
                }
                socket
            }
            (bound, _) => bound?,
        };
        self.remember(owner, socket.local_addr().port());
        Ok(socket)
    }

    /// Whether the slot is free, or becomes so while a killed cluster's servers say goodbye.
    pub fn frees_up(&self, ip: IpAddr, slot: u8, until: Time) -> bool {
        loop {
            let is_free = Socket::bind_slot(ip, self.base_port, Some(slot)).is_ok();
            if is_free || now() >= until {
                return is_free;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// A free slot whose port is not `excluded`, and if possible one that nobody has had.
    pub fn bind_unowned(&self, ip: IpAddr, excluded: &[u16]) -> io::Result<Socket> {
        let mut slots =
            Vec::from_iter((0..SLOTS).filter(|&slot| !excluded.contains(&self.port(slot))));
        slots.sort_by_key(|&slot| self.is_anothers(self.port(slot), ""));
        let mut outcome =
            Err(io::Error::other(format!("there are only {SLOTS} slots; give a port")));
        for slot in slots {
            outcome = outcome.or_else(|_| Socket::bind_slot(ip, self.base_port, Some(slot)));
        }
        outcome
    }

    pub fn remember(&mut self, owner: &str, port: u16) {
        if port == 0 || self.owners.contains(&(port, owner.to_owned())) {
            return;
        }
        let written = file_in(&self.folder).update(|text| {
            let mut owners = parse(text)?;
            owners.retain(|(_, other)| other != owner);
            owners.push((port, owner.to_owned()));
            let newest = &owners[owners.len().saturating_sub(MAX_OWNERS)..];
            Ok(newest.iter().map(|(port, owner)| format!("{port} {owner}\n")).collect())
        });
        written.unwrap_or_else(|error| tracing::warn!("the slot is not remembered: {error}"));
        self.owners.retain(|(_, other)| other != owner);
        self.owners.push((port, owner.to_owned()));
    }

    /// The key that was last used on this port. Failing that, a lone server takes one that no other
    /// server waits for, as when it is moved, and a cluster's server a new one.
    pub fn claim_key(
        &self,
        bound: SocketAddr,
        owner: &str,
        is_lone: bool,
    ) -> Result<KeyFile, FileError> {
        KeyFile::claim_nearest(&self.folder.join("keys"), "server", &bound.to_string(), |noted| {
            match noted.parse::<SocketAddr>().map(|address| address.port()) {
                Ok(port) if port == bound.port() => Some(0),
                Ok(port) => (is_lone && !self.is_anothers(port, owner)).then_some(1),
                Err(_) => (is_lone && noted.is_empty()).then_some(1),
            }
        })
    }

    /// For a cluster's server whose port is another at each start.
    pub fn claim_own_key(&self, owner: &str) -> Result<KeyFile, FileError> {
        KeyFile::claim_nearest(&self.folder.join("keys"), "server", owner, |_| None)
    }

    pub fn port(&self, slot: u8) -> u16 {
        self.base_port.saturating_add(slot.into())
    }

    fn is_anothers(&self, port: u16, owner: &str) -> bool {
        self.owners.iter().any(|(owned, other)| *owned == port && other != owner)
    }
}

pub(super) fn warn_of_displacement(owner: &str, slot: u8) {
    tracing::warn!(
        owner,
        "slot {slot}, where this server last ran, is in use, so favourites will not find it"
    );
}

pub(super) fn owner_named(name: &str) -> String {
    format!("name {}", crate::base::printable(name.trim(), name.len()))
}

fn file_in(folder: &Path) -> TextFile {
    TextFile::new(folder.join("slots.txt"), "fragwire-slots", 1)
}

fn parse(text: &str) -> Result<Vec<(u16, String)>, String> {
    let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
    let entry = |line: &str| {
        let (port, owner) = line.split_once(char::is_whitespace)?;
        Some((port.parse().ok()?, owner.trim_start().to_owned()))
    };
    lines
        .map(|(line, number)| {
            entry(line).ok_or(format!("line {number} is not a port and its owner"))
        })
        .collect()
}
