use super::files::{open_lock, replace};
use super::{FileError, TextFile, os_rng};
use crate::session::SecretKey;
use std::fs::{File, TryLockError};
use std::path::Path;
use zeroize::Zeroizing;

const MAX_HOLDERS: u32 = 4096;
const MAX_LABEL_BYTES: usize = 120;

/// A saved identity, which no other process gets until this value is dropped.
#[derive(Debug)]
pub struct KeyFile {
    key: SecretKey,
    /// The system lets go of it when the process ends, however it ends.
    _lock: File,
}

impl KeyFile {
    /// The key called `label` in `folder`, made if it is missing and readable only by its owner.
    ///
    /// While another holder has it, this takes `label.2`, then `label.3` and so on. Programs that
    /// run at once so get different keys, and one that restarts gets its old key. Any text can be
    /// a label. A damaged key is an error and is never replaced.
    pub fn claim(folder: &Path, label: &str) -> Result<Self, FileError> {
        let stem = file_stem(label);
        for holder in 1..=MAX_HOLDERS {
            let number = if holder == 1 { String::new() } else { format!(".{holder}") };
            let path = folder.join(format!("{stem}{number}.key"));
            let lock = open_lock(&path)?;
            match lock.try_lock() {
                Ok(()) => return Ok(Self { key: read_or_make(&path)?, _lock: lock }),
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(FileError::at(&path)(error)),
            }
        }
        Err(FileError::invalid(folder, format!("{MAX_HOLDERS} keys called {stem} are in use")))
    }

    /// The key.
    pub fn key(&self) -> &SecretKey {
        &self.key
    }
}

/// Letters that mean the same on every file system stay; other bytes become `_` and hex.
fn file_stem(label: &str) -> String {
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

fn read_or_make(path: &Path) -> Result<SecretKey, FileError> {
    let file = TextFile::new(path, "fragwire-secret-key", 1);
    if !path.try_exists().map_err(FileError::at(path))? {
        let key = SecretKey::generate(&mut os_rng());
        let secret = Zeroizing::new(hex::encode(key.to_bytes()));
        let text = file.with_header(&format!("{}\n{}\n", *secret, key.public()));
        replace(path, Zeroizing::new(text).as_bytes(), true)?;
        return Ok(key);
    }
    // Any 32 bytes are a key, so only the public half beside them can show damage.
    let text = Zeroizing::new(file.read()?);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holders_get_different_keys_and_a_returning_one_its_old_key() {
        let folder = tempfile::tempdir().unwrap();
        let claim = || KeyFile::claim(folder.path(), "../Ann").unwrap();
        let (first, second) = (claim(), claim());
        let old = second.key().public();
        assert_ne!(first.key().public(), old);
        drop(second);
        assert_eq!(claim().key().public(), old);
        let saved = folder.path().join("_2e_2e_2fann.key").metadata().unwrap();
        assert!(saved.is_file());
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&saved) & 0o777, 0o600);
    }

    #[test]
    fn a_damaged_key_is_refused_and_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.key");
        drop(KeyFile::claim(folder.path(), "a").unwrap());
        let mut bytes = std::fs::read(&path).unwrap();
        bytes[40] = if bytes[40] == b'0' { b'1' } else { b'0' };
        std::fs::write(&path, &bytes).unwrap();
        assert!(KeyFile::claim(folder.path(), "a").unwrap_err().to_string().contains("damaged"));
        assert_eq!(std::fs::read(&path).unwrap(), bytes);
    }
}
