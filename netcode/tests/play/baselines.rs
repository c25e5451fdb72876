//! What a client decodes under loss, after blackouts and on narrow links.

use crate::scenario::*;

#[test]
fn every_decoded_entity_equals_the_servers_on_a_terrible_link() {
    for seed in 0..4 {
        let link = Link::round_trip_ms(250).loss(0.2).reordering(0.1).duplicates(0.1);
        let mut game = Scenario::new(seed);
        game.truth = Some(BTreeMap::new());
        let crowd = game.crowd(6);
        game.join(link, ClientConfig::default());
        let mut rng = game.net.rng();
        let mut extra = None;
        game.watch(10 * SECOND, |game| {
            game.thing(crowd[0]).holds = extra;
            if rng.below(40) == 0 {
                extra = match extra {
                    Some(id) => game.server.world_mut().despawn(id).and(None),
                    None => Some(game.spawn(Thing::at(rng.below(100) as f32, 3.0))),
                };
            }
            game.assert_matches_truth(0);
        });
        let snapshots = game.seats[0].client.stats().snapshots;
        assert!(snapshots > 400, "{snapshots} with seed {seed}");
    }
}

#[test]
fn play_resumes_unaided_after_a_blackout_longer_than_the_history() {
    for (up, down) in [(true, false), (false, true), (true, true)] {
        let mut game = Scenario::new(2);
        game.truth = Some(BTreeMap::new());
        game.crowd(5);
        let (link, socket) = (
            Link::round_trip_ms(100),
            game.join(Link::round_trip_ms(100), ClientConfig::default()),
        );
        let socket = game.seats[socket].socket;
        game.seats[0].circle();
        game.net.set_uplink(socket, if up { Link::down() } else { link });
        game.net.set_downlink(socket, if down { Link::down() } else { link });
        game.run_for(6 * SECOND);
        game.set_link(0, link);
        game.run_for(SECOND);

        let (before, applied) = (game.seats[0].client.stats(), game.server.stats().inputs_applied);
        game.watch(2 * SECOND, |game| game.assert_matches_truth(0));
        let after = game.seats[0].client.stats();
        assert!(after.snapshots - before.snapshots >= 127, "up {up}, down {down}");
        assert!(game.server.stats().inputs_applied - applied >= 127, "up {up}, down {down}");
        assert_eq!(after.corrections, before.corrections, "up {up}, down {down}");
    }
}

#[test]
fn when_a_tenth_of_the_world_fits_nothing_vanishes_or_steps_backwards() {
    let mut game = Scenario::new(3);
    let crowd = game.crowd(200);
    let config = client_config(|config| config.rates.bytes_per_second = Some(2200));
    game.join(Link::round_trip_ms(156).jitter_ms(15).loss(0.1), config);
    // Several snapshots then arrive in one frame.
    game.seats[0].frame = millis(130);
    game.run_until(|game| crowd.iter().all(|id| game.seats[0].sees(*id)));

    let mut furthest = vec![f32::MIN; crowd.len()];
    for _ in 0..100 {
        game.run_for(millis(100));
        for (id, furthest) in crowd.iter().zip(&mut furthest) {
            assert!(game.seats[0].sees(*id));
            let x = game.seats[0].client.world().unwrap().get(*id).unwrap().position().x;
            assert!(x >= *furthest);
            *furthest = x;
        }
    }
    assert!(furthest.iter().enumerate().all(|(n, x)| *x > n as f32 + 20.0), "some are starved");
    let stats = game.server_stats(0);
    assert!(stats.snapshots_deferring * 10 > stats.snapshots * 9);
    assert_eq!(game.seats[0].client.stats().decode_failures, 0);
}

#[test]
fn a_crawl_of_a_third_of_a_quantum_a_tick_never_drifts() {
    const QUANTUM: f64 = 0.001;
    let exact = |tick: Tick| tick.0 as f64 * QUANTUM / 3.0;
    let mut game = Scenario::with(Network::new(4), server_config(|config| config.tick_rate = 1000));
    let snail = game.spawn(Thing::at(0.0, 0.0));
    game.rule = Box::new(move |step| {
        step.get_mut(snail).unwrap().body_mut().position.x = exact(step.tick()) as f32
    });
    let config = client_config(|config| {
        (config.names, config.rates.snapshots_per_second) = (Vec::new(), Some(250))
    });
    game.join(Link::round_trip_ms(20).loss(0.1), config);
    game.watch(100 * SECOND, |game| {
        let client = &game.seats[0].client;
        let x = client.world().unwrap().get(snail).unwrap().position().x;
        assert!((f64::from(x) - exact(client.snapshot_tick())).abs() <= QUANTUM / 2.0);
    });
    assert!(game.seats[0].client.snapshot_tick() > Tick(100_000));
}

#[test]
fn a_walk_through_thousands_of_pickups_on_a_modem_keeps_own_state_fresh_and_starves_none() {
    let mut game = Scenario::new(5);
    let pickups: Vec<_> =
        (0..3200).map(|n| game.spawn(Thing::at((n / 8) as f32 - 50.0, (n % 8) as f32))).collect();
    game.server.set_interest(Nearby::new(30.0, |thing: &Thing| Some(thing.position().extend(0.0))));
    game.join(Link::round_trip_ms(100), client_config(|config| config.rates = Rates::MODEM));
    game.seats[0].controls = Controls::walking(1.0, 0.0);
    game.run_for(4 * SECOND);

    for _ in 0..60 {
        game.watch(millis(500), |game| {
            assert!(game.seats[0].client.body_id(game.seats[0].player()).is_some());
        });
        let own = game.body(0).position;
        for &id in &pickups {
            let distance = game.server.world().get(id).unwrap().position().distance(own);
            // What came into range 10 m ago has had 1.25 s.
            assert!(distance > 20.0 || game.seats[0].sees(id), "{id} at {distance}");
            assert!(distance < 40.0 || !game.seats[0].sees(id), "{id} at {distance}");
        }
    }
    assert_eq!(game.seats[0].client.stats().corrections, 0);
}

#[test]
fn snapshots_that_the_games_threads_encode_are_the_same() {
    let bytes_sent = |has_threads: bool| {
        let mut game = Scenario::new(7).joined(bad_link()).joined(bad_link()).joined(bad_link());
        if has_threads {
            // The last job is left for the server.
            game.server.encode_with(|jobs| {
                std::thread::scope(|scope| {
                    for job in &mut jobs[..2] {
                        scope.spawn(|| job.run());
                    }
                });
            });
        }
        game.crowd(20);
        game.net.set_tap(true);
        game.run_for(SECOND);
        game.net.take_tapped().into_iter().map(|datagram| datagram.bytes).collect::<Vec<_>>()
    };
    let serial = bytes_sent(false);
    assert!(serial.len() > 300 && serial == bytes_sent(true));
}

#[test]
fn a_full_world_arrives_over_a_link_that_drops_large_packets() {
    let mut game = Scenario::new(6);
    let crowd = game.crowd(1000);
    game.join(Link::round_trip_ms(60).mtu(1280), ClientConfig::default());
    assert!(crowd.iter().all(|id| game.seats[0].sees(*id)));
    assert_eq!(game.seats[0].client.stats().link.received.loss, 0.0);
}
