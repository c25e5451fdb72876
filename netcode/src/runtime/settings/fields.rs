//! What a server is set to.

use crate::base::PublicKey;
use crate::runtime::Error;
use crate::server::ServerConfig;
use crate::services::tickets::IssuerKey;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

/// A server's settings, with the game's own in `S`. It has no `Debug`, so that no secret is logged.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings<S = ()> {
    /// The game's own.
    pub game: S,
    /// Tick rate, seats, join code, rates and timeouts. `allow_consoles` follows `rcon_password`.
    pub server: ServerConfig,
    /// Whether queries call this a dedicated server, rather than a player's own.
    pub dedicated: bool,
    /// The folder for keys and bans.
    pub data_dir: PathBuf,
    /// How long the server runs.
    pub seconds: Option<Duration>,
    /// Where a [`Report`](crate::runtime::Report) is written on stopping.
    pub report: Option<PathBuf>,
    /// Whether the log is in JSON.
    pub log_json: bool,
    /// The address to listen on.
    pub bind: IpAddr,
    /// The slot to listen on, and not the first free one.
    pub slot: Option<u8>,
    /// The port to listen on, and not a slot's.
    pub port: Option<u16>,
    /// The name in lists.
    pub name: String,
    /// A word that lists can be filtered by.
    pub tag: String,
    /// The hubs to register with, by address or file.
    pub hubs: Vec<String>,
    /// The key that they must prove.
    pub hub_key: Option<PublicKey>,
    /// Whether hubs know the server by a code, and do not list it.
    pub private: bool,
    /// The address for hubs to list.
    pub advertise: Option<String>,
    /// Whether the home router is asked to forward the port.
    pub upnp: bool,
    /// How long that outlives a crash.
    pub upnp_lease: Duration,
    /// Whether LAN searches, queries and A2S are answered.
    pub answer_queries: bool,
    /// Where `/metrics` and `/health` are served.
    pub metrics: Option<SocketAddr>,
    /// The threads that encode snapshots.
    pub threads: usize,
    /// The most clients from one IPv4 address or IPv6 /64.
    pub max_per_address: usize,
    /// If there are any, a player needs a ticket from one.
    pub ticket_keys: Vec<IssuerKey>,
    /// The allow and deny list, if it is not `filters.txt` in the data folder.
    pub filters: Option<PathBuf>,
    /// The players who may give commands.
    pub admin_keys: Vec<PublicKey>,
    /// Turns `rcon` on.
    pub rcon_password: Option<String>,
    /// A client that is idle for this long is kicked. Zero is never.
    pub idle_kick: Duration,
    /// The file that the play is recorded to.
    pub record: Option<PathBuf>,
    /// What `reload` reads again. `None` if the settings were made in code.
    pub(super) sources: Option<Sources>,
}

/// Where settings come from, beside the environment.
#[derive(Clone, Debug, Default)]
pub(super) struct Sources {
    pub file: Option<PathBuf>,
    pub flags: Vec<(&'static str, Vec<String>)>,
}

impl<S: Default> Settings<S> {
    /// Without the defaults, which are in the table.
    pub(super) fn blank(data_dir: PathBuf) -> Self {
        Self {
            game: S::default(),
            server: ServerConfig::default(),
            dedicated: false,
            data_dir,
            seconds: None,
            report: None,
            log_json: false,
            bind: crate::io::ALL_ADDRESSES,
            slot: None,
            port: None,
            name: String::new(),
            tag: String::new(),
            hubs: Vec::new(),
            hub_key: None,
            private: false,
            advertise: None,
            upnp: false,
            upnp_lease: Duration::ZERO,
            answer_queries: false,
            metrics: None,
            threads: 0,
            max_per_address: 0,
            ticket_keys: Vec::new(),
            filters: None,
            admin_keys: Vec::new(),
            rcon_password: None,
            idle_kick: Duration::ZERO,
            record: None,
            sources: None,
        }
    }

    /// The server's configuration, unless two settings contradict each other.
    pub(in crate::runtime) fn server_config(&self) -> Result<ServerConfig, Error> {
        let ServerConfig { max_players, reserved_seats, tick_rate, rates, .. } = self.server;
        let problem = if reserved_seats > max_players {
            format!("{reserved_seats} reserved-seats do not fit in max-players {max_players}")
        } else if rates.snapshots_per_second.is_some_and(|rate| rate > tick_rate) {
            format!("snapshot-rate cannot be above tick-rate {tick_rate}")
        } else if self.hubs.is_empty() && self.private {
            "a private game is joined through a hub: name one with hub".into()
        } else {
            let mut config = self.server.clone();
            config.reserved_keys.extend(&self.admin_keys);
            config.allow_consoles = self.rcon_password.is_some();
            return Ok(config);
        };
        Err(Error::Settings(problem))
    }
}
