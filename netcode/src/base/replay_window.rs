//! Refuses a packet number that has been seen before, against replay attacks.

use bitvec::array::BitArray;

/// The packet numbers that have been seen lately. One that is `32 * WORDS` behind is refused.
#[derive(Default)]
pub(crate) struct ReplayWindow<const WORDS: usize> {
    newest: Option<u64>,
    seen: BitArray<[u32; WORDS]>,
}

impl<const WORDS: usize> ReplayWindow<WORDS> {
    const SPAN: u64 = 32 * WORDS as u64;

    pub fn newest(&self) -> Option<u64> {
        self.newest
    }

    /// Records the `number` of an authentic packet, and tells whether it is new.
    pub fn admit(&mut self, number: u64) -> bool {
        let newest = *self.newest.get_or_insert(number);
        let bit = |number| (number % Self::SPAN) as usize;
        if number > newest {
            for back in 0..(number - newest).min(Self::SPAN) {
                self.seen.set(bit(number - back), false);
            }
            self.newest = Some(number);
        } else if newest - number >= Self::SPAN {
            return false;
        }
        !self.seen.replace(bit(number), true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_passes_once_in_any_order_within_the_window() {
        let mut window = ReplayWindow::<32>::default();
        let numbers = [5, 3, 5, 1028, 5, 6, 3, 1029, u64::MAX, u64::MAX, 1030];
        let passed = numbers.map(|number| u8::from(window.admit(number)));
        assert_eq!(passed, [1, 1, 0, 1, 0, 1, 0, 1, 1, 0, 0]);
    }
}
