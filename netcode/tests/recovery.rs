//! How a client's snapshots fare on paths that fade, fail or are narrow, in the simulator.
//!
//! `FRAGWIRE_RECOVERY_SEEDS` sets how many random mixes of trouble are tried.

#[expect(dead_code, unused_imports, reason = "shared with the tests of play")]
#[path = "play/scenario.rs"]
mod scenario;
#[expect(dead_code, reason = "shared with the tests of play")]
#[path = "play/yard.rs"]
mod yard;

use scenario::*;

fn crowded(seed: u64, crowd: usize, link: Link) -> Scenario {
    // No mix of trouble ends the session.
    let config = server_config(|config| config.session.timeout = 60 * SECOND);
    let mut game = Scenario::with(Network::new(seed), config);
    game.crowd(crowd);
    game.join(link, client_config(|config| config.session.timeout = 60 * SECOND));
    game.seats[0].circle();
    game
}

/// What the server sent in some time, and what became of it.
#[derive(Debug)]
struct Flow {
    /// Those that left nothing out.
    whole_snapshots_a_second: f64,
    bytes_a_second: f64,
    arrived: f64,
    mean_round_trip: Duration,
    worst_round_trip: Duration,
}

fn measure(game: &mut Scenario, span: Duration) -> Flow {
    let (before, arrived) = (game.server_stats(0), game.seats[0].client.stats().snapshots);
    let (mut total, mut worst_round_trip) = (Duration::ZERO, Duration::ZERO);
    game.watch(span, |game| {
        let round_trip = game.server_stats(0).link.latest_round_trip;
        (total, worst_round_trip) = (total + round_trip, worst_round_trip.max(round_trip));
    });
    let (after, seconds) = (game.server_stats(0), span.as_secs_f64());
    let sent = (after.snapshots - before.snapshots) as f64;
    let deferring = (after.snapshots_deferring - before.snapshots_deferring) as f64;
    Flow {
        whole_snapshots_a_second: (sent - deferring) / seconds,
        bytes_a_second: (after.link.sent.bytes - before.link.sent.bytes) as f64 / seconds,
        arrived: (game.seats[0].client.stats().snapshots - arrived) as f64 / sent,
        mean_round_trip: total / span.as_millis() as u32,
        worst_round_trip,
    }
}

/// Plays on over a sound link, and gives the time after which no snapshot was left out.
fn time_to_full_rate(game: &mut Scenario, span: Duration) -> Duration {
    let whole = |game: &Scenario| {
        let stats = game.server_stats(0);
        game.server.stats().ticks + stats.snapshots_deferring - stats.snapshots
    };
    let (start, mut left_out, mut took) = (game.net.now(), whole(game), Duration::ZERO);
    game.watch(span, |game| {
        if std::mem::replace(&mut left_out, whole(game)) != left_out {
            took = game.net.now().since(start);
        }
    });
    took
}

#[test]
fn a_fade_and_a_blackout_cost_nothing_once_the_link_is_back() {
    for seed in 0..8 {
        let link = Link::round_trip_ms(100);
        let mut game = crowded(seed, 30, link);
        game.set_link(0, link.loss(0.25));
        game.run_for(millis(500));
        game.set_link(0, Link::down());
        game.run_for(4 * SECOND);
        game.set_link(0, link);
        let before = game.seats[0].client.stats().snapshots;
        let took = time_to_full_rate(&mut game, 3 * SECOND);
        let arrived = game.seats[0].client.stats().snapshots - before;
        println!("{arrived} snapshots in 3 s, at the full rate after {took:?}");
        assert!(took < millis(500) && arrived >= 180);
    }
}

/// One spell of trouble on a link with this round trip, for a game that would `need` so many bytes
/// a second. Returns what it was.
fn trouble(game: &mut Scenario, rng: &mut Rng, round_trip: u64, link: Link, need: u64) -> String {
    let socket = game.seats[0].socket;
    let kinds = [
        "fade", "fade", "narrow", "narrow", "blackout", "stall", "spike", "swell", "client",
        "server", "calm",
    ];
    let kind = kinds[rng.below(kinds.len() as u64) as usize];
    let is_long = kind == "narrow" && rng.below(8) == 0;
    let longest = if is_long { 59_900 } else { [900, 3900][rng.below(2) as usize] };
    let length = 100 + rng.below(longest);
    let ways = rng.below(3);
    let set = |game: &mut Scenario, bad: Link| {
        game.net.set_downlink(socket, if ways == 1 { link } else { bad });
        game.net.set_uplink(socket, if ways == 2 { link } else { bad });
    };
    let loss = [0.1, 0.25, 0.25, 0.5, 0.8][rng.below(5) as usize];
    let (percent, queue) = (10 + rng.below(85), [30, 100, 300, 2000][rng.below(4) as usize]);
    let height = length * percent / 100;
    match kind {
        "fade" => set(game, link.loss(loss)),
        "narrow" => set(game, link.bandwidth(need * 8 * percent / 100, millis(queue))),
        "blackout" => set(game, Link::down()),
        "client" => game.freeze(0, millis(length)),
        "server" => game.server_frozen_until = game.net.now() + millis(length),
        _ => {}
    }
    for left in (0..length).rev() {
        // A stall lets all go together. After a spike the queue drains twice as fast as it fills.
        // A swell rises slowly, like a queue of our own, and then drains like a spike.
        let swell = (height * (length - left) / length).min(left);
        match kind {
            "stall" => set(game, Link::round_trip_ms(round_trip + 2 * left)),
            "spike" => set(game, Link::round_trip_ms(round_trip + left)),
            "swell" => set(game, Link::round_trip_ms(round_trip + swell)),
            _ => {}
        }
        game.advance();
    }
    game.set_link(0, link);
    let ways = ["both ways", "up", "down"][ways as usize];
    format!("{kind} {length} ms ({loss}, {percent}%, {queue} ms, {ways})")
}

