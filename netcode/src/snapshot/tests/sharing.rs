//! Records that are coded once for many clients, with a published model.

use super::rig::{AMMO, MOVER, Path, Rig, TICK_RATE_HZ, arena};
use crate::base::{Rng, Tick};
use crate::schema::Audience;
use crate::snapshot::*;
use std::collections::VecDeque;

/// A further client of a rig's history, which owns the entity at one index.
struct Guest {
    own: u32,
    encoder: Encoder,
    decoder: Decoder,
    acks: VecDeque<Acks>,
    round_trip_ticks: usize,
    rng: Rng,
    sent: Vec<Vec<u8>>,
    is_shared: bool,
}

impl Guest {
    fn new(rig: &Rig, own: u32) -> Self {
        Self {
            own,
            encoder: Encoder::new(&rig.history),
            decoder: Decoder::new(rig.schema.clone(), TICK_RATE_HZ, 128),
            acks: VecDeque::new(),
            round_trip_ticks: own as usize * 2,
            rng: Rng::seeded(own.into()),
            sent: Vec::new(),
            is_shared: false,
        }
    }

    /// Is sent the rig's last tick over a lossy link, and checks what it decodes.
    fn follow(&mut self, rig: &Rig, teaches: bool) {
        let access = |index| if index == self.own { Audience::Owner } else { Audience::Everyone };
        let as_seen = |(&index, thing): (_, &super::rig::Thing)| Candidate {
            access: access(index),
            ..thing.candidate
        };
        let (candidates, mut bytes): (Vec<_>, _) =
            (rig.things.iter().map(as_seen).collect(), Vec::new());
        let options = Options {
            publisher: rig.publisher.as_ref(),
            teaches,
            ..Options::within(Budget::of(1100))
        };
        self.is_shared =
            self.encoder.encode_with(&rig.history, &candidates, options, &mut bytes).is_shared;
        if self.rng.fraction() > 0.1 {
            self.decoder.decode(&bytes).unwrap();
            assert_eq!(self.decoder.entities().len(), rig.things.len());
            for (seen, (&index, thing)) in self.decoder.entities().zip(&rig.things) {
                let mut words = thing.words.clone();
                words[AMMO] *= u32::from(index == self.own);
                assert_eq!((seen.id, seen.words), (thing.candidate.id, &words[..]));
            }
        }
        self.acks.extend(self.decoder.acks());
        while self.acks.len() > self.round_trip_ticks {
            self.encoder.acknowledge(&rig.history, self.acks.pop_front().unwrap());
        }
        self.sent.push(bytes);
    }
}

fn full_server() -> Rig {
    let mut rig = arena(128);
    rig.share_records();
    rig.spawn_many(0..30, MOVER);
    rig
}

/// Moves everything by up to `stride`, and now and then replaces something.
fn wander(rig: &mut Rig, stride: u64) {
    if rig.rng.below(8) == 0 {
        let index = 12 + rig.rng.below(18) as u32;
        rig.spawn(index, MOVER);
    }
    for thing in rig.things.values_mut() {
        for word in &mut thing.words[..AMMO] {
            *word = (*word + rig.rng.below(stride) as u32) % (1 << 23);
        }
    }
}

fn play(rig: &mut Rig, guests: &mut [Guest], ticks: u64, mut change: impl FnMut(&mut Rig)) {
    for _ in 0..ticks {
        rig.run(1, &mut change);
        let teacher = rig.now.0 as usize % guests.len();
        guests.iter_mut().enumerate().for_each(|(at, guest)| guest.follow(rig, at == teacher));
    }
}

#[test]
fn a_copied_record_is_what_coding_it_again_gives_whatever_the_round_trips() {
    let sent = |is_profiled: bool| {
        let mut rig = full_server();
        let mut guests: Vec<_> = (0..12).map(|own| Guest::new(&rig, own)).collect();
        // Profiling codes each record anew.
        guests
            .iter_mut()
            .filter(|_| is_profiled)
            .for_each(|guest| _ = guest.encoder.start_profiling());
        play(&mut rig, &mut guests, 400, |rig| wander(rig, 20));
        assert!(guests.iter().all(|guest| guest.is_shared));
        guests.into_iter().map(|guest| guest.sent).collect::<Vec<_>>()
    };
    assert!(sent(false) == sent(true));
}

#[test]
fn the_secrets_of_the_clients_that_teach_leave_no_trace_in_the_bytes_of_another() {
    let sent = |ammo: fn(Tick) -> u32| {
        let mut rig = full_server();
        let mut guests: Vec<_> = (0..4).map(|own| Guest::new(&rig, own)).collect();
        play(&mut rig, &mut guests, 700, |rig| {
            // The secrets go on changing while all else rests for longer than the history.
            if !(300..500).contains(&rig.now.0) {
                wander(rig, 20);
            }
            // What a teacher owns is then on offer as the template of a newcomer.
            if rig.now.0 % 10 == 0 && rig.now.0 < 300 {
                for index in [1, 11] {
                    rig.spawn(index, MOVER);
                    rig.thing(index).words[..AMMO].fill(70_001);
                }
            }
            let ammo = ammo(rig.now);
            (1..30).for_each(|index| rig.thing(index).words[AMMO] = ammo);
        });
        assert!(guests[0].is_shared);
        [0, 1].map(|at| guests[at].sent.clone())
    };
    let ([bystander, owner], [same, other]) = (sent(|_| 0), sent(|now| now.0 as u32 % 999));
    assert!(bystander == same && owner != other);
}

#[test]
fn a_published_model_follows_a_game_that_changes_and_stays_small_for_those_who_join() {
    let mut rig = full_server();
    rig.set_link(Path { delay_ticks: 2, loss: 0.2, ..Path::default() });
    let mut guests = vec![Guest::new(&rig, 0)];
    for round in 0..40 {
        play(&mut rig, &mut guests, 600, |rig| wander(rig, [2, 3000, 9, 1 << 14, 100][round % 5]));
        guests[0].sent.clear();
    }
    assert!(rig.publisher.as_ref().unwrap().versions[0].chunks.start > 0, "it never restarted");
    guests.push(Guest::new(&rig, 1));
    play(&mut rig, &mut guests, 150, |rig| wander(rig, 100));
    assert!(rig.last_encoded.is_shared && guests.iter().all(|guest| guest.is_shared));
}

#[test]
fn shared_records_take_little_more_than_an_own_model_would() {
    let bytes = |is_shared: bool| {
        let mut rig = full_server();
        rig.publisher.take_if(|_| !is_shared);
        let mut guests = [Guest::new(&rig, 1)];
        play(&mut rig, &mut guests, 1000, |rig| wander(rig, 20));
        guests[0].sent.concat().len() as f32
    };
    let ratio = bytes(true) / bytes(false);
    assert!(ratio < 1.05, "{ratio}");
}
