//! What lies between two states of a kind, for blending and comparing them.

use super::numbers::{narrow, unit_rotation, wrap_angle};
use super::{Encoding, Field, Kind};

impl Kind {
    /// Writes `share` of `to - from` for each field that blends, in the field's own unit, and 0 for
    /// the rest. The result is a shift for [`restore_shifted`](super::restore_shifted).
    ///
    /// Angles and quaternions go the short way round. Missing words read as zero. Recordings hold
    /// rewinds that this arithmetic decided, so its rounding to `f32` must stay.
    pub(crate) fn blend(&self, from: &[u32], to: &[u32], share: f32, shift: &mut [f64]) {
        shift.fill(0.0);
        for (index, field) in self.blending() {
            let is_still = |word| from.get(word) == to.get(word);
            let mut unit = index..index + if field.starts_rotation { 4 } else { 1 };
            if unit.all(is_still) || !self.connects(index, from, to) {
                continue;
            }
            if field.starts_rotation {
                let changes = self.rotation_difference(index, from, to);
                let shares = changes.map(|change| f64::from(change * share));
                shift[index..][..shares.len()].copy_from_slice(&shares);
            } else {
                let change = shortest(field, self.value(index, to) - self.value(index, from));
                shift[index] = (narrow(change) * share).into();
            }
        }
    }

    /// Makes those words of `actual` equal to `predicted`'s that are within their field's tolerance.
    pub(crate) fn forgive(&self, predicted: &[u32], actual: &mut [u32]) {
        let mut index = 0;
        while let Some(field) = self.fields.get(index).filter(|_| index < actual.len()) {
            let unit = index..index + if field.starts_rotation { 4 } else { 1 };
            let is_within = || match field.starts_rotation {
                true => {
                    let [a, b] = [predicted, actual].map(|words| self.rotation(index, words));
                    let cosine = a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>().abs();
                    2.0 * libm::acos(cosine.min(1.0)) <= field.tolerance
                }
                // A tolerance that is a whole number of steps takes in the last of them.
                false => {
                    let error = self.value(index, actual) - self.value(index, predicted);
                    shortest(field, error).abs() <= field.tolerance * (1.0 + 1e-6)
                }
            };
            if field.tolerance > 0.0 && is_within() {
                actual[unit.clone()].copy_from_slice(&predicted[unit.clone()]);
            }
            index = unit.end;
        }
    }

    /// The fields that blend, with a quaternion's first part standing for all four.
    pub(super) fn blending(&self) -> impl Iterator<Item = (usize, &Field)> {
        let mut next = 0;
        let units = std::iter::from_fn(move || {
            let (index, field) = (next, self.fields.get(next)?);
            next += if field.starts_rotation { 4 } else { 1 };
            Some((index, field))
        });
        units.filter(|(_, field)| field.blends)
    }

    /// Whether a field means the same in both states: the option, enum or list that it is in has
    /// kept its tag or length, and what it steps with has not changed.
    pub(super) fn connects(&self, mut index: usize, from: &[u32], to: &[u32]) -> bool {
        let mut leaders = self.fields[index].steps_with.iter();
        if leaders.any(|leader| from.get(leader.clone()) != to.get(leader.clone())) {
            return false;
        }
        loop {
            let distance = usize::from(self.fields[index].tag_distance);
            if distance == 0 || distance > index {
                return true;
            }
            index -= distance;
            if self.value(index, from) != self.value(index, to) {
                return false;
            }
        }
    }

    pub(super) fn value(&self, index: usize, words: &[u32]) -> f64 {
        let word = words.get(index).copied().unwrap_or(0);
        self.fields.get(index).map_or(0.0, |field| field.encoding.value(word))
    }

    pub(super) fn rotation(&self, first: usize, words: &[u32]) -> [f64; 4] {
        unit_rotation([0, 1, 2, 3].map(|i| self.value(first + i, words)))
    }

    fn rotation_difference(&self, first: usize, from: &[u32], to: &[u32]) -> [f32; 4] {
        let (from, to) = (self.rotation(first, from), self.rotation(first, to));
        // A quaternion and its negative are one rotation; the nearer of the two is the short way.
        let side = 1f64.copysign(from.iter().zip(to).map(|(from, to)| from * to).sum());
        [0, 1, 2, 3].map(|i| (to[i] * side - from[i]) as f32)
    }
}

/// A change of the field's value, the short way round if it is an angle.
pub(super) fn shortest(field: &Field, change: f64) -> f64 {
    if matches!(field.encoding, Encoding::Angle { .. }) { wrap_angle(change) } else { change }
}
