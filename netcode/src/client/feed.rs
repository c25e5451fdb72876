//! The changes to what is drawn, for a game that mirrors the world.

use super::Client;
use super::changed_fields::{ChangedFields, DrawnFields};
use super::drawing::Drawn;
use super::replica::Replica;
use crate::base::{EntityId, PlayerId, Tick};
use crate::schema::{KindId, Numbers, Unrounded};
use crate::snapshot::Removal;
use crate::sync::{Game, Sight};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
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

#[derive(Default)]
pub(super) struct ChangeFeed {
    /// The entities that the game was last told of, each with a hash of how it was drawn.
    told: HashMap<EntityId, u64>,
    /// Those that may be drawn differently in the next frame, even without news.
    active: Vec<EntityId>,
    /// What the last call drew from: the moment and the newest snapshot, and the predicted entities.
    drawn_from: Option<(Sight, Tick)>,
    predicted: Vec<EntityId>,
    /// Changes that go after the removals.
    later: Vec<Change>,
    numbers: Unrounded,
    /// Shared with the iterator, so that it does not borrow the client.
    changes: Arc<Vec<Change>>,
    /// Empty unless the last call asked for fields.
    fields: HashMap<EntityId, DrawnFields>,
    /// For each change its kind, and its part of the places of changed fields.
    parts: Arc<Vec<(KindId, Range<usize>)>>,
    places: Arc<Vec<u16>>,
}

impl<G: Game> Client<G> {
    /// What differs in [`entities`](Self::entities) since the last call, so that an ECS can mirror
    /// the world without comparing it. Removals come first. Entities at rest cost nothing, and a
    /// game that never asks pays nothing.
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
        self.find_changes();
        self.feed.fields.clear();
        let changes = self.feed.changes.clone();
        (0..changes.len()).map(move |index| changes[index])
    }

    /// Takes the place of [`changes`](Self::changes), and also says which fields or components each is
    /// about. For that it keeps a copy of every drawn entity's numbers.
    ///
    /// ```
    /// # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
    /// # use race::*;
    /// # let (mut wire, mut server, mut client) = playing();
    /// for (change, fields) in client.changes_with_fields() {
    ///     if let Change::Spawned(id) | Change::Changed(id) = change
    ///         && fields.contains("distance")
    ///     {
    ///         println!("{id} has run {} m", client.entity(id).unwrap().distance);
    ///     }
    /// }
    /// ```
    pub fn changes_with_fields(
        &mut self,
    ) -> impl Iterator<Item = (Change, ChangedFields)> + use<G> {
        self.find_changes();
        let ChangeFeed { numbers, changes, fields, parts, places, .. } = &mut self.feed;
        let (own_parts, own_places) = (Arc::make_mut(parts), Arc::make_mut(places));
        own_parts.clear();
        own_places.clear();
        for change in changes.iter() {
            let (start, mut kind) = (own_places.len(), 0);
            match (*change, &self.replica) {
                (Change::Spawned(id) | Change::Changed(id), Some(replica)) => {
                    let drawn = fields.entry(id).or_default();
                    replica.with_numbers(id, numbers, |kind, _, now| {
                        drawn.compare(kind, now, own_places)
                    });
                    kind = drawn.kind;
                }
                (Change::LeftView(id) | Change::Destroyed(id), _) => _ = fields.remove(&id),
                (_, None) => {}
            }
            own_parts.push((kind, start..own_places.len()));
        }
        let (changes, parts, places) = (changes.clone(), parts.clone(), places.clone());
        let schema = self.layout.schema.clone();
        (0..changes.len()).map(move |index| {
            let (kind, part) = parts[index].clone();
            (
                changes[index],
                ChangedFields { schema: schema.clone(), kind, places: places.clone(), part },
            )
        })
    }

    fn find_changes(&mut self) {
        let ChangeFeed { told, active, drawn_from, predicted, later, numbers, changes, .. } =
            &mut self.feed;
        if !self.replica.as_mut().is_some_and(|replica| replica.timeline.take_changed(active)) {
            *drawn_from = None;
            active.extend(told.keys().copied().chain(self.replica.iter().flat_map(|it| it.ids())));
        }
        let replica = self.replica.as_deref();
        let predicted_before = predicted.len();
        predicted.extend(replica.iter().flat_map(|replica| replica.picture.ids()));
        let (before, now) = predicted.split_at(predicted_before);
        active.extend(now);
        active.sort_unstable();
        active.dedup();
        let sighted = replica.and_then(|it| Some((it, it.clocks.as_ref()?.sight())));
        let changes = Arc::make_mut(changes);
        changes.clear();
        // A game may ask both before and after a frame's ticks, which move only what is predicted.
        let source = sighted.map(|(it, sight)| (*sight, it.newest));
        let is_same_moment = std::mem::replace(drawn_from, source) == source && source.is_some();
        active.retain(|&id| {
            if is_same_moment && [before, now].iter().all(|ids| ids.binary_search(&id).is_err()) {
                return true;
            }
            match replica.and_then(|replica| replica.with_numbers(id, numbers, fingerprint)) {
                Some(hash) => match told.insert(id, hash) {
                    None => later.push(Change::Spawned(id)),
                    Some(before) => later.extend((before != hash).then_some(Change::Changed(id))),
                },
                None if told.remove(&id).is_some() => {
                    let removal =
                        sighted.and_then(|(it, sight)| it.timeline.removal(id, sight.at.tick));
                    let has_left_view = removal == Some(Removal::LeftView);
                    changes.push(if has_left_view {
                        Change::LeftView(id)
                    } else {
                        Change::Destroyed(id)
                    });
                }
                None => {}
            }
            sighted.is_some_and(|(it, sight)| {
                it.picture.get(id).is_some() || !it.timeline.is_at_rest(id, sight)
            })
        });
        predicted.drain(..predicted_before);
        changes.append(later);
    }
}

/// Changes whenever the entity is drawn differently.
fn fingerprint(
    kind: KindId,
    owner: Option<PlayerId>,
    Numbers { words, shift }: Numbers<'_>,
) -> u64 {
    let mut hasher = DefaultHasher::new();
    (kind, owner, words).hash(&mut hasher);
    let moved = shift.iter().enumerate().filter(|(_, by)| **by != 0.0);
    moved.for_each(|(field, by)| (field, by.to_bits()).hash(&mut hasher));
    hasher.finish()
}

impl<G: Game> Replica<G> {
    /// Shows `read` the kind, the owner and the numbers of a drawn entity. `numbers` is a buffer.
    fn with_numbers<T>(
        &self,
        id: EntityId,
        numbers: &mut Unrounded,
        read: impl FnOnce(KindId, Option<PlayerId>, Numbers<'_>) -> T,
    ) -> Option<T> {
        Some(match self.drawn(id)? {
            Drawn::Smoothed(entity, owner) => {
                numbers.set(entity, &self.layout.schema);
                read(numbers.kind, owner, numbers.numbers())
            }
            Drawn::Pose(pose) => pose.with_shift(&self.layout, |shift| {
                let (words, owner) = (pose.base.own_words(), pose.base.trailer().owner);
                read(pose.base.kind, owner, Numbers { words, shift })
            }),
        })
    }
}
