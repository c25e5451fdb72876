//! The snapshots that await an ack, and what it takes to learn each.

use super::baseline::Moment;
use super::batch::{Batch, News, Record, Removal};
use super::history::History;
use super::layout::rank;
use super::model::Model;
use super::store::Stored;
use crate::base::{EntityId, Tick};
use crate::schema::Audience;
use std::collections::VecDeque;

/// Once the lessons that await an ack have this many entries, new lessons are brief.
const MAX_WAITING_LESSONS: usize = 24 * 1024;

/// A snapshot that awaits its ack. Its states are in the history.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sent {
    pub moment: Moment,
    pub baseline: Option<Tick>,
    records: usize,
    lesson: [usize; 2],
}

#[derive(Clone, Copy, Debug)]
struct SentRecord {
    /// The index, and above it the access or `REMOVED`.
    what: u32,
    stored: Stored,
}

impl SentRecord {
    const REMOVED: u32 = 3;

    fn new(record: &Record) -> Self {
        let what = match record.news {
            News::State { access, .. } => rank(access) as u32,
            News::Removed(_) => Self::REMOVED,
        };
        Self { what: what * EntityId::MAX_INDEX + record.id.index(), stored: record.stored }
    }

    fn index(self) -> u32 {
        self.what % EntityId::MAX_INDEX
    }

    fn access(self) -> Option<Audience> {
        let by_rank = [Audience::Everyone, Audience::Group, Audience::Owner];
        by_rank.get((self.what / EntityId::MAX_INDEX) as usize).copied()
    }
}

/// Oldest first.
#[derive(Debug, Default)]
pub(super) struct InFlight {
    sent: VecDeque<Sent>,
    records: VecDeque<SentRecord>,
    lessons: VecDeque<u32>,
}

impl InFlight {
    pub fn snapshots(&self) -> &VecDeque<Sent> {
        &self.sent
    }

    pub fn has_room_for_lessons(&self) -> bool {
        self.lessons.len() < MAX_WAITING_LESSONS
    }

    pub fn push(
        &mut self,
        moment: Moment,
        baseline: Option<Tick>,
        records: &[Record],
        taught: [&[u32]; 2],
    ) {
        self.records.extend(records.iter().map(SentRecord::new));
        taught.into_iter().for_each(|part| self.lessons.extend(part));
        let (records, lesson) = (records.len(), taught.map(<[u32]>::len));
        self.sent.push_back(Sent { moment, baseline, records, lesson });
    }

    pub fn forget_oldest(&mut self) {
        if let Some(Sent { records, lesson: [bits, symbols], .. }) = self.sent.pop_front() {
            self.records.drain(..records);
            self.lessons.drain(..bits + symbols);
        }
    }

    /// Teaches `model` the oldest one's lesson, and fills `batch` with what it carried.
    pub fn recall_oldest(&self, history: &History, model: &mut Model, batch: &mut Batch) {
        batch.clear();
        let Some(&Sent { records, lesson: [bits, symbols], .. }) = self.sent.front() else {
            return;
        };
        model.learn([0..bits, bits..bits + symbols].map(|part| self.lessons.range(part)));
        batch.records.reserve(records);
        for sent in self.records.range(..records) {
            let (stored, state_at) = (sent.stored, batch.quads.len() as u32);
            let (generation, news) = match sent.access() {
                Some(access) => {
                    let (generation, kind, state) = history.store().get(stored);
                    batch.push_masked(state, history.layout().kind(kind), access);
                    (generation, News::State { kind, access })
                }
                None => (0, News::Removed(Removal::Destroyed)),
            };
            let id = EntityId::new(sent.index(), generation);
            batch.records.push(Record { id, news, stored, state_at });
        }
    }
}
