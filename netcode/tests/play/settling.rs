//! Entities that stand still are no longer looked at, and yet no change to them is missed.

use crate::scenario::*;
use std::sync::atomic::{AtomicUsize, Ordering};

const RADIUS: f32 = 20.0;

fn anywhere(rng: &mut Rng) -> Vec2 {
    Vec2::new(rng.fraction() as f32, rng.fraction() as f32) * 100.0 - 50.0
}

fn scatter(game: &mut Scenario, rng: &mut Rng, count: usize) -> Vec<EntityId> {
    let spots = std::iter::repeat_with(|| anywhere(rng)).take(count);
    spots.map(|spot| game.spawn(Thing::at(spot.x, spot.y))).collect()
}

/// What is in range of the client's body, as that client may see it.
fn in_range(game: &mut Scenario, seat: usize) -> Vec<(EntityId, Vec2, u16, u8)> {
    let (own, player) = (game.body(seat).position, game.seats[seat].player());
    let world = game.server.world();
    let near =
        world.iter().filter(|(_, it)| it.position().distance_squared(own) <= RADIUS * RADIUS);
    let is_ally = |id| {
        let group = world.owner(id).and_then(|owner| world.player_group(owner));
        world.owner(id) == Some(player) || (group.is_some() && group == world.player_group(player))
    };
    near.map(|(id, it)| {
        (id, it.position(), it.body().shots, it.body().plan * u8::from(is_ally(id)))
    })
    .collect()
}

fn held(game: &Scenario, seat: usize) -> Vec<(EntityId, Vec2, u16, u8)> {
    let things = game.seats[seat].client.world().unwrap().iter();
    things.map(|(id, it)| (id, it.position(), it.body().shots, it.body().plan)).collect()
}

#[test]
fn whatever_happens_to_a_still_world_each_client_ends_with_just_what_is_in_range() {
    for seed in 0..4 {
        let (mut game, mut rng) = (Scenario::new(seed), Rng::seeded(seed));
        let mut things = scatter(&mut game, &mut rng, 600);
        let nearby = || Nearby::new(RADIUS, |thing: &Thing| Some(thing.position().extend(0.0)));
        game.server.set_interest(nearby());
        game.join(Link::round_trip_ms(80).loss(0.15), ClientConfig::default());
        game.join(Link::round_trip_ms(30), client_config(|config| config.rates = Rates::MOBILE));
        let players = [0, 1].map(|seat| game.seats[seat].player());

        for round in 0..12 {
            let walk = anywhere(&mut rng).normalize() * (round % 3).min(1) as f32;
            game.seats[0].controls = Controls::walking(walk.x, walk.y);
            for _ in 0..30 {
                let (at, spot) = (rng.below(things.len() as u64) as usize, anywhere(&mut rng));
                let (id, player) = (things[at], players[at % 2]);
                match rng.below(20) {
                    0..4 => game.thing(id).position = spot,
                    4..8 => game.thing(id).shots += 1,
                    8..12 => {
                        game.server.world_mut().despawn(id);
                        things[at] = game.spawn(Thing::at(spot.x, spot.y));
                    }
                    12..18 => {
                        game.thing(id).plan = 7;
                        game.server.world_mut().set_owner(id, Some(player));
                    }
                    18 => game.body(at % 2).position = spot / 2.0,
                    _ => game.server.world_mut().emit(Noise::Bell { tick: Tick(0) }),
                }
                game.run_for(millis(rng.below(60)));
            }
            game.seats[0].controls = Controls::default();
            game.run_for(SECOND);
            match round % 4 {
                1 => game.server.set_interest(nearby()),
                2 => players.iter().for_each(|&player| {
                    game.server.world_mut().set_player_group(player, (round != 6).then_some(1));
                }),
                _ => {}
            }
            game.run_for(SECOND);
            for seat in [0, 1] {
                assert_eq!(
                    held(&game, seat),
                    in_range(&mut game, seat),
                    "seed {seed}, round {round}"
                );
            }
        }
    }
}

#[test]
fn a_walk_among_still_entities_asks_about_few_of_them() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    let mut game = Scenario::new(5);
    scatter(&mut game, &mut Rng::seeded(5), 8000);
    game.server.set_interest(Nearby::new(RADIUS, |thing: &Thing| {
        ASKED.fetch_add(1, Ordering::Relaxed);
        Some(thing.position().extend(0.0))
    }));
    game.join(Link::round_trip_ms(50), ClientConfig::default());
    game.run_for(2 * SECOND);
    game.seats[0].controls = Controls::walking(0.25, 0.0);

    let (asked, ticks) = (ASKED.load(Ordering::Relaxed), game.server.stats().ticks);
    game.run_for(4 * SECOND);
    let asked = ASKED.load(Ordering::Relaxed) - asked;
    let a_tick = asked / (game.server.stats().ticks - ticks) as usize;
    assert!(held(&game, 0).len() > 900 && a_tick < 30, "{a_tick} a tick");
}
