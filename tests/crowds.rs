//! What a full match costs a client, and what the server keeps from it, in the simulator.

use fragwire::sim::Link;
use fragwire::{ClientConfig, SecretKey};
use fragwire_demo::game::map::hull;
use fragwire_demo::game::movement::eye;
use fragwire_demo::game::{Body, Input, Map, MatchSettings, SimulatedMatch, Team, scoreboard};
use std::collections::BTreeMap;
use std::sync::Arc;

fn with_bots(map: &Arc<Map>, bots: usize) -> MatchSettings {
    MatchSettings { maps: vec![map.clone()], bots, ..MatchSettings::default() }
}

/// Kilobits a second down and up, with IP and UDP headers, and snapshots a second.
fn measure(game: &mut SimulatedMatch, client: usize, seconds: f32) -> [f32; 3] {
    let count = |game: &SimulatedMatch| {
        let traffic = game.net.traffic(game.clients[client].socket);
        let [down, up] = [traffic.received_ip_bytes, traffic.sent_ip_bytes];
        [
            down as f32 * 0.008,
            up as f32 * 0.008,
            game.clients[client].client.stats().snapshots as f32,
        ]
    };
    let before = count(game);
    game.run_for(seconds);
    let after = count(game);
    [0, 1, 2].map(|index| (after[index] - before[index]) / seconds)
}

#[test]
fn a_client_among_31_bots_fits_in_128_kilobits_down_and_40_up() {
    for map in Map::all_embedded() {
        let mut game = SimulatedMatch::new(1, with_bots(map, 31));
        let ann = game.join("ann", Team::Free, Link::round_trip_ms(100));
        game.autopilot(ann);
        game.run_until(2.0, |game| game.clients[ann].client.world().is_some());
        let [down, up, snapshots] = measure(&mut game, ann, 30.0);
        let stats =
            game.server.connection_stats(game.server.connections().next().unwrap()).unwrap();
        println!("{}: {down:.1} kbit/s down, {up:.1} up, {snapshots:.1} snapshots/s", map.name());
        assert!(down <= 128.0 && up <= 40.0 && snapshots > 63.9);
        assert!(stats.snapshots_deferring * 20 <= stats.snapshots);
        let frags: i32 = game.referee.standings(&game.server).iter().map(|line| line.frags).sum();
        assert!(frags > 60, "the bots fight: {frags}");
    }
}

#[test]
fn a_client_that_asks_for_6000_bytes_a_second_stays_within_48_kilobits() {
    let mut game = SimulatedMatch::new(2, MatchSettings { bots: 31, ..MatchSettings::default() });
    let mut config = ClientConfig::default();
    config.rates.bytes_per_second = Some(6000);
    let key = SecretKey::generate(&mut game.net.rng());
    let ann = game.join_with(config, key, Team::Free, Link::round_trip_ms(100));
    game.autopilot(ann);
    for _ in 0..4 {
        let [down, up, snapshots] = measure(&mut game, ann, 5.0);
        println!("{down:.1} kbit/s down, {up:.1} up, {snapshots:.1} snapshots/s");
        assert!(down <= 48.0 && up <= 48.0 && snapshots >= 10.0);
    }
    assert_eq!(game.clients[ann].client.stats().decode_failures, 0);
}

#[test]
fn eight_networked_bots_score_within_seconds() {
    let mut game = SimulatedMatch::new(3, MatchSettings::default());
    for _ in 0..8 {
        let bot = game.join("bot", Team::Free, Link::round_trip_ms(40));
        game.autopilot(bot);
    }
    game.run_until(8.0, |game| {
        let scores = scoreboard(game.clients[0].client.entities().map(|(_, entity)| entity));
        scores.iter().map(|score| score.deaths).sum::<u32>() >= 3
    });
}

#[test]
fn a_scoreboard_holds_256_players() {
    let mut game = SimulatedMatch::new(4, with_bots(&Map::embedded("foundry").unwrap(), 255));
    let ann = game.join("ann", Team::Free, Link::round_trip_ms(60));
    game.run_for(5.0);
    let client = &game.clients[ann].client;
    let scores = scoreboard(client.entities().map(|(_, entity)| entity));
    assert_eq!((scores.len(), client.roster().len()), (256, 256));
    assert!(scores[0].frags > 0);
    let mine = scores.iter().find(|score| !score.bot).unwrap();
    assert!((55..90).contains(&mine.ping_ms), "{mine:?}");
}

