//! Boxes, rays and the player's size.

use fragwire::glam::Vec3;

/// Map coordinates, the player's size and replicated positions are all multiples of this.
///
/// Rounding a position to the grid therefore never moves a player into a wall or off a floor.
pub const GRID: f32 = 1.0 / 256.0;
const HALF_WIDTH: f32 = 0.375;
pub const HEIGHT: f32 = 1.75;
/// The highest ledge that is climbed without a jump.
pub const STEP_HEIGHT: f32 = 0.5;

/// A box whose faces are parallel to the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

/// Where a segment enters a box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The share of the segment that lies before the hit, from 0 to 1.
    pub fraction: f32,
    pub point: Vec3,
    /// Points out of the face that was hit. Zero if the segment starts inside.
    pub normal: Vec3,
}

impl Aabb {
    /// The box with these opposite corners.
    pub fn between(a: Vec3, b: Vec3) -> Self {
        Self { min: a.min(b), max: a.max(b) }
    }

    pub fn centre(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    pub fn grown(self, margin: Vec3) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The space that the box passes through when it moves by `offset`.
    pub fn swept(self, offset: Vec3) -> Self {
        Self { min: self.min + offset.min(Vec3::ZERO), max: self.max + offset.max(Vec3::ZERO) }
    }

    /// The point of the box that is nearest to `point`.
    pub fn nearest(self, point: Vec3) -> Vec3 {
        point.max(self.min).min(self.max)
    }

    /// Whether the boxes share some volume. Touching is not enough.
    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmplt(other.max).all() && other.min.cmplt(self.max).all()
    }

    pub fn encloses(self, other: Self) -> bool {
        self.min.cmple(other.min).all() && other.max.cmple(self.max).all()
    }

    /// Where the segment enters the box. One that only runs along a face misses.
    pub fn trace(self, from: Vec3, to: Vec3) -> Option<Hit> {
        let path = to - from;
        let (mut enter, mut leave, mut normal) = (0.0, 1.0f32, Vec3::ZERO);
        for axis in 0..3 {
            let (low, high) = (self.min[axis] - from[axis], self.max[axis] - from[axis]);
            if path[axis] == 0.0 {
                if low >= 0.0 || high <= 0.0 {
                    return None;
                }
                continue;
            }
            let (low, high) = (low / path[axis], high / path[axis]);
            if low.min(high) >= enter {
                enter = low.min(high);
                normal = Vec3::AXES[axis] * -path[axis].signum();
            }
            leave = leave.min(low.max(high));
        }
        (enter < leave).then(|| Hit { fraction: enter, point: from + path * enter, normal })
    }
}

/// The space that a player takes up, for walls and shots alike.
pub fn hull(feet: Vec3) -> Aabb {
    let half = Vec3::new(HALF_WIDTH, 0.0, HALF_WIDTH);
    Aabb { min: feet - half, max: feet + half.with_y(HEIGHT) }
}
