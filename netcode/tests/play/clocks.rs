//! A client's clocks and inputs under freezes, loss and jitter.

use crate::scenario::*;

/// Turns round, and checks that the server follows with no miss and no correction.
#[track_caller]
fn assert_in_control(game: &mut Scenario) {
    let (totals, stats) = (game.server.stats(), game.seats[0].client.stats());
    game.seats[0].circle();
    game.run_for(SECOND);
    assert!(game.server.stats().inputs_applied - totals.inputs_applied >= 63);
    assert_eq!(game.seats[0].client.stats().corrections, stats.corrections);
    assert_eq!(game.seats[0].disconnects(), []);
}

#[test]
fn control_is_back_within_a_second_after_the_client_freezes() {
    for freeze in [500, 3000, 8000] {
        let mut game = Scenario::new(freeze).joined(Link::round_trip_ms(100));
        game.seats[0].circle();
        game.run_for(SECOND);
        let replayed = game.seats[0].client.stats().replayed_ticks;
        game.freeze(0, millis(freeze));
        game.run_for(millis(freeze) + SECOND);
        let work = game.seats[0].client.stats().replayed_ticks - replayed;
        assert!(work < 64, "{work} ticks after {freeze} ms");
        assert_in_control(&mut game);
    }
}

#[test]
fn control_is_back_within_a_second_after_the_server_freezes() {
    for freeze in [500, 3000, 8000] {
        let mut game = Scenario::new(freeze).joined(Link::round_trip_ms(100));
        game.seats[0].circle();
        let (ticks, mut render) = (game.server.stats().ticks, 0.0);
        game.server_frozen_until = game.net.now() + millis(freeze);
        game.watch(millis(freeze) + SECOND, |game| {
            assert!(game.seats[0].client.render_tick() >= render);
            render = game.seats[0].client.render_tick();
        });
        assert!(game.server.stats().ticks - ticks <= 64 + 17);
        assert!(game.seats[0].client.tick().since(game.server.world().tick()) < 12, "{freeze} ms");
        assert_in_control(&mut game);
    }
}

#[test]
fn render_time_never_runs_backwards_and_a_steady_target_never_stands_still() {
    let mut game = Scenario::new(1);
    let target = game.spawn(Thing::at(-3000.0, 0.0));
    game.rule = Box::new(move |step| step.get_mut(target).unwrap().body_mut().position.x += 0.5);
    game.join(Link::round_trip_ms(50), ClientConfig::default());
    let drawn = |game: &Scenario| game.seats[0].client.entity(target).unwrap().position().x;
    let mut render = 0.0;
    for (round_trip, frame) in
        [(150, 7), (50, 7), (50, 1000), (150, 100), (250, 16), (50, 33), (150, 7)]
    {
        game.set_link(0, Link::round_trip_ms(round_trip));
        game.seats[0].frame = millis(frame);
        game.watch(4 * SECOND, |game| {
            assert!(game.seats[0].client.render_tick() >= render);
            render = game.seats[0].client.render_tick();
        });
        for _ in 0..2000 / frame {
            let before = drawn(&game);
            game.run_for(millis(frame));
            let speed = (drawn(&game) - before) / (frame as f32 * 0.032);
            assert!(
                (0.7..1.3).contains(&speed),
                "{speed} at {round_trip} ms, frames of {frame} ms"
            );
        }
    }
}

#[test]
fn no_input_is_late_at_zero_latency_whatever_the_rate_and_phase() {
    for tick_rate in [15, 60, 128] {
        for phase in 0..12 {
            let config = server_config(|config| config.tick_rate = tick_rate);
            let mut game = Scenario::with(Network::new(phase), config);
            game.run_for(millis(phase * 5 + 1));
            game.join(Link::default(), ClientConfig::default());
            game.seats[0].frame = Duration::from_micros([6944, 16_667, 1000][phase as usize % 3]);
            game.run_for(SECOND);
            let missed = game.server.stats().inputs_missed;
            game.run_for(4 * SECOND);
            assert_eq!(game.server.stats().inputs_missed, missed, "{tick_rate} Hz, phase {phase}");
        }
    }
}

