//! What one client was sent lately and what has arrived, from which follows how it drew each entity.

use crate::base::{EntityId, Tick, prefetch};
use crate::snapshot::{Acks, Contents, Removal, Run, Standing, WHOLE};
use crate::sync::{
    Coverage, Mention, Moment, Received, Sight, Sighting, WAIT_MEMORY_SECONDS, history_depth,
};
use std::collections::VecDeque;
use std::ops::Range;

/// Room for an ordinary match, so that a steady tick does not allocate.
const USUAL_TOGGLES: usize = 2048;
/// The log forgets once in this many ticks.
const SLACK_TICKS: u64 = 32;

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

    /// Gives the memory back if nothing in it is needed.
    fn trim(&mut self) {
        if self.live == self.start + self.items.len() {
            (self.items, self.start) = (Vec::new(), self.live);
        }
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
    /// The set of its datagrams that the client has.
    received: u8,
    /// Whether only a view says so, which does not tell of a missing datagram.
    is_guessed: bool,
    toggled: Range<usize>,
    runs: Range<usize>,
}

pub(super) struct DeliveryLog {
    tick_rate: u32,
    sent: VecDeque<Sent>,
    toggled: SlidingList<EntityId>,
    runs: SlidingList<Run>,
    /// The newest snapshot that has arrived without some entity's news.
    newest_deferring: Option<Tick>,
    received: Received,
    /// Acks that have yet to be entered, which waits until this log is in the cache.
    acks: Option<Acks>,
    /// How many snapshots were sent after the newest with an ack.
    unanswered: usize,
    /// The newest snapshot without an ack, of those before the newest with one.
    newest_unacknowledged: Option<Tick>,
    /// The first that is kept. Older ones are forgotten some at a time.
    first: Tick,
    /// The oldest moment that this tick's rewinds may follow a deferred entity to.
    pub oldest: Tick,
}

impl DeliveryLog {
    pub fn new(tick_rate: u32) -> Self {
        let snapshots = (Self::depth(tick_rate) + SLACK_TICKS) as usize + 2;
        Self {
            tick_rate,
            sent: VecDeque::with_capacity(snapshots),
            toggled: SlidingList::with_capacity(USUAL_TOGGLES),
            runs: SlidingList::with_capacity(0),
            newest_deferring: None,
            received: Received::new(tick_rate, snapshots),
            acks: None,
            unanswered: 0,
            newest_unacknowledged: None,
            first: Tick(0),
            oldest: Tick(0),
        }
    }

    /// The ticks that it covers: the longest rewind, and what can still matter to that moment.
    fn depth(tick_rate: u32) -> u64 {
        u64::from(tick_rate * WAIT_MEMORY_SECONDS) + history_depth(tick_rate) / 2
    }

    pub fn sent(&mut self, tick: Tick, contents: &Contents) {
        let oldest = tick - Self::depth(self.tick_rate);
        if oldest >= self.first + SLACK_TICKS {
            while let Some(old) = self.sent.pop_front_if(|sent| sent.tick < oldest) {
                (self.toggled.live, self.runs.live) = (old.toggled.end, old.runs.end);
            }
            self.received.forget_before(oldest);
            self.runs.trim();
            self.first = oldest;
        }
        let (toggled, runs) =
            (self.toggled.append(&contents.toggled), self.runs.append(&contents.runs));
        self.sent.push_back(Sent { tick, received: 0, is_guessed: false, toggled, runs });
        self.unanswered = (self.unanswered + 1).min(self.sent.len());
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch::ends(&self.sent, 0);
        self.sent.get(self.sent.len() - self.unanswered).into_iter().for_each(prefetch::value);
        self.received.prefetch();
        prefetch::item(&self.toggled.items, self.toggled.items.len());
    }

    pub fn acknowledged(&mut self, acks: Acks) {
        self.enter_acks();
        self.acks = Some(acks);
    }

    /// Call it before a tick's rewinds. A client drops a snapshot that comes after a newer one, so
    /// only the end of its list grows.
    pub fn enter_acks(&mut self) {
        let Some(acks) = self.acks.take() else { return };
        // A long mask may reach past a short one that came before it.
        let reach = acks.newest - u32::BITS.into();
        if acks.earlier > u16::MAX.into() && self.newest_unacknowledged >= Some(reach) {
            for place in (0..self.sent.len() - self.unanswered).rev() {
                let Sent { tick, received, .. } = self.sent[place];
                if tick < reach {
                    break;
                } else if received == 0 {
                    self.acknowledged_late(tick, acks.received(tick));
                }
            }
        }
        for place in self.sent.len() - self.unanswered..self.sent.len() {
            let tick = self.sent[place].tick;
            match acks.received(tick) {
                0 if tick > acks.newest => break,
                0 => self.newest_unacknowledged = self.newest_unacknowledged.max(Some(tick)),
                received => {
                    self.note_arrival(place, received);
                    self.received.push(tick);
                    self.unanswered = self.sent.len() - place - 1;
                }
            }
        }
    }

    fn note_arrival(&mut self, place: usize, received: u8) {
        let sent = &mut self.sent[place];
        sent.received = received;
        if self.runs.get(&sent.runs).iter().any(|run| run.datagrams & received == 0) {
            self.newest_deferring = self.newest_deferring.max(Some(sent.tick));
        }
    }

