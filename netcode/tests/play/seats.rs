//! Joining, refusals, and seats that are held or reserved.

use crate::scenario::*;

fn refusal(game: &mut Scenario, config: ClientConfig) -> DisconnectReason {
    let key = SecretKey::generate(&mut game.net.rng());
    let seat = game.dial(Link::round_trip_ms(50), config, key);
    game.run_for(SECOND);
    assert_eq!(game.seats[seat].events.len(), 1);
    game.seats[seat].disconnects().remove(0)
}

fn comings_and_goings(game: &Scenario) -> Vec<&'static str> {
    let named = game.events.iter().filter_map(|event| match event {
        ServerEvent::PlayerJoined { .. } => Some("joined"),
        ServerEvent::PlayerDropped { .. } => Some("dropped"),
        ServerEvent::PlayerReturned { .. } => Some("returned"),
        ServerEvent::PlayerLeft { .. } => Some("left"),
        _ => None,
    });
    named.collect()
}

#[test]
fn a_refusal_says_what_is_wrong() {
    let config =
        server_config(|config| (config.join_code, config.max_players) = (Some("tulip".into()), 1));
    let mut game = Scenario::with(Network::new(1), config);
    let invited = || client_config(|config| config.join_code = Some("tulip".into()));
    assert_eq!(refusal(&mut game, ClientConfig::default()), DisconnectReason::WrongJoinCode);
    let mut newer = invited();
    newer.version = Some("2".into());
    assert!(matches!(refusal(&mut game, newer), DisconnectReason::WrongVersion { .. }));
    assert!(matches!(
        refusal(&mut game, client_config(|c| c.console = true)),
        DisconnectReason::Refused(_)
    ));
    game.join(Link::default(), invited());
    assert_eq!(refusal(&mut game, invited()), DisconnectReason::ServerFull);
}

#[test]
fn a_client_with_other_inputs_is_refused_for_its_schema() {
    struct Fork;
    impl Game for Fork {
        const NAME: &'static str = "yard";
        type Entity = Thing;
        type Input = Round;
        type Globals = Round;
        type Event = Noise;
        type Message = Say;
    }
    let mut game = Scenario::new(2);
    let (socket, key) =
        (game.net.bind("10.0.0.9:1".parse().unwrap()), SecretKey::generate(&mut game.net.rng()));
    let mut client = Client::<Fork>::new(ClientConfig::default(), key, game.net.rng()).unwrap();
    client.connect(game.net.address(game.socket));
    game.watch(SECOND, |game| game.net.exchange(socket, &mut client));
    let event = client.poll_event();
    assert!(matches!(
        event,
        Some(ClientEvent::Disconnected { reason: DisconnectReason::WrongSchema, .. })
    ));
}

#[test]
fn a_crashed_client_gets_its_seat_back_on_a_full_server() {
    for away in [millis(300), 20 * SECOND] {
        let config = server_config(|config| config.max_players = 1);
        let mut game = Scenario::with(Network::new(3), config).joined(Link::round_trip_ms(100));
        game.body(0).shots = 12;
        game.freeze(0, 1000 * SECOND);
        game.run_for(away);
        assert_eq!(refusal(&mut game, ClientConfig::default()), DisconnectReason::ServerFull);

        let back =
            game.dial(Link::round_trip_ms(100), ClientConfig::default(), game.seats[0].key.clone());
        let took = game.run_until(|game| game.seats[back].client.eye().is_some());
        assert!(took < millis(450), "{took:?}");
        assert_eq!(game.seats[back].player(), game.seats[0].player());
        assert_eq!(game.seats[back].own_body().shots, 12);
        assert_eq!(comings_and_goings(&game), ["joined", "dropped", "returned"]);
    }
}

#[test]
fn a_held_seat_is_freed_in_time_and_one_that_was_left_at_once() {
    let mut game = Scenario::new(4).joined(bad_link()).joined(bad_link()).joined(bad_link());
    game.events.clear();
    game.seats[0].client.disconnect();
    game.freeze(1, 1000 * SECOND);
    game.run_for(SECOND);
    assert_eq!(comings_and_goings(&game), ["left"]);
    game.run_for(38 * SECOND);
    assert_eq!(game.seats[2].client.roster().len(), 2);
    game.run_for(3 * SECOND);
    assert_eq!(comings_and_goings(&game), ["left", "dropped", "left"]);
    assert_eq!((game.seats[2].client.roster().len(), game.server.seats_taken()), (1, 1));
}

#[test]
fn a_join_waits_for_the_games_answer_while_ticks_go_on() {
    let mut game = Scenario::with(Network::new(5), server_config(|config| config.vet_joins = true));
    for ticket in [b"good", b"fake"] {
        let key = SecretKey::generate(&mut game.net.rng());
        game.dial(bad_link(), client_config(|config| config.ticket = ticket.to_vec()), key);
    }
    game.run_for(12 * SECOND);
    for event in std::mem::take(&mut game.events) {
        let ServerEvent::JoinRequest(request) = event else { panic!("someone got in") };
        match request.ticket == b"good" {
            true => game.server.accept(request.connection),
            false => game.server.refuse(request.connection, DisconnectReason::TicketInvalid),
        }
    }
    game.run_for(2 * SECOND);
    assert!(game.seats[0].client.eye().is_some());
    assert_eq!(
        game.seats[0].pick(|event| matches!(event, ClientEvent::Connected).then_some(())).len(),
        1
    );
    assert_eq!(game.seats[1].disconnects(), [DisconnectReason::TicketInvalid]);
}

