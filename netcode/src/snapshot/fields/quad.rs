//! Four fields side by side, which one vector instruction works on.
//!
//! The floats that steer the coder must have the same bits on both sides. So they see only
//! addition, multiplication, division and comparison, which IEEE 754 fixes exactly, and they are
//! finite and within an integer's range whenever they are converted.

use wide::bytemuck::cast;
use wide::{f32x4, u32x4};

/// The words of four fields.
pub type Quad = u32x4;
pub const LANES: usize = 4;
/// A set of lanes has a bit for each.
pub const ALL_LANES: u32 = (1 << LANES) - 1;

pub const MANTISSA_BITS: u32 = 23;
pub const SIGN_BIT: u32 = 1 << 31;
const MAX_ROUNDED: f32 = (1 << 30) as f32;

#[inline(always)]
pub fn all(value: f32) -> f32x4 {
    f32x4::splat(value)
}

/// The lanes in a set, lowest first.
#[inline(always)]
pub fn members(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros())?;
        set &= set - 1;
        Some(lane as usize % LANES)
    })
}

/// The set of lanes in which two quads differ.
#[inline(always)]
pub fn differing(a: Quad, b: Quad) -> u32 {
    a.simd_eq(b).to_bitmask() ^ ALL_LANES
}

/// Reads each lane as a signed number.
#[inline(always)]
pub fn to_float(counts: Quad) -> f32x4 {
    f32x4::from_i32x4(cast(counts))
}

/// Rounds half away from zero.
#[inline(always)]
pub fn round(values: f32x4) -> Quad {
    let size = (values.abs() + all(0.5)).fast_min(all(MAX_ROUNDED));
    cast(size.flipsign(values).fast_trunc_int())
}

/// A comparison of floats, as a mask for words.
#[inline(always)]
pub fn mask(comparison: f32x4) -> Quad {
    cast(comparison)
}

/// Picks floats by a mask for words.
#[inline(always)]
pub fn pick(mask: Quad, yes: f32x4, no: f32x4) -> f32x4 {
    cast(mask.select(cast::<_, Quad>(yes), cast(no)))
}
