//! The servers that a player has saved.

use super::Document;
use fragwire::PublicKey;
use serde::{Deserialize, Serialize};

/// A server that the player has chosen to remember, and the key that it must prove.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Favourite {
    pub address: String,
    #[serde(default)]
    pub name: String,
    pub key: PublicKey,
    /// The hub that listed it, which reaches it when its address does not answer.
    pub hub: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Favourites {
    #[serde(rename = "server", skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<Favourite>,
}

impl Favourites {
    pub const MAX: usize = 500;

    pub fn at(&self, address: &str) -> Option<&Favourite> {
        self.servers.iter().find(|server| server.is_at(address))
    }

    pub fn with_key(&self, key: PublicKey) -> Option<&Favourite> {
        self.servers.iter().find(|server| server.key == key)
    }

    /// Adds a server, or trusts a new key for the one at its address.
    pub fn keep(&mut self, favourite: Favourite) {
        match self.servers.iter_mut().find(|server| server.is_at(&favourite.address)) {
            Some(known) => *known = favourite,
            None => self.servers.push(favourite),
        }
    }

    pub fn remove(&mut self, address: &str) {
        self.servers.retain(|server| !server.is_at(address));
    }
}

impl Favourite {
    fn is_at(&self, address: &str) -> bool {
        let usual_port = format!(":{}", fragwire::DEFAULT_BASE_PORT);
        let [own, other] =
            [&self.address, address].map(|text| text.trim().trim_end_matches(&usual_port));
        own.eq_ignore_ascii_case(other)
    }
}

impl Document for Favourites {
    const NAME: &str = "favourites";
    const FORMAT: &str = "fragwire-favourites";
    const VERSION: u32 = 1;

    fn check(&self) -> Result<(), String> {
        if self.servers.len() > Self::MAX {
            return Err(format!("there is room for {} favourites", Self::MAX));
        }
        for (index, server) in self.servers.iter().enumerate() {
            let number = index + 1;
            if server.address.trim().is_empty() {
                return Err(format!("server {number} has an empty address"));
            }
            if self.at(&server.address).is_some_and(|first| first.key != server.key) {
                return Err(format!("server {number} repeats an earlier address with another key"));
            }
        }
        Ok(())
    }
}
