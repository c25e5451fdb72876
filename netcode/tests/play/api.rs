//! What the API promises whatever the network does.

use crate::scenario::*;
use std::fmt::Debug;

const _: () = {
    const fn fits_an_engine<T: Debug + Send + Sync + 'static>() {}
    fits_an_engine::<(Server<Yard>, Client<Yard>, World<Yard>, ServerConfig, ClientConfig)>();
    fits_an_engine::<(ServerEvent<Yard>, ClientEvent<Yard>)>();
    fits_an_engine::<(node::Host<Yard>, node::Guest<Yard>, discovery::Browser)>();
    fits_an_engine::<(io::Socket, io::Resolving, io::LocatingHub, io::KeyFile)>();
    fits_an_engine::<(services::downloads::Downloader, services::peers::Mesh)>();
    fits_an_engine::<services::replays::Playback<Yard, std::fs::File>>();
};

#[test]
fn printed_settings_hold_no_secret() {
    let server = server_config(|config| config.join_code = Some("hunter2".into()));
    let client = client_config(|config| {
        (config.join_code, config.ticket) = (Some("hunter2".into()), vec![231; 3]);
    });
    let printed = format!("{server:?} {client:?}");
    assert!(printed.contains("tick_rate: 64") && printed.contains("names"), "{printed}");
    assert!(!printed.contains("hunter2") && !printed.contains("231"), "{printed}");
}

#[test]
fn a_loop_over_what_is_simulated_can_change_the_world_and_nest() {
    let mut game = Scenario::new(1);
    let [first, second] = [1.0, 2.0].map(|x| game.spawn(Thing::at(x, 0.0)));
    let world = game.server.world_mut();
    let mut seen = Vec::new();
    for id in world.simulated() {
        world.spawn(Thing::at(0.0, 0.0));
        seen.push((id, world.simulated().count()));
    }
    assert_eq!(seen, [(first, 3), (second, 4)]);
}

#[test]
fn the_server_tells_the_inputs_of_its_last_tick() {
    let mut game = Scenario::new(2).joined(Link::round_trip_ms(50));
    let bot = game.server.add_bot("bot");
    game.server.set_input(bot, &Controls::walking(0.0, 1.0));
    game.seats[0].controls = Controls::walking(1.0, 0.0);
    game.run_for(SECOND);
    let walks: Vec<_> = game.server.last_inputs().map(|(who, input)| (who, input.walk)).collect();
    assert_eq!(walks, [(game.seats[0].player(), Vec2::X), (bot, Vec2::Y)]);
    assert!(game.server.world().body(bot).unwrap().position().y > 0.9 * SPEED);
}

#[test]
fn a_message_to_a_client_whose_goodbye_has_just_arrived_finds_no_connection() {
    let mut game = Scenario::new(3).joined(Link::default());
    let to = Recipients::Connection(game.connection(0));
    let seat = &mut game.seats[0];
    seat.client.disconnect();
    game.net.exchange(seat.socket, &mut seat.client);
    while let Some((from, datagram)) = game.net.receive(game.socket) {
        game.server.receive(game.net.now(), from, &datagram, &mut Outbox::default());
    }
    let sent = game.server.send(to, Delivery::Reliable, &Say::Number(1));
    assert_eq!(sent, Err(CallError::NotConnected));
}

#[test]
fn a_game_is_played_with_every_open_setting_at_either_end() {
    for (span, count, bytes) in [(Duration::ZERO, 0, 0), (Duration::MAX, u32::MAX, usize::MAX)] {
        let mut session = SessionConfig::default();
        (session.timeout, session.key_rotation) = (span.max(5 * SECOND), span);
        (session.send_queue_bytes, session.receive_queue_bytes) = (bytes, bytes);
        let mut rates = Rates::UNLIMITED;
        rates.bytes_per_second = Some(count);
        (rates.snapshots_per_second, rates.inputs_per_second) = (Some(count), Some(count));
        let server = server_config(|config| {
            (config.session, config.rates) = (session.clone(), rates);
            (config.loading_timeout, config.seat_hold) = (span, span);
            config.calls_per_second = count.max(1);
            config.handshakes.per_second = count;
            config.handshakes.burst_per_address = count;
            config.handshakes.per_second_per_address = count;
        });
        let client = client_config(|config| {
            (config.session, config.rates) = (session.clone(), rates);
            (config.request_timeout, config.correction_half_life) = (span, span);
        });
        let mut game = Scenario::with(Network::new(4), server);
        game.join(Link::round_trip_ms(50), client);
        game.seats[0].controls = Controls::walking(1.0, 0.0);
        game.seats[0].client.request(None, &Say::Number(1)).unwrap();
        game.body(0).position.y = 1.0;
        game.run_for(8 * SECOND);
        assert!(game.seats[0].client.is_connected(), "{span:?}");
        assert!(game.body(0).position.x > SPEED, "{span:?}");
        assert!(game.events.iter().any(|event| matches!(event, ServerEvent::Request { .. })));
    }
}
