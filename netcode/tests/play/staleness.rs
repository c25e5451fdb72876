//! What a stall leaves behind: events, counts and seats.

use crate::scenario::*;

#[test]
fn a_window_that_slept_or_did_not_listen_gets_only_fresh_events() {
    for is_frozen in [true, false] {
        let mut game = Scenario::new(1).joined(Link::round_trip_ms(100));
        game.rule = Box::new(|step| {
            let tick = step.tick();
            step.emit(Noise::Bell { tick });
        });
        match is_frozen {
            true => game.freeze(0, 6 * SECOND),
            false => game.seats[0].plays = false,
        }
        game.run_for(6 * SECOND - millis(1));
        game.seats[0].plays = true;
        game.run_until(|game| !game.seats[0].noises().is_empty());
        let Noise::Bell { tick } = game.seats[0].noises()[0] else { unreachable!() };
        assert!((24..48).contains(&game.server.world().tick().since(tick)), "{is_frozen}");
    }
}

#[test]
fn inputs_count_as_missed_during_an_outage_and_not_again_after_it() {
    let mut game = Scenario::new(2).joined(Link::round_trip_ms(100));
    game.set_link(0, Link::down());
    game.run_for(3 * SECOND);
    assert!((185..=192).contains(&game.server.stats().inputs_missed));
    game.set_link(0, Link::round_trip_ms(100));
    game.run_for(3 * SECOND);
    assert!((185..=220).contains(&game.server_stats(0).inputs_missed));
}

#[test]
fn each_new_error_is_one_correction_at_any_frame_rate() {
    for frame in [4, 16, 33] {
        let mut game = Scenario::new(3).joined(Link::round_trip_ms(100));
        game.seats[0].frame = millis(frame);
        game.run_for(3 * SECOND);
        let (body, before) = (game.body_id(0), game.seats[0].client.stats().corrections);
        let corrections = |game: &mut Scenario| {
            game.run_for(SECOND);
            game.seats[0].client.stats().corrections - before
        };
        game.body(0).ammo = 3;
        assert_eq!(corrections(&mut game), 1, "{frame} ms");

        let mut pushes = 0..50;
        game.rule = Box::new(move |step| {
            pushes.next().inspect(|_| step.get_mut(body).unwrap().body_mut().position.x += 0.1);
        });
        assert_eq!(corrections(&mut game), 51, "{frame} ms");
        game.server.world_mut().despawn(body);
        assert_eq!(corrections(&mut game), 52, "{frame} ms");
    }
}

#[test]
fn only_a_client_that_has_heard_of_a_new_level_gets_the_time_to_load_it() {
    for (seed, is_alive) in [(4, false), (5, true), (6, true), (7, true)] {
        let mut game = Scenario::new(seed);
        let key = SecretKey::generate(&mut game.net.rng());
        let link = Link::round_trip_ms(100).loss(0.2);
        game.dial(link, client_config(|config| config.loads_levels = true), key);
        game.run_for(2 * SECOND);
        game.seats[0].client.finish_loading();
        game.run_for(2 * SECOND);
        game.server.reset("next");
        if is_alive {
            game.run_until(|game| game.seats[0].client.level() == "next");
        }
        game.freeze(0, 600 * SECOND);
        game.run_for(11 * SECOND);
        assert_eq!(game.server.connections().count(), usize::from(is_alive));
        game.run_for(30 * SECOND);
        assert_eq!(game.server.seats_taken(), usize::from(is_alive));
    }
}

#[test]
fn a_client_whose_first_word_of_loading_is_lost_still_gets_the_time() {
    let mut game = Scenario::new(8);
    let key = SecretKey::generate(&mut game.net.rng());
    game.dial(Link::default(), client_config(|config| config.loads_levels = true), key);
    game.run_for(SECOND);
    game.seats[0].client.finish_loading();
    game.run_for(SECOND);
    game.net.set_uplink(game.seats[0].socket, Link::default().outage(game.net.now(), millis(60)));
    game.server.reset("next");
    game.run_for(millis(500));
    game.freeze(0, 600 * SECOND);
    game.run_for(20 * SECOND);
    assert_eq!(game.server.connections().count(), 1);
}
