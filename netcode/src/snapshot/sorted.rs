/// Moves `newcomers` into `sorted`. Both are in the order of `key`.
///
/// It works from the back, so that nothing moves twice, and what comes before the first newcomer
/// does not move at all.
pub(super) fn merge<T: Copy>(sorted: &mut Vec<T>, newcomers: &mut Vec<T>, key: impl Fn(&T) -> u32) {
    let mut unmoved = sorted.len();
    sorted.extend_from_slice(newcomers);
    while let Some(newcomer) = newcomers.pop() {
        let at = sorted[..unmoved].partition_point(|old| key(old) < key(&newcomer));
        sorted.copy_within(at..unmoved, at + newcomers.len() + 1);
        sorted[at + newcomers.len()] = newcomer;
        unmoved = at;
    }
}
