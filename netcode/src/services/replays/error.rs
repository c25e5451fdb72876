//! The errors of recording, playing and verifying.

use crate::base::Tick;
use crate::schema::SchemaError;
use std::io;

/// Why a recording cannot be made or read, or does not verify.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The game's own types do not make a schema.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// It does not begin as a recording does.
    #[error("this is not a recording")]
    NotARecording,
    /// It was written by a release with another file format.
    #[error(
        "the recording has format version {found}; this program reads up to version {supported}"
    )]
    #[non_exhaustive]
    FormatVersion {
        /// The recording's version.
        found: u32,
        /// The newest that this library reads.
        supported: u32,
    },
    /// Its bytes are not those that were written.
    #[error("the recording is damaged in the part that starts at byte {offset}")]
    #[non_exhaustive]
    Damaged {
        /// Where the damaged chunk starts.
        offset: u64,
    },
    /// It ends before its first whole second.
    #[error("the recording holds no play: it ends before its first whole second")]
    Empty,
    /// Its index would take too much memory.
    #[error("the recording is too long to play: it has more than {limit} seconds")]
    #[non_exhaustive]
    TooLong {
        /// The most that can be played.
        limit: usize,
    },
    /// It belongs to another game.
    #[error("the recording is of the game `{0}`")]
    OtherGame(String),
    /// It can be played, but not verified.
    #[error(
        "the rules have another version: the recording has {recorded}, and this program {current}; \
         it can still be watched"
    )]
    #[non_exhaustive]
    OtherRules {
        /// The version that made the recording.
        recorded: u32,
        /// The version that was to verify it.
        current: u32,
    },
    /// It can be played, but not verified.
    #[error(
        "the rules have another version: they describe their state differently; the recording can still be watched"
    )]
    OtherSchema,
    /// The game cannot load a level that the recording holds.
    #[error("the recording's level cannot be loaded: {0}")]
    BadLevel(String),
    /// The recorder was not called after every tick of a world. It can be played, but not verified.
    #[error("the recording lacks tick {tick}, so the match cannot be run again")]
    #[non_exhaustive]
    MissingTick {
        /// The first tick that is missing.
        tick: Tick,
    },
    /// A tick was left out of the recording.
    #[error("a tick cannot be recorded: {0}")]
    Unrecordable(&'static str),
    /// The inputs do not lead to the recorded state.
    #[error("the match differs from its recording first at tick {tick}")]
    #[non_exhaustive]
    Diverged {
        /// The first tick whose state differs.
        tick: Tick,
    },
}
