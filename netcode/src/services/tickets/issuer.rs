//! Signs tickets.

use super::Ticket;
use crate::base::{PublicKey, Rng};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use std::fmt;
use std::str::FromStr;

/// A backend's Ed25519 signing key. Servers never need it.
#[derive(Clone)]
pub struct TicketIssuer(SigningKey);

impl TicketIssuer {
    /// A new key, as secret as `rng`.
    pub fn generate(rng: &mut Rng) -> Self {
        Self::from_bytes(rng.bytes())
    }

    /// The key with this Ed25519 seed.
    pub fn from_bytes(seed: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&seed))
    }

    /// The seed, for saving.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.0.to_bytes()
    }

    /// What servers are told to trust.
    pub fn public(&self) -> IssuerKey {
        IssuerKey(self.0.verifying_key())
    }

    /// The bytes that the player presents when joining.
    pub fn sign(&self, ticket: &Ticket) -> Vec<u8> {
        let body = ticket.body();
        [&body[..], &self.0.sign(&body).to_bytes()].concat()
    }
}

impl fmt::Debug for TicketIssuer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TicketIssuer").field("public", &self.public()).finish_non_exhaustive()
    }
}

/// A backend's Ed25519 public key. It prints and parses as 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct IssuerKey(VerifyingKey);

impl IssuerKey {
    pub(super) fn has_signed(&self, body: &[u8], signature: &[u8; 64]) -> bool {
        self.0.verify_strict(body, &Signature::from_bytes(signature)).is_ok()
    }
}

/// The text is not a backend's key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a ticket key is an Ed25519 public key, as 64 hex digits")]
#[non_exhaustive]
pub struct ParseIssuerKeyError;

impl FromStr for IssuerKey {
    type Err = ParseIssuerKeyError;

    fn from_str(text: &str) -> Result<Self, ParseIssuerKeyError> {
        let PublicKey(bytes) = text.parse().or(Err(ParseIssuerKeyError))?;
        let key = VerifyingKey::from_bytes(&bytes).ok().filter(|key| !key.is_weak());
        key.map(Self).ok_or(ParseIssuerKeyError)
    }
}

impl fmt::Display for IssuerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0.as_bytes()))
    }
}

impl fmt::Debug for IssuerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "IssuerKey({self})")
    }
}
