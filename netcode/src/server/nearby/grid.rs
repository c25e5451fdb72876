//! A spatial hash of entities.

use crate::base::EntityId;
use glam::{IVec3, Vec3};

/// A search that rounding has stretched, far from the origin, still covers no more cells a side.
const MAX_CELLS_A_SIDE: i32 = 8;
const MIN_BUCKETS: usize = 64;

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub id: EntityId,
    /// `None` for an entity that is everywhere.
    pub position: Option<Vec3>,
    /// The round in which it last changed.
    pub changed: u64,
}

/// Entities sorted by a hash of their cell. It is filled in one go, and then allocates nothing.
#[derive(Default)]
pub(super) struct Grid {
    cells_a_unit: f32,
    entries: Vec<Entry>,
    /// Where each bucket starts, then where those that are everywhere do, then the end.
    starts: Vec<u32>,
    /// The corners of the cells in use, so that a flat world is searched as one.
    bounds: Option<(IVec3, IVec3)>,
    /// The last round in which an entry changed.
    pub changed: u64,
}

impl Grid {
    pub fn fill(&mut self, cell_size: f32, entries: impl Iterator<Item = Entry> + Clone) {
        let len = entries.clone().count();
        (self.cells_a_unit, self.bounds, self.changed) = (cell_size.recip(), None, 0);
        self.starts.clear();
        self.starts.resize(len.next_power_of_two().max(MIN_BUCKETS) + 2, 0);
        for entry in entries.clone() {
            let cell = entry.position.map(|position| self.cell(position));
            if let Some(cell) = cell {
                let (low, high) = self.bounds.unwrap_or((cell, cell));
                self.bounds = Some((low.min(cell), high.max(cell)));
            }
            let bucket = self.bucket(cell);
            self.starts[bucket] += 1;
            self.changed = self.changed.max(entry.changed);
        }
        // Each start is first its bucket's end, and moves down as the bucket is filled.
        self.starts.iter_mut().fold(0, |sum, count| {
            *count += sum;
            *count
        });
        self.entries.resize(len, Entry::default());
        for entry in entries {
            let bucket = self.bucket(entry.position.map(|position| self.cell(position)));
            self.starts[bucket] -= 1;
            self.entries[self.starts[bucket] as usize] = entry;
        }
    }

    /// Visits the entries that are everywhere, and all within `reach` of `middle`. It also visits
    /// some others, and some twice.
    pub fn search(&self, middle: Option<Vec3>, reach: f32, mut visit: impl FnMut(&Entry)) {
        if self.entries.is_empty() {
            return;
        }
        let mut visit_cell = |cell| {
            let bucket = self.bucket(cell);
            let (start, end) = (self.starts[bucket], self.starts[bucket + 1]);
            self.entries[start as usize..end as usize].iter().for_each(&mut visit);
        };
        visit_cell(None);
        let Some((middle, (low, high))) = middle.zip(self.bounds) else { return };
        let from = self.cell(middle - reach).max(low);
        let to = self.cell(middle + reach).min(high);
        let to = to.min(from.saturating_add(IVec3::splat(MAX_CELLS_A_SIDE - 1)));
        for x in from.x..=to.x {
            for y in from.y..=to.y {
                (from.z..=to.z).for_each(|z| visit_cell(Some(IVec3::new(x, y, z))));
            }
        }
    }

    fn cell(&self, position: Vec3) -> IVec3 {
        (position * self.cells_a_unit).floor().as_ivec3()
    }

    fn bucket(&self, cell: Option<IVec3>) -> usize {
        let buckets = self.starts.len() - 2;
        let mix = |hash: u64, part: i32| {
            (hash + u64::from(part as u32)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 1
        };
        cell.map_or(buckets, |cell| {
            (cell.to_array().into_iter().fold(0, mix) >> 31) as usize & (buckets - 1)
        })
    }
}
