//! The history's states as the coder wants them, prepared once for all clients.

use super::fields::Quad;
use super::layout::Layout;
use crate::base::Tick;
use crate::schema::KindId;
use std::collections::VecDeque;

/// Where a state is. It stays there until the last tick that had it leaves the history.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Stored(u32);

impl Stored {
    pub const NOWHERE: Self = Self(0);
}

// A state follows a quad with these lanes.
const GENERATION: usize = 0;
const KIND: usize = 1;
const NEXT_FREE: usize = 2;
const NONE_FREE: u32 = u32::MAX;

#[derive(Debug)]
pub(super) struct Store {
    quads: Vec<Quad>,
    /// By kind: the first of a chain of places that are free again.
    free: Vec<u32>,
    /// States that were replaced, and when.
    retired: VecDeque<(Tick, Stored)>,
}

impl Store {
    pub fn new(layout: &Layout) -> Self {
        let free = vec![NONE_FREE; layout.kinds.len()];
        Self { quads: Vec::new(), free, retired: VecDeque::new() }
    }

    pub fn add(&mut self, layout: &Layout, generation: u32, kind: KindId, words: &[u32]) -> Stored {
        let (plan, free) = (&layout.kind(kind).plan, &mut self.free[usize::from(kind)]);
        let mut at = *free as usize;
        if *free == NONE_FREE {
            at = self.quads.len();
            self.quads.resize(at + 1 + plan.quads.len(), Quad::ZERO);
        } else {
            *free = self.quads[at].as_array()[NEXT_FREE];
        }
        self.quads[at] = Quad::from_array([generation, kind.into(), NONE_FREE, 0]);
        plan.gather(words, &mut self.quads[at + 1..]);
        Stored(at as u32)
    }

    /// A state's generation and kind, and quads that start with its own.
    #[inline]
    pub fn get(&self, Stored(at): Stored) -> (u32, KindId, &[Quad]) {
        let head = self.quads[at as usize].as_array();
        (head[GENERATION], head[KIND] as KindId, &self.quads[at as usize + 1..])
    }

    /// Notes that no tick from `now` on has this state.
    pub fn retire(&mut self, stored: Stored, now: Tick) {
        self.retired.push_back((now, stored));
    }

    /// Frees the states that no tick from `oldest` on has.
    pub fn forget_before(&mut self, oldest: Tick) {
        while let Some((_, Stored(at))) = self.retired.pop_front_if(|(until, _)| *until <= oldest) {
            let head = self.quads[at as usize].as_mut_array();
            head[NEXT_FREE] = std::mem::replace(&mut self.free[head[KIND] as usize], at);
        }
    }
}
