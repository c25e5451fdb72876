//! The handshake and its refusals.

use super::*;
use crate::session::handshake::{Handshake, request_id};

fn refusal_of(ours: Compatibility, expected: Option<PublicKey>) -> DisconnectReason {
    let mut rig = Rig::new(1);
    let key = SecretKey::generate(&mut rig.net.rng());
    rig.net.set_tap(true);
    rig.dial_as(key, ours, expected, Link::round_trip_ms(50));
    rig.run(ms(300));
    assert_eq!(rig.joins(), 0);
    assert!(rig.net.take_tapped().iter().all(|sent| sent.bytes[0] != 0x44), "the hello was sent");
    rig.ending(0).unwrap()
}

/// Dials the first client, with a hello and routes of the test's own.
fn dial_with(rig: &mut Rig, hello: Vec<u8>, routes: &[&str], link: Link) {
    rig.dial(link);
    let (key, config) = (rig.clients[0].inner.secret_key().clone(), SessionConfig::default());
    rig.clients[0].inner = Dialer::new(key, compatibility(), None, hello, config, rig.net.rng());
    routes.iter().for_each(|route| rig.clients[0].inner.add_route(address(route).into()));
}

#[test]
fn a_join_takes_three_round_trips_and_proves_both_keys() {
    let mut rig = Rig::new(1);
    rig.dial(Link::round_trip_ms(96));
    rig.run_until(ms(320), |rig| rig.is_in(0));
    let ListenerEvent::Join { key, hello, .. } = &rig.server.events[0] else { panic!() };
    assert_eq!((*key, &hello[..]), (rig.clients[0].inner.secret_key().public(), HELLO));
    assert_eq!(rig.clients[0].events, [DialerEvent::Accepted { welcome: WELCOME.to_vec() }]);
    assert_eq!(rig.far().key(), rig.server.inner.secret_key().public());
    assert_eq!(rig.far().handshake_hash(), rig.near().handshake_hash());
}

#[test]
fn a_refusal_says_what_differs_and_the_hello_stays_unsent() {
    let reason = refusal_of(Compatibility { game: "karts".into(), ..compatibility() }, None);
    assert_eq!(reason.to_string(), "wrong game: the server runs arena, this client is karts");
    let reason = refusal_of(Compatibility { version: "1.1".into(), ..compatibility() }, None);
    assert_eq!(reason.to_string(), "wrong game version: the server has 1.0, this client has 1.1");
    let reason = refusal_of(Compatibility { schema_hash: [8; 32], ..compatibility() }, None);
    assert_eq!(reason, DisconnectReason::WrongSchema);
    let reason = refusal_of(compatibility(), Some(PublicKey([9; 32])));
    assert!(matches!(reason, DisconnectReason::WrongServerKey { .. }));
}

#[test]
fn only_a_refusal_of_the_protocol_that_echoes_the_request_is_believed() {
    let mut rig = Rig::new(1);
    let (now, from) = (rig.net.now(), address("10.0.0.9:1").into());
    let (ours, later) = (PROTOCOL_VERSION, PROTOCOL_VERSION + 1);

    rig.server.frozen = true;
    rig.dial(Link::default());
    rig.step();
    let (_, request) = rig.net.receive(rig.server.socket).unwrap();
    let Some(Handshake::Request { opening, .. }) = Handshake::parse(&request) else { panic!() };
    let (wrong_echo, right_echo) = ([0; 16], request_id(ours, &opening));
    for (id, protocol) in [(wrong_echo, later + 1), (right_echo, later)] {
        let mut out = Outbox::default();
        Handshake::WrongProtocol { id, protocol }.send(from, &mut out);
        let refusal = out.iter().next().unwrap().1.to_vec();
        rig.clients[0].inner.receive(now, from, &refusal, &mut out);
    }
    rig.step();
    let reason = DisconnectReason::WrongProtocol { server: later, client: ours };
    assert_eq!(rig.ending(0), Some(reason));
}

