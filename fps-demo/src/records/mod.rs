//! Recordings and the leaderboard.
//!
//! The tick hands chunks to a thread that writes them. A second thread runs each finished match
//! again from its file, and only what it computes there reaches the leaderboard.

mod archive;
mod leaderboard;
mod playback;
mod recording;
mod rules;
mod verdict;

pub use archive::Archive;
pub use leaderboard::Leaderboard;
pub use playback::Playback;
pub use recording::Records;
pub use rules::Placing;
pub use verdict::{Outcome, Verdict, verify};
