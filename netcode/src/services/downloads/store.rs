//! Where a client keeps what it has downloaded.

use super::{ContentHash, MAX_CONTENT_BYTES};
use std::collections::BTreeMap;
use std::io;

/// Where downloads are kept, whole or in part: one file for each hash.
///
/// Nothing that is read is trusted before its hash is checked, and an error costs only the cache.
pub trait Store {
    /// Up to `max_bytes` of what is held for `hash`: nothing, a beginning, or all of it.
    fn read(&mut self, hash: ContentHash, max_bytes: usize) -> io::Result<Vec<u8>>;

    /// Writes `bytes` at `offset`, making the file if there is none.
    fn write_at(&mut self, hash: ContentHash, offset: u64, bytes: &[u8]) -> io::Result<()>;

    /// Forgets what is held for `hash`, if anything is.
    fn remove(&mut self, hash: ContentHash) -> io::Result<()>;
}

/// A store that lasts as long as the program, and forgets nothing.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(BTreeMap<ContentHash, Vec<u8>>);

impl Store for MemoryStore {
    fn read(&mut self, hash: ContentHash, max_bytes: usize) -> io::Result<Vec<u8>> {
        Ok(self.0.get(&hash).map_or_else(Vec::new, |file| file[..file.len().min(max_bytes)].into()))
    }

    fn write_at(&mut self, hash: ContentHash, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if offset.saturating_add(bytes.len() as u64) > MAX_CONTENT_BYTES as u64 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let start = offset as usize;
        let file = self.0.entry(hash).or_default();
        file.resize(file.len().max(start + bytes.len()), 0);
        file[start..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn remove(&mut self, hash: ContentHash) -> io::Result<()> {
        self.0.remove(&hash);
        Ok(())
    }
}
