//! Where numbers are expected to be, and how far off that is likely to prove.

use super::predictor::{Motion, Predictor};
use super::quad::{all, pick};
use wide::f32x4;

/// In the fields' own units.
#[derive(Clone, Copy)]
pub struct Forecast {
    /// The expected change.
    pub shift: f32x4,
    /// The likely size of the miss, or zero if nothing is known.
    pub spread: f32x4,
}

impl Forecast {
    pub const BLIND: Self = Self { shift: f32x4::ZERO, spread: f32x4::ZERO };

    /// Holds the value (or follows its rate), or extrapolates, or mixes the two, by which has
    /// missed by less. The forecast spans `reach` times the last step between the references.
    #[inline(always)]
    pub fn new(predictor: &Predictor, motion: Option<Motion>, time: f32, reach: f32) -> Self {
        // A rate is already known at the end of the span, so it deserves more trust than holding.
        let plain = predictor.plain_error * all(if motion.is_some() { 0.3 } else { 1.3 });
        let (plain, trend) = (plain * plain, predictor.trend_error * predictor.trend_error);
        let lean = all(1.5) * plain / (plain + trend + all(1e-20)) - all(0.25);
        let lean = lean.fast_max(f32x4::ZERO).fast_min(all(1.0));
        let spread = predictor.plain_error.fast_min(predictor.trend_error) * all(0.3 + 0.4 * reach);
        let extrapolated = predictor.trend * all(time);
        let Some(Motion { shift, doubt }) = motion else {
            return Self { shift: extrapolated * lean, spread };
        };
        Self {
            shift: shift + (extrapolated - shift) * lean,
            spread: pick(
                predictor.is_asleep(),
                shift.abs() * all(0.125),
                spread + all(0.15) * doubt,
            ),
        }
    }
}
