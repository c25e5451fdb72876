//! The history answers as a full copy of each tick would.

use super::arbitrary::{churn, schema};
use super::rig::Rig;
use crate::base::{Rng, Tick};
use std::collections::BTreeMap;

#[test]
fn every_tick_within_the_depth_reads_as_it_was_written() {
    const DEPTH: u64 = 12;
    for seed in 0..10 {
        let mut rig = Rig::new(schema(&mut Rng::seeded(seed)), DEPTH, seed);
        let mut copies = BTreeMap::new();
        for _ in 0..150 {
            rig.now = rig.now + 1 + rig.rng.below(3);
            churn(&mut rig, &[0, 1, 2, 5, 9], 3);
            rig.write();
            copies.insert(rig.now, rig.things.clone());
            for (tick, index) in (0..20).flat_map(|age| (0..11).map(move |index| (age, index))) {
                let tick = rig.now + 1 - tick;
                let is_held = (rig.now - DEPTH..=rig.now).contains(&tick);
                let copy = copies.range(..=tick).next_back().filter(|_| is_held);
                let thing = copy.and_then(|(_, things)| things.get(&index));
                let expected =
                    thing.map(|thing| (thing.candidate.id, thing.kind, &thing.words[..]));
                assert_eq!(rig.history.at_index(index, tick), expected);
            }
        }
        rig.history.clear();
        rig.history.begin(Tick(3));
        assert_eq!((rig.history.oldest(), rig.history.at_index(0, Tick(3))), (Tick(3), None));
    }
}
