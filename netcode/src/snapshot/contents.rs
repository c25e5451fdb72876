//! What a snapshot tells its client of each entity, in a form that is small enough to keep.

use super::baseline::Baseline;
use super::batch::Record;
use crate::base::EntityId;
use bitvec::slice::BitSlice;

/// What a snapshot says of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// The client then has the entity's state, or knows that there is none to have.
    Current,
    /// Nothing, but the client has acknowledged an earlier state.
    Held,
    Deferred,
}

impl Standing {
    /// Looks an index up in [`Contents::runs`].
    #[inline]
    pub fn of(index: u32, runs: &[(u32, Self)]) -> Self {
        let later = runs.partition_point(|(start, _)| *start <= index);
        later.checked_sub(1).map_or(Self::Current, |run| runs[run].1)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Contents {
    /// The entities that have become relevant, or have ceased to be, sorted by index.
    pub toggled: Vec<EntityId>,
    /// The standing of each index from one on. Before the first run all are current, so a complete
    /// snapshot has none.
    pub runs: Vec<(u32, Standing)>,
}

impl Contents {
    /// Notes a partial body, which holds `sent` of the records that were `due`.
    pub(super) fn note_partial(
        &mut self,
        baseline: &Baseline,
        quiet: &BitSlice,
        due: &[Record],
        sent: &[Record],
    ) {
        let known = baseline.iter().zip(quiet).filter(|(known, _)| known.is_present);
        self.runs.extend(known.map(|(known, is_quiet)| {
            (known.id.index(), if *is_quiet { Standing::Current } else { Standing::Held })
        }));
        self.runs.extend(due.iter().map(|record| (record.id.index(), Standing::Deferred)));
        self.runs.extend(sent.iter().map(|record| (record.id.index(), Standing::Current)));
        self.runs.sort_unstable();
        self.runs.dedup_by_key(|(index, _)| *index);
        self.runs.dedup_by_key(|(_, standing)| *standing);
    }
}
