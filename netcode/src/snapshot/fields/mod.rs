//! Codes one entity's fields against its last learned states, four at a time.
//!
//! Fields that have not changed among those are *asleep*, and share one flag. A number that is awake is
//! coded as its distance from a forecast.

mod change;
mod discrete;
mod floats;
mod forecast;
mod numbers;
mod plan;
mod predictor;
mod quad;

pub(super) use plan::KindPlan;
pub(super) use predictor::{REFERENCES, References};
pub(super) use quad::{LANES, Quad};

use super::costs::Account;
use super::model::{Channel, Context, NUMBER_CONTEXTS};
use super::template::Source;
use crate::schema::KindId;
use crate::wire::Direction;
use floats::Floats;
use forecast::Forecast;
use numbers::{Aim, FAR_CONTEXTS, Given, Numbers, OTHERWISE, UNCHANGED, ZERO, marks};
use plan::{QuadPlan, Style};
use predictor::Predictor;
use quad::{differing, members};

// Each field's contexts for bits. Those of far misses come first.
const CHANGES: Context = FAR_CONTEXTS;
const DETOUR: Context = CHANGES;
const TINY_EXPONENT: Context = DETOUR + 16;
const CHANCES_PER_FIELD: u32 = CHANGES + 112;
const _: () = assert!(TINY_EXPONENT + NUMBER_CONTEXTS <= CHANCES_PER_FIELD);

// What a hashed context for symbols is for. A field's first context for bits tells whose it is.
const NAMES: u32 = 0;
const DIFFERS_FROM_TEMPLATE: u32 = 1;
const WAKES: u32 = 2;
const NEXT_TO_WAKE: u32 = 3;

/// One state on its way through a channel.
pub(super) struct State<'a> {
    pub kind: KindId,
    pub plan: &'a KindPlan,
    pub clock: u64,
    /// A writer's is the state. A reader's starts as what the state is coded against, and ends as
    /// the state.
    pub quads: &'a mut [Quad],
}

/// One quad on its way through a channel.
#[derive(Clone, Copy)]
struct Turn<'a> {
    kind: KindId,
    plan: &'a QuadPlan,
    predictor: &'a Predictor,
    last: &'a Quad,
    given: Quad,
}

impl State<'_> {
    /// Codes the first state of an entity against a template.
    pub fn code_first<D: Direction>(
        self,
        channel: &mut Channel<D>,
        source: Source,
        template: &[Quad],
    ) {
        let Self { kind, plan, clock, quads } = self;
        if D::READS {
            quads.copy_from_slice(template);
        }
        let (mut numbers, predictor) = (Numbers::new(channel), &Predictor::default());
        // Which fields differ so far tells much about what sort of thing this is.
        let mut run = 0;
        for ((plan, last), quad) in plan.quads.iter().zip(template).zip(quads) {
            let purpose = plan.chances[0] + DIFFERS_FROM_TEMPLATE;
            let origin = differing(*last, Quad::ZERO) << 2 | source as u32;
            let (detailed, broad) = (
                numbers.channel.hashed(purpose, (run + 1) << 6 | origin),
                numbers.channel.hashed(purpose, origin),
            );
            let lanes = numbers.channel.choose_blended(detailed, broad, differing(*last, *quad));
            run = (run << LANES | lanes) & 0xFF;
            numbers.channel.charge(Account::Shared(kind));
            let (turn, lanes) =
                (Turn { kind, plan, predictor, last, given: *quad }, lanes & plan.lanes);
            if plan.style == Style::Discrete {
                for lane in members(lanes) {
                    let word = turn.code_discrete(numbers.channel, lane, None);
                    turn.finish(&mut numbers, lane, word, quad);
                }
            } else if lanes != 0 {
                turn.code(&mut numbers, lanes, clock, Forecast::BLIND, quad);
            }
        }
    }

    /// Codes a state as its bare words, at a size that does not depend on the model.
    pub fn code_plain<D: Direction>(self, channel: &mut Channel<D>) {
        for (plan, quad) in self.plan.quads.iter().zip(self.quads) {
            *quad &= plan.width;
            for lane in members(plan.lanes) {
                let word = &mut quad.as_mut_array()[lane];
                *word = channel.stream.raw((*word).into(), plan.bits[lane].into()) as u32;
                channel.charge(Account::Field {
                    kind: self.kind,
                    field: plan.fields[lane],
                    changed: true,
                });
            }
        }
    }
}

impl Turn<'_> {
    /// Codes these lanes of numbers. A reader puts their words into `found`.
    #[inline(always)]
    fn code<D: Direction>(
        &self,
        numbers: &mut Numbers<D>,
        lanes: u32,
        clock: u64,
        forecast: Forecast,
        found: &mut Quad,
    ) {
        let Self { plan, predictor, last: &last, given, .. } = *self;
        if plan.style == Style::Float {
            let floats = Floats::new(plan, predictor, forecast, last, given);
            for lane in members(lanes) {
                let word = floats.code(numbers, lane);
                self.finish(numbers, lane, word, found);
            }
        } else {
            let aim = if plan.style == Style::Timestamp {
                let lead = Forecast { shift: predictor.trend, spread: predictor.plain_error };
                Aim::new(plan, predictor, Quad::splat(clock as u32), lead)
            } else {
                Aim::new(plan, predictor, last, forecast)
            };
            let given = Given { marks: marks(last, given), misses: aim.misses(plan, given) };
            for lane in members(lanes) {
                let coded = numbers.code(plan, &aim, lane, numbers.context(&aim, lane), &given);
                self.finish(numbers, lane, self.word(&aim, lane, coded), found);
            }
        }
    }

    /// The word that a symbol and a miss stand for.
    #[inline(always)]
    fn word(&self, aim: &Aim, lane: usize, (symbol, miss): (u32, u32)) -> u32 {
        const { assert!(ZERO == OTHERWISE + 1 && UNCHANGED == OTHERWISE + 2) };
        let [other, last] = [&self.predictor.other, self.last].map(|quad| quad.as_array()[lane]);
        [aim.count(lane, miss), other, 0, last][symbol.saturating_sub(OTHERWISE - 1) as usize % 4]
    }

    #[inline(always)]
    fn finish<D: Direction>(
        &self,
        numbers: &mut Numbers<D>,
        lane: usize,
        word: u32,
        found: &mut Quad,
    ) {
        if D::READS {
            found.as_mut_array()[lane] = word & self.plan.width.as_array()[lane];
        } else if numbers.channel.charges.is_some() {
            let changed = self.given.as_array()[lane] != self.last.as_array()[lane];
            let (kind, field) = (self.kind, self.plan.fields[lane]);
            numbers.channel.charge(Account::Field { kind, field, changed });
        }
    }
}