#[test]
fn losing_any_early_datagram_costs_a_resend_and_gives_one_connect_event() {
    for lost in 0..10 {
        let mut rig = Rig::new(lost);
        rig.server.streams = Some(100);
        let mut count = 0;
        rig.net.set_filter(move |_| {
            count += 1;
            count != lost + 1
        });
        rig.dial(Link::round_trip_ms(48));
        rig.run_until(ms(450), |rig| !rig.clients[0].payloads.is_empty());
        rig.run(ms(1000));
        assert_eq!((rig.joins(), rig.clients[0].events.len()), (1, 1));
    }
}

#[test]
fn joins_succeed_once_through_loss_reordering_and_duplicates() {
    let mut rig = Rig::new(3);
    rig.server.streams = Some(100);
    for _ in 0..20 {
        rig.dial(Link::round_trip_ms(150).jitter_ms(60).loss(0.25).duplicates(0.25));
    }
    rig.run_until(ms(5000), |rig| (0..20).all(|client| rig.is_in(client)));
    rig.run(ms(1000));
    assert_eq!(rig.joins(), 20);
    assert!(rig.clients.iter().all(|client| client.events.len() == 1));
}

#[test]
fn a_name_with_several_addresses_is_joined_by_the_one_that_works() {
    for routes in [["[::1]:27800", "10.0.0.1:27800"], ["10.0.0.1:27800", "[::1]:27800"]] {
        let mut rig = Rig::new(1);
        dial_with(&mut rig, vec![], &routes, Link::round_trip_ms(16));
        rig.run_until(ms(100), |rig| rig.is_in(0));
        for (route, outcome) in rig.clients[0].inner.route_outcomes() {
            let works = route == address("10.0.0.1:27800").into();
            let expected = if works { RouteOutcome::Chosen } else { RouteOutcome::Overtaken };
            assert_eq!(*outcome, expected);
        }
    }
}

#[test]
fn a_dialer_that_expects_more_routes_outlasts_a_stranger_at_the_first() {
    let mut rig = Rig::new(1);
    let key = SecretKey::generate(&mut rig.net.rng());
    rig.dial_as(key, compatibility(), Some(PublicKey([9; 32])), Link::default());
    rig.clients[0].inner.expect_more_routes(true);
    rig.run(ms(500));
    assert_eq!(rig.ending(0), None);
    rig.clients[0].inner.expect_more_routes(false);
    rig.step();
    assert!(matches!(rig.ending(0), Some(DisconnectReason::WrongServerKey { .. })));
}

#[test]
fn a_silent_address_ends_in_no_answer_and_an_attempt_can_be_cancelled() {
    let mut rig = Rig::new(1);
    rig.dial(Link::down());
    rig.dial(Link::down());
    rig.run(ms(9900));
    rig.clients[1].inner.close(rig.net.now());
    assert_eq!(rig.ending(0), None);
    rig.run(ms(300));
    assert_eq!(rig.ending(0), Some(DisconnectReason::NoAnswer));
    let reason = DisconnectReason::Cancelled;
    assert_eq!(rig.clients[1].events, [DialerEvent::Closed { reason }]);
}

#[test]
fn a_join_can_wait_longer_than_the_timeout_for_its_answer_but_not_for_ever() {
    let mut rig = Rig::new(1);
    rig.server.answers = false;
    (0..3).for_each(|_| _ = rig.dial(Link::round_trip_ms(50)));
    rig.run(ms(15_000));
    let now = rig.net.now();
    rig.server.inner.accept(now, ConnectionId(1), &[5; 5000]);
    rig.server.inner.refuse(now, ConnectionId(2), DisconnectReason::Banned("aim\nbot".into()));
    rig.run(ms(16_000));
    assert_eq!(rig.clients[0].events, [DialerEvent::Accepted { welcome: vec![5; 5000] }]);
    assert_eq!(rig.ending(1).unwrap().to_string(), "banned: aim?bot");
    assert_eq!(rig.ending(2), Some(DisconnectReason::TimedOut));
}

