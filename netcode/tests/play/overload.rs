//! A server that has too little time for its ticks and snapshots.

use crate::scenario::*;

#[test]
fn one_hitch_costs_no_snapshot_but_a_server_that_stays_behind_sends_only_the_newest() {
    let mut game = Scenario::new(1).joined(Link::round_trip_ms(20));
    let mut stall = |times: u32| {
        let (ticks, snapshots) = (game.server.stats().ticks, game.server_stats(0).snapshots);
        for _ in 0..times {
            game.server_frozen_until = game.net.now() + millis(125);
            game.run_for(millis(125));
        }
        game.run_for(SECOND);
        (game.server.stats().ticks - ticks, game.server_stats(0).snapshots - snapshots)
    };
    assert_eq!(stall(1), (8 + 64, 8 + 64));
    assert_eq!(stall(10), (80 + 64, 8 + 9 + 64));
    assert_eq!(game.server.stats().overloaded_ticks, 9 * 7);
}

const CLIENTS: usize = 3;
const TICK: Duration = Duration::from_micros(15_625);

/// What the work of the server's loop takes, in ticks' time.
#[derive(Clone, Copy, Debug, Default)]
struct Costs {
    tick: f64,
    /// For all clients together.
    snapshots: f64,
    /// The share by which each piece of work may take more or less.
    noise: f64,
}

/// Each second's worth.
#[derive(Debug)]
struct Served {
    ticks: f64,
    overloaded_ticks: f64,
    /// As the clients decoded them.
    snapshots: Vec<f64>,
    /// The longest that the first client waited for one.
    longest_wait: Duration,
}

fn with_clients(seed: u64) -> Scenario {
    let mut game = Scenario::new(seed);
    for round_trip in [20, 80, 160] {
        game.join(Link::round_trip_ms(round_trip), ClientConfig::default());
    }
    // From here on `run` drives the server.
    game.server_frozen_until = game.net.now() + 3600 * SECOND;
    game
}

/// Runs a server's loop in which work takes virtual time, while the clients play on.
fn run(game: &mut Scenario, costs: Costs, span: Duration) -> Served {
    let sent = |game: &Scenario| (0..CLIENTS).map(|n| game.server_stats(n).snapshots).sum::<u64>();
    let decoded = |game: &Scenario, seat: usize| game.seats[seat].client.stats().snapshots;
    let (start, before) = (game.net.now(), game.server.stats());
    let decoded_before: Vec<_> = (0..CLIENTS).map(|seat| decoded(game, seat)).collect();
    let (mut rng, mut owed) = (game.net.rng(), Duration::ZERO);
    let (mut newest, mut longest_wait) = ((decoded(game, 0), start), Duration::ZERO);
    let mut pass = |game: &mut Scenario, span: Duration| {
        game.watch(span, |game| {
            longest_wait = longest_wait.max(game.net.now().since(newest.1));
            if decoded(game, 0) > newest.0 {
                newest = (decoded(game, 0), game.net.now());
            }
        });
    };
    while game.net.now().since(start) < span {
        game.net.exchange(game.socket, &mut game.server);
        let (mut ticks, sent_before) = (0.0, sent(game));
        while let Some(mut step) = game.server.next_tick() {
            play(&mut step);
            ticks += 1.0;
        }
        let rounds = (sent(game) - sent_before) as f64 / CLIENTS as f64;
        let luck = 1.0 + costs.noise * (2.0 * rng.fraction() - 1.0);
        owed += TICK.mul_f64((ticks * costs.tick + rounds * costs.snapshots) * luck);
        let whole = millis(owed.as_millis() as u64);
        owed -= whole;
        pass(game, whole);
        game.net.exchange(game.socket, &mut game.server);
        if game.server.next_wake() > Some(game.net.now()) {
            pass(game, millis(1));
        }
    }
    let (after, seconds) = (game.server.stats(), game.net.now().since(start).as_secs_f64());
    let since = |(seat, before)| (decoded(game, seat) - before) as f64 / seconds;
    Served {
        ticks: (after.ticks - before.ticks) as f64 / seconds,
        overloaded_ticks: (after.overloaded_ticks - before.overloaded_ticks) as f64 / seconds,
        snapshots: decoded_before.into_iter().enumerate().map(since).collect(),
        longest_wait,
    }
}

#[test]
fn every_clients_rate_falls_evenly_with_the_load_and_is_back_at_once() {
    for (snapshots, noise) in [(0.05, 0.0), (0.4, 0.0), (0.4, 0.3), (1.5, 0.1)] {
        let mut game = with_clients(1);
        for tick in [0.2, 0.7, 0.8, 0.9, 1.0, 1.1, 1.5, 3.0] {
            let costs = Costs { tick, snapshots, noise };
            run(&mut game, costs, 2 * SECOND);
            let served = run(&mut game, costs, 3 * SECOND);
            println!("{costs:?}: {served:.1?}");
            // Snapshots get the time that ticks leave or a quarter of it all, but no tick gets two.
            let fair = ((1.0 - tick).max(0.25) / snapshots).min(1.0 / (tick + snapshots).max(1.0));
            for &rate in &served.snapshots {
                assert!(rate > (0.75 - noise / 2.0) * 64.0 * fair);
                assert!((rate - served.snapshots[0]).abs() < 1.0);
            }
            assert!(served.ticks > 64.0 * (0.65 / tick).min(0.98));
            assert!(served.longest_wait < TICK.div_f64(fair) * 3);
            // Every tick is sent or counted, but for the 16 that may still be waiting.
            assert!((served.overloaded_ticks + served.snapshots[0] - 64.0).abs() < 17.0 / 3.0);

            run(&mut game, Costs::default(), millis(500));
            let served = run(&mut game, Costs::default(), SECOND);
            assert!(served.snapshots.iter().all(|&rate| rate >= 63.0), "{served:?}");
            assert_eq!(served.overloaded_ticks, 0.0);
        }
    }
}

#[test]
fn a_loop_that_waits_for_slow_frames_gives_up_no_tick() {
    for frame in [20, 33, 70, 100] {
        let mut game = with_clients(frame);
        // An overload first, whose costs no longer hold afterwards.
        run(&mut game, Costs { tick: 1.5, ..Costs::default() }, SECOND);
        let mut rng = game.net.rng();
        let mut frames = |game: &mut Scenario, span: Duration| {
            let (start, before) = (game.net.now(), game.server.stats().ticks);
            while game.net.now().since(start) < span {
                game.run_for(millis(frame * (80 + rng.below(40)) / 100));
                game.net.exchange(game.socket, &mut game.server);
                while game.server.next_tick().is_some() {}
            }
            (game.server.stats().ticks - before) as f64
                - game.net.now().since(start).div_duration_f64(TICK)
        };
        frames(&mut game, 2 * SECOND);
        let surplus = frames(&mut game, 20 * SECOND);
        // The last frame's ticks may be waiting for the next.
        assert!(
            surplus > -1.0 - 1.2 * millis(frame).div_duration_f64(TICK),
            "{surplus} ticks with frames of {frame} ms"
        );
    }
}
