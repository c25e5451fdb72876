//! Plain bits and Exp-Golomb codes.

use super::low_bits;

/// The input ends before the value does, or holds a number that no writer could have written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the data ends in the middle of a value")]
pub struct Truncated;

/// Writing or reading plain bits, as [`Direction`](super::Direction) is for the range coder: each
/// method takes the value to write, and returns the value that the stream holds.
pub trait BitDirection {
    /// The lowest `count` bits (0 to 64) of `value`.
    fn bits(&mut self, value: u64, count: u32) -> u64;

    /// An Exp-Golomb code: one bit for 0, three for 1 and 2, five for 3 to 6.
    fn unsigned(&mut self, value: u64) -> u64;

    /// One bit.
    fn bit(&mut self, bit: bool) -> bool {
        self.bits(bit.into(), 1) == 1
    }

    /// A number that is cheap when it is near zero. Its signs are interleaved: 0, -1, 1, -2.
    fn signed(&mut self, value: i64) -> i64 {
        let code = self.unsigned(((value << 1) ^ (value >> 63)) as u64);
        (code >> 1) as i64 ^ -((code & 1) as i64)
    }
}

/// Appends bits to a buffer, lowest bit first.
#[derive(Debug)]
#[must_use = "the last bits reach the buffer in `finish`"]
pub struct BitWriter<'a> {
    bytes: &'a mut Vec<u8>,
    pending: u64,
    /// Below 32 between calls.
    pending_bits: u32,
}

impl<'a> BitWriter<'a> {
    /// A writer that starts after what `bytes` holds.
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes, pending: 0, pending_bits: 0 }
    }

    /// The length of the buffer in bits, counting those that `finish` has yet to add.
    pub fn len_bits(&self) -> usize {
        self.bytes.len() * 8 + self.pending_bits as usize
    }

    /// Pads the last byte with zeros.
    pub fn finish(self) {
        let count = self.pending_bits.div_ceil(8) as usize;
        self.bytes.extend_from_slice(&self.pending.to_le_bytes()[..count]);
    }
}

impl BitDirection for BitWriter<'_> {
    fn bits(&mut self, value: u64, count: u32) -> u64 {
        if count > 32 {
            return self.bits(value, 32) | self.bits(value >> 32, count - 32) << 32;
        }
        self.pending |= (value & low_bits(count)) << self.pending_bits;
        self.pending_bits += count;
        if self.pending_bits >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
        value & low_bits(count)
    }

    fn unsigned(&mut self, value: u64) -> u64 {
        let width = (u128::from(value) + 1).ilog2();
        self.bits(0, width);
        self.bit(true);
        self.bits(value.wrapping_add(1), width);
        value
    }
}

/// Reads what a [`BitWriter`] wrote. What cannot be read gives zero, so a caller asks
/// [`check`](Self::check) before it uses the values.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
    has_failed: bool,
}

impl<'a> BitReader<'a> {
    /// A reader at the first bit of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, has_failed: false }
    }

    /// Whether every value so far was there.
    pub fn check(&self) -> Result<(), Truncated> {
        if self.has_failed { Err(Truncated) } else { Ok(()) }
    }

    /// Reads up to the present position, where one whole word does not hold the bits.
    fn bits_near_end(&mut self, start: usize, count: u32) -> u64 {
        let span = self.bytes.get(start / 8..self.position.div_ceil(8));
        self.has_failed |= span.is_none();
        let bytes = span.unwrap_or_default().iter().rev();
        let window = bytes.fold(0, |window, &byte| window << 8 | u128::from(byte));
        (window >> (start % 8)) as u64 & low_bits(count)
    }
}

impl BitDirection for BitReader<'_> {
    #[inline]
    fn bits(&mut self, _: u64, count: u32) -> u64 {
        let start = self.position;
        self.position += count as usize;
        match self.bytes.get(start / 8..).and_then(<[u8]>::first_chunk) {
            Some(&word) if count <= 56 => u64::from_le_bytes(word) >> (start % 8) & low_bits(count),
            _ => self.bits_near_end(start, count),
        }
    }

    fn unsigned(&mut self, _: u64) -> u64 {
        let width = (0..=64).find(|_| self.bit(false));
        let value = width.and_then(|width| self.bits(0, width).checked_add(low_bits(width)));
        self.has_failed |= value.is_none();
        value.unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;
    use bitvec::prelude::*;

    #[test]
    fn fields_of_every_width_are_laid_out_as_bitvec_lays_them_out() {
        let mut rng = Rng::seeded(1);
        let fields: Vec<_> = (0..2000).map(|_| (rng.next_u64(), rng.below(65) as u32)).collect();
        let mut oracle = BitVec::<u8, Lsb0>::new();
        let mut bytes = Vec::new();
        let mut writer = BitWriter::new(&mut bytes);
        for &(value, count) in &fields {
            writer.bits(value, count);
            oracle.extend((0..count).map(|bit| value >> bit & 1 == 1));
            assert_eq!(writer.len_bits(), oracle.len());
        }
        writer.finish();
        oracle.set_uninitialized(false);
        assert_eq!(bytes, oracle.into_vec());

        let mut reader = BitReader::new(&bytes);
        for (value, count) in fields {
            assert_eq!((reader.bits(0, count), reader.check()), (value & low_bits(count), Ok(())));
        }
        assert_eq!(reader.position.div_ceil(8), bytes.len());
    }

    #[test]
    fn extreme_numbers_come_back() {
        for value in [0, 1, -1, 6, i64::MAX, i64::MIN] {
            let mut bytes = Vec::new();
            let mut writer = BitWriter::new(&mut bytes);
            writer.signed(value);
            writer.unsigned(value as u64);
            writer.finish();
            let mut reader = BitReader::new(&bytes);
            assert_eq!((reader.signed(0), reader.unsigned(0)), (value, value as u64));
            assert_eq!(reader.check(), Ok(()));
        }
    }

    #[test]
    fn short_input_and_endless_numbers_are_errors() {
        let too_large = [[0; 8], [0xFF; 8], [0xFF; 8]].concat();
        let mut readers = [&[0xFF][..], &[0; 64], &too_large].map(BitReader::new);
        readers[0].bits(0, 9);
        readers[1].unsigned(0);
        readers[2].unsigned(0);
        assert_eq!(readers.map(|reader| reader.check()), [Err(Truncated); 3]);
    }
}
