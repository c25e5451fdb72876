//! The acknowledged world and the model: what both sides hold alike for one client.

use super::arena::{Arena, Span};
use super::batch::{Batch, News, Record, USUAL_VIEW};
use super::fields::{Habit, Memory, Quad};
use super::layout::{KindLayout, Layout};
use super::model::Model;
use super::template::Arrivals;
use crate::base::{EntityId, Tick, merge_sorted};
use crate::schema::KindId;

/// Entities that have left are remembered up to this weight, as they may return.
const MAX_DEPARTED_WEIGHT: usize = 1 << 12;
/// An entity is lively for about this many lessons after its last news.
const LIVELY_LESSONS: u32 = 16;
/// Those that are no longer lively are looked for once in this many lessons.
const LESSONS_TO_SWEEP: u32 = 8;

/// When a snapshot was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Moment {
    pub tick: Tick,
    /// The time that motion and timestamps go by. A server's is its tick.
    pub clock: u64,
}

impl Moment {
    /// The clock's advance since `earlier`, kept within what forecasts can use.
    #[inline]
    pub fn since(self, earlier: u64) -> f32 {
        (self.clock.wrapping_sub(earlier) as i64).clamp(0, 1 << 20) as f32
    }
}

/// The last learned state at one index.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Known {
    pub id: EntityId,
    pub kind: KindId,
    /// Otherwise it has been removed, and is only a guess at what may appear here next.
    pub is_present: bool,
    /// How many states have been learned since it appeared.
    pub states: u8,
    /// One bit for each of the last learned states, newest lowest: whether it was a change.
    pub activity: u8,
    /// The lesson of its last news, and the clock then.
    lesson: u32,
    pub clock: u64,
    /// The clock's advance between its last two states.
    pub interval: f32,
    kept: Span,
    /// Empty until it first changes, which much of a world never does.
    habits: Span,
}

/// An index, and where what is known of it lies.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    pub index: u32,
    at: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Baseline {
    /// The newest learned snapshot.
    pub tick: Option<Tick>,
    pub model: Model,
    /// Sorted by index.
    pub places: Vec<Place>,
    /// Those that are present and have had news lately. The rest take no time until they have.
    pub lively: Vec<Place>,
    /// What the present entities weigh.
    pub weight: usize,
    pub arrivals: Arrivals,
    departed_weight: usize,
    /// Counts the learned snapshots, and wraps.
    lessons: u32,
    known: Vec<Known>,
    vacant: Vec<u32>,
    kept: Arena<Quad>,
    habits: Arena<Habit>,
    /// On their way into `places`, and into `lively`.
    newcomers: Vec<Place>,
    roused: Vec<Place>,
}

impl Baseline {
    pub fn new(layout: &Layout) -> Self {
        Self {
            tick: None,
            model: Model::new(layout.model_size, layout.hashed),
            places: Vec::with_capacity(2 * USUAL_VIEW),
            lively: Vec::with_capacity(USUAL_VIEW),
            weight: 0,
            arrivals: Arrivals::new(layout),
            departed_weight: 0,
            lessons: 0,
            // Those that have left take room too, but have no habits.
            known: Vec::with_capacity(2 * USUAL_VIEW),
            vacant: Vec::with_capacity(USUAL_VIEW),
            kept: Arena::with_capacity(8 * USUAL_VIEW),
            habits: Arena::with_capacity(USUAL_VIEW),
            newcomers: Vec::new(),
            roused: Vec::new(),
        }
    }

    #[inline]
    pub fn known(&self, place: Place) -> &Known {
        &self.known[place.at as usize]
    }

    /// All that is known, sorted by index.
    pub fn iter(&self) -> impl Iterator<Item = &Known> {
        self.places.iter().map(|&place| self.known(place))
    }

    pub fn find(&self, index: u32) -> Option<&Known> {
        self.place(index).map(|place| self.known(place))
    }

    fn place(&self, index: u32) -> Option<Place> {
        Some(self.places[self.places.binary_search_by_key(&index, |place| place.index).ok()?])
    }

    #[inline(always)]
    pub fn memory<'a>(&'a self, layout: &'a Layout, known: &Known) -> Memory<'a> {
        let habits = match self.habits.get(known.habits) {
            [] => &layout.no_habits,
            habits => habits,
        };
        layout.kind(known.kind).plan.memory(self.kept.get(known.kept), habits)
    }

    /// How many snapshots have been learned since the last that had news of it.
    #[inline]
    pub fn idle_lessons(&self, known: &Known) -> u32 {
        self.lessons.wrapping_sub(known.lesson)
    }

