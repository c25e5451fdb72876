//! Judges how a predicted state differs from the server's.

use super::blend::State;
use super::{Game, Layout};
use crate::schema::{Encoding, Field, restore};

/// Up to this share of its size, a float's difference is taken for a physics engine's drift.
const DRIFT: f64 = 0.01;

/// From the most harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    /// None, or one that the game's tolerance allows.
    Tolerated,
    /// A small one in a float that the tolerance does not look at.
    Drift,
    Wrong,
}

/// A tolerance speaks only for the fields that it looks at. Which those are is found by asking it
/// about states in which one field is far off. `probe` is a buffer.
pub(super) fn compare<G: Game>(
    layout: &Layout,
    predicted: State<'_>,
    actual: State<'_>,
    probe: &mut Vec<u32>,
) -> Difference {
    if predicted.kind != actual.kind {
        return Difference::Wrong;
    }
    let (kind, guess, truth) = (actual.kind, predicted.own_words(), actual.own_words());
    if guess == truth {
        return Difference::Tolerated;
    }
    let entity = restore(kind, guess);
    let objects_to = |words: &[u32]| G::needs_correction(&entity, &restore(kind, words));
    if objects_to(truth) {
        return Difference::Wrong;
    }
    guess.clone_into(probe);
    let fields = layout.kind(kind).fields.iter().zip(guess.iter().zip(truth)).enumerate();
    let differing = fields.filter(|(_, (_, (guess, truth)))| guess != truth);
    let judged = differing.map(|(index, (field, (&guess, &truth)))| {
        let is_looked_at = far_from(field, guess).into_iter().any(|far| {
            probe[index] = far;
            objects_to(probe)
        });
        probe[index] = guess;
        match is_looked_at {
            true => Difference::Tolerated,
            false if is_drift(field, guess, truth) => Difference::Drift,
            false => Difference::Wrong,
        }
    });
    judged.max().unwrap_or(Difference::Tolerated)
}

/// The ends of the field's range, or for an angle, the opposite way and one between.
fn far_from(field: &Field, word: u32) -> [u32; 2] {
    const FAR: f64 = 1e12;

    let offsets = match field.encoding {
        Encoding::Angle { .. } => [std::f64::consts::PI, std::f64::consts::FRAC_PI_2],
        _ => [-FAR, FAR],
    };
    offsets.map(|offset| field.encoding.word(field.encoding.value(word) + offset).0)
}

fn is_drift(field: &Field, guess: u32, truth: u32) -> bool {
    let (guess, truth) = (field.encoding.value(guess), field.encoding.value(truth));
    let is_float = field.blends && !matches!(field.encoding, Encoding::Int { .. });
    is_float && (guess - truth).abs() <= DRIFT * guess.abs().max(truth.abs()).max(1.0)
}
