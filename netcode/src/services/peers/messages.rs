//! The messages of the peer lane.

use crate::base::{PlayerId, PublicKey};
use crate::session::Lane;
use serde::{Deserialize, Serialize};
use std::net::SocketAddr;

pub(super) const LANE: Lane = Lane::library(3);

/// The largest message between two peers.
pub const MAX_PEER_MESSAGE_BYTES: usize = 1024;
/// A peer's addresses in its home network, beyond which the rest are left out.
pub(super) const MAX_LOCAL_ADDRESSES: usize = 4;

/// A secret that the server gives to both peers of a pair, by which they know each other's punches.
pub(super) type Token = [u8; 16];

#[derive(Serialize, Deserialize)]
pub(super) enum ToServer<'a> {
    Join { local_addresses: Vec<SocketAddr> },
    Forward { to: PublicKey, bytes: &'a [u8] },
}

#[derive(Serialize, Deserialize)]
pub(super) enum ToClient<'a> {
    /// Sent again, with a new token, when either of the two has moved or rejoined.
    Introduce(Introduction),
    /// A peer is gone from the server.
    Left(PublicKey),
    /// What a peer with no direct link has sent.
    Forwarded { from: PublicKey, bytes: &'a [u8] },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Introduction {
    pub key: PublicKey,
    pub players: Vec<PlayerId>,
    pub addresses: Vec<SocketAddr>,
    pub token: Token,
}
