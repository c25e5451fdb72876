//! Why a visit to a server is over.

use crate::discovery::JoinError;
use crate::io::{LocateHubError, ResolveError, SendFailure};
use crate::services::downloads::DownloadError;
use crate::session::DisconnectReason;
use std::fmt;
use std::sync::Arc;

/// Why a visit to a server is over. It prints as an explanation for the player.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// What was typed is no known host.
    #[error(transparent)]
    Address(ResolveError),
    /// What was typed is no known host. It may be a code, but there is no hub to ask.
    #[error("{0}; a game's code works only through a hub")]
    NeedsHub(ResolveError),
    /// The hub's name is no known host.
    #[error("hub: {0}")]
    Hub(Arc<LocateHubError>),
    /// The hub does not know the game, or no path leads to it.
    #[error(transparent)]
    Unreachable(JoinError),
    /// The server has not answered, has said no, or the session has ended.
    #[error("{0}")]
    Disconnected(DisconnectReason),
    /// The server was never reached, and this machine has refused to send.
    #[error("{0}; {1}")]
    Unsent(Box<Failure>, SendFailure),
    /// The level's file cannot be had.
    #[error("cannot get the server's map: {0}")]
    Download(DownloadError),
    /// In a page: neither WebRTC nor a WebSocket could be opened, or the one in use has closed.
    #[error("{0}")]
    Channel(String),
    /// This machine's socket is broken.
    #[error(transparent)]
    Socket(Arc<std::io::Error>),
}

/// So that one which `main` returns is a sentence too.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