fn can_see(map: &Map, me: &Body, other: &Body) -> bool {
    let space = hull(other.position).grown(fragwire::glam::Vec3::splat(-0.01));
    (0..8).any(|corner| {
        let pick =
            |axis: usize| if corner >> axis & 1 == 0 { space.min[axis] } else { space.max[axis] };
        map.is_clear(eye(me.position), [0, 1, 2].map(pick).into())
    })
}

#[test]
fn an_enemy_behind_a_wall_is_withheld_until_shortly_before_it_comes_into_sight() {
    let text = "fragwire-map 1
        room -30 0 -30 30 8 30 #808080 #808080
        box -1 0 -10 1 8 30 #808080
        spawn -15 0 20 0
        spawn 15 0 20 0";
    let map = Arc::new(Map::parse("wall", text).unwrap());
    let mut game = SimulatedMatch::new(5, with_bots(&map, 0));
    let ann = game.join("ann", Team::Free, Link::round_trip_ms(100));
    game.run_for(1.0);
    let enemy = game.join("enemy", Team::Free, Link::round_trip_ms(100));
    game.run_until(2.0, |game| game.body(enemy).is_some_and(|body| body.alive));
    let (them, start) = (game.player(enemy), game.body(enemy).unwrap().position);
    let id = game.server.world().body_id(them).unwrap();
    let is_decoded =
        |game: &SimulatedMatch| game.clients[ann].client.world().unwrap().get(id).is_some();

    // Along the wall, round its end, and out into the open.
    game.clients[enemy].pilot = Box::new(move |seat, client| {
        let forward = seat.body(client).is_none_or(|me| me.position.z > -15.0);
        let (left, right) = (!forward && start.x > 0.0, !forward && start.x < 0.0);
        seat.set_input(client, Input { forward, left, right, ..Input::default() });
    });
    game.run_until(5.0, |game| {
        assert!(!is_decoded(game), "the enemy was sent from behind the wall");
        game.body(enemy).unwrap().position.z < 0.0
    });
    game.run_until(5.0, |game| game.clients[ann].client.entity(id).is_some());
    let drawn_since = game.net.now();
    game.run_until(5.0, |game| {
        let drawn = game.clients[ann].client.entity(id).expect("it stays");
        can_see(&map, &game.body(ann).unwrap(), drawn.as_body().unwrap())
    });
    assert!(game.net.now().since(drawn_since).as_millis() > 100);
}

#[test]
fn nobody_pops_into_sight_in_a_full_match() {
    let map = Map::embedded("foundry").unwrap();
    let mut game = SimulatedMatch::new(6, with_bots(&map, 31));
    let ann = game.join("ann", Team::Free, Link::round_trip_ms(150).jitter_ms(20).loss(0.1));
    game.autopilot(ann);
    game.run_for(3.0);

    let (mut drawn, mut arrivals, mut sent, mut frames) = (BTreeMap::new(), 0, 0, 0);
    // A respawn is a jump, for the one who looks as for the one who is seen.
    let mut dead_at: BTreeMap<_, _> = game.server.roster().iter().map(|(id, _)| (id, 0)).collect();
    for frame in 0..6000 {
        game.run_for(0.01);
        let bodies = game.server.world().iter().filter_map(|(_, entity)| entity.as_body());
        dead_at.extend(bodies.filter(|body| !body.alive).map(|body| (body.player, frame)));
        let is_settled = |body: &Body| body.alive && frame > dead_at[&body.player] + 50;
        let contestant = &game.clients[ann];
        let me = contestant.seat.body(&contestant.client).unwrap();
        let before = std::mem::take(&mut drawn);
        drawn
            .extend(contestant.client.entities().filter_map(|(id, it)| Some((id, *it.as_body()?))));
        for (_, body) in drawn.iter().filter(|(id, _)| !before.contains_key(id)) {
            if is_settled(&me) && is_settled(body) {
                arrivals += 1;
                assert!(!can_see(&map, &me, body), "{body:?} popped up before {me:?}");
            }
        }
        (sent, frames) = (sent + drawn.len() - 1, frames + 1);
    }
    let withheld = 1.0 - sent as f32 / (31 * frames) as f32;
    println!("{:.0}% withheld, {arrivals} arrivals", withheld * 100.0);
    assert!(arrivals > 50 && withheld > 0.25);
}
