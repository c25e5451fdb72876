//! The first states of the entities that arrived last, which serve the next as templates.

use super::fields::Quad;
use super::layout::{Layout, rank};
use super::record::Record;
use super::store::{Store, Stored};
use crate::schema::{Audience, KindId};

/// How many are remembered.
const ARRIVALS: usize = 16;

/// Tells a state, as one audience sees it, from every other that a store has held lately.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct StateId(pub u64);

impl StateId {
    /// Stands for a state of zeros.
    pub const ZEROS: Self = Self(u64::MAX);

    #[inline]
    pub fn of(store: &Store, stored: Stored, access: Audience) -> Self {
        Self((store.added_at(stored).0 << 2 | rank(access) as u64) << 32 | u64::from(stored.0))
    }
}

/// A ring of copies, as the history forgets what has been replaced.
#[derive(Clone, Debug)]
pub(super) struct Arrivals {
    kinds: [Option<KindId>; ARRIVALS],
    ids: [StateId; ARRIVALS],
    /// Each place has room for the widest kind.
    quads: Vec<Quad>,
    newest: usize,
}

impl Arrivals {
    pub fn new(layout: &Layout) -> Self {
        let quads = layout.zeros.repeat(ARRIVALS);
        Self { kinds: [None; ARRIVALS], ids: Default::default(), quads, newest: 0 }
    }

    pub fn note(&mut self, layout: &Layout, store: &Store, record: &Record) {
        let &Record { stored, kind, access, .. } = record;
        self.newest = (self.newest + ARRIVALS - 1) % ARRIVALS;
        self.kinds[self.newest] = Some(kind);
        self.ids[self.newest] = StateId::of(store, stored, access);
        let place = &mut self.quads[self.newest * layout.zeros.len()..];
        layout.kind(kind).copy_visible(store.get(stored), access, place);
    }

    /// Newest first. Each one's quads start with its own.
    #[inline]
    pub fn of_kind(&self, kind: KindId) -> impl Iterator<Item = (StateId, &[Quad])> {
        let room = self.quads.len() / ARRIVALS;
        (self.newest..self.newest + ARRIVALS)
            .map(|at| at % ARRIVALS)
            .filter(move |&at| self.kinds[at] == Some(kind))
            .map(move |at| (self.ids[at], &self.quads[at * room..]))
    }
}
