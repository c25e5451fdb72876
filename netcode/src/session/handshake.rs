//! The handshake's packets. docs/protocol.md gives their layout.

use super::{COOKIE_BYTES, Compatibility, PROTOCOL_VERSION, SecretKey, noise_builder};
use crate::base::{Outbox, PublicKey, Rng, Route};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use snow::HandshakeState;
use std::time::Duration;

const REQUEST: u8 = 0x40;
const WRONG_PROTOCOL: u8 = 0x41;
const COOKIE: u8 = 0x42;
const REPLY: u8 = 0x43;
const FINISH: u8 = 0x44;
const CHECKSUM_BYTES: usize = 4;
const PROLOGUE: &[u8] = b"fragwire session 2";

/// Noise's first message: the ephemeral key, then the digest of the client's compatibility.
pub(super) type Opening = [u8; 48];
/// The hash of a request's protocol version and opening, which every later packet echoes.
pub(super) type RequestId = [u8; 16];
pub(super) const NO_COOKIE: [u8; COOKIE_BYTES] = [0; COOKIE_BYTES];

/// `attempt` counts a client's resends, which tells them from copies that the network made.
#[derive(Debug, PartialEq)]
pub(super) enum Handshake<'a> {
    /// What follows the opening is the protocol version's own.
    Request { protocol: u16, opening: Opening, rest: &'a [u8] },
    /// Answers a request of another version, and keeps its shape in all of them.
    WrongProtocol { id: RequestId, protocol: u16 },
    /// Answers a request that has no good cookie. Sending it back proves the address.
    Cookie { id: RequestId, cookie: [u8; COOKIE_BYTES] },
    /// Noise's second message: the server's key and its [`Offer`].
    Reply { id: RequestId, noise: &'a [u8] },
    /// Noise's last message: the client's key and its hello.
    Finish { id: RequestId, attempt: u8, noise: &'a [u8] },
}

impl<'a> Handshake<'a> {
    pub fn parse(datagram: &'a [u8]) -> Option<Self> {
        let (body, sum) = datagram.split_last_chunk::<CHECKSUM_BYTES>()?;
        if *sum != hash(&[body]) {
            return None;
        }
        let (&kind, body) = body.split_first()?;
        if kind == REQUEST {
            let (&protocol, body) = body.split_first_chunk()?;
            let (&opening, rest) = body.split_first_chunk()?;
            return Some(Self::Request { protocol: u16::from_le_bytes(protocol), opening, rest });
        }
        let (&id, body) = body.split_first_chunk()?;
        Some(match kind {
            WRONG_PROTOCOL => {
                Self::WrongProtocol { id, protocol: u16::from_le_bytes(*body.first_chunk()?) }
            }
            COOKIE => Self::Cookie { id, cookie: body.try_into().ok()? },
            REPLY => Self::Reply { id, noise: body },
            FINISH => Self::Finish { id, attempt: *body.first()?, noise: &body[1..] },
            _ => return None,
        })
    }

    pub fn send(&self, to: Route, out: &mut Outbox) {
        let mut datagram = match self {
            Self::Request { protocol, opening, rest } => {
                [&[REQUEST][..], &protocol.to_le_bytes(), opening, rest].concat()
            }
            Self::WrongProtocol { id, protocol } => {
                [&[WRONG_PROTOCOL][..], id, &protocol.to_le_bytes()].concat()
            }
            Self::Cookie { id, cookie } => [&[COOKIE][..], id, cookie].concat(),
            Self::Reply { id, noise } => [&[REPLY][..], id, noise].concat(),
            Self::Finish { id, attempt, noise } => [&[FINISH][..], id, &[*attempt], noise].concat(),
        };
        datagram.extend(hash::<CHECKSUM_BYTES>(&[&datagram]));
        out.push(to, &datagram);
    }
}

pub(super) fn request_id(protocol: u16, opening: &Opening) -> RequestId {
    hash(&[&protocol.to_le_bytes(), opening])
}

fn hash<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    let hash = parts.iter().fold(Sha256::new(), Digest::chain_update).finalize();
    std::array::from_fn(|index| hash[index])
}

/// What the server says of itself inside its reply, so that a client can tell what differs.
#[derive(Serialize, Deserialize)]
pub(super) struct Offer {
    pub digest: [u8; 16],
    pub shown: Compatibility,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Client,
    Server,
}

pub(super) fn start_noise(side: Side, key: &SecretKey, rng: &mut Rng) -> HandshakeState {
    const _: () = assert!(PROTOCOL_VERSION == 2, "the prologue names the version");
    let secret = zeroize::Zeroizing::new(key.to_bytes());
    noise_builder("XX", rng)
        .local_private_key(&*secret)
        .and_then(|builder| builder.prologue(PROLOGUE))
        .and_then(|builder| match side {
            Side::Client => builder.build_initiator(),
            Side::Server => builder.build_responder(),
        })
        .expect("XX needs only a local key")
}

/// The peer's key, once its message has been read.
pub(super) fn remote_key(noise: &HandshakeState) -> Option<PublicKey> {
    noise.get_remote_static()?.try_into().ok().map(PublicKey)
}

/// What a finished handshake leaves to its session.
pub(super) struct Agreement {
    pub side: Side,
    pub key: PublicKey,
    pub hash: [u8; 32],
    pub sending: [u8; 32],
    pub receiving: [u8; 32],
    pub route: Route,
    pub round_trip: Duration,
}

impl Agreement {
    pub fn new(noise: &mut HandshakeState, route: Route, round_trip: Duration) -> Option<Self> {
        let (from_client, from_server) = noise.dangerously_get_raw_split();
        let (side, sending, receiving) = if noise.is_initiator() {
            (Side::Client, from_client, from_server)
        } else {
            (Side::Server, from_server, from_client)
        };
        let hash = noise.get_handshake_hash().try_into().ok()?;
        Some(Self { side, key: remote_key(noise)?, hash, sending, receiving, route, round_trip })
    }
}
