/// Items on their way into a sorted list. A snapshot can bring thousands, and inserting each by
/// itself would move the list as many times.
pub(super) struct Newcomers<T> {
    waiting: Vec<T>,
    displaced: Vec<T>,
}

impl<T> Default for Newcomers<T> {
    fn default() -> Self {
        Self { waiting: Vec::new(), displaced: Vec::new() }
    }
}

impl<T> Newcomers<T> {
    /// Items must come in order.
    pub fn push(&mut self, item: T) -> &mut T {
        self.waiting.push_mut(item)
    }

    pub fn merge_into<K: Ord>(&mut self, sorted: &mut Vec<T>, key: impl Fn(&T) -> K) {
        let Some(first) = self.waiting.first().map(&key) else { return };
        self.displaced.extend(sorted.drain(sorted.partition_point(|old| key(old) < first)..));
        let mut displaced = self.displaced.drain(..).peekable();
        for new in self.waiting.drain(..) {
            sorted.extend(std::iter::from_fn(|| displaced.next_if(|old| key(old) < key(&new))));
            sorted.push(new);
        }
        sorted.extend(displaced);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn newcomers_land_before_among_and_after_the_rest() {
        let (mut sorted, mut newcomers) = (vec![2, 4, 8], Newcomers::default());
        for round in [&[1, 5, 6, 9][..], &[], &[3, 7]] {
            round.iter().for_each(|&item| _ = newcomers.push(item));
            newcomers.merge_into(&mut sorted, |&item| item);
        }
        assert_eq!(sorted, [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    }
}
