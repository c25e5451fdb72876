//! Codes one entity's fields against what is remembered of it.
//!
//! Fields that have not changed lately are *asleep*, and share one flag. Each field that is awake
//! has a flag of its own, and a value that changed is coded as its distance from a forecast.

mod change;
mod floats;
mod forecast;
mod habit;
mod numbers;
mod plan;
mod sets;

pub(super) use habit::{Habit, Memory};
pub(super) use plan::KindPlan;

use super::costs::Account;
use super::model::{Channel, Context, hashed};
use super::template::Source;
use crate::schema::KindId;
use crate::wire::Direction;
use forecast::Forecast;
use numbers::Numbers;
use plan::{FieldPlan, Style};

// Contexts of each field.
const WAKES: Context = 0;
const DIFFERS_FROM_TEMPLATE: Context = 8;
const IS_OTHER: Context = 24;
const IS_ZERO: Context = 28;
const CHANGES: Context = 32;
const MISSES: Context = CHANGES + 96;
const SYMBOL_FIELD_CONTEXTS: u32 = MISSES + numbers::PLAIN_CONTEXTS;
const NUMBER_FIELD_CONTEXTS: u32 = MISSES + floats::FLOAT_CONTEXTS;

/// One state on its way through a channel.
pub(super) struct State<'a> {
    pub kind: KindId,
    pub plan: &'a KindPlan,
    pub clock: u64,
    /// The state to write. A reader passes anything of the right length.
    pub given: &'a [u32],
    /// Starts as what the state is coded against, and ends as the state.
    pub found: &'a mut [u32],
}

impl State<'_> {
    /// Codes the first state of an entity against a template.
    pub fn code_first<D: Direction>(mut self, channel: &mut Channel<D>, source: Source) {
        channel.charge(Account::State(self.kind));
        let mut numbers = Numbers::new(channel);
        // Which fields differ so far tells much about what sort of thing this is.
        let mut run = 0;
        for at in self.plan.sent_fields() {
            let (field, last) = (&self.plan.fields[at], self.found[at]);
            let contexts = field.contexts + DIFFERS_FROM_TEMPLATE;
            let origin = u32::from(last == 0) | (source as u32) << 1;
            let broad = contexts + (run & 3) + 4 * origin.min(2 + (origin & 1));
            let detailed = hashed(contexts, (run & 0xFFF) << 3 | origin);
            let changed = numbers.channel.decide_blended(detailed, broad, self.given[at] != last);
            run = run << 1 | u32::from(changed);
            if changed {
                self.code_word(&mut numbers, at, &Habit::default(), Forecast::BLIND);
            }
            numbers.channel.charge(Account::Field { kind: self.kind, field: at as u16, changed });
        }
    }

    /// Codes a state as its bare words, at a size that does not depend on the model.
    pub fn code_plain<D: Direction>(self, channel: &mut Channel<D>) {
        let Self { kind, plan, given, found, .. } = self;
        channel.charge(Account::State(kind));
        for at in plan.sent_fields() {
            found[at] = channel.stream.raw(given[at].into(), plan.fields[at].bits) as u32;
            channel.charge(Account::Field { kind, field: at as u16, changed: true });
        }
    }

    /// Codes a word that differs from the one that `found` holds.
    #[inline(always)]
    fn code_word<D: Direction>(
        &mut self,
        numbers: &mut Numbers<D>,
        at: usize,
        habit: &Habit,
        forecast: Forecast,
    ) {
        let (field, last, given) = (&self.plan.fields[at], self.found[at], self.given[at]);
        let word = match field.style {
            Style::Float => numbers.float(field, last, habit.other, forecast, given),
            Style::Measure => {
                numbers.integer(field.contexts + MISSES, field.bits, last, forecast, given)
            }
            _ => code_discrete(numbers, field, habit, self.clock, last, forecast, given),
        };
        self.found[at] = field.wrap(word);
    }
}

/// Codes a symbol, an integer or a timestamp. These return to zero or to an earlier value far more
/// often than to anything near it.
fn code_discrete<D: Direction>(
    numbers: &mut Numbers<D>,
    field: &FieldPlan,
    habit: &Habit,
    clock: u64,
    last: u32,
    forecast: Forecast,
    given: u32,
) -> u32 {
    let (contexts, misses) = (field.contexts, field.contexts + MISSES);
    let is_steady = habit.activity & 7 == 7;
    let is_counting = is_steady && habit.trend_error <= habit.plain_error;
    let state = u32::from(is_steady) + 2 * u32::from(forecast.spread.is_none());
    let channel = &mut *numbers.channel;
    match field.style {
        _ if field.bits == 1 => last ^ 1,
        Style::Symbol if !is_counting => channel.symbol(contexts, last, given, field.bits),
        _ if last != 0 && channel.decide(contexts + IS_ZERO + state, given == 0) => 0,
        Style::Timestamp => {
            let forecast = Forecast { shift: habit.trend, ..forecast };
            numbers.integer(misses, field.bits, clock as u32, forecast, given)
        }
        _ if habit.other != 0
            && channel.decide(contexts + IS_OTHER + state, given == habit.other) =>
        {
            habit.other
        }
        _ => Numbers::new(channel).integer(misses, field.bits, last, forecast, given),
    }
}
