//! The name and hash by which a server tells clients its map.

use sha2::{Digest, Sha256};
use std::fmt;
use std::str::FromStr;

/// Names one exact map, so that a client can tell whether it has it. It prints as `name@hash`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Level {
    /// Up to 32 letters, digits, `-` and `_`.
    pub name: String,
    /// The SHA-256 of the map's text.
    pub hash: [u8; 32],
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a level is a map's name, `@` and 64 hex digits")]
pub struct ParseLevelError;

impl Level {
    pub(super) fn new(name: &str, text: &str) -> Self {
        Self { name: plain(name), hash: Sha256::digest(text).into() }
    }
}

fn plain(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    if name.is_empty() { "map".into() } else { name.chars().take(32).map(plain).collect() }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.name, hex::encode(self.hash))
    }
}

impl FromStr for Level {
    type Err = ParseLevelError;

    fn from_str(text: &str) -> Result<Self, ParseLevelError> {
        let (name, digits) = text.split_once('@').ok_or(ParseLevelError)?;
        let mut hash = [0; 32];
        hex::decode_to_slice(digits, &mut hash).map_err(|_| ParseLevelError)?;
        Ok(Self { name: plain(name), hash })
    }
}
