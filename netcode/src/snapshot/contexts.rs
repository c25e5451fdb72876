//! The contexts for the bits that say which entities a snapshot has, and what became of them.

use super::model::{CONTEXTS_PER_KIND, Context, NUMBER_CONTEXTS, SHARED_CONTEXTS};

// Contexts for bits that all kinds share.
pub const LESSON_SIZE: Context = 0;
pub const IS_PARTIAL: Context = 2;
pub const IS_NEW_VERSION: Context = 3;
pub const HAS_CHUNK: Context = 4;
pub const IS_PLAIN: Context = 5;
pub const IS_SAME_KIND: Context = 6;
pub const STRANGER_IS_USUAL: Context = 7;
pub const UNKNOWN_IS_REMOVED: Context = 8;
pub const UNKNOWN_LEFT_VIEW: Context = 9;
pub const MORE_STRANGERS: Context = 12;
pub const KIND: Context = 16;
pub const TICKS_SINCE_PREVIOUS: Context = 80;
pub const GENERATION: Context = TICKS_SINCE_PREVIOUS + NUMBER_CONTEXTS;
const _: () = assert!(GENERATION + 4 * NUMBER_CONTEXTS <= SHARED_CONTEXTS);
/// The low bits of a kind that are coded adaptively.
pub const KIND_TREE_BITS: u32 = 6;

// Contexts for symbols that all kinds share.
pub const INDEX_GAP: Context = 0;

// Contexts for bits of each kind.
pub const IS_USUAL: Context = 0;
pub const IS_UNUSUAL: Context = 128;
pub const ANY_WAKES: Context = 192;
pub const IS_WOKEN: Context = 256;
pub const IS_REMOVED: Context = 258;
pub const LEFT_VIEW: Context = 262;
pub const ACCESS: Context = 264;
pub const TEMPLATE: Context = 280;
const _: () = assert!(TEMPLATE + 8 + 2 * NUMBER_CONTEXTS <= CONTEXTS_PER_KIND);