#[test]
fn a_reserved_seat_is_only_for_a_listed_key() {
    let key = SecretKey::generate(&mut Rng::seeded(1));
    let config = server_config(|config| {
        (config.max_players, config.reserved_seats, config.reserved_keys) =
            (2, 1, vec![key.public()]);
    });
    let mut game = Scenario::with(Network::new(6), config).joined(Link::default());
    assert_eq!(refusal(&mut game, ClientConfig::default()), DisconnectReason::ServerFull);
    let listed = game.dial(Link::default(), ClientConfig::default(), key);
    game.run_for(SECOND);
    assert!(game.seats[listed].client.is_connected());
}

#[test]
fn a_cancelled_join_ends_in_one_event_and_seats_nobody() {
    let mut game = Scenario::new(7);
    let key = SecretKey::generate(&mut game.net.rng());
    game.dial(Link::round_trip_ms(200), ClientConfig::default(), key);
    game.run_for(millis(250));
    game.seats[0].client.disconnect();
    game.run_for(15 * SECOND);
    assert_eq!(game.seats[0].events.len(), 1);
    assert_eq!(game.seats[0].disconnects(), [DisconnectReason::Cancelled]);
    assert_eq!(comings_and_goings(&game), [""; 0]);
}

#[test]
fn play_goes_on_when_the_clients_port_and_then_its_address_change() {
    let mut game = Scenario::new(8).joined(Link::round_trip_ms(80));
    game.seats[0].circle();
    for (number, address) in ["10.0.1.1:6000", "10.9.9.9:7000"].into_iter().enumerate() {
        game.net.rebind(game.seats[0].socket, address.parse().unwrap());
        game.server.send(Recipients::All, Delivery::Reliable, &Say::Number(number as u32)).unwrap();
        let snapshots = game.seats[0].client.stats().snapshots;
        game.run_for(2 * SECOND);
        assert!(game.seats[0].client.stats().snapshots - snapshots > 110);
        assert_eq!(
            game.server.connection(game.connection(0)).unwrap().address.to_string(),
            address
        );
    }
    assert_eq!(game.seats[0].messages(), [Say::Number(0), Say::Number(1)]);
    assert_eq!(game.server.stats().inputs_missed, 0);
}

#[test]
fn a_client_on_a_transport_of_the_games_own_plays_beside_one_on_udp() {
    fn shareable<T: Send + Sync + 'static>(node: T) -> T {
        node
    }
    let mut game = Scenario::new(9).joined(Link::round_trip_ms(50));
    let key = SecretKey::generate(&mut game.net.rng());
    let mut local =
        shareable(Client::<Yard>::new(ClientConfig::default(), key, game.net.rng()).unwrap());
    game.server = shareable(game.server);
    let pipe = Route::from(PeerAddr::Custom { transport: 1, peer: 1 });
    local.connect(pipe);
    game.watch(2 * SECOND, |game| {
        let (now, mut up) = (game.net.now(), Outbox::default());
        game.bridge.collect(|_, datagram| local.receive(now, pipe, datagram, &mut up));
        local.update(now, &mut up);
        while local.next_tick().is_some() {}
        up.iter().for_each(|(_, datagram)| game.bridge.deliver(pipe.peer, datagram));
    });
    assert_eq!(local.entities().count(), 2);
    assert_eq!(game.seats[0].client.entities().count(), 2);
}

#[test]
fn wrong_settings_are_refused_by_name() {
    let start = |config| {
        Server::<Yard>::new(config, SecretKey::generate(&mut Rng::seeded(1)), Rng::seeded(2))
    };
    let error = start(server_config(|config| config.tick_rate = 0)).err().unwrap();
    assert_eq!(error.to_string(), "`tick_rate` must be from 1 to 1,000");
    let error = start(ServerConfig::default())
        .unwrap()
        .reconfigure(server_config(|config| config.tick_rate = 20));
    assert_eq!(error, Err(ConfigError::NeedsRestart("tick_rate")));
}

#[test]
fn a_join_that_is_cancelled_just_before_its_answer_holds_no_seat() {
    let mut game = Scenario::new(11);
    let key = SecretKey::generate(&mut game.net.rng());
    game.dial(Link::round_trip_ms(200), ClientConfig::default(), key);
    game.run_until(|game| game.server.seats_taken() == 1);
    game.seats[0].client.disconnect();
    game.run_until(|game| game.seats[0].client.is_closed());
    game.freeze(0, 60 * SECOND);
    game.run_for(SECOND);
    assert_eq!(game.seats[0].disconnects(), [DisconnectReason::Cancelled]);
    assert_eq!(game.server.seats_taken(), 0);
}

#[test]
fn a_cancelled_join_does_not_wait_long_for_a_server_that_has_gone() {
    let mut game = Scenario::new(12);
    let key = SecretKey::generate(&mut game.net.rng());
    game.dial(Link::round_trip_ms(200), ClientConfig::default(), key);
    game.run_for(millis(450));
    game.set_link(0, Link::down());
    game.server_frozen_until = game.net.now() + 60 * SECOND;
    game.seats[0].client.disconnect();
    let took = game.run_until(|game| game.seats[0].client.is_closed());
    assert!((millis(900)..millis(1100)).contains(&took), "{took:?}");
}
