//! The error that server and client share for bad settings.

use crate::schema::SchemaError;

/// Why a server or a client cannot start, or cannot take new settings.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// One of the game's types cannot be sent.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// A setting is out of its range.
    #[error("`{setting}` must be {allowed}")]
    #[non_exhaustive]
    OutOfRange {
        /// The setting's name.
        setting: &'static str,
        /// Its range, in words.
        allowed: &'static str,
    },
    /// A setting cannot change while the server runs.
    #[error("`{0}` cannot change without a restart")]
    NeedsRestart(&'static str),
}

impl ConfigError {
    pub(crate) fn require(
        holds: bool,
        setting: &'static str,
        allowed: &'static str,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::OutOfRange { setting, allowed }) }
    }
}
