//! Codes how far a number is from its forecast.

use super::forecast::Forecast;
use crate::snapshot::model::{Channel, Context};
use crate::wire::Direction;

/// Expected sizes of a miss that have contexts of their own; the last is for no expectation.
const SCALES: u32 = 8;
/// The scale of a number that is expected to stay, and so cannot miss by zero.
const HELD_SCALE: u32 = SCALES - 2;
/// The width to start from when nothing is expected.
const BLIND_WIDTH: u32 = 6;

// Contexts of each scale.
const IS_WIDER: Context = 0;
const IS_NARROWER: Context = 11;
const SIGN: Context = 18;
const SECOND_BIT: Context = 20;
const MISS_CONTEXTS: u32 = 24;

/// Classes of how the entity's last number turned out.
const SURPRISES: u32 = 3;
pub const PLAIN_CONTEXTS: u32 = SCALES * MISS_CONTEXTS;
pub const RICH_CONTEXTS: u32 = SURPRISES * PLAIN_CONTEXTS;

pub const MANTISSA_BITS: u32 = 23;

/// Rounds half away from zero, without the library call that `f32::round` can be.
#[inline]
pub fn round(value: f32) -> i32 {
    (value + 0.5f32.copysign(value)) as i32
}

/// The floor of the base-2 logarithm of the magnitude; -127 for zero.
#[inline]
pub fn exponent(value: f32) -> i32 {
    (value.to_bits() >> MANTISSA_BITS & 0xFF) as i32 - 127
}

/// Codes the numbers of one entity. A miss in one number makes a miss in the next more likely.
pub struct Numbers<'a, 'b, D> {
    pub channel: &'a mut Channel<'b, D>,
    surprise: u32,
}

impl<'a, 'b, D: Direction> Numbers<'a, 'b, D> {
    pub fn new(channel: &'a mut Channel<'b, D>) -> Self {
        Self { channel, surprise: 0 }
    }

    /// Whether the last number missed by far more than expected.
    pub fn is_startled(&self) -> bool {
        self.surprise == SURPRISES - 1
    }

    /// Codes an integer near `last + forecast.shift`. Arithmetic wraps at `bits` bits.
    #[inline(always)]
    pub fn integer(
        &mut self,
        contexts: Context,
        bits: u32,
        last: u32,
        forecast: Forecast,
        given: u32,
    ) -> u32 {
        let shift = round(forecast.shift);
        let guess = last.wrapping_add(shift as u32);
        let miss = (given.wrapping_sub(guess) << (32 - bits)) as i32 >> (32 - bits);
        let leans_down = forecast.shift < shift as f32;
        let miss = self.miss(contexts, forecast.spread, shift == 0, leans_down, miss);
        guess.wrapping_add(miss as u32)
    }

    /// Codes a miss: its width in steps from the expected width, its sign, and its lower bits.
    #[inline]
    fn miss(
        &mut self,
        contexts: Context,
        spread: Option<f32>,
        is_held: bool,
        leans_down: bool,
        given: i32,
    ) -> i32 {
        let (expected, scale) = match spread {
            Some(spread) => {
                let level = exponent(spread) + 1;
                let scale = if is_held && level < 2 {
                    HELD_SCALE
                } else {
                    ((level + 1).max(0) as u32).min(HELD_SCALE - 1)
                };
                (level.clamp(0, 31) as u32, scale)
            }
            None => (BLIND_WIDTH, SCALES - 1),
        };
        let contexts = contexts + (self.surprise * SCALES + scale) * MISS_CONTEXTS;
        let (channel, size) = (&mut *self.channel, given.unsigned_abs());
        let given_width = u32::BITS - size.leading_zeros();
        let mut width = expected;
        if channel.decide(contexts + IS_WIDER, given_width > width) {
            width += 1;
            while width < 32
                && channel
                    .decide(contexts + IS_WIDER + (width - expected).min(10), given_width > width)
            {
                width += 1;
            }
        } else {
            while width > 0
                && channel
                    .decide(contexts + IS_NARROWER + (expected - width).min(6), given_width < width)
            {
                width -= 1;
            }
        }
        self.surprise = u32::from(width >= expected.max(1)) + u32::from(width > expected + 1);
        if width == 0 {
            return 0;
        }
        let is_negative = channel
            .decide(contexts + SIGN + u32::from(width > 1), (given < 0) != leans_down)
            != leans_down;
        let mut found = 1;
        if let Some(low_bits) = width.checked_sub(2) {
            let context = contexts + SECOND_BIT + (width + 1).saturating_sub(expected).min(3);
            found = 2 | u32::from(channel.decide(context, size >> low_bits & 1 == 1));
            found = found << low_bits | channel.stream.raw(size.into(), low_bits) as u32;
        }
        if is_negative { found.wrapping_neg() as i32 } else { found as i32 }
    }
}
