//! Sets of a kind's fields, as bare words: they are walked in the coder's innermost loop.

/// The fields in one word of a set.
pub const SET_BITS: usize = 32;
/// The words in a set for the widest kind that a schema allows.
pub const MAX_SET_LEN: usize = 128;

/// A field's bit within its word of a set.
#[inline]
pub fn bit_of(field: usize) -> u32 {
    1 << (field % SET_BITS)
}

/// The fields in word number `set` of a set.
#[inline]
pub fn members(set: usize, mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(set * SET_BITS + bit as usize)
    })
}

/// Word number `set` of the set of fields in which two states differ.
#[inline]
pub fn differences(a: &[u32], b: &[u32], set: usize) -> u32 {
    // With a table in place of a shift, the loop becomes vector instructions.
    const BITS: [u32; SET_BITS] = {
        let (mut bits, mut at) = ([0; SET_BITS], 0);
        while at < SET_BITS {
            bits[at] = 1 << at;
            at += 1;
        }
        bits
    };
    let pairs = a[set * SET_BITS..].iter().zip(&b[set * SET_BITS..]).zip(&BITS);
    pairs.fold(0, |mask, ((a, b), &bit)| mask | (u32::from(a != b).wrapping_neg() & bit))
}
