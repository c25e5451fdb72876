//! The circular history of the world's states.

use super::fields::Quad;
use super::layout::{CLIENT_AUDIENCES, Layout, rank};
use super::store::{Store, Stored};
use crate::base::{EntityId, Tick};
use crate::schema::{Audience, KindId, Schema};
use std::collections::VecDeque;
use std::sync::Arc;

/// The world at each recent tick, shared by all clients.
///
/// It holds the newest state of every entity, and a ring of the states that those replaced. Time
/// and memory therefore follow the number of changes, and a still entity costs nothing.
#[derive(Debug)]
pub struct History {
    schema: Arc<Schema>,
    layout: Layout,
    depth_ticks: u64,
    /// The first tick that was begun, and the newest.
    span: Option<(Tick, Tick)>,
    slots: Vec<Slot>,
    replaced: VecDeque<Replaced>,
    /// Links count from the first state ever replaced, so they stay valid as the ring turns.
    first_link: u64,
    replaced_words: Vec<u32>,
    first_word: u64,
    store: Store,
}

/// What an index holds from one tick on.
#[derive(Clone, Copy, Debug, Default)]
struct Version {
    since: Tick,
    /// The generation and kind, unless the index is free.
    entity: Option<(u32, KindId)>,
    /// The link to the version before.
    earlier: u64,
}

#[derive(Debug, Default)]
struct Slot {
    version: Version,
    /// When something last changed that each audience can see.
    changed: [Tick; CLIENT_AUDIENCES],
    stored: Stored,
    words: Vec<u32>,
}

#[derive(Debug)]
struct Replaced {
    version: Version,
    until: Tick,
    words_at: u64,
}

impl History {
    /// An empty history that answers for its newest tick and the `depth_ticks` before it.
    pub fn new(schema: Arc<Schema>, tick_rate_hz: u32, depth_ticks: u64) -> Self {
        let layout = Layout::new(&schema, tick_rate_hz);
        Self {
            store: Store::new(&layout),
            schema,
            layout,
            depth_ticks,
            span: None,
            slots: Vec::new(),
            replaced: VecDeque::new(),
            first_link: 0,
            replaced_words: Vec::new(),
            first_word: 0,
        }
    }

    /// Starts a tick, with the world as it was. A tick that is not newer continues the newest.
    ///
    /// A tick must not change once a snapshot of it has been encoded: the server reads it again
    /// when the client acknowledges it.
    pub fn begin(&mut self, tick: Tick) {
        let (first, newest) = self.span.unwrap_or((tick, tick));
        self.span = Some((first, newest.max(tick)));

        let oldest = self.oldest();
        self.store.forget_before(oldest);
        while self.replaced.pop_front_if(|replaced| replaced.until <= oldest).is_some() {
            self.first_link += 1;
        }
        // Moving the words down only when half are dead keeps each state in one piece, cheaply.
        let dead = self.replaced.front().map_or(self.replaced_words.len(), |replaced| {
            (replaced.words_at - self.first_word) as usize
        });
        if dead * 2 >= self.replaced_words.len() {
            self.replaced_words.drain(..dead);
            self.first_word += dead as u64;
        }
    }

    /// Records an entity's state at the newest tick. It replaces whatever held the index,
    /// and its kind may change.
    ///
    /// # Panics
    /// If the index, the kind or the number of words is not one that the schema allows.
    pub fn set(&mut self, id: EntityId, kind: KindId, words: &[u32]) {
        assert!(id.index() < EntityId::MAX_INDEX, "{id} is beyond the highest index");
        let index = id.index() as usize;
        if index >= self.slots.len() {
            self.slots.resize_with(index + 1, Slot::default);
        }
        let entity = Some((id.generation(), kind));
        let is_new = self.slots[index].version.entity != entity;
        if !is_new && self.slots[index].words == words {
            return;
        }
        let (now, own) = (self.newest(), self.layout.kind(kind));
        assert_eq!(words.len(), own.len, "a state has one word for each field");
        let stored = self.store.add(&self.layout, id.generation(), kind, words);
        let slot = &mut self.slots[index];
        let old = std::mem::replace(&mut slot.stored, stored);
        for (changed, visible) in slot.changed.iter_mut().zip(&own.visible) {
            let differences = || {
                let quads = self.store.get(old).2.iter().zip(self.store.get(stored).2).zip(visible);
                quads.fold(Quad::ZERO, |all, ((&old, &new), &mask)| all | (old ^ new) & mask)
            };
            if is_new || differences() != Quad::ZERO {
                *changed = now;
            }
        }
        if slot.version.entity.is_some() {
            self.store.retire(old, now);
        }

        self.replace(index, entity);
        let slot = &mut self.slots[index];
        slot.words.clear();
        slot.words.extend_from_slice(words);
    }

