//! Heartbeats, timeouts, key rotation and changes of address.

use super::*;

#[test]
fn an_idle_session_lives_on_heartbeats_and_a_silent_one_times_out() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(100).loss(0.3));
    rig.run(ms(60_000));
    assert!(rig.is_in(0));
    rig.net.set_link(rig.clients[0].socket, Link::down());
    let silence =
        rig.run_until(ms(10_200), |rig| rig.ending(0).is_some() && rig.server.events.len() == 2);
    assert!(silence > ms(9000));
    assert_eq!(rig.ending(0), Some(DisconnectReason::TimedOut));
    assert_eq!(rig.server_endings(), [DisconnectReason::TimedOut]);
    rig.run(ms(2500));
    assert_eq!((rig.server.inner.held(), rig.server.inner.next_wake()), (0, None));
}

#[test]
fn a_side_that_was_frozen_reads_what_waits_before_it_times_anyone_out() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(100));
    rig.far().set_timeout(ms(60_000));
    rig.server.frozen = true;
    rig.run(ms(30_000));
    rig.server.frozen = false;
    rig.run(ms(2000));
    rig.far().set_timeout(ms(10_000));
    rig.net.advance(ms(3_600_000));
    rig.run(ms(3000));
    assert!(rig.is_in(0) && rig.near().is_open());
}

#[test]
fn a_caller_that_always_updates_slowly_still_times_a_peer_out() {
    let mut rig = Rig::joined(1, Link::default());
    rig.clients[0].frozen = true;
    for _ in 0..8 {
        rig.net.advance(ms(2000));
        rig.step();
    }
    assert_eq!(rig.server_endings(), [DisconnectReason::TimedOut]);
}

#[test]
fn a_goodbye_and_its_reason_survive_heavy_loss() {
    for seed in 0..10 {
        let mut rig = Rig::joined(seed, Link::round_trip_ms(100));
        rig.net.set_link(rig.clients[0].socket, Link::round_trip_ms(100).loss(0.6));
        let reason = rig.kick();
        rig.run_until(ms(1500), |rig| rig.ending(0).is_some());
        assert_eq!((rig.ending(0), rig.server_endings()), (Some(reason.clone()), vec![reason]));
    }
}

#[test]
fn last_words_go_ahead_of_the_goodbye_and_a_clean_end_rejects_nothing() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(300));
    rig.stream_both_ways(50);
    rig.run(ms(500));
    rig.near().send(CALLS, b"good game").unwrap();
    rig.server.inner.close(rig.net.now(), rig.connection(), DisconnectReason::ServerStopped);
    assert!(rig.server.inner.is_closing());
    rig.run_until(ms(350), |rig| !rig.server.inner.is_closing());
    rig.run(ms(3000));
    assert_eq!(rig.far().receive(CALLS).unwrap(), b"good game");
    assert_eq!(rig.far().send(CALLS, b"bye"), Err(SendError::NotConnected));
    assert_eq!(rig.server.inner.rejections().total(), 0);
}

#[test]
fn a_client_that_exits_right_after_its_goodbye_is_not_waited_for() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(50));
    rig.clients[0].inner.close_with(rig.net.now(), DisconnectReason::Banned("a lie".into()));
    rig.step();
    rig.clients[0].frozen = true;
    rig.run(ms(60));
    assert_eq!(rig.server_endings(), [DisconnectReason::Left]);
}

#[test]
fn play_and_messages_go_on_when_the_port_and_then_the_address_changes() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(100).loss(0.1));
    rig.stream_both_ways(60);
    let (mut sent, mut up, mut down) = (Vec::new(), Vec::new(), Vec::new());
    for place in ["10.0.0.2:6000", "192.0.2.7:6001"].map(address) {
        rig.net.rebind(rig.clients[0].socket, place);
        for _ in 0..60 {
            let message = numbered(sent.len(), 40);
            rig.near().send(CALLS, &message).unwrap();
            rig.far().send(CALLS, &message).unwrap();
            sent.push(message);
            rig.step();
        }
        assert_eq!(rig.near().route().peer, place.into());
        rig.clients[0].payloads.clear();
        rig.run(ms(1000));
        assert!(rig.clients[0].payloads.len() > 45);
    }
    rig.run_until(ms(2000), |r| drain(r.near(), &mut up) + drain(r.far(), &mut down) == 240);
    assert!(up == sent && down == sent);
    let moved = ListenerEvent::Moved { connection: rig.connection() };
    assert_eq!(rig.server.events[1..], [moved.clone(), moved]);
}

