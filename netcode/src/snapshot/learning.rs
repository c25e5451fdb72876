//! Takes in one client's acks: which snapshots are learned, and what the next header says of them.

use super::acks::{Acks, MAX_DATAGRAMS, WHOLE};
use super::baseline::Baseline;
use super::header::LearnedMask;
use super::history::History;
use super::in_flight::{InFlight, Sent};
use super::record::Record;
use super::streaming::{Streamer, Streaming};
use super::subscription::Subscription;
use super::tracker::Tracker;
use crate::base::{Tick, merge_sorted, prefetch};
use std::collections::VecDeque;

/// How the limit on datagrams moves with each snapshot that comes whole, and each that does not.
/// Only whole ones are learned, and this keeps those at a third or more.
const WHOLE_GAIN: f32 = 0.2;
const INCOMPLETE_LOSS: f32 = 0.1;
/// From these ages of its acks on, in ticks, a client that shares records learns only every second,
/// fourth and eighth tick. So clients with different round trips come to have the same baselines.
const GRID_AGES: [f32; 3] = [5.0, 8.0, 16.0];

/// For fewer entities, starting and stopping costs as much as streaming saves.
const LEAST_STREAMING: usize = 24;

#[derive(Debug)]
pub(super) struct Learning {
    pub baseline: Baseline,
    /// The baseline's own baseline.
    pub older_baseline: Option<Tick>,
    /// The snapshots learned after `older_baseline`, the baseline included.
    learned: VecDeque<Tick>,
    /// The newest snapshot that will never be learned.
    newest_skipped: Option<Tick>,
    pub mask: LearnedMask,
    pub in_flight: InFlight,
    pub subscription: Subscription,
    pub streaming: Streaming,
    datagram_limit: f32,
    /// The usual age of the newest ack, and how many of `GRID_AGES` it has passed.
    ack_age: f32,
    grid_shift: usize,
}

impl Learning {
    pub fn new(history: &History) -> Self {
        Self {
            baseline: Baseline::new(history.layout(), history.depth_ticks()),
            older_baseline: None,
            learned: VecDeque::new(),
            newest_skipped: None,
            mask: LearnedMask::default(),
            in_flight: InFlight::new(),
            subscription: Subscription::new(),
            streaming: Streaming::new(),
            datagram_limit: MAX_DATAGRAMS as f32,
            ack_age: 0.0,
            grid_shift: 0,
        }
    }

    #[inline]
    pub fn prefetch(&self) {
        self.in_flight.prefetch();
        self.baseline.prefetch();
        prefetch::slice(&self.streaming.entities);
        prefetch::ends(&self.learned, 1);
    }

    /// The most datagrams that a snapshot should take on this link.
    pub fn datagram_limit(&self) -> usize {
        self.datagram_limit.round() as usize
    }

    /// Gives up on the snapshots that have left the history.
    pub fn expire(&mut self, history: &History, tracker: &mut Tracker) {
        while self.in_flight.snapshots().next().is_some_and(|it| !history.holds(it.moment.tick)) {
            self.skip_oldest(tracker);
        }
    }

    pub fn acknowledge(&mut self, history: &History, acks: Acks, tracker: &mut Tracker) {
        self.expire(history, tracker);
        let mut reach = 0;
        for sent in self.in_flight.snapshots_mut().take_while(|it| it.moment.tick <= acks.newest) {
            reach += 1;
            let received = acks.received(sent.moment.tick);
            if sent.received == 0 && received != 0 {
                sent.received = received;
                let step = if received == WHOLE { WHOLE_GAIN } else { -INCOMPLETE_LOSS };
                self.datagram_limit = (self.datagram_limit + step).clamp(1.0, MAX_DATAGRAMS as f32);
                if let Some(chunk) = sent.chunk.take() {
                    self.subscription.note_outcome(chunk, received & 1 == 1);
                }
            }
        }
        self.follow_age(history.newest().since(acks.newest));

        let (before, shift) =
            (self.baseline.tick, if self.baseline.version > 0 { self.grid_shift } else { 0 });
        loop {
            let cell = self.baseline.tick.map(|tick| tick.0 >> shift);
            let counts = |it: &Sent| it.received == WHOLE && Some(it.moment.tick.0 >> shift) > cell;
            let Some(skipped) = self.in_flight.snapshots().take(reach).position(counts) else {
                break;
            };
            (0..skipped).for_each(|_| self.skip_oldest(tracker));
            self.learn_oldest(history, tracker);
            reach -= skipped + 1;
        }
        if self.baseline.tick != before {
            self.renew_mask();
        }
    }

