//! Keyed hashes for cookies and tokens.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

/// HMAC-SHA256 with its key already absorbed, so that each use costs only the message.
#[derive(Clone)]
pub struct MacKey(Hmac<Sha256>);

impl MacKey {
    /// Absorbs `key`.
    pub fn new(key: &[u8]) -> Self {
        Self(Hmac::new_from_slice(key).expect("HMAC takes a key of any length"))
    }

    /// The first `N` bytes (at most 32) of the tag over `parts`, joined.
    pub fn tag<const N: usize>(&self, parts: &[&[u8]]) -> [u8; N] {
        let whole = self.over(parts).finalize().into_bytes();
        std::array::from_fn(|index| whole[index])
    }

    /// Whether `tag` is right, in constant time. Its type fixes its length, which `hmac` does not.
    pub fn verify<const N: usize>(&self, parts: &[&[u8]], tag: &[u8; N]) -> bool {
        self.over(parts).verify_truncated_left(tag).is_ok()
    }

    fn over(&self, parts: &[&[u8]]) -> Hmac<Sha256> {
        let mut state = self.0.clone();
        parts.iter().for_each(|part| state.update(part));
        state
    }
}
