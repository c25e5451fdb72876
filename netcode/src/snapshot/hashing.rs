//! Hash maps for keys that are a few integers, which are looked up for each record.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// Its order of iteration is never used, and no client chooses its keys.
pub(super) type IntegerMap<K, V> = HashMap<K, V, BuildHasherDefault<IntegerHasher>>;

/// Spreads a value's bits towards the top of the word.
#[inline]
pub(super) fn mix(value: u64) -> u64 {
    value.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

#[derive(Default)]
pub(super) struct IntegerHasher(u64);

impl Hasher for IntegerHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, value: u64) {
        let mixed = mix(self.0 ^ value);
        self.0 = mixed ^ mixed >> 32;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
