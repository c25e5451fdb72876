//! Players that steer themselves, with the same [`Input`](crate::game::Input) as a person.

mod brain;
mod fighting;
mod roaming;
mod surroundings;

pub use brain::Brain;
pub use surroundings::Surroundings;

use fragwire::Rng;

fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * rng.fraction() as f32
}