    /// The snapshots that a client has drawn from have arrived, even if their acks have not.
    pub fn drawn(&mut self, sight: &Sight) {
        let guessed = sight.guesses.iter().filter(|guess| guess.parts > 0);
        for tick in guessed.flat_map(|guess| guess.ticks).chain([sight.from, sight.to]) {
            if let Some(place) = self.passed_over(tick)
                && self.sent[place].received == 0
            {
                self.acknowledged_late(tick, WHOLE);
                self.sent[place].is_guessed = true;
            }
        }
    }

    /// Takes in a snapshot's arrival after that of newer ones. What has been acknowledged stands.
    pub fn acknowledged_late(&mut self, tick: Tick, datagrams: u8) {
        let Some(place) = self.passed_over(tick).filter(|_| datagrams != 0) else { return };
        if self.sent[place].received == 0 {
            self.received.insert(tick);
        } else if !std::mem::take(&mut self.sent[place].is_guessed) {
            return;
        }
        self.note_arrival(place, datagrams);
    }

    /// The place of a snapshot that the acks may have left out.
    fn passed_over(&self, tick: Tick) -> Option<usize> {
        let is_passed =
            Some(tick) <= self.newest_unacknowledged && Some(tick) < self.received.newest();
        is_passed.then(|| self.sent.binary_search_by_key(&tick, |sent| sent.tick).ok())?
    }

    /// How an entity was drawn in `sight`, given whether it is relevant to the newest snapshot.
    pub fn sighting(&self, id: EntityId, is_relevant: bool, sight: &Sight) -> Sighting<Sight> {
        // A deferral has effects for seconds. Without one, only the sight's own snapshots matter.
        let has_deferred = self.newest_deferring >= Some(self.first);
        let memory = if has_deferred { self.tick_rate * WAIT_MEMORY_SECONDS } else { 0 };
        let start = self.received.at_or_before(sight.oldest() - memory.into());
        let since = self.sent.range(self.sent.partition_point(|sent| Some(sent.tick) < start)..);
        let toggles = since.clone().skip(1).filter(|sent| self.toggles(sent, id)).count();
        if toggles == 0 && start.is_some() && !has_deferred {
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
            if sent.received == 0 {
                continue;
            }
            let standing = Standing::of(id.index(), self.runs.get(&sent.runs), sent.received);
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
            let runs = if tick.0 == 2 {
                vec![Run { start: 0, datagrams: 0, otherwise: Standing::Deferred }]
            } else {
                vec![]
            };
            delivery_log.sent(tick, &Contents { runs, toggled: vec![] });
            if !(150..190).contains(&tick.0) {
                delivery_log.acknowledged(Acks::new(tick, 0));
            }
        }
        delivery_log.enter_acks();
        let (from, to) = (Tick(160), Tick(161));
        let sight = Sight { at: Moment::at(from).plus(9), from, to, ..Sight::default() };
        assert!(matches!(delivery_log.sighting(id, true, &sight), Sighting::Apart(_)));
        delivery_log.drawn(&sight);
        assert!(matches!(delivery_log.sighting(id, true, &sight), Sighting::AsViewed));
    }

    /// In each snapshot, all entities are in the second datagram.
    fn send(log: &mut DeliveryLog, tick: u64) {
        let runs = vec![Run { start: 0, datagrams: 0b10, otherwise: Standing::Deferred }];
        log.sent(Tick(tick), &Contents { runs, toggled: vec![] });
    }

    #[test]
    fn a_late_ack_fills_a_gap_or_corrects_a_guess_and_changes_nothing_else() {
        let mut log = DeliveryLog::new(64);
        (1..=40).for_each(|tick| send(&mut log, tick));
        log.acknowledged(Acks::new(Tick(39), 0));
        log.acknowledged(Acks::new(Tick(40), 1 << 19));
        log.enter_acks();
        log.drawn(&Sight { from: Tick(10), to: Tick(10), ..Sight::default() });
        for datagrams in [0b01, 0b10] {
            [5, 10, 20, 41].into_iter().for_each(|it| log.acknowledged_late(Tick(it), datagrams));
        }
        let arrived = log.sent.iter().filter(|sent| sent.received != 0);
        assert_eq!(
            arrived.map(|sent| (sent.tick.0, sent.received)).collect::<Vec<_>>(),
            [(5, 0b01), (10, 0b01), (20, WHOLE), (39, WHOLE), (40, WHOLE)]
        );
    }

    #[test]
    fn acks_in_any_order_keep_the_arrivals_in_order() {
        let (mut log, mut rng) = (DeliveryLog::new(20), crate::Rng::seeded(1));
        for now in 1..5000 {
            send(&mut log, now);
            let mut tick = |span| Tick(now + 2) - rng.below(span);
            let (newest, late, from) = (tick(40), tick(300), tick(30));
            log.acknowledged(Acks::new(
                newest,
                rng.below(1 << 32) as u32 & rng.below(1 << 32) as u32,
            ));
            log.acknowledged_late(late, rng.below(4) as u8);
            log.enter_acks();
            let sight = Sight { at: Moment::at(from), from, to: from + 1, ..Sight::default() };
            log.drawn(&sight);
            log.sighting(EntityId::new(1, 0), true, &sight);
            let arrived: Vec<_> = log.sent.iter().filter(|sent| sent.received != 0).collect();
            assert!(
                arrived.windows(2).all(|it| log.received.after(it[0].tick) == Some(it[1].tick))
            );
        }
    }
}
