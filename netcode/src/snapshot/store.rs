//! States in the order of coding, each kept once for all who refer to it.

use super::fields::Quad;
use crate::base::{Tick, prefetch};

/// Where a state is, until it is freed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stored(pub u32);

// A state follows a quad with these lanes. The first two hold the tick at which it was added.
const LEN: usize = 2;
const NEXT_FREE: usize = 3;
const NONE_FREE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Store {
    quads: Vec<Quad>,
    /// By length: the first of a chain of places that are free again.
    free: Vec<u32>,
}

impl Store {
    #[inline]
    pub fn add(&mut self, now: Tick, state: &[Quad]) -> Stored {
        let len = state.len();
        if self.free.len() <= len {
            self.free.resize(len + 1, NONE_FREE);
        }
        let mut at = self.free[len] as usize;
        if self.free[len] == NONE_FREE {
            at = self.quads.len();
            self.quads.resize(at + 1 + len, Quad::ZERO);
        } else {
            self.free[len] = self.quads[at].as_array()[NEXT_FREE];
            self.prefetch(Stored(self.free[len]));
        }
        self.quads[at] = Quad::from_array([now.0 as u32, (now.0 >> 32) as u32, len as u32, 0]);
        self.quads[at + 1..][..len].copy_from_slice(state);
        Stored(at as u32)
    }

    /// Quads that start with the state's own.
    #[inline]
    pub fn get(&self, Stored(at): Stored) -> &[Quad] {
        &self.quads[at as usize + 1..]
    }

    #[inline]
    pub fn prefetch(&self, Stored(at): Stored) {
        [0, 4]
            .into_iter()
            .for_each(|quad| prefetch::item(&self.quads, at.wrapping_add(quad) as usize));
    }

    /// When the state in this place was added. For a free place, that is after every tick.
    #[inline]
    pub fn added_at(&self, Stored(at): Stored) -> Tick {
        let &[low, high, ..] = self.quads[at as usize].as_array();
        Tick(u64::from(high) << 32 | u64::from(low))
    }

    #[inline]
    pub fn free(&mut self, Stored(at): Stored) {
        let len = self.quads[at as usize].as_array()[LEN];
        let next = std::mem::replace(&mut self.free[len as usize], at);
        self.quads[at as usize] = Quad::from_array([u32::MAX, u32::MAX, len, next]);
    }
}
