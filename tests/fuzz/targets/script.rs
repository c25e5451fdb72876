//! Reads a fuzzer's input as instructions, so that every input starts from valid bytes.

/// What breaks arithmetic, as an integer or as a float.
const ODD_WORDS: [u32; 12] = [
    0,
    1,
    2,
    0xFFFF,
    0x1_0000,
    1 << 20,
    0x7F7F_FFFF,
    0x7F80_0000,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFFFF_FFFE,
    0xFFFF_FFFF,
];

/// Once the input is used up, every number is zero and nothing is damaged.
pub struct Script<'a> {
    rest: &'a [u8],
    /// Chances to let pass before the next is taken.
    wait: Option<u8>,
}

impl<'a> Script<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self { rest: input, wait: None }
    }

    pub fn is_over(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.rest.split_off_first().copied().unwrap_or_default()
    }

    /// Zero if `bound` is.
    pub fn below(&mut self, bound: usize) -> usize {
        let bytes = (usize::BITS - bound.saturating_sub(1).leading_zeros()).div_ceil(8);
        (0..bytes).fold(0, |number, _| number << 8 | usize::from(self.byte())) % bound.max(1)
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// An odd word, a small one, or any.
    pub fn word(&mut self) -> u32 {
        match self.below(3) {
            0 => self.pick(&ODD_WORDS),
            1 => (self.byte() >> 3).into(),
            _ => u32::from_le_bytes(std::array::from_fn(|_| self.byte())),
        }
    }

    /// Whether to take this chance to do harm. Short waits are the most likely.
    pub fn strikes(&mut self) -> bool {
        let wait = self.wait.unwrap_or_else(|| {
            let byte = self.byte();
            byte >> (byte % 7 + 1)
        });
        self.wait = wait.checked_sub(1);
        wait == 0 && !self.is_over()
    }

    /// Damages `bytes` if it is time to, and tells whether it was.
    pub fn meddle(&mut self, bytes: &mut Vec<u8>) -> bool {
        let strikes = self.strikes();
        if strikes {
            (0..self.pick(&[1, 1, 2, 4])).for_each(|_| self.edit(bytes));
        }
        strikes
    }

    /// Makes one change.
    pub fn edit(&mut self, bytes: &mut Vec<u8>) {
        if self.is_over() {
            return;
        }
        // Headers are at the front, and decide the most.
        let reach = self.pick(&[bytes.len(), bytes.len(), bytes.len().min(16)]);
        let at = self.below(reach);
        let old = bytes.get(at).copied().unwrap_or_default();
        let (removed, added) = match self.below(10) {
            0 => (1, vec![old ^ 1 << self.below(8)]),
            1 => (1, vec![self.byte()]),
            2 => (1, vec![old.wrapping_add(self.pick(&[1, 2, 254, 255]))]),
            3 => (4, self.word().to_le_bytes().to_vec()),
            4 => (8, vec![self.pick(&[0, 0xFF]); 8]),
            5 => (1, self.varint()),
            6 => (self.pick(&[1, 2, 8, usize::MAX]), Vec::new()),
            7 => (0, (0..=self.below(16)).map(|_| self.byte()).collect()),
            8 => (0, bytes[at..].iter().copied().take(self.below(256)).collect()),
            _ => {
                let from = self.below(bytes.len());
                let copied: Vec<_> = bytes[from..].iter().copied().take(self.below(32)).collect();
                (copied.len(), copied)
            }
        };
        bytes.splice(at..at.saturating_add(removed).min(bytes.len()), added);
    }

    /// A number in postcard's encoding.
    fn varint(&mut self) -> Vec<u8> {
        let (word, high) = (u64::from(self.word()), self.pick(&[0, 0, u64::MAX >> 1, u64::MAX]));
        postcard::to_stdvec(&(high & !0xFFFF_FFFF | word)).unwrap()
    }
}
