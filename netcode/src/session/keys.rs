//! A secret key, and the key exchange with it.

use crate::base::{PublicKey, Rng};
use snow::params::DHChoice;
use snow::resolvers::{CryptoResolver, DefaultResolver};
use snow::types::Dh;
use std::fmt;
use zeroize::Zeroizing;

/// The private half of an identity: an X25519 key. Whoever holds it is that player or server.
///
/// [`io::KeyFile`](crate::io::KeyFile) keeps one from run to run.
///
/// ```
/// use fragwire::{PublicKey, SecretKey, io};
///
/// let key = SecretKey::generate(&mut io::os_rng());
/// let told_to_players = key.public().to_string();
/// assert_eq!(told_to_players.parse::<PublicKey>()?, key.public());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct SecretKey {
    secret: Zeroizing<[u8; 32]>,
    public: PublicKey,
}

impl SecretKey {
    /// A new key, as secret as `rng`.
    pub fn generate(rng: &mut Rng) -> Self {
        Self::from_bytes(rng.bytes())
    }

    /// The key that [`to_bytes`](Self::to_bytes) saved. Any 32 bytes are a valid key.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        let mut public = [0; 32];
        public.copy_from_slice(x25519(&bytes).pubkey());
        Self { secret: Zeroizing::new(bytes), public: PublicKey(public) }
    }

    /// The secret itself, for saving.
    pub fn to_bytes(&self) -> [u8; 32] {
        *self.secret
    }

    /// The identity that others see.
    pub fn public(&self) -> PublicKey {
        self.public
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecretKey").field("public", &self.public).finish_non_exhaustive()
    }
}

fn x25519(secret: &[u8; 32]) -> Box<dyn Dh> {
    let mut curve =
        DefaultResolver.resolve_dh(&DHChoice::Curve25519).expect("snow is built with X25519");
    curve.set(secret);
    curve
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_public_key_is_the_one_in_rfc_7748() {
        let mut secret = [0; 32];
        let text = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a";
        hex::decode_to_slice(text, &mut secret).unwrap();
        let key = SecretKey::from_bytes(secret);
        assert_eq!(
            key.public().to_string(),
            "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"
        );
        assert!(!format!("{key:?}").contains(&text[..8]));
    }
}
