//! What is seen over the walls.

use super::batch::{MeshBatch, plain};
use super::{Glow, colours};
use crate::game::Map;
use crate::game::movement::direction;
use crate::view::fast_rng::FastRng;
use fragwire::glam::{Affine3A, Vec3, vec3};
use std::f32::consts::{FRAC_PI_2, TAU};

const RADIUS: f32 = 1100.0;

pub fn horizon(map: &Map) -> Vec3 {
    colours::of_map(map.sky).lerp(colours::of_map(map.sun_colour), 0.38)
}

/// Towers around the room, which tell a player which way is which, and the dome behind them.
pub fn dome(map: &Map) -> MeshBatch {
    let (mut solids, mut rng) = (MeshBatch::default(), FastRng::default());
    let reach = map.room.size().with_y(0.0).length() / 2.0;
    for tower in 0..22 {
        let way = direction((tower as f32 + rng.unit() * 0.7) / 22.0 * TAU, 0.0);
        let distance = reach * (1.5 + rng.unit()) + 40.0;
        let height = distance * (0.25 + 0.4 * rng.unit().powi(2));
        let size = vec3(0.06 + 0.07 * rng.unit(), 0.0, 0.1) * distance + Vec3::Y * height;
        let foot = map.room.centre().with_y(map.room.min.y) + way * distance;
        let colour = horizon(map) * (0.62 + 0.15 * rng.unit());
        let mut part = solids.at(Affine3A::from_translation(foot));
        part.block(Vec3::Y * height / 2.0, size, colour);
        part.block(Vec3::Y * height * 1.04, size * vec3(0.6, 0.08, 0.6), colour);
        part.block(Vec3::Y * height * 1.14, size * vec3(0.05, 0.14, 0.05), colour);
        part.lamp(Vec3::Y * height * 0.93, size * vec3(1.02, 0.008, 1.02), horizon(map) * 1.25);
    }

    let (zenith, horizon) = (colours::of_map(map.sky) * vec3(0.55, 0.68, 0.88), horizon(map));
    let corner = |(around, up): (i32, i32)| {
        let way = direction(around as f32 / 16.0 * TAU, up as f32 / 8.0 * FRAC_PI_2);
        plain(way * RADIUS, horizon.lerp(zenith, way.y.max(0.0).powf(0.9)))
    };
    for (x, y) in (0..16).flat_map(|x| (-2..8).map(move |y| (x, y))) {
        let quad = [(x, y), (x, y + 1), (x + 1, y + 1), (x + 1, y)];
        solids.polygon(quad.map(corner));
    }
    solids
}

pub fn add_sun_and_clouds(glow: &mut Glow, map: &Map, seconds: f32) {
    let (sun, sunlight) = (map.sun_direction * 700.0, colours::of_map(map.sun_colour));
    glow.light(sun, 190.0, sunlight * 0.4);
    glow.light(sun, 36.0, sunlight);
    glow.light(sun, 28.0, Vec3::ONE);
    let (mut rng, cloud) = (FastRng::default(), horizon(map).lerp(sunlight, 0.5));
    for _ in 0..12 {
        let (yaw, pitch) = (rng.unit() * TAU + seconds * 0.003, 0.42 + rng.unit() * 0.55);
        for puff in 0..5 {
            let way = direction(yaw + puff as f32 * 0.07, pitch + rng.unit() * 0.03);
            glow.smoke(way * 760.0, 38.0 + rng.unit() * 36.0, cloud, 0.3);
        }
    }
}
