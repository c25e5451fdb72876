//! Finds the fields that would gain most from coarser steps.

use super::profile::{FieldProfile, Profile, ratio};
use crate::schema::Encoding;
use std::fmt;

/// What a change of a sensibly quantised float tends to cost.
const QUANTISED_CHANGE_BITS: f64 = 6.0;
/// A step that is four times as large takes this much off each change.
const COARSER_STEP_BITS: f64 = 2.0;
/// What remains of a change however coarse the step: its flag and its sign.
const LEAST_CHANGE_BITS: f64 = 2.0;
/// A smaller saving is not worth an author's time.
const MIN_SHARE: f64 = 0.01;

/// A field that would cost much less with less precision. `Display` says what to do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Advice<'a> {
    /// The field.
    pub field: &'a FieldProfile,
    /// An estimate of the share of snapshot bytes that would be saved, from 0 to 1.
    pub saving: f64,
}

impl Profile {
    /// The fields to quantise next, the most rewarding first.
    pub fn advice(&self) -> Vec<Advice<'_>> {
        let mut advice: Vec<_> = (self.fields.iter())
            .map(|field| Advice { field, saving: ratio(saved_bits(field), self.snapshot_bits()) })
            .filter(|advice| advice.saving >= MIN_SHARE)
            .collect();
        advice.sort_by(|a, b| b.saving.total_cmp(&a.saving));
        advice
    }
}

fn saved_bits(field: &FieldProfile) -> f64 {
    let changes = field.changes as f64;
    let each = ratio(field.bits, changes);
    changes
        * match field.encoding {
            Encoding::Float => each - QUANTISED_CHANGE_BITS,
            Encoding::Quantised { .. } | Encoding::Angle { bits: 4.. } => {
                (each - LEAST_CHANGE_BITS).min(COARSER_STEP_BITS)
            }
            _ => 0.0,
        }
}

impl fmt::Display for Advice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", super::table::shown(&self.field.name))?;
        match self.field.encoding {
            Encoding::Quantised { step, .. } => write!(f, "`step = {}`", (step * 4.0) as f32)?,
            Encoding::Angle { bits } => write!(f, "`bits = {}`", bits.saturating_sub(2))?,
            _ => write!(f, "a `range` and a `step` in place of an exact float")?,
        }
        write!(f, " would save about {:.0}% of snapshot bytes", self.saving * 100.0)
    }
}
