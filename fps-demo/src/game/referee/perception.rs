//! Decides what each client is sent. What a client never receives, no cheat can show.

use crate::game::map::{Aabb, MotionBounds, hull};
use crate::game::movement::{RUN_SPEED, eye};
use crate::game::{Arena, Body, Entity, Event, Map, Weapon, body_of};
use fragwire::glam::Vec3;
use fragwire::{ConnectionId, EntityId, Interest, PlayerId, Tick, Viewer, World};
use std::collections::BTreeMap;
use std::sync::Arc;

const FOOTSTEP_METRES: f32 = 7.0;
/// How far shots, explosions and the like are heard.
const NOISE_METRES: f32 = 20.0;
/// How long after its weapon is ready again a player still counts as noisy.
const ECHO_SECONDS: f32 = 0.25;
/// How long a verdict of "hidden" is trusted.
const HIDDEN_SECONDS: f32 = 0.0625;
/// How long a verdict of "perceived" is. Entering a view costs more bytes than staying in it.
const PERCEIVED_SECONDS: f32 = 0.4;
/// How long before it could come into sight a thing is sent. This covers the age of a verdict, the
/// client's buffers and a lost snapshot or two.
const MARGIN_SECONDS: f32 = 0.2;
/// A slower client, or one that pretends to be, gets no wider a margin.
const MAX_ROUND_TRIP_SECONDS: f32 = 0.4;

pub struct Perception {
    map: Arc<Map>,
    tick_rate: f32,
    withholds: bool,
    /// By entity index: the tick at which a body was last dead. Its next life starts anywhere.
    dead_at: Vec<Tick>,
    viewers: BTreeMap<ConnectionId, Verdicts>,
}

#[derive(Default)]
struct Verdicts {
    asked_at: Tick,
    eye: Option<EntityId>,
    /// By entity index.
    by_index: Vec<Verdict>,
}

#[derive(Clone, Copy, Default)]
struct Verdict {
    about: EntityId,
    is_perceived: bool,
    made_at: Tick,
    expires_at: Tick,
}

impl Perception {
    pub fn new(map: Arc<Map>, tick_rate: u32, withholds: bool) -> Self {
        let (dead_at, viewers) = Default::default();
        Self { map, tick_rate: tick_rate as f32, withholds, dead_at, viewers }
    }

    fn ticks(&self, seconds: f32) -> u64 {
        ((seconds * self.tick_rate) as u64).max(1)
    }

    fn dead_at(&self, id: EntityId) -> Tick {
        self.dead_at.get(id.index() as usize).copied().unwrap_or_default()
    }

    fn perceives(&self, watcher: MotionBounds, entity: &Entity, now: Tick) -> bool {
        let (space, velocity, heard_within) = match entity {
            Entity::Body(body) => {
                let is_noisy = body.alive && now < body.ready_at + self.ticks(ECHO_SECONDS);
                let metres = if is_noisy { NOISE_METRES } else { FOOTSTEP_METRES };
                (hull(body.position), body.velocity, metres)
            }
            Entity::Rocket(rocket) => {
                (Aabb::between(rocket.position, rocket.position), rocket.velocity, FOOTSTEP_METRES)
            }
            Entity::Pickup(_) | Entity::Score(_) => return true,
        };
        space.centre().distance(watcher.point) < heard_within
            || !self.map.hides(watcher, motion_bounds(space, velocity, MARGIN_SECONDS))
    }

    fn is_sent(&self, world: &World<Arena>, viewer: &Viewer, player: PlayerId) -> bool {
        let verdict = world.body_id(player).and_then(|id| {
            let verdict = self.viewers.get(&viewer.connection)?.by_index.get(id.index() as usize);
            verdict.filter(|verdict| verdict.about == id)
        });
        verdict.is_none_or(|verdict| verdict.is_perceived)
    }
}

/// Where something can get to in this time, by running, by stairs or by flying on.
fn motion_bounds(space: Aabb, velocity: Vec3, seconds: f32) -> MotionBounds {
    let beyond_running = velocity - velocity.clamp(Vec3::splat(-RUN_SPEED), Vec3::splat(RUN_SPEED));
    let reach = space.grown(Vec3::splat(RUN_SPEED * seconds)).swept(beyond_running * seconds);
    MotionBounds { point: space.centre(), reach }
}

/// The body whose eyes the client uses. An observer in free flight has none.
fn watcher<'a>(world: &'a World<Arena>, viewer: &Viewer) -> Option<&'a Body> {
    world.get(viewer.eye?)?.as_body()
}

