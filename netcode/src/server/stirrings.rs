use crate::base::EntityId;
use std::collections::VecDeque;

/// An entity is calm once it has not been touched for this many rounds.
const ROUNDS_TO_CALM: u64 = 16;
/// A client that has missed more than this has its whole view looked at again.
const MAX_KEPT: usize = 4096;

/// The calm entities that were touched lately. Only a calm entity settles in a client's view, so
/// this short list tells every client which of its settled entities to look at again.
#[derive(Debug, Default)]
pub(super) struct Stirrings {
    round: u64,
    /// By index: the round from which it is calm.
    calm_from: Vec<u64>,
    indices: VecDeque<u32>,
    /// How many there have ever been.
    count: u64,
}

impl Stirrings {
    /// Starts a round, with the entities that its tick touched.
    pub fn note(&mut self, touched: &[EntityId]) {
        self.round += 1;
        for index in touched.iter().map(|id| id.index()) {
            self.calm_from.resize(self.calm_from.len().max(index as usize + 1), 0);
            let calm_from = &mut self.calm_from[index as usize];
            if std::mem::replace(calm_from, self.round + ROUNDS_TO_CALM) <= self.round {
                if self.indices.len() == MAX_KEPT {
                    self.indices.pop_front();
                }
                self.indices.push_back(index);
                self.count += 1;
            }
        }
    }

    /// Has every client's whole view looked at again.
    pub fn stir_all(&mut self) {
        self.indices.clear();
        self.count += 1;
    }

    pub fn is_calm(&self, id: EntityId) -> bool {
        self.calm_from.get(id.index() as usize).is_some_and(|&from| from <= self.round)
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// The indices since the count was `seen`, unless some have been forgotten.
    pub fn since(&self, seen: u64) -> Option<impl Iterator<Item = u32>> {
        let start = (self.indices.len() as u64).checked_sub(self.count - seen)?;
        Some(self.indices.range(start as usize..).copied())
    }
}
