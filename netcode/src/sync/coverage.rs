//! Which of a client's snapshots gave an entity's state, and so how that entity is drawn.
//!
//! A full snapshot defers some entities. Such a one is drawn further in the past, by about as long
//! as it has lately had to wait, so that it has a state on each side like any other. All of this
//! goes by ticks alone, so the server works out the same from what the client has acknowledged.

use super::sight::{Guess, Moment, PARTS, Sight, max_extrapolation, max_guess_span};
use crate::base::{Tick, prefetch};
use crate::snapshot::Removal;
use std::collections::VecDeque;

/// After a longer wait an entity catches up, and is not drawn late in expectation of the next.
const MAX_WAIT_MILLIS: i64 = 800;
/// So it does if the wait was an outage's, which says nothing of the next: no snapshot came for this
/// long, and for twice as long as the one that ended the wait took.
const OUTAGE_MILLIS: i64 = 150;
/// This is drawn time, which runs fast itself after a stall. With less, the two together make a leap.
const CATCH_UP_MILLIS: i64 = 400;
/// How long an entity stays late after a wait, before it starts to make up the time.
const HOLD_MILLIS: i64 = 1000;
/// No wait that keeps an entity late has an effect for longer after its start.
pub(crate) const WAIT_MEMORY_SECONDS: u32 = 6;
// The wait, as long again, the hold, and the draining of a wait and a quarter.
const _: () = assert!(
    2 * MAX_WAIT_MILLIS + HOLD_MILLIS + 3 * (MAX_WAIT_MILLIS * 5 / 4)
        <= WAIT_MEMORY_SECONDS as i64 * 1000
);

/// The ticks of the snapshots that a client has decoded, in order.
#[derive(Debug, Default)]
pub(crate) struct Received {
    ticks: VecDeque<Tick>,
    tick_rate: u32,
}

impl Received {
    pub fn new(tick_rate: u32, capacity: usize) -> Self {
        Self { ticks: VecDeque::with_capacity(capacity), tick_rate }
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch::ends(&self.ticks, 0);
    }

    pub fn push(&mut self, tick: Tick) {
        self.ticks.push_back(tick);
    }

    pub fn insert(&mut self, tick: Tick) {
        self.ticks.insert(self.ticks.partition_point(|held| *held < tick), tick);
    }

    pub fn newest(&self) -> Option<Tick> {
        self.ticks.back().copied()
    }

    pub fn forget_before(&mut self, oldest: Tick) {
        while self.ticks.get(1).is_some_and(|second| *second <= oldest) {
            self.ticks.pop_front();
        }
    }

    pub fn at_or_before(&self, tick: Tick) -> Option<Tick> {
        Some(self.ticks[self.ticks.partition_point(|held| *held <= tick).checked_sub(1)?])
    }

    pub fn after(&self, tick: Tick) -> Option<Tick> {
        self.ticks.get(self.ticks.partition_point(|held| *held <= tick)).copied()
    }

    /// The snapshots from which to guess past the newest.
    pub fn guess_ticks(&self) -> [Tick; 3] {
        let (first, last) = (self.ticks.front().copied(), self.newest().unwrap_or_default());
        Coverage::from(first.unwrap_or_default()).guess_ticks(self, Tick(0), last)
    }
}

/// What a snapshot says of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mention {
    Current,
    Deferred,
    Removed(Removal),
}

/// A run of snapshots that did not give the entity's state.
#[derive(Clone, Copy, Debug)]
struct Hole {
    /// The snapshots on each side that did.
    last: Tick,
    next: Option<Tick>,
    /// The last one that deferred it, or `last` if none did.
    waited_until: Tick,
    /// The most ticks from one snapshot to the next, up to that one.
    silence: u64,
    removal: Option<(Tick, Removal)>,
}

