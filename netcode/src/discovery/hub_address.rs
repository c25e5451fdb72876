//! A hub's address and key, and the file that holds them.

use crate::base::{PublicKey, canonical, printable};
use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;

/// Where a hub is, and who must answer there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HubAddress {
    /// The addresses that the hub's name resolves to. The first to answer is used. IPv4 has a head
    /// start, since a server is listed in the family that it registers over.
    pub addresses: Vec<SocketAddr>,
    /// With a key, nobody else can answer in the hub's name. With none, any key is accepted.
    pub key: Option<PublicKey>,
}

impl HubAddress {
    /// One hub, at any of these addresses.
    pub fn new(addresses: impl IntoIterator<Item = SocketAddr>, key: Option<PublicKey>) -> Self {
        Self { addresses: addresses.into_iter().collect(), key }
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        other.addresses.iter().any(|&address| self.addresses.contains(&canonical(address)))
    }
}

impl From<SocketAddr> for HubAddress {
    fn from(address: SocketAddr) -> Self {
        Self::new([address], None)
    }
}

impl fmt::Display for HubAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.addresses.first() {
            Some(address) => address.fmt(f),
            None => f.pad("no address"),
        }
    }
}

/// The small file that a hub writes for games to ship. It prints and parses as that file's text.
///
/// ```
/// let text = format!("version = 1\naddress = \"hub.example.org\"\nkey = \"{}\"", "ab".repeat(32));
/// let file: fragwire::discovery::HubFile = text.parse()?;
/// assert_eq!(file.address, "hub.example.org");
/// # Ok::<(), fragwire::discovery::HubFileError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HubFile {
    /// A host name or an IP address, with an optional port.
    pub address: String,
    /// The hub's key.
    pub key: PublicKey,
}

/// Why text is not a hub file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HubFileError {
    /// The line with this number is neither a comment nor a setting.
    #[error("line {0} is not of the form `name = value`")]
    BadLine(usize),
    /// This setting is absent or empty.
    #[error("`{0}` is missing")]
    Missing(&'static str),
    /// The file has this version, which this release does not read.
    #[error("the file has version {0}, and this release reads version {FILE_VERSION}")]
    Version(String),
    /// The key is malformed.
    #[error("`key` must be exactly 64 hex digits")]
    BadKey,
}

const FILE_VERSION: &str = "1";

impl HubFile {
    /// The file for a hub at `address`.
    pub fn new(address: impl Into<String>, key: PublicKey) -> Self {
        Self { address: address.into(), key }
    }
}

impl fmt::Display for HubFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# A Fragwire hub. This file holds no secret: ship it with the game.")?;
        writeln!(f, "version = {FILE_VERSION}")?;
        writeln!(f, "address = \"{}\"\nkey = \"{}\"", self.address, self.key)
    }
}

impl FromStr for HubFile {
    type Err = HubFileError;

    fn from_str(text: &str) -> Result<Self, HubFileError> {
        let (mut settings, mut bad_line) = (Vec::new(), None);
        for (index, line) in text.trim_start_matches('\u{FEFF}').lines().enumerate() {
            let line = line.split_once('#').map_or(line, |(setting, _)| setting).trim();
            if let Some((name, value)) = line.split_once('=') {
                settings.push((name.trim(), value.trim().trim_matches(['"', '\''])));
            } else if !line.is_empty() {
                bad_line.get_or_insert(HubFileError::BadLine(index + 1));
            }
        }
        let setting = |wanted| {
            let found = settings.iter().find(|(name, value)| *name == wanted && !value.is_empty());
            found.map(|&(_, value)| value).ok_or(HubFileError::Missing(wanted))
        };
        // A later version may have lines that this release cannot read, so it is judged first.
        match (setting("version"), bad_line) {
            (Ok(FILE_VERSION), None) => {}
            (Ok(FILE_VERSION) | Err(_), Some(error)) | (Err(error), None) => return Err(error),
            (Ok(other), _) => return Err(HubFileError::Version(printable(other, 16))),
        }
        let key = setting("key")?.parse().map_err(|_| HubFileError::BadKey)?;
        Ok(Self::new(setting("address")?, key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hub_file_survives_an_editor_and_new_settings() {
        let file = HubFile::new("[2001:db8::1]:27790", PublicKey([7; 32]));
        let edited = format!("\u{FEFF}{file}region = 'eu' # later\n").replace('\n', "\r\n");
        assert_eq!(edited.parse(), Ok(file));
    }

    #[test]
    fn a_faulty_hub_file_names_its_fault() {
        let good = HubFile::new("hub", PublicKey([7; 32])).to_string();
        let fault = |from, to| good.replace(from, to).parse::<HubFile>().unwrap_err();
        assert_eq!(fault("= 1", "= 2"), HubFileError::Version("2".into()));
        assert_eq!(fault("\"07", "\""), HubFileError::BadKey);
        assert_eq!(fault("\"hub\"", "\"\""), HubFileError::Missing("address"));
        assert_eq!(fault("address =", "address"), HubFileError::BadLine(3));
    }
}
