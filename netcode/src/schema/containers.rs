//! Options, arrays, boxes, lists and strings as fields. Each takes the words of its largest value.

use super::replicate::one_kind;
use super::scalars::RAW_WORD;
use super::{Encoding, FieldType, Format, Layout, Reader, Shape, Writer};

impl<T: FieldType> FieldType for Option<T> {
    const SHAPE: Shape = T::SHAPE;

    fn word_count(format: &Format) -> usize {
        1 + T::word_count(format)
    }

    fn describe(format: &Format, layout: &mut Layout) {
        layout.tagged(2, |layout| layout.within("Some", |layout| T::describe(format, layout)));
    }

    #[inline]
    fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
        writer.words.push(self.is_some().into());
        match self {
            Some(value) => value.write_words(format, writer),
            None => writer.skip(T::word_count(format)),
        }
    }

    #[inline]
    fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
        if reader.word() == 0 {
            reader.skip(T::word_count(format));
            return None;
        }
        Some(T::read_words(format, reader))
    }

    fn swap_skipped_within(&mut self, other: &mut Self) {
        self.iter_mut().zip(other).for_each(|(own, other)| own.swap_skipped_within(other));
    }
}
one_kind!([T: FieldType] Option<T>);

impl<T: FieldType, const N: usize> FieldType for [T; N] {
    const SHAPE: Shape = T::SHAPE.times(N);

    fn word_count(format: &Format) -> usize {
        N * T::word_count(format)
    }

    fn describe(format: &Format, layout: &mut Layout) {
        describe_items::<T>(N, format, layout);
    }

    #[inline]
    fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
        for item in self {
            item.write_words(format, writer);
        }
    }

    #[inline]
    fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
        std::array::from_fn(|_| T::read_words(format, reader))
    }

    fn swap_skipped_within(&mut self, other: &mut Self) {
        self.iter_mut().zip(other).for_each(|(own, other)| own.swap_skipped_within(other));
    }
}
one_kind!([T: FieldType, const N: usize] [T; N]);

impl<T: FieldType> FieldType for Box<T> {
    const SHAPE: Shape = T::SHAPE;

    fn word_count(format: &Format) -> usize {
        T::word_count(format)
    }

    fn describe(format: &Format, layout: &mut Layout) {
        T::describe(format, layout);
    }

    fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
        T::write_words(self, format, writer);
    }

    fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
        Self::new(T::read_words(format, reader))
    }

    fn swap_skipped_within(&mut self, other: &mut Self) {
        T::swap_skipped_within(self, other);
    }
}

impl<T: FieldType> FieldType for Vec<T> {
    const SHAPE: Shape = T::SHAPE.listed();

    fn word_count(format: &Format) -> usize {
        1 + format.capacity() * T::word_count(format)
    }

    fn describe(format: &Format, layout: &mut Layout) {
        let capacity = format.capacity();
        layout.tagged(capacity as u32 + 1, |layout| describe_items::<T>(capacity, format, layout));
    }

    fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
        writer.number(length(format), self.len() as f64);
        for item in self.iter().take(format.capacity()) {
            item.write_words(format, writer);
        }
        writer.skip(format.capacity().saturating_sub(self.len()) * T::word_count(format));
    }

    fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
        let count = reader.number(length(format)) as usize;
        let items = (0..count).map(|_| T::read_words(format, reader)).collect();
        reader.skip((format.capacity() - count) * T::word_count(format));
        items
    }

    fn swap_skipped_within(&mut self, other: &mut Self) {
        self.iter_mut().zip(other).for_each(|(own, other)| own.swap_skipped_within(other));
    }
}

/// A length in bytes, then UTF-8, four bytes to a word.
impl FieldType for String {
    const SHAPE: Shape = Shape::OPAQUE.listed();

    fn word_count(format: &Format) -> usize {
        1 + format.capacity().div_ceil(4)
    }

    fn describe(format: &Format, layout: &mut Layout) {
        layout.tagged(format.capacity() as u32 + 1, |layout| {
            for index in 0..format.capacity().div_ceil(4) {
                layout.within(&index.to_string(), |layout| _ = layout.word(RAW_WORD));
            }
        });
    }

    fn write_words(&self, format: &Format, writer: &mut Writer<'_>) {
        let kept = &self.as_bytes()[..self.floor_char_boundary(format.capacity())];
        writer.count_clamp(kept.len() < self.len());
        writer.words.push(kept.len() as u32);
        let pack = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        writer.words.extend(kept.chunks(4).map(pack));
        writer.skip(format.capacity().div_ceil(4) - kept.len().div_ceil(4));
    }

    fn read_words(format: &Format, reader: &mut Reader<'_>) -> Self {
        let count = reader.number(length(format)) as usize;
        let mut bytes = Vec::with_capacity(count.next_multiple_of(4));
        for _ in 0..count.div_ceil(4) {
            bytes.extend(reader.word().to_le_bytes());
        }
        reader.skip(format.capacity().div_ceil(4) - count.div_ceil(4));
        bytes.truncate(count);
        // Replacement characters could outgrow the bound, so text ends where it stops being valid.
        bytes.truncate(str::from_utf8(&bytes).map_or_else(|error| error.valid_up_to(), str::len));
        Self::from_utf8(bytes).unwrap_or_default()
    }
}

fn length(format: &Format) -> Encoding {
    Encoding::Choice { count: format.capacity() as u32 + 1 }
}

fn describe_items<T: FieldType>(count: usize, format: &Format, layout: &mut Layout) {
    for index in 0..count {
        layout.within(&index.to_string(), |layout| T::describe(format, layout));
    }
}
