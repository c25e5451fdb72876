//! What a server is set to.

use super::Section;
use crate::base::{PublicKey, printable};
use crate::runtime::Error;
use crate::server::ServerConfig;
use crate::services::tickets::IssuerKey;
use serde::{Deserialize, Serialize};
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
    /// Whether it is in no list, on the LAN or on a hub. Hubs know it by a code.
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
    /// The folder of a page to serve over TCP, on the game's port. Browsers can then join.
    pub web: Option<PathBuf>,
    /// The page's public link, if that is not the server's own address.
    pub web_link: Option<String>,
    /// The reverse proxies whose `X-Forwarded-For` is believed.
    #[cfg_attr(not(feature = "websocket"), allow(dead_code))]
    pub(in crate::runtime) web_proxies: Vec<IpAddr>,
    /// Links to other sites whose pages may join.
    pub web_sites: Vec<String>,
    /// The threads that encode snapshots.
    pub threads: usize,
    /// The most clients from one IPv4 address or IPv6 /64.
    pub max_per_address: usize,
    /// If there are any, a player needs a ticket from one.
    pub ticket_keys: Vec<IssuerKey>,
    /// The allow and deny list, if it is not `filters.txt` in the data folder.
    pub filters: Option<PathBuf>,
    /// Whether it is an error if that file does not exist.
    pub require_filters: bool,
    /// The players who may give commands.
    pub admin_keys: Vec<PublicKey>,
    /// Turns `rcon` on.
    pub rcon_password: Option<String>,
    /// A client that is idle for this long is kicked. Zero is never.
    pub idle_kick: Duration,
    /// Whether the server stops once a match has been played, or its players have left.
    pub stop_after_match: bool,
    /// Whether the first SIGTERM drains the server, and only a second one stops it.
    pub drain_on_sigterm: bool,
    /// The file that the play is recorded to.
    pub record: Option<PathBuf>,
    /// What `reload` reads again. `None` if the settings were made in code.
    pub(in crate::runtime) sources: Option<Sources>,
    pub(in crate::runtime) membership: Option<Membership>,
}

/// Where settings come from, beside the environment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::runtime) struct Sources {
    pub file: Option<PathBuf>,
    pub section: Section,
    pub flags: Vec<(String, Vec<String>)>,
}

/// What a cluster tells a server that it starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::runtime) struct Membership {
    pub sources: Sources,
    /// Whom the slot and the key belong to.
    pub owner: String,
    /// The cluster's data folder, with the keys and the bans of all.
    pub shared_dir: PathBuf,
    pub data_dir: PathBuf,
    /// `None` if its settings name a slot or a port.
    pub slot: Option<u8>,
    pub hub: SocketAddr,
    pub log_json: bool,
}

impl Membership {
    pub const VARIABLE: &str = "FRAGWIRE_CLUSTER_MEMBER";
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
            web: None,
            web_link: None,
            web_proxies: Vec::new(),
            web_sites: Vec::new(),
            threads: 0,
            max_per_address: 0,
            ticket_keys: Vec::new(),
            filters: None,
            require_filters: false,
            stop_after_match: false,
            drain_on_sigterm: false,
            admin_keys: Vec::new(),
            rcon_password: None,
            idle_kick: Duration::ZERO,
            record: None,
            sources: None,
            membership: None,
        }
    }

    /// Makes one line of what lists show, and warns of text that is hardly what was meant.
    pub(in crate::runtime) fn tidy_text(&mut self) {
        for (name, text) in [("name", &mut self.name), ("tag", &mut self.tag)] {
            let line = text.replace("\r\n", " ").replace(['\r', '\n', '\t'], " ");
            let line = printable(&line, line.len());
            if line != *text {
                *text = line.trim().to_owned();
                tracing::warn!(
                    "{name} holds a line break or a control character, and is shown as {text:?}"
                );
            }
        }
        for (name, text) in [
            ("join-code", &self.server.join_code),
            ("rcon-password", &self.rcon_password),
            ("game-version", &self.server.version),
        ] {
            if text.as_ref().is_some_and(|it| it != it.trim() || it.contains(char::is_control)) {
                tracing::warn!(
                    "{name} has a line break in it or a space at an end, and is taken with that"
                );
            }
        }
    }

    /// The server's configuration, unless two settings contradict each other.
    pub(in crate::runtime) fn server_config(&self) -> Result<ServerConfig, Error> {
        let ServerConfig { max_players, reserved_seats, tick_rate, rates, .. } = self.server;
        let problem = if reserved_seats > max_players {
            format!("{reserved_seats} reserved-seats do not fit in max-players {max_players}")
        } else if rates.snapshots_per_second.is_some_and(|rate| rate > tick_rate) {
            format!("snapshot-rate cannot be above tick-rate {tick_rate}")
        } else {
            let mut config = self.server.clone();
            config.reserved_keys.extend(&self.admin_keys);
            config.allow_consoles = self.rcon_password.is_some();
            return Ok(config);
        };
        Err(Error::Settings(problem))
    }
}
