//! The contexts for the bits that say which entities a snapshot has, and what became of them.

use super::baseline::{Baseline, Known};
use super::model::{Context, NUMBER_CONTEXTS, SHARED_CONTEXTS};

// Contexts that all kinds share.
pub const IS_BRIEF: Context = 0;
pub const IS_PARTIAL: Context = 1;
pub const MORE_LISTED: Context = 2;
pub const IS_NEXT_INDEX: Context = 3;
pub const IS_PLAIN: Context = 4;
pub const LEFT_VIEW: Context = 5;
pub const IS_SAME_KIND: Context = 6;
pub const STRANGER_IS_REMOVED: Context = 8;
pub const MORE_STRANGERS: Context = 12;
pub const KIND: Context = 16;
pub const TICKS_SINCE_PREVIOUS: Context = 80;
pub const INDEX_GAP: Context = TICKS_SINCE_PREVIOUS + NUMBER_CONTEXTS;
pub const GENERATION: Context = INDEX_GAP + 2 * NUMBER_CONTEXTS;
const _: () = assert!(GENERATION + 4 * NUMBER_CONTEXTS <= SHARED_CONTEXTS);
/// The low bits of a kind that are coded adaptively.
pub const KIND_TREE_BITS: u32 = 6;

// Contexts of each kind.
pub const HAS_NEWS: Context = 0;
pub const IS_REMOVED: Context = 64;
pub const IS_REPLACED: Context = 128;
pub const IS_UNUSUAL: Context = 160;
pub const TEMPLATE: Context = 224;

/// One of 64 classes of how lively an entity has been.
#[inline(always)]
pub fn mood(baseline: &Baseline, known: &Known) -> u32 {
    let class = |count: u32| (2 * count.min(127) + 1).ilog2();
    let liveliness = match known.activity {
        0 => class(u32::from(known.states / 2)).min(3),
        activity if activity & 1 == 0 => 4 + u32::from(!activity.is_power_of_two()),
        activity => 6 + u32::from(activity & 6 == 6),
    };
    class(baseline.idle_lessons(known)) * 8 + liveliness
}
