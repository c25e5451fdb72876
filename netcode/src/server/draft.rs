//! One client's coder, and the snapshot that it is working on.

use crate::snapshot::{Acks, Budget, Candidate, Encoded, Encoder, History, Options, Publisher};

pub(super) struct Draft {
    pub encoder: Encoder,
    /// Learned just before the next encoding, when the client's model has to be in the cache anyway.
    acks: Option<Acks>,
    pub candidates: Vec<Candidate>,
    /// Set while a snapshot waits to be encoded: its budget, and whether the publisher learns from it.
    pub order: Option<(Budget, bool)>,
    /// Whether a snapshot is under way. Its datagrams are in `bytes`, one after another.
    pub is_begun: bool,
    pub bytes: Vec<u8>,
    pub last: Encoded,
}

impl Draft {
    pub fn new(encoder: Encoder) -> Self {
        let (candidates, bytes, last) = Default::default();
        Self { encoder, acks: None, candidates, order: None, is_begun: false, bytes, last }
    }

    pub fn acknowledge(&mut self, history: &History, acks: Acks) {
        if let Some(earlier) = self.acks.replace(acks) {
            self.encoder.acknowledge(history, earlier);
        }
    }

    pub fn begin(&mut self, budget: Budget, teaches: bool) {
        (self.order, self.is_begun) = (Some((budget, teaches)), true);
        self.bytes.clear();
    }

    pub fn encode(&mut self, history: &History, publisher: Option<&Publisher>) {
        let Some((budget, teaches)) = self.order.take() else { return };
        if let Some(acks) = self.acks.take() {
            self.encoder.acknowledge(history, acks);
        }
        let options = Options { publisher, teaches, ..Options::within(budget) };
        self.last = self.encoder.encode_with(history, &self.candidates, options, &mut self.bytes);
    }
}
