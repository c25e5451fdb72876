//! The range coder, with one interface for writing and reading.

use super::symbol_model::TOTAL_BITS;
use super::{SymbolModel, low_bits};
use std::hint::select_unpredictable;

/// The range is topped up, 32 bits at a time, whenever it falls below this.
const MIN_RANGE: u64 = 1 << 32;
/// Raw bits go in pieces this wide, which leaves the range 16 bits of precision.
const RAW_PIECE_BITS: u32 = 16;

/// Writing or reading, so that one walk over the data describes a format for both.
///
/// Each method takes the value to write and returns the value that the stream holds. A writer
/// returns its argument and a reader ignores it.
pub trait Direction {
    /// Whether arguments are ignored, so that the walk can skip working them out.
    const READS: bool;

    /// A bit that is set with a `probability` (not 0) in 65,536ths.
    fn bit(&mut self, probability: u16, bit: bool) -> bool;

    /// One of the symbols that `model` prices.
    fn symbol(&mut self, model: &SymbolModel, symbol: u32) -> u32;

    /// One of `count` (1 to 65,536) equally likely values.
    fn uniform(&mut self, value: u32, count: u32) -> u32;

    /// The bytes that the stream needs if it ends here, at most.
    fn len_bytes(&self) -> usize;

    /// The information so far, for profiling. Nothing that is coded may depend on it.
    fn len_bits(&self) -> f64;

    /// A bit that is as often set as not.
    #[inline]
    fn even(&mut self, bit: bool) -> bool {
        self.bit(1 << 15, bit)
    }

    /// The same as `uniform` with a count of 2^`bits`, which a writer codes without a division.
    #[inline]
    fn piece(&mut self, value: u32, bits: u32) -> u32 {
        self.uniform(value, 1 << bits)
    }

    /// The lowest `count` bits (0 to 64) of `value`, at one bit each.
    #[inline(always)]
    fn raw(&mut self, value: u64, mut count: u32) -> u64 {
        let mut found = 0;
        while count > RAW_PIECE_BITS {
            count -= RAW_PIECE_BITS;
            let piece = u32::from((value >> count) as u16);
            found = found << RAW_PIECE_BITS | u64::from(self.piece(piece, RAW_PIECE_BITS));
        }
        // Coding no bits changes nothing, and costs less than a branch that is hard to predict.
        found << count | u64::from(self.piece(value as u32 & ((1 << count) - 1), count))
    }

    /// An Exp-Golomb code of a number below 2^64 - 1.
    fn unsigned(&mut self, value: u64) -> u64 {
        let shifted = value.saturating_add(1);
        let mut width = 0;
        while width < 63 && self.even(width < shifted.ilog2()) {
            width += 1;
        }
        low_bits(width) + self.raw(shifted, width)
    }
}

/// Appends a range-coded stream to a buffer.
#[derive(Debug)]
#[must_use = "the last bytes reach the buffer in `finish`"]
pub struct RangeWriter<'a> {
    bytes: &'a mut Vec<u8>,
    start: usize,
    low: u64,
    range: u64,
}

/// A place in a stream that its writer can go back to.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint {
    len: usize,
    low: u64,
    range: u64,
    /// A later carry stops at the last byte that is not 0xFF: its position and value.
    carry_stop: Option<(usize, u8)>,
}