#[test]
fn the_full_rate_is_back_within_two_seconds_of_any_mix_of_trouble() {
    let seeds = std::env::var("FRAGWIRE_RECOVERY_SEEDS").map_or(60, |text| text.parse().unwrap());
    let (mut times, mut failures) = (Vec::new(), Vec::new());
    for seed in 0..seeds {
        let mut rng = Rng::seeded(seed);
        let round_trip = [10, 50, 100, 150, 250][rng.below(5) as usize];
        let link = Link::round_trip_ms(round_trip).jitter_ms(rng.below(round_trip / 8));
        let mut game = crowded(seed, [0, 10, 60][rng.below(3) as usize], link);
        let need = measure(&mut game, millis(500)).bytes_a_second as u64;
        let spells: Vec<_> = (0..=rng.below(8))
            .map(|_| trouble(&mut game, &mut rng, round_trip, link, need))
            .collect();
        game.advance();
        let took = time_to_full_rate(&mut game, 3 * SECOND);
        let before = game.seats[0].client.stats().snapshots;
        game.run_for(SECOND);
        // Jitter lets up to half overtake others, which are then not decoded.
        assert!(game.seats[0].client.stats().snapshots - before > 30, "seed {seed}");
        if took > 2 * SECOND {
            failures.push(format!("seed {seed}, {round_trip} ms: {took:?} after {spells:?}"));
        }
        times.push(took);
    }
    times.sort();
    let [median, p99, worst] = [50, 99, 100].map(|share| times[(times.len() - 1) * share / 100]);
    println!("{} mixes: median {median:?}, 99th percentile {p99:?}, worst {worst:?}", times.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_path_that_becomes_narrow_is_respected_until_it_is_wide_again() {
    for (round_trip, jitter) in [(60, 0), (200, 0), (100, 15)] {
        for (bits, queue) in [(40_000, 200), (80_000, 2000), (80_000, 30), (200_000, 2000)] {
            let link = Link::round_trip_ms(round_trip).jitter_ms(jitter);
            let mut game = crowded(1, 250, link);
            game.net.set_downlink(game.seats[0].socket, link.bandwidth(bits, millis(queue)));
            let onset = measure(&mut game, 4 * SECOND).arrived;
            game.run_for(4 * SECOND);
            let flow = measure(&mut game, 12 * SECOND);
            game.set_link(0, link);
            let took = time_to_full_rate(&mut game, 10 * SECOND);
            println!("{round_trip} ms, {bits} bits, {queue} ms: {onset:.2} arrived at first");
            println!("    {flow:.2?}, back in {took:?}");
            assert!(onset > 0.5 && (0.8..1.1).contains(&(flow.bytes_a_second * 8.0 / bits as f64)));
            assert!(flow.arrived > 0.88 && flow.mean_round_trip < millis(round_trip + 130));
            assert!(flow.worst_round_trip < millis(round_trip + 500) && took < 2 * SECOND);
        }
    }
}

/// A policer lets a burst through at once and drops the excess, so no pulse meets a queue.
#[test]
fn a_policed_path_is_respected_too() {
    for (rate, bucket) in [(10_000.0, 3000.0), (20_000.0, 10_000.0)] {
        let link = Link::round_trip_ms(60);
        let mut game = crowded(1, 250, link);
        let (mut tokens, mut sent) = (bucket, game.server_stats(0).link.sent.bytes);
        let mut police = |span: Duration| {
            let (mut passed, mut dropped) = (0.0, 0.0);
            for _ in 0..span.as_millis() {
                let is_open = tokens > 0.0;
                game.net
                    .set_downlink(game.seats[0].socket, if is_open { link } else { Link::down() });
                game.advance();
                let before = std::mem::replace(&mut sent, game.server_stats(0).link.sent.bytes);
                let bytes = (sent - before) as f64;
                *(if is_open { &mut passed } else { &mut dropped }) += bytes;
                tokens =
                    f64::min(tokens + rate / 1000.0 - if is_open { bytes } else { 0.0 }, bucket);
            }
            (passed / span.as_secs_f64() / rate, dropped / (passed + dropped))
        };
        police(12 * SECOND);
        let (used, lost) = police(30 * SECOND);
        println!("{rate} bytes a second: {used:.2} used, {lost:.2} lost");
        assert!(used > 0.8 && lost < 0.12);
    }
}

#[test]
fn steady_loss_that_sets_in_costs_few_snapshots() {
    for (seed, loss) in (0..6).zip([0.1, 0.25, 0.4].into_iter().cycle()) {
        let link = Link::round_trip_ms(100).jitter_ms(10);
        let mut game = crowded(seed, 30, link);
        game.run_for(3 * SECOND);
        game.set_link(0, link.loss(loss));
        let flow = measure(&mut game, 30 * SECOND);
        println!("{loss}: {flow:.2?}");
        assert!(flow.whole_snapshots_a_second > 0.94 * 64.0);
    }
}

#[test]
fn a_client_that_asks_for_few_snapshots_is_held_to_its_path_too() {
    let link = Link::round_trip_ms(60);
    let mut game = crowded(1, 500, link);
    let mut rates = Rates::UNLIMITED;
    rates.snapshots_per_second = Some(8);
    game.seats[0].client.set_rates(rates);
    game.net.set_downlink(game.seats[0].socket, link.bandwidth(32_000, 2 * SECOND));
    game.run_for(12 * SECOND);
    let flow = measure(&mut game, 20 * SECOND);
    assert!(flow.bytes_a_second > 3200.0 && flow.mean_round_trip < millis(350), "{flow:?}");
}
