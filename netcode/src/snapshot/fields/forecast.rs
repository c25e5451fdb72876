//! Where a number is expected to be, and how far off that is likely to prove.

use super::habit::{Habit, Motion};
use super::plan::{FieldPlan, Style};

/// In the field's own units.
#[derive(Clone, Copy)]
pub struct Forecast {
    /// The expected change.
    pub shift: f32,
    /// The likely size of the miss, unless nothing is known.
    pub spread: Option<f32>,
}

impl Forecast {
    pub const BLIND: Self = Self { shift: 0.0, spread: None };

    /// Holds the value (or follows its rate), or extrapolates, or mixes the two, by which has
    /// missed by less. The forecast spans `reach` times the interval that the habit was learned at.
    #[inline(always)]
    pub fn new(field: &FieldPlan, habit: &Habit, motion: Motion, time: f32, reach: f32) -> Self {
        let Motion { shift, swerve } = motion;
        if !habit.has_changed() {
            return Self { shift, spread: (shift != 0.0).then(|| shift.abs() / 8.0) };
        }
        if field.style == Style::Timestamp {
            return Self { shift: 0.0, spread: Some(habit.plain_error) };
        }
        // A rate is already known at the end of the span, so it deserves more trust than holding.
        let plain = habit.plain_error * if field.rate.is_some() { 0.3 } else { 1.3 };
        let (plain, trend) = (plain * plain, habit.trend_error * habit.trend_error);
        let lean = (1.5 * plain / (plain + trend + 1e-20) - 0.25).clamp(0.0, 1.0);
        let error = if habit.plain_error < habit.trend_error {
            habit.plain_error
        } else {
            habit.trend_error
        };
        Self {
            shift: shift + (habit.trend * time - shift) * lean,
            spread: Some(error * (0.3 + 0.5 * reach) + 0.15 * swerve),
        }
    }

    /// One of four classes for how sure it is that the number changes at all.
    #[inline]
    pub fn push(self) -> u32 {
        let (shift, noise) =
            (self.shift.abs(), self.spread.filter(|&spread| spread > 1.0).unwrap_or(1.0));
        [0.15, 0.5, 1.0].into_iter().map(|share| u32::from(shift > share * noise)).sum()
    }
}

/// How much further than its rates say an entity has moved, judged by the axes coded so far.
///
/// An entity that is stepped by a client's inputs can move for more or less than the time between
/// two snapshots, and then does so along every axis.
#[derive(Clone, Copy)]
pub struct Pace {
    evidence: f32,
    weight: f32,
}

impl Default for Pace {
    /// Moves of under about eight steps show mostly rounding, and count for little.
    fn default() -> Self {
        Self { evidence: 0.0, weight: 64.0 }
    }
}

impl Pace {
    #[inline]
    pub fn correct(self, motion: Motion) -> Motion {
        if self.evidence == 0.0 {
            return motion;
        }
        Motion { shift: motion.shift * (1.0 + self.evidence / self.weight), ..motion }
    }

    /// Takes one axis into account, unless it looks like a teleport.
    #[inline]
    pub fn observe(&mut self, expected: f32, actual: f32) {
        let miss = actual - expected;
        if miss.abs() < 3.0 * expected.abs() {
            self.evidence += miss * expected;
            self.weight += expected * expected;
        }
    }
}
