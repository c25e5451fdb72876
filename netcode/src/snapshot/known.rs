//! What a baseline has learned of one entity.

use super::fields::REFERENCES;
use super::record::{Form, Record};
use super::store::Stored;
use crate::base::{EntityId, Tick};
use crate::schema::{Audience, KindId};

/// The bits of a distance between two learned states. The highest value stands for all beyond.
pub(super) const GAP_BITS: u32 = 16;
pub(super) const LONG_AGO: u64 = (1 << GAP_BITS) - 1;

/// What has been learned of one index.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Known {
    pub id: EntityId,
    /// The snapshot of its last state.
    pub tick: Tick,
    /// Its last states, newest first, and the ticks from each to the one before, or 0 for no more.
    pub states: [Stored; REFERENCES],
    pub gaps: u64,
    pub kind: KindId,
    /// The lesson of its last news, and from that one back, a bit for each that had any.
    pub lesson: u16,
    pub news: u8,
    pub access: Audience,
    /// Otherwise it has been removed, and is only a guess at what may appear here next.
    pub is_present: bool,
    /// Whether it has had more than its first state, which much of a world never does.
    pub has_changed: bool,
}

impl Known {
    #[inline]
    pub fn index(&self) -> u32 {
        self.id.index()
    }

    /// Whether the record is a later state of what is known.
    #[inline]
    pub fn goes_on_in(&self, record: &Record) -> bool {
        (self.id, self.kind, self.access) == (record.id, record.kind, record.access)
            && self.is_present
            && record.is_state()
    }

    #[inline]
    pub fn gap(&self, later: usize) -> u64 {
        self.gaps >> (later as u32 * GAP_BITS) & LONG_AGO
    }

    pub fn held_states(&self) -> impl Iterator<Item = Stored> {
        let earlier = (0..REFERENCES - 1).take_while(|&later| self.gap(later) > 0).count();
        self.states.into_iter().take(1 + earlier)
    }

    #[inline(always)]
    pub fn push(
        &mut self,
        tick: Tick,
        lesson: u16,
        record: &Record,
        release: &mut impl FnMut(Stored),
    ) {
        if self.gap(REFERENCES - 2) > 0 {
            release(self.states[REFERENCES - 1]);
        }
        self.states = std::array::from_fn(|at| match at {
            0 => record.stored,
            _ => self.states[at - 1],
        });
        let gaps = self.gaps << GAP_BITS | tick.since(self.tick).min(LONG_AGO);
        self.gaps = gaps & (u64::MAX >> GAP_BITS);
        self.news = (u32::from(self.news) << lesson.wrapping_sub(self.lesson).min(8)) as u8 | 1;
        self.has_changed |= record.form != Form::First;
        (self.tick, self.lesson) = (tick, lesson);
    }
}

const _: () = assert!(REFERENCES as u32 * GAP_BITS == u64::BITS);
