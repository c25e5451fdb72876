//! Decoding undoes encoding, whatever the schema, the world, the link and the budget.

use super::rig::{Path, Rig};
use crate::base::{EntityId, Rng, Tick};
use crate::schema::{Audience, Encoding, Field, Hint, Kind, Schema};

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.below(options.len() as u64) as usize]
}

pub fn schema(rng: &mut Rng) -> Schema {
    let kinds = (0..1 + rng.below(4)).map(|kind| {
        let count = pick(rng, &[0, 1, 3, 8, 20, 70]);
        let fields = (0..count).map(|at| field(rng, at, count)).collect();
        Kind::new(format!("kind{kind}"), fields)
    });
    Schema::new(kinds.collect()).unwrap()
}

fn field(rng: &mut Rng, at: u64, count: u64) -> Field {
    let encoding = match rng.below(5) {
        0 => Encoding::Int { bits: 1 + rng.below(32) as u8, signed: rng.below(2) == 0 },
        1 => Encoding::Choice { count: 1 + rng.below(300) as u32 },
        2 => Encoding::Quantised { step: 0.01, min: -50_000, max: 1 << rng.below(30) },
        3 => Encoding::Angle { bits: 1 + rng.below(24) as u8 },
        _ => Encoding::Float,
    };
    let mut field = Field::new(format!("field{at}"), encoding);
    let secret = pick(rng, &[Audience::Group, Audience::Owner, Audience::Server]);
    field.audience = pick(rng, &[Audience::Everyone, Audience::Everyone, secret]);
    let rate = rng.below(count) as u16;
    field.hint = match rng.below(6) {
        0 | 1 if u64::from(rate) != at => Hint::Follows { rate },
        2 => pick(rng, &[Hint::Timestamp, Hint::SampleTime]),
        3 => Hint::AngleGrid {
            turn: pick(rng, &[360.0, 6.3, 0.0, f32::NAN]),
            steps: pick(rng, &[0, 360, 2880, u32::MAX]),
        },
        _ => Hint::None,
    };
    field
}

/// A value that drifts, jumps, flips back, or is one of the floats that break arithmetic.
fn next_word(rng: &mut Rng, encoding: Encoding, word: u32, now: Tick) -> u32 {
    let odd = [f32::NAN, f32::INFINITY, -0.0, f32::MAX, f32::MIN, 1e-42, 16_777_216.0, -3e9];
    let word = match (rng.below(8), encoding) {
        (0, _) => rng.next_u64() as u32,
        (1, _) => 0,
        (2, _) => word ^ 1,
        (3, Encoding::Float) => pick(rng, &odd).to_bits(),
        (3, _) => now.0 as u32,
        (4, Encoding::Float) => (rng.below(2000) as f32 - 1000.0).to_bits(),
        (5, Encoding::Float) => (rng.below(2000) as f32 * 0.125).to_bits(),
        (_, Encoding::Float) => (f32::from_bits(word) + 1.3).to_bits(),
        _ => word.wrapping_add(7),
    };
    word & u32::MAX >> (32 - encoding.bits())
}

/// Changes the world at random in `changes` places among `indices`.
pub fn churn(rig: &mut Rig, indices: &[u32], changes: u64) {
    for _ in 0..changes {
        let (index, action) = (pick(&mut rig.rng, indices), rig.rng.below(30));
        let (rng, kinds) = (&mut rig.rng, rig.schema.kinds());
        match (rig.things.get_mut(&index), action) {
            (None, _) | (_, 0) => {
                let kind = rng.below(kinds.len() as u64) as u16;
                rig.spawn(index, kind);
            }
            (_, 1) => rig.destroy(index),
            (Some(thing), 6) => {
                thing.kind = rng.below(kinds.len() as u64) as u16;
                thing.words = vec![0; kinds[usize::from(thing.kind)].fields.len()];
            }
            (Some(thing), 2 | 3) => thing.is_relevant ^= true,
            (Some(thing), 4 | 5) => {
                let candidate = &mut thing.candidate;
                candidate.access =
                    pick(rng, &[Audience::Everyone, Audience::Group, Audience::Owner]);
                candidate.priority =
                    pick(rng, &[1.0, 0.3, 8.0, 0.0, -1.0, f32::NAN, f32::INFINITY]);
                candidate.required = rng.below(10) == 0;
                candidate.bundle = (rng.below(5) == 0).then(|| rng.below(8) as u32);
            }
            (Some(thing), _) => {
                let fields = &kinds[usize::from(thing.kind)].fields;
                for (field, word) in fields.iter().zip(&mut thing.words) {
                    if rng.below(30) < action - 5 {
                        *word = next_word(rng, field.encoding, *word, rig.now);
                    }
                }
            }
        }
    }
}

fn path(rng: &mut Rng) -> Path {
    Path {
        delay_ticks: pick(rng, &[0, 1, 5, 20]),
        jitter_ticks: pick(rng, &[0, 0, 3]),
        loss: pick(rng, &[0.0, 0.0, 0.1, 0.3, 0.8, 1.0]),
        duplicates: pick(rng, &[0.0, 0.3]),
    }
}

#[test]
fn the_client_sees_only_true_states_and_ends_with_the_whole_world() {
    let (mut decoded, mut incomplete, mut shared) = (0, 0, 0);
    for seed in 0..400 {
        println!("seed {seed}");
        let mut rng = Rng::seeded(seed);
        let mut rig = Rig::new(schema(&mut rng), pick(&mut rng, &[4, 16, 128]), seed);
        rig.now = Tick(pick(&mut rng, &[0, 4000, (1 << 32) - 100, (1 << 63) - 5000]));
        let spread = pick(&mut rng, &[40, 40, 2000, u64::from(EntityId::MAX_INDEX) / 32]);
        let indices: Vec<_> = (0..1 + rng.below(40)).map(|_| rng.below(spread) as u32).collect();
        if seed % 2 == 1 {
            rig.share_records();
        }
        for _ in 0..6 {
            rig.datagrams = pick(&mut rng, &[1, 1, 3, 8]);
            (rig.down, rig.up) = (path(&mut rng), path(&mut rng));
            rig.budget_bytes = pick(&mut rng, &[48, 100, 400, 1100]);
            let (changes, stride) = (pick(&mut rng, &[1, 5, 30]), pick(&mut rng, &[0, 0, 1, 3]));
            rig.run(rng.below(60), |rig| {
                rig.now = rig.now + stride;
                shared += usize::from(rig.last_encoded.is_shared);
                churn(rig, &indices, changes);
            });
        }
        rig.budget_bytes = 1100;
        rig.things.values_mut().for_each(|thing| thing.candidate.bundle = None);
        rig.settle(40);
        (decoded, incomplete) = (decoded + rig.decoded, incomplete + rig.incomplete);
    }
    assert!(
        decoded > 30_000 && incomplete > 200 && shared > 5000,
        "{decoded}, {incomplete}, {shared}"
    );
}
