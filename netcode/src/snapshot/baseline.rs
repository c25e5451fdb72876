//! The acknowledged world and the model: what both sides hold alike for one client.

use super::arena::{Arena, Span};
use super::batch::{Batch, News, weight_of};
use super::fields::{Habit, Memory};
use super::layout::Layout;
use super::model::{Decision, Model};
use super::template::Arrivals;
use crate::base::{EntityId, Tick};
use crate::schema::KindId;

/// Entities that have left are remembered up to this weight, as they may return.
const MAX_DEPARTED_WEIGHT: usize = 1 << 12;

/// When a snapshot was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Moment {
    pub tick: Tick,
    /// The time that motion and timestamps go by. A server's is its tick.
    pub clock: u64,
}

impl Moment {
    /// The clock's advance since `earlier`, kept within what forecasts can use.
    pub fn since(self, earlier: Self) -> f32 {
        (self.clock.wrapping_sub(earlier.clock) as i64).clamp(0, 1 << 20) as f32
    }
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
    pub interval: f32,
    words: Span,
    habits: Span,
}

#[derive(Clone, Debug)]
pub(super) struct Baseline {
    /// The newest learned snapshot.
    pub moment: Option<Moment>,
    pub model: Model,
    /// Sorted by index.
    pub known: Vec<Known>,
    /// What the present entities weigh.
    pub weight: usize,
    pub arrivals: Arrivals,
    words: Arena<u32>,
    habits: Arena<Habit>,
    /// New indices, on their way into `known`.
    newcomers: Vec<Known>,
}

impl Baseline {
    pub fn new(layout: &Layout) -> Self {
        Self {
            moment: None,
            model: Model::new(layout.contexts),
            known: Vec::new(),
            weight: 0,
            arrivals: Arrivals::default(),
            words: Arena::default(),
            habits: Arena::default(),
            newcomers: Vec::new(),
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
        let habits = self.habits.get(known.habits);
        let (words, awake) = self.words.get(known.words).split_at(habits.len());
        Memory { words, awake, habits }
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
            let present =
                known.as_ref().filter(|known| known.is_present).map(|known| (known.id, known.kind));
            self.weight -= present.map_or(0, |(_, kind)| weight_of(layout.kind(kind).len()));
            let News::State { kind, .. } = record.news else {
                if let Some(known) = known.filter(|known| known.is_present) {
                    (known.is_present, known.learned, any_left) = (false, moment, true);
                }
                continue;
            };
            let plan = &layout.kind(kind).plan;
            let state = batch.words_of(record, plan.fields.len());
            self.weight += weight_of(state.len());
            match known {
                Some(known) if present == Some((record.id, kind)) => {
                    let (words, habits) =
                        (self.words.get_mut(known.words), self.habits.get_mut(known.habits));
                    known.interval = moment.since(known.learned);
                    let changed = plan.remember(words, habits, state, moment.clock, known.interval);
                    known.activity = known.activity << 1 | u8::from(changed);
                    known.states = known.states.saturating_add(1);
                    known.learned = moment;
                }
                known => {
                    let (words, habits) =
                        (self.words.reserve(plan.memory_len()), self.habits.reserve(state.len()));
                    plan.remember_first(
                        self.words.get_mut(words),
                        self.habits.get_mut(habits),
                        state,
                        moment.clock,
                    );
                    self.arrivals.note(kind, state, layout.zeros.len());
                    let (id, learned) = (record.id, moment);
                    let new = Known {
                        id,
                        kind,
                        is_present: true,
                        states: 1,
                        activity: 0,
                        learned,
                        interval: 0.0,
                        words,
                        habits,
                    };
                    match known.map(|known| std::mem::replace(known, new)) {
                        Some(old) => {
                            self.words.release(old.words);
                            self.habits.release(old.habits);
                        }
                        None => self.newcomers.push(new),
                    }
                }
            }
        }
        self.merge_newcomers();
        if any_left {
            self.forget_long_departed(layout);
        }
        self.words.tidy(self.known.iter_mut().map(|known| &mut known.words));
        self.habits.tidy(self.known.iter_mut().map(|known| &mut known.habits));
    }

    /// Merges from the back, so that nothing moves twice.
    fn merge_newcomers(&mut self) {
        let mut unmoved = self.known.len();
        self.known.extend_from_slice(&self.newcomers);
        while let Some(newcomer) = self.newcomers.pop() {
            let at = self.known[..unmoved].partition_point(|known| known.id < newcomer.id);
            self.known.copy_within(at..unmoved, at + self.newcomers.len() + 1);
            self.known[at + self.newcomers.len()] = newcomer;
            unmoved = at;
        }
    }

    /// Drops those that left in the older half of the time, until the rest are within the limits.
    fn forget_long_departed(&mut self, layout: &Layout) {
        let now = self.tick().unwrap_or_default();
        loop {
            let departed = self.known.iter().filter(|known| !known.is_present);
            let (weight, oldest) = departed.fold((0, now), |(weight, oldest), known| {
                (weight + weight_of(layout.kind(known.kind).len()), oldest.min(known.learned.tick))
            });
            if weight <= MAX_DEPARTED_WEIGHT {
                return;
            }
            let cutoff = oldest + now.since(oldest) / 2;
            self.known.retain(|known| {
                let keep = known.is_present || known.learned.tick > cutoff;
                if !keep {
                    self.words.release(known.words);
                    self.habits.release(known.habits);
                }
                keep
            });
        }
    }
}