impl Interest<Arena> for Perception {
    fn prepare(&mut self, world: &World<Arena>, _changed: &[EntityId]) {
        let now = world.tick();
        for (id, _) in world.iter().filter(|(_, it)| it.as_body().is_some_and(|body| !body.alive)) {
            let index = id.index() as usize;
            self.dead_at.resize(self.dead_at.len().max(index + 1), Tick(0));
            self.dead_at[index] = now;
        }
        let patience = self.ticks(5.0);
        self.viewers.retain(|_, verdicts| now.since(verdicts.asked_at) < patience);
    }

    fn candidates(&mut self, world: &World<Arena>, viewer: &Viewer, ids: &mut Vec<EntityId>) {
        let Some((eye_id, me)) = viewer.eye.zip(watcher(world, viewer)).filter(|_| self.withholds)
        else {
            self.viewers.remove(&viewer.connection);
            return ids.extend(world.iter().map(|(id, _)| id));
        };
        // The client's own view is a round trip ahead of the snapshot that it draws.
        let seconds = MARGIN_SECONDS + viewer.round_trip.as_secs_f32().min(MAX_ROUND_TRIP_SECONDS);
        let eyes =
            motion_bounds(Aabb::between(eye(me.position), eye(me.position)), me.velocity, seconds);
        let now = world.tick();
        let mut verdicts = std::mem::take(self.viewers.entry(viewer.connection).or_default());
        if verdicts.eye != viewer.eye {
            verdicts.by_index.clear();
        }
        (verdicts.asked_at, verdicts.eye) = (now, viewer.eye);

        for (id, entity) in world.iter() {
            let team = match entity {
                Entity::Body(body) => body.team,
                Entity::Rocket(rocket) => rocket.team,
                Entity::Pickup(_) | Entity::Score(_) => {
                    ids.push(id);
                    continue;
                }
            };
            let index = id.index() as usize;
            verdicts.by_index.resize(verdicts.by_index.len().max(index + 1), Verdict::default());
            let verdict = &mut verdicts.by_index[index];
            let has_respawned = |id| (verdict.made_at..now).contains(&self.dead_at(id));
            if verdict.about != id
                || verdict.expires_at <= now
                || has_respawned(id)
                || has_respawned(eye_id)
            {
                let is_perceived =
                    team.is_allied_with(me.team) || self.perceives(eyes, entity, now);
                let span =
                    self.ticks(if is_perceived { PERCEIVED_SECONDS } else { HIDDEN_SECONDS });
                // Staggered by index, so that each tick renews only a share of the verdicts.
                let expires_at = now + (span - (now.0 + index as u64) % span);
                *verdict = Verdict { about: id, is_perceived, made_at: now, expires_at };
            }
            ids.extend(verdict.is_perceived.then_some(id));
        }
        self.viewers.insert(viewer.connection, verdicts);
    }

    fn priority(
        &mut self,
        world: &World<Arena>,
        viewer: &Viewer,
        _: EntityId,
        entity: &Entity,
    ) -> Option<f32> {
        let position = match entity {
            Entity::Body(body) => body.position,
            Entity::Rocket(rocket) => rocket.position,
            Entity::Pickup(_) | Entity::Score(_) => return Some(0.5),
        };
        let metres = watcher(world, viewer).map_or(20.0, |me| me.position.distance(position));
        Some(1.0 + 30.0 / (metres + 10.0))
    }

    fn event_priority(
        &mut self,
        world: &World<Arena>,
        viewer: &Viewer,
        event: &Event,
    ) -> Option<f32> {
        let me = watcher(world, viewer);
        let is_me = |player| me.is_some_and(|me| me.player == player);
        let is_near =
            |place: Vec3, metres| me.is_none_or(|me| me.position.distance(place) < metres);
        let is_wanted = match *event {
            Event::Frag { .. } => return Some(8.0),
            Event::Hit { attacker, victim, .. } => {
                return (is_me(attacker) || is_me(victim)).then_some(8.0);
            }
            // Clients read these from the body's count of rounds.
            Event::Shot { weapon: Weapon::Repeater, .. } => false,
            Event::Shot { shooter, .. } => self.is_sent(world, viewer, shooter),
            Event::Explosion { position } => {
                is_near(position, NOISE_METRES)
                    || me.is_some_and(|me| self.map.is_clear(eye(me.position), position))
            }
            Event::PickedUp { player, .. }
            | Event::Jumped { player, .. }
            | Event::Spawned { player, .. } => {
                body_of(world, player).is_some_and(|body| is_near(body.position, FOOTSTEP_METRES))
                    && self.is_sent(world, viewer, player)
            }
        };
        is_wanted.then_some(2.0)
    }
}