    /// Advances the world by one snapshot, whose records are sorted.
    pub fn learn(&mut self, layout: &Layout, moment: Moment, batch: &Batch) {
        (self.tick, self.lessons) = (Some(moment.tick), self.lessons.wrapping_add(1));
        self.fetch_lively();
        let (mut next, mut any_left) = (0, false);
        for record in &batch.records {
            let index = record.id.index();
            next += self.lively[next..].iter().take_while(|place| place.index < index).count();
            let lively = self.lively.get(next).copied().filter(|place| place.index == index);
            next += usize::from(lively.is_some());
            let place = lively.or_else(|| self.place(index));
            let News::State { kind, .. } = record.news else {
                place.into_iter().for_each(|place| self.depart(layout, place));
                any_left |= lively.is_some();
                continue;
            };
            let (own, state) = (layout.kind(kind), batch.state_of(record, layout.kind(kind)));
            let is_same =
                |known: &Known| known.is_present && (known.id, known.kind) == (record.id, kind);
            let place = match place {
                Some(place) if is_same(self.known(place)) => self.go_on(own, place, moment, state),
                _ => self.arrive(layout, place, record, kind, moment, state),
            };
            if lively.is_none() {
                self.roused.push(place);
            }
        }

        merge_sorted(&mut self.places, &mut self.newcomers, |place| place.index);
        merge_sorted(&mut self.lively, &mut self.roused, |place| place.index);
        if any_left || self.lessons.is_multiple_of(LESSONS_TO_SWEEP) {
            self.lively.retain(|place| {
                let known = &self.known[place.at as usize];
                known.is_present && self.lessons.wrapping_sub(known.lesson) < LIVELY_LESSONS
            });
        }
        while self.departed_weight > MAX_DEPARTED_WEIGHT {
            self.forget_long_departed(layout);
        }
        self.kept.tidy(self.known.iter_mut().map(|known| &mut known.kept));
        self.habits.tidy(self.known.iter_mut().map(|known| &mut known.habits));
    }

    /// Reads a word from the cache lines that learning is about to need. With many clients those
    /// have all gone cold, and a short loop with no branch in it waits for many of them at once.
    fn fetch_lively(&self) {
        let (kept, habits) = (self.kept.all(), self.habits.all());
        let (Some(last_kept), Some(last_habit)) =
            (kept.len().checked_sub(1), habits.len().checked_sub(1))
        else {
            return;
        };
        let mut sum = 0;
        for known in self.lively.iter().map(|&place| self.known(place)) {
            for quad in [0, 3, 6].map(|step| &kept[(known.kept.start() + step).min(last_kept)]) {
                sum ^= quad.as_array()[0];
            }
            // Numbers come first, and are what changes all the time.
            for habit in
                [0, 1, 2].map(|step| &habits[(known.habits.start() + step).min(last_habit)])
            {
                sum ^= habit.trend.as_array()[0].to_bits() ^ habit.activity.as_array()[0];
            }
        }
        std::hint::black_box(sum);
    }

    #[inline]
    fn go_on(&mut self, own: &KindLayout, place: Place, moment: Moment, state: &[Quad]) -> Place {
        let known = &mut self.known[place.at as usize];
        known.interval = moment.since(known.clock);
        let kept = self.kept.get_mut(known.kept);
        if known.habits.is_empty() && !kept.starts_with(state) {
            known.habits = self.habits.reserve(state.len());
        }
        let changed = !known.habits.is_empty() && {
            let habits = self.habits.get_mut(known.habits);
            own.plan.remember(kept, habits, state, moment.clock, known.interval)
        };
        known.activity = known.activity << 1 | u8::from(changed);
        known.states = known.states.saturating_add(1);
        (known.lesson, known.clock) = (self.lessons, moment.clock);
        place
    }

    fn arrive(
        &mut self,
        layout: &Layout,
        place: Option<Place>,
        Record { id, .. }: &Record,
        kind: KindId,
        moment: Moment,
        state: &[Quad],
    ) -> Place {
        let place = match place {
            Some(place) => {
                self.depart(layout, place);
                self.departed_weight -= layout.kind(self.known(place).kind).weight;
                place
            }
            None => {
                let at = self.vacant.pop().unwrap_or_else(|| {
                    self.known.push(Known::default());
                    self.known.len() as u32 - 1
                });
                *self.newcomers.push_mut(Place { index: id.index(), at })
            }
        };
        let (known, own) = (&mut self.known[place.at as usize], layout.kind(kind));
        let kept = self.kept.renew(known.kept, own.plan.memory_len());
        self.kept.get_mut(kept)[..state.len()].copy_from_slice(state);
        let (id, lesson, clock) = (*id, self.lessons, moment.clock);
        *known = Known {
            id,
            kind,
            is_present: true,
            states: 1,
            lesson,
            clock,
            kept,
            ..Known::default()
        };
        self.weight += own.weight;
        self.arrivals.note(kind, state);
        place
    }

    fn depart(&mut self, layout: &Layout, place: Place) {
        let known = &mut self.known[place.at as usize];
        if std::mem::take(&mut known.is_present) {
            known.lesson = self.lessons;
            self.habits.release(std::mem::take(&mut known.habits));
            self.weight -= layout.kind(known.kind).weight;
            self.departed_weight += layout.kind(known.kind).weight;
        }
    }

    /// Drops those that left in the older half of the time.
    fn forget_long_departed(&mut self, layout: &Layout) {
        let departed = self.iter().filter(|known| !known.is_present);
        let cutoff = departed.map(|known| self.idle_lessons(known)).max().unwrap_or(0) / 2;
        self.places.retain(|place| {
            let known = &mut self.known[place.at as usize];
            let stays = known.is_present || self.lessons.wrapping_sub(known.lesson) < cutoff;
            if !stays {
                self.departed_weight -= layout.kind(known.kind).weight;
                self.kept.release(std::mem::take(known).kept);
                self.vacant.push(place.at);
            }
            stays
        });
    }
}
