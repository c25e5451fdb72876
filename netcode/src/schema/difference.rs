use super::numbers::{narrow, unit_rotation, wrap_angle};
use super::{Encoding, Kind};

impl Kind {
    /// Writes `to - from` for each field that blends, in the field's own unit, and 0 for the rest.
    ///
    /// Angles and quaternions go the short way round. Fields under an option, enum or list whose tag
    /// or length differs give 0. A share of the result is a shift for
    /// [`restore_shifted`](super::restore_shifted). Missing words read as zero.
    pub(crate) fn difference(&self, from: &[u32], to: &[u32], out: &mut [f32]) {
        out.fill(0.0);
        let mut index = 0;
        while index < self.fields.len().min(out.len()) {
            let field = &self.fields[index];
            if field.blends && self.tags_agree(index, from, to) {
                if field.starts_rotation {
                    let change = self.rotation_difference(index, from, to);
                    out[index..].iter_mut().zip(change).for_each(|(out, change)| *out = change);
                } else {
                    let change = self.value(index, to) - self.value(index, from);
                    let is_angle = matches!(field.encoding, Encoding::Angle { .. });
                    out[index] = narrow(if is_angle { wrap_angle(change) } else { change });
                }
            }
            index += if field.starts_rotation { 4 } else { 1 };
        }
    }

    fn value(&self, index: usize, words: &[u32]) -> f64 {
        let word = words.get(index).copied().unwrap_or(0);
        self.fields.get(index).map_or(0.0, |field| field.encoding.value(word))
    }

    fn tags_agree(&self, mut index: usize, from: &[u32], to: &[u32]) -> bool {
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

    fn rotation_difference(&self, first: usize, from: &[u32], to: &[u32]) -> [f32; 4] {
        let rotation = |words| unit_rotation([0, 1, 2, 3].map(|i| self.value(first + i, words)));
        let (from, to) = (rotation(from), rotation(to));
        // A quaternion and its negative are one rotation; the nearer of the two is the short way.
        let side = 1f64.copysign(from.iter().zip(to).map(|(from, to)| from * to).sum());
        [0, 1, 2, 3].map(|i| (to[i] * side - from[i]) as f32)
    }
}
