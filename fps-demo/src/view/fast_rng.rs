//! Cheap randomness for sparks, stars and noise, which nothing depends on.

use fragwire::glam::{Vec3, vec3};

#[derive(Default)]
pub struct FastRng(u32);

impl FastRng {
    /// From 0 to 1.
    pub fn unit(&mut self) -> f32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9);
        let mixed = (self.0 ^ (self.0 >> 16)).wrapping_mul(0x21F0_AAAD);
        ((mixed ^ (mixed >> 15)).wrapping_mul(0x735A_2D97) >> 8) as f32 / (1 << 24) as f32
    }

    /// From -1 to 1.
    pub fn signed(&mut self) -> f32 {
        self.unit() * 2.0 - 1.0
    }

    pub fn direction(&mut self) -> Vec3 {
        vec3(self.signed(), self.signed(), self.signed()).normalize_or(Vec3::Y)
    }
}
