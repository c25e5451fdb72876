//! Codes how far a number is from its forecast, as one symbol and some raw bits.
//!
//! A miss is folded so that the likelier direction comes first. The low bits, which the forecast
//! expects to be noise, go raw. The symbol gives the width of the rest, or one of a few *marks*.

use super::forecast::Forecast;
use super::plan::{QuadPlan, Style};
use super::predictor::Predictor;
use super::quad::{MANTISSA_BITS, Quad, all, mask, pick, round, to_float};
use crate::snapshot::model::{Channel, Context, NUMBER_CONTEXTS};
use crate::wire::{Direction, SymbolModel};
use std::hint::select_unpredictable;
use wide::bytemuck::cast;
use wide::f32x4;

/// The miss is too wide for a symbol of its own.
const FAR: u32 = 12;
/// The number is not near the forecast in a way that its style knows of.
pub const OTHERWISE: u32 = 13;
pub const ZERO: u32 = 14;
pub const UNCHANGED: u32 = 15;

/// For each symbol, the least miss that it stands for and the bits that give the rest.
const CLASSES: [(u32, u32); 16] = {
    let (mut classes, mut class) = ([(0, 0); 16], 2);
    classes[1] = (1, 0);
    while class <= FAR {
        classes[class as usize] = ((1 << (class - 2)) + 1, class - 2);
        class += 1;
    }
    classes
};

const LEAST_FAR: u32 = CLASSES[FAR as usize].0;
/// The symbol of each miss up to that.
static CLASS_OF: [u8; LEAST_FAR as usize + 1] = {
    let (mut classes, mut miss) = ([0; LEAST_FAR as usize + 1], 1);
    while miss < classes.len() {
        classes[miss] = (4 * miss - 1).ilog2() as u8;
        miss += 1;
    }
    classes
};

/// Expected sizes of a miss that have contexts of their own; the last is for no expectation.
const SCALES: u32 = 8;
/// How many of an expected miss's highest bits are left to the symbol.
const MODELLED_BITS: u32 = 4;
/// Whether the field woke, has rested, or changed last time with or without a trend.
const MODES: u32 = 4;
/// How the entity's last number turned out: unchanged, close, as expected, or far off.
const OUTCOMES: u32 = 4;
const STARTLED: u32 = OUTCOMES - 1;
pub const FORM_CONTEXTS: u32 = MODES * SCALES * OUTCOMES;
/// What [`Numbers::code`] takes among a field's contexts for bits.
pub const FAR_CONTEXTS: u32 = NUMBER_CONTEXTS;

/// By scale and symbol.
const OUTCOME: [[u8; 16]; SCALES as usize] = {
    let (mut outcomes, mut at) = ([[0; 16]; SCALES as usize], 0);
    while at < SCALES * 16 {
        let (scale, symbol) = (at / 16, at % 16);
        let expected = if scale > MODELLED_BITS { MODELLED_BITS + 2 } else { scale + 1 };
        outcomes[scale as usize][symbol as usize] = match symbol {
            UNCHANGED => 0,
            _ if symbol < expected => 1,
            _ if symbol < expected + 2 => 2,
            _ => STARTLED as u8,
        };
        at += 1;
    }
    outcomes
};

/// The contexts for symbols that one field takes.
pub fn contexts(style: Style, bits: u32) -> u32 {
    match style {
        Style::Float => 2 * FORM_CONTEXTS,
        Style::Discrete if bits == 1 => 0,
        Style::Discrete => MODES * SCALES,
        Style::Timestamp | Style::Measure => FORM_CONTEXTS,
    }
}

/// The size of miss to expect of a field about which nothing is known.
pub fn blind_spread(style: Style, bits: u32) -> f32 {
    match style {
        Style::Measure => (1 << bits.saturating_sub(8).clamp(3, 10)) as f32,
        Style::Float => 32.0,
        Style::Timestamp | Style::Discrete => 8.0,
    }
}

/// A forecast in whole steps, ready for coding.
pub struct Aim {
    pub guess: Quad,
    /// The lanes whose forecast is above the guess.
    leans_up: Quad,
    raw_bits: Quad,
    /// The mode, and below it the scale.
    class: Quad,
}

