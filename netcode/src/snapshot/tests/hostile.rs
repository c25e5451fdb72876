//! Snapshots that no honest server writes.

use super::arbitrary::{churn, schema};
use super::rig::{MOVER, PICKUP, Path, Rig, TICK_RATE_HZ, arena};
use crate::base::{EntityId, Rng, Tick};
use crate::snapshot::{Candidate, DecodeError, Decoder, Label, Options};

#[test]
fn damaged_snapshots_never_panic() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..60 {
        let mut rng = Rng::seeded(seed);
        let mut rig = Rig::new(schema(&mut rng), 32, seed);
        rig.budget_bytes = 60 << (seed % 4);
        rig.set_link(Path { delay_ticks: seed % 3, ..Path::default() });
        if seed % 8 == 7 {
            rig.share_records();
        }
        let mut victim = Decoder::new(rig.schema.clone(), TICK_RATE_HZ, 32);
        for tick in 0..100 {
            rig.run(1, |rig| churn(rig, &[0, 1, 2, 3, 50, 51], 4));
            let mut bytes = rig.last_snapshot.clone();
            if tick > seed {
                let at = rng.below(bytes.len() as u64) as usize;
                match rng.below(3) {
                    0 => bytes.truncate(at),
                    1 => bytes[at] ^= 1 << rng.below(8),
                    _ => rng.fill(&mut bytes[at..]),
                }
                *if victim.decode(&bytes).is_ok() { &mut accepted } else { &mut refused } += 1;
            }
            victim.decode(&rig.last_snapshot).ok();
        }
    }
    assert!(accepted > 20 && refused > 1000, "{accepted} accepted and {refused} refused");
}

#[test]
fn a_malformed_snapshot_changes_nothing() {
    let mut rig = arena(128);
    rig.spawn_many(0..8, MOVER);
    rig.run(10, Rig::scatter);
    rig.up.loss = 1.0;
    rig.run(5, Rig::scatter);
    let delayed = rig.write();
    rig.now = rig.now + 1;
    rig.encoder.acknowledge(&rig.history, rig.decoder.acks().unwrap());

    // This one names a newer baseline than the delayed one, which must stay readable.
    let padded = [rig.write(), vec![0; 9]].concat();
    let before = (rig.view(), rig.decoder.acks());
    assert_eq!(rig.decoder.decode(&padded), Err(DecodeError::Malformed));
    assert_eq!((rig.view(), rig.decoder.acks()), before);
    assert_eq!(rig.decoder.decode(&delayed), Ok(rig.now - 1));
    rig.now = rig.now + 1;
    rig.settle(1);
}

#[test]
fn a_snapshot_against_a_baseline_that_the_client_lacks_says_so() {
    let mut rig = arena(128);
    rig.run(5, |_| {});
    let mut stranger = Decoder::new(rig.schema.clone(), TICK_RATE_HZ, 128);
    assert_eq!(stranger.decode(&rig.last_snapshot), Err(DecodeError::MissingBaseline));
}

#[test]
fn a_server_cannot_fill_a_client_with_entities() {
    // Each encoder stays within the limit, but never tells of the entities of the one before.
    let mut victim = arena(8).decoder;
    let results = [0, 1].map(|round| {
        let mut rig = arena(8);
        let label = Label { tick: Tick(round.into()), clock: 0, baseline: None };
        rig.history.begin(label.tick);
        let ids = (0..120_000).map(|index| EntityId::new(round * 120_000 + index, 0));
        let candidates: Vec<_> = ids.map(Candidate::new).collect();
        candidates.iter().for_each(|candidate| rig.history.set(candidate.id, PICKUP, &[0]));
        let mut bytes = Vec::new();
        let encoded = rig.encoder.encode_with(
            &rig.history,
            &candidates,
            Options::labelled(label),
            &mut bytes,
        );
        (victim.decode_labelled(&bytes, label), victim.entities().len() + encoded.deferred)
    });
    assert_eq!(results, [(Ok(Tick(0)), 120_000), (Err(DecodeError::Malformed), 120_000)]);
}

#[test]
fn a_malformed_snapshot_late_in_a_match_changes_nothing_either() {
    let mut rig = arena(128);
    rig.spawn_many(0..60, MOVER);
    for ticks in [5, 40, 300, 333] {
        rig.run(ticks, Rig::scatter);
        rig.scatter();
        let sound = rig.write();
        assert_eq!(
            rig.decoder.decode(&[&sound[..], &[0; 9]].concat()),
            Err(DecodeError::Malformed)
        );
        assert_eq!(rig.decoder.decode(&sound), Ok(rig.now));
        assert_eq!(rig.view(), rig.picture());
        rig.now = rig.now + 1;
    }
}
