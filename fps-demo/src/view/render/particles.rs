//! Tracers, sparks, smoke and debris: what lasts for a moment after an event.

use super::{Renderer, colours};
use crate::game::{Map, Weapon};
use crate::view::fast_rng::FastRng;
use fragwire::glam::{Affine3A, Quat, Vec3, vec3};

/// Events come from the network, so what they leave behind is bounded.
const MAX_PARTICLES: usize = 1500;
const TRACER_SPEED: f32 = 160.0;

#[derive(Clone, Copy)]
enum Look {
    Spark,
    Fire,
    Smoke,
    Debris,
    /// Lights the map, and is not seen itself.
    Flash,
    Tracer(Vec3),
    Rail(Vec3),
}

struct Particle {
    look: Look,
    position: Vec3,
    velocity: Vec3,
    size: f32,
    colour: Vec3,
    age: f32,
    life: f32,
}

#[derive(Default)]
pub struct Particles {
    alive: Vec<Particle>,
    rng: FastRng,
}

impl Particles {
    fn add(&mut self, look: Look, position: Vec3, speed: f32, size: f32, colour: Vec3, life: f32) {
        let velocity = self.rng.direction() * speed * (0.4 + 0.6 * self.rng.unit());
        let life = if speed > 0.0 { life * (0.6 + 0.4 * self.rng.unit()) } else { life };
        if self.alive.len() < MAX_PARTICLES {
            self.alive.push(Particle { look, position, velocity, size, colour, age: 0.0, life });
        }
    }

    pub fn sparks(&mut self, at: Vec3, count: usize, colour: Vec3) {
        (0..count).for_each(|_| self.add(Look::Spark, at, 6.0, 0.03, colour, 0.4));
    }

    pub fn shot(&mut self, weapon: Weapon, muzzle: Vec3, to: Vec3) {
        let colour = colours::weapon(weapon);
        self.add(Look::Flash, muzzle, 0.0, 3.6, colour, 0.08);
        match weapon {
            Weapon::Repeater => {
                let life = muzzle.distance(to) / TRACER_SPEED + 0.05;
                self.add(Look::Tracer(to), muzzle, 0.0, 0.03, colour, life);
                self.add(Look::Smoke, to, 0.5, 0.25, Vec3::splat(0.7), 0.5);
                self.sparks(to, 4, colour);
            }
            Weapon::Railgun => {
                self.add(Look::Rail(to), muzzle, 0.0, 0.09, colour, 0.7);
                self.add(Look::Fire, to, 0.0, 0.7, colour, 0.4);
                self.sparks(to, 12, colour);
            }
            Weapon::Launcher => {}
        }
    }

    pub fn exhaust(&mut self, at: Vec3) {
        self.add(Look::Smoke, at, 0.4, 0.36, Vec3::splat(0.85), 0.8);
    }

    pub fn explosion(&mut self, at: Vec3) {
        self.add(Look::Flash, at, 0.0, Weapon::SPLASH_RADIUS * 2.6, colours::FIRE, 0.45);
        self.add(Look::Fire, at, 0.0, Weapon::SPLASH_RADIUS * 0.7, vec3(1.0, 0.85, 0.5), 0.28);
        (0..7).for_each(|_| self.add(Look::Fire, at, 5.0, 1.2, colours::FIRE, 0.5));
        (0..5).for_each(|_| self.add(Look::Smoke, at, 2.2, 1.5, Vec3::splat(0.2), 1.2));
        (0..20).for_each(|_| self.add(Look::Spark, at, 15.0, 0.05, colours::FIRE, 0.7));
    }

    pub fn shatter(&mut self, feet: Vec3, colour: Vec3) {
        self.add(Look::Fire, feet + Vec3::Y, 0.0, 1.3, colour, 0.3);
        for piece in 0..16 {
            let tint = if piece % 3 == 0 { Vec3::splat(0.2) } else { colour };
            let place = feet + Vec3::Y * (0.4 + piece as f32 * 0.08) + self.rng.direction() * 0.3;
            self.add(Look::Debris, place, 6.0, 0.2, tint, 2.2);
        }
    }

    pub fn shimmer(&mut self, feet: Vec3, colour: Vec3) {
        (0..10).for_each(|n| {
            self.add(Look::Fire, feet + Vec3::Y * n as f32 * 0.17, 1.6, 0.2, colour, 0.6)
        });
    }

    /// Draws before it ages, so that even a slow frame shows each particle once.
    pub fn draw_and_age(&mut self, renderer: &mut Renderer, map: &Map, dt: f32) {
        self.alive.retain_mut(|particle| {
            particle.draw(renderer);
            particle.advance(map, dt);
            particle.age < particle.life
        });
    }
}

impl Particle {
    fn advance(&mut self, map: &Map, dt: f32) {
        self.age += dt;
        match self.look {
            Look::Spark | Look::Debris => self.velocity.y -= 16.0 * dt,
            _ => self.velocity *= (-3.0 * dt).exp(),
        }
        let next = self.position + self.velocity * dt;
        match matches!(self.look, Look::Debris).then(|| map.trace(self.position, next)).flatten() {
            Some(hit) => self.velocity = self.velocity.reflect(hit.normal) * 0.45,
            None => self.position = next,
        }
    }

    fn draw(&self, renderer: &mut Renderer) {
        let Self { position, size, colour, .. } = *self;
        let (spent, glow) = (self.age / self.life, &mut renderer.glow);
        let left = 1.0 - spent;
        match self.look {
            Look::Spark => {
                glow.beam(position, position - self.velocity * 0.03, size, colour * left)
            }
            Look::Fire => glow.light(position, size * (0.6 + 0.6 * spent), colour * left),
            Look::Smoke => glow.smoke(position, size * (0.5 + spent), colour, 0.5 * left),
            Look::Flash => renderer.flashes.push(position.extend(size * left.sqrt())),
            Look::Debris => {
                let tumble = Quat::from_scaled_axis(position * 3.0);
                let mut piece =
                    renderer.solids.at(Affine3A::from_rotation_translation(tumble, position));
                piece.block(Vec3::ZERO, vec3(1.0, 0.6, 1.3) * size * (left * 3.0).min(1.0), colour);
            }
            Look::Tracer(to) => {
                let flown = self.age * TRACER_SPEED;
                let at = |metres: f32| position.move_towards(to, metres);
                glow.beam(at(flown + 0.6), at(flown + 7.0), size, colour);
            }
            Look::Rail(to) => {
                let from = position.move_towards(to, 0.5);
                glow.beam(from, to, size * (1.0 + spent), colour * left);
                glow.beam(from, to, size * 0.3, Vec3::ONE * left * left);
            }
        }
    }
}
