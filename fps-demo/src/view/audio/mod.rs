//! Sound, synthesised in code and piped to a player program that the system has.
//!
//! Linking an audio library would need system packages at build time. With no player, or no audio
//! device, the game is silent and says so in its settings.

mod mixer;
mod output;
mod synth;

pub use output::Audio;
pub use synth::Sound;

const SAMPLE_RATE: u32 = 44_100;