#[test]
fn a_crashed_client_rejoins_a_full_server_and_a_replay_of_its_handshake_does_nothing() {
    let mut rig = Rig::with(1, ListenerConfig { max_sessions: 1, ..ListenerConfig::default() });
    let link = Link::round_trip_ms(48);
    rig.net.set_tap(true);
    rig.join(link);
    let recorded = rig.net.take_tapped();
    for _ in 0..3 {
        recorded.iter().for_each(|sent| rig.net.inject(sent.from, sent.to, &sent.bytes));
        rig.run(ms(11_000));
    }
    assert_eq!(rig.server.events.len(), 1);

    rig.clients[0].frozen = true;
    let stranger = rig.dial(link);
    let key = rig.clients[0].inner.secret_key().clone();
    let restarted = rig.dial_as(key, compatibility(), None, link);
    rig.run(ms(200));
    assert!(rig.is_in(restarted));
    assert_eq!(rig.ending(stranger), Some(DisconnectReason::ServerFull));
    assert_eq!(rig.joins(), 2);
}

#[test]
fn a_whole_servers_players_get_through_the_handshake_at_once_from_one_address() {
    let mut rig = Rig::new(1);
    rig.server.answers = false;
    (0..256).for_each(|_| _ = rig.dial(Link::round_trip_ms(16)));
    rig.run_until(ms(100), |rig| rig.joins() == 256);
    assert_eq!(rig.server.inner.rejections().total(), 0);
}

#[test]
fn handshakes_over_an_addresses_limit_wait_their_turn() {
    let mut config = ListenerConfig::default();
    (config.handshakes.burst_per_address, config.handshakes.per_second_per_address) = (2, 1);
    let mut rig = Rig::with(1, config);
    (0..4).for_each(|_| _ = rig.dial(Link::default()));
    rig.run(ms(900));
    assert_eq!(rig.joins(), 2);
    assert!(rig.server.inner.rejections().of(RejectionCause::RateLimited) > 0);
    rig.run_until(ms(1500), |rig| rig.joins() == 4);
}

#[test]
fn a_client_whose_port_changes_during_the_handshake_starts_again() {
    let mut rig = Rig::new(1);
    rig.net.set_filter(|sent| sent.bytes[0] != 0x44);
    rig.dial(Link::default());
    rig.run(ms(100));
    rig.net.rebind(rig.clients[0].socket, address("10.0.0.2:6000"));
    rig.net.clear_filter();
    rig.run_until(ms(4500), |rig| rig.is_in(0));
}

#[test]
fn the_largest_hello_fits_and_a_larger_one_is_refused_before_anything_is_sent() {
    for (bytes, ending) in
        [(MAX_HELLO_BYTES, None), (MAX_HELLO_BYTES + 1, Some(DisconnectReason::JoinTooLarge))]
    {
        let mut rig = Rig::new(1);
        dial_with(&mut rig, vec![1; bytes], &["10.0.0.1:27800"], Link::default().mtu(1280));
        rig.run(ms(100));
        assert_eq!((rig.is_in(0), rig.ending(0)), (ending.is_none(), ending));
    }
}

#[test]
fn a_client_gives_up_on_a_server_that_keeps_its_join_alive_and_never_answers() {
    let config = ListenerConfig { answer_timeout: Duration::MAX, ..ListenerConfig::default() };
    let mut rig = Rig::with(1, config);
    rig.server.answers = false;
    let client = rig.dial(Link::round_trip_ms(50));
    rig.run(ms(59_000));
    assert_eq!((rig.joins(), rig.ending(client)), (1, None));
    rig.run(ms(2_000));
    assert_eq!(rig.ending(client), Some(DisconnectReason::TimedOut));
    assert_eq!(rig.server_endings(), [DisconnectReason::TimedOut]);
}