impl<'a> RangeWriter<'a> {
    /// A writer that starts after what `bytes` holds.
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { start: bytes.len(), bytes, low: 0, range: u64::MAX }
    }

    /// Marks this place, so that what follows can be tried for size.
    pub fn checkpoint(&self) -> Checkpoint {
        let len = self.bytes.len();
        let stop = (self.start..len).rfind(|&at| self.bytes[at] != 0xFF);
        let carry_stop = stop.map(|at| (at, self.bytes[at]));
        Checkpoint { len, low: self.low, range: self.range, carry_stop }
    }

    /// Forgets everything that was written after `checkpoint`.
    pub fn rewind(&mut self, checkpoint: Checkpoint) {
        self.bytes.truncate(checkpoint.len);
        if let Some((at, byte)) = checkpoint.carry_stop {
            self.bytes[at] = byte;
            self.bytes[at + 1..].fill(0xFF);
        }
        (self.low, self.range) = (checkpoint.low, checkpoint.range);
    }

    /// Ends the stream with the fewest bytes that, followed by zeros, fall within the range.
    pub fn finish(mut self) {
        let padding = |count: u32| self.low.wrapping_neg() & low_bits(64 - 8 * count);
        let count = (0..4).find(|&count| padding(count) < self.range).unwrap_or(4);
        self.raise(padding(count));
        self.bytes.extend_from_slice(&self.low.to_be_bytes()[..count as usize]);
    }

    #[inline]
    fn raise(&mut self, amount: u64) {
        let carried;
        (self.low, carried) = self.low.overflowing_add(amount);
        if carried {
            self.carry();
        }
    }

    #[inline]
    fn narrow(&mut self, offset: u64, range: u64) {
        self.raise(offset);
        self.range = range;
        if range < MIN_RANGE {
            self.top_up();
        }
    }

    #[cold]
    fn top_up(&mut self) {
        self.bytes.extend_from_slice(&((self.low >> 32) as u32).to_be_bytes());
        self.low <<= 32;
        self.range <<= 32;
    }

    #[cold]
    fn carry(&mut self) {
        for byte in self.bytes[self.start..].iter_mut().rev() {
            *byte = byte.wrapping_add(1);
            if *byte != 0 {
                break;
            }
        }
    }
}

fn bytes_to_end(written: usize, range: u64) -> usize {
    written + (range.leading_zeros() / 8 + 1) as usize
}

fn information_bits(written: usize, range: u64) -> f64 {
    (written * 8 + 64) as f64 - (range as f64).log2()
}

impl Direction for RangeWriter<'_> {
    const READS: bool = false;

    #[inline]
    fn bit(&mut self, probability: u16, bit: bool) -> bool {
        let ones = (self.range >> 16) * u64::from(probability);
        let range = select_unpredictable(bit, ones, self.range - ones);
        self.narrow(select_unpredictable(bit, 0, ones), range);
        bit
    }

    #[inline]
    fn symbol(&mut self, model: &SymbolModel, symbol: u32) -> u32 {
        let (unit, (start, size)) = (self.range >> TOTAL_BITS, model.share(symbol));
        self.narrow(unit * u64::from(start), unit * u64::from(size));
        symbol
    }

    #[inline]
    fn uniform(&mut self, value: u32, count: u32) -> u32 {
        let share = self.range / u64::from(count);
        self.narrow(share * u64::from(value), share);
        value
    }

    #[inline]
    fn piece(&mut self, value: u32, bits: u32) -> u32 {
        let share = self.range >> bits;
        self.narrow(share * u64::from(value), share);
        value
    }

    fn len_bytes(&self) -> usize {
        bytes_to_end(self.bytes.len() - self.start, self.range)
    }

    fn len_bits(&self) -> f64 {
        information_bits(self.bytes.len() - self.start, self.range)
    }
}

/// Reads what a [`RangeWriter`] wrote. Any bytes read as something, and zeros follow them, so a
/// caller bounds its loops and asks [`is_at_end`](Self::is_at_end) afterwards.
#[derive(Clone, Debug)]
pub struct RangeReader<'a> {
    bytes: &'a [u8],
    /// What the writer had put out at this point. The reader looks eight bytes further.
    written: usize,
    /// The stream's value above the bottom of the range.
    offset: u64,
    range: u64,
}

impl<'a> RangeReader<'a> {
    /// A reader of a stream that fills `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        let offset = word_at(bytes, 0) << 32 | word_at(bytes, 4);
        Self { bytes, written: 0, offset: offset.min(u64::MAX - 1), range: u64::MAX }
    }

    /// Whether a writer that finished here could have made a stream of this length.
    pub fn is_at_end(&self) -> bool {
        (self.written..=self.len_bytes()).contains(&self.bytes.len())
    }

    #[inline]
    fn narrow(&mut self, offset: u64, range: u64) {
        self.offset -= offset;
        self.range = range;
        if range < MIN_RANGE {
            self.top_up();
        }
    }

    #[cold]
    fn top_up(&mut self) {
        self.offset = self.offset << 32 | word_at(self.bytes, self.written + 8);
        self.range <<= 32;
        self.written += 4;
    }
}

