//! The shapes that models are built from, lit as they are added.

use super::batch::{MeshBatch, plain};
use fragwire::glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use std::f32::consts::TAU;

/// Models have a light of their own, so that a player reads as well in the shade as in the sun.
const KEY_LIGHT: Vec3 = vec3(0.42, 0.84, 0.34);

impl MeshBatch {
    pub fn at(&mut self, frame: Affine3A) -> Part<'_> {
        Part { batch: self, frame }
    }
}

/// Adds shapes in one frame of reference, whose front is -Z.
pub struct Part<'a> {
    batch: &'a mut MeshBatch,
    frame: Affine3A,
}

impl Part<'_> {
    /// A part that is hinged on this one at `pivot`.
    pub fn joint(&mut self, pivot: Vec3, turn: Quat) -> Part<'_> {
        self.batch.at(self.frame * Affine3A::from_rotation_translation(turn, pivot))
    }

    pub fn block(&mut self, centre: Vec3, size: Vec3, colour: Vec3) {
        self.wedge(centre, size, 1.0, colour);
    }

    /// A block whose bottom is `taper` times as wide and deep as its top.
    pub fn wedge(&mut self, centre: Vec3, size: Vec3, taper: f32, colour: Vec3) {
        self.prism(block_ends(centre, size, taper), colour, true);
    }

    /// A block that shines by itself.
    pub fn lamp(&mut self, centre: Vec3, size: Vec3, colour: Vec3) {
        self.prism(block_ends(centre, size, 1.0), colour, false);
    }

    /// An eight-sided rod, with a radius for each end.
    pub fn rod(&mut self, from: Vec3, to: Vec3, radii: [f32; 2], colour: Vec3) {
        self.prism(rod_ends(from, to, radii), colour, true);
    }

    /// A rod that shines by itself.
    pub fn tube(&mut self, from: Vec3, to: Vec3, radius: f32, colour: Vec3) {
        self.prism(rod_ends(from, to, [radius; 2]), colour, false);
    }

    /// Joins two rings. Seen from beyond the second, their corners go anticlockwise.
    fn prism<const N: usize>(&mut self, ends: [[Vec3; N]; 2], colour: Vec3, lit: bool) {
        let [mut near, far] =
            ends.map(|ring| ring.map(|corner| self.frame.transform_point3(corner)));
        for (this, next) in (0..N).map(|side| (side, (side + 1) % N)) {
            self.face([near[this], near[next], far[next], far[this]], colour, lit);
        }
        near.reverse();
        self.face(near, colour, lit);
        self.face(far, colour, lit);
    }

    fn face<const N: usize>(&mut self, corners: [Vec3; N], colour: Vec3, lit: bool) {
        let normal = (corners[2] - corners[0]).cross(corners[3] - corners[1]).normalize_or_zero();
        let light = if lit { 0.78 + 0.32 * normal.dot(KEY_LIGHT) } else { 1.0 };
        self.batch.polygon(corners.map(|corner| plain(corner, colour * light)));
    }
}

fn block_ends(centre: Vec3, size: Vec3, taper: f32) -> [[Vec3; 4]; 2] {
    [(-0.5, taper * 0.5), (0.5, 0.5)].map(|(y, half)| {
        [(-half, -half), (-half, half), (half, half), (half, -half)]
            .map(|(x, z)| centre + vec3(x, y, z) * size)
    })
}

fn rod_ends(from: Vec3, to: Vec3, radii: [f32; 2]) -> [[Vec3; 8]; 2] {
    let turn = Quat::from_rotation_arc(Vec3::Z, (to - from).normalize_or(Vec3::Z));
    [(from, radii[0]), (to, radii[1])].map(|(end, radius)| {
        std::array::from_fn(|corner| {
            end + turn * Vec2::from_angle((corner as f32 + 0.5) / 8.0 * TAU).extend(0.0) * radius
        })
    })
}
