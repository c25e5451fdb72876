//! The one mapping between numbers and words. It uses only arithmetic that IEEE 754 specifies
//! exactly, so that every platform writes the same word.

use super::Encoding;
use std::f64::consts::TAU;

const F32_MAX: f64 = f32::MAX as f64;

impl Encoding {
    /// The number that a word stands for. A word that is out of range gives the nearest in range.
    #[inline]
    pub fn value(self, word: u32) -> f64 {
        match self {
            Self::Int { bits, signed: false } => (word & mask(bits.into())).into(),
            Self::Int { bits, signed: true } => sign_extend(word, bits.into()).into(),
            Self::Choice { count } => word.min(count.saturating_sub(1)).into(),
            Self::Quantised { step, min, max } => {
                f64::from(sign_extend(word, self.bits()).max(min).min(max)) * step
            }
            Self::Angle { bits } => f64::from(sign_extend(word, bits.into())) * angle_step(bits),
            Self::Float => match f32::from_bits(word) {
                value if value.is_nan() => 0.0,
                value => value.clamp(f32::MIN, f32::MAX).into(),
            },
        }
    }

    /// The word nearest to `value`, and whether the value was NaN or out of range.
    #[inline]
    pub(crate) fn word(self, value: f64) -> (u32, bool) {
        let was_nan = value.is_nan();
        let value = if was_nan { 0.0 } else { value };
        let within = |wanted: i64, min: i64, max: i64| {
            let kept = wanted.max(min).min(max);
            (kept as u32 & mask(self.bits()), was_nan || kept != wanted)
        };
        match self {
            Self::Int { bits, signed } => {
                let all = i64::from(mask(bits.into()));
                let (min, max) = if signed { (!(all >> 1), all >> 1) } else { (0, all) };
                within(nearest(value), min, max)
            }
            Self::Choice { count } => within(nearest(value), 0, count.saturating_sub(1).into()),
            Self::Quantised { step, min, max } => {
                within(nearest(value / step), min.into(), max.into())
            }
            Self::Angle { .. } if value.is_infinite() => (0, true),
            Self::Angle { bits } => {
                let turn = if value.abs() > TAU { value % TAU } else { value };
                (nearest(turn / angle_step(bits)) as u32 & mask(bits.into()), was_nan)
            }
            Self::Float => {
                let kept = value.clamp(-F32_MAX, F32_MAX);
                ((kept as f32).to_bits(), was_nan || kept != value)
            }
        }
    }
}

/// `radians` as the same direction within half a turn of zero.
pub(super) fn wrap_angle(radians: f64) -> f64 {
    let turn = radians % TAU;
    turn - TAU * nearest(turn / TAU) as f64
}

/// `value` as the nearest finite `f32`.
#[inline]
pub(super) fn narrow(value: f64) -> f32 {
    value.clamp(-F32_MAX, F32_MAX) as f32
}

/// Rounds halves away from zero, and saturates. `f64::round` is a library call on baseline x86-64.
#[inline]
pub(super) fn nearest(value: f64) -> i64 {
    (value + 0.5f64.copysign(value)) as i64
}

/// The four numbers scaled to a length of one, or the identity rotation if they have no length.
pub(super) fn unit_rotation(parts: [f64; 4]) -> [f64; 4] {
    let length = parts.iter().map(|part| part * part).sum::<f64>().sqrt();
    if length.is_normal() { parts.map(|part| part / length) } else { [0.0, 0.0, 0.0, 1.0] }
}

#[inline]
fn angle_step(bits: u8) -> f64 {
    TAU / (f64::from(mask(bits.into())) + 1.0)
}

#[inline]
fn mask(bits: u32) -> u32 {
    u32::MAX >> (32 - bits.clamp(1, 32))
}

#[inline]
fn sign_extend(word: u32, bits: u32) -> i32 {
    let spare = 32 - bits.clamp(1, 32);
    (word << spare) as i32 >> spare
}
