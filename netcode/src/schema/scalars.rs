//! Bools, integers, floats, ids and ticks as fields.

use super::format::Leaf;
use super::numbers::{narrow, nearest};
use super::replicate::one_kind;
use super::{Encoding, FieldType, Format, Hint, Layout, Reader, Shape, Writer};
use crate::base::{EntityId, PlayerId, Tick};

pub(super) const RAW_WORD: Encoding = Encoding::Int { bits: 32, signed: false };
const FLAG: Encoding = Encoding::Choice { count: 2 };
const DEFAULT_ANGLE_BITS: u8 = 16;

impl Format {
    /// How an integer fits one word, or `None` if it takes two.
    #[inline]
    fn integer(&self, width: u32, signed: bool) -> Option<Encoding> {
        let bits = self.bits.unwrap_or(width as u8);
        self.grid.or((bits <= 32).then_some(Encoding::Int { bits, signed }))
    }

    /// How a float is rounded, or `None` if it is exact.
    #[inline]
    fn rounded(&self) -> Option<Encoding> {
        let bits = self.bits.unwrap_or(DEFAULT_ANGLE_BITS);
        if self.angle { Some(Encoding::Angle { bits }) } else { self.grid }
    }
}

fn describe_wide(layout: &mut Layout, low_hint: Hint) {
    layout.within("low", |layout| layout.word(RAW_WORD).hint = low_hint);
    layout.within("high", |layout| _ = layout.word(RAW_WORD));
}

#[inline]
fn write_wide(value: u64, writer: &mut Writer<'_>) {
    writer.words.extend([value as u32, (value >> 32) as u32]);
}

#[inline]
fn read_wide(reader: &mut Reader<'_>) -> u64 {
    u64::from(reader.word()) | u64::from(reader.word()) << 32
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl FieldType for $type {
            const SHAPE: Shape =
                Shape::of(Leaf::Integer { bits: Self::BITS as u8, signed: Self::MIN != 0 });

            #[inline]
            fn word_count(format: &Format) -> usize {
                if format.integer(Self::BITS, Self::MIN != 0).is_some() { 1 } else { 2 }
            }

            fn describe(format: &Format, layout: &mut Layout) {
                let Some(encoding) = format.integer(Self::BITS, Self::MIN != 0) else {
                    return describe_wide(layout, format.hint);
                };
                let field = layout.word(encoding);
                field.blends = format.blends == Some(true);
                field.hint = format.hint;
            }

            #[inline]
            fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
                match format.integer(Self::BITS, Self::MIN != 0) {
                    Some(encoding) => writer.number(encoding, *self as f64),
                    None => write_wide(*self as u64, writer),
                }
            }

            #[inline]
            fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
                match format.integer(Self::BITS, Self::MIN != 0) {
                    // Through the word again, so that a shift cannot carry it out of its range.
                    Some(encoding) if format.blends == Some(true) => {
                        let whole = nearest(reader.blended(encoding)) as f64;
                        encoding.value(encoding.word(whole).0) as Self
                    }
                    Some(encoding) => reader.number(encoding) as Self,
                    None => read_wide(reader) as Self,
                }
            }
        }
        one_kind!([] $type);
    )*};
}
integers!(u8 u16 u32 u64 i8 i16 i32 i64);

impl FieldType for f32 {
    const SHAPE: Shape = Shape::of(Leaf::F32);

    fn word_count(_: &Format) -> usize {
        1
    }

    fn describe(format: &Format, layout: &mut Layout) {
        let field = layout.word(format.rounded().unwrap_or(Encoding::Float));
        field.blends = true;
        field.hint = format.hint;
    }

    #[inline]
    fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
        writer.number(format.rounded().unwrap_or(Encoding::Float), (*self).into());
    }

    #[inline]
    fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
        narrow(reader.blended(format.rounded().unwrap_or(Encoding::Float)))
    }
}

impl FieldType for f64 {
    const SHAPE: Shape = Shape::of(Leaf::F64);

    fn word_count(format: &Format) -> usize {
        if format.rounded().is_some() { 1 } else { 2 }
    }

    fn describe(format: &Format, layout: &mut Layout) {
        match format.rounded() {
            Some(encoding) => layout.word(encoding).blends = true,
            None => describe_wide(layout, Hint::None),
        }
    }

    #[inline]
    fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
        if let Some(encoding) = format.rounded() {
            return writer.number(encoding, *self);
        }
        writer.count_clamp(!self.is_finite());
        write_wide(finite(*self).to_bits(), writer);
    }

    #[inline]
    fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
        match format.rounded() {
            Some(encoding) => reader.blended(encoding),
            None => finite(Self::from_bits(read_wide(reader))),
        }
    }
}

fn finite(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.clamp(f64::MIN, f64::MAX) }
}

/// A type whose words do not depend on its attributes.
macro_rules! fixed {
    ($type:ty, $leaf:expr, $words:literal, $describe:expr, $write:expr, $read:expr) => {
        impl FieldType for $type {
            const SHAPE: Shape = Shape::of($leaf);

            fn word_count(_: &Format) -> usize {
                $words
            }

            fn describe(format: &Format, layout: &mut Layout) {
                let describe: fn(Hint, &mut Layout) = $describe;
                describe(format.hint, layout);
            }

            #[inline]
            fn write_words(&self, _: &Format, writer: &mut Writer<'_>) {
                let write: fn(Self, &mut Writer<'_>) = $write;
                write(*self, writer);
            }

            #[inline]
            fn read_words(_: &Format, reader: &mut Reader<'_>) -> Self {
                let read: fn(&mut Reader<'_>) -> Self = $read;
                read(reader)
            }
        }
        one_kind!([] $type);
    };
}

fixed!((), Leaf::Other, 0, |_, _| (), |(), _| (), |_| ());
fixed!(
    bool,
    Leaf::Other,
    1,
    |_, layout| _ = layout.word(FLAG),
    |flag, writer| writer.words.push(flag.into()),
    |reader| reader.word() != 0
);
fixed!(
    PlayerId,
    Leaf::Other,
    1,
    |_, layout| _ = layout.word(RAW_WORD),
    |player, writer| writer.words.push(player.0),
    |reader| PlayerId(reader.word())
);
fixed!(
    Tick,
    Leaf::Tick,
    2,
    |hint, layout| describe_wide(layout, if hint == Hint::None { Hint::Timestamp } else { hint }),
    |tick, writer| write_wide(tick.0, writer),
    |reader| Tick(read_wide(reader))
);
fixed!(
    EntityId,
    Leaf::Other,
    2,
    |_, layout| {
        layout.field::<u32>("index", &Format::PLAIN);
        layout.field::<u32>("generation", &Format::PLAIN);
    },
    |id, writer| writer.words.extend([id.index(), id.generation()]),
    |reader| EntityId::new(reader.word(), reader.word())
);
one_kind!([] f32);
one_kind!([] f64);
