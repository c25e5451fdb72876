//! The body of a snapshot. One walk writes and reads it.
//!
//! A *complete* body has all the news, and goes through the baseline's lively entities in order.
//! A *partial* body says which entities have no news, then lists records for as long as they fit.

use super::baseline::{Baseline, Known, Moment};
use super::batch::{Batch, News, Record, Removal, weight_of};
use super::costs::Account;
use super::fields::State;
use super::layout::Layout;
use super::model::{Channel, Context, NUMBER_CONTEXTS, SHARED_CONTEXTS};
use super::store::{Store, Stored};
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
const _: () = assert!(GENERATION + 4 * NUMBER_CONTEXTS <= SHARED_CONTEXTS);
/// The low bits of a kind that are coded adaptively.
const KIND_TREE_BITS: u32 = 6;

// Contexts of each kind.
const HAS_NEWS: Context = 0;
const IS_REMOVED: Context = 64;
const IS_REPLACED: Context = 128;
const IS_UNUSUAL: Context = 160;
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
        self.looked_up(index, given, is_plain)?;
        Ok(true)
    }

    /// Codes how many bits a listed index takes.
    pub fn index_bits(&mut self, highest: u32) -> u32 {
        let bits = u32::BITS - highest.leading_zeros();
        self.channel.stream.uniform(bits, EntityId::MAX_INDEX.ilog2() + 1)
    }

    fn looked_up(&mut self, index: u32, given: &Record, is_plain: bool) -> Result<(), Overrun> {
        self.record(index, self.baseline.find(index), given, is_plain)
    }

    #[inline(always)]
    fn record(
        &mut self,
        index: u32,
        known: Option<&'a Known>,
        given: &Record,
        is_plain: bool,
    ) -> Result<(), Overrun> {
        let (layout, baseline, state_at) = (self.layout, self.baseline, self.batch.quads.len());
        let mut given = Record { state_at: state_at as u32, ..*given };
        let mut given_kind = None;
        if let (Some(store), News::State { kind, access }) = (self.store, given.news) {
            self.batch.push_masked(store.get(given.stored).2, layout.kind(kind), access);
            given_kind = Some(kind);
        }
        let Some(known) = known.filter(|known| known.is_present) else {
            let context = STRANGER_IS_REMOVED + u32::from(known.is_some());
            return match self.channel.decide(context, given_kind.is_none()) {
                true => self.removal(index, known, &given),
                false => self.first_state(index, known, &given, is_plain),
            };
        };

        // Nearly always, the same entity has changed in the same fields as before.
        let (own, memory, mood) =
            (layout.kind(known.kind), baseline.memory(layout, known), mood(baseline, known));
        let is_same = (known.id, Some(known.kind)) == (given.id, given_kind) && !is_plain;
        let is_usual = !D::READS && is_same && !memory.any_wakes(&self.batch.quads[state_at..]);
        let any_wakes = self.channel.decide(own.contexts + IS_UNUSUAL + mood, !is_usual);
        if any_wakes {
            if self.channel.decide(own.contexts + IS_REMOVED + mood, given_kind.is_none()) {
                return self.removal(index, Some(known), &given);
            }
            if self.channel.decide(own.contexts + IS_REPLACED, !is_same) {
                return self.first_state(index, Some(known), &given, is_plain);
            }
        }
        if D::READS {
            self.batch.quads.extend_from_slice(memory.state);
            (given.id, given.news) =
                (known.id, News::State { kind: known.kind, access: Audience::Everyone });
        }
        self.channel.charge(Account::State(known.kind));
        let (clock, quads) = (self.moment.clock, &mut self.batch.quads[state_at..]);
        let (elapsed, state) = (
            self.moment.since(known.clock),
            State { kind: known.kind, plan: &own.plan, clock, quads },
        );
        state.code_change(&mut self.channel, memory, any_wakes, elapsed, known.interval);
        self.finish_record(given, own.weight)
    }

    fn removal(
        &mut self,
        index: u32,
        known: Option<&Known>,
        given: &Record,
    ) -> Result<(), Overrun> {
        let left_view = given.news == News::Removed(Removal::LeftView);
        let (generation, removal) = match self.channel.decide(LEFT_VIEW, left_view) {
            true => (self.generation(0, known, given), Removal::LeftView),
            false => (0, Removal::Destroyed),
        };
        let (id, news) = (EntityId::new(index, generation), News::Removed(removal));
        self.finish_record(Record { id, news, ..*given }, weight_of(0))
    }

    fn first_state(
        &mut self,
        index: u32,
        known: Option<&'a Known>,
        given: &Record,
        is_plain: bool,
    ) -> Result<(), Overrun> {
        let (given_kind, access) = match given.news {
            News::State { kind, access } => (kind, access),
            News::Removed(_) => (0, Audience::Everyone),
        };
        let id = EntityId::new(index, self.generation(1, known, given));
        let kind = self.kind(known, given_kind)?;
        self.channel.charge(Account::State(kind));

        let (layout, baseline, own) = (self.layout, self.baseline, self.layout.kind(kind));
        let zeros = &layout.zeros[..own.plan.quads.len()];
        if D::READS {
            self.batch.quads.extend_from_slice(zeros);
        }
        let (earlier, quads) = self.batch.quads.split_at_mut(given.state_at as usize);
        let state = State { kind, plan: &own.plan, clock: self.moment.clock, quads };
        if is_plain {
            state.code_plain(&mut self.channel);
        } else {
            let last = known.filter(|known| known.kind == kind);
            let templates = Templates {
                baseline,
                records: &self.batch.records,
                quads: earlier,
                kind,
                own: last.map(|known| baseline.memory(layout, known).state),
                zeros,
            };
            let choice = templates.code(&mut self.channel, own.contexts + TEMPLATE, state.quads);
            let (source, template) = choice.ok_or(Overrun)?;
            state.code_first(&mut self.channel, source, template);
        }
        self.finish_record(Record { id, news: News::State { kind, access }, ..*given }, own.weight)
    }

    #[inline(always)]
    fn finish_record(&mut self, record: Record, weight: usize) -> Result<(), Overrun> {
        self.batch.records.push(record);
        self.batch.weight += weight;
        if record.id.index() < EntityId::MAX_INDEX { self.check_room() } else { Err(Overrun) }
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

    #[inline(always)]
    fn check_room(&self) -> Result<(), Overrun> {
        let fits = self.channel.stream.len_bytes() <= self.max_bytes;
        if fits && self.batch.weight <= self.max_weight { Ok(()) } else { Err(Overrun) }
    }
}

/// One of 64 classes of how lively an entity has been.
#[inline(always)]
fn mood(baseline: &Baseline, known: &Known) -> u32 {
    let class = |count: u32| (2 * count.min(127) + 1).ilog2();
    let liveliness = match known.activity {
        0 => class(u32::from(known.states / 2)).min(3),
        activity if activity & 1 == 0 => 4 + u32::from(!activity.is_power_of_two()),
        activity => 6 + u32::from(activity & 6 == 6),
    };
    class(baseline.idle_lessons(known)) * 8 + liveliness
}
