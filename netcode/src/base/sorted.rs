//! Adds many items to a sorted list at once.

/// Moves `new` into `sorted`. Both are in the order of `key`.
///
/// A snapshot can bring thousands, and inserting each by itself would move the list as many times.
/// This works from the back, so that what comes before the first new item does not move at all.
pub(crate) fn merge_sorted<T: Default, K: Ord>(
    sorted: &mut Vec<T>,
    new: &mut Vec<T>,
    key: impl Fn(&T) -> K,
) {
    let mut unmoved = sorted.len();
    sorted.resize_with(unmoved + new.len(), T::default);
    while let Some(item) = new.pop() {
        let at = sorted[..unmoved].partition_point(|old| key(old) < key(&item));
        let (run, gap) = (unmoved - at, new.len() + 1);
        let run_and_gap = &mut sorted[at..unmoved + gap];
        if run > gap {
            run_and_gap.rotate_right(gap);
        } else {
            // Rotating would move all of a wide gap for each short run.
            let (front, back) = run_and_gap.split_at_mut(gap);
            front[..run].swap_with_slice(back);
        }
        sorted[at + new.len()] = item;
        unmoved = at;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_items_land_before_among_and_after_the_rest() {
        let mut sorted = vec![2, 4, 8];
        for mut round in [vec![1, 5, 6, 9], vec![], vec![3, 7]] {
            merge_sorted(&mut sorted, &mut round, |&item| item);
        }
        assert_eq!(sorted, [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    }
}
