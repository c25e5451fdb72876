//! A client's baseline, which learns the snapshots that the server says it has learned.

use super::baseline::{Baseline, Moment};
use super::header::LearnedMask;
use super::layout::Layout;
use super::model::Lesson;
use super::preamble::Malformed;
use super::record::{MAX_VIEW_WEIGHT, Record};
use super::store::{Store, Stored};
use crate::base::Tick;
use crate::wire::Direction;
use bitvec::vec::BitVec;
use std::collections::VecDeque;

/// The fallback learns this many snapshots in a row, so that it seldom has to be in the cache.
const MAX_BACKLOG: usize = 16;
/// Its model lags by up to this many entries of lessons, and is then copied, which is cheaper.
const MAX_UNLEARNED: usize = 1 << 15;

/// Why a datagram was not decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// It came late or twice, which is normal.
    #[error("the snapshot is no newer than one that was already decoded")]
    Stale,
    /// It builds on a snapshot that this decoder does not hold.
    #[error("the snapshot builds on one that was never decoded")]
    MissingBaseline,
    /// No encoder with this schema writes it.
    #[error("the snapshot is malformed")]
    Malformed,
}

impl From<Malformed> for DecodeError {
    fn from(_: Malformed) -> Self {
        Self::Malformed
    }
}

/// A decoded snapshot that the server may yet learn. It owns its states until the fallback has.
#[derive(Debug, Default)]
pub(super) struct Decoded {
    pub moment: Moment,
    pub baseline: Option<Tick>,
    /// The snapshot that the server sent before it.
    pub previous: Option<Tick>,
    pub version: u32,
    /// Sorted by index.
    pub records: Vec<Record>,
    pub lesson: Lesson,
}

impl Decoded {
    /// All but its lesson.
    fn teach(
        &self,
        baseline: &mut Baseline,
        known: (&Layout, &Store),
        release: impl FnMut(Stored),
    ) {
        baseline.learn(known, self.moment, self.records.iter(), release, |_, _| {});
        baseline.version = self.version;
    }
}

#[derive(Debug)]
pub(super) struct Learner {
    depth_ticks: u64,
    pub baseline: Baseline,
    /// A second copy, which lags. A snapshot must be learned up to before it can be read, and this
    /// way one that proves malformed leaves no trace.
    fallback: Baseline,
    /// What `baseline` has learned and `fallback` has not.
    backlog: Vec<Decoded>,
    /// What the fallback's model has not learned beside those.
    unlearned: Lesson,
    /// The baseline's own baseline, and what that is if the datagram being read proves sound.
    older_baseline: Option<Tick>,
    next_older_baseline: Option<Tick>,
    /// Sorted by tick.
    waiting: VecDeque<Decoded>,
    /// Used buffers, so that a steady tick does not allocate.
    spare: Vec<Decoded>,
    released: Vec<Stored>,
    /// The positions in `waiting` of the snapshots to learn.
    to_learn: BitVec,
    mask: LearnedMask,
}

impl Learner {
    pub fn new(layout: &Layout, depth_ticks: u64) -> Self {
        let (backlog, waiting, spare, released, to_learn, mask) = Default::default();
        Self {
            depth_ticks,
            baseline: Baseline::new(layout, depth_ticks),
            fallback: Baseline::new(layout, depth_ticks),
            backlog,
            unlearned: Lesson::default(),
            older_baseline: None,
            next_older_baseline: None,
            waiting,
            spare,
            released,
            to_learn,
            mask,
        }
    }

