//! The states behind a snapshot, for comparing coders.

use super::history::History;
use crate::base::{EntityId, Tick};
use crate::schema::{Audience, KindId, Schema};
use std::sync::Arc;

/// All that a client was entitled to see in its newest snapshot, whether it fitted or not.
#[derive(Clone, Debug)]
pub struct SentView {
    /// The schema of the states.
    pub schema: Arc<Schema>,
    /// The snapshot's tick.
    pub tick: Tick,
    /// The snapshot's baseline.
    pub baseline: Option<Tick>,
    /// The relevant set, sorted by index.
    pub relevant: Vec<(EntityId, Audience)>,
    /// The states of the relevant set, once [`fill`](Self::fill) has read them.
    pub states: Vec<(EntityId, KindId, Vec<u32>)>,
}

impl SentView {
    /// Reads the states, with zeros for the fields that the client may not see.
    pub fn fill(&mut self, history: &History) {
        self.states = (self.relevant.iter())
            .filter_map(|&(id, access)| {
                let (kind, words) = history.get(id, self.tick)?;
                let fields = self.schema.kinds()[usize::from(kind)].fields.iter().zip(words);
                let sent =
                    fields.map(|(field, &word)| if field.audience <= access { word } else { 0 });
                Some((id, kind, sent.collect()))
            })
            .collect();
    }
}
