//! The names and the format of identity keys' files.

use super::storage::replace;
use super::{FileError, TextFile, os_rng};
use crate::session::SecretKey;
use std::path::{Path, PathBuf};
use zeroize::Zeroizing;

pub(super) const MAX_HOLDERS: u32 = 4096;
const MAX_LABEL_BYTES: usize = 120;

/// The file of the first, second or a later one of those who hold a key called `label` at once.
pub(super) fn key_path(folder: &Path, label: &str, holder: u32) -> PathBuf {
    let number = if holder == 1 { String::new() } else { format!(".{holder}") };
    folder.join(format!("{}{number}.key", file_stem(label)))
}

/// Letters that mean the same on every file system stay; other bytes become `_` and hex.
pub(crate) fn file_stem(label: &str) -> String {
    let mut stem = String::new();
    for byte in label.bytes() {
        match byte {
            _ if stem.len() >= MAX_LABEL_BYTES => break,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' => stem.push(byte.into()),
            _ => stem.push_str(&format!("_{byte:02x}")),
        }
    }
    stem.to_ascii_lowercase()
}

pub(super) fn read_or_make(path: &Path) -> Result<SecretKey, FileError> {
    let file = TextFile::new(path, "fragwire-secret-key", 1);
    let Some(text) = file.read_if_present()?.map(Zeroizing::new) else {
        let key = SecretKey::generate(&mut os_rng());
        let secret = Zeroizing::new(hex::encode(key.to_bytes()));
        let text = file.with_header(&format!("{}\n{}\n", *secret, key.public()));
        replace(path, Zeroizing::new(text).as_bytes(), true)?;
        return Ok(key);
    };
    // Any 32 bytes are a key, so only the public half beside them can show damage.
    let mut words = text.split_whitespace();
    let mut secret = Zeroizing::new([0; 32]);
    hex::decode_to_slice(words.next().unwrap_or_default(), &mut *secret)
        .ok()
        .map(|()| SecretKey::from_bytes(*secret))
        .filter(|key| words.next().and_then(|word| word.parse().ok()) == Some(key.public()))
        .ok_or_else(|| {
            FileError::invalid(path, "the key is damaged; restore it, or delete it for a new one")
        })
}
