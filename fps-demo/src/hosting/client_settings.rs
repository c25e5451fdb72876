//! What a player asks for when joining.

use crate::game::Team;
use crate::game::map::MAX_MAP_BYTES;
use fragwire::discovery::Target;
use fragwire::runtime::{ConnectionSettings, Error, ServerHandle};
use fragwire::{PublicKey, printable, sim};
use std::path::PathBuf;

#[derive(Clone)]
pub struct ClientSettings {
    pub data_dir: PathBuf,
    /// An address or a host name; with hubs, a listing's id or a private game's code.
    pub target: String,
    pub hubs: Vec<String>,
    pub hub_key: Option<PublicKey>,
    pub name: Option<String>,
    /// Which of the data folder's keys to use.
    pub key_label: String,
    pub join_code: Option<String>,
    pub server_key: Option<PublicKey>,
    pub ticket: Option<PathBuf>,
    pub game_version: Option<String>,
    /// Bytes a second.
    pub rate: Option<u32>,
    /// Asked for on connecting.
    pub team: Team,
    /// Said to everyone, once joined.
    pub say: Vec<String>,
    pub lag: sim::Link,
    /// Set for a host's own player, whose commands need no listed key.
    pub own_server: Option<ServerHandle>,
}

impl ClientSettings {
    pub fn new(data_dir: impl Into<PathBuf>, target: impl Into<String>) -> Self {
        Self {
            data_dir: data_dir.into(),
            target: target.into(),
            hubs: Vec::new(),
            hub_key: None,
            name: None,
            key_label: "player".into(),
            join_code: None,
            server_key: None,
            ticket: None,
            game_version: None,
            rate: None,
            team: Team::Observers,
            say: Vec::new(),
            lag: sim::Link::default(),
            own_server: None,
        }
    }

    /// Points the host's own player at the server in this process.
    pub fn joining_own(self, server: &ServerHandle) -> Self {
        let target = server.invitation().own_address().to_string();
        Self { target, hubs: Vec::new(), own_server: Some(server.clone()), ..self }
    }

    pub(super) fn connection(&self) -> Result<ConnectionSettings, Error> {
        let mut it = ConnectionSettings::new(&self.data_dir, &self.target);
        (it.hub, it.hub_key) = (self.hubs.first().cloned(), self.hub_key);
        // The player has said that this is no host's name.
        if let (Some(_), Err(problem)) = (&it.hub, self.target.parse::<Target>()) {
            let typed = printable(&self.target, 80);
            return Err(Error::Settings(format!("\"{typed}\" names no game on a hub: {problem}")));
        }
        (it.key_label, it.ticket) = (self.key_label.clone(), self.ticket.clone());
        (it.lag, it.max_download_bytes) = (self.lag, MAX_MAP_BYTES);
        self.name.iter().for_each(|name| it.client.names = vec![name.clone()]);
        it.client.join_code = self.join_code.clone();
        it.client.server_key = self.server_key;
        it.client.version = self.game_version.clone();
        it.client.rates.bytes_per_second = self.rate;
        it.client.loads_levels = true;
        self.own_server.iter().for_each(|server| it.join_own(server));
        Ok(it)
    }
}
