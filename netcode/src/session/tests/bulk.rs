//! Bulk transfers beside play.

use super::*;
use crate::base::Rng;

struct Outcome {
    seconds: f64,
    worst_round_trip: Duration,
    payloads_lost: f64,
    bytes_sent: u64,
}

/// Sends `bytes` of noise to a client that is playing.
fn transfer(seed: u64, link: Link, bytes: usize, rate: Option<u32>) -> Outcome {
    let mut rig = Rig::joined(seed, link);
    // Reports replace the round trip that the handshake guessed.
    rig.run(ms(1000));
    rig.stream_both_ways(100);
    rig.near().set_rate(rate);
    let (mut data, mut arrived) = (vec![0; bytes], Vec::new());
    Rng::seeded(seed).fill(&mut data);
    rig.far().expect_bulk(Some(1));
    rig.near().send_bulk(1, data.clone().into(), 0);
    let mut worst_round_trip = Duration::ZERO;
    let time = rig.run_until(ms(200_000), |rig| {
        rig.far().read_bulk(&mut arrived);
        worst_round_trip = worst_round_trip.max(rig.near().stats().round_trip);
        arrived.len() == bytes
    });
    assert!(arrived == data);
    let sent = rig.near().stats().sent;
    rig.server.streams = None;
    rig.run_until(ms(5000), |rig| !rig.near().is_sending_bulk());
    let payloads_lost =
        1.0 - rig.clients[0].payloads.len() as f64 / (sent.payload_bytes / 100) as f64;
    Outcome { seconds: time.as_secs_f64(), worst_round_trip, payloads_lost, bytes_sent: sent.bytes }
}

#[test]
fn a_transfer_fills_a_lossy_link_without_filling_its_queue() {
    for (seed, queue) in (0..15).zip([50, 100, 1000].into_iter().cycle()) {
        let link = Link::round_trip_ms(100).loss(0.02).bandwidth(10_000_000, ms(queue));
        let outcome = transfer(seed, link, 10_000_000, None);
        assert!(outcome.seconds < 14.0 && outcome.worst_round_trip < ms(160));
    }
}

#[test]
fn a_transfer_backs_off_where_the_queue_is_too_short_to_show_as_delay() {
    let outcome =
        transfer(1, Link::round_trip_ms(100).bandwidth(2_000_000, ms(15)), 3_000_000, None);
    assert!(outcome.seconds < 25.0 && outcome.payloads_lost < 0.05);
    assert!(outcome.bytes_sent < 3_700_000, "too much was sent twice");
}

#[test]
fn a_transfer_keeps_a_slow_line_with_a_long_queue_playable() {
    let outcome =
        transfer(1, Link::round_trip_ms(60).bandwidth(512_000, ms(3000)), 1_000_000, None);
    assert!(outcome.seconds < 26.0 && outcome.worst_round_trip < ms(170));
}

#[test]
fn a_transfer_survives_heavy_loss_jitter_and_an_outage() {
    let link = Link::round_trip_ms(150).jitter_ms(20).loss(0.1).duplicates(0.05);
    let outcome = transfer(1, link.outage(Time::ZERO + ms(3000), ms(3000)), 2_000_000, None);
    assert!(outcome.seconds < 40.0);
}

#[test]
fn a_transfer_stays_within_the_rate() {
    let outcome = transfer(1, Link::round_trip_ms(100), 200_000, Some(20_000));
    assert!(outcome.bytes_sent as f64 <= outcome.seconds * 20_000.0);
    assert!(outcome.seconds < 21.0);
}

#[test]
fn a_transfer_and_payloads_share_one_limit_and_payloads_keep_their_half() {
    let mut rig = Rig::joined(1, Link::round_trip_ms(60).bandwidth(400_000, ms(2000)));
    rig.stream_both_ways(250);
    rig.far().expect_bulk(Some(1));
    rig.near().send_bulk(1, vec![0; 1_000_000].into(), 0);
    rig.run(ms(4000));
    let (before, mut arrived) = (rig.clients[0].payloads.len(), Vec::new());
    rig.far().read_bulk(&mut Vec::new());
    for _ in 0..1250 {
        rig.step();
        assert!(rig.near().stats().round_trip < ms(170));
        assert!(rig.near().congestion_limit().is_some_and(|limit| limit < 70_000));
    }
    rig.far().read_bulk(&mut arrived);
    assert!(rig.clients[0].payloads.len() - before > 600 && arrived.len() > 240_000);
}