#[test]
fn copies_that_arrive_first_from_elsewhere_redirect_nothing() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(100));
    let victim = rig.net.bind(address("192.0.2.7:9"));
    rig.stream_both_ways(60);
    rig.net.set_tap(true);
    let mut copied_bytes = 0;
    for _ in 0..250 {
        rig.step();
        for sent in rig.net.take_tapped().iter().filter(|sent| sent.to.port() == 27800) {
            rig.net.inject(address("192.0.2.7:9"), sent.to, &sent.bytes);
            copied_bytes += sent.bytes.len() as u64;
        }
    }
    assert_eq!(rig.near().route().peer, address("10.0.0.2:5000").into());
    assert!(rig.clients[0].payloads.len() > 115);
    assert!((1..copied_bytes / 2).contains(&rig.net.traffic(victim).received_bytes));
}

#[test]
fn nothing_is_dropped_when_packets_straddle_key_rotations_and_the_numbers_wrap() {
    for first_packet_number in [0, 0xFFF0, 0xFFFF_FFF0, u64::MAX] {
        let mut config = ListenerConfig::default();
        config.session.key_rotation = ms(500);
        config.session.first_packet_number = first_packet_number;
        let mut rig = Rig::with(1, config);
        rig.join(Link::round_trip_ms(120).jitter_ms(50).reordering(0.2));
        rig.stream_both_ways(60);
        rig.run(ms(8000));
        (rig.server.streams, rig.clients[0].streams) = (None, None);
        rig.run(ms(300));
        assert_eq!((rig.server.payloads.len(), rig.clients[0].payloads.len()), (500, 500));
        assert!(rig.near().stats().key_rotations >= 10 && rig.far().stats().key_rotations >= 10);
        assert_eq!(rig.server.inner.rejections().total(), 0);
        assert_eq!(rig.clients[0].inner.rejections().of(RejectionCause::NotAuthentic), 0);
    }
}

#[test]
fn a_blackout_that_outlasts_several_keys_and_a_whole_counter_heals() {
    let mut config = ListenerConfig::default();
    config.session.key_rotation = ms(300);
    let mut rig = Rig::with(1, config);
    rig.join(Link::round_trip_ms(50));
    rig.net.set_downlink(rig.clients[0].socket, Link::down());
    let (now, mut lost) = (rig.net.now(), Outbox::default());
    (0..70_000).for_each(|_| rig.near().send_payload(now, b"x", &mut lost));
    rig.run(ms(5000));
    rig.net.set_downlink(rig.clients[0].socket, Link::round_trip_ms(50));
    rig.server.streams = Some(10);
    rig.run_until(ms(60), |rig| !rig.clients[0].payloads.is_empty());
}

#[test]
fn statistics_match_the_link_and_the_wire() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(144));
    rig.net.set_downlink(rig.clients[0].socket, Link::round_trip_ms(144).jitter_ms(20).loss(0.2));
    rig.stream_both_ways(100);
    rig.near().send(CALLS, &[1; 3000]).unwrap();
    rig.near().send_unreliable(CALLS, &[1; 30]).unwrap();
    let before = (rig.near().stats().sent.bytes, rig.net.traffic(rig.server.socket).sent_ip_bytes);
    rig.run(ms(10_000));
    let SessionStats { round_trip, jitter, sent, received, .. } = rig.near().stats();
    assert!((ms(130)..ms(170)).contains(&round_trip), "{round_trip:?}");
    assert!((ms(3)..ms(25)).contains(&jitter), "{jitter:?}");
    assert!((0.1..0.3).contains(&sent.loss) && received.loss == 0.0, "{sent:?}");
    assert!((0.1..0.3).contains(&rig.far().stats().received.loss));
    assert_eq!(sent.bytes - before.0, rig.net.traffic(rig.server.socket).sent_ip_bytes - before.1);
    let frames =
        sent.payload_bytes + sent.reliable_bytes + sent.unreliable_bytes + sent.control_bytes;
    assert_eq!(sent.header_bytes + frames, sent.bytes);
    assert_eq!(sent.header_bytes, sent.packets * (28 + 15));
    assert!(sent.control_bytes < sent.packets, "reports cost under a byte a packet");
}
