//! The dormant entities that were touched lately.

use crate::base::{EntityId, prefetch};
use std::collections::VecDeque;

/// An entity is dormant once it has not been touched for this many rounds.
const ROUNDS_TO_DORMANCY: u64 = 16;
/// A client that has missed more than this has its whole view looked at again.
const MAX_KEPT: usize = 4096;

/// Clients skip only dormant entities, so this short list tells each which of those to look at again.
#[derive(Debug, Default)]
pub(super) struct WakeLog {
    round: u64,
    /// By index: the round from which it is dormant.
    dormant_from: Vec<u64>,
    indices: VecDeque<u32>,
    /// How many there have ever been.
    pub count: u64,
}

impl WakeLog {
    /// Starts a round, with the entities that its tick touched.
    pub fn note(&mut self, touched: &[EntityId]) {
        self.round += 1;
        for index in touched.iter().map(|id| id.index()) {
            self.dormant_from.resize(self.dormant_from.len().max(index as usize + 1), 0);
            let dormant_from = &mut self.dormant_from[index as usize];
            if std::mem::replace(dormant_from, self.round + ROUNDS_TO_DORMANCY) <= self.round {
                if self.indices.len() == MAX_KEPT {
                    self.indices.pop_front();
                }
                self.indices.push_back(index);
                self.count += 1;
            }
        }
    }

    /// Has every client's whole view looked at again.
    pub fn wake_all(&mut self) {
        self.indices.clear();
        self.count += 1;
    }

    #[inline]
    pub fn prefetch(&self, id: EntityId) {
        prefetch::item(&self.dormant_from, id.index() as usize);
    }

    #[inline]
    pub fn is_dormant(&self, id: EntityId) -> bool {
        self.dormant_from.get(id.index() as usize).is_some_and(|&from| from <= self.round)
    }

    /// The indices since the count was `seen`, unless some have been forgotten.
    pub fn since(&self, seen: u64) -> Option<impl Iterator<Item = u32>> {
        let start = (self.indices.len() as u64).checked_sub(self.count - seen)?;
        Some(self.indices.range(start as usize..).copied())
    }
}
