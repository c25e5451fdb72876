//! Snapshots of several datagrams.

use super::rig::{MOVER, PICKUP, Path, Rig, arena};
use crate::schema::{Encoding, Field, Kind, Schema};
use crate::snapshot::DecodeError;

/// Its news takes a little over three datagrams of 1,100 bytes.
fn crowd() -> Rig {
    let mut rig = arena(128);
    rig.datagrams = 8;
    rig.spawn_many(0..680, MOVER);
    rig.spawn_many(680..700, PICKUP);
    rig.thing(300).candidate.required = true;
    for index in [10, 590] {
        rig.thing(index).candidate.bundle = Some(0);
    }
    rig.run(30, Rig::scatter);
    rig
}

#[test]
fn a_crowd_that_fills_several_datagrams_is_whole_in_every_snapshot() {
    let mut rig = crowd();
    rig.run(100, |rig| {
        assert_eq!((rig.last_encoded.deferred, rig.worst_age(), rig.view().len()), (0, 1, 700));
        assert_eq!(rig.last_encoded.datagrams(&rig.last_snapshot).count(), 4);
        rig.scatter();
    });
}

#[test]
fn each_datagram_decodes_alone_and_has_what_is_required() {
    let mut times_current = vec![0; 700];
    for kept in 0..4 {
        let mut rig = crowd();
        rig.scatter();
        let (bytes, tick) = (rig.write(), rig.now);
        let datagram = rig.last_encoded.datagrams(&bytes).nth(kept).unwrap();
        assert_eq!(rig.decoder.decode(datagram), Ok(tick));
        assert_eq!(rig.decoder.decode(datagram), Err(DecodeError::Stale));
        let picture = rig.picture();
        rig.now = rig.now + 1;
        let next = rig.write();
        assert_eq!(rig.decoder.conclude_before(&next), Some(tick));

        let is_current: Vec<_> = rig.decoder.entities().map(|seen| seen.as_of == tick).collect();
        assert!(is_current[300] && is_current[10] == is_current[590]);
        for seen in rig.decoder.entities().filter(|seen| seen.as_of == tick) {
            assert_eq!(seen.words, picture[&seen.id].1);
            times_current[seen.id.index() as usize] += 1;
        }
    }
    assert_eq!(times_current.remove(300), 4);
    assert!(times_current.iter().all(|&times| times == 1));
}

#[test]
fn a_lossy_link_gets_few_enough_datagrams_for_the_baseline_to_follow() {
    let mut rig = crowd();
    rig.spawn_many(700..1400, MOVER);
    rig.set_link(Path { delay_ticks: 3, loss: 0.3, ..Path::default() });
    rig.run(200, Rig::scatter);
    let (decoded, incomplete) = (rig.decoded, rig.incomplete);
    rig.run(400, |rig| {
        assert!(rig.now.since(rig.encoder.baseline().unwrap()) < 40 && rig.worst_age() < 40);
        rig.scatter();
    });
    let share = (rig.incomplete - incomplete) as f32 / (rig.decoded - decoded) as f32;
    assert!((0.55..0.72).contains(&share), "{share} of the snapshots lacked a datagram");
    rig.settle(60);
}

#[test]
fn a_large_entity_gets_past_moving_players_and_a_short_last_datagram() {
    let word = |at| Field::new(format!("word{at}"), Encoding::Int { bits: 32, signed: false });
    let kinds = [("Player", 2), ("Wall", 75)]
        .map(|(name, len)| Kind::new(name, (0..len).map(word).collect()));
    let mut rig = Rig::new(Schema::new(kinds.into()).unwrap(), 128, 1);
    (rig.datagrams, rig.shortfall_bytes) = (2, 900);
    rig.spawn_many(0..300, 0);
    rig.things.values_mut().for_each(|thing| thing.candidate.is_controlled = true);
    let wall = rig.spawn(300, 1);
    rig.run(60, |rig| {
        rig.things.values_mut().for_each(|it| it.words.fill_with(|| rig.rng.next_u64() as u32));
    });
    assert!(rig.decoder.get(wall).is_some() && rig.worst_age() < 8, "{}", rig.worst_age());
}

#[test]
fn news_that_is_heavy_but_small_takes_one_datagram_up_to_a_snapshots_weight() {
    // Each weighs 200, as a set of components that are mostly absent does.
    for (count, datagrams, is_deferring) in [(1310, 1, false), (1311, 4, true)] {
        let word = |at| Field::new(format!("word{at}"), Encoding::Int { bits: 32, signed: false });
        let kind = Kind::new("Components", (0..192).map(word).collect());
        let mut rig = Rig::new(Schema::new(vec![kind]).unwrap(), 128, 1);
        rig.datagrams = 4;
        rig.spawn_many(0..count, 0);
        rig.run(80, |rig| rig.things.values_mut().for_each(|it| it.words[0] += 1));
        let sent = rig.last_encoded;
        assert_eq!((sent.count, sent.deferred > 0), (datagrams, is_deferring));
    }
}
