//! Resets, level loading and pauses.

use crate::scenario::*;
use fragwire::internals::sync::Simulation;

fn levels(seat: &Seat) -> Vec<String> {
    seat.pick(|event| match event {
        ClientEvent::WorldStarted { level, .. } => Some(level.clone()),
        _ => None,
    })
}

#[test]
fn nothing_of_the_old_world_touches_the_new_and_a_slow_loader_stays_in() {
    let link = Link::round_trip_ms(200).jitter_ms(30).loss(0.05);
    let mut game = Scenario::new(1).joined(link);
    let key = SecretKey::generate(&mut game.net.rng());
    let slow = game.dial(link, client_config(|config| config.loads_levels = true), key);
    game.run_until(|game| !levels(&game.seats[slow]).is_empty());
    game.seats[slow].client.finish_loading();
    let old = game.spawn(Thing::at(1.0, 1.0));
    game.seats.iter_mut().for_each(|seat| seat.controls = Controls::walking(1.0, 0.0));
    game.run_for(3 * SECOND);

    let client = &mut game.seats[0].client;
    client.send(Delivery::Reliable, &Say::Number(1)).unwrap();
    client.send(Delivery::Reliable, &Say::Chat("gg".into())).unwrap();
    let request = client.request(None, &Say::Number(2)).unwrap();
    game.server.reset("second");
    let new = game.spawn(Thing::at(2.0, 2.0));
    for seat in 0..2 {
        game.give_body(game.seats[seat].player());
        game.seats[seat].controls = Controls::default();
    }
    game.run_until(|game| levels(&game.seats[slow]).len() == 2);
    game.freeze(slow, 40 * SECOND);
    game.run_for(41 * SECOND);
    assert!(game.server.connection(game.connection(slow)).unwrap().is_loading);
    game.seats[slow].client.finish_loading();
    game.run_for(2 * SECOND);

    assert_eq!(game.messages(), [Say::Chat("gg".into())]);
    assert!(game.seats[0].events.iter().any(|event| {
        matches!(event, ClientEvent::Answered { request: r, outcome: Outcome::Refused(_), .. } if *r == request)
    }));
    assert!(game.server.world().get(old).is_none());
    for seat in 0..2 {
        assert_eq!(game.body(seat).position, Vec2::ZERO);
        let seat = &game.seats[seat];
        assert_eq!(levels(seat), ["", "second"]);
        assert!(seat.sees(new) && !seat.sees(old));
        assert_eq!(seat.client.stats().decode_failures, 0);
        assert_eq!(seat.disconnects(), []);
    }
}

#[test]
fn resets_in_quick_succession_end_in_the_last_world() {
    let mut game = Scenario::new(2).joined(bad_link());
    for level in 0..20 {
        game.server.reset(&level.to_string());
        game.spawn(Thing::at(level as f32, 0.0));
        game.run_for(millis(level * 20));
    }
    game.run_for(SECOND);
    let client = &game.seats[0].client;
    assert_eq!(client.level(), "19");
    assert_eq!(
        client.entities().map(|(_, thing)| thing).collect::<Vec<_>>(),
        [Thing::at(19.0, 0.0)]
    );
    assert_eq!(client.stats().decode_failures, 0);
}

#[test]
fn game_time_pauses_while_sessions_go_on() {
    let mut game = Scenario::new(3).joined(Link::round_trip_ms(100));
    game.seats[0].controls = Controls::walking(1.0, 0.0);
    game.run_for(SECOND);
    game.server.set_paused(true);
    let (tick, position) = (game.server.world().tick(), game.body(0).position);
    game.run_for(20 * SECOND);
    let late = game.join(Link::round_trip_ms(100), ClientConfig::default());
    game.seats[0].client.send(Delivery::Reliable, &Say::Number(1)).unwrap();
    game.run_for(SECOND);

    assert_eq!((game.server.world().tick(), game.seats[0].client.tick()), (tick, tick));
    assert_eq!((game.body(0).position, game.seats[0].own_body().position), (position, position));
    assert!(game.seats[late].client.is_paused() && game.seats[late].sees(game.body_id(0)));
    assert_eq!(game.messages(), [Say::Number(1)]);

    game.server.set_paused(false);
    game.run_for(SECOND);
    let corrections = game.seats[0].client.stats().corrections;
    game.run_for(SECOND);
    assert_eq!(game.server.world().tick(), tick + 128);
    assert!(game.seats[0].client.tick().since(game.server.world().tick()) < 10);
    assert!(game.body(0).position.x > position.x + 1.7 * SPEED);
    assert_eq!(game.seats[0].client.stats().corrections, corrections);
    assert_eq!(game.server.stats().inputs_missed, 0);
}

