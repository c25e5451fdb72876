//! The ids that predicted spawns have until the server's own arrive.
//!
//! A game may keep such an id in a field, an input or a call. It holds the spawn's token, which both
//! sides derive, so either can put the real id in its place.

use crate::base::{EntityId, PlayerId, Tick};
use sha2::{Digest, Sha256};

/// The index of every entity that a client has spawned ahead of the server.
const PROVISIONAL_INDEX: u32 = u32::MAX;

/// Every resimulation gives a spawn the same.
pub(super) fn provisional_id(token: u32) -> EntityId {
    EntityId::new(PROVISIONAL_INDEX, token)
}

pub(crate) fn is_provisional(id: EntityId) -> bool {
    id.index() == PROVISIONAL_INDEX
}

/// Offers `replace` each pair of words that reads as a provisional id, with its place. A token is
/// a hash, so other fields do not pass for one that is known.
pub(super) fn replace_ids(
    words: &mut [u32],
    replace: impl Fn(EntityId, usize) -> Option<EntityId>,
) {
    for at in 1..words.len() {
        let id = EntityId::new(words[at - 1], words[at]);
        if let Some(real) = is_provisional(id).then(|| replace(id, at - 1)).flatten() {
            (words[at - 1], words[at]) = (real.index(), real.generation());
        }
    }
}

/// What made a predicted spawn, named so that client and server agree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Player(PlayerId),
    Entity(EntityId),
    Token(u32),
}

/// The causes of one tick's predicted spawns so far.
#[derive(Default)]
pub(super) struct Spawns(Vec<Cause>);

impl Spawns {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn token(&mut self, cause: Cause, tick: Tick) -> u32 {
        let ordinal = self.0.iter().filter(|earlier| **earlier == cause).count() as u32;
        self.0.push(cause);
        let cause = match cause {
            Cause::Player(player) => [0, player.0, 0],
            Cause::Entity(id) => [1, id.index(), id.generation()],
            Cause::Token(token) => [2, token, 0],
        };
        let mut hash = Sha256::new().chain_update(tick.0.to_le_bytes());
        cause.iter().chain([&ordinal]).for_each(|word| hash.update(word.to_le_bytes()));
        hash.finalize().iter().take(4).fold(0, |sum, &byte| sum << 8 | u32::from(byte)).max(1)
    }
}
