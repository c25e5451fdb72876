//! How a snapshot is to be made, and how it turned out.

use super::acks::MAX_DATAGRAMS;
use super::header::Label;
use super::packing::Budget;
use super::publisher::Publisher;

/// How one snapshot is to be made.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The snapshot exceeds it only if its header alone does.
    pub budget: Budget,
    /// For a recording: what the snapshot leaves out. It may then hold the whole view in one piece.
    pub label: Option<Label>,
    /// With this, records are shared with other clients, once this one has a published model.
    pub publisher: Option<&'a Publisher>,
    /// Whether the publisher learns from this snapshot. That should be so for one client a tick.
    pub teaches: bool,
}

impl Options<'_> {
    /// With the client's own model.
    pub fn within(budget: Budget) -> Self {
        Self { budget, label: None, publisher: None, teaches: false }
    }

    /// For a recording.
    pub fn labelled(label: Label) -> Self {
        Self { label: Some(label), ..Self::within(Budget::of(usize::MAX)) }
    }
}

/// How a snapshot turned out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoded {
    /// Entities whose news did not fit.
    pub deferred: usize,
    /// Those of them for which the client's view has no place.
    pub unplaced: usize,
    /// Whether the budget was too small for a required entity or bundle, or for the most urgent
    /// of the others. That one stays out until a snapshot has more room.
    pub is_blocked: bool,
    /// Whether it was coded with a published model.
    pub is_shared: bool,
    pub(super) count: usize,
    pub(super) lens: [u32; MAX_DATAGRAMS],
}

impl Encoded {
    /// Cuts what was appended into its datagrams.
    pub fn datagrams(self, mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        self.lens.into_iter().take(self.count).map_while(move |len| bytes.split_off(..len as usize))
    }
}
