//! Entities that come and go.

use super::rig::{MOVER, PICKUP, Path, arena};
use crate::snapshot::Removal;

#[test]
fn short_lived_projectiles_leave_no_ghosts_under_loss() {
    let mut rig = arena(128);
    rig.set_link(Path { delay_ticks: 5, loss: 0.3, ..Path::default() });
    let mut deaths = Vec::new();
    rig.run(600, |rig| {
        let index = rig.now.0 as u32 % 50;
        rig.spawn(index, MOVER);
        deaths.push((rig.now + 1 + rig.rng.below(3), index));
        let now = rig.now;
        deaths.extract_if(.., |(when, _)| *when <= now).for_each(|(_, index)| rig.destroy(index));
        rig.scatter();
        assert!(rig.view().len() <= 3);
    });
    (0..50).for_each(|index| rig.destroy(index));
    rig.settle(1);
    assert!(rig.removals.len() > 400);
}

#[test]
fn an_entity_that_comes_and_goes_between_learned_snapshots_is_removed() {
    let mut rig = arena(128);
    rig.settle(5);
    rig.up.loss = 1.0;
    let rocket = rig.spawn(3, MOVER);
    rig.step();
    rig.destroy(3);
    rig.down.loss = 1.0;
    rig.run(300, |_| {});
    assert!(rig.decoder.get(rocket).is_some());
    rig.settle(1);
    assert_eq!(rig.removals, [(rocket, Removal::Destroyed)]);
}

#[test]
fn an_index_reused_in_a_lost_snapshot_is_a_removal_and_a_fresh_entity() {
    for kind in [MOVER, PICKUP] {
        let mut rig = arena(128);
        let old = rig.spawn(0, MOVER);
        rig.run(10, |rig| rig.scatter());
        let new = rig.spawn(0, kind);
        rig.down.loss = 1.0;
        rig.step();
        rig.settle(1);
        assert_eq!(rig.removals, [(old, Removal::Destroyed)]);
        assert_eq!(rig.decoder.get(old), None);
        assert!(rig.decoder.get(new).unwrap().words.iter().all(|&word| word == 0));
    }
}

#[test]
fn flickering_relevance_ends_with_the_right_set() {
    let mut rig = arena(128);
    rig.set_link(Path { delay_ticks: 6, jitter_ticks: 2, loss: 0.3, duplicates: 0.0 });
    rig.spawn_many(0..20, MOVER);
    rig.spawn_many(20..40, PICKUP);
    rig.run(500, |rig| {
        let now = rig.now.0;
        for (&index, thing) in &mut rig.things {
            thing.is_relevant ^= now.is_multiple_of(1 + u64::from(index) % 5);
        }
        rig.scatter();
    });
    rig.settle(1);
    assert!(rig.removals.len() > 1000);
    assert!(rig.removals.iter().all(|(_, removal)| *removal == Removal::LeftView));
}

#[test]
fn an_entity_that_is_never_relevant_leaves_no_trace_in_the_bytes() {
    let [mut rig, mut twin] = [arena(128), arena(128)];
    for rig in [&mut rig, &mut twin] {
        rig.spawn(5, PICKUP);
    }
    for tick in 0..30 {
        rig.spawn(tick % 4, MOVER);
        rig.thing(tick % 4).is_relevant = false;
        rig.step();
        twin.step();
        assert_eq!(rig.last_snapshot, twin.last_snapshot);
    }
}

#[test]
fn an_entity_that_returns_is_coded_against_its_last_known_state() {
    let mut rig = arena(128);
    rig.spawn_many(0..30, MOVER);
    rig.run(1, |rig| rig.scatter());
    let first_sight = rig.last_snapshot.len();
    for is_relevant in [false, true, false, true, false, true] {
        rig.run(5, |_| {});
        rig.run(1, |rig| rig.things.values_mut().for_each(|thing| thing.is_relevant = is_relevant));
    }
    assert!(rig.last_snapshot.len() * 8 < first_sight, "{} bytes", rig.last_snapshot.len());
}
