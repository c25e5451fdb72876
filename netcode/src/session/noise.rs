//! The Noise handshake, with randomness that a simulator can seed.

use crate::base::Rng;
use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver};
use snow::types::{Cipher, Dh, Hash, Random};

/// A `snow` builder for a handshake `pattern` such as `"XX"`, over X25519, ChaChaPoly and SHA-256,
/// whose ephemeral key comes from `rng`.
///
/// # Panics
/// If `pattern` is not the name of a Noise pattern.
pub fn noise_builder<'a>(pattern: &str, rng: &mut Rng) -> snow::Builder<'a> {
    let name = format!("Noise_{pattern}_25519_ChaChaPoly_SHA256");
    let parameters = name.parse().expect("the pattern is one that Noise defines");
    snow::Builder::with_resolver(parameters, Box::new(SeededResolver(rng.bytes())))
}

struct SeededResolver([u8; 32]);

impl CryptoResolver for SeededResolver {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        Some(Box::new(SeededRandom(Rng::from_seed(self.0))))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn Dh>> {
        DefaultResolver.resolve_dh(choice)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn Hash>> {
        DefaultResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        DefaultResolver.resolve_cipher(choice)
    }
}

struct SeededRandom(Rng);

impl Random for SeededRandom {
    fn try_fill_bytes(&mut self, buffer: &mut [u8]) -> Result<(), snow::Error> {
        self.0.fill(buffer);
        Ok(())
    }
}
