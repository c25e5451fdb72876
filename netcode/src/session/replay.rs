use bitvec::BitArr;

/// A packet that this many newer ones have overtaken is dropped.
const WINDOW: usize = 1024;

/// The packet numbers that have been seen lately.
#[derive(Default)]
pub(super) struct ReplayWindow {
    newest: Option<u64>,
    seen: BitArr!(for WINDOW),
}

impl ReplayWindow {
    pub fn newest(&self) -> Option<u64> {
        self.newest
    }

    /// Records `number`, and tells whether it is new.
    pub fn admit(&mut self, number: u64) -> bool {
        let newest = *self.newest.get_or_insert(number);
        if number > newest {
            for back in 0..(number - newest).min(WINDOW as u64) {
                self.seen.set(slot(number - back), false);
            }
            self.newest = Some(number);
        } else if newest - number >= WINDOW as u64 {
            return false;
        }
        !self.seen.replace(slot(number), true)
    }
}

fn slot(number: u64) -> usize {
    (number % WINDOW as u64) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_passes_once_in_any_order_within_the_window() {
        let mut window = ReplayWindow::default();
        let numbers = [5, 3, 5, 1028, 5, 6, 3, 1029, u64::MAX, u64::MAX, 1030];
        let passed = numbers.map(|number| u8::from(window.admit(number)));
        assert_eq!(passed, [1, 1, 0, 1, 0, 1, 0, 1, 1, 0, 0]);
    }
}
