//! The changes to what is drawn, for a game that mirrors the world.

use super::Client;
use super::drawing::Drawn;
use super::replica::Replica;
use crate::base::EntityId;
use crate::schema::{Numbers, Unrounded};
use crate::snapshot::Removal;
use crate::sync::Game;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

/// What happened to a drawn entity. Read its state with [`Client::entity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It is drawn from now on: it is new, or it came into this client's view.
    Spawned(EntityId),
    /// It is drawn differently.
    Changed(EntityId),
    /// It still exists, but this client is no longer sent it.
    LeftView(EntityId),
    /// It is gone. So is a predicted spawn's provisional id, once the real one has `Spawned`.
    Destroyed(EntityId),
}

/// The entities that the game was last told of, each with a hash of how it was drawn.
#[derive(Default)]
pub(super) struct ChangeFeed {
    told: Vec<(EntityId, u64)>,
    drawn: Vec<(EntityId, u64)>,
    numbers: Unrounded,
    /// Shared with the iterator, so that it does not borrow the client.
    changes: Arc<Vec<Change>>,
}

impl<G: Game> Client<G> {
    /// What differs in [`entities`](Self::entities) since the last call, so that an ECS can mirror
    /// the world without comparing it. Removals come first. A game that never asks pays nothing.
    ///
    /// ```
    /// # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
    /// # use race::*;
    /// # let (mut wire, mut server, mut client) = playing();
    /// let mut sprites = std::collections::BTreeMap::new();
    /// for change in client.changes() {
    ///     match change {
    ///         Change::Spawned(id) | Change::Changed(id) => _ = sprites.insert(id, client.entity(id)),
    ///         Change::LeftView(id) | Change::Destroyed(id) => _ = sprites.remove(&id),
    ///         _ => {}
    ///     }
    /// }
    /// assert_eq!(sprites.len(), client.entities().count());
    /// ```
    pub fn changes(&mut self) -> impl Iterator<Item = Change> + use<G> {
        let ChangeFeed { told, drawn, numbers, changes } = &mut self.feed;
        let replica = self.replica.as_deref();
        drawn.clear();
        if let Some(replica) = replica {
            drawn.extend(
                replica.ids().filter_map(|id| Some((id, replica.fingerprint(id, numbers)?))),
            );
        }
        drawn.sort_unstable();
        let find = |list: &[(EntityId, u64)], id| {
            list.binary_search_by_key(&id, |entry| entry.0).ok().map(|position| list[position].1)
        };
        let removal = |id| {
            let replica = replica?;
            replica.timeline.removal(id, replica.clocks.as_ref()?.sight().at.tick)
        };
        let changes = Arc::make_mut(changes);
        changes.clear();
        changes.extend(told.iter().filter(|(id, _)| find(drawn, *id).is_none()).map(|&(id, _)| {
            match removal(id) {
                Some(Removal::LeftView) => Change::LeftView(id),
                _ => Change::Destroyed(id),
            }
        }));
        changes.extend(drawn.iter().filter_map(|&(id, hash)| match find(told, id) {
            None => Some(Change::Spawned(id)),
            Some(before) => (before != hash).then_some(Change::Changed(id)),
        }));
        std::mem::swap(told, drawn);
        let changes = self.feed.changes.clone();
        (0..changes.len()).map(move |index| changes[index])
    }
}

impl<G: Game> Replica<G> {
    /// Changes whenever the entity is drawn differently. `numbers` is a buffer.
    fn fingerprint(&self, id: EntityId, numbers: &mut Unrounded) -> Option<u64> {
        let hash = |kind, owner, Numbers { words, shift }: Numbers<'_>| {
            let mut hasher = DefaultHasher::new();
            (kind, owner, words).hash(&mut hasher);
            let moved = shift.iter().enumerate().filter(|(_, by)| **by != 0.0);
            moved.for_each(|(field, by)| (field, by.to_bits()).hash(&mut hasher));
            hasher.finish()
        };
        Some(match self.drawn(id)? {
            Drawn::Smoothed(entity, owner) => {
                numbers.set(entity, &self.layout.schema);
                hash(numbers.kind, owner, numbers.numbers())
            }
            Drawn::Pose(pose) => pose.with_shift(&self.layout, |shift| {
                let (words, owner) = (pose.base.own_words(), pose.base.trailer().owner);
                hash(pose.base.kind, owner, Numbers { words, shift })
            }),
        })
    }
}
