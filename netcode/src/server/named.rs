//! The entities that messages have named to one client, which go first until it has them.

use crate::base::{EntityId, Tick};
use crate::snapshot::{Candidate, Encoder, Standing, WHOLE};

/// More are left to their own priority, and their messages do not wait for them.
const MAX_NAMED: usize = 4096;

/// Each with the first snapshot that can hold it.
#[derive(Default)]
pub(super) struct NamedEntities(Vec<(EntityId, Tick)>);

impl NamedEntities {
    pub fn add(&mut self, ids: &[EntityId], after: Tick) {
        self.0.extend(ids.iter().take(MAX_NAMED - self.0.len()).map(|&id| (id, after)));
    }

    /// `candidates` are sorted.
    pub fn put_first(&self, candidates: &mut [Candidate]) {
        for (id, _) in &self.0 {
            if let Ok(at) = candidates.binary_search_by_key(id, |candidate| candidate.id) {
                candidates[at].priority = f32::INFINITY;
            }
        }
    }

    /// Whether the snapshot of `tick`, which has just been encoded, leaves the client without one.
    pub fn are_owed(&mut self, tick: Tick, encoder: &Encoder) -> bool {
        self.0.retain(|&(id, after)| {
            after > tick || encoder.is_relevant(id) && !encoder.is_acknowledged(id)
        });
        let is_left_out = |id: EntityId| {
            Standing::of(id.index(), &encoder.contents().runs, WHOLE) != Standing::Current
        };
        self.0.iter().any(|&(id, after)| after <= tick && is_left_out(id))
    }
}
