//! A hash table of what is known of a client's dormant entities.
//!
//! Unlike the standard one, it finds an entry with one miss of the cache, lets that be prefetched,
//! and does not grow from entries that come and go.

use super::hashing::mix;
use super::known::Known;
use super::record::USUAL_VIEW;
use crate::base::{EntityId, prefetch};
use std::hash::{BuildHasher, RandomState};

const VACANT: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(super) struct Dormant {
    /// A power of two of them, at most three quarters taken, and probed one after another.
    places: Vec<Known>,
    len: usize,
    /// So that a server cannot choose indices that collide. Nothing else depends on it.
    seed: u64,
}

fn vacant() -> Known {
    Known { id: EntityId::new(VACANT, 0), ..Known::default() }
}

impl Dormant {
    pub fn new() -> Self {
        Self {
            places: vec![vacant(); 4 * USUAL_VIEW],
            len: 0,
            seed: RandomState::new().hash_one(0),
        }
    }

    #[inline]
    fn home(&self, index: u32) -> usize {
        let mixed = mix(u64::from(index) ^ self.seed);
        (mix(mixed ^ mixed >> 32) >> 32) as usize & (self.places.len() - 1)
    }

    /// The place that has `index`, or the vacant one where it belongs.
    #[inline]
    fn place(&self, index: u32) -> usize {
        let mut at = self.home(index);
        while ![index, VACANT].contains(&self.places[at].index()) {
            at = (at + 1) & (self.places.len() - 1);
        }
        at
    }

    #[inline]
    pub fn prefetch(&self, index: u32) {
        prefetch::whole_item(&self.places, self.home(index));
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&Known> {
        Some(&self.places[self.place(index)]).filter(|known| known.index() != VACANT)
    }

    #[inline]
    pub fn get_mut(&mut self, index: u32) -> Option<&mut Known> {
        let at = self.place(index);
        Some(&mut self.places[at]).filter(|known| known.index() != VACANT)
    }

    pub fn insert(&mut self, known: Known) {
        if self.len * 4 >= self.places.len() * 3 {
            let larger = vec![vacant(); 2 * self.places.len()];
            self.len = 0;
            let old = std::mem::replace(&mut self.places, larger);
            old.into_iter().filter(|it| it.index() != VACANT).for_each(|it| self.insert(it));
        }
        let at = self.place(known.index());
        self.len += usize::from(std::mem::replace(&mut self.places[at], known).index() == VACANT);
    }

    pub fn remove(&mut self, index: u32) -> Option<Known> {
        let (mut hole, mask) = (self.place(index), self.places.len() - 1);
        let removed = Some(self.places[hole]).filter(|known| known.index() != VACANT)?;
        // Each later entry of the run moves up, unless that would put it before its home.
        let mut at = (hole + 1) & mask;
        while self.places[at].index() != VACANT {
            let from_home = at.wrapping_sub(self.home(self.places[at].index())) & mask;
            if from_home >= at.wrapping_sub(hole) & mask {
                (self.places[hole], hole) = (self.places[at], at);
            }
            at = (at + 1) & mask;
        }
        (self.places[hole], self.len) = (vacant(), self.len - 1);
        Some(removed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;
    use std::collections::BTreeMap;

    #[test]
    fn it_holds_what_a_map_holds_while_it_grows_and_empties() {
        let (mut table, mut map, mut rng) = (Dormant::new(), BTreeMap::new(), Rng::seeded(1));
        for step in 0..200_000 {
            let index = rng.below(3500) as u32;
            let known = Known { id: EntityId::new(index, step), ..vacant() };
            assert_eq!(table.get(index), map.get(&index));
            if rng.below(4) < [3, 1][step as usize / 50_000 % 2] {
                table.insert(known);
                map.insert(index, known);
            } else {
                assert_eq!(table.remove(index), map.remove(&index));
            }
        }
        assert_eq!((table.len, table.places.len()), (map.len(), 4096));
    }
}
