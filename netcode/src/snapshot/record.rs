//! One record of a body: a removal, an entity's first state, or its next.

use super::baseline::Known;
use super::batch::{News, Record, Removal, weight_of};
use super::body::{Overrun, Walk};
use super::contexts::*;
use super::costs::Account;
use super::fields::State;
use super::model::NUMBER_CONTEXTS;
use super::template::Templates;
use crate::base::EntityId;
use crate::schema::{Audience, KindId};
use crate::wire::Direction;

impl<'a, D: Direction> Walk<'a, D> {
    pub fn looked_up(&mut self, index: u32, given: &Record, is_plain: bool) -> Result<(), Overrun> {
        self.record(index, self.baseline.find(index), given, is_plain)
    }

    #[inline(always)]
    pub fn record(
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
}
