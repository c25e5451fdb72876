//! Prediction and its corrections.

use crate::scenario::*;

#[test]
fn a_clean_link_needs_no_correction_and_input_shows_at_once() {
    let mut game = Scenario::new(1);
    let key = SecretKey::generate(&mut game.net.rng());
    game.dial(Link::round_trip_ms(200), ClientConfig::default(), key);
    game.seats[0].circle();
    game.run_for(10 * SECOND);
    (game.seats[0].driver, game.seats[0].controls.fire) = (None, true);
    let took = game.run_until(|game| game.seats[0].own_body().shots == 1);

    assert!(took <= millis(20), "{took:?}");
    assert_eq!(game.seats[0].client.stats().corrections, 0);
    assert_eq!(game.server.stats().inputs_missed, 0);
}

#[test]
fn a_bad_link_misses_and_corrects_at_most_one_tick_in_a_hundred() {
    for seed in 0..5 {
        let mut game = Scenario::new(seed).joined(bad_link());
        game.seats[0].circle();
        game.run_for(30 * SECOND);
        let (totals, stats) = (game.server.stats(), game.seats[0].client.stats());
        assert!(totals.inputs_missed * 100 <= totals.inputs_applied, "{totals:?}");
        assert!(stats.corrections * 100 <= stats.predicted_ticks, "{stats:?}");
        assert!(stats.snapshots * 100 >= totals.ticks * 60, "{stats:?}");
    }
}

#[test]
fn a_correction_fades_out_and_a_teleport_snaps() {
    for teleports in [false, true] {
        let mut game = Scenario::new(2).joined(Link::round_trip_ms(100));
        let body = game.body_id(0);
        game.body(0).position.x = 2.0;
        if teleports {
            game.server.world_mut().teleport(body);
        }
        let (mut last, mut largest_step) = (0.0, 0.0f32);
        game.watch(SECOND, |game| {
            let x = game.seats[0].own_body().position.x;
            assert!(x >= last);
            (largest_step, last) = (largest_step.max(x - last), x);
        });
        assert_eq!(last, 2.0);
        assert!(
            if teleports { largest_step == 2.0 } else { largest_step < 0.15 },
            "{largest_step}"
        );
        assert_eq!(game.seats[0].client.stats().corrections, 1);
    }
}

#[test]
fn others_snap_at_a_teleport_even_if_its_snapshot_is_lost() {
    let mut game = Scenario::new(3).joined(Link::round_trip_ms(100).loss(0.4));
    let id = game.spawn(Thing::at(0.0, 0.0));
    game.rule = Box::new(move |step| {
        if step.tick().0 % 16 == 0 {
            step.get_mut(id).unwrap().body_mut().position.x += 10.0;
            step.teleport(id);
        }
    });
    game.run_for(SECOND);
    game.watch(5 * SECOND, |game| {
        assert_eq!(game.seats[0].client.entity(id).unwrap().position().x % 10.0, 0.0);
    });
}

#[test]
fn a_predicted_body_moves_in_every_frame_between_ticks() {
    let mut game = Scenario::with(Network::new(4), server_config(|config| config.tick_rate = 20));
    game.join(Link::round_trip_ms(50), ClientConfig::default());
    game.seats[0].controls = Controls::walking(1.0, 0.0);
    game.run_for(SECOND);
    for _ in 0..200 {
        let before = game.seats[0].own_body().position.x;
        game.run_for(millis(4));
        let speed = (game.seats[0].own_body().position.x - before) / 0.004;
        assert!((0.8 * SPEED..1.2 * SPEED).contains(&speed), "{speed}");
    }
}

#[test]
fn a_split_screen_predicts_each_of_its_players_and_an_observer_none() {
    let mut game = Scenario::new(5);
    let names = vec!["left".to_owned(), "right".to_owned()];
    game.join(Link::round_trip_ms(80), client_config(|config| config.names = names));
    game.join(Link::round_trip_ms(80), client_config(|config| config.names.clear()));
    let bot = game.server.add_bot("robot");
    game.server.set_input(bot, &Controls::walking(0.0, 1.0));
    game.seats[0].circle();
    game.run_for(2 * SECOND);

    let (couch, observer) = (&game.seats[0].client, &game.seats[1].client);
    assert_eq!(couch.world().unwrap().simulated().count(), 2);
    assert_eq!(couch.stats().corrections, 0);
    assert_eq!((observer.entities().count(), observer.stats().predicted_ticks), (3, 0));
    let roster: Vec<_> =
        observer.roster().iter().map(|(_, p)| (p.name.as_str(), p.is_bot)).collect();
    assert_eq!(roster, [("left", false), ("right", false), ("robot", true)]);
    let robot = observer.entity(game.server.world().body_id(bot).unwrap()).unwrap();
    assert!(robot.position().y > 1.8 * SPEED);
    assert_eq!(game.server.seats_taken(), 3);
}

#[test]
fn a_value_out_of_range_is_clamped_and_counted() {
    let mut game = Scenario::new(6).joined(Link::default());
    game.body(0).position = Vec2::new(1e9, f32::NAN);
    game.run_for(SECOND);
    assert_eq!(game.body(0).position, Vec2::new(4000.0, 0.0));
    assert_eq!(game.server.stats().values_clamped, 2);
}
