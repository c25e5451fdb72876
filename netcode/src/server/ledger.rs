//! What one client was sent lately and what has arrived, from which follows how it drew each entity.

use crate::base::{EntityId, Tick};
use crate::snapshot::{Acks, Contents, Removal, Standing};
use crate::sync::{
    Coverage, Mention, Moment, Received, Sight, Sighting, WAIT_MEMORY_SECONDS, history_depth,
};
use std::collections::VecDeque;
use std::ops::Range;

/// Room for an ordinary match, so that a steady tick does not allocate.
const USUAL_TOGGLES: usize = 2048;

/// A list that grows at its end and is forgotten from its start, with lasting places.
struct Tape<T> {
    items: VecDeque<T>,
    forgotten: usize,
}

impl<T: Copy> Tape<T> {
    fn with_capacity(capacity: usize) -> Self {
        Self { items: VecDeque::with_capacity(capacity), forgotten: 0 }
    }

    fn append(&mut self, items: &[T]) -> Range<usize> {
        let start = self.forgotten + self.items.len();
        self.items.extend(items);
        start..start + items.len()
    }

    fn forget(&mut self, oldest: Range<usize>) {
        self.items.drain(..oldest.len());
        self.forgotten = oldest.end;
    }

    /// The items of a sorted part that pass `is_early`, last first.
    fn up_to(&self, part: &Range<usize>, is_early: impl Fn(T) -> bool) -> impl Iterator<Item = T> {
        let start = part.start - self.forgotten;
        let (mut low, mut high) = (start, start + part.len());
        while low < high {
            let middle = low.midpoint(high);
            if is_early(self.items[middle]) { low = middle + 1 } else { high = middle }
        }
        self.items.range(start..low).rev().copied()
    }
}

/// One snapshot's [`Contents`].
struct Sent {
    tick: Tick,
    toggled: Range<usize>,
    runs: Range<usize>,
}

pub(super) struct Ledger {
    tick_rate: u32,
    sent: VecDeque<Sent>,
    toggled: Tape<EntityId>,
    runs: Tape<(u32, Standing)>,
    received: Received,
    /// The oldest moment that this tick's rewinds may follow a deferred entity to.
    pub oldest: Tick,
}

impl Ledger {
    pub fn new(tick_rate: u32) -> Self {
        let snapshots = Self::depth(tick_rate) as usize + 2;
        Self {
            tick_rate,
            sent: VecDeque::with_capacity(snapshots),
            toggled: Tape::with_capacity(USUAL_TOGGLES),
            runs: Tape::with_capacity(0),
            received: Received::new(tick_rate, snapshots),
            oldest: Tick(0),
        }
    }

    /// The ticks that it covers: the longest rewind, and what can still matter to that moment.
    fn depth(tick_rate: u32) -> u64 {
        u64::from(tick_rate * WAIT_MEMORY_SECONDS) + history_depth(tick_rate) / 2
    }

    pub fn sent(&mut self, tick: Tick, contents: &Contents) {
        let oldest = tick - Self::depth(self.tick_rate);
        while let Some(old) = self.sent.pop_front_if(|sent| sent.tick < oldest) {
            self.toggled.forget(old.toggled);
            self.runs.forget(old.runs);
        }
        self.received.forget_before(oldest);
        let (toggled, runs) =
            (self.toggled.append(&contents.toggled), self.runs.append(&contents.runs));
        self.sent.push_back(Sent { tick, toggled, runs });
    }

    /// A client drops a snapshot that comes after a newer one, so only the end of its list grows.
    pub fn acknowledged(&mut self, acks: Acks) {
        if self.sent.back().is_none_or(|last| acks.newest > last.tick) {
            return;
        }
        let first = self.received.newest().map_or(Tick(0), |newest| newest + 1);
        let ticks = (first.max(acks.newest - u32::BITS.into()).0..=acks.newest.0).map(Tick);
        ticks.filter(|tick| acks.contains(*tick)).for_each(|tick| self.received.push(tick));
    }

    /// How an entity was drawn in `sight`, given whether it is relevant to the newest snapshot.
    pub fn sighting(&self, id: EntityId, is_relevant: bool, sight: &Sight) -> Sighting<Sight> {
        // A deferral has effects for seconds. Without one, only the sight's own snapshots matter.
        let has_deferred = !self.runs.items.is_empty();
        let start = self.received.at_or_before(sight.oldest()).filter(|_| !has_deferred);
        let since = self.sent.range(self.sent.partition_point(|sent| Some(sent.tick) < start)..);
        let toggles = since.clone().skip(1).filter(|sent| self.toggles(sent, id)).count();
        if toggles == 0 && start.is_some() {
            return if is_relevant { Sighting::AsViewed } else { Sighting::Unseen };
        }
        let coverage = self.coverage(id, is_relevant ^ (toggles % 2 == 1), since);
        match coverage.and_then(|coverage| coverage.sight(&self.received, sight)) {
            None => Sighting::Unseen,
            Some(own) if own.is_drawn_as(sight) => Sighting::AsViewed,
            Some(own) => Sighting::Apart(self.within_reach(own)),
        }
    }

    /// What the client's timeline has made of these snapshots.
    fn coverage<'a>(
        &self,
        id: EntityId,
        mut is_relevant: bool,
        snapshots: impl Iterator<Item = &'a Sent>,
    ) -> Option<Coverage> {
        let mut coverage = None::<Coverage>;
        for (place, sent) in snapshots.enumerate() {
            is_relevant ^= place > 0 && self.toggles(sent, id);
            if self.received.at_or_before(sent.tick) != Some(sent.tick) {
                continue;
            }
            let run = self.runs.up_to(&sent.runs, |(start, _)| start <= id.index()).next();
            let standing = run.map_or(Standing::Current, |(_, standing)| standing);
            match (&mut coverage, standing) {
                (Some(coverage), Standing::Current) if is_relevant => {
                    coverage.note(sent.tick, Mention::Current);
                }
                (Some(coverage), Standing::Current) => {
                    coverage.note(sent.tick, Mention::Removed(Removal::LeftView));
                }
                (Some(coverage), _) => coverage.note(sent.tick, Mention::Deferred),
                (None, Standing::Current) if is_relevant => coverage = Some(sent.tick.into()),
                // It arrived before the ledger begins.
                (None, Standing::Held) if is_relevant && self.is_first_received(sent.tick) => {
                    coverage = Some(sent.tick.into());
                }
                (None, _) => {}
            }
        }
        coverage
    }

    fn is_first_received(&self, tick: Tick) -> bool {
        self.received.at_or_before(tick - 1) < self.sent.front().map(|first| first.tick)
    }

    fn toggles(&self, sent: &Sent, id: EntityId) -> bool {
        let at_or_before = self.toggled.up_to(&sent.toggled, |other| other.index() <= id.index());
        at_or_before.take(2).any(|other| other == id)
    }

    /// Holds a deferred entity's sight to the limit, and to the states that the history still has.
    fn within_reach(&self, mut sight: Sight) -> Sight {
        let newest = self.sent.back().map_or(self.oldest, |last| last.tick);
        if sight.at.tick < self.oldest {
            let tick = self.oldest;
            sight = Sight { at: Moment::at(tick), from: tick, to: tick, ..Sight::default() };
        }
        sight.from =
            sight.from.max(newest - history_depth(self.tick_rate) / 4 * 3).min(sight.at.tick);
        sight
    }
}
