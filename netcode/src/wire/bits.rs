//! Plain bits and Exp-Golomb codes.

use super::{low_bits, unzigzag, zigzag};

/// The input ends before the value does, or holds a number that no writer could have written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the data ends in the middle of a value")]
pub struct Truncated;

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

    /// Writes one bit.
    pub fn bit(&mut self, bit: bool) {
        self.bits(bit.into(), 1);
    }

    /// Writes the lowest `count` bits (0 to 64) of `value`.
    pub fn bits(&mut self, value: u64, count: u32) {
        if count > 32 {
            self.bits(value, 32);
            return self.bits(value >> 32, count - 32);
        }
        self.pending |= (value & low_bits(count)) << self.pending_bits;
        self.pending_bits += count;
        if self.pending_bits >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    /// Writes an Exp-Golomb code: one bit for 0, three for 1 and 2, five for 3 to 6.
    pub fn unsigned(&mut self, value: u64) {
        let width = (u128::from(value) + 1).ilog2();
        self.bits(0, width);
        self.bit(true);
        self.bits(value.wrapping_add(1), width);
    }

    /// Writes a number that is cheap when it is near zero.
    pub fn signed(&mut self, value: i64) {
        self.unsigned(zigzag(value));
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

/// Reads what a [`BitWriter`] wrote.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    /// A reader at the first bit of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// Reads one bit.
    pub fn bit(&mut self) -> Result<bool, Truncated> {
        Ok(self.bits(1)? == 1)
    }

    /// Reads `count` bits (0 to 64).
    pub fn bits(&mut self, count: u32) -> Result<u64, Truncated> {
        let end = self.position + count as usize;
        let span = self.bytes.get(self.position / 8..end.div_ceil(8)).ok_or(Truncated)?;
        let window = span.iter().rev().fold(0, |window, &byte| window << 8 | u128::from(byte));
        let value = (window >> (self.position % 8)) as u64 & low_bits(count);
        self.position = end;
        Ok(value)
    }

    /// Reads an Exp-Golomb code.
    pub fn unsigned(&mut self) -> Result<u64, Truncated> {
        for width in 0..=64 {
            if self.bit()? {
                return self.bits(width)?.checked_add(low_bits(width)).ok_or(Truncated);
            }
        }
        Err(Truncated)
    }

    /// Reads what [`BitWriter::signed`] wrote.
    pub fn signed(&mut self) -> Result<i64, Truncated> {
        self.unsigned().map(unzigzag)
    }

    /// The bytes after the last one that has been read from: what follows a finished writer.
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position.div_ceil(8)..]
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
            assert_eq!(reader.bits(count), Ok(value & low_bits(count)));
        }
        assert!(reader.rest().is_empty());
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
            assert_eq!((reader.signed(), reader.unsigned()), (Ok(value), Ok(value as u64)));
        }
    }

    #[test]
    fn short_input_and_endless_numbers_are_errors() {
        assert_eq!(BitReader::new(&[0xFF]).bits(9), Err(Truncated));
        assert_eq!(BitReader::new(&[0; 64]).unsigned(), Err(Truncated));
        let too_large = [[0; 8], [0xFF; 8], [0xFF; 8]].concat();
        assert_eq!(BitReader::new(&too_large).unsigned(), Err(Truncated));
    }
}