fn word_at(bytes: &[u8], at: usize) -> u64 {
    (at..at + 4).fold(0, |word, at| word << 8 | u64::from(bytes.get(at).copied().unwrap_or(0)))
}

impl Direction for RangeReader<'_> {
    const READS: bool = true;

    #[inline]
    fn bit(&mut self, probability: u16, _: bool) -> bool {
        let ones = (self.range >> 16) * u64::from(probability);
        let bit = self.offset < ones;
        let range = select_unpredictable(bit, ones, self.range - ones);
        self.narrow(select_unpredictable(bit, 0, ones), range);
        bit
    }

    #[inline]
    fn symbol(&mut self, model: &SymbolModel, _: u32) -> u32 {
        let unit = self.range >> TOTAL_BITS;
        let symbol = model.find((self.offset / unit).min((1 << TOTAL_BITS) - 1) as u32);
        let (start, size) = model.share(symbol);
        self.narrow(unit * u64::from(start), unit * u64::from(size));
        symbol
    }

    #[inline]
    fn uniform(&mut self, _: u32, count: u32) -> u32 {
        let share = self.range / u64::from(count);
        let value = (self.offset / share).min(u64::from(count) - 1);
        self.narrow(share * value, share);
        value as u32
    }

    fn len_bytes(&self) -> usize {
        bytes_to_end(self.written, self.range)
    }

    fn len_bits(&self) -> f64 {
        information_bits(self.written, self.range)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;
    use crate::wire::BitModel;

    /// Codes a seeded mix of symbols, and says whether the stream held them all.
    fn walk(direction: &mut impl Direction, seed: u64) -> bool {
        let mut rng = Rng::seeded(seed);
        (0..rng.below(60)).all(|_| {
            let value = rng.next_u64() >> (1 + rng.below(63));
            let (bit, count) = (value & 1 == 1, 1 + rng.below(65_536) as u32);
            let mut model = SymbolModel::EVEN;
            model.learn(count % 16);
            match rng.below(6) {
                0 => direction.bit((count as u16).max(1), bit) == bit,
                1 => direction.uniform(value as u32 % count, count) == value as u32 % count,
                2 => direction.raw(value, count % 65) == value & low_bits(count % 65),
                3 => direction.raw(u64::MAX, 24) == low_bits(24),
                4 => direction.symbol(&model, value as u32 % 16) == value as u32 % 16,
                _ => direction.unsigned(value) == value,
            }
        })
    }

    #[test]
    fn a_stream_reads_back_without_what_was_rewound_and_within_its_announced_length() {
        for seed in 0..3000 {
            let mut bytes = vec![0xFF];
            let mut writer = RangeWriter::new(&mut bytes);
            walk(&mut writer, seed);
            let checkpoint = writer.checkpoint();
            walk(&mut writer, seed + 1);
            writer.rewind(checkpoint);
            walk(&mut writer, seed + 2);
            let announced = writer.len_bytes();
            writer.finish();
            assert!(bytes[0] == 0xFF && bytes.len() - 1 <= announced);

            let mut reader = RangeReader::new(&bytes[1..]);
            assert!(walk(&mut reader, seed) && walk(&mut reader, seed + 2) && reader.is_at_end());
        }
    }

    #[test]
    fn a_skewed_source_costs_little_more_than_its_entropy() {
        let (mut rng, mut model, mut bytes) = (Rng::seeded(2), BitModel::EVEN, Vec::new());
        let mut writer = RangeWriter::new(&mut bytes);
        for _ in 0..80_000 {
            model.learn(writer.bit(model.of_one(), rng.below(20) == 0));
        }
        writer.finish();
        let entropy_bytes = 2864;
        assert!(bytes.len().abs_diff(entropy_bytes) < entropy_bytes / 25, "{}", bytes.len());
    }
}
