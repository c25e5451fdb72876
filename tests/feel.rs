//! How the demo plays on good and bad links, in the simulator.

use fragwire::glam::Vec3;
use fragwire::sim::Link;
use fragwire::{Client, ServerConfig};
use fragwire_demo::game::map::hull;
use fragwire_demo::game::movement::{angles, eye};
use fragwire_demo::game::{
    Arena, Entity, Event, Input, Map, MatchSettings, Seat, SimulatedMatch, Team, Weapon, body_of,
};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

fn bad_link() -> Link {
    Link::round_trip_ms(150).jitter_ms(20).loss(0.1)
}

/// An empty hall with one spawn, and whatever `extra` adds.
fn hall(extra: &str) -> MatchSettings {
    let text = "fragwire-map 1\nroom -30 0 -30 30 20 30 #808080 #808080\nspawn 0 0 0 0\n";
    let map = Map::parse("hall", format!("{text}{extra}")).unwrap();
    MatchSettings { maps: vec![Arc::new(map)], ..MatchSettings::default() }
}

fn wait_for_life(game: &mut SimulatedMatch, client: usize) {
    game.run_until(10.0, |game| {
        let contestant = &game.clients[client];
        contestant.seat.body(&contestant.client).is_some_and(|body| body.alive)
    });
}

/// Runs about the arena, turning and jumping, and returns the shares of missed inputs and of
/// corrected ticks since the join.
fn run_alone(seed: u64, link: Link, seconds: f32) -> (f64, f64) {
    let mut game = SimulatedMatch::new(seed, MatchSettings::default());
    let ann = game.join("ann", Team::Free, link);
    let mut brain = fragwire_demo::game::bots::Brain::new(game.net.rng());
    let jumps = Rc::new(Cell::new(0));
    let counted = jumps.clone();
    let mut thought = (0, Input::default());
    game.clients[ann].pilot = Box::new(move |seat, client| {
        let jumped = seat.drain_effects().filter(|event| matches!(event, Event::Jumped { .. }));
        counted.set(counted.get() + jumped.count());
        let (Some(map), Some(me)) = (seat.map(), seat.body(client)) else { return };
        let tick = client.tick().0;
        if tick != thought.0 {
            let input = brain.think(map, &me, &Default::default(), 1.0 / 64.0);
            thought = (tick, Input { jump: input.jump || tick % 100 == 0, ..input });
        }
        seat.set_input(client, thought.1);
    });
    game.run_for(seconds);
    assert!(jumps.get() as f32 > seconds / 3.0, "only {} jumps", jumps.get());

    let (totals, stats) = (game.server.stats(), game.clients[ann].client.stats());
    assert!(stats.predicted_ticks as f32 > (seconds - 3.0) * 64.0);
    assert_eq!(totals.values_clamped, 0);
    let missed =
        totals.inputs_missed as f64 / (totals.inputs_missed + totals.inputs_applied) as f64;
    (missed, game.clients[ann].seat.position_corrections() as f64 / stats.predicted_ticks as f64)
}

#[test]
fn a_lone_player_on_a_clean_link_is_never_corrected() {
    for round_trip in [0, 30, 100, 250] {
        assert_eq!(run_alone(round_trip, Link::round_trip_ms(round_trip), 30.0), (0.0, 0.0));
    }
}

#[test]
fn a_lone_player_on_a_bad_link_misses_few_inputs_and_is_rarely_corrected() {
    for seed in 1..=3 {
        let (missed, corrected) = run_alone(seed, bad_link(), 40.0);
        println!("{:.2}% missed, {:.2}% corrected", missed * 100.0, corrected * 100.0);
        assert!(missed <= 0.01 && corrected <= 0.01);
    }
}

/// Runs 20 m away, and then from side to side.
fn strafe(seat: &mut Seat, client: &mut Client<Arena>) {
    let Some(me) = seat.body(client) else { return };
    let (forward, left) = (me.position.z > -20.0, client.tick().0 % 90 < 45);
    seat.set_input(client, Input { forward, left, right: !left, ..Input::default() });
}

/// The share of the shots at the drawn centre of a strafing target that the server counts as hits.
fn accuracy(seed: u64, max_rewind: Duration) -> f64 {
    let mut config = ServerConfig::default();
    config.max_rewind = max_rewind;
    let mut game = SimulatedMatch::with_config(seed, hall(""), config);
    let target = game.join("target", Team::Free, bad_link());
    let shooter = game.join("shooter", Team::Free, bad_link());
    game.clients[target].pilot = Box::new(strafe);
    game.run_for(6.0);

    let (victim, shots) = (game.player(target), Rc::new(Cell::new(0)));
    let (counted, holds_fire) = (shots.clone(), Rc::new(Cell::new(false)));
    let told_to_hold = holds_fire.clone();
    game.clients[shooter].pilot = Box::new(move |seat, client| {
        let fired = seat.drain_effects().filter(|event| matches!(event, Event::Shot { .. }));
        counted.set(counted.get() + fired.count());
        let mut bodies = client.entities().filter_map(|(_, entity)| entity.as_body().copied());
        let drawn = bodies.find(|body| body.player == victim).unwrap();
        drop(bodies);
        let (yaw, pitch) =
            angles(hull(drawn.position).centre() - eye(seat.body(client).unwrap().position));
        seat.set_input(client, Input { yaw, pitch, fire: !told_to_hold.get(), ..Input::default() });
    });
    let mut hits = 0;
    for step in 0..61_000 {
        holds_fire.set(step > 60_000);
        game.step();
        // The target is healed, so that it lives to be shot at again.
        if game.body(target).unwrap().health < 100 {
            hits += 1;
            game.server
                .world_mut()
                .body_mut(victim)
                .and_then(Entity::as_body_mut)
                .unwrap()
                .health = 100;
        }
    }
    println!("{hits} of {} shots hit", shots.get());
    assert!(shots.get() > 450);
    f64::from(hits) / shots.get() as f64
}

