//! A server's settings. One table defines each for the file, the flags and the `set` command.

mod file;
mod sources;
mod table;
mod values;

pub use sources::Sources;
pub use table::{Form, SETTINGS, Setting};
pub use values::{nearest, seconds};

use super::Error;
use crate::game::{MAX_PLAYERS, Map, MatchSettings, Rules};
use fragwire::services::tickets::IssuerKey;
use fragwire::{PublicKey, ServerConfig};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// `SETTINGS` explains each field. There is no `Debug`, so that no secret reaches a log.
#[derive(Clone)]
pub struct ServerSettings {
    pub data_dir: PathBuf,
    pub seconds: Option<Duration>,
    pub report: Option<PathBuf>,
    pub log_json: bool,

    pub bind: IpAddr,
    pub slot: Option<u8>,
    pub port: Option<u16>,
    pub name: String,
    pub tag: String,
    pub game_version: Option<String>,
    pub hubs: Vec<String>,
    pub hub_key: Option<PublicKey>,
    pub private: bool,
    pub advertise: Option<String>,
    pub upnp: bool,
    pub upnp_lease: Duration,
    pub answer_queries: bool,
    pub metrics: Option<SocketAddr>,

    /// The cycle: names of built-in maps, or paths.
    pub maps: Vec<String>,
    pub rules: Rules,
    pub bots: usize,
    pub motd: String,
    pub withhold: bool,
    pub tick_rate: u32,
    pub threads: usize,
    pub snapshot_rate: Option<u32>,
    pub max_rate: Option<u32>,

    pub max_players: usize,
    pub max_per_address: usize,
    pub reserved_seats: usize,
    pub reserved_keys: Vec<PublicKey>,
    pub join_code: Option<String>,
    pub ticket_keys: Vec<IssuerKey>,
    pub filters: Option<PathBuf>,
    pub admin_keys: Vec<PublicKey>,
    pub rcon_password: Option<String>,
    pub idle_seconds: u32,
    pub idle_kick_seconds: u32,
    pub timeout_seconds: u32,
    pub seat_seconds: u32,
    pub handshakes_per_second: u32,
    pub calls_per_second: u32,
    pub chat_per_minute: u32,

    pub record: Option<PathBuf>,
    pub keep_megabytes: u64,
    pub leaderboard: bool,

    /// Whether queries call this a dedicated server, rather than a player's own.
    pub dedicated: bool,
    /// Where the values came from, for reading them again. `None` for the menu's.
    pub sources: Option<Sources>,
}

impl ServerSettings {
    pub fn new(data_dir: impl Into<PathBuf>) -> Self {
        Self {
            data_dir: data_dir.into(),
            seconds: None,
            report: None,
            log_json: false,
            bind: fragwire::io::ALL_ADDRESSES,
            slot: None,
            port: None,
            name: "Fragwire".into(),
            tag: String::new(),
            game_version: None,
            hubs: Vec::new(),
            hub_key: None,
            private: false,
            advertise: None,
            upnp: false,
            upnp_lease: fragwire::io::PortMapping::DEFAULT_LEASE,
            answer_queries: true,
            metrics: None,
            maps: Vec::new(),
            rules: Rules::default(),
            bots: 0,
            motd: String::new(),
            withhold: true,
            tick_rate: 64,
            threads: 1,
            snapshot_rate: None,
            max_rate: None,
            max_players: 32,
            max_per_address: MAX_PLAYERS,
            reserved_seats: 0,
            reserved_keys: Vec::new(),
            join_code: None,
            ticket_keys: Vec::new(),
            filters: None,
            admin_keys: Vec::new(),
            rcon_password: None,
            idle_seconds: 0,
            idle_kick_seconds: 0,
            timeout_seconds: 10,
            seat_seconds: 30,
            handshakes_per_second: 20,
            calls_per_second: 200,
            chat_per_minute: 60,
            record: None,
            keep_megabytes: 0,
            leaderboard: true,
            dedicated: false,
            sources: None,
        }
    }

    pub fn server_config(&self) -> ServerConfig {
        let mut config = ServerConfig::default();
        config.tick_rate = self.tick_rate;
        config.max_players = self.max_players;
        config.reserved_seats = self.reserved_seats;
        config.reserved_keys = [&self.reserved_keys[..], &self.admin_keys].concat();
        config.join_code = self.join_code.clone();
        config.version = self.game_version.clone();
        config.vet_joins = true;
        config.allow_consoles = self.rcon_password.is_some();
        config.session.timeout = Duration::from_secs(self.timeout_seconds.into());
        config.handshakes.per_second_per_address = self.handshakes_per_second;
        config.seat_hold = Duration::from_secs(self.seat_seconds.into());
        config.rates.bytes_per_second = self.max_rate;
        config.rates.snapshots_per_second = self.snapshot_rate;
        config.calls_per_second = self.calls_per_second;
        config
    }

    pub fn match_settings(&self, maps: Vec<Arc<Map>>) -> MatchSettings {
        MatchSettings {
            maps,
            rules: self.rules,
            bots: self.bots,
            motd: self.motd.clone(),
            idle_seconds: self.idle_seconds,
            withhold: self.withhold,
            chat_per_minute: self.chat_per_minute,
            routes_in_background: true,
        }
    }

    /// `new`, with the settings that a running server cannot change kept as they are.
    pub fn reloaded(&self, new: Self) -> Self {
        Self {
            tick_rate: self.tick_rate,
            game_version: self.game_version.clone(),
            timeout_seconds: self.timeout_seconds,
            handshakes_per_second: self.handshakes_per_second,
            ..new
        }
    }

    /// The first pair of settings that contradict each other.
    pub fn check(&self) -> Result<(), Error> {
        let players = self.max_players;
        let problem = if self.reserved_seats > players {
            format!("{} reserved-seats do not fit in max-players {players}", self.reserved_seats)
        } else if self.snapshot_rate.is_some_and(|rate| rate > self.tick_rate) {
            format!("snapshot-rate cannot be above tick-rate {}", self.tick_rate)
        } else if self.hubs.is_empty() && self.private {
            "a private game is joined through a hub: name one with hub".into()
        } else {
            return Ok(());
        };
        Err(Error::Settings(problem))
    }
}
