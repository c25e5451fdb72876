//! Writes and reads the words of one value.

use super::Encoding;
use super::numbers::wrap_angle;

/// Appends a value's words, and counts what had to be clamped.
#[derive(Debug)]
pub struct Writer<'a> {
    pub(super) words: &'a mut Vec<u32>,
    pub(super) clamped: u32,
    /// The place in `words` of the last of them.
    pub(super) clamped_at: usize,
    /// If set, it gets what rounding and clamping take from each number.
    pub(super) remainders: Option<&'a mut Vec<f64>>,
}

impl Writer<'_> {
    /// Writes the one word that is nearest to `value`.
    #[inline]
    pub fn number(&mut self, encoding: Encoding, value: f64) {
        let (word, clamped) = encoding.word(value);
        if self.remainders.is_some() {
            self.keep_remainder(value - encoding.value(word));
        }
        self.count_clamp(clamped);
        self.words.push(word);
    }

    /// Call it before the value's first word is written.
    #[inline]
    pub(super) fn count_clamp(&mut self, is_clamped: bool) {
        if is_clamped {
            (self.clamped, self.clamped_at) = (self.clamped + 1, self.words.len());
        }
    }

    #[cold]
    fn keep_remainder(&mut self, remainder: f64) {
        if let Some(remainders) = &mut self.remainders {
            remainders.resize(self.words.len(), 0.0);
            remainders.push(if remainder.is_finite() { remainder } else { 0.0 });
        }
    }

    /// Writes zeros for fields that are not in use.
    #[inline]
    pub fn skip(&mut self, words: usize) {
        self.words.resize(self.words.len() + words, 0);
    }
}

/// Hands out a value's words. Past the last one it gives zeros.
#[derive(Debug)]
pub struct Reader<'a> {
    words: &'a [u32],
    pub(super) shift: &'a [f64],
    next: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(words: &'a [u32], shift: &'a [f64]) -> Self {
        Self { words, shift, next: 0 }
    }

    /// Reads one word of a field that steps.
    #[inline]
    pub fn number(&mut self, encoding: Encoding) -> f64 {
        encoding.value(self.word())
    }

    /// Reads one word of a field that blends, and adds its shift.
    #[inline]
    pub fn blended(&mut self, encoding: Encoding) -> f64 {
        let (shift, value) = (self.shift(), self.number(encoding));
        match encoding {
            _ if shift == 0.0 => value,
            Encoding::Angle { .. } => wrap_angle(value + shift),
            _ => value + shift,
        }
    }

    /// Passes over fields that are not in use.
    #[inline]
    pub fn skip(&mut self, words: usize) {
        self.next += words;
    }

    #[inline]
    pub(super) fn word(&mut self) -> u32 {
        self.next += 1;
        self.words.get(self.next - 1).copied().unwrap_or(0)
    }

    /// The next word's shift.
    #[inline]
    pub(super) fn shift(&self) -> f64 {
        self.shift.get(self.next).filter(|shift| shift.is_finite()).copied().unwrap_or(0.0)
    }
}
