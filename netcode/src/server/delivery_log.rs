//! What one client was sent lately and what has arrived, from which follows how it drew each entity.

use crate::base::{EntityId, Tick};
use crate::snapshot::{Acks, Contents, Removal, Standing};
use crate::sync::{
    Coverage, Mention, Moment, Received, Sight, Sighting, WAIT_MEMORY_SECONDS, history_depth,
};
use std::collections::VecDeque;
use std::ops::Range;

/// Room for an ordinary match, so that a steady tick does not allocate.
const USUAL_TOGGLES: usize = 4096;

/// A list that grows at its end and is forgotten from its start, with lasting places.
struct SlidingList<T> {
    items: Vec<T>,
    /// The place of the first item, and of the first that is still needed.
    start: usize,
    live: usize,
}

impl<T: Copy> SlidingList<T> {
    fn with_capacity(capacity: usize) -> Self {
        Self { items: Vec::with_capacity(capacity), start: 0, live: 0 }
    }

    fn is_empty(&self) -> bool {
        self.live == self.start + self.items.len()
    }

    fn append(&mut self, items: &[T]) -> Range<usize> {
        // Moving the rest down only when half are dead keeps each part in one piece, cheaply.
        if 2 * (self.live - self.start) >= self.items.len() {
            self.items.drain(..self.live - self.start);
            self.start = self.live;
        }
        let first = self.start + self.items.len();
        self.items.extend_from_slice(items);
        first..first + items.len()
    }

    fn get(&self, part: &Range<usize>) -> &[T] {
        &self.items[part.start - self.start..part.end - self.start]
    }
}

/// One snapshot's [`Contents`].
struct Sent {
    tick: Tick,
    is_received: bool,
    toggled: Range<usize>,
    runs: Range<usize>,
}

pub(super) struct DeliveryLog {
    tick_rate: u32,
    sent: VecDeque<Sent>,
    toggled: SlidingList<EntityId>,
    runs: SlidingList<(u32, Standing)>,
    received: Received,
    /// The oldest moment that this tick's rewinds may follow a deferred entity to.
    pub oldest: Tick,
}

impl DeliveryLog {
    pub fn new(tick_rate: u32) -> Self {
        let snapshots = Self::depth(tick_rate) as usize + 2;
        Self {
            tick_rate,
            sent: VecDeque::with_capacity(snapshots),
            toggled: SlidingList::with_capacity(USUAL_TOGGLES),
            runs: SlidingList::with_capacity(0),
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
            (self.toggled.live, self.runs.live) = (old.toggled.end, old.runs.end);
        }
        self.received.forget_before(oldest);
        let (toggled, runs) =
            (self.toggled.append(&contents.toggled), self.runs.append(&contents.runs));
        self.sent.push_back(Sent { tick, is_received: false, toggled, runs });
    }

    /// A client drops a snapshot that comes after a newer one, so only the end of its list grows.
    pub fn acknowledged(&mut self, acks: Acks) {
        let known = self.received.newest();
        let new = self.sent.iter().rev().take_while(|sent| Some(sent.tick) > known).count();
        for sent in
            self.sent.range_mut(self.sent.len() - new..).filter(|sent| acks.contains(sent.tick))
        {
            sent.is_received = true;
            self.received.push(sent.tick);
        }
    }

    /// The snapshots that a client has drawn from have arrived, even if their acks have not.
    pub fn drawn(&mut self, sight: &Sight) {
        let guessed = sight.guesses.iter().filter(|guess| guess.parts > 0);
        for tick in guessed.flat_map(|guess| guess.ticks).chain([sight.from, sight.to]) {
            if let Ok(place) = self.sent.binary_search_by_key(&tick, |sent| sent.tick)
                && self.received.newest() > Some(tick)
                && !std::mem::replace(&mut self.sent[place].is_received, true)
            {
                self.received.insert(tick);
            }
        }
    }

    /// How an entity was drawn in `sight`, given whether it is relevant to the newest snapshot.
    pub fn sighting(&self, id: EntityId, is_relevant: bool, sight: &Sight) -> Sighting<Sight> {
        // A deferral has effects for seconds. Without one, only the sight's own snapshots matter.
        let memory = if self.runs.is_empty() { 0 } else { self.tick_rate * WAIT_MEMORY_SECONDS };
        let start = self.received.at_or_before(sight.oldest() - memory.into());
        let since = self.sent.range(self.sent.partition_point(|sent| Some(sent.tick) < start)..);
        let toggles = since.clone().skip(1).filter(|sent| self.toggles(sent, id)).count();
        if toggles == 0 && start.is_some() && self.runs.is_empty() {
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
        let (mut coverage, mut is_first) = (None::<Coverage>, true);
        for (place, sent) in snapshots.enumerate() {
            is_relevant ^= place > 0 && self.toggles(sent, id);
            if !sent.is_received {
                continue;
            }
            let standing = Standing::of(id.index(), self.runs.get(&sent.runs));
            let mention = match standing {
                Standing::Current if is_relevant => Mention::Current,
                Standing::Current => Mention::Removed(Removal::LeftView),
                Standing::Held | Standing::Deferred => Mention::Deferred,
            };
            let came_earlier =
                std::mem::take(&mut is_first) && is_relevant && standing == Standing::Held;
            match &mut coverage {
                Some(coverage) => coverage.note(sent.tick, mention),
                None if mention == Mention::Current || came_earlier => {
                    coverage = Some(sent.tick.into())
                }
                None => {}
            }
        }
        coverage
    }

    #[inline]
    fn toggles(&self, sent: &Sent, id: EntityId) -> bool {
        !sent.toggled.is_empty() && {
            let toggled = self.toggled.get(&sent.toggled);
            let first = toggled.partition_point(|other| other.index() < id.index());
            toggled[first..].iter().take(2).any(|other| *other == id)
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_proves_the_snapshots_whose_acks_were_lost() {
        let (mut delivery_log, id) = (DeliveryLog::new(64), EntityId::new(1, 0));
        for tick in (1..200).map(Tick) {
            let runs = if tick.0 == 2 { vec![(0, Standing::Deferred)] } else { vec![] };
            delivery_log.sent(tick, &Contents { runs, toggled: vec![] });
            if !(150..190).contains(&tick.0) {
                delivery_log.acknowledged(Acks { newest: tick, earlier: 0 });
            }
        }
        let (from, to) = (Tick(160), Tick(161));
        let sight = Sight { at: Moment::at(from).plus(9), from, to, ..Sight::default() };
        assert!(matches!(delivery_log.sighting(id, true, &sight), Sighting::Apart(_)));
        delivery_log.drawn(&sight);
        assert!(matches!(delivery_log.sighting(id, true, &sight), Sighting::AsViewed));
    }
}
