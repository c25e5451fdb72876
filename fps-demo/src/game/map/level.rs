//! The name and hash by which a server tells clients its map.

use sha2::{Digest, Sha256};

/// Names one exact map, so that a client can tell whether it has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Level {
    /// Up to 32 letters, digits, `-` and `_`.
    pub name: String,
    /// The SHA-256 of the map's text.
    pub hash: [u8; 32],
}

impl Level {
    pub(super) fn new(name: &str, text: &str) -> Self {
        Self { name: plain(name), hash: Sha256::digest(text).into() }
    }

    /// Reads the `name@hash` that [`fragwire::Server::load_level`] tells clients.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, digits) = text.split_once('@')?;
        Some(Self { name: plain(name), hash: hex::FromHex::from_hex(digits).ok()? })
    }
}

fn plain(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    if name.is_empty() { "map".into() } else { name.chars().take(32).map(plain).collect() }
}
