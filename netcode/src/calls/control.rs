//! The messages on a session's game lane, in postcard. A game's own message is the `body` of one.

use super::Rates;
use crate::base::{EntityId, PlayerId, Tick};
use crate::session::Lane;
use crate::sync::DelayRule;
use serde::{Deserialize, Serialize};

pub(crate) const CALLS_LANE: Lane = Lane::library(0);
/// For what a client is to predict beside its own.
pub(crate) const FORWARDING_LANE: Lane = Lane::library(5);
/// The most snapshots in one [`ToServer::LostAcks`].
pub(crate) const MAX_LOST_ACKS: usize = 512;

/// What a client says in the handshake, once it has checked the server's key.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Hello {
    pub names: Vec<String>,
    /// A hash, so that it has one length and is compared in a time that tells nothing.
    pub join_code: [u8; 32],
    pub ticket: Vec<u8>,
    pub console: bool,
    pub loads_levels: bool,
    pub rates: Rates,
}

impl Hello {
    pub fn hash_join_code(code: &str) -> [u8; 32] {
        use sha2::{Digest, Sha256};
        Sha256::digest(code).into()
    }
}

/// What the server answers when it lets a client in.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Welcome {
    pub tick_rate: u32,
    pub players: Vec<PlayerId>,
    pub epoch: u32,
    pub level: String,
    pub loading_timeout_ms: u32,
    pub delay_rule: DelayRule,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum ToServer<'a> {
    /// The client can take snapshots of this world.
    Ready { epoch: u32 },
    /// It asks for other limits.
    Rates(Rates),
    /// A message, a notification or a request. If it names a predicted spawn, `after` is a tick by
    /// which the server has made that.
    Call {
        epoch: u32,
        after: Option<Tick>,
        request: Option<u64>,
        target: Option<EntityId>,
        body: &'a [u8],
    },
    /// These snapshots arrived, each with this set of its datagrams, but their acks may not have.
    LostAcks { epoch: u32, snapshots: Vec<(Tick, u8)> },
}

/// `after` is the first snapshot that shows the world as it was when the message was sent.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum ToClient<'a> {
    /// A new world starts, and voids the one before.
    World { epoch: u32, level: &'a str },
    /// A player is in the roster, new or returning.
    Player { id: PlayerId, name: &'a str, is_bot: bool },
    /// A player has left it.
    PlayerLeft(PlayerId),
    /// The client's eye, or `None` for its first player's body.
    LookThrough { after: Tick, entity: Option<EntityId> },
    /// A game's message. An unreliable one that names no entity has no `after`.
    Message { epoch: u32, after: Option<Tick>, body: &'a [u8] },
    /// A request was done as asked.
    Confirmed { request: u64, after: Tick },
    /// Something else was done in its place.
    Changed { request: u64, after: Tick, body: &'a [u8] },
    /// It was not done.
    Refused { request: u64, reason: &'a str },
    /// The server stops. No later snapshot would make up for this one, so it travels reliably.
    LastSnapshot(&'a [u8]),
}
