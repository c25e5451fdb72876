//! Both sides keep the same baseline, whatever the link does.

use super::rig::{AMMO, MOVER, PICKUP, Path, Rig, arena};
use crate::base::Tick;
use crate::schema::Audience;
use crate::snapshot::{Acks, DecodeError};

#[test]
fn a_long_still_entity_changes_at_once_across_every_counters_wrap() {
    let mut rig = arena(128);
    rig.now = Tick((1 << 32) - 2500);
    rig.set_link(Path { delay_ticks: 2, ..Path::default() });
    let pickup = rig.spawn(0, PICKUP);
    for still_ticks in [2499, 4096, 33_000] {
        rig.run(still_ticks, |_| {});
        rig.thing(0).words[0] += 1;
        let changed_at = rig.now;
        rig.run(3, |_| {});
        let seen = rig.decoder.get(pickup).unwrap();
        assert_eq!((seen.words, seen.as_of), (&rig.things[&0].words[..], changed_at));
    }
}

#[test]
fn every_state_is_exact_through_loss_reordering_and_duplicates() {
    let mut rig = arena(128);
    rig.set_link(Path { delay_ticks: 7, jitter_ticks: 2, loss: 0.2, duplicates: 0.2 });
    rig.spawn_many(0..16, MOVER);
    rig.run(1000, Rig::scatter);
    assert!(rig.decoded > 600, "{} were decoded", rig.decoded);
    assert!(rig.now.since(rig.encoder.baseline().unwrap()) < 30);
}

#[test]
fn play_resumes_after_a_blackout_longer_than_the_history_in_any_direction() {
    for (down_loss, up_loss) in [(1.0, 0.0), (0.0, 1.0), (1.0, 1.0)] {
        for blackout_ticks in [40, 4096] {
            let mut rig = arena(32);
            rig.set_link(Path { delay_ticks: 4, ..Path::default() });
            rig.spawn_many(0..4, MOVER);
            rig.run(50, Rig::scatter);
            (rig.down.loss, rig.up.loss) = (down_loss, up_loss);
            rig.destroy(1);
            rig.run(blackout_ticks, Rig::scatter);
            (rig.down.loss, rig.up.loss) = (0.0, 0.0);
            rig.run(20, Rig::scatter);
            assert_eq!((rig.worst_age(), rig.view().len()), (5, 3));
            assert_eq!(rig.now.since(rig.encoder.baseline().unwrap()), 9);
        }
    }
}

#[test]
fn a_round_trip_longer_than_the_history_still_plays() {
    let mut rig = arena(16);
    rig.set_link(Path { delay_ticks: 20, ..Path::default() });
    rig.spawn_many(0..8, MOVER);
    rig.run(300, |rig| {
        rig.scatter();
        rig.spawn(8 + rig.now.0 as u32 % 5, PICKUP);
    });
    assert_eq!((rig.encoder.baseline(), rig.decoded, rig.worst_age()), (None, 280, 21));
    rig.settle(3);
}

#[test]
fn a_value_that_changes_back_between_learned_snapshots_heals() {
    let mut rig = arena(128);
    let pickup = rig.spawn(0, PICKUP);
    rig.settle(5);
    rig.up.loss = 1.0;
    rig.run(1, |rig| rig.thing(0).words[0] = 9);
    assert_eq!(rig.decoder.get(pickup).unwrap().words, [9]);
    rig.run(1, |rig| rig.thing(0).words[0] = 0);
    assert_eq!(rig.decoder.get(pickup).unwrap().words, [0]);
}

#[test]
fn a_secret_field_follows_access_and_its_changes_leave_no_trace() {
    let [mut rig, mut twin] = [arena(128), arena(128)];
    let player = rig.spawn(0, MOVER);
    twin.spawn(0, MOVER);
    for ammo in 1..20 {
        rig.run(1, |rig| rig.thing(0).words[AMMO] = ammo);
        twin.step();
        assert_eq!(rig.last_snapshot, twin.last_snapshot);
    }
    for (access, ammo) in [(Audience::Owner, 19), (Audience::Group, 0)] {
        rig.run(1, |rig| rig.thing(0).candidate.access = access);
        assert_eq!(rig.decoder.get(player).unwrap().words[AMMO], ammo);
    }
}

#[test]
fn acks_from_the_future_the_past_or_for_unsent_ticks_are_ignored() {
    let mut rig = arena(16);
    rig.spawn_many(0..4, MOVER);
    rig.up.loss = 1.0;
    rig.run(40, |rig| rig.now = rig.now + 1);
    for newest in [0, 21, 78, 80, 200, u64::MAX] {
        rig.encoder.acknowledge(&rig.history, Acks::new(Tick(newest), 0));
    }
    assert_eq!(rig.encoder.baseline(), None);
    rig.settle(3);
}

#[test]
fn a_tick_has_one_snapshot_and_a_second_copy_is_stale() {
    let mut rig = arena(16);
    rig.spawn(0, MOVER);
    let first = rig.write();
    assert!(rig.write().is_empty());
    assert_eq!(rig.decoder.decode(&first), Ok(rig.now));
    assert_eq!(rig.decoder.decode(&first), Err(DecodeError::Stale));
}

#[test]
fn a_still_world_costs_little_more_than_the_header() {
    let mut rig = arena(128);
    rig.spawn_many(0..1000, PICKUP);
    rig.set_link(Path { delay_ticks: 3, ..Path::default() });
    rig.run(300, |_| {});
    assert_eq!((rig.view().len(), rig.worst_age()), (1000, 4));
    assert!(rig.last_snapshot.len() <= 4, "{} bytes", rig.last_snapshot.len());
}
