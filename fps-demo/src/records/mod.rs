//! Recordings and the leaderboard.
//!
//! The tick hands chunks to a thread that writes them. A second thread runs each finished match
//! again from its file, and only what it computes there reaches the leaderboard.

mod archive;
mod leaderboard;
mod playback;
mod recording;
mod rules;
mod scribe;
mod verdict;

pub use archive::Archive;
pub use leaderboard::Leaderboard;
pub use playback::Playback;
pub use recording::{RecordSettings, Records};
pub use verdict::{Outcome, Placing, Verdict, verify};

use fragwire::services::replays::ReplayError;
use std::path::{Path, PathBuf};

/// A recording cannot be written or read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct RecordError {
    pub path: PathBuf,
    pub cause: ReplayError,
}

impl RecordError {
    fn at<E: Into<ReplayError>>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self { path: path.to_owned(), cause: cause.into() }
    }
}
