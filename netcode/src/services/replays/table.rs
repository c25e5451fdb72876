//! Rows of words, and their changes from one tick to the next.
//!
//! This is not the snapshot coder, on purpose: that one may improve in any release, while these
//! bytes must stay readable.

use crate::schema::KindId;

/// Bounds what a reader holds for one table of one tick. A row counts as one word more.
pub(super) const MAX_TABLE_WORDS: usize = 1 << 22;

const KEEP: u64 = 0;
const DROP: u64 = 1;
const CHANGE: u64 = 2;
const ADD: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Row<'a> {
    pub key: u64,
    pub kind: KindId,
    pub words: &'a [u32],
}

/// Rows in ascending order of their keys.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Table {
    /// Each row's key and kind, and where its words start and end.
    rows: Vec<(u64, KindId, usize, usize)>,
    words: Vec<u32>,
}

impl Table {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.words.clear();
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn fits_a_reader(&self) -> bool {
        self.rows.len() + self.words.len() <= MAX_TABLE_WORDS
    }

    /// Adds the row whose words `write` appends and whose kind it gives.
    pub fn push(&mut self, key: u64, write: impl FnOnce(&mut Vec<u32>) -> KindId) {
        let start = self.words.len();
        let kind = write(&mut self.words);
        self.rows.push((key, kind, start, self.words.len()));
    }

    pub fn row(&self, index: usize) -> Option<Row<'_>> {
        let &(key, kind, start, end) = self.rows.get(index)?;
        Some(Row { key, kind, words: &self.words[start..end] })
    }

    pub fn find(&self, key: u64) -> Option<Row<'_>> {
        self.row(self.rows.binary_search_by_key(&key, |row| row.0).ok()?)
    }

    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.len()).filter_map(|index| self.row(index))
    }

    /// Appends the edits that turn `before` into this table.
    pub fn encode(&self, before: &Self, out: &mut Vec<u8>) {
        let mut old = before.iter().peekable();
        let mut kept = 0;
        for row in self.iter() {
            let is_same_thing = |old: &Row| {
                (old.key, old.kind, old.words.len()) == (row.key, row.kind, row.words.len())
            };
            let is_gone = |old: &Row| old.key <= row.key && !is_same_thing(old);
            let dropped = std::iter::from_fn(|| old.next_if(is_gone)).count() as u64;
            let base = old.next_if(is_same_thing);
            if dropped > 0 || base != Some(row) {
                put_run(KEEP, std::mem::take(&mut kept), out);
                put_run(DROP, dropped, out);
            }
            match base {
                Some(base) if base == row => kept += 1,
                Some(base) => {
                    put_number(CHANGE, out);
                    put_changes(base.words, row.words, out);
                }
                None => {
                    put_run(ADD, row.words.len() as u64 + 1, out);
                    put_number(row.key, out);
                    put_number(row.kind.into(), out);
                    put_changes(&[], row.words, out);
                }
            }
        }
        put_run(KEEP, kept, out);
        put_number(KEEP, out);
    }

    /// Becomes `before` with the edits at the front of `input`. `None` means that they are malformed.
    pub fn decode(&mut self, before: &Self, input: &mut &[u8]) -> Option<()> {
        self.clear();
        let mut old = before.iter();
        loop {
            let edit = take_number(input)?;
            match (edit & 3, usize::try_from(edit >> 2).ok()?) {
                (KEEP, 0) => return Some(()),
                (KEEP, count) => (0..count).try_for_each(|_| self.copy(old.next()?).map(drop))?,
                (DROP, count @ 1..) => _ = old.nth(count - 1)?,
                (CHANGE, 0) => take_changes(self.copy(old.next()?)?, input)?,
                (ADD, count @ 1..) => {
                    let (key, kind) = (take_number(input)?, take_number(input)?.try_into().ok()?);
                    take_changes(self.zeroed(key, kind, count - 1)?, input)?;
                }
                _ => return None,
            }
        }
    }

    fn copy(&mut self, row: Row<'_>) -> Option<&mut [u32]> {
        let words = self.zeroed(row.key, row.kind, row.words.len())?;
        words.copy_from_slice(row.words);
        Some(words)
    }

    fn zeroed(&mut self, key: u64, kind: KindId, width: usize) -> Option<&mut [u32]> {
        let start = self.words.len();
        let is_in_order = self.rows.last().is_none_or(|last| last.0 < key);
        if !is_in_order || width >= MAX_TABLE_WORDS.saturating_sub(start + self.rows.len()) {
            return None;
        }
        self.push(key, |words| {
            words.resize(start + width, 0);
            kind
        });
        Some(&mut self.words[start..])
    }
}

fn put_run(edit: u64, count: u64, out: &mut Vec<u8>) {
    if count > 0 {
        put_number(count << 2 | edit, out);
    }
}

/// For each eight words, a byte that marks those that changed, then their zigzag differences.
fn put_changes(before: &[u32], after: &[u32], out: &mut Vec<u8>) {
    let mut mask = 0;
    for (index, word) in after.iter().enumerate() {
        if index % 8 == 0 {
            mask = out.len();
            out.push(0);
        }
        let change = word.wrapping_sub(before.get(index).copied().unwrap_or(0)) as i32;
        if change != 0 {
            out[mask] |= 1 << (index % 8);
            put_number(((change << 1 ^ change >> 31) as u32).into(), out);
        }
    }
}

fn take_changes(words: &mut [u32], input: &mut &[u8]) -> Option<()> {
    for eight in words.chunks_mut(8) {
        let mask = *input.split_off_first()?;
        for (_, word) in eight.iter_mut().enumerate().filter(|(bit, _)| mask >> bit & 1 == 1) {
            let zigzag = u32::try_from(take_number(input)?).ok()?;
            *word = word.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg());
        }
    }
    Some(())
}

/// LEB128.
pub(super) fn put_number(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub(super) fn take_number(input: &mut &[u8]) -> Option<u64> {
    let (number, rest) = postcard::take_from_bytes(input).ok()?;
    *input = rest;
    Some(number)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    fn random_table(rng: &mut Rng) -> Table {
        let mut table = Table::default();
        for key in 0..12 {
            if rng.below(4) > 0 {
                let kind = (rng.below(8) / 7) as KindId;
                table.push(key << 32, |words| {
                    let mut word = || if rng.below(20) == 0 { rng.next_u64() as u32 } else { 7 };
                    words.extend((0..key).map(|_| word()));
                    kind
                });
            }
        }
        table
    }

    #[test]
    fn decoding_undoes_encoding_and_survives_any_damage() {
        let mut rng = Rng::seeded(3);
        let (mut before, mut decoded) = (Table::default(), Table::default());
        for _ in 0..5000 {
            let table = random_table(&mut rng);
            let mut bytes = Vec::new();
            table.encode(&before, &mut bytes);
            let mut input = &bytes[..];
            assert_eq!(decoded.decode(&before, &mut input), Some(()));
            assert_eq!((&decoded, input.len()), (&table, 0));

            let at = rng.below(bytes.len() as u64) as usize;
            assert_eq!(decoded.decode(&before, &mut &bytes[..at]), None);
            bytes[at] = rng.next_u64() as u8;
            decoded.decode(&before, &mut &bytes[..]);
            assert!(decoded.fits_a_reader());
            before = table;
        }
    }
}
