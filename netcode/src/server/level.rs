//! Starts a new world, on a level that is named or given as a file.

use super::Server;
use super::peer::Peer;
use crate::base::printable;
use crate::calls::ToClient;
use crate::sync::Game;
use sha2::{Digest, Sha256};

/// A longer level name is cut, since it has to fit in the handshake.
const MAX_LEVEL_BYTES: usize = 512;
/// An `@` and a SHA-256 in hex.
const HASH_SUFFIX_BYTES: usize = 65;

impl<G: Game> Server<G> {
    /// Ends the world and starts an empty one, as for a new map. Players and sessions stay; inputs,
    /// ids, groups and messages of the old world are void. Clients are told `level`, cut to 512 bytes.
    pub fn reset(&mut self, level: &str) {
        self.settle();
        self.changes.clear();
        self.simulation.reset();
        self.epoch = self.epoch.wrapping_add(1);
        (self.level, self.level_file) = (printable(level, MAX_LEVEL_BYTES), None);
        self.has_unsent_tick = false;
        self.relevancy.reset();
        self.void_unread_calls();
        self.peers.values_mut().for_each(Peer::leave_world);
        let level = self.level.clone();
        self.tell_all(&ToClient::World { epoch: self.epoch, level: &level });
    }

    /// A [`reset`](Self::reset) to the level `name@hash`, with the file's SHA-256 in hex. Recordings
    /// hold the file, and a ready-made server offers it for download.
    pub fn load_level(&mut self, name: &str, file: &[u8]) {
        let name = printable(name, MAX_LEVEL_BYTES - HASH_SUFFIX_BYTES);
        self.reset(&format!("{name}@{}", hex::encode(Sha256::digest(file))));
        self.level_file = Some(file.to_vec());
    }

    /// What clients were told of the level.
    pub fn level(&self) -> &str {
        &self.level
    }

    /// The level without its file's hash.
    pub(crate) fn level_name(&self) -> &str {
        let suffix = if self.level_file.is_some() { HASH_SUFFIX_BYTES } else { 0 };
        &self.level[..self.level.len() - suffix]
    }

    #[cfg(feature = "runtime")]
    pub(crate) fn level_file(&self) -> Option<&[u8]> {
        self.level_file.as_deref()
    }
}
