//! The two ways to name a server to a hub.

use super::fields::Value;
use crate::base::{PublicKey, Rng};
use sha2::{Digest, Sha256};
use std::fmt;
use std::str::FromStr;

/// Names a listing, as 16 hex digits. It follows from the server's key, so it is the same on every
/// hub and after every restart, and a hub cannot pair it with another key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ListingId(pub u64);

impl ListingId {
    /// The id of the server with this key.
    pub fn of(key: &PublicKey) -> Self {
        let hash = Sha256::new().chain_update(b"fragwire listing").chain_update(key.0).finalize();
        Self(u64::from_be_bytes(std::array::from_fn(|index| hash[index])))
    }
}

/// Names a private game, as eight characters that can be read aloud, such as `K7QM-2XHD`.
///
/// Case, spaces and dashes do not matter when it is parsed. `O` reads as 0, and `I` and `L` as 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PrivateCode([u8; 5]);

/// Crockford's base 32, which leaves out the letters that look like others.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const CODE_CHARACTERS: usize = 8;

impl PrivateCode {
    /// A new code, as secret as `rng`.
    pub fn generate(rng: &mut Rng) -> Self {
        Self(rng.bytes())
    }
}

/// A server to join through a hub. It parses from either form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// A server in the public list.
    Listing(ListingId),
    /// A private game.
    Code(PrivateCode),
}

/// The text names no server.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a listing's id is 16 hex digits, and a private game's code is 8 letters and digits")]
#[non_exhaustive]
pub struct ParseTargetError;

impl FromStr for ListingId {
    type Err = ParseTargetError;

    fn from_str(text: &str) -> Result<Self, ParseTargetError> {
        let bytes = hex::FromHex::from_hex(text.trim()).map_err(|_| ParseTargetError)?;
        Ok(Self(u64::from_be_bytes(bytes)))
    }
}

impl FromStr for PrivateCode {
    type Err = ParseTargetError;

    fn from_str(text: &str) -> Result<Self, ParseTargetError> {
        // Chat programs turn a typed dash into one of its typographic relatives.
        let is_filler = |c: char| c.is_whitespace() || matches!(c, '-' | '\u{2010}'..='\u{2015}');
        let (mut number, mut count) = (0u64, 0);
        for character in text.chars().filter(|&c| !is_filler(c)) {
            let character = match character.to_ascii_uppercase() {
                'O' => '0',
                'I' | 'L' => '1',
                other => other,
            };
            let digit = ALPHABET.iter().position(|&known| char::from(known) == character);
            number = number << 5 | digit.ok_or(ParseTargetError)? as u64;
            count += 1;
        }
        let [_, _, _, bytes @ ..] = number.to_be_bytes();
        (count == CODE_CHARACTERS).then_some(Self(bytes)).ok_or(ParseTargetError)
    }
}

impl FromStr for Target {
    type Err = ParseTargetError;

    fn from_str(text: &str) -> Result<Self, ParseTargetError> {
        text.parse().map(Self::Listing).or_else(|_| text.parse().map(Self::Code))
    }
}

impl fmt::Display for ListingId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0.to_be_bytes()))
    }
}

impl fmt::Display for PrivateCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = self.0.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        let character = |place| char::from(ALPHABET[(number >> (5 * place)) as usize % 32]);
        let mut text: String = (0..CODE_CHARACTERS).rev().map(character).collect();
        text.insert(CODE_CHARACTERS / 2, '-');
        f.pad(&text)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listing(id) => id.fmt(f),
            Self::Code(code) => code.fmt(f),
        }
    }
}

impl From<ListingId> for Target {
    fn from(id: ListingId) -> Self {
        Self::Listing(id)
    }
}

impl From<PrivateCode> for Target {
    fn from(code: PrivateCode) -> Self {
        Self::Code(code)
    }
}

impl Value for ListingId {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend(self.0.to_be_bytes());
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        Value::take(bytes).map(u64::from_be_bytes).map(Self)
    }
}

impl Value for PrivateCode {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend(self.0);
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        Value::take(bytes).map(Self)
    }
}

/// The two forms differ in length.
impl Value for Target {
    fn put(&self, out: &mut Vec<u8>) {
        match self {
            Self::Listing(id) => id.put(out),
            Self::Code(code) => code.put(out),
        }
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        Value::take(bytes).map(Self::Listing).or_else(|| Value::take(bytes).map(Self::Code))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spaces_dashes_and_lookalikes_in_a_typed_code_do_not_matter() {
        let code: PrivateCode = "K7Q0-1XH1".parse().unwrap();
        assert_eq!(code.to_string(), "K7Q0-1XH1");
        for typed in ["k7q01xh1", " K7 qO - iX hl\n", "k7q0\u{2013}1xh1"] {
            assert_eq!(typed.parse(), Ok(Target::Code(code)), "{typed}");
        }
    }

    #[test]
    fn text_of_another_length_or_alphabet_names_nothing() {
        for typed in ["", "K7Q0-1XH", "K7Q0-1XH12", "K7Q0-1XHÜ", "10.0.0.1", &"Z".repeat(99)] {
            assert_eq!(typed.parse::<Target>(), Err(ParseTargetError), "{typed}");
        }
    }

    #[test]
    fn an_id_with_leading_zeros_survives_printing() {
        let id = ListingId(0xAB);
        assert_eq!(id.to_string().parse(), Ok(Target::Listing(id)));
    }
}
