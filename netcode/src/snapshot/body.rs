//! The body of a snapshot. One walk writes and reads it.
//!
//! A *complete* body has all the news, and goes through the baseline's entities in order.
//! A *partial* body says which entities have no news, then lists records for as long as they fit.

use super::baseline::{Baseline, Known, Moment};
use super::batch::{Batch, News, Record, Removal};
use super::costs::Account;
use super::fields::State;
use super::history::History;
use super::layout::Layout;
use super::model::{Channel, Context, NUMBER_CONTEXTS};
use super::template::Templates;
use crate::base::EntityId;
use crate::schema::{Audience, KindId};
use crate::wire::Direction;
use bitvec::vec::BitVec;

// Contexts that all kinds share.
const IS_BRIEF: Context = 0;
const IS_PARTIAL: Context = 1;
const MORE_LISTED: Context = 2;
const IS_NEXT_INDEX: Context = 3;
const IS_PLAIN: Context = 4;
const LEFT_VIEW: Context = 5;
const IS_SAME_KIND: Context = 6;
const STRANGER_IS_REMOVED: Context = 8;
const MORE_STRANGERS: Context = 12;
const KIND: Context = 16;
const TICKS_SINCE_PREVIOUS: Context = 80;
const INDEX_GAP: Context = TICKS_SINCE_PREVIOUS + NUMBER_CONTEXTS;
const GENERATION: Context = INDEX_GAP + 2 * NUMBER_CONTEXTS;
/// The low bits of a kind that are coded adaptively.
const KIND_TREE_BITS: u32 = 6;

// Contexts of each kind.
const HAS_NEWS: Context = 0;
const IS_REMOVED: Context = 64;
const IS_REPLACED: Context = 128;
const ANY_WAKES: Context = 160;
const TEMPLATE: Context = 224;

/// The body cannot go on: a writer is out of room, or a reader has met what no writer writes.
#[derive(Debug)]
pub(super) struct Overrun;

/// What a body starts with.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Preamble {
    /// Whether only the start of the lesson is to be learned.
    pub is_brief: bool,
    pub is_partial: bool,
    /// The distance to the snapshot that was sent before this one, or 0 if there is none in reach.
    pub ticks_since_previous: u32,
}

/// Buffers that outlive a walk, so that it does not allocate.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    given: Vec<u32>,
    found: Vec<u32>,
}

pub(super) struct Walk<'a, D> {
    pub channel: Channel<'a, D>,
    pub layout: &'a Layout,
    pub baseline: &'a Baseline,
    pub moment: Moment,
    /// Where a writer finds the states.
    pub history: Option<&'a History>,
    /// The records so far.
    pub batch: &'a mut Batch,
    pub scratch: &'a mut Scratch,
    pub max_bytes: usize,
    pub max_weight: usize,
}

