use super::Match;
use super::chat::send;
use crate::bots::Brain;
use crate::game::map::DEFAULT_MAP;
use crate::game::{Arena, Map, Message, Mode, Rules, printable_motd};
use fragwire::{Recipients, Server, printable};
use std::str::FromStr;
use std::sync::Arc;

pub const MAX_BOTS: usize = 256;

const BOT_NAMES: [&str; 16] = [
    "Anvil", "Bolt", "Cinder", "Dynamo", "Ember", "Flint", "Gasket", "Hasp", "Ingot", "Jolt",
    "Kiln", "Lathe", "Magnet", "Nickel", "Ohm", "Piston",
];

/// All of it can change while the server runs.
#[derive(Clone, Debug)]
pub struct MatchSettings {
    /// Played in turn. Empty means the default map.
    pub maps: Vec<Arc<Map>>,
    pub rules: Rules,
    /// Bots that run in the server, up to [`MAX_BOTS`]. They take no seat.
    pub bots: usize,
    /// The message of the day.
    pub motd: String,
    /// A player whose input stays the same for this long becomes an observer. 0 is never.
    pub idle_seconds: u32,
    /// Whether enemies who cannot be seen or heard are kept from a client.
    pub withhold: bool,
    /// Lines that one player may say in a minute, after a burst.
    pub chat_per_minute: u32,
    /// Bots stand still until a thread has worked out a new map's routes, so that no tick waits
    /// for them. A seeded run then no longer repeats.
    pub routes_in_background: bool,
}

impl Default for MatchSettings {
    fn default() -> Self {
        let (maps, rules, motd) = Default::default();
        Self {
            maps,
            rules,
            bots: 0,
            motd,
            idle_seconds: 0,
            withhold: true,
            chat_per_minute: 60,
            routes_in_background: false,
        }
    }
}

impl MatchSettings {
    pub(super) fn tidied(mut self) -> Self {
        if self.maps.is_empty() {
            self.maps.extend(Map::embedded(DEFAULT_MAP));
        }
        self.bots = self.bots.min(MAX_BOTS);
        self.motd = printable_motd(&self.motd);
        self.chat_per_minute = self.chat_per_minute.max(1);
        self
    }
}

/// Why [`Match::set`] changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetError {
    #[error("there is no setting `{0}`; there are: {names}", names = Match::SETTINGS.join(", "))]
    UnknownName(String),
    #[error("`{value}` is not {allowed}")]
    WrongValue { value: String, allowed: &'static str },
}

impl FromStr for Mode {
    type Err = SetError;

    fn from_str(text: &str) -> Result<Self, SetError> {
        match text.trim().to_ascii_lowercase().replace(['_', ' '], "-").as_str() {
            "deathmatch" | "dm" => Ok(Self::Deathmatch),
            "team-deathmatch" | "teams" | "tdm" => Ok(Self::TeamDeathmatch),
            _ => Err(wrong(text, "`deathmatch` or `team-deathmatch`")),
        }
    }
}

impl Match {
    /// The names that [`set`](Self::set) takes.
    pub const SETTINGS: &[&str] =
        &["mode", "frag-limit", "time-limit", "bots", "motd", "idle-seconds", "withhold"];

    pub fn settings(&self) -> &MatchSettings {
        &self.settings
    }

    /// Changes one setting, as an administrator types it.
    pub fn set(
        &mut self,
        server: &mut Server<Arena>,
        name: &str,
        value: &str,
    ) -> Result<(), SetError> {
        const SECONDS: &str = "a whole number of seconds";
        let mut new = self.settings.clone();
        match name.to_ascii_lowercase().replace('_', "-").as_str() {
            "mode" => new.rules.mode = value.parse()?,
            "frag-limit" => new.rules.frag_limit = parse(value, "a number from 0 to 65535")?,
            "time-limit" => new.rules.time_limit_seconds = parse(value, SECONDS)?,
            "idle-seconds" => new.idle_seconds = parse(value, SECONDS)?,
            "withhold" => new.withhold = parse(value, "`true` or `false`")?,
            "motd" => new.motd = value.to_owned(),
            "bots" => match value.trim().parse() {
                Ok(bots @ 0..=MAX_BOTS) => new.bots = bots,
                _ => return Err(wrong(value, "a number from 0 to 256")),
            },
            _ => return Err(SetError::UnknownName(printable(name, 64))),
        }
        self.configure(server, new);
        Ok(())
    }

    /// Takes new settings. Another mode starts the match again; other maps follow this match.
    pub fn configure(&mut self, server: &mut Server<Arena>, settings: MatchSettings) {
        let old = std::mem::replace(&mut self.settings, settings.tidied());
        let cycle = &self.settings.maps;
        if !old.maps.iter().map(|map| map.level()).eq(cycle.iter().map(|map| map.level())) {
            let place = cycle.iter().position(|map| map.level() == self.map.level());
            self.next_map = place.map_or(0, |place| place + 1);
        }
        if old.motd != self.settings.motd {
            send(server, Recipients::All, &Message::MessageOfTheDay(self.settings.motd.clone()));
        }
        if old.rules.mode == self.settings.rules.mode {
            self.publish_settings(server);
        } else {
            self.start_match(server, self.map.clone());
        }
        self.fill_with_bots(server);
    }

    pub(super) fn fill_with_bots(&mut self, server: &mut Server<Arena>) {
        while self.bots.len() > self.settings.bots
            && let Some((bot, _)) = self.bots.pop_last()
        {
            server.remove_player(bot);
        }
        for number in self.bots.len()..self.settings.bots {
            let name = match (BOT_NAMES[number % BOT_NAMES.len()], number / BOT_NAMES.len()) {
                (name, 0) => name.to_owned(),
                (name, round) => format!("{name} {}", round + 1),
            };
            self.bots.insert(server.add_bot(&name), Brain::new(self.rng.fork()));
        }
    }
}

fn parse<T: FromStr>(value: &str, allowed: &'static str) -> Result<T, SetError> {
    value.trim().parse().map_err(|_| wrong(value, allowed))
}

fn wrong(value: &str, allowed: &'static str) -> SetError {
    SetError::WrongValue { value: printable(value, 64), allowed }
}
