//! Reliable and unreliable messages, and their queues.

use super::*;

/// Sends `messages` both ways as fast as the queues take them, and checks what arrives.
fn exchange(rig: &mut Rig, messages: &[Vec<u8>], limit: Duration) {
    let (mut next, mut up, mut down) = ([0, 0], Vec::new(), Vec::new());
    rig.run_until(limit, |rig| {
        while messages.get(next[0]).is_some_and(|m| rig.near().send(CALLS, m).is_ok()) {
            next[0] += 1;
        }
        while messages.get(next[1]).is_some_and(|m| rig.far().send(CALLS, m).is_ok()) {
            next[1] += 1;
        }
        drain(rig.near(), &mut up).min(drain(rig.far(), &mut down)) >= messages.len()
    });
    rig.run(ms(1000));
    drain(rig.near(), &mut up);
    drain(rig.far(), &mut down);
    assert!(up == messages && down == messages);
}

#[test]
fn messages_up_to_the_limit_arrive_in_order_and_a_larger_one_is_an_error() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(100).jitter_ms(30).loss(0.1).mtu(1280));
    let limit = MAX_MESSAGE_BYTES;
    let messages = [limit - 1, limit, limit + 1, 3, 0].map(|bytes| numbered(bytes, bytes));
    let results = messages.each_ref().map(|message| rig.near().send(CALLS, message));
    let too_large = Err(SendError::TooLarge { bytes: limit + 1, limit });
    assert_eq!(results, [Ok(()), Ok(()), too_large, Ok(()), Ok(())]);
    let mut arrived = Vec::new();
    rig.run_until(ms(5000), |rig| drain(rig.far(), &mut arrived) == 4);
    assert!(arrived[..2] == messages[..2] && arrived[2..] == messages[3..]);
}

#[test]
fn a_thousand_queued_messages_arrive_while_payloads_flow_and_a_full_queue_is_an_error() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(300).loss(0.1));
    rig.stream_both_ways(300);
    let start = rig.net.now();
    exchange(&mut rig, &Vec::from_iter((0..1000).map(|n| numbered(n, 100))), ms(8000));
    let ticks = rig.net.now().since(start).as_millis() as usize / 16;
    assert!(rig.clients[0].payloads.len() > ticks * 8 / 10);
    let mut results = (0..1000).map(|_| rig.near().send(CALLS, &[0; 1000]));
    assert_eq!(results.find(Result::is_err), Some(Err(SendError::QueueFull)));
}

#[test]
fn a_lone_lost_message_is_sent_again_within_a_few_round_trips() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(100));
    rig.run(ms(2000));
    rig.net.set_filter(|_| false);
    rig.near().send(CALLS, b"alone").unwrap();
    rig.step();
    rig.net.clear_filter();
    rig.run_until(ms(250), |rig| rig.far().receive(CALLS).is_some());
    rig.run(ms(2000));
    assert_eq!(rig.near().stats().resends, 1);
}

#[test]
fn a_large_message_arrives_whole_after_a_counters_worth_of_packets_without_one() {
    for packets in [32_769, 65_537] {
        let mut rig = Rig::joined(1, Link::default());
        exchange(&mut rig, &[numbered(1, 10)], ms(100));
        let (now, mut out) = (rig.net.now(), Outbox::default());
        (0..packets).for_each(|_| rig.near().send_payload(now, b"x", &mut out));
        for (from, datagram) in out.iter() {
            assert!(
                rig.clients[0].inner.receive(now, from, datagram, &mut Outbox::default()).is_some()
            );
        }
        exchange(&mut rig, &[numbered(2, 5000)], ms(100));
    }
}

#[test]
fn the_reliable_channels_own_counters_wrap_under_loss() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(16).jitter_ms(8).loss(0.05).duplicates(0.02));
    let (mut sent, mut arrived, mut out) = (0, 0, Outbox::default());
    rig.run_until(ms(400_000), |rig| {
        // Each payload takes one message along, so each message is a frame of its own.
        while rig.near().queued_bytes() == 0 {
            let now = rig.net.now();
            rig.near().send(CALLS, &numbered(sent, 3)).unwrap();
            rig.near().send_payload(now, &[], &mut out);
            sent += 1;
        }
        out.iter().for_each(|(to, datagram)| rig.net.send(rig.server.socket, to, datagram));
        out.clear();
        while let Some(message) = rig.far().receive(CALLS) {
            assert_eq!(message, numbered(arrived, 3));
            rig.far().send(PEERS, &[]).unwrap();
            arrived += 1;
        }
        arrived > 70_000
    });
}