#[test]
fn a_clean_link_adds_at_most_two_ticks_each_way() {
    const TICK: f64 = 1000.0 / 64.0;
    for frame in [millis(1), Duration::from_micros(6944), Duration::from_micros(16_667)] {
        let mut game = Scenario::new(2).joined(Link::round_trip_ms(50));
        game.seats[0].frame = frame;
        game.run_for(6 * SECOND);
        let (mut worst_view, mut worst_input) = (0.0f64, 0.0f64);
        let (mut made, mut last_tick) = (BTreeMap::new(), game.server.world().tick());
        let mut last_render = game.seats[0].client.render_tick();
        let start = game.net.now();
        let mut ran_at = 0.0;
        game.watch(4 * SECOND, |game| {
            let now = game.net.now().since(start).as_secs_f64() * 1000.0;
            let (client, tick) = (&game.seats[0].client, game.server.world().tick());
            made.entry(client.tick()).or_insert(now);
            if std::mem::replace(&mut last_tick, tick) != tick {
                ran_at = now;
                worst_input =
                    made.get(&tick).map_or(0.0, |made| now - made - 25.0).max(worst_input);
            }
            if std::mem::replace(&mut last_render, client.render_tick()) != last_render {
                let age = (tick.0 as f64 - last_render) * TICK + (now - ran_at);
                worst_view = worst_view.max(age - 25.0);
            }
        });
        println!("frames of {frame:?}: input {worst_input:.1} ms, view {worst_view:.1} ms");
        assert!(
            worst_input <= 2.0 * TICK && worst_view <= 2.0 * TICK,
            "{worst_input}, {worst_view}"
        );
    }
}

#[test]
fn a_burst_of_loss_repeats_no_press_and_hides_no_release() {
    for (burst, is_in_time) in [(20, true), (400, false)] {
        let link = Link::round_trip_ms(60);
        let mut game = Scenario::new(3).joined(link.loss(0.25));
        game.seats[0].controls = Controls::walking(1.0, 0.0);
        game.run_for(3 * SECOND);
        let socket = game.seats[0].socket;

        game.net.set_uplink(socket, Link::down());
        game.seats[0].controls = Controls { fire: true, ..Controls::default() };
        game.run_for(millis(burst));
        game.set_link(0, link);
        game.run_for(millis(200));
        let rest = game.body(0).position;
        game.run_for(SECOND);

        assert_eq!(game.body(0).position, rest);
        assert_eq!(game.body(0).shots, u16::from(is_in_time));
        assert_eq!(game.seats[0].own_body(), *game.body(0));
    }
}

#[test]
fn a_press_just_before_an_outage_acts_once() {
    let mut game = Scenario::new(4).joined(Link::round_trip_ms(60));
    game.seats[0].controls.fire = true;
    game.run_until(|game| game.seats[0].own_body().shots == 1);
    game.set_link(0, Link::down());
    game.run_for(2 * SECOND);
    assert_eq!(game.body(0).shots, 1);
}

#[test]
fn a_silent_player_stops_walking_after_a_second() {
    let mut game = Scenario::new(5).joined(Link::round_trip_ms(60));
    game.seats[0].controls = Controls::walking(1.0, 0.0);
    game.run_for(SECOND);
    game.freeze(0, 60 * SECOND);
    game.run_for(5 * SECOND);
    assert!((1.9 * SPEED..2.1 * SPEED).contains(&game.body(0).position.x));
}

#[test]
fn a_dropped_player_goes_on_giving_the_games_idle_input() {
    let mut game = Scenario::new(6).joined(Link::round_trip_ms(60));
    game.seats[0].controls.aim = 1.5;
    game.run_for(SECOND);
    game.freeze(0, 60 * SECOND);
    game.run_for(15 * SECOND);
    assert_eq!(game.server.connection_of(game.seats[0].player()), None);
    assert_eq!(game.body(0).aim, 1.5);
}

#[test]
fn a_client_whose_frames_are_longer_than_its_lead_learns_to_send_earlier() {
    for frame in [50, 100, 160] {
        let mut game = Scenario::new(8).joined(Link::default());
        game.seats[0].frame = millis(frame);
        game.run_for(6 * SECOND);
        let before = game.server.stats();
        game.run_for(5 * SECOND);
        let missed = game.server.stats().inputs_missed - before.inputs_missed;
        assert!(missed <= 3, "{missed} with frames of {frame} ms");
    }
}

#[test]
fn a_client_whose_first_snapshots_were_stale_gains_control() {
    for stale in [40, 100, 180] {
        for is_held_in_the_network in [false, true] {
            let mut game = Scenario::new(9);
            let key = SecretKey::generate(&mut game.net.rng());
            game.dial(Link::default(), client_config(|config| config.loads_levels = true), key);
            game.run_for(SECOND);
            game.seats[0].client.finish_loading();
            if is_held_in_the_network {
                game.net.set_downlink(game.seats[0].socket, Link::round_trip_ms(2 * stale));
            } else {
                game.seats[0].frame = millis(stale);
            }
            game.run_until(|game| game.seats[0].client.world().is_some());
            game.seats[0].frame = millis(4);
            game.set_link(0, Link::default());
            game.run_for(SECOND);
            assert_in_control(&mut game);
        }
    }
}
