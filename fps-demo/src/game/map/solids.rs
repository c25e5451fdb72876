//! Collision tests against a map's boxes.

use super::{Aabb, Hit};
use fragwire::glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

/// The side of a cell, in metres.
const CELL: f32 = 4.0;

/// Bounds the time that a test can take on any map.
pub(super) const MAX_PER_CELL: usize = 96;

/// The map's solid boxes, sorted into a grid of columns.
#[derive(Debug)]
pub(super) struct Solids {
    origin: Vec2,
    size: IVec2,
    cells: Vec<Vec<Aabb>>,
}

impl Solids {
    pub fn new(room: Aabb) -> Self {
        let size = (room.size().xz() / CELL).ceil().as_ivec2().max(IVec2::ONE);
        let cells = vec![Vec::new(); size.element_product() as usize];
        Self { origin: room.min.xz(), size, cells }
    }

    /// Returns whether every cell still holds at most [`MAX_PER_CELL`] boxes.
    pub fn insert(&mut self, solid: Aabb) -> bool {
        self.cells_under(solid).all(|cell| {
            self.cells[cell].push(solid);
            self.cells[cell].len() <= MAX_PER_CELL
        })
    }

    /// The solids that may touch `space`, some of them more than once.
    pub fn near(&self, space: Aabb) -> impl Iterator<Item = Aabb> {
        self.cells_under(space).flat_map(|cell| &self.cells[cell]).copied()
    }

    pub fn overlaps(&self, space: Aabb) -> bool {
        self.near(space).any(|solid| solid.overlaps(space))
    }

    pub fn sweep(&self, space: Aabb, axis: usize, distance: f32) -> f32 {
        let path = space.swept(Vec3::AXES[axis] * distance);
        let in_the_way = |solid: &Aabb| solid.overlaps(path) && !solid.overlaps(space);
        self.near(path).filter(in_the_way).fold(distance, |free, solid| {
            if distance > 0.0 {
                free.min(solid.min[axis] - space.max[axis])
            } else {
                free.max(solid.max[axis] - space.min[axis])
            }
        })
    }

    pub fn trace(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        let mut first: Option<Hit> = None;
        for (solids, leaves_at) in self.cells_along(from, to) {
            for hit in solids.iter().filter_map(|solid| solid.trace(from, to)) {
                if first.is_none_or(|first| hit.fraction < first.fraction) {
                    first = Some(hit);
                }
            }
            if first.is_some_and(|hit| hit.fraction <= leaves_at) {
                break;
            }
        }
        first
    }

    /// The cells that a segment crosses, each with the share of the segment at which it is left.
    pub fn cells_along(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = (&[Aabb], f32)> {
        let (start, path) = ((from.xz() - self.origin) / CELL, (to - from).xz() / CELL);
        let step = path.signum().as_ivec2();
        let mut cell = self.cell_at(from);
        let mut done = false;
        std::iter::from_fn(move || {
            if done {
                return None;
            }
            let solids = &self.cells[self.index(cell)][..];
            let border = (cell + step.max(IVec2::ZERO)).as_vec2();
            let reaches = |axis: usize| {
                let goes_on = (0..self.size[axis]).contains(&(cell[axis] + step[axis]));
                let moves = goes_on && path[axis].abs() > 0.0;
                if moves { (border[axis] - start[axis]) / path[axis] } else { f32::INFINITY }
            };
            let axis = usize::from(reaches(1) < reaches(0));
            let leaves_at = reaches(axis);
            done = leaves_at >= 1.0 || leaves_at.is_nan();
            cell[axis] += step[axis];
            Some((solids, leaves_at))
        })
    }

    fn cell_at(&self, point: Vec3) -> IVec2 {
        ((point.xz() - self.origin) / CELL).as_ivec2().clamp(IVec2::ZERO, self.size - 1)
    }

    fn index(&self, cell: IVec2) -> usize {
        (cell.y * self.size.x + cell.x) as usize
    }

    fn cells_under(&self, space: Aabb) -> impl Iterator<Item = usize> + use<> {
        let (low, high, width) = (self.cell_at(space.min), self.cell_at(space.max), self.size.x);
        (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| (z * width + x) as usize))
    }
}
