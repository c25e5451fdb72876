//! glam's vectors and quaternions as fields.

use super::format::Leaf;
use super::numbers::unit_rotation;
use super::replicate::one_kind;
use super::{Encoding, FieldType, Format, Layout, Reader, Shape, Writer};
use glam::Quat;

const AXES: [&str; 4] = ["x", "y", "z", "w"];
/// Keeps a rotation within about 0.05 degrees.
const DEFAULT_ROTATION_BITS: u8 = 12;

macro_rules! vectors {
    ($($type:ty = [$part:ty; $count:literal]),*) => {$(
        impl FieldType for $type {
            const SHAPE: Shape = <$part>::SHAPE.times($count);

            #[inline]
            fn word_count(format: &Format) -> usize {
                <$part>::word_count(format) * $count
            }

            fn describe(format: &Format, layout: &mut Layout) {
                for axis in &AXES[..$count] {
                    layout.within(axis, |layout| <$part>::describe(format, layout));
                }
            }

            #[inline]
            fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
                self.to_array().write_words(format, writer);
            }

            #[inline]
            fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
                Self::from_array(FieldType::read_words(format, reader))
            }
        }
        one_kind!([] $type);
    )*};
}

macro_rules! vectors_of {
    ($glam:ident) => {
        vectors!(
            $glam::Vec2 = [f32; 2],
            $glam::Vec3 = [f32; 3],
            $glam::Vec3A = [f32; 3],
            $glam::Vec4 = [f32; 4]
        );
        vectors!($glam::DVec2 = [f64; 2], $glam::DVec3 = [f64; 3], $glam::DVec4 = [f64; 4]);
        vectors!($glam::IVec2 = [i32; 2], $glam::IVec3 = [i32; 3], $glam::IVec4 = [i32; 4]);
        vectors!($glam::UVec2 = [u32; 2], $glam::UVec3 = [u32; 3], $glam::UVec4 = [u32; 4]);
    };
}

vectors_of!(glam);
#[cfg(feature = "glam-0_32")]
vectors_of!(glam_0_32);

fn rotation_part(format: &Format) -> Encoding {
    let max = (1 << (format.bits.unwrap_or(DEFAULT_ROTATION_BITS).clamp(4, 20) - 1)) - 1;
    Encoding::Quantised { step: 1.0 / f64::from(max), min: -max, max }
}

/// All four parts are stored, scaled so that the largest is exactly 1. Normalising does not change
/// their ratios, so a restored rotation quantises to the same words. And unlike "smallest three",
/// no word jumps when another part becomes the largest, which keeps deltas small.
impl FieldType for Quat {
    const SHAPE: Shape = Shape::of(Leaf::Rotation);

    fn word_count(_: &Format) -> usize {
        AXES.len()
    }

    fn describe(format: &Format, layout: &mut Layout) {
        for axis in AXES {
            layout.within(axis, |layout| {
                let field = layout.word(rotation_part(format));
                field.blends = true;
                field.starts_rotation = axis == AXES[0];
            });
        }
    }

    fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
        let is_rotation = self.is_finite() && self.to_array() != [0.0; 4];
        writer.count_clamp(!is_rotation);
        let parts = if is_rotation { *self } else { Self::IDENTITY }.to_array().map(f64::from);
        let largest = parts.iter().fold(0.0, |largest, part| part.abs().max(largest));
        for part in parts {
            writer.number(rotation_part(format), part / largest);
        }
    }

    fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
        let parts = AXES.map(|_| (reader.shift(), reader.number(rotation_part(format))));
        let stored = unit_rotation(parts.map(|(_, part)| part));
        let shifted = unit_rotation([0, 1, 2, 3].map(|i| stored[i] + parts[i].0));
        Self::from_array(shifted.map(|part| part as f32))
    }
}
one_kind!([] Quat);

#[cfg(feature = "glam-0_32")]
impl FieldType for glam_0_32::Quat {
    const SHAPE: Shape = Quat::SHAPE;

    fn word_count(format: &Format) -> usize {
        Quat::word_count(format)
    }

    fn describe(format: &Format, layout: &mut Layout) {
        Quat::describe(format, layout);
    }

    fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
        Quat::from_array(self.to_array()).write_words(format, writer);
    }

    fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
        Self::from_array(Quat::read_words(format, reader).to_array())
    }
}
