//! Offsets: differences that are measured at one state and added to others, as a fading gap and
//! an extrapolation are.
//!
//! An offset has a number for each field, in the field's own unit. A quaternion's is a rotation
//! vector in its first three places, so that it holds whatever way the entity turns meanwhile.

use super::difference::shortest;
use super::numbers::unit_rotation;
use super::{Encoding, Kind, KindId, Replicate, Schema, Writer, restore_shifted};
use glam::{DQuat, DVec3};

/// A state whose blending fields may lie between their steps. A missing shift reads as zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Numbers<'a> {
    pub words: &'a [u32],
    pub shift: &'a [f64],
}

impl<'a> Numbers<'a> {
    pub fn of(words: &'a [u32]) -> Self {
        Self { words, shift: &[] }
    }

    pub fn shift(self, index: usize) -> f64 {
        self.shift.get(index).copied().unwrap_or(0.0)
    }
}

/// A game's value, taken apart with no rounding or clamping of the fields that blend.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Unrounded {
    pub kind: KindId,
    words: Vec<u32>,
    shift: Vec<f64>,
}

impl Unrounded {
    /// `schema` starts with the kinds of `T`, and may have added fields to their ends.
    pub fn set<T: Replicate>(&mut self, value: &T, schema: &Schema) {
        let Self { kind, words, shift } = self;
        words.clear();
        shift.clear();
        *kind =
            value.write(&mut Writer { words, clamped: 0, clamped_at: 0, remainders: Some(shift) });
        let kind = &schema.kinds()[usize::from(*kind)];
        shift.resize(kind.fields.len(), 0.0);
        for (first, _) in kind.blending().filter(|(_, field)| field.starts_rotation) {
            let exact = [0, 1, 2, 3].map(|i| kind.value(first + i, words) + shift[first + i]);
            kind.shift_rotation_to(first, words, unit_rotation(exact), shift);
        }
    }

    pub fn numbers(&self) -> Numbers<'_> {
        Numbers { words: &self.words, shift: &self.shift }
    }

    pub fn add(&mut self, offset: &[f64], schema: &Schema) {
        schema.kinds()[usize::from(self.kind)].add_offset(&self.words, offset, &mut self.shift);
    }

    /// The value that it was [set](Self::set) to, with `offset` added. Skipped fields are kept.
    pub fn moved_by<T: Replicate>(&mut self, mut value: T, offset: &[f64], schema: &Schema) -> T {
        self.add(offset, schema);
        let mut moved: T = restore_shifted(self.kind, &self.words, &self.shift);
        moved.swap_skipped(&mut value);
        moved
    }
}

impl Kind {
    /// Writes the offset that leads from one state to the other, with 0 for fields that step.
    pub(crate) fn offset(&self, from: Numbers<'_>, to: Numbers<'_>, offset: &mut [f64]) {
        offset.fill(0.0);
        for (index, field) in self.blending() {
            if !self.connects(index, from.words, to.words) {
                continue;
            }
            if field.starts_rotation {
                let turn = self.turned(index, to) * self.turned(index, from).conjugate();
                let short_turn = if turn.w < 0.0 { -turn } else { turn };
                short_turn.to_scaled_axis().write_to_slice(&mut offset[index..]);
            } else {
                let value = |at: Numbers<'_>| self.value(index, at.words) + at.shift(index);
                offset[index] = shortest(field, value(to) - value(from));
            }
        }
    }

    /// Clears the parts of an offset that was measured at `then` and have no meaning `now`.
    pub(crate) fn carry_offset(&self, then: &[u32], now: &[u32], offset: &mut [f64]) {
        for (index, field) in self.blending().filter(|(at, _)| !self.connects(*at, then, now)) {
            offset[index..][..if field.starts_rotation { 3 } else { 1 }].fill(0.0);
        }
    }

    /// Adds an offset to the shift of `words`. It takes no value out of its range.
    pub(crate) fn add_offset(&self, words: &[u32], offset: &[f64], shift: &mut [f64]) {
        for (index, field) in self.blending() {
            if field.starts_rotation {
                let turn = DVec3::from_slice(&offset[index..]);
                if turn != DVec3::ZERO {
                    let before = self.turned(index, Numbers { words, shift });
                    let after = DQuat::from_scaled_axis(turn) * before;
                    self.shift_rotation_to(index, words, after.to_array(), shift);
                }
            } else if offset[index] != 0.0 {
                let before = shift[index];
                shift[index] += offset[index];
                if let Encoding::Quantised { step, min, max } = field.encoding {
                    let stored = self.value(index, words);
                    let [low, high] = [min, max].map(|end| f64::from(end) * step - stored);
                    // A parent can place a child far outside the range of the child's own field.
                    if (low - step..=high + step).contains(&before) {
                        shift[index] = shift[index].clamp(low, high);
                    }
                }
            }
        }
    }

    fn turned(&self, first: usize, numbers: Numbers<'_>) -> DQuat {
        let stored = self.rotation(first, numbers.words);
        DQuat::from_array(unit_rotation([0, 1, 2, 3].map(|i| stored[i] + numbers.shift(first + i))))
    }

    fn shift_rotation_to(&self, first: usize, words: &[u32], wanted: [f64; 4], shift: &mut [f64]) {
        let stored = self.rotation(first, words);
        (0..4).for_each(|i| shift[first + i] = wanted[i] - stored[i]);
    }
}
