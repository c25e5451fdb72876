//! Asks for memory ahead of its use.
//!
//! Between two ticks a server's clients leave the cache. Each miss then takes longer than coding a
//! record, unless many are waited for at once.

use prefetch_index::prefetch_index;
use std::collections::VecDeque;

const LINE_BYTES: usize = 64;
/// The processor follows a longer run by itself.
const MOST_LINES: usize = 32;

/// The item at `index`, which may be beyond the end.
#[inline(always)]
pub(crate) fn item<T>(items: &[T], index: usize) {
    prefetch_index(items, index);
}

/// Both ends of the item at `index`.
#[inline(always)]
pub(crate) fn whole_item<T>(items: &[T], index: usize) {
    item(items, index);
    item(items, index + 1);
}

/// The start of a slice.
#[inline(always)]
pub(crate) fn slice<T>(items: &[T]) {
    let step = (LINE_BYTES / size_of::<T>()).max(1);
    (0..items.len().div_ceil(step).min(MOST_LINES)).for_each(|line| item(items, line * step));
}

/// The first `count` items of a queue, and where the next will be added.
#[inline(always)]
pub(crate) fn ends<T>(queue: &VecDeque<T>, count: usize) {
    let (front, back) = queue.as_slices();
    slice(&front[..count.min(front.len())]);
    let last = if back.is_empty() { front } else { back };
    item(last, last.len());
}

/// The start of a large value.
#[inline(always)]
pub(crate) fn value<T>(value: &T) {
    // Any address is some index beyond a slice of bytes.
    let (none, address): (&[u8], _) = (&[], std::ptr::from_ref(value).addr());
    let start = address.wrapping_sub(none.as_ptr().addr());
    let lines = size_of::<T>().div_ceil(LINE_BYTES).min(MOST_LINES);
    (0..=lines).for_each(|line| item(none, start.wrapping_add(line * LINE_BYTES)));
}
