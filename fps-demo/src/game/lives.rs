//! Dying and returning. Only the server runs this.

use super::arena::{living_body, put, ticks};
use super::map::Spawn;
use super::{Arena, Body, Entity, Event, Map, Weapon, body_of, scores};
use fragwire::glam::Vec3;
use fragwire::{PlayerId, Step, World};

pub(super) const RESPAWN_SECONDS: f32 = 2.0;
/// How many spawns are compared for safety. Not all, so that the choice is hard to foresee.
const SPAWNS_CONSIDERED: usize = 4;

pub(super) fn kill(step: &mut Step<Arena>, killer: PlayerId, victim: PlayerId, weapon: Weapon) {
    let returns_at = step.tick() + ticks(step, RESPAWN_SECONDS);
    let Some(body) = living_body(step, victim) else { return };
    (body.alive, body.velocity, body.ready_at) = (false, Vec3::ZERO, returns_at);
    scores::count_frag(step, killer, victim);
    step.emit(Event::Frag { killer, victim, weapon });
}

pub(super) fn respawn(step: &mut Step<Arena>, map: &Map) {
    let now = step.tick();
    for (player, _) in step.inputs() {
        let is_due = |body: &&Body| !body.alive && body.ready_at <= now;
        let Some(&dead) = body_of(step, player).filter(is_due) else { continue };
        let Some(id) = step.body_id(player) else { continue };
        let Spawn { position, yaw } = safest_spawn(step, map, &dead);
        let Body { team, rounds, .. } = dead;
        let fresh =
            Body { alive: true, health: Body::MAX_HEALTH, ready_at: now, ..Body::default() };
        put(step, id, Entity::Body(Body { player, team, rounds, position, yaw, ..fresh }));
        step.teleport(id);
        step.emit(Event::Spawned { player, yaw });
    }
}

pub(super) fn safest_spawn(world: &World<Arena>, map: &Map, body: &Body) -> Spawn {
    let nearest_enemy = |spawn: &Spawn| {
        let bodies = world.iter().filter_map(|(_, entity)| entity.as_body());
        let enemies = bodies.filter(|other| other.alive && !other.team.is_allied_with(body.team));
        enemies.map(|enemy| enemy.position.distance(spawn.position)).fold(f32::MAX, f32::min)
    };
    // Scattered, yet the same when the match is run again.
    let age = world.tick().since(world.globals().started_at);
    let scatter = age.wrapping_add(body.player.0.into()).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48;
    let first = scatter as usize % map.spawns.len();
    let spawns = map.spawns.iter().cycle().skip(first).take(SPAWNS_CONSIDERED).copied();
    spawns.max_by(|a, b| nearest_enemy(a).total_cmp(&nearest_enemy(b))).unwrap_or(map.spawns[0])
}