    /// Records that an entity is destroyed at the newest tick. An unknown id is ignored.
    pub fn remove(&mut self, id: EntityId) {
        if self.get(id, self.newest()).is_some() {
            self.replace(id.index() as usize, None);
            let slot = &mut self.slots[id.index() as usize];
            slot.words.clear();
            self.store.retire(slot.stored, slot.version.since);
        }
    }

    fn replace(&mut self, index: usize, entity: Option<(u32, KindId)>) {
        let now = self.newest();
        let slot = &mut self.slots[index];
        if slot.version.since < now {
            let earlier = self.first_link + self.replaced.len() as u64;
            let words_at = self.first_word + self.replaced_words.len() as u64;
            self.replaced.push_back(Replaced { version: slot.version, until: now, words_at });
            self.replaced_words.extend_from_slice(&slot.words);
            slot.version = Version { since: now, entity, earlier };
        }
        slot.version.entity = entity;
    }

    /// An entity's kind and state at `tick`, if it existed then and the tick is held.
    pub fn get(&self, id: EntityId, tick: Tick) -> Option<(KindId, &[u32])> {
        let (found, kind, words) = self.at_index(id.index(), tick)?;
        (found == id).then_some((kind, words))
    }

    /// The entity that held `index` at `tick`, if the tick is held.
    pub fn at_index(&self, index: u32, tick: Tick) -> Option<(EntityId, KindId, &[u32])> {
        let slot = self.slots.get(index as usize).filter(|_| self.holds(tick))?;
        let (mut version, mut words) = (&slot.version, &slot.words[..]);
        while version.since > tick {
            let replaced = self.replaced.get((version.earlier - self.first_link) as usize)?;
            version = &replaced.version;
            words = &self.replaced_words[(replaced.words_at - self.first_word) as usize..];
        }
        let (generation, kind) = version.entity?;
        Some((EntityId::new(index, generation), kind, &words[..self.layout.kind(kind).len]))
    }

    pub(super) fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    #[inline]
    pub(super) fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub(super) fn store(&self) -> &Store {
        &self.store
    }

    /// Of an entity that exists now: its kind, when it last changed in the eyes of `access`, and
    /// its state.
    #[inline]
    pub(super) fn last_change(
        &self,
        id: EntityId,
        access: Audience,
    ) -> Option<(KindId, Tick, Stored)> {
        let slot = self.slots.get(id.index() as usize)?;
        let (generation, kind) = slot.version.entity?;
        (generation == id.generation()).then(|| (kind, slot.changed[rank(access)], slot.stored))
    }

    /// Whether `tick` is between the oldest and the newest.
    pub fn holds(&self, tick: Tick) -> bool {
        self.span.is_some() && (self.oldest()..=self.newest()).contains(&tick)
    }

    /// The tick that was begun last, or tick 0 before any.
    pub fn newest(&self) -> Tick {
        self.span.unwrap_or_default().1
    }

    /// The oldest tick that is held, or tick 0 before any.
    pub fn oldest(&self) -> Tick {
        let (first, newest) = self.span.unwrap_or_default();
        first.max(newest - self.depth_ticks)
    }

    /// Forgets every entity and tick. Encoders that used this history must be replaced.
    pub fn clear(&mut self) {
        self.span = None;
        self.slots.clear();
        self.replaced.clear();
        self.replaced_words.clear();
        self.store = Store::new(&self.layout);
    }
}
