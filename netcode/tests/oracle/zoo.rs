//! A game with every kind of field, in which nothing moves faster than a known speed.

use fragwire::glam::{Quat, Vec2, Vec3};
use fragwire::{EntityId, Game, Replicate, Step, Tick, World};

/// Metres and radians a second, in the parent's space.
pub const SPEED: f32 = 8.0;
pub const SPIN: f32 = 4.0;
/// The serial numbers of what players launch start here.
pub const FIRST_DART: u32 = 1 << 24;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub enum Mood {
    #[default]
    Calm,
    Angry(#[net(range = 1.0..2.0, step = 0.01)] f32),
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Beast {
    /// Stays the same when a predicted spawn gets its real id.
    pub serial: u32,
    pub teleports: u16,
    /// The last tick in which it moved.
    pub stamp: Tick,
    #[net(range = -2000.0..2000.0, step = 0.001)]
    pub at: Vec2,
    #[net(range = -8.0..8.0, step = 0.01, stepped)]
    pub velocity: Vec2,
    #[net(angle)]
    pub yaw: f32,
    pub facing: Quat,
    /// About an axis, in radians a second.
    #[net(range = -4.0..4.0, step = 0.01, stepped)]
    pub spin: Vec3,
    /// These run into the ends of their ranges while it moves.
    #[net(range = 0.0..100.0, step = 0.01)]
    pub fuel: f32,
    #[net(range = 0.0..1.0, step = 0.0001)]
    pub heat: f64,
    #[net(range = 10..200, blend)]
    pub charge: u8,
    /// These change at once, by at most [`Beast::LEAP`] for the first.
    pub reach: f32,
    #[net(range = 0.0..100.0, step = 0.5)]
    pub health: f32,
    /// The time in clip `n` is between `10 * n` and `10 * n + 1`.
    pub clip: u8,
    #[net(range = 0.0..100.0, step = 0.001, steps_with = "clip")]
    pub clip_time: f32,
    #[net(range = 5.0..6.0, step = 0.01)]
    pub wing: Option<f32>,
    #[net(max_len = 2, range = 3.0..4.0, step = 0.01)]
    pub bag: Vec<f32>,
    pub mood: Mood,
    #[net(max_len = 4)]
    pub name: String,
    pub dart: Option<EntityId>,
    pub ends: Option<Tick>,
}

impl Beast {
    pub const LEAP: f32 = 2.0;

    pub fn new(serial: u32, at: Vec2) -> Self {
        Self { serial, at, fuel: 50.0, charge: 10, health: 100.0, ..Self::default() }
    }

    /// All that changes at once, as far as it is kept.
    pub fn look(&self) -> String {
        let Self { teleports, reach, health, wing, bag, mood, name, velocity, spin, .. } = self;
        format!("{:.2?} {name}", (teleports, reach, health, wing, bag, mood, velocity, spin))
    }

    fn advance(&mut self, velocity: Vec2, spin: Vec3, tick: Tick, dt: f32) {
        if velocity == Vec2::ZERO && spin == Vec3::ZERO {
            return;
        }
        self.stamp = tick;
        self.at += velocity * dt;
        self.yaw += spin.z * dt;
        self.facing = Quat::from_scaled_axis(spin * dt) * self.facing;
        // A rotation's other sign, which games produce too.
        self.facing *= if self.facing.w < 0.0 { -1.0 } else { 1.0 };
        self.fuel = (self.fuel + 20.0 * velocity.x * dt).clamp(0.0, 100.0);
        self.heat = (self.heat + f64::from(velocity.y * dt)).clamp(0.0, 1.0);
        self.charge = self.charge.saturating_add_signed(velocity.y as i8).clamp(10, 200);
        self.clip_time += 4.0 * dt;
        if self.clip_time > 10.0 * f32::from(self.clip) + 0.5 {
            self.clip = (self.clip + 3) % 7;
            self.clip_time = 10.0 * f32::from(self.clip);
        }
    }
}

#[derive(Replicate, Clone, Debug, PartialEq)]
pub enum Animal {
    Tame(Beast),
    Wild(Beast),
}

impl std::ops::Deref for Animal {
    type Target = Beast;

    fn deref(&self) -> &Beast {
        let (Self::Tame(beast) | Self::Wild(beast)) = self;
        beast
    }
}

impl std::ops::DerefMut for Animal {
    fn deref_mut(&mut self) -> &mut Beast {
        let (Self::Tame(beast) | Self::Wild(beast)) = self;
        beast
    }
}

#[derive(Replicate, Clone, Debug, Default)]
pub struct Reins {
    #[net(range = -1.0..1.0, step = 0.125)]
    pub walk: Vec2,
    #[net(range = -1.0..1.0, step = 0.125)]
    pub turn: f32,
    /// The number of the frame, in place of an aim.
    pub aim: u32,
    #[net(pulse)]
    pub fire: bool,
    /// Launches a dart that flies for this many ticks.
    #[net(pulse)]
    pub launch: u8,
}

#[derive(Debug)]
pub struct Zoo;

impl Game for Zoo {
    const NAME: &'static str = "zoo";
    const SUB_TICK: bool = true;
    type Entity = Animal;
    type Input = Reins;
    type Globals = ();
    type Event = ();
    type Message = ();

    fn place(child: &mut Animal, parent: &Animal) {
        child.at += parent.at;
        child.yaw += parent.yaw;
        child.facing = parent.facing * child.facing;
    }
}

/// The entity in the world, unless it or an ancestor is an orphan.
pub fn placed(world: &World<Zoo>, id: EntityId) -> Option<Animal> {
    let mut animal = world.get(id)?.clone();
    for parent in ancestors(world, id) {
        Zoo::place(&mut animal, world.get(parent)?);
    }
    Some(animal)
}

pub fn ancestors(world: &World<Zoo>, id: EntityId) -> impl Iterator<Item = EntityId> {
    std::iter::successors(world.parent(id), |&id| world.parent(id)).take(8)
}

pub fn play(step: &mut Step<'_, Zoo>) {
    let (dt, tick) = (step.dt(), step.tick());
    let inputs: Vec<_> = step.inputs().collect();
    for id in step.simulated() {
        let Some(animal) = step.get(id) else { continue };
        let steering = inputs.iter().find(|(player, _)| step.body_id(*player) == Some(id));
        let (velocity, spin) = steering.map_or((animal.velocity, animal.spin), |(_, reins)| {
            (reins.walk.clamp_length_max(1.0) * SPEED, Vec3::Z * reins.turn * SPIN)
        });
        if animal.ends.is_some_and(|end| end <= tick) {
            step.despawn(id);
        } else if velocity != Vec2::ZERO || spin != Vec3::ZERO {
            step.get_mut(id).unwrap().advance(velocity, spin, tick, dt);
        }
    }
    for (player, reins) in inputs.into_iter().filter(|(_, reins)| reins.launch > 0) {
        let Some(at) = step.body(player).map(|body| body.at) else { continue };
        let mut dart = Beast::new(FIRST_DART * player.0 + reins.aim, at);
        (dart.velocity, dart.ends) = (Vec2::Y * SPEED, Some(tick + reins.launch.into()));
        dart.stamp = tick;
        let dart = step.spawn_predicted(player, Animal::Wild(dart));
        step.body_mut(player).unwrap().dart = Some(dart);
    }
}
