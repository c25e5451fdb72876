//! Worlds that do not fit in a snapshot.

use super::rig::{MOVER, PICKUP, Path, Rig, arena};
use crate::schema::{Encoding, Field, Kind, Schema};

fn crowd(movers: u32, budget_bytes: usize) -> Rig {
    let mut rig = arena(128);
    rig.budget_bytes = budget_bytes;
    rig.spawn_many(0..movers, MOVER);
    rig
}

#[test]
fn a_crowd_arrives_in_turns_although_snapshots_bunch_and_acks_are_lost() {
    let mut rig = crowd(200, 130);
    rig.down = Path { delay_ticks: 5, jitter_ticks: 1, ..Path::default() };
    rig.up = Path { delay_ticks: 5, loss: 0.3, ..Path::default() };
    rig.run(100, Rig::scatter);
    rig.run(200, |rig| {
        assert!((175..=185).contains(&rig.last_encoded.deferred), "{:?}", rig.last_encoded);
        assert_eq!(rig.view().len(), 200);
        assert!(rig.worst_age() < 20);
        rig.scatter();
    });
    assert_eq!(rig.removals, []);
}

#[test]
fn a_deferred_entity_is_told_apart_from_a_still_one() {
    let mut rig = crowd(50, 80);
    let pickup = rig.spawn(50, PICKUP);
    rig.run(50, Rig::scatter);
    let behind = rig.decoder.entities().filter(|seen| seen.as_of < rig.now - 1).count();
    assert!(behind > 30 && behind == rig.last_encoded.deferred);
    assert_eq!(rig.decoder.get(pickup).unwrap().as_of, rig.now - 1);
}

#[test]
fn a_change_that_was_lost_waits_only_one_more_turn() {
    let ticks_to_arrive = |lost_snapshot| {
        let mut rig = crowd(200, 130);
        let pickup = rig.spawn(200, PICKUP);
        rig.run(100, Rig::scatter);
        rig.thing(200).words[0] = 1;
        (1..100).find(|&tick| {
            rig.down.loss = f64::from(Some(tick) == lost_snapshot);
            rig.run(1, Rig::scatter);
            rig.decoder.get(pickup).unwrap().words == [1]
        })
    };
    let turn = ticks_to_arrive(None).unwrap();
    let after_loss = ticks_to_arrive(Some(turn)).unwrap();
    assert!((turn + 1..=2 * turn + 2).contains(&after_loss), "{turn} ticks, then {after_loss}");
}

#[test]
fn a_required_entity_is_in_every_snapshot_and_priority_shares_out_the_rest() {
    let mut rig = crowd(100, 60);
    rig.thing(99).candidate.required = true;
    rig.thing(40).candidate.priority = 4.0;
    let mut updates = [0u32; 100];
    for _ in 0..400 {
        rig.run(1, Rig::scatter);
        for seen in rig.decoder.entities().filter(|seen| seen.as_of == rig.now - 1) {
            updates[seen.id.index() as usize] += 1;
        }
    }
    assert_eq!(updates[99], 400);
    assert!((3 * updates[41]..5 * updates[41]).contains(&updates[40]), "{updates:?}");
    assert!(updates.iter().all(|&count| count > 15), "{updates:?}");
}

#[test]
fn bundles_arrive_and_leave_whole() {
    let mut rig = crowd(90, 70);
    rig.set_link(Path { delay_ticks: 3, loss: 0.2, ..Path::default() });
    (0..90).for_each(|index| rig.thing(index).candidate.bundle = Some(index % 30));
    rig.run(300, |rig| {
        rig.scatter();
        let is_relevant = rig.now.0 % 100 < 60;
        rig.things.values_mut().for_each(|thing| thing.is_relevant = is_relevant);
        let mut ticks = [None; 90];
        rig.decoder.entities().for_each(|seen| ticks[seen.id.index() as usize] = Some(seen.as_of));
        assert!(ticks[..30] == ticks[30..60] && ticks[..30] == ticks[60..]);
    });
    assert_eq!(rig.removals.len(), 270);
}

#[test]
fn a_large_entity_fits_however_wrong_the_model_is_and_says_when_it_cannot() {
    let word = Encoding::Int { bits: 32, signed: false };
    let fields = (0..190).map(|at| Field::new(format!("word{at}"), word)).collect();
    let mut rig = Rig::new(Schema::new(vec![Kind::new("Wall", fields)]).unwrap(), 128, 1);
    rig.spawn(0, 0);
    rig.run(300, |rig| rig.thing(0).words[0] ^= 1);
    rig.things.get_mut(&0).unwrap().words.fill_with(|| rig.rng.next_u64() as u32);

    rig.budget_bytes = 500;
    rig.step();
    assert!(rig.last_encoded.is_blocked && rig.worst_age() == 2);
    rig.budget_bytes = 790;
    rig.settle(1);
    assert!(!rig.last_encoded.is_blocked);
}
