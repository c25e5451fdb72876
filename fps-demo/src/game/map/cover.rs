//! Proves that two moving things cannot come into each other's sight.

use super::{Aabb, Map};
use fragwire::glam::Vec3;

/// Something that is at `point` now, and may soon be anywhere in `reach`.
#[derive(Clone, Copy, Debug)]
pub struct MotionBounds {
    pub point: Vec3,
    pub reach: Aabb,
}

/// A box that has hidden two things from each other, and the axis along which it did.
#[derive(Clone, Copy, Debug)]
pub struct Cover(Aabb, u8);

impl Map {
    /// The bounds without what lies outside the room. [`cover`](Self::cover) needs them so.
    pub fn within_room(&self, MotionBounds { point, reach }: MotionBounds) -> MotionBounds {
        let reach = Aabb::between(self.room.nearest(reach.min), self.room.nearest(reach.max));
        MotionBounds { point, reach }
    }

    /// One box that blocks every line between the two, wherever each moves within its reach. The
    /// `last` that did is tried first, and mostly still does.
    ///
    /// This never wrongly finds one. It finds none where only several boxes together would do.
    pub fn cover(&self, a: &MotionBounds, b: &MotionBounds, last: Option<Cover>) -> Option<Cover> {
        let holds = |&Cover(wall, axis): &Cover| separates(wall, axis.into(), a, b);
        last.filter(holds).or_else(|| {
            let solids = self.solids.cells_along(a.point, b.point).flat_map(|(solids, _)| solids);
            // A box that hides them is on the line between them, and most fail this cheaper test.
            let span = Aabb::between(a.point, b.point);
            let mut near =
                solids.filter(|it| (it.min.cmple(span.max) & it.max.cmpge(span.min)).all());
            near.find_map(|&solid| (0..3).map(|axis| Cover(solid, axis)).find(holds))
        })
    }
}

/// Whether the plane through the middle of `wall` is solid wherever a line could cross it.
fn separates(wall: Aabb, axis: usize, a: &MotionBounds, b: &MotionBounds) -> bool {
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