impl Aim {
    /// `forecast.shift` counts from `from`.
    #[inline(always)]
    pub fn new(plan: &QuadPlan, predictor: &Predictor, from: Quad, forecast: Forecast) -> Self {
        let Forecast { shift, spread } = forecast;
        let steps = round(shift);
        let is_blind = mask(spread.simd_eq(f32x4::ZERO));
        let level = |spread: f32x4, least: u32, most: u32| {
            let power = |exponent: u32| f32::from_bits((125 + exponent) << MANTISSA_BITS);
            let bounded = spread.fast_max(all(power(least))).fast_min(all(power(most)));
            (bounded.to_bits() >> MANTISSA_BITS) - Quad::splat(125 + least)
        };
        let scale = level(spread, 0, SCALES - 2) | is_blind & Quad::splat(SCALES - 1);
        let raw_bits = level(pick(is_blind, plan.blind_spread, spread), MODELLED_BITS + 1, 25);
        // Each mask is -1 where it is set.
        let is_moving = mask(shift.abs().simd_gt(spread.fast_max(all(1.0))));
        let rests = predictor.rests();
        let mode = Quad::splat(2) + predictor.is_asleep() + rests - (is_moving & !rests);
        Self {
            guess: from + steps,
            leans_up: mask(shift.simd_ge(to_float(steps))),
            raw_bits,
            class: (mode << SCALES.ilog2()) + scale,
        }
    }

    /// Folds the misses of `counts`, for a writer.
    #[inline(always)]
    pub fn misses(&self, plan: &QuadPlan, counts: Quad) -> Quad {
        let miss = (plan.distance(self.guess, counts) ^ self.leans_up) - self.leans_up;
        (miss << 1u32) ^ cast::<_, Quad>(miss.cast_signed() >> 31u32)
    }

    /// The count that a folded miss stands for, for a reader.
    #[inline(always)]
    pub fn count(&self, lane: usize, folded: u32) -> u32 {
        let (miss, flip) =
            (folded >> 1 ^ (folded & 1).wrapping_neg(), self.leans_up.as_array()[lane]);
        self.guess.as_array()[lane].wrapping_add((miss ^ flip).wrapping_sub(flip))
    }

    /// The context of a lane among its field's first `MODES * SCALES`.
    #[inline(always)]
    pub fn class(&self, lane: usize) -> Context {
        self.class.as_array()[lane]
    }
}

/// What a writer has to say about each lane: a mark or, where that is zero, a folded miss.
#[derive(Clone, Copy)]
pub struct Given {
    pub marks: Quad,
    pub misses: Quad,
}

/// The marks that every style has.
#[inline(always)]
pub fn marks(last: Quad, given: Quad) -> Quad {
    given.simd_eq(last) & Quad::splat(UNCHANGED) | given.simd_eq(Quad::ZERO) & Quad::splat(ZERO)
}

/// Codes the numbers of one entity. A miss in one number makes a miss in the next more likely.
pub struct Numbers<'a, 'b, D> {
    pub channel: &'a mut Channel<'b, D>,
    outcome: u32,
}

impl<'a, 'b, D: Direction> Numbers<'a, 'b, D> {
    pub fn new(channel: &'a mut Channel<'b, D>) -> Self {
        Self { channel, outcome: 1 }
    }

    /// Whether the last number missed by far more than expected.
    pub fn is_startled(&self) -> bool {
        self.outcome == STARTLED
    }

    /// The context of a lane among its field's first `FORM_CONTEXTS`.
    #[inline(always)]
    pub fn context(&self, aim: &Aim, lane: usize) -> Context {
        aim.class(lane) * OUTCOMES + self.outcome
    }

    /// Codes one lane. Returns its symbol and, unless that is a mark, its folded miss.
    #[inline(always)]
    pub fn code(
        &mut self,
        plan: &QuadPlan,
        aim: &Aim,
        lane: usize,
        context: Context,
        given: &Given,
    ) -> (u32, u32) {
        let (mark, miss) = (given.marks.as_array()[lane], given.misses.as_array()[lane]);
        let low_bits = aim.raw_bits.as_array()[lane];
        let class = CLASS_OF[(miss >> low_bits).min(LEAST_FAR) as usize].into();
        let symbol = select_unpredictable(mark == 0, class, mark);
        let symbol = self.channel.choose(plan.odds.as_array()[lane] + context, symbol)
            % SymbolModel::SYMBOLS;
        self.outcome = OUTCOME[(aim.class(lane) % SCALES) as usize][symbol as usize].into();

        let (least, high_bits) = CLASSES[symbol as usize];
        let (mut least, bits) = (least << low_bits, high_bits + low_bits);
        if symbol == FAR {
            let laps = miss.wrapping_sub(least) >> bits;
            least = least.wrapping_add(self.channel.number(plan.chances[lane], laps) << bits);
        }
        let bits = select_unpredictable(symbol <= FAR, bits, 0);
        let rest = self.channel.stream.raw(miss.wrapping_sub(least).into(), bits) as u32;
        (symbol, least.wrapping_add(rest))
    }
}