impl Hole {
    fn covers(&self, tick: Tick) -> bool {
        self.last < tick && self.next.is_none_or(|next| tick < next)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Coverage {
    first: Tick,
    last: Tick,
    is_in_a_hole: bool,
    holes: VecDeque<Hole>,
}

impl From<Tick> for Coverage {
    fn from(first: Tick) -> Self {
        Self { first, last: first, ..Self::default() }
    }
}

impl Coverage {
    /// Starts afresh, with the first snapshot that gives the entity's state.
    pub fn restart(&mut self, first: Tick) {
        (self.first, self.last, self.is_in_a_hole) = (first, first, false);
        self.holes.clear();
    }

    /// Takes in the next snapshot.
    #[inline]
    pub fn note(&mut self, tick: Tick, mention: Mention) {
        let was_in_a_hole = std::mem::replace(&mut self.is_in_a_hole, mention != Mention::Current);
        let last = self.last;
        match (was_in_a_hole, self.is_in_a_hole) {
            (false, false) => return self.last = tick,
            (false, true) => {
                self.holes.push_back(Hole {
                    last,
                    next: None,
                    waited_until: last,
                    silence: 0,
                    removal: None,
                });
            }
            (true, _) => {}
        }
        let Some(hole) = self.holes.back_mut() else { return };
        match mention {
            Mention::Current => (hole.next, self.last) = (Some(tick), tick),
            Mention::Deferred if hole.removal.is_none() => {
                hole.silence = hole.silence.max(tick.since(hole.waited_until));
                hole.waited_until = tick;
            }
            Mention::Deferred => {}
            Mention::Removed(removal) => _ = hole.removal.get_or_insert((tick, removal)),
        }
    }

    /// Whether some snapshot that is remembered lacked the entity.
    pub fn has_holes(&self) -> bool {
        !self.holes.is_empty()
    }

    /// Whether the newest snapshot gave its state.
    pub fn is_current(&self) -> bool {
        !self.is_in_a_hole
    }

    /// Whether it is not in the view at `at`, and a later snapshot has brought it.
    pub fn is_arriving(&self, at: Tick) -> bool {
        self.last > at && self.in_view_since(at).is_none()
    }

    /// When the entity left the view, if it has not come back.
    pub fn left_at(&self) -> Option<Tick> {
        Some(self.holes.back().filter(|_| self.is_in_a_hole)?.removal?.0)
    }

    /// When the entity last came back into the view, if that is remembered.
    pub fn last_return(&self) -> Option<Tick> {
        self.holes.iter().rfind(|hole| hole.removal.is_some())?.next
    }

    /// Why the entity is away at tick `at`, or else why it last went away.
    pub fn removal(&self, at: Tick) -> Option<Removal> {
        let mut removals = self.holes.iter().rev().filter_map(|hole| hole.removal);
        let last = removals.clone().next();
        Some(removals.find(|(tick, _)| *tick <= at).or(last)?.1)
    }

    pub fn forget_before(&mut self, oldest: Tick) {
        let is_over = |hole: &mut Hole| hole.next.is_some_and(|next| next <= oldest);
        while let Some(hole) = self.holes.pop_front_if(is_over) {
            self.first = hole.next.unwrap_or(self.first);
        }
    }

    /// How the entity is drawn when all that are never deferred are drawn by `sight`. `None` if it
    /// is not in the view then.
    pub fn sight(&self, received: &Received, sight: &Sight) -> Option<Sight> {
        if self.holes.is_empty() && self.first <= sight.oldest() {
            return Some(*sight);
        }
        let start = self.in_view_since(sight.at.tick)?;
        let at = self.own_moment(received.tick_rate, start, sight.at);
        let from = self.at_or_before(received, at.tick).max(start);
        let to = match self.holes.iter().find(|hole| hole.last == from) {
            Some(hole) => hole.next.filter(|_| hole.removal.is_none() && at > Moment::at(from)),
            None => received.after(from).filter(|_| at > Moment::at(from)),
        };
        let guesses = sight.guesses.map(|Guess { ticks: [.., made], parts }| {
            if parts == 0 || made < start {
                return Guess::default();
            }
            let then = self.own_moment(received.tick_rate, start, Moment::at(made));
            let guess = Guess { ticks: self.guess_ticks(received, start, then.tick), parts };
            // Such old states say nothing of its motion, and the server may no longer have them.
            let is_stale = made.since(guess.ticks[2]) > ticks(MAX_WAIT_MILLIS, received.tick_rate);
            if is_stale { Guess::default() } else { guess }
        });
        Some(Sight { at, from, to: to.unwrap_or(from), guesses })
    }

    /// The snapshot with which the entity last came into the view, if it is in it at `at`.
    fn in_view_since(&self, at: Tick) -> Option<Tick> {
        let mut holes = self.holes.iter().rev();
        let absence = holes.find(|hole| hole.removal.is_some_and(|(removed, _)| removed <= at));
        absence.map_or(Some(self.first), |hole| hole.next).filter(|start| *start <= at)
    }

    fn own_moment(&self, tick_rate: u32, start: Tick, at: Moment) -> Moment {
        let waits =
            self.holes.iter().filter(|hole| hole.last >= start && hole.last < hole.waited_until);
        at.plus(-waits.map(|wait| lateness(wait, at, tick_rate)).fold(0, i64::max))
    }

    /// The newest snapshot up to `tick` that gave the entity's state.
    fn at_or_before(&self, received: &Received, tick: Tick) -> Tick {
        match self.holes.iter().find(|hole| hole.covers(tick)) {
            Some(hole) => hole.last,
            None => received.at_or_before(tick).unwrap_or_default().max(self.first),
        }
    }

    /// The last state up to `tick`, the one before, and one as long before that as a guess lasts.
    fn guess_ticks(&self, received: &Received, start: Tick, tick: Tick) -> [Tick; 3] {
        let up_to = |tick| self.at_or_before(received, tick).max(start);
        let last = up_to(tick);
        let previous = up_to(last - 1);
        let earlier = up_to(previous - max_extrapolation(received.tick_rate).into());
        let is_recent = last.since(earlier) <= u64::from(max_guess_span(received.tick_rate));
        if is_recent { [earlier, previous, last] } else { [last; 3] }
    }
}

fn ticks(millis: i64, tick_rate: u32) -> u64 {
    millis.unsigned_abs() * u64::from(tick_rate) / 1000
}

/// By how many parts one wait holds an entity back at `at`. It has no jumps: it grows while the
/// entity stands, then by a further quarter as a reserve, holds, and drains.
fn lateness(wait: &Hole, at: Moment, tick_rate: u32) -> i64 {
    let parts = |millis: i64| millis * i64::from(tick_rate * PARTS) / 1000;
    let (stood, ended) = (Moment::at(wait.last), Moment::at(wait.waited_until));
    let (waited, since) = (ended.parts_since(stood), at.parts_since(ended));
    if since <= 0 || wait.removal.is_some() {
        return at.parts_since(stood);
    }
    let is_outage = wait.silence > ticks(OUTAGE_MILLIS, tick_rate)
        && wait.next.is_some_and(|next| wait.silence / 2 >= next.since(wait.waited_until));
    if waited > parts(MAX_WAIT_MILLIS) || is_outage {
        let left = (parts(CATCH_UP_MILLIS) - since).max(0);
        return waited.saturating_mul(left) / parts(CATCH_UP_MILLIS);
    }
    let draining = since.saturating_sub(waited + parts(HOLD_MILLIS)).max(0);
    waited + since.min(waited) / 4 - draining / 3
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By how many ticks at 64 Hz it is late, half a second after these snapshots have deferred it.
    fn ticks_late(last: u64, deferring: &[u64], next: u64) -> u64 {
        let mut coverage = Coverage::from(Tick(last));
        deferring.iter().for_each(|&tick| coverage.note(Tick(tick), Mention::Deferred));
        coverage.note(Tick(next), Mention::Current);
        let at = Tick(next + 32);
        at.since(coverage.own_moment(64, Tick(last), Moment::at(at)).tick)
    }

    #[test]
    fn full_snapshots_keep_an_entity_late_and_an_outage_does_not() {
        assert_eq!(ticks_late(100, &[104, 108, 112, 116, 120], 124), 25);
        assert_eq!(ticks_late(100, &[120], 140), 25, "few snapshots are no outage");
        assert_eq!(ticks_late(100, &[120], 121), 0);
    }
}
