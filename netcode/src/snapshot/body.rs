//! The body of a snapshot. One walk writes and reads it.
//!
//! A *complete* body has all the news, and goes through the baseline's lively entities in order.
//! A *partial* body says which entities have no news, then lists records for as long as they fit.

use super::baseline::{Baseline, Moment};
use super::batch::{Batch, News, Record, Removal};
use super::contexts::*;
use super::costs::Account;
use super::layout::Layout;
use super::model::{Channel, NUMBER_CONTEXTS};
use super::store::{Store, Stored};
use crate::base::EntityId;
use crate::wire::Direction;
use bitvec::vec::BitVec;

/// The body cannot go on: a writer is out of room, or a reader has met what no writer writes.
#[derive(Debug)]
pub(super) struct Overrun;

/// What a body starts with.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Preamble {
    /// Whether only a little of the lesson is to be learned.
    pub is_brief: bool,
    pub is_partial: bool,
    /// The distance to the snapshot that was sent before this one, or 0 if there is none in reach.
    pub ticks_since_previous: u32,
}

pub(super) struct Walk<'a, D> {
    pub channel: Channel<'a, D>,
    pub layout: &'a Layout,
    pub baseline: &'a Baseline,
    pub moment: Moment,
    /// Where a writer finds the states.
    pub store: Option<&'a Store>,
    /// The records so far.
    pub batch: &'a mut Batch,
    pub max_bytes: usize,
    pub max_weight: usize,
}

/// What a reader passes in place of the record that it is about to find.
const UNKNOWN: Record = Record {
    id: EntityId::new(0, 0),
    news: News::Removed(Removal::Destroyed),
    stored: Stored::NOWHERE,
    state_at: 0,
};

impl<'a, D: Direction> Walk<'a, D> {
    pub fn preamble(&mut self, given: Preamble) -> Preamble {
        let channel = &mut self.channel;
        let found = Preamble {
            is_brief: channel.decide(IS_BRIEF, given.is_brief),
            is_partial: channel.decide(IS_PARTIAL, given.is_partial),
            ticks_since_previous: channel.number(TICKS_SINCE_PREVIOUS, given.ticks_since_previous),
        };
        channel.charge(Account::Header);
        found
    }

    /// Codes all of `due`, which is sorted. A reader passes none.
    pub fn complete(&mut self, due: &[Record]) -> Result<(), Overrun> {
        let baseline = self.baseline;
        let (mut rest, mut coded) = (due, 0);
        for &place in &baseline.lively {
            let (index, known) = (place.index, baseline.known(place));
            rest = &rest[rest.iter().take_while(|record| record.id.index() < index).count()..];
            let given = rest.first().filter(|record| record.id.index() == index);
            let context = self.layout.kind(known.kind).contexts + HAS_NEWS + mood(baseline, known);
            if self.channel.decide(context, given.is_some()) {
                self.record(index, Some(known), given.unwrap_or(&UNKNOWN), false)?;
                (rest, coded) = (rest.get(1..).unwrap_or_default(), coded + 1);
            }
        }

        let mut lively = baseline.lively.iter().peekable();
        let strangers = due.iter().filter(|record| {
            while lively.next_if(|place| place.index < record.id.index()).is_some() {}
            lively.peek().is_none_or(|place| place.index != record.id.index())
        });
        let mut strangers = strangers.take(due.len().saturating_sub(coded));
        let mut lowest = 0u32;
        for count in 0.. {
            let given = strangers.next();
            if !self.channel.decide(MORE_STRANGERS + count.min(3), given.is_some()) {
                break;
            }
            let given = given.unwrap_or(&UNKNOWN);
            let contexts = INDEX_GAP + count.min(1) * NUMBER_CONTEXTS;
            let gap = self.channel.number(contexts, given.id.index().wrapping_sub(lowest));
            let index = lowest.saturating_add(gap);
            self.looked_up(index, given, false)?;
            lowest = index + 1;
        }
        self.channel.charge(Account::Roster);
        self.check_room()
    }

    /// Codes the runs of the baseline's entities that have no news, as many as fit in `max_bytes`.
    /// `quiet` has a bit for each, and a reader passes them clear. It is left as a reader finds it.
    pub fn quiet_runs(&mut self, quiet: &mut BitVec, max_bytes: usize) -> Result<(), Overrun> {
        let stream = &mut self.channel.stream;
        let mut at = 0;
        loop {
            let (mut skipped, mut len) = (None, 1);
            if !D::READS && stream.len_bytes() < max_bytes {
                skipped = quiet[at..].first_one();
                len = skipped.map_or(1, |skipped| quiet[at + skipped..].leading_ones());
            }
            if !stream.even(skipped.is_some()) {
                quiet[at..].fill(false);
                self.channel.charge(Account::Roster);
                return Ok(());
            }
            let start = stream.unsigned(skipped.unwrap_or(0) as u64).saturating_add(at as u64);
            let end = start.saturating_add(stream.unsigned(len as u64 - 1)).saturating_add(1);
            if end > quiet.len() as u64 {
                return Err(Overrun);
            }
            at = end as usize;
            quiet[start as usize..at].fill(true);
        }
    }

    /// Codes the next record of a partial body, or its end, and says whether it was a record.
    ///
    /// A plain record holds its words as they are, so its size does not depend on the model.
    pub fn listed(
        &mut self,
        given: Option<&Record>,
        index_bits: u32,
        is_plain: bool,
    ) -> Result<bool, Overrun> {
        if !self.channel.decide_bounded(MORE_LISTED, given.is_some()) {
            self.channel.charge(Account::Roster);
            return Ok(false);
        }
        let given = given.unwrap_or(&UNKNOWN);
        let next = self.batch.records.last().map_or(0, |record| record.id.index() + 1);
        let index = match self.channel.decide_bounded(IS_NEXT_INDEX, given.id.index() == next) {
            true => next,
            false => self.channel.stream.raw(given.id.index().into(), index_bits) as u32,
        };
        let is_plain = self.channel.decide(IS_PLAIN, is_plain);
        self.looked_up(index, given, is_plain)?;
        Ok(true)
    }

    /// Codes how many bits a listed index takes.
    pub fn index_bits(&mut self, highest: u32) -> u32 {
        let bits = u32::BITS - highest.leading_zeros();
        self.channel.stream.uniform(bits, EntityId::MAX_INDEX.ilog2() + 1)
    }

    #[inline(always)]
    pub fn check_room(&self) -> Result<(), Overrun> {
        let fits = self.channel.stream.len_bytes() <= self.max_bytes;
        if fits && self.batch.weight <= self.max_weight { Ok(()) } else { Err(Overrun) }
    }
}