#[test]
fn shots_at_the_drawn_centre_of_a_strafing_target_hit_on_a_bad_link() {
    for seed in 1..=3 {
        assert!(accuracy(seed, ServerConfig::default().max_rewind) >= 0.99);
    }
}

/// A sniper who strafes, and whose aim passes over the target's edge in just the frame of the click.
#[test]
fn a_flick_shot_that_grazes_the_drawn_target_hits() {
    let mut game = SimulatedMatch::new(4, hall(""));
    let [target, shooter] =
        ["target", "shooter"].map(|name| game.join(name, Team::Free, Link::round_trip_ms(100)));
    game.clients[target].pilot = Box::new(strafe);
    game.run_for(6.0);

    let (victim, clicks, mut frame) = (game.player(target), Rc::new(Cell::new(0)), 0);
    let counted = clicks.clone();
    game.clients[shooter].pilot = Box::new(move |seat, client| {
        let mut bodies = client.entities().filter_map(|(_, entity)| entity.as_body().copied());
        let space = hull(bodies.find(|body| body.player == victim).unwrap().position);
        drop(bodies);
        frame += 1;
        let (fire, left) = (frame % 61 == 0 && frame < 3000, frame % 140 < 70);
        let side = if frame % 2 == 0 { Vec3::X } else { Vec3::NEG_X };
        let edge = space.nearest(space.centre() + side) - side * 0.02;
        let (yaw, pitch) = angles(edge - eye(seat.body(client).unwrap().position));
        let yaw = if fire { yaw } else { yaw + 0.2 };
        counted.set(counted.get() + u32::from(fire));
        seat.set_input(client, Input { yaw, pitch, fire, left, right: !left, ..Input::default() });
    });
    let mut hits = 0;
    for _ in 0..16_000 {
        game.step();
        let body = game.server.world_mut().body_mut(victim).and_then(Entity::as_body_mut).unwrap();
        hits += u32::from(std::mem::replace(&mut body.health, 100) < 100);
    }
    assert_eq!((hits, clicks.get()), (49, 49));
}

#[test]
fn the_same_shots_miss_without_rewinding() {
    assert!(accuracy(1, Duration::ZERO) < 0.3);
}

#[test]
fn a_rocket_jump_shows_at_once_and_needs_no_correction() {
    let mut game = SimulatedMatch::new(5, hall("item launcher 0 0 0"));
    let ann = game.join("ann", Team::Free, Link::round_trip_ms(200));
    wait_for_life(&mut game, ann);
    game.run_for(1.0);
    let (me, corrections) = (game.player(ann), game.clients[ann].seat.position_corrections());
    let all_corrections = game.clients[ann].client.stats().corrections;
    game.clients[ann].seat.drain_effects().for_each(drop);

    // A click that ends before the next tick begins.
    let down = Input { weapon: Weapon::Launcher, pitch: -1.5, ..Input::default() };
    let contestant = &mut game.clients[ann];
    contestant.seat.set_input(&mut contestant.client, Input { fire: true, jump: true, ..down });
    contestant.pilot = Box::new(move |seat, client| seat.set_input(client, down));
    game.run_until(0.03, |game| {
        game.clients[ann].client.entities().any(|(_, entity)| matches!(entity, Entity::Rocket(_)))
    });
    game.run_until(1.0, |game| body_of(game.server.world(), me).unwrap().position.y > 4.0);
    game.run_for(2.0);

    let body = game.body(ann).unwrap();
    assert_eq!((body.rockets, body.velocity), (7, Vec3::ZERO));
    assert!((50..100).contains(&body.health));
    assert!(game.clients[ann].client.stats().corrections > all_corrections, "the damage is one");
    let seat = &mut game.clients[ann].seat;
    assert_eq!(seat.position_corrections(), corrections);
    let effects: Vec<_> = seat.drain_effects().collect();
    let count = |wanted: fn(&&Event) -> bool| effects.iter().filter(wanted).count();
    assert_eq!(count(|event| matches!(event, Event::Shot { .. })), 1);
    assert_eq!(count(|event| matches!(event, Event::Explosion { .. })), 1);
}
