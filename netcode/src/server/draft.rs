//! One client's coder, and the snapshot that it is working on.

use crate::snapshot::{Acks, Candidate, Encoded, Encoder, History};
use crate::sync::SnapshotHeader;

pub(super) struct Draft {
    pub encoder: Encoder,
    /// Learned just before the next encoding, when the client's model has to be in the cache anyway.
    acks: Option<Acks>,
    pub candidates: Vec<Candidate>,
    /// Set while a snapshot waits to be encoded.
    pub budget: Option<usize>,
    /// Empty unless a snapshot is under way. It starts with room for the header.
    pub payload: Vec<u8>,
    pub last: Encoded,
}

impl Draft {
    pub fn new(encoder: Encoder) -> Self {
        let (candidates, payload, last) = Default::default();
        Self { encoder, acks: None, candidates, budget: None, payload, last }
    }

    pub fn acknowledge(&mut self, history: &History, acks: Acks) {
        if let Some(earlier) = self.acks.replace(acks) {
            self.encoder.acknowledge(history, earlier);
        }
    }

    pub fn begin(&mut self, budget: usize) {
        self.budget = Some(budget);
        self.payload.resize(SnapshotHeader::BYTES, 0);
    }

    pub fn encode(&mut self, history: &History) {
        let Some(budget) = self.budget.take() else { return };
        if let Some(acks) = self.acks.take() {
            self.encoder.acknowledge(history, acks);
        }
        self.last = self.encoder.encode(history, &self.candidates, budget, &mut self.payload);
    }
}
