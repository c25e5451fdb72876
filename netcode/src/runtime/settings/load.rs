//! Puts settings together. A flag beats the environment, which beats the file.

use super::{Form, GameSettings, Membership, Section, Setting, Settings, Sources, read_section};
use crate::runtime::Error;
use std::path::{Path, PathBuf};

/// Given for a whole cluster, these are its own, and not its servers'.
pub(in crate::runtime) const CLUSTERS_OWN: [&str; 5] =
    ["data-dir", "metrics", "name", "report", "seconds"];

impl<S: GameSettings> Settings<S> {
    /// The defaults.
    ///
    /// # Panics
    /// If one of the game's settings refuses its own default.
    pub fn new(data_dir: impl Into<PathBuf>) -> Self {
        let mut settings = Self::blank(data_dir.into());
        for setting in Self::table().iter().filter(|setting| setting.default.is_some()) {
            settings.reset(setting).expect("a setting takes its own default");
        }
        settings
    }

    /// Changes one setting, as its flag would.
    pub fn set(&mut self, name: &str, value: &str) -> Result<&mut Self, Error> {
        (Setting::find(&Self::table(), name))
            .and_then(|setting| setting.apply(self, &[value.into()], Some(Path::new(""))))
            .map_err(Error::Settings)?;
        Ok(self)
    }

    /// These settings, changed by a file and then by the environment. `reload` reads both again.
    pub fn with_file(self, path: impl Into<PathBuf>) -> Result<Self, Error> {
        self.with(Sources { file: Some(path.into()), ..Sources::default() }, |_| true)
    }

    pub(in crate::runtime) fn with_membership(
        mut self,
        membership: Membership,
    ) -> Result<Self, Error> {
        self.data_dir.clone_from(&membership.data_dir);
        self = self.with(membership.sources.clone(), |_| true)?;
        let mut hub = membership.hub;
        if hub.ip().is_loopback() && self.bind.is_ipv6() && !self.bind.is_unspecified() {
            hub.set_ip(std::net::Ipv6Addr::LOCALHOST.into());
        }
        self.hubs.insert(0, hub.to_string());
        self.slot = self.slot.or(membership.slot);
        (self.log_json, self.membership) = (membership.log_json, Some(membership));
        Ok(self)
    }

    /// The live settings as their sources have them now, and the others as they are.
    pub(in crate::runtime) fn reloaded(mut self) -> Result<Option<Self>, Error> {
        let Some(sources) = self.sources.take() else { return Ok(None) };
        for setting in Self::table().iter().filter(|setting| setting.is_live()) {
            self.reset(setting).map_err(Error::Settings)?;
        }
        self.with(sources, |setting| setting.is_reloaded).map(Some)
    }

    /// Settings that are not wanted are still checked, since the next start would fail on them.
    pub(super) fn with(
        mut self,
        sources: Sources,
        is_wanted: fn(&Setting<S>) -> bool,
    ) -> Result<Self, Error> {
        let (table, mut unused) = (Self::table(), self.clone());
        let mut apply = |setting: &Setting<S>, values: &[String], folder: &Path| {
            let settings = if is_wanted(setting) { &mut self } else { &mut unused };
            setting.apply(settings, values, Some(folder))
        };
        let is_member = matches!(sources.section, Section::ServerAt(_) | Section::ServerNamed(_));
        let is_inherited = |name| !is_member || !CLUSTERS_OWN.contains(&name);
        let sections = is_member.then_some(&Section::Common).into_iter().chain([&sources.section]);
        for (path, section) in
            sections.filter_map(|section| Some((sources.file.as_ref()?, section)))
        {
            let mut seen = Vec::new();
            read_section(path, section, |name, values| {
                let setting @ Setting { name, .. } = Setting::find(&table, name)?;
                let values = if seen.contains(name) { Err("is set twice".into()) } else { values };
                seen.push(*name);
                let values = values.map_err(|problem| format!("{name}: {problem}"))?;
                if *section == Section::Common && !is_inherited(name) {
                    return Ok(());
                }
                apply(setting, &values, path.parent().unwrap_or(path))
            })?;
        }
        for setting in table.iter().filter(|setting| is_inherited(setting.name)) {
            let applied = environment(setting)
                .and_then(|found| found.map_or(Ok(()), |it| apply(setting, &it, Path::new(""))));
            applied.map_err(|it| Error::Settings(format!("{}: {it}", setting.variable())))?;
        }
        for (name, values) in &sources.flags {
            let setting = Setting::find(&table, name);
            setting.and_then(|it| apply(it, values, Path::new(""))).map_err(Error::Settings)?;
        }
        // What all of a cluster's servers share may add up only with each one's own.
        if sources.section != Section::Common {
            self.server_config()?;
        }
        self.sources = Some(sources);
        Ok(self)
    }

    fn reset(&mut self, setting: &Setting<S>) -> Result<(), String> {
        let empty = (!matches!(setting.form, Form::List(_))).then_some("");
        let values = Vec::from_iter(setting.default.or(empty).map(str::to_owned));
        setting.apply(self, &values, Some(Path::new("")))
    }
}

fn environment<S>(setting: &Setting<S>) -> Result<Option<Vec<String>>, String> {
    let text = std::env::var_os(setting.variable()).unwrap_or_default();
    let text = text.into_string().map_err(|_| "not UTF-8 text")?;
    // Kubernetes sets `FRAGWIRE_PORT` to a URL wherever a service is called `fragwire`.
    let is_unset = text.is_empty() || setting.name == "port" && text.contains("://");
    Ok((!is_unset).then(|| match setting.form {
        Form::List(_) => text.split(',').map(|item| item.trim().to_owned()).collect(),
        _ => vec![text],
    }))
}
