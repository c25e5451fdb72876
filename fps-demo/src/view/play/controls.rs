//! From keys and mouse to a player's input.

use crate::game::{Body, Input, Weapon};
use crate::profile::Settings;
use macroquad::prelude::*;
use std::f32::consts::TAU;

const WEAPON_KEYS: [KeyCode; 3] = [KeyCode::Key1, KeyCode::Key2, KeyCode::Key3];
const DEGREES_A_COUNT: f32 = 0.022;
const STEEPEST: f32 = 1.55;

#[derive(Clone, Copy, Default)]
pub struct Aim {
    pub yaw: f32,
    pub pitch: f32,
}

impl Aim {
    pub fn turn(&mut self, motion: Vec2, settings: &Settings) {
        let turn = motion * (settings.sensitivity * DEGREES_A_COUNT).to_radians();
        let down = if settings.invert_mouse { -turn.y } else { turn.y };
        self.yaw = (self.yaw - turn.x).rem_euclid(TAU);
        self.pitch = (self.pitch - down).clamp(-STEEPEST, STEEPEST);
    }
}

/// A press that is over within the frame still counts.
pub fn held(key: KeyCode) -> bool {
    is_key_down(key) || is_key_pressed(key)
}

/// The keys that walk a player, and fly an observer.
pub fn movement(aim: Aim) -> Input {
    Input {
        forward: held(KeyCode::W),
        back: held(KeyCode::S),
        left: held(KeyCode::A),
        right: held(KeyCode::D),
        jump: held(KeyCode::Space),
        yaw: aim.yaw,
        pitch: aim.pitch,
        ..Input::default()
    }
}

#[derive(Default)]
pub struct Controls {
    pub weapon: Weapon,
    /// The click that closes a menu must not also fire.
    trigger_was_released: bool,
}

impl Controls {
    /// What a player who is in a menu or typing does.
    pub fn idle(&mut self, aim: Aim) -> Input {
        self.trigger_was_released = false;
        Input { weapon: self.weapon, yaw: aim.yaw, pitch: aim.pitch, ..Input::default() }
    }

    pub fn read(&mut self, aim: Aim, body: &Body) -> Input {
        let by_key = Weapon::ALL.into_iter().zip(WEAPON_KEYS).find(|&(_, key)| is_key_pressed(key));
        let wheel = mouse_wheel().1;
        if let Some((weapon, _)) = by_key.filter(|&(weapon, _)| body.can_fire(weapon)) {
            self.weapon = weapon;
        } else if wheel != 0.0 || is_key_pressed(KeyCode::Q) {
            self.weapon = next_loaded(body, wheel > 0.0);
        }
        let trigger =
            is_mouse_button_down(MouseButton::Left) || is_mouse_button_pressed(MouseButton::Left);
        self.trigger_was_released |= !trigger;
        let mut input = movement(aim);
        input.jump |= is_mouse_button_down(MouseButton::Right);
        Input { fire: trigger && self.trigger_was_released, weapon: self.weapon, ..input }
    }
}

fn next_loaded(body: &Body, backwards: bool) -> Weapon {
    let count = Weapon::ALL.len();
    let step = if backwards { count - 1 } else { 1 };
    let mut in_turn =
        (1..count).map(|turn| Weapon::ALL[(body.weapon as usize + turn * step) % count]);
    in_turn.find(|&weapon| body.can_fire(weapon)).unwrap_or(body.weapon)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::movement::direction;
    use fragwire::glam::Vec3;

    #[test]
    fn the_view_turns_with_the_mouse_and_stops_short_of_straight_up() {
        let (mut aim, settings) =
            (Aim::default(), Settings { sensitivity: 1.0, ..Settings::default() });
        aim.turn(vec2(90.0 / DEGREES_A_COUNT, 0.0), &settings);
        assert!(direction(aim.yaw, aim.pitch).abs_diff_eq(Vec3::X, 1e-4));
        aim.turn(vec2(0.0, -1e6), &settings);
        assert_eq!(aim.pitch, STEEPEST);
        aim.turn(vec2(0.0, -1e6), &Settings { invert_mouse: true, ..settings });
        assert_eq!(aim.pitch, -STEEPEST);
    }

    #[test]
    fn the_wheel_skips_weapons_with_no_ammunition() {
        let body = Body { rockets: 3, ..Body::default() };
        assert_eq!(next_loaded(&body, false), Weapon::Launcher);
        assert_eq!(next_loaded(&Body { slugs: 1, ..body }, false), Weapon::Railgun);
        assert_eq!(next_loaded(&Body { slugs: 1, ..body }, true), Weapon::Launcher);
        assert_eq!(next_loaded(&Body::default(), true), Weapon::Repeater);
    }
}
