//! Counters that wrap, and long uptimes.

use crate::scenario::*;

#[test]
fn every_counter_wraps_unnoticed_and_an_entity_that_sat_still_changes_at_once() {
    let first_packet_number = (1 << 32) - 300;
    let config = server_config(|config| {
        config.tick_rate = 250;
        config.first_tick = Tick((1 << 32) - 900);
        config.session.first_packet_number = first_packet_number;
    });
    let mut game = Scenario::with(Network::new(1), config);
    let statue = game.spawn(Thing::at(1.0, 2.0));
    let config = client_config(|config| config.session.first_packet_number = first_packet_number);
    game.join(Link::round_trip_ms(40), config);
    game.seats[0].circle();

    let mut last_render = game.seats[0].client.render_tick();
    game.watch(140 * SECOND, |game| {
        let render = game.seats[0].client.render_tick();
        assert!((0.0..2.0).contains(&(render - last_render)), "{last_render} to {render}");
        last_render = render;
    });
    assert!(game.server.stats().ticks > 1 << 15);
    game.thing(statue).shots = 7;
    let took =
        game.run_until(|game| game.seats[0].client.entity(statue).unwrap().body().shots == 7);

    assert!(took < millis(50), "{took:?}");
    assert_eq!(game.seats[0].client.stats().corrections, 0);
    assert_eq!(game.server.stats().inputs_missed, 0);
}

#[test]
fn a_match_after_sixty_days_of_uptime_is_the_same_as_one_at_the_start() {
    let record = |uptime: Duration| {
        let config = server_config(|config| config.first_tick = Tick(uptime.as_secs() * 64));
        let mut game = Scenario::with(Network::with_uptime(5, uptime), config);
        game.join(Link::round_trip_ms(80), ClientConfig::default());
        game.seats[0].circle();
        let (mut log, first) = (Vec::new(), game.server.world().tick());
        game.watch(5 * SECOND, |game| {
            let ticks =
                (game.server.world().tick().since(first), game.seats[0].client.tick().since(first));
            log.push((ticks, game.body(0).position, game.seats[0].own_body().position));
        });
        log
    };
    let (fresh, old) = (record(Duration::ZERO), record(60 * 86_400 * SECOND));
    assert_ne!(fresh[0].1, fresh[1000].1);
    assert!(fresh == old);
}
