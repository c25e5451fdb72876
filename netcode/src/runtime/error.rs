//! Why a server or a connection cannot start or go on.

use crate::io::{FileError, LocateHubError, ResolveError};
use crate::sync::ConfigError;
use std::fmt;

/// Why a server or a connection cannot start or go on. `main` can return it: it debugs as its text.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is unknown, has a bad value, or contradicts another.
    #[error("{0}")]
    Settings(String),
    /// The server or the client refuses its configuration.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A file cannot be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// A hub is named wrongly.
    #[error("hub: {0}")]
    Hub(#[from] LocateHubError),
    /// The address to advertise cannot be found.
    #[error(transparent)]
    Address(#[from] ResolveError),
    /// A socket or a thread has failed.
    #[error(transparent)]
    System(#[from] std::io::Error),
    /// A recording is not whole, or will not verify.
    #[error("{0}")]
    Recording(String),
    /// The report cannot be written.
    #[error("{0}")]
    Report(String),
    /// A remote command has failed.
    #[error("{0}")]
    Command(String),
    /// The game has panicked on the server's thread.
    #[error("the server crashed")]
    Crashed,
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// So that `?` works in a command.
impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.to_string()
    }
}
