//! How a player moves. The server and prediction both call [`advance`].

use super::map::{GRID, Map, STEP_HEIGHT, hull};
use super::{Body, Input};
use fragwire::glam::{Quat, Vec3, Vec3Swizzles};

pub const EYE_HEIGHT: f32 = 1.5625;
pub const RUN_SPEED: f32 = 9.0;
/// The limit on each axis, so that a velocity stays in its replicated range.
pub const MAX_SPEED: f32 = 60.0;
const GRAVITY: f32 = 24.0;
const JUMP_SPEED: f32 = 8.0;
/// From rest to a full run, or back, in a tenth of a second.
const GROUND_ACCELERATION: f32 = 90.0;
const AIR_ACCELERATION: f32 = 16.0;
/// How far a pad's flight rises above the higher of its ends.
const PAD_CLEARANCE: f32 = 2.0;

/// Why a player left the ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takeoff {
    Jump,
    Pad,
}

pub fn eye(feet: Vec3) -> Vec3 {
    feet + Vec3::Y * EYE_HEIGHT
}

/// The unit vector of a view. A positive pitch looks up.
pub fn direction(yaw: f32, pitch: f32) -> Vec3 {
    // glam's own trigonometry gives the same bits on every platform, and the standard library's not.
    Quat::from_rotation_y(yaw) * (Quat::from_rotation_x(pitch) * Vec3::NEG_Z)
}

/// The yaw and pitch of a view along `line`.
pub fn angles(line: Vec3) -> (f32, f32) {
    ((-line.x).atan2(-line.z), line.y.atan2(line.xz().length()))
}

impl Input {
    /// The level direction in which the keys push: one long, or zero.
    pub fn wish(&self) -> Vec3 {
        let ahead = direction(self.yaw, 0.0);
        let across = ahead.cross(Vec3::Y) * key_axis(self.right, self.left);
        (ahead * key_axis(self.forward, self.back) + across).normalize_or_zero()
    }
}

/// What two opposite keys come to: 1, 0 or -1.
pub fn key_axis(plus: bool, minus: bool) -> f32 {
    f32::from(plus) - f32::from(minus)
}

fn is_grounded(map: &Map, body: &Body) -> bool {
    body.velocity.y <= 0.0 && map.sweep(hull(body.position), 1, -GRID) == 0.0
}

/// Moves a player on by `dt` seconds. `wish` is level, and at most one long.
///
/// The position and the velocity are all the state that movement has.
pub fn advance(map: &Map, body: &mut Body, wish: Vec3, jump: bool, dt: f32) -> Option<Takeoff> {
    let grounded = is_grounded(map, body);
    steer(&mut body.velocity, wish, grounded, dt);

    let mut takeoff = None;
    if grounded && let Some(pad) = map.pad_under(body.position) {
        body.velocity = flight(body.position, pad.target);
        takeoff = Some(Takeoff::Pad);
    } else if grounded && jump {
        body.velocity.y = JUMP_SPEED;
        takeoff = Some(Takeoff::Jump);
    }
    body.velocity = body.velocity.clamp(Vec3::splat(-MAX_SPEED), Vec3::splat(MAX_SPEED));

    run(map, body, 0, dt);
    run(map, body, 2, dt);
    if grounded && takeoff.is_none() {
        keep_to_the_ground(map, body);
    } else {
        fall(map, body, dt);
    }
    takeoff
}

fn steer(velocity: &mut Vec3, wish: Vec3, grounded: bool, dt: f32) {
    let level = velocity.with_y(0.0);
    let steered = if grounded {
        level.move_towards(wish * RUN_SPEED, GROUND_ACCELERATION * dt)
    } else {
        // Steering in the air keeps the speed that a pad or a rocket gave, and adds none.
        (level + wish * AIR_ACCELERATION * dt).clamp_length_max(level.length().max(RUN_SPEED))
    };
    *velocity = steered.with_y(velocity.y);
}

fn flight(from: Vec3, to: Vec3) -> Vec3 {
    let apex = from.y.max(to.y) + PAD_CLEARANCE;
    let seconds_from = |height: f32| (2.0 * (apex - height) / GRAVITY).sqrt();
    let (rising, falling) = (seconds_from(from.y), seconds_from(to.y));
    ((to - from) / (rising + falling)).with_y(GRAVITY * rising)
}

