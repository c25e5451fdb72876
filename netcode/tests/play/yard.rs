//! A small game that uses every feature.

use fragwire::glam::Vec2;
use fragwire::{EntityId, Game, PlayerId, Replicate, Step, Tick};
use serde::{Deserialize, Serialize};

pub const SPEED: f32 = 8.0;
pub const ROCKET_TICKS: u64 = 40;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Body {
    #[net(range = -4000.0..4000.0, step = 0.001)]
    pub position: Vec2,
    pub shots: u16,
    #[net(stepped)]
    pub aim: f32,
    #[net(owner_only)]
    pub ammo: u8,
    #[net(group_only)]
    pub plan: u8,
    #[net(server_only)]
    pub suspicion: u8,
    pub holds: Option<EntityId>,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
pub enum Thing {
    Runner(Body),
    Vehicle(Body),
    Crate(Body),
    Rocket { body: Body, bursts: Tick },
    Shard { body: Body, fades: Tick },
}

impl Thing {
    pub fn at(x: f32, y: f32) -> Self {
        Self::Crate(Body { position: Vec2::new(x, y), ..Body::default() })
    }

    pub fn body(&self) -> &Body {
        let (Self::Runner(body)
        | Self::Vehicle(body)
        | Self::Crate(body)
        | Self::Rocket { body, .. }
        | Self::Shard { body, .. }) = self;
        body
    }

    pub fn body_mut(&mut self) -> &mut Body {
        let (Self::Runner(body)
        | Self::Vehicle(body)
        | Self::Crate(body)
        | Self::Rocket { body, .. }
        | Self::Shard { body, .. }) = self;
        body
    }

    pub fn position(&self) -> Vec2 {
        self.body().position
    }
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Controls {
    #[net(range = -1.0..1.0, step = 0.0625)]
    pub walk: Vec2,
    pub aim: f32,
    #[net(pulse)]
    pub fire: bool,
    #[net(pulse)]
    pub launch: bool,
}

impl Controls {
    pub fn walking(x: f32, y: f32) -> Self {
        Self { walk: Vec2::new(x, y), ..Self::default() }
    }
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Round {
    pub score: u32,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
pub enum Noise {
    Shot { by: PlayerId, number: u16 },
    Bell { tick: Tick },
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub enum Say {
    Number(u32),
    Blob(Vec<u8>),
    Chat(String),
    About(EntityId),
}

#[derive(Debug)]
pub struct Yard;

impl Game for Yard {
    const NAME: &'static str = "yard";
    type Entity = Thing;
    type Input = Controls;
    type Globals = Round;
    type Event = Noise;
    type Message = Say;

    fn place(child: &mut Thing, parent: &Thing) {
        child.body_mut().position += parent.position();
    }

    fn idle_input(last: &Controls) -> Controls {
        Controls { aim: last.aim, ..Controls::default() }
    }

    fn outlives_world(message: &Say) -> bool {
        matches!(message, Say::Chat(_))
    }
}

pub fn play(step: &mut Step<'_, Yard>) {
    let (dt, tick) = (step.dt(), step.tick());
    for (player, controls) in step.inputs() {
        for id in step.controlled(player).to_vec() {
            step.get_mut(id).unwrap().body_mut().position += controls.walk * SPEED * dt;
        }
        let Some(body) = step.body_mut(player).map(Thing::body_mut) else { continue };
        body.aim = controls.aim;
        body.shots += u16::from(controls.fire);
        let (number, position) = (body.shots, body.position);
        if controls.launch && body.ammo > 0 {
            body.ammo -= 1;
            let body = Body { position, ..Body::default() };
            step.spawn_predicted(player, Thing::Rocket { body, bursts: tick + ROCKET_TICKS });
        }
        if controls.fire {
            step.emit_predicted(player, Noise::Shot { by: player, number });
        }
    }
    for id in step.simulated() {
        if !matches!(step.get(id), Some(Thing::Rocket { .. } | Thing::Shard { .. })) {
            continue;
        }
        match step.get_mut(id).unwrap() {
            Thing::Rocket { body, bursts } if *bursts <= tick => {
                let shard = Thing::Shard { body: body.clone(), fades: tick + ROCKET_TICKS };
                step.spawn_from(id, shard.clone());
                step.spawn_from(id, shard);
                step.despawn(id);
            }
            Thing::Shard { fades, .. } if *fades <= tick => drop(step.despawn(id)),
            flying => flying.body_mut().position.y += 20.0 * dt,
        }
    }
}