/// What a reader passes in place of the record that it is about to find.
const UNKNOWN: Record =
    Record { id: EntityId::new(0, 0), news: News::Removed(Removal::Destroyed), words_at: 0 };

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
        let mut rest = due;
        for known in baseline.known.iter().filter(|known| known.is_present) {
            let index = known.id.index();
            rest = &rest[rest.iter().take_while(|record| record.id.index() < index).count()..];
            let given = rest.first().filter(|record| record.id.index() == index);
            let context =
                self.layout.kind(known.kind).contexts + HAS_NEWS + mood(self.baseline, known);
            if self.channel.decide(context, given.is_some()) {
                self.record(index, Some(known), given.unwrap_or(&UNKNOWN), false)?;
            }
        }

        let mut present = baseline.known.iter().filter(|known| known.is_present).peekable();
        let mut strangers = due.iter().filter(|record| {
            while present.next_if(|known| known.id.index() < record.id.index()).is_some() {}
            present.peek().is_none_or(|known| known.id.index() != record.id.index())
        });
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
            self.record(index, baseline.find(index), given, false)?;
            lowest = index + 1;
        }
        self.channel.charge(Account::Roster);
        self.check_room()
    }

    /// Codes the runs of the baseline's entities that have no news, as many as fit in `max_bytes`.
    /// `quiet` has a bit for each, and a reader passes them clear.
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
        self.record(index, self.baseline.find(index), given, is_plain)?;
        Ok(true)
    }

    /// Codes how many bits a listed index takes.
    pub fn index_bits(&mut self, highest: u32) -> u32 {
        let bits = u32::BITS - highest.leading_zeros();
        self.channel.stream.uniform(bits, EntityId::MAX_INDEX.ilog2() + 1)
    }

    fn record(
        &mut self,
        index: u32,
        known: Option<&'a Known>,
        given: &Record,
        is_plain: bool,
    ) -> Result<(), Overrun> {
        if index >= EntityId::MAX_INDEX {
            return Err(Overrun);
        }
        let (given_kind, access) = match given.news {
            News::State { kind, access } => (Some(kind), access),
            News::Removed(_) => (None, Audience::Everyone),
        };
        let present = known.filter(|known| known.is_present);
        let context = match present {
            Some(known) => {
                self.layout.kind(known.kind).contexts + IS_REMOVED + mood(self.baseline, known)
            }
            None => STRANGER_IS_REMOVED + u32::from(known.is_some()),
        };
        let words_at = self.batch.words.len() as u32;
        if self.channel.decide(context, given_kind.is_none()) {
            let left_view = given.news == News::Removed(Removal::LeftView);
            let (generation, removal) = match self.channel.decide(LEFT_VIEW, left_view) {
                true => (self.generation(0, known, given), Removal::LeftView),
                false => (0, Removal::Destroyed),
            };
            let (id, news) = (EntityId::new(index, generation), News::Removed(removal));
            self.batch.records.push(Record { id, news, words_at });
            return self.check_room();
        }

        let continued = present.filter(|known| {
            let is_replaced = (known.id, Some(known.kind)) != (given.id, given_kind);
            !self.channel.decide(self.layout.kind(known.kind).contexts + IS_REPLACED, is_replaced)
        });
        let (id, kind) = match continued {
            Some(known) => (known.id, known.kind),
            None => {
                let id = EntityId::new(index, self.generation(1, known, given));
                (id, self.kind(known, given_kind.unwrap_or(0))?)
            }
        };
        self.channel.charge(Account::Roster);
        self.state(id, kind, access, known, is_plain)?;
        self.batch.records.push(Record { id, news: News::State { kind, access }, words_at });
        self.check_room()
    }

    fn state(
        &mut self,
        id: EntityId,
        kind: KindId,
        access: Audience,
        known: Option<&'a Known>,
        is_plain: bool,
    ) -> Result<(), Overrun> {
        let (layout, baseline, channel) =
            (self.layout.kind(kind), self.baseline, &mut self.channel);
        let (plan, clock, zeros) =
            (&layout.plan, self.moment.clock, &self.layout.zeros[..layout.len()]);
        let Scratch { given, found } = &mut *self.scratch;
        let given = match self.history.and_then(|history| history.get(id, self.moment.tick)) {
            Some((_, words)) => {
                given.clear();
                given.extend(layout.masked(words, access));
                given
            }
            None => zeros,
        };
        let known = known.filter(|known| known.kind == kind);
        match known {
            _ if is_plain => {
                zeros.clone_into(found);
                State { kind, plan, clock, given, found }.code_plain(channel);
            }
            Some(known) if known.is_present && known.id == id => {
                let (memory, elapsed) = (baseline.memory(known), self.moment.since(known.learned));
                let context = layout.contexts + ANY_WAKES + mood(baseline, known);
                memory.words.clone_into(found);
                State { kind, plan, clock, given, found }.code_change(
                    channel,
                    context,
                    memory,
                    elapsed,
                    known.interval,
                );
            }
            _ => {
                let own = known.map(|known| baseline.memory(known).words);
                let templates = Templates { baseline, batch: self.batch, kind, own, zeros };
                let (source, words) =
                    templates.code(channel, layout.contexts + TEMPLATE, given).ok_or(Overrun)?;
                words.clone_into(found);
                State { kind, plan, clock, given, found }.code_first(channel, source);
            }
        }
        self.batch.words.extend_from_slice(found);
        Ok(())
    }

    fn generation(&mut self, purpose: u32, known: Option<&Known>, given: &Record) -> u32 {
        let last = known.map_or(0, |known| known.id.generation());
        let contexts = GENERATION + (purpose * 2 + u32::from(known.is_some())) * NUMBER_CONTEXTS;
        last.wrapping_add(self.channel.number(contexts, given.id.generation().wrapping_sub(last)))
    }

    fn kind(&mut self, known: Option<&Known>, given: KindId) -> Result<KindId, Overrun> {
        if let Some(known) = known
            && self.channel.decide(IS_SAME_KIND, known.kind == given)
        {
            return Ok(known.kind);
        }
        let count = self.layout.kinds.len();
        let bits = count.next_power_of_two().ilog2();
        let tree_bits = bits.min(KIND_TREE_BITS);
        let low = self.channel.tree(KIND, given.into(), tree_bits);
        let high = self.channel.stream.raw(u64::from(given) >> tree_bits, bits - tree_bits) as u32;
        let kind = high << tree_bits | low;
        if (kind as usize) < count { Ok(kind as KindId) } else { Err(Overrun) }
    }

    fn check_room(&self) -> Result<(), Overrun> {
        let fits = self.channel.stream.len_bytes() <= self.max_bytes;
        if fits && self.batch.weight() <= self.max_weight { Ok(()) } else { Err(Overrun) }
    }
}

/// One of 64 classes of how lively an entity has been.
fn mood(baseline: &Baseline, known: &Known) -> u32 {
    let class = |ticks: u64| (u64::BITS - ticks.leading_zeros()).min(7);
    let idle = baseline.tick().unwrap_or_default().since(known.learned.tick);
    let liveliness = match (known.activity, known.states) {
        (0, states) => class(u64::from(states / 2)).min(3),
        (activity, _) if activity & 1 == 0 => 4 + u32::from(activity.count_ones() > 1),
        (activity, _) => 6 + u32::from(activity & 6 == 6),
    };
    class(idle) * 8 + liveliness
}