    /// Reads a header's mask, and notes which snapshots lead up to its baseline.
    pub fn choose_lessons(
        &mut self,
        stream: &mut impl Direction,
        baseline: Option<Tick>,
    ) -> Result<(), DecodeError> {
        let learned = self.baseline.tick;
        let position = |tick| {
            let found = self.waiting.binary_search_by_key(&tick, |waiting| waiting.moment.tick);
            found.map_err(|_| DecodeError::MissingBaseline)
        };
        self.to_learn.clear();
        self.to_learn.resize(self.waiting.len(), false);
        self.next_older_baseline = None;
        let Some(baseline) = baseline else {
            return if learned.is_none() { Ok(()) } else { Err(DecodeError::MissingBaseline) };
        };
        self.next_older_baseline = match learned == Some(baseline) {
            true => self.older_baseline,
            false => self.waiting[position(baseline)?].baseline,
        };
        let len = self.next_older_baseline.map(|older| baseline.since(older).saturating_sub(1));
        self.mask.code(stream, len, self.depth_ticks).ok_or(DecodeError::Malformed)?;

        let mut masked = self.mask.ticks.iter_ones().map(|bit| baseline - (bit as u64 + 1));
        let mut next = Some(baseline);
        while let Some(tick) = next.filter(|&tick| Some(tick) > learned) {
            let at = position(tick)?;
            if self.to_learn.replace(at, true) {
                return Err(DecodeError::Malformed);
            }
            next = if self.mask.is_unbroken { self.waiting[at].previous } else { masked.next() };
        }
        Ok(())
    }

    /// Learns the chosen snapshots. Either [`confirm`](Self::confirm) or
    /// [`take_back`](Self::take_back) follows.
    pub fn learn(&mut self, layout: &Layout, store: &Store) -> Result<(), Malformed> {
        for at in self.to_learn.iter_ones() {
            self.baseline.model.learn(self.waiting[at].lesson.entries());
            self.waiting[at].teach(&mut self.baseline, (layout, store), |_| {});
            if self.baseline.weight > MAX_VIEW_WEIGHT {
                return Err(Malformed);
            }
        }
        Ok(())
    }

    pub fn take_back(&mut self, layout: &Layout, store: &mut Store) {
        if self.to_learn.any() {
            self.catch_up(layout, store);
            self.fallback.model.learn(self.unlearned.entries());
            self.unlearned.clear();
            self.baseline.clone_from(&self.fallback);
        }
    }

    /// Takes the datagram of `tick` for sound.
    pub fn confirm(
        &mut self,
        layout: &Layout,
        store: &mut Store,
        tick: Tick,
        baseline: Option<Tick>,
    ) {
        self.older_baseline = self.next_older_baseline;
        // The server had not learned these when it wrote this snapshot, and by then they were
        // behind its baseline or out of its history.
        let oldest = tick - self.depth_ticks;
        let is_dead =
            |old: &mut Decoded| Some(old.moment.tick) <= baseline || old.moment.tick < oldest;
        for at in 0.. {
            let Some(old) = self.waiting.pop_front_if(is_dead) else { break };
            match self.to_learn.get(at).is_some_and(|was_learned| *was_learned) {
                true => self.backlog.push(old),
                false => self.discard(old, store),
            }
        }
        if self.backlog.len() >= MAX_BACKLOG {
            self.catch_up(layout, store);
            if self.unlearned.len().iter().sum::<usize>() > MAX_UNLEARNED {
                self.fallback.model.clone_from(&self.baseline.model);
                self.unlearned.clear();
            }
        }
    }

    fn catch_up(&mut self, layout: &Layout, store: &mut Store) {
        for decoded in &self.backlog {
            self.unlearned.extend(&decoded.lesson, [0, 0], decoded.lesson.len());
            decoded.teach(&mut self.fallback, (layout, store), |stored| self.released.push(stored));
        }
        self.released.drain(..).for_each(|stored| store.free(stored));
        self.spare.append(&mut self.backlog);
    }

    /// Empty buffers for a snapshot.
    pub fn blank(&mut self) -> Decoded {
        let mut decoded = self.spare.pop().unwrap_or_default();
        decoded.records.clear();
        decoded.lesson.clear();
        decoded
    }

    /// Keeps a whole snapshot, newer than all before it, for the server to learn.
    pub fn keep(&mut self, decoded: Decoded) {
        self.waiting.push_back(decoded);
    }

    pub fn discard(&mut self, decoded: Decoded, store: &mut Store) {
        store.free_all(&decoded.records);
        self.spare.push(decoded);
    }
}
