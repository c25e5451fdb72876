//! Each channel against itself and against the other.

use super::*;
use crate::base::Rng;
use crate::session::TrafficStats;

const STEP: Duration = Duration::from_millis(2);
const PAIRS: [[fn() -> Reliable; 2]; 4] = [
    [Reliable::default, Reliable::default],
    [Reliable::default, Reliable::compact],
    [Reliable::compact, Reliable::default],
    [Reliable::compact, Reliable::compact],
];

/// Streams `pieces` each way through loss, copies and reordering, checks what arrives, and returns
/// every packet that was sent.
fn exchange(ends: [fn() -> Reliable; 2], seed: u64, pieces: usize, longest: u64) -> Vec<Vec<u8>> {
    let (mut ends, mut rng, mut now) = (ends.map(|end| end()), Rng::seeded(seed), Time::ZERO);
    let (mut sent, mut arrived) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    let (mut left, mut in_flight, mut packets) = ([pieces; 2], Vec::new(), Vec::new());
    let stats = &mut TrafficStats::default();
    while left != [0, 0] || ends.iter().any(Reliable::is_pending) {
        now += STEP;
        assert!(now < Time::ZERO + STEP * 100 * pieces as u32, "the stream is stuck");
        for (side, end) in ends.iter_mut().enumerate() {
            if left[side] > 0 && end.unsent_bytes() == 0 {
                let piece = Vec::from_iter((0..=rng.below(longest)).map(|_| rng.below(256) as u8));
                end.queue(&piece);
                sent[side].extend(piece);
                left[side] -= 1;
            }
            let mut packet = Vec::new();
            let writer = &mut FrameWriter { bytes: &mut packet, limit: 1150, stats };
            end.write_data(now, 20 * STEP, writer);
            end.write_ack(writer);
            for _ in 0..[0, 1, 1, 1, 1, 2][rng.below(6) as usize] {
                in_flight.push((now + STEP * rng.below(15) as u32, 1 - side, packet.clone()));
            }
            packets.push(packet);
        }
        for (_, side, packet) in in_flight.extract_if(.., |(due, ..)| *due <= now) {
            let mut rest = &packet[..];
            while let Some(Frame::Reliable(frame)) = Frame::read(&mut rest, stats) {
                ends[side].receive(now, frame, true, &mut arrived[1 - side]).unwrap();
            }
        }
    }
    assert!(arrived == sent);
    packets
}

#[test]
fn the_compact_channel_writes_the_very_bytes_that_laminar_does() {
    for seed in 0..5 {
        let [laminar, others @ ..] = PAIRS.map(|pair| exchange(pair, seed, 300, 3000));
        assert!(others.iter().all(|packets| *packets == laminar), "seed {seed}");
    }
}

#[test]
fn each_channel_keeps_the_others_order_past_the_wrap_of_its_numbers() {
    PAIRS[1..].iter().for_each(|&pair| _ = exchange(pair, 7, 70_000, 1));
}
