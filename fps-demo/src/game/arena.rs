use super::movement::{self, Motion, Takeoff};
use super::{Body, Entity, Event, Globals, Input, Map, Message, combat, items, lives, scores};
use fragwire::{Game, PlayerId, Step, World};

/// Raise this, and [`Arena`]'s version with it, when the same inputs would give another match.
pub const RULES_VERSION: u32 = 1;

/// The demo, as the library knows it.
#[derive(Clone, Copy, Debug)]
pub struct Arena;

impl Game for Arena {
    const NAME: &'static str = "fragwire-demo";
    const VERSION: &'static str = "1";

    type Entity = Entity;
    type Input = Input;
    type Globals = Globals;
    type Event = Event;
    type Message = Message;

    fn idle_input(last: &Input) -> Input {
        Input { yaw: last.yaw, pitch: last.pitch, weapon: last.weapon, ..Input::default() }
    }

    /// Messages name players and never entities, so a new map voids none of them.
    fn outlives_world(_: &Message) -> bool {
        true
    }
}

/// One tick of the game: on the server, in a client's prediction and when a replay is verified.
pub fn step(step: &mut Step<Arena>, map: &Map) {
    if step.globals().ended_at.is_some() {
        return;
    }
    // Shots come first, so that a bot's starts where it stood while aiming.
    for (player, input) in step.inputs() {
        combat::fire(step, map, player, &input);
    }
    for (player, input) in step.inputs() {
        walk(step, map, player, &input);
    }
    combat::fly_rockets(step, map);

    // These depend on what other players do now, which a client cannot know.
    if step.is_server() {
        items::hand_out(step);
        lives::respawn(step, map);
        scores::end_at_the_limits(step);
    }
}

fn walk(step: &mut Step<Arena>, map: &Map, player: PlayerId, input: &Input) {
    let dt = step.dt();
    let Some(body) = living_body(step, player) else { return };
    let mut motion = Motion { position: body.position, velocity: body.velocity };
    let takeoff = movement::advance(map, &mut motion, input.wish(), input.jump, dt);
    Motion { position: body.position, velocity: body.velocity } = motion;
    (body.yaw, body.pitch) = (input.yaw, input.pitch);
    if let Some(takeoff) = takeoff {
        step.emit_predicted(player, Event::Jumped { player, from_pad: takeoff == Takeoff::Pad });
    }
}

/// A player's body, dead or alive.
pub fn body_of(world: &World<Arena>, player: PlayerId) -> Option<&Body> {
    world.get(world.body_id(player)?)?.as_body()
}

/// A living player's body, if this side steps it.
pub(super) fn living_body(world: &mut World<Arena>, player: PlayerId) -> Option<&mut Body> {
    world.body_mut(player)?.as_body_mut().filter(|body| body.alive)
}

/// A span of time in whole ticks, at least one.
pub(super) fn ticks(step: &Step<Arena>, seconds: f32) -> u64 {
    ((seconds * step.tick_rate() as f32).round() as u64).max(1)
}
