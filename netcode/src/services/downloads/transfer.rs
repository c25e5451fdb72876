//! Receives one file.

use super::content::{BLOCK_BYTES, unpack_block};
use super::{ContentHash, Store};
use crate::base::Time;
use crate::session::Session;
use sha2::{Digest, Sha256};
use std::time::Duration;

/// With no byte for this long, a server is taken not to serve downloads.
const PATIENCE: Duration = Duration::from_secs(30);

/// Why a download failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DownloadError {
    /// The server has no such file.
    #[error("the server does not offer this file")]
    NotOffered,
    /// The file is over this client's limit.
    #[error("the file has {bytes} bytes, over this client's limit of {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// The size that the server states.
        bytes: u64,
        /// The limit.
        limit: u64,
    },
    /// What arrived is not what was asked for.
    #[error("the file that the server sent does not match its hash")]
    Corrupt,
    /// Nothing arrived for 30 seconds.
    #[error("the server has stopped sending the file")]
    Stalled,
    /// The session ended. The next fetch goes on from what is cached.
    #[error("the connection ended during the download")]
    Disconnected,
    /// The game cancelled it.
    #[error("the download was cancelled")]
    Cancelled,
}

/// How far a download has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The file.
    pub hash: ContentHash,
    /// What is here, a cached beginning included.
    pub done_bytes: u64,
    /// The file's size.
    pub total_bytes: u64,
}

/// One file on its way to a client.
pub(super) struct Transfer {
    pub number: u16,
    pub hash: ContentHash,
    /// Known once the server has answered.
    pub total_bytes: Option<usize>,
    /// It builds on a beginning from the store, which may be damaged.
    pub resumed: bool,
    pub plain: Vec<u8>,
    hasher: Sha256,
    packed: Vec<u8>,
    last_progress: Time,
}

impl Transfer {
    pub fn new(now: Time, number: u16, hash: ContentHash, mut held: Vec<u8>) -> Self {
        held.truncate(held.len() / BLOCK_BYTES * BLOCK_BYTES);
        Self {
            number,
            hash,
            total_bytes: None,
            resumed: !held.is_empty(),
            hasher: Sha256::new_with_prefix(&held),
            plain: held,
            packed: Vec::new(),
            last_progress: now,
        }
    }

    pub fn first_block(&self) -> u32 {
        (self.plain.len() / BLOCK_BYTES) as u32
    }

    pub fn progress(&self) -> Option<Progress> {
        let total = self.total_bytes?;
        let done = (self.plain.len() + self.packed.len()).min(total);
        Some(Progress { hash: self.hash, done_bytes: done as u64, total_bytes: total as u64 })
    }

    /// Unpacks and stores what has arrived, and tells whether the file is whole and right.
    pub fn advance(
        &mut self,
        now: Time,
        session: &mut Session,
        store: &mut dyn Store,
    ) -> Result<bool, DownloadError> {
        let held = self.packed.len();
        if self.total_bytes.is_some() {
            session.read_bulk(&mut self.packed);
        }
        if self.packed.len() > held {
            self.last_progress = now;
        } else if now.since(self.last_progress) > PATIENCE {
            return Err(DownloadError::Stalled);
        }
        let Some(total) = self.total_bytes else { return Ok(false) };
        let (start, mut rest) = (self.plain.len(), &self.packed[..]);
        while self.plain.len() < total {
            let block_bytes = (total - self.plain.len()).min(BLOCK_BYTES);
            if !unpack_block(&mut rest, block_bytes, &mut self.plain)
                .or(Err(DownloadError::Corrupt))?
            {
                break;
            }
        }
        self.packed.drain(..self.packed.len() - rest.len());
        let fresh = &self.plain[start..];
        self.hasher.update(fresh);
        if !fresh.is_empty()
            && let Err(error) = store.write_at(self.hash, start as u64, fresh)
        {
            tracing::debug!(%error, "a download cannot be cached");
        }
        if self.plain.len() < total {
            return Ok(false);
        }
        let is_right = self.hasher.finalize_reset()[..] == self.hash.0;
        if is_right { Ok(true) } else { Err(DownloadError::Corrupt) }
    }
}
