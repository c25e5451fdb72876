//! Plays random matches, and checks in every frame what each client draws and what its shots hit.
//!
//! `FRAGWIRE_ORACLE_SEEDS` names the seeds, as `10000` or `500..501`.

mod eye;
mod ledger;
mod script;
mod shots;
mod stage;
mod zoo;

use std::panic::{AssertUnwindSafe, catch_unwind};

const QUICK_SEEDS: u64 = 150;
/// Each meets a rare case, such as a long wait's last effect, a pause after a stall, a pause that is over
/// before it is drawn, a server that froze, or a body that is lost in a snapshot which overtakes the prediction.
const RARE_SEEDS: &[u64] = &[
    256, 499, 512, 595, 953, 1291, 1524, 1798, 2599, 2850, 2853, 2959, 3103, 3485, 3615, 5455,
    5800, 7477, 7626, 7863, 8595, 8754, 9474, 9972,
];

fn seeds() -> Vec<u64> {
    let Ok(text) = std::env::var("FRAGWIRE_ORACLE_SEEDS") else {
        return (0..QUICK_SEEDS).chain(RARE_SEEDS.iter().copied()).collect();
    };
    let number = |text: &str| text.parse().expect("FRAGWIRE_ORACLE_SEEDS is `N` or `FIRST..END`");
    text.split_once("..").map_or_else(|| 0..number(&text), |(a, b)| number(a)..number(b)).collect()
}

#[test]
fn every_frame_is_continuous_and_every_shot_meets_what_was_drawn() {
    let (mut tally, mut failures) = (stage::Tally::default(), Vec::new());
    for seed in seeds() {
        let result = catch_unwind(AssertUnwindSafe(|| stage::Stage::new(seed).play(&mut tally)));
        if let Err(fault) = result.unwrap_or_else(|_| Err("a panic".into())) {
            println!("seed {seed}: {fault}");
            failures.push(seed);
        }
    }
    println!("{tally:?}");
    assert_eq!(failures, [0; 0], "these seeds fail");
    // The checks excuse some frames and shots, and must not come to excuse them all.
    let runs = seeds().len() as u64;
    assert!(runs < 100 || tally.strides > 10_000 * runs && tally.exact_rewinds > 100 * runs);
    assert!(runs < 100 || tally.exact_shared_rewinds > runs && tally.large_states > runs);
}
