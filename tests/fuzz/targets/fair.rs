//! A small game with every kind of field and link, whose rules are safe for any state.
//!
//! The wire samples hold its bytes, so a change here means writing those anew.

use fragwire::glam::{Quat, Vec2};
use fragwire::{EntityId, Game, PlayerId, Replicate, Step, Tick, World};
use serde::{Deserialize, Serialize};

const BALL_TICKS: u64 = 12;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Body {
    #[net(range = -500.0..500.0, step = 0.001)]
    pub position: Vec2,
    #[net(angle, bits = 12)]
    pub heading: f32,
    #[net(owner_only)]
    pub throws: u8,
    pub holds: Option<EntityId>,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
pub enum Thing {
    Visitor(Body),
    Ball {
        body: Body,
        lands: Tick,
    },
    Ride {
        body: Body,
        tilt: Quat,
        speed: f32,
        #[net(max_len = 8)]
        sign: String,
    },
}

impl Thing {
    pub fn ride(number: usize) -> Self {
        let (body, speed) = (Body::default(), number as f32 * 0.37);
        Self::Ride { body, tilt: Quat::IDENTITY, speed, sign: format!("ride {number}") }
    }

    pub fn body_mut(&mut self) -> &mut Body {
        let (Self::Visitor(body) | Self::Ball { body, .. } | Self::Ride { body, .. }) = self;
        body
    }
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Controls {
    #[net(range = -1.0..1.0, step = 0.0625)]
    pub walk: Vec2,
    pub aim: f32,
    #[net(pulse)]
    pub throw: bool,
}

impl Controls {
    /// Walks in a circle, and throws now and then.
    pub fn at(tick: Tick) -> Self {
        let aim = (tick.0 % 1024) as f32 / 8.0;
        Self { walk: Vec2::from_angle(aim), aim, throw: tick.0.is_multiple_of(9) }
    }
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Takings {
    pub hits: u32,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Cheer(pub PlayerId);

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub enum Say {
    Numbered(u64, Vec<u8>),
    Chat(String),
    Several(Vec<Say>),
}

pub struct Fair;

impl Game for Fair {
    const NAME: &'static str = "fair";
    type Entity = Thing;
    type Input = Controls;
    type Globals = Takings;
    type Event = Cheer;
    type Message = Say;

    fn place(child: &mut Thing, parent: &Thing) {
        child.body_mut().position += parent.clone().body_mut().position;
    }

    fn outlives_world(message: &Say) -> bool {
        matches!(message, Say::Numbered(..))
    }
}

/// Spawns rides, of which the first carries the second.
pub fn build(world: &mut World<Fair>, rides: usize) {
    let ids: Vec<_> = (1..=rides).map(|number| world.spawn(Thing::ride(number))).collect();
    world.attach(ids[1], Some(ids[0])).unwrap();
    world.bundle(&ids[1..3]).unwrap();
}

pub fn admit(world: &mut World<Fair>, player: PlayerId) {
    let body = world.spawn(Thing::Visitor(Body::default()));
    world.control(player, &[body]).unwrap();
}

pub fn play(step: &mut Step<'_, Fair>) {
    let (dt, tick) = (step.dt(), step.tick());
    for (player, controls) in step.inputs() {
        assert!(controls.aim.is_finite() && controls.walk.abs().max_element() <= 1.0);
        let Some(body) = step.body_mut(player).map(Thing::body_mut) else { continue };
        body.position += controls.walk * dt;
        body.heading = controls.aim;
        if controls.throw {
            body.throws = body.throws.wrapping_add(1);
            let body = Body { position: body.position, ..Body::default() };
            step.spawn_predicted(player, Thing::Ball { body, lands: tick + BALL_TICKS });
            step.emit_predicted(player, Cheer(player));
            let hits = step.rewind(player).iter().count() as u32;
            if step.is_server() {
                step.globals_mut().hits = step.globals().hits.wrapping_add(hits);
            }
        }
    }
    for id in step.simulated() {
        match step.get_mut(id) {
            Some(Thing::Ball { lands, .. }) if *lands <= tick => drop(step.despawn(id)),
            Some(Thing::Ball { body, .. }) => body.position.y += dt,
            Some(Thing::Ride { body, tilt, speed, .. }) => {
                body.heading += *speed * dt;
                body.position = Vec2::from_angle(body.heading) * 20.0;
                *tilt = Quat::from_rotation_x(body.heading);
            }
            _ => {}
        }
    }
}