#[test]
fn a_simulation_given_the_servers_inputs_goes_through_the_same_states() {
    let mut game = Scenario::new(4).joined(bad_link());
    game.server.reset("rematch");
    let player = game.seats[0].player();
    game.give_body(player);
    let mut copy = Simulation::<Yard>::new(game.server.simulation().origin()).unwrap();
    let body = copy.world_mut().spawn(Thing::Runner(Body { ammo: 100, ..Body::default() }));
    copy.world_mut().control(player, &[body]).unwrap();

    let mut hashes = BTreeSet::new();
    game.seats[0].controls = Controls::walking(0.5, 1.0);
    game.watch(4 * SECOND, |game| {
        let live = game.server.simulation();
        if copy.world().tick() < live.world().tick() {
            play(&mut copy.step(live.last_inputs()));
            assert_eq!(copy.state_hash(), live.state_hash());
            hashes.insert(live.state_hash());
            game.seats[0].controls.launch = live.world().tick().0 % 20 == 0;
            game.seats[0].controls.fire = live.world().tick().0 % 7 == 0;
        }
    });
    assert!(hashes.len() > 200);
}

#[test]
fn a_long_pause_neither_sets_the_drawn_time_back_nor_costs_a_correction() {
    let mut game = Scenario::new(5).joined(Link::round_trip_ms(100));
    game.seats[0].controls = Controls::walking(1.0, 0.0);
    let mut last_render = 0.0;
    for (paused, seconds) in [(false, 1), (true, 3), (false, 1)] {
        game.server.set_paused(paused);
        game.watch(seconds * SECOND, |game| {
            let render = game.seats[0].client.render_tick();
            assert!(render >= last_render, "{last_render} to {render}");
            last_render = render;
        });
    }
    assert_eq!(game.seats[0].client.stats().corrections, 0);
}

#[test]
fn a_player_who_has_been_silent_for_a_second_of_a_pause_does_not_walk_after_it() {
    let mut game = Scenario::new(6).joined(Link::round_trip_ms(60));
    game.seats[0].controls = Controls::walking(1.0, 0.0);
    game.run_for(SECOND);
    game.server.set_paused(true);
    game.freeze(0, 60 * SECOND);
    game.run_for(millis(1100));
    let start = game.body(0).position.x;
    game.server.set_paused(false);
    game.run_for(5 * SECOND);
    assert_eq!(game.body(0).position.x, start);
}

#[test]
fn a_client_with_a_full_queue_still_enters_the_last_world_at_its_last_rates() {
    let mut game = Scenario::new(7);
    game.join(Link::round_trip_ms(60), client_config(|config| config.session.send_queue_bytes = 1));
    let socket = game.seats[0].socket;
    game.net.set_uplink(socket, Link::down());
    game.seats[0].client.send(Delivery::Reliable, &Say::Blob(vec![0; 50_000])).unwrap();
    for level in 0..10 {
        game.server.reset(&level.to_string());
        game.seats[0].client.set_rates(if level < 9 { Rates::MODEM } else { Rates::MOBILE });
        game.run_for(millis(50));
    }
    let chat = game.seats[0].client.send(Delivery::Reliable, &Say::Number(1));
    assert_eq!(chat, Err(CallError::QueueFull));

    game.net.set_uplink(socket, Link::round_trip_ms(60));
    let last = game.spawn(Thing::at(1.0, 1.0));
    game.run_until(|game| game.seats[0].sees(last));
    game.run_for(SECOND);
    let before = game.server_stats(0).snapshots;
    game.run_for(SECOND);
    assert_eq!(game.server_stats(0).snapshots - before, 32);
}
