//! The fields that have been coded with a published model, for all clients that can use them.

use super::hashing::IntegerMap;
use crate::base::Tick;
use crate::wire::Interval;
use std::ops::Range;

/// All that the coding of a state depends on.
pub(super) type Key = (u64, u64, u64);

#[derive(Debug, Default)]
struct Shelf {
    places: IntegerMap<Key, Range<u32>>,
    intervals: Vec<Interval>,
}

impl Shelf {
    #[inline]
    fn get(&self, key: &Key) -> Option<&[Interval]> {
        self.places.get(key).map(|place| &self.intervals[place.start as usize..place.end as usize])
    }
}

/// Each thread has one, so that none waits for another.
#[derive(Debug, Default)]
pub(super) struct RecordCache {
    /// The history, and its tick.
    round: (u64, Tick),
    now: Shelf,
    /// The round before. A first state is repeated until it is acknowledged.
    before: Shelf,
}

impl RecordCache {
    pub fn turn_to(&mut self, round: (u64, Tick)) {
        if round == self.round {
            return;
        }
        let is_same_history = std::mem::replace(&mut self.round, round).0 == round.0;
        std::mem::swap(&mut self.now, &mut self.before);
        let stale = [Some(&mut self.now), (!is_same_history).then_some(&mut self.before)];
        for shelf in stale.into_iter().flatten() {
            shelf.places.clear();
            shelf.intervals.clear();
        }
    }

    /// Appends the coding to `out` if there is one. It may be of the round before if it `lasts`.
    #[inline(always)]
    pub fn copy(&mut self, key: Key, lasts: bool, out: &mut Vec<Interval>) -> bool {
        let start = out.len();
        if let Some(found) = self.now.get(&key) {
            found.iter().for_each(|&interval| out.push(interval));
        } else if lasts && let Some(found) = self.before.get(&key) {
            out.extend_from_slice(found);
            self.insert(key, &out[start..]);
        } else {
            return false;
        }
        true
    }

    pub fn insert(&mut self, key: Key, intervals: &[Interval]) {
        let start = self.now.intervals.len() as u32;
        self.now.intervals.extend_from_slice(intervals);
        self.now.places.insert(key, start..self.now.intervals.len() as u32);
    }
}
