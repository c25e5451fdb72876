//! The newest that a client knows of each entity, learned or not.

use super::arena::{Arena, Span};
use super::batch::{Batch, MAX_VIEW_WEIGHT, News, Removal, weight_of};
use super::layout::Layout;
use crate::base::{EntityId, Tick};
use crate::schema::KindId;

/// An entity as a client last heard of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seen<'a> {
    /// The entity.
    pub id: EntityId,
    /// Its kind.
    pub kind: KindId,
    /// Its state. Fields that this client may not see are zero.
    pub words: &'a [u32],
    /// The newest tick at which this is known to have been its state: the snapshot's own, or an
    /// older one if the entity was deferred.
    pub as_of: Tick,
}

#[derive(Clone, Copy, Debug)]
struct Held {
    id: EntityId,
    kind: KindId,
    as_of: Tick,
    words: Span,
}

#[derive(Debug, Default)]
pub(super) struct View {
    /// Sorted by index.
    held: Vec<Held>,
    previous: Vec<Held>,
    arena: Arena<u32>,
    /// What the held entities weigh.
    weight: usize,
    pub removed: Vec<(EntityId, Removal)>,
}

impl View {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Seen<'_>> {
        self.held.iter().map(|held| self.show(held))
    }

    pub fn at_index(&self, index: u32) -> Option<Seen<'_>> {
        let at = self.held.binary_search_by_key(&index, |held| held.id.index()).ok()?;
        Some(self.show(&self.held[at]))
    }

    fn show(&self, held: &Held) -> Seen<'_> {
        Seen { id: held.id, kind: held.kind, words: self.arena.get(held.words), as_of: held.as_of }
    }

    /// Whether the view stays within its limit once `batch` is applied.
    pub fn has_room_for(&self, batch: &Batch) -> bool {
        let weight_after = || {
            batch.records.iter().fold(self.weight + batch.weight(), |weight, record| {
                let replaced =
                    self.at_index(record.id.index()).map_or(0, |old| weight_of(old.words.len()));
                let is_removal = matches!(record.news, News::Removed(_));
                weight - replaced - if is_removal { weight_of(0) } else { 0 }
            })
        };
        self.weight + batch.weight() <= MAX_VIEW_WEIGHT || weight_after() <= MAX_VIEW_WEIGHT
    }

    /// Applies a snapshot's sorted records. `quiet` lists, in order, the entities that it confirms
    /// as unchanged unless it has a record of them.
    pub fn apply(
        &mut self,
        layout: &Layout,
        tick: Tick,
        batch: &Batch,
        quiet: impl Iterator<Item = EntityId>,
    ) {
        std::mem::swap(&mut self.held, &mut self.previous);
        self.held.clear();
        self.removed.clear();
        let mut quiet = quiet.peekable();
        let mut confirm = |mut held: Held| {
            while quiet.next_if(|&id| id < held.id).is_some() {}
            if quiet.peek() == Some(&held.id) {
                held.as_of = tick;
            }
            held
        };

        let mut previous = self.previous.iter().copied().peekable();
        for record in &batch.records {
            let id = record.id;
            while let Some(held) = previous.next_if(|held| held.id.index() < id.index()) {
                self.held.push(confirm(held));
            }
            let mut old = previous.next_if(|held| held.id.index() == id.index());
            let (kind, removal) = match record.news {
                News::State { kind, .. } => (Some(kind), Removal::Destroyed),
                News::Removed(removal) => (None, removal),
            };
            if let Some(gone) = old.take_if(|old| (old.id, Some(old.kind)) != (id, kind)) {
                let removal = if gone.id == id { removal } else { Removal::Destroyed };
                // An entity that only changes its kind stays.
                if gone.id != id || kind.is_none() {
                    self.removed.push((gone.id, removal));
                }
                self.arena.release(gone.words);
                self.weight -= weight_of(layout.kind(gone.kind).len());
            }
            if let Some(kind) = kind {
                let len = layout.kind(kind).len();
                self.weight += if old.is_none() { weight_of(len) } else { 0 };
                let words = old.map_or_else(|| self.arena.reserve(len), |old| old.words);
                self.arena.get_mut(words).copy_from_slice(batch.words_of(record, len));
                self.held.push(Held { id, kind, as_of: tick, words });
            }
        }
        self.held.extend(previous.map(confirm));
        self.arena.tidy(self.held.iter_mut().map(|held| &mut held.words));
    }
}
