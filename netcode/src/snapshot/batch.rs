//! The content of a snapshot, in terms that do not depend on its baseline.

use super::fields::Quad;
use super::layout::{KindLayout, rank};
use super::store::Stored;
use crate::base::EntityId;
use crate::schema::{Audience, KindId};

/// What a record weighs apart from its words, so that empty kinds count against the limit too.
const RECORD_WEIGHT: usize = 8;
/// The most that one datagram carries. A well-predicted word costs almost no bits, so the size
/// of a datagram does not bound the work of decoding it.
pub(super) const MAX_DATAGRAM_WEIGHT: usize = 1 << 15;

/// The most that a client holds.
pub(super) const MAX_VIEW_WEIGHT: usize = 1 << 20;

/// A client's lists start with room for this many entities, so that the comings and goings of an
/// ordinary view allocate nothing. A larger one doubles them until it fits.
pub(super) const USUAL_VIEW: usize = 512;

/// The measure of memory and work for a state of `len` words.
pub(super) fn weight_of(len: usize) -> usize {
    RECORD_WEIGHT + len
}

/// Why a client no longer holds an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// It is gone from the world.
    Destroyed,
    /// It is no longer relevant to this client, and may come back.
    LeftView,
}

/// The news about one index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Record {
    pub id: EntityId,
    pub news: News,
    /// Where the server finds a state in the history.
    pub stored: Stored,
    /// Where a state starts in its batch.
    pub state_at: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum News {
    /// The entity's whole state. Only the server knows the access.
    State { kind: KindId, access: Audience },
    /// The index is empty. Any entity there other than the record's own was destroyed.
    Removed(Removal),
}

/// Records, and the quads of those that are states.
#[derive(Clone, Debug, Default)]
pub(super) struct Batch {
    pub records: Vec<Record>,
    pub quads: Vec<Quad>,
    pub weight: usize,
}

impl Batch {
    pub fn clear(&mut self) {
        self.records.clear();
        self.quads.clear();
        self.weight = 0;
    }

    /// Orders the records by index, and says whether each has an index of its own.
    pub fn sort(&mut self) -> bool {
        self.records.sort_unstable_by_key(|record| record.id.index());
        self.records.is_sorted_by(|a, b| a.id.index() < b.id.index())
    }

    #[inline]
    pub fn state_of(&self, record: &Record, kind: &KindLayout) -> &[Quad] {
        &self.quads[record.state_at as usize..][..kind.plan.quads.len()]
    }

    /// Appends the start of `state`, as a client with this access is sent it.
    #[inline(always)]
    pub fn push_masked(&mut self, state: &[Quad], kind: &KindLayout, access: Audience) {
        let masks = &kind.visible[rank(access)];
        self.quads.extend(state.iter().zip(masks).map(|(&quad, &mask)| quad & mask));
    }
}
