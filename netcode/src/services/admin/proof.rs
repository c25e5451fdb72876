//! Proof that both ends of one session know the password.

use crate::base::Rng;
use crate::session::{MacKey, Session};
use spake2::{Ed25519Group, Identity, Password, Spake2};

pub(super) type Confirmation = [u8; 32];

#[derive(Clone, Copy)]
pub(super) enum Role {
    Client,
    Server,
}

impl Role {
    fn label(self) -> &'static [u8] {
        match self {
            Self::Client => b"fragwire admin client",
            Self::Server => b"fragwire admin server",
        }
    }
}

pub(super) struct Exchange(Spake2<Ed25519Group>);

impl Exchange {
    /// Also gives the message for the peer. The handshake hash is part of both identities, so a
    /// proof that is passed on to another session fails.
    pub fn start(role: Role, password: &str, session: &Session, rng: &mut Rng) -> (Self, Vec<u8>) {
        let identity =
            |role: Role| Identity::new(&[role.label(), &session.handshake_hash()].concat());
        let (password, client, server) =
            (Password::new(password), identity(Role::Client), identity(Role::Server));
        let (state, message) = match role {
            Role::Client => Spake2::start_a_with_rng(&password, &client, &server, Lent(rng)),
            Role::Server => Spake2::start_b_with_rng(&password, &client, &server, Lent(rng)),
        };
        (Self(state), message)
    }

    pub fn finish(self, peer_message: &[u8]) -> Option<SharedKey> {
        self.0.finish(peer_message).ok().map(|key| SharedKey(MacKey::new(&key)))
    }
}

/// Equal on both sides only if their passwords and sessions are.
pub(super) struct SharedKey(MacKey);

impl SharedKey {
    pub fn confirmation(&self, of: Role) -> Confirmation {
        self.0.tag(&[of.label()])
    }

    pub fn confirms(&self, of: Role, confirmation: &Confirmation) -> bool {
        self.0.verify(&[of.label()], confirmation)
    }
}

/// The library's random source, under the traits that `spake2` asks for.
struct Lent<'a>(&'a mut Rng);

impl rand_core::CryptoRng for Lent<'_> {}

impl rand_core::RngCore for Lent<'_> {
    fn next_u32(&mut self) -> u32 {
        u32::from_le_bytes(self.0.bytes())
    }

    fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    fn fill_bytes(&mut self, buffer: &mut [u8]) {
        self.0.fill(buffer);
    }

    fn try_fill_bytes(&mut self, buffer: &mut [u8]) -> Result<(), rand_core::Error> {
        self.0.fill(buffer);
        Ok(())
    }
}
