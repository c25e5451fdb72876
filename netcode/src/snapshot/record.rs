//! The news about one entity, and the limits on how much of it there is.

use super::acks::MAX_DATAGRAMS;
use super::store::{Store, Stored};
use crate::base::EntityId;
use crate::schema::{Audience, KindId};

/// What a record weighs apart from its words, so that empty kinds count against the limit too.
pub(super) const RECORD_WEIGHT: usize = 8;
/// The most that one snapshot carries. A well-predicted word costs almost no bits, so the size
/// of a datagram does not bound the work of decoding it.
pub(super) const MAX_SNAPSHOT_WEIGHT: usize = 1 << 18;
/// The most in a datagram that is not all of a snapshot's news.
pub(super) const MAX_PART_WEIGHT: usize = MAX_SNAPSHOT_WEIGHT / MAX_DATAGRAMS;
/// The most that a client holds.
pub(super) const MAX_VIEW_WEIGHT: usize = 1 << 20;

/// A client's lists start with room for this many entities, so that the comings and goings of an
/// ordinary view allocate nothing. A larger one doubles them until it fits.
pub(super) const USUAL_VIEW: usize = 256;

/// Why a client no longer holds an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// It is gone from the world.
    Destroyed,
    /// It is no longer relevant to this client, and may come back.
    LeftView,
}

/// The news about one index.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Record {
    pub id: EntityId,
    /// These three mean nothing for a removal.
    pub stored: Stored,
    pub kind: KindId,
    pub access: Audience,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    /// The next state of an entity that is active in the baseline.
    #[default]
    Usual,
    /// The next state of one that is dormant there.
    Woken,
    /// A state that does not build on the entity's earlier ones.
    First,
    /// The index is empty. Any entity there other than the record's own was destroyed.
    Removed(Removal),
}

impl Store {
    /// Frees the states of these records.
    pub fn free_all(&mut self, records: &[Record]) {
        records.iter().filter(|it| it.is_state()).for_each(|it| self.free(it.stored));
    }
}

impl Record {
    #[inline]
    pub fn index(&self) -> u32 {
        self.id.index()
    }

    #[inline]
    pub fn is_state(&self) -> bool {
        !matches!(self.form, Form::Removed(_))
    }
}
