//! What becomes of the messages that are queued when a session closes.

use super::*;

const LANES: [Lane; 4] = [CALLS, Lane::library(1), ADMIN, PEERS];

#[test]
fn every_lane_is_delivered_before_a_kick_over_loss_and_reordering() {
    for seed in 0..20 {
        let link = Link::round_trip_ms(150).jitter_ms(40).loss(0.25).duplicates(0.1);
        let mut rig = Rig::joined(seed, link);
        let message = numbered(1, [1, 900, 15_000][seed as usize % 3]);
        rig.near().set_rate((seed % 2 == 0).then_some(16_000));
        LANES.iter().for_each(|&lane| rig.near().send(lane, &message).unwrap());
        let reason = rig.kick();
        rig.run_until(ms(10_000), |rig| {
            assert!(rig.ending(0).is_some() || rig.server.inner.is_closing());
            rig.ending(0).is_some()
        });
        assert_eq!(rig.ending(0), Some(reason));
        assert!(LANES.iter().all(|&lane| rig.far().receive(lane).as_ref() == Some(&message)));
    }
}

#[test]
fn a_close_gives_up_on_a_silent_peer_in_two_seconds_and_still_tells_it_why() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(100));
    rig.net.set_uplink(rig.clients[0].socket, Link::down());
    rig.near().send(CALLS, &[0; 60_000]).unwrap();
    let reason = rig.kick();
    rig.run_until(ms(2200), |rig| !rig.server.inner.is_closing());
    rig.run(ms(100));
    assert_eq!(rig.ending(0), Some(reason));
}

#[test]
fn a_peer_that_answers_but_takes_nothing_holds_a_close_for_ten_seconds() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(100).loss(0.2));
    assert_eq!(rig.far().receive(CALLS), None);
    (0..8).for_each(|_| rig.near().send(CALLS, &[0; 60_000]).unwrap());
    let reason = rig.kick();
    assert!(rig.run_until(ms(11_000), |rig| !rig.server.inner.is_closing()) >= ms(10_000));
    assert_eq!(rig.ending(0), Some(reason));
}

#[test]
fn two_sides_that_close_at_once_do_not_wait_for_each_other() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(100));
    rig.near().send(CALLS, &[0; 60_000]).unwrap();
    rig.far().send(CALLS, &[0; 60_000]).unwrap();
    rig.clients[0].inner.close(rig.net.now());
    rig.kick();
    rig.run_until(ms(600), |rig| {
        !rig.server.inner.is_closing() && !rig.clients[0].inner.is_closing()
    });
}

#[test]
fn joins_do_not_pile_up_sessions_that_flush() {
    let mut rig = Rig::with(1, ListenerConfig { max_sessions: 1, ..ListenerConfig::default() });
    for client in 0..3 {
        rig.join(Link::default());
        rig.near().set_rate(Some(1000));
        rig.near().send(CALLS, &[0; 60_000]).unwrap();
        rig.kick();
        rig.run(ms(200));
        assert_eq!(rig.ending(0).is_some(), client == 2);
    }
}
