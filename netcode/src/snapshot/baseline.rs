//! The acknowledged world and the model: what both sides hold alike for one client.

use super::arena::{Arena, Span};
use super::batch::{Batch, News};
use super::fields::{self, Memory};
use super::layout::Layout;
use super::model::{Decision, Model};
use crate::base::{EntityId, Tick};
use crate::schema::KindId;

/// Entities that have left are remembered up to this many words, as they may return.
const MAX_DEPARTED_WORDS: usize = 1 << 13;
const MAX_DEPARTED: usize = 256;

/// When a snapshot was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Moment {
    pub tick: Tick,
    /// The time that motion and timestamps go by. A server's is its tick.
    pub clock: u64,
}

/// The last learned state at one index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Known {
    pub id: EntityId,
    pub kind: KindId,
    /// Otherwise it has been removed, and is only a guess at what may appear here next.
    pub is_present: bool,
    /// How many states have been learned since it appeared.
    pub states: u8,
    /// One bit for each of the last learned states, newest lowest: whether it was a change.
    pub activity: u8,
    pub learned: Moment,
    /// The clock's advance between its last two states.
    pub interval: u32,
    memory: Span,
}

#[derive(Clone, Debug)]
pub(super) struct Baseline {
    /// The newest learned snapshot.
    pub moment: Option<Moment>,
    pub model: Model,
    /// Sorted by index.
    pub known: Vec<Known>,
    pub present: usize,
    arena: Arena,
    arrivals: Vec<Known>,
}

impl Baseline {
    pub fn new(layout: &Layout) -> Self {
        Self {
            moment: None,
            model: Model::new(layout.contexts),
            known: Vec::new(),
            present: 0,
            arena: Arena::default(),
            arrivals: Vec::new(),
        }
    }

    pub fn tick(&self) -> Option<Tick> {
        self.moment.map(|moment| moment.tick)
    }

    pub fn find(&self, index: u32) -> Option<&Known> {
        let at = self.known.binary_search_by_key(&index, |known| known.id.index()).ok()?;
        Some(&self.known[at])
    }

    pub fn memory(&self, known: &Known) -> Memory<'_> {
        Memory::new(self.arena.get(known.memory))
    }

    /// Advances the world and the model by one snapshot, whose records are sorted.
    pub fn learn(
        &mut self,
        layout: &Layout,
        moment: Moment,
        batch: &Batch,
        lesson: impl Iterator<Item = Decision>,
    ) {
        self.moment = Some(moment);
        self.model.learn(lesson);
        let (mut at, mut any_left) = (0, false);
        for record in &batch.records {
            let index = record.id.index();
            at += self.known[at..].iter().take_while(|known| known.id.index() < index).count();
            let known = self.known.get_mut(at).filter(|known| known.id.index() == index);
            let was_present = known.as_ref().is_some_and(|known| known.is_present);
            let News::State { kind, .. } = record.news else {
                if let Some(known) = known.filter(|_| was_present) {
                    (known.is_present, known.learned, any_left) = (false, moment, true);
                    self.present -= 1;
                }
                continue;
            };
            let kind_layout = layout.kind(kind);
            let words = batch.words_of(record, kind_layout.len());
            self.present += usize::from(!was_present);
            match known {
                Some(known) if was_present && (known.id, known.kind) == (record.id, kind) => {
                    let memory = self.arena.get_mut(known.memory);
                    let changed = fields::remember(memory, words);
                    known.activity = known.activity << 1 | u8::from(changed);
                    known.states = known.states.saturating_add(1);
                    known.interval = moment.clock.wrapping_sub(known.learned.clock) as u32;
                    known.learned = moment;
                }
                known => {
                    let memory = self.arena.reserve(Memory::len_for(words.len()));
                    fields::remember_first(self.arena.get_mut(memory), words);
                    let arrival = Known {
                        id: record.id,
                        kind,
                        is_present: true,
                        states: 1,
                        activity: 0,
                        learned: moment,
                        interval: 0,
                        memory,
                    };
                    match known {
                        Some(known) => self.arena.release(std::mem::replace(known, arrival).memory),
                        None => self.arrivals.push(arrival),
                    }
                }
            }
        }
        self.merge_arrivals();
        if any_left {
            self.forget_long_departed(layout);
        }
        self.arena.tidy(self.known.iter_mut().map(|known| &mut known.memory));
    }

    /// Merges from the back, so that nothing moves twice.
    fn merge_arrivals(&mut self) {
        let mut unmoved = self.known.len();
        self.known.extend_from_slice(&self.arrivals);
        while let Some(arrival) = self.arrivals.pop() {
            let at = self.known[..unmoved].partition_point(|known| known.id < arrival.id);
            self.known.copy_within(at..unmoved, at + self.arrivals.len() + 1);
            self.known[at + self.arrivals.len()] = arrival;
            unmoved = at;
        }
    }

    /// Drops those that left in the older half of the time, until the rest are within the limits.
    fn forget_long_departed(&mut self, layout: &Layout) {
        let now = self.tick().unwrap_or_default();
        loop {
            let departed = self.known.iter().filter(|known| !known.is_present);
            let (words, oldest) = departed.fold((0, now), |(words, oldest), known| {
                (words + layout.kind(known.kind).len(), oldest.min(known.learned.tick))
            });
            if words <= MAX_DEPARTED_WORDS && self.known.len() - self.present <= MAX_DEPARTED {
                return;
            }
            let cutoff = oldest + now.since(oldest) / 2;
            self.known.retain(|known| {
                let keep = known.is_present || known.learned.tick > cutoff;
                if !keep {
                    self.arena.release(known.memory);
                }
                keep
            });
        }
    }
}
