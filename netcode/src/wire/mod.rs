//! Bits on the wire: a plain reader and writer, and an adaptive range coder.
//!
//! ```
//! use fragwire::internals::wire::{BitReader, BitWriter};
//!
//! let mut bytes = Vec::new();
//! let mut writer = BitWriter::new(&mut bytes);
//! writer.bit(true);
//! writer.signed(-3);
//! writer.finish();
//!
//! let mut reader = BitReader::new(&bytes);
//! assert_eq!((reader.bit(), reader.signed()), (Ok(true), Ok(-3)));
//! ```

mod bit_model;
mod bits;
mod range;
mod symbol_model;

pub use bit_model::BitModel;
pub use bits::{BitReader, BitWriter, Truncated};
pub use range::{Checkpoint, Direction, RangeReader, RangeWriter};
pub use symbol_model::SymbolModel;

/// Interleaves the signs (0, -1, 1, -2, ...), so that a small value has a small code.
pub fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// Undoes [`zigzag`].
pub fn unzigzag(code: u64) -> i64 {
    (code >> 1) as i64 ^ -((code & 1) as i64)
}

/// A word whose lowest `count` bits (0 to 64) are set.
fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}
