//! The ids that predicted spawns have until the server's own arrive.
//!
//! A game may keep such an id in a field, an input or a call. It holds the spawn's token, which both
//! sides derive, so either can put the real id in its place.

use super::{Game, World};
use crate::base::{EntityId, PlayerId};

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

impl<G: Game> World<G> {
    /// The id here of the spawn that one of `players` knows, or once knew, by a provisional id.
    pub(crate) fn confirmed_id(&self, id: EntityId, players: &[PlayerId]) -> Option<EntityId> {
        let has_token =
            |real| self.slot(real).is_some_and(|it| provisional_id(it.trailer.token) == id);
        let spawns = self.spawned.iter().filter(|(owner, _)| players.contains(owner));
        is_provisional(id).then(|| spawns.map(|(_, real)| *real).find(|real| has_token(*real)))?
    }

    /// Does the same for the ids in an input's words.
    pub(crate) fn confirm_ids(&self, words: &mut [u32], players: &[PlayerId]) {
        replace_ids(words, |id, _| self.confirmed_id(id, players));
    }
}