/// Moves along one axis, and returns whether the whole distance was free.
fn slide(map: &Map, position: &mut Vec3, axis: usize, distance: f32) -> bool {
    // On the grid every sum is exact, so a player ends up touching a wall and never inside it.
    let distance = (distance / GRID).round() * GRID;
    let free = map.sweep(hull(*position), axis, distance);
    position[axis] += free;
    free == distance
}

fn run(map: &Map, body: &mut Body, axis: usize, dt: f32) {
    let distance = body.velocity[axis] * dt;
    let mut stepped = body.position;
    if slide(map, &mut body.position, axis, distance) {
        return;
    }
    slide(map, &mut stepped, 1, STEP_HEIGHT);
    let passed = slide(map, &mut stepped, axis, distance);
    if stepped[axis] != body.position[axis] {
        let lift = stepped.y - body.position.y;
        slide(map, &mut stepped, 1, -lift);
        body.position = stepped;
    }
    if !passed {
        body.velocity[axis] = 0.0;
    }
}

/// Follows stairs down, and lets go at a deeper edge.
fn keep_to_the_ground(map: &Map, body: &mut Body) {
    let mut lower = body.position;
    if !slide(map, &mut lower, 1, -STEP_HEIGHT - GRID) {
        body.position = lower;
    }
    body.velocity.y = 0.0;
}

fn fall(map: &Map, body: &mut Body, dt: f32) {
    let before = body.velocity.y;
    body.velocity.y = (before - GRAVITY * dt).max(-MAX_SPEED);
    // The mean of both speeds makes a jump equally high at every tick rate.
    if !slide(map, &mut body.position, 1, (before + body.velocity.y) / 2.0 * dt) {
        body.velocity.y = 0.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fragwire::Rng;

    fn yard(extra: &str) -> Map {
        let room = "fragwire-map 1\nroom -20 0 -20 20 12 20 #808080 #808080\nspawn 0 0 0 0\n";
        Map::parse("yard", format!("{room}{extra}")).unwrap()
    }

    #[test]
    fn stairs_are_run_up_and_down_at_full_speed_without_leaving_the_ground() {
        let map = yard("stairs 2 0 -2 8 3 2 +x #808080\nstairs 8 0 -2 14 3 2 -x #808080");
        let (mut body, mut highest) = (Body::default(), 0.0f32);
        for _ in 0..128 {
            advance(&map, &mut body, Vec3::X, false, 1.0 / 64.0);
            assert!(is_grounded(&map, &body));
            highest = highest.max(body.position.y);
        }
        assert_eq!((highest, body.position.y), (3.0, 0.0));
        assert!(body.position.x > 17.0);
    }

    #[test]
    fn a_jump_is_equally_high_at_every_tick_rate() {
        for rate in [20, 64, 128] {
            let (map, mut body) = (yard(""), Body::default());
            let heights = (0..rate).map(|tick| {
                advance(&map, &mut body, Vec3::ZERO, tick == 0, 1.0 / rate as f32);
                body.position.y
            });
            assert!((heights.fold(0.0, f32::max) - 1.33).abs() < 0.03);
        }
    }

    #[test]
    fn every_embedded_pad_lands_on_its_target() {
        for map in Map::all_embedded() {
            for pad in &map.pads {
                let mut body = Body { position: pad.position, ..Body::default() };
                for _ in 0..200 {
                    advance(map, &mut body, Vec3::ZERO, false, 1.0 / 64.0);
                }
                assert!(body.position.distance(pad.target) < 1.0, "{pad:?} {body:?}");
            }
        }
    }

    #[test]
    fn no_run_or_blast_ends_inside_a_wall_or_off_the_grid() {
        let mut rng = Rng::seeded(2);
        for map in Map::all_embedded() {
            let mut body = Body { position: map.spawns[0].position, ..Body::default() };
            for round in 0..1000 {
                let wish = direction(rng.fraction() as f32 * 6.3, 0.0);
                if round % 10 == 0 {
                    body.velocity += wish.with_y(0.3) * 80.0 * rng.fraction() as f32;
                }
                for _ in 0..30 {
                    advance(map, &mut body, wish, round % 3 == 0, 1.0 / 64.0);
                    assert!(map.is_free(hull(body.position)), "{body:?}");
                    assert_eq!((body.position / GRID).round() * GRID, body.position);
                }
            }
        }
    }
}
