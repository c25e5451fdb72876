//! Bandwidth limits and congestion.

use crate::scenario::*;

/// Datagrams and bytes a second that the server sends, IP and UDP headers included.
fn downstream(game: &mut Scenario, seconds: u32) -> (f64, f64) {
    let before = game.server_stats(0).link.sent;
    game.run_for(seconds * SECOND);
    let after = game.server_stats(0).link.sent;
    let seconds = f64::from(seconds);
    (
        (after.packets - before.packets) as f64 / seconds,
        (after.bytes - before.bytes) as f64 / seconds,
    )
}

fn crowded(seed: u64, crowd: usize, link: Link, rates: Rates) -> Scenario {
    let mut game = Scenario::new(seed);
    game.crowd(crowd);
    game.join(link, client_config(|config| config.rates = rates));
    game.seats[0].circle();
    game
}

#[test]
fn each_preset_keeps_to_its_rate_both_ways() {
    for rates in [Rates::BROADBAND, Rates::MOBILE, Rates::MODEM] {
        let mut game = crowded(1, 500, Link::round_trip_ms(100), rates);
        let before = game.seats[0].client.stats();
        let (_, bytes) = downstream(&mut game, 10);
        let after = game.seats[0].client.stats();
        let limit = f64::from(rates.bytes_per_second.unwrap());
        assert!((0.9 * limit..=1.01 * limit).contains(&bytes), "{bytes} of {limit}");
        assert!((after.link.sent.bytes - before.link.sent.bytes) as f64 <= 10.0 * limit);
        assert!(after.snapshots - before.snapshots >= 130);
        let inputs = after.link.sent.packets - before.link.sent.packets;
        assert!(inputs <= 10 * u64::from(rates.inputs_per_second.unwrap()) + 10, "{inputs}");
        assert!(after.corrections - before.corrections <= 1);
    }
}

#[test]
fn the_server_caps_one_clients_snapshot_rate() {
    let mut game = crowded(2, 5, Link::round_trip_ms(50), Rates::UNLIMITED);
    let mut rates = Rates::UNLIMITED;
    rates.snapshots_per_second = Some(16);
    game.server.set_rates(game.connection(0), rates);
    let snapshots = game.server_stats(0).snapshots;
    game.run_for(4 * SECOND);
    assert_eq!(game.server_stats(0).snapshots - snapshots, 64);
}

#[test]
fn packets_stay_level_and_bytes_within_the_rate_as_the_round_trip_grows() {
    let mut game = crowded(3, 20, Link::default(), Rates::BROADBAND);
    for round_trip in (0..=400).step_by(40) {
        game.set_link(0, Link::round_trip_ms(round_trip));
        let (packets, bytes) = downstream(&mut game, 2);
        assert!(
            (58.0..=70.0).contains(&packets) && bytes <= 64_000.0,
            "{packets} at {round_trip} ms"
        );
    }
}

#[test]
fn the_sender_backs_off_when_the_path_is_full_and_recovers() {
    // A deep queue shows as delay, and a shallow one as loss.
    for queue in [2 * SECOND, millis(30)] {
        let link = Link::round_trip_ms(60);
        let mut game = crowded(4, 250, link, Rates::UNLIMITED);
        let (_, free) = downstream(&mut game, 3);
        assert!(free > 25_000.0);
        game.net.set_downlink(game.seats[0].socket, link.bandwidth(80_000, queue));
        game.run_for(15 * SECOND);

        let (mut delay, sent) = (Duration::ZERO, game.server_stats(0).snapshots);
        let (arrived, before) =
            (game.seats[0].client.stats().snapshots, game.server_stats(0).link.sent.bytes);
        game.watch(20 * SECOND, |game| {
            delay += game.server_stats(0).link.latest_round_trip / 20_000
        });
        let stats = game.server_stats(0);
        let share = (game.seats[0].client.stats().snapshots - arrived) as f64
            / (stats.snapshots - sent) as f64;
        let bytes = (stats.link.sent.bytes - before) / 20;
        println!("queue {queue:?}: {bytes} bytes a second, {delay:?}, {share} arrived");
        assert!((7000..11_500).contains(&bytes) && delay < millis(200) && share > 0.85);

        game.set_link(0, link);
        game.run_for(15 * SECOND);
        assert!(downstream(&mut game, 3).1 > 0.95 * free);
        assert_eq!(game.server_stats(0).congestion_limit, None);
    }
}

#[test]
fn steady_random_loss_is_not_taken_for_a_full_path() {
    for (seed, loss) in [(1, 0.05), (2, 0.1), (3, 0.2), (4, 0.3)] {
        let link = Link::round_trip_ms(150).jitter_ms(20).loss(loss);
        let mut game = crowded(seed, 30, link, Rates::UNLIMITED);
        let before = game.server_stats(0);
        game.run_for(40 * SECOND);
        let after = game.server_stats(0);
        let whole = (after.snapshots - after.snapshots_deferring)
            - (before.snapshots - before.snapshots_deferring);
        assert!(whole >= 40 * 64 * 95 / 100, "{whole} whole snapshots at {loss}");
    }
}

#[test]
fn a_round_trip_that_creeps_up_like_a_queue_costs_few_packets() {
    let mut game = crowded(3, 20, Link::default(), Rates::BROADBAND);
    let before = game.server_stats(0).snapshots;
    for round_trip in 0..=400 {
        game.set_link(0, Link::round_trip_ms(round_trip));
        game.run_for(millis(50));
    }
    let snapshots = game.server_stats(0).snapshots - before;
    assert!(snapshots >= 20 * 64 * 93 / 100, "{snapshots}");
}

#[test]
fn envelope_and_acks_cost_eighteen_bytes_on_a_snapshot() {
    let mut game = crowded(5, 10, Link::round_trip_ms(50), Rates::UNLIMITED);
    let (mut before, mut measured) = (game.server_stats(0), 0);
    game.watch(5 * SECOND, |game| {
        let after = game.server_stats(0);
        let carries_a_ping = after.link.sent.control_bytes > before.link.sent.control_bytes;
        if after.snapshots > before.snapshots && !carries_a_ping {
            let on_the_wire = after.link.sent.bytes - before.link.sent.bytes;
            assert_eq!(on_the_wire, 28 + 18 + after.snapshot_bytes - before.snapshot_bytes);
            measured += 1;
        }
        before = after;
    });
    assert!(measured > 280);
}

#[test]
fn players_are_in_every_snapshot_among_two_thousand_moving_props() {
    let link = Link::round_trip_ms(50);
    let mut game = Scenario::new(1).joined(link).joined(link);
    let props = game.crowd(2000);
    game.seats[1].circle();
    game.run_for(3 * SECOND);
    let (other, mut seen) = (game.body_id(1), std::collections::BTreeMap::new());
    game.watch(2 * SECOND, |game| {
        let client = &game.seats[0].client;
        seen.insert(client.snapshot_tick(), client.world().unwrap().get(other).unwrap().position());
    });
    let places = Vec::from_iter(seen.into_values());
    assert!(places.len() > 100 && places.windows(2).all(|pair| pair[0] != pair[1]));
    assert!(game.server_stats(0).snapshots_deferring > 300);
    assert!(props.iter().all(|prop| game.seats[0].sees(*prop)));
}
