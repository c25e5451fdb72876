//! The rules of the game. Nothing here draws, or touches a socket or a file.
//!
//! Lengths are metres and Y is up. A yaw of 0 faces -Z, and a positive yaw turns left.

pub mod map;
mod messages;
pub mod movement;
mod state;
mod weapons;

pub use map::{Item, Level, Map};
pub use messages::*;
pub use state::*;
pub use weapons::Weapon;
