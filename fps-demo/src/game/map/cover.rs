//! Proves that two moving things cannot come into each other's sight.

use super::{Aabb, Map};
use fragwire::glam::Vec3;

/// Something that is at `point` now, and may soon be anywhere in `reach`.
#[derive(Clone, Copy, Debug)]
pub struct MotionBounds {
    pub point: Vec3,
    pub reach: Aabb,
}

impl Map {
    /// Whether one box blocks every line between the two, wherever each moves within its reach.
    ///
    /// This never wrongly says yes. It says no where only several boxes together would do.
    pub fn hides(&self, a: MotionBounds, b: MotionBounds) -> bool {
        let [a, b] = [a, b].map(|MotionBounds { point, reach }| {
            let reach = Aabb::between(self.room.nearest(reach.min), self.room.nearest(reach.max));
            MotionBounds { point, reach }
        });
        let mut solids = self.solids.cells_along(a.point, b.point).flat_map(|(solids, _)| solids);
        solids.any(|&solid| (0..3).any(|axis| separates(solid, axis, a, b)))
    }
}

/// Whether the plane through the middle of `wall` is solid wherever a line could cross it.
fn separates(wall: Aabb, axis: usize, a: MotionBounds, b: MotionBounds) -> bool {
    let plane = wall.centre()[axis];
    let (near, far) = if a.point[axis] < b.point[axis] { (a, b) } else { (b, a) };
    if near.point[axis] >= plane || far.point[axis] <= plane {
        return false;
    }
    // A reach that pokes through the plane ends at it. Its whole width then counts as a crossing,
    // which also rules out a walk around the wall.
    let (near, far) = (near.reach, far.reach);
    let share = |from: f32, to: f32| (plane - from) / (to - from);
    let earliest = share(near.max[axis].min(plane), far.max[axis]);
    let latest = share(near.min[axis], far.min[axis].max(plane));
    [earliest, latest].into_iter().all(|share| {
        // Written so that equal ends give exactly that value, as they do along a floor.
        let between = |from: Vec3, to: Vec3| from + (to - from) * share;
        let mut crossing =
            Aabb { min: between(near.min, far.min), max: between(near.max, far.max) };
        (crossing.min[axis], crossing.max[axis]) = (plane, plane);
        wall.encloses(crossing)
    })
}
