use super::{Console, Error};
use crate::game::Team;
use fragwire::io::{FileError, read_file};
use fragwire::{ClientConfig, PublicKey, sim};
use std::path::{Path, PathBuf};

const MAX_TICKET_FILE_BYTES: u64 = 4096;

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
    pub console: Option<Console>,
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
            console: None,
        }
    }

    pub(super) fn client_config(&self) -> Result<ClientConfig, Error> {
        let mut config = ClientConfig::default();
        if let Some(name) = &self.name {
            config.names = vec![name.clone()];
        }
        config.join_code = self.join_code.clone();
        config.server_key = self.server_key;
        config.ticket = self.ticket.as_deref().map(read_ticket).transpose()?.unwrap_or_default();
        config.version = self.game_version.clone();
        config.rates.bytes_per_second = self.rate;
        config.loads_levels = true;
        Ok(config)
    }
}

fn read_ticket(path: &Path) -> Result<Vec<u8>, FileError> {
    let bytes = read_file(path, MAX_TICKET_FILE_BYTES)?;
    let bytes = bytes.ok_or_else(|| FileError::invalid(path, "no such ticket file"))?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(hex::decode(text.trim_start_matches('\u{FEFF}').trim()).unwrap_or(bytes))
}
