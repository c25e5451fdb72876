//! The models that belong to a map: jump pads, and a band of light along the room's walls.

use super::colours::{self, DARK};
use super::{Glow, MeshBatch};
use crate::game::Map;
use crate::game::map::JumpPad;
use fragwire::glam::{Affine3A, Quat, Vec3};

pub(super) fn add(solids: &mut MeshBatch, glow: &mut Glow, map: &Map, seconds: f32) {
    for pad in &map.pads {
        let mut part = solids.at(Affine3A::from_translation(pad.position));
        part.rod(Vec3::ZERO, Vec3::Y * 0.06, [JumpPad::RADIUS * 1.12, JumpPad::RADIUS], DARK);
        for ring in 0..4 {
            let pulse = 0.75 + 0.25 * (seconds * 6.0 + ring as f32).sin();
            let colour = if ring % 2 == 0 { colours::PAD * pulse } else { DARK };
            let (height, radius) = (0.07 + 0.01 * ring as f32, 0.88 - 0.2 * ring as f32);
            part.tube(Vec3::ZERO, Vec3::Y * height, radius, colour);
        }
        for mote in 0..6 {
            let risen = (seconds * 0.9 + mote as f32 * 0.37).fract();
            let foot = pad.position + Quat::from_rotation_y(mote as f32 * 1.047) * Vec3::X * 0.7;
            let at = foot + Vec3::Y * risen * 2.0;
            glow.beam(at, at + Vec3::Y * 0.4, 0.04, colours::PAD * (1.0 - risen));
        }
    }
    let size = map.room.size();
    let middle = map.room.centre().with_y(map.room.min.y + size.y * 0.8);
    let mut room = solids.at(Affine3A::from_translation(middle));
    for outwards in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let along = outwards.cross(Vec3::Y).abs() * size;
        let at = outwards * size / 2.0;
        room.block(at, along + Vec3::Y * 0.5 + outwards.abs() * 0.1, DARK);
        let band = along + Vec3::Y * 0.12 + outwards.abs() * 0.2;
        room.lamp(at, band, colours::PAD.lerp(Vec3::ONE, 0.4));
    }
}