    /// Whether its learned states are young enough to be found in the history at little cost.
    pub fn suits_streaming(&self) -> bool {
        self.grid_shift <= 1
    }

    /// Makes those entities stream that the last learned snapshots and all since have carried.
    pub fn start_streaming(
        &mut self,
        history: &History,
        tracker: &mut Tracker,
        starting: &mut Vec<Streamer>,
        buffer: &mut Vec<Record>,
    ) {
        starting.clear();
        starting.extend(self.baseline.active.iter().filter_map(|it| self.streaming.would_take(it)));
        let is_worth_a_look = starting.len() + self.streaming.entities.len() >= LEAST_STREAMING;
        for records in self.in_flight.carried().take_while(|_| is_worth_a_look) {
            let mut records = records.peekable();
            starting.retain(|streamer| {
                while records.next_if(|record| record.index() < streamer.index()).is_some() {}
                records.peek().is_some_and(|record| streamer.is_carried_by(record))
            });
        }
        if starting.is_empty() || starting.len() + self.streaming.entities.len() < LEAST_STREAMING {
            return;
        }
        tracker.hand_over(starting, history.layout());
        let is_other = || {
            let mut rest = starting.iter().peekable();
            move |index| rest.next_if(|streamer| streamer.index() == index).is_none()
        };
        let mut stays = is_other();
        self.baseline.active.retain(|known| stays(known.index()));
        self.in_flight.edit(buffer, |_, records| {
            let mut stays = is_other();
            records.retain(|record| stays(record.index()));
        });
        merge_sorted(&mut self.streaming.entities, starting, Streamer::index);
    }

    /// Gives entities that no longer stream all that they would have had otherwise.
    pub fn stop_streaming(
        &mut self,
        history: &History,
        tracker: &mut Tracker,
        stopped: &[Streamer],
        buffer: &mut Vec<Record>,
    ) {
        let known = stopped.iter().map(|&streamer| self.streaming.known(history, streamer));
        self.baseline.add_active(known.inspect(|known| tracker.resume(known, history.layout())));
        self.in_flight.edit(buffer, |tick, records| {
            records.extend(stopped.iter().map(|streamer| streamer.record_at(history, tick)));
            records.sort_unstable_by_key(Record::index);
        });
    }

    fn follow_age(&mut self, age_ticks: u64) {
        /// So that an age near a bound does not switch to and fro.
        const MARGIN: f32 = 0.4;

        self.ack_age += (age_ticks.min(64) as f32 - self.ack_age) / 16.0;
        let passed = |margin| GRID_AGES.iter().filter(|&&age| self.ack_age + margin >= age).count();
        self.grid_shift = self.grid_shift.clamp(passed(MARGIN), passed(2.0 * MARGIN));
    }

    fn learn_oldest(&mut self, history: &History, tracker: &mut Tracker) {
        let Some(&sent) = self.in_flight.snapshots().next() else { return };
        let (records, lesson) = self.in_flight.oldest();
        self.baseline.model.learn(lesson);
        let (known, rests) =
            ((history.layout(), history.store()), |index, tick| tracker.learned(index, tick));
        self.baseline.learn(known, sent.moment, records, |_| {}, rests);
        (self.baseline.version, self.older_baseline) = (sent.version, sent.baseline);
        self.streaming.note_learned(sent.moment.tick, self.baseline.lessons);
        self.learned.push_back(sent.moment.tick);
        self.in_flight.pop_oldest();
    }

    fn skip_oldest(&mut self, tracker: &mut Tracker) {
        let Some(&sent) = self.in_flight.snapshots().next() else { return };
        if sent.received != WHOLE {
            tracker.lost(sent.moment.tick, self.in_flight.oldest().0);
        }
        self.in_flight.pop_oldest();
        self.newest_skipped = Some(sent.moment.tick);
        sent.chunk.into_iter().for_each(|chunk| self.subscription.note_outcome(chunk, false));
    }

    fn renew_mask(&mut self) {
        let baseline = self.baseline.tick.unwrap_or_default();
        while self.learned.pop_front_if(|tick| Some(*tick) <= self.older_baseline).is_some() {}
        self.mask.is_unbroken = self.newest_skipped <= self.older_baseline;
        self.mask.ticks.clear();
        if !self.mask.is_unbroken {
            self.mask.ticks.resize(baseline.since(self.learned[0]) as usize, false);
            for &tick in self.learned.iter().filter(|&&tick| tick < baseline) {
                self.mask.ticks.set(baseline.since(tick) as usize - 1, true);
            }
        }
    }
}
