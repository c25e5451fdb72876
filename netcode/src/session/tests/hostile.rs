//! Damaged, repeated and forged datagrams.

use super::*;
use crate::base::Rng;
use crate::session::frame::Frame;

#[test]
fn damaged_and_repeated_copies_of_every_datagram_change_nothing_and_are_counted() {
    for (seed, copies_first) in (0..16).map(|seed| (seed, seed % 2 == 0)) {
        let mut rig = Rig::new(seed);
        let mut rng = Rng::seeded(seed);
        rig.dial(Link::default());
        rig.net.set_tap(true);
        rig.net.set_filter(|_| false);
        let mut forwarded = 0;
        for step in 0..130 {
            match step {
                10 => {
                    rig.stream_both_ways(80);
                    rig.far().send(CALLS, &numbered(1, 3000)).unwrap();
                }
                110 => (rig.server.streams, rig.clients[0].streams) = (None, None),
                _ => {}
            }
            rig.step();
            for sent in rig.net.take_tapped() {
                let (whole, mut flipped) = (&sent.bytes[..], sent.bytes.clone());
                flipped[rng.below(whole.len() as u64) as usize] ^= 1 << rng.below(8);
                let cut = &whole[..rng.below(whole.len() as u64) as usize];
                let mut copies = [whole, whole, &flipped, cut];
                copies.rotate_left(if copies_first { 2 } else { 0 });
                copies.iter().for_each(|copy| rig.net.inject(sent.from, sent.to, copy));
                forwarded += 1;
            }
        }
        rig.step();
        assert_eq!((rig.server.events.len(), rig.clients[0].events.len()), (1, 1));
        assert_eq!((rig.server.payloads.len(), rig.clients[0].payloads.len()), (50, 50));
        assert_eq!(rig.near().receive(CALLS), Some(numbered(1, 3000)));
        // The server keeps nothing of a first request, so it is the client that sees its double.
        let rejected =
            rig.server.inner.rejections().total() + rig.clients[0].inner.rejections().total();
        assert_eq!(rejected, forwarded * 3);
    }
}

#[test]
fn nothing_that_is_said_can_be_read_on_the_wire_and_a_seed_repeats_every_byte() {
    let record = || {
        let mut rig = Rig::new(1);
        rig.net.set_tap(true);
        rig.join(Link::round_trip_ms(50).loss(0.1));
        rig.stream_both_ways(80);
        rig.far().send(CALLS, b"meet at the bridge").unwrap();
        rig.run(ms(1000));
        (rig.net.take_tapped(), rig.clients[0].inner.secret_key().public())
    };
    let (wire, key) = record();
    for secret in [&b"swordfish"[..], b"welcome", b"bridge", &[0xAB; 8], &key.0] {
        assert!(!wire.iter().any(|sent| sent.bytes.windows(secret.len()).any(|w| w == secret)));
    }
    assert!(wire == record().0);
}

#[test]
fn a_flood_from_made_up_addresses_is_not_amplified_holds_nothing_and_stops_no_join() {
    let mut rig = Rig::new(1);
    rig.net.set_tap(true);
    rig.join(Link::default());
    let mut packets = rig.net.take_tapped();
    packets.retain(|sent| sent.bytes[0] >= 0x40);
    let held = rig.server.inner.held();
    let mut out = Outbox::default();
    let client = rig.dial(Link::round_trip_ms(32));
    for host in 0..10_000u32 {
        let from = SocketAddr::from(((0xC612_0000 + host).to_be_bytes(), 9)).into();
        for sent in &packets {
            rig.server.inner.receive(rig.net.now(), from, &sent.bytes, &mut out);
            assert!(out.iter().map(|(_, reply)| reply.len()).sum::<usize>() <= sent.bytes.len());
            out.clear();
        }
        if host % 500 == 0 {
            rig.step();
        }
    }
    assert!(rig.is_in(client));
    assert_eq!(rig.server.inner.held(), held + 2, "only the real handshake and its session");
}

#[test]
fn a_peer_whose_payloads_keep_making_no_sense_is_disconnected_but_a_rare_slip_is_forgiven() {
    let mut rig = Rig::joined(1, Link::default());
    for _ in 0..20 {
        rig.near().report_malformed();
        rig.run(ms(6000));
    }
    (0..16).for_each(|_| rig.near().report_malformed());
    rig.run(ms(50));
    assert_eq!(rig.ending(0), Some(DisconnectReason::Malformed));
}

#[test]
fn fragments_other_streams_and_far_ahead_frames_never_reach_the_reliable_channel() {
    for (offset, byte) in [(2, 1), (3, 0), (4, 1), (13, 0x40), (15, 1)] {
        let mut rig = Rig::joined(1, Link::default());
        let mut frame = [0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7];
        frame[offset] = byte;
        let (to, mut out) = (rig.far().route(), Outbox::default());
        rig.far().send_alone(to, Frame::Reliable(&frame), &mut out);
        out.iter().for_each(|(to, datagram)| rig.net.send(rig.clients[0].socket, to, datagram));
        rig.run(ms(50));
        assert_eq!(rig.server_endings(), [DisconnectReason::Malformed]);
    }
}

#[test]
fn authentic_packets_full_of_random_frames_end_in_a_disconnect_and_no_panic() {
    for seed in 0..40 {
        let mut rig = Rig::joined(seed, Link::default());
        rig.near().send_bulk(0, vec![0; 100_000].into(), 0);
        rig.near().expect_bulk(Some(0));
        let (mut rng, to, mut out) = (Rng::seeded(seed), rig.far().route(), Outbox::default());
        for _ in 0..300 {
            let bytes = rng.bytes::<40>().map(|byte| if byte < 160 { 0 } else { byte });
            let body = &bytes[..rng.below(40) as usize];
            let words = [(); 3].map(|()| rng.next_u64() as u16);
            let report = [Frame::Report(words), Frame::Feedback(words)][rng.below(2) as usize];
            let frames = [Frame::Bulk(body), Frame::BulkAck(body), Frame::Unreliable(body), report];
            rig.far().send_alone(to, frames[rng.below(4) as usize], &mut out);
        }
        out.iter().for_each(|(to, datagram)| rig.net.send(rig.clients[0].socket, to, datagram));
        rig.run(ms(50));
        assert_eq!(rig.ending(0), Some(DisconnectReason::Malformed));
    }
}

#[test]
fn made_up_feedback_neither_stops_a_transfer_nor_lifts_the_rate_that_was_set() {
    for seed in 0..8 {
        let mut rig = Rig::joined(seed, Link::round_trip_ms(30));
        rig.near().set_rate(Some(50_000));
        rig.far().expect_bulk(Some(1));
        rig.near().send_bulk(1, vec![0; 1_000_000].into(), 0);
        let (mut rng, to, mut out) = (Rng::seeded(seed), rig.far().route(), Outbox::default());
        for _ in 0..1000 {
            let newest = rig.near().stats().sent.packets.saturating_sub(1 + rng.below(3));
            let lie = [newest, rng.next_u64(), rng.next_u64()].map(|word| word as u16);
            rig.far().send_alone(to, Frame::Feedback(lie), &mut out);
            out.iter().for_each(|(to, bytes)| rig.net.send(rig.clients[0].socket, to, bytes));
            out.clear();
            rig.step();
        }
        assert!((4000..400_000).contains(&rig.near().stats().sent.bytes));
    }
}
