//! What a game is told about the way to a server.

use super::HubError;
use serde::Serialize;
use std::fmt;

/// A way to reach a server, best first. It prints and serialises as its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Path {
    /// The server's address inside a network that both sides are on.
    Lan,
    /// The server's public address.
    Direct,
    /// A hole that both sides opened in their NATs, with the hub's help.
    Punched,
    /// Through the hub.
    Relayed,
}

/// Why one path did not work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathFailure {
    /// The listing has no address of this kind.
    #[error("the server has no such address")]
    NoAddress,
    /// Nothing came back.
    #[error("no answer")]
    NoAnswer,
    /// A server answered, but not with the listed key.
    #[error("another server answered")]
    WrongServer,
    /// The hub does not relay.
    #[error("the hub has no relay")]
    NoRelay,
    /// The hub's relay carries all the sessions that it may.
    #[error("the hub's relay is full")]
    RelayFull,
}

/// Why a server was not reached through a hub.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JoinError {
    /// The hub did not say where the server is.
    #[error(transparent)]
    Hub(#[from] HubError),
    /// Every path failed, each for the reason given.
    #[error("no path leads to the server ({})", reasons(.0))]
    Unreachable(Vec<(Path, PathFailure)>),
}

fn reasons(failures: &[(Path, PathFailure)]) -> String {
    failures.iter().map(|(path, why)| format!("{path}: {why}")).collect::<Vec<_>>().join("; ")
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Lan => "lan",
            Self::Direct => "direct",
            Self::Punched => "punched",
            Self::Relayed => "relayed",
        })
    }
}