#[test]
fn messages_cross_a_terrible_link_with_one_way_outages_once_and_in_order() {
    for seed in 0..4 {
        let mut rig = Rig::joined(seed, Link::default());
        let link = Link::round_trip_ms(250 * (seed + 1)).jitter_ms(80).loss(0.25).duplicates(0.25);
        let (socket, now) = (rig.clients[0].socket, rig.net.now());
        rig.net.set_uplink(socket, link.outage(now + ms(2000), ms(4000)));
        rig.net.set_downlink(socket, link.outage(now + ms(8000), ms(4000)));
        rig.stream_both_ways(900);
        exchange(&mut rig, &Vec::from_iter((0..300).map(|n| numbered(n, n * 7))), ms(150_000));
        assert_eq!(rig.near().stats().malformed + rig.far().stats().malformed, 0);
    }
}

#[test]
fn a_lane_that_nobody_reads_is_bounded_and_holds_up_no_other() {
    let mut rig = Rig::joined(1, Link::default());
    (0..8).for_each(|_| rig.far().send(ADMIN, &[0; 60_000]).unwrap());
    exchange(&mut rig, &[numbered(1, 10)], ms(1000));
    assert_eq!(rig.near().stats().messages_dropped, 3);
}

#[test]
fn a_slow_reader_makes_the_sender_wait_and_loses_nothing() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(16));
    let messages = Vec::from_iter((0..8).map(|n| numbered(n, 60_000)));
    let mut arrived = Vec::new();
    drain(rig.near(), &mut arrived);
    messages.iter().for_each(|message| rig.far().send(CALLS, message).unwrap());
    rig.run(ms(15_000));
    assert_eq!(drain(rig.near(), &mut arrived), 5);
    rig.run_until(ms(3000), |rig| drain(rig.near(), &mut arrived) == 8);
    assert!(arrived == messages);
}

#[test]
fn unreliable_messages_arrive_at_most_once_on_their_own_lane() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(50).loss(0.2).duplicates(0.5));
    for number in 0..200 {
        rig.near().send_unreliable(CALLS, &numbered(number, MAX_UNRELIABLE_BYTES)).unwrap();
        rig.step();
    }
    rig.run(ms(100));
    assert_eq!(rig.far().receive(PEERS), None);
    let mut arrived = Vec::new();
    assert!((140..180).contains(&drain(rig.far(), &mut arrived)));
    assert!(arrived.is_sorted_by(|a, b| a < b));
    let result = rig.near().send_unreliable(CALLS, &[0; MAX_UNRELIABLE_BYTES + 1]);
    assert!(matches!(result, Err(SendError::TooLarge { .. })));
}

#[test]
fn the_rate_covers_everything_and_is_shared_only_when_both_want_it() {
    for (streams, has_messages, payload_share) in
        [(Some(200), false, 0.8), (Some(200), true, 0.41), (None, true, 0.0)]
    {
        let mut rig = Rig::joined(1, Link::round_trip_ms(100));
        rig.server.streams = streams;
        rig.near().set_rate(Some(6000));
        (0..if has_messages { 300 } else { 0 })
            .for_each(|_| rig.near().send(CALLS, &[0; 1000]).unwrap());
        let before = rig.net.traffic(rig.server.socket).sent_ip_bytes;
        rig.run(ms(30_000));
        let sent = rig.net.traffic(rig.server.socket).sent_ip_bytes - before;
        assert!((171_000..=180_000).contains(&sent), "{sent}");
        let share = rig.near().stats().sent.payload_bytes as f64 / sent as f64;
        assert!((share - payload_share).abs() < 0.03, "{share}");
    }
}

#[test]
fn unreliable_messages_for_a_reader_that_has_stopped_hold_up_no_other_lane() {
    let mut rig = Rig::joined(1, Link::default());
    assert_eq!(rig.near().receive(PEERS), None);
    for _ in 0..300 {
        rig.far().send_unreliable(PEERS, &[0; MAX_UNRELIABLE_BYTES]).unwrap();
        rig.step();
    }
    rig.far().send(CALLS, b"next map").unwrap();
    rig.run(ms(100));
    assert_eq!(rig.near().receive(CALLS).as_deref(), Some(&b"next map"[..]));
    assert!(rig.near().stats().messages_dropped > 0);
}
