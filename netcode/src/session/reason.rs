//! Why a session ends or a send fails.

use crate::base::{PublicKey, printable};
use serde::{Deserialize, Serialize};

/// The text in a [`DisconnectReason`] is cut to this length.
pub const MAX_REASON_BYTES: usize = 256;

/// Why a session ended, or never began. `Display` explains it to a player. Text in it is cut to
/// 256 bytes.
// The order of the variants is part of the wire format: add at the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The client chose to go.
    #[error("left the game")]
    Left,
    /// The client gave up before it was let in.
    #[error("connecting was cancelled")]
    Cancelled,
    /// The other side fell silent.
    #[error("the connection timed out")]
    TimedOut,
    /// Nothing answered at the address.
    #[error("no answer from the server: check the address, and that the server is running")]
    NoAnswer,
    /// The server shut down.
    #[error("the server stopped")]
    ServerStopped,
    /// The same key joined again.
    #[error("the same player key joined from somewhere else")]
    Replaced,
    /// The server removed this client, for the reason given.
    #[error("kicked{}", detail(.0))]
    Kicked(String),
    /// The server bans this key or address, for the reason given.
    #[error("banned{}", detail(.0))]
    Banned(String),
    /// The game turned the join down, for the reason given.
    #[error("the server refused the join{}", detail(.0))]
    Refused(String),
    /// There is no room.
    #[error("the server is full")]
    ServerFull,
    /// The server wants another join code.
    #[error("wrong join code")]
    WrongJoinCode,
    /// The server is not the one that was expected. It was sent nothing secret.
    #[error("wrong server key: expected {expected}, but the server has {offered}")]
    #[non_exhaustive]
    WrongServerKey {
        /// The key that the client was told to expect.
        expected: PublicKey,
        /// The key that answered.
        offered: PublicKey,
    },
    /// The two sides speak different versions of the wire format.
    #[error("wrong protocol version: the server has {server}, this client has {client}")]
    #[non_exhaustive]
    WrongProtocol {
        /// The server's version.
        server: u16,
        /// The client's version.
        client: u16,
    },
    /// The server runs another game.
    #[error("wrong game: the server runs {server}, this client is {client}")]
    #[non_exhaustive]
    WrongGame {
        /// The server's game.
        server: String,
        /// The client's game.
        client: String,
    },
    /// The server runs another version of the game.
    #[error("wrong game version: the server has {server}, this client has {client}")]
    #[non_exhaustive]
    WrongVersion {
        /// The server's version.
        server: String,
        /// The client's version.
        client: String,
    },
    /// The versions agree, but the replicated types do not.
    #[error("wrong schema: the server was built with other replicated types")]
    WrongSchema,
    /// One side kept sending authentic packets that made no sense.
    #[error("too many malformed packets")]
    Malformed,
    /// One side could not keep up with the other's messages.
    #[error("the connection could not keep up with its messages")]
    Overloaded,
    /// The names, join code and ticket do not fit in a join.
    #[error("the player names, join code and ticket together are too long to send")]
    JoinTooLarge,
    /// The server wants a ticket, and the client has none.
    #[error("this server needs a ticket")]
    TicketMissing,
    /// The ticket was altered, or its signer is not one that the server trusts.
    #[error("the ticket is damaged, or was not signed by this server's backend")]
    TicketInvalid,
    /// The ticket is too old.
    #[error("the ticket has expired")]
    TicketExpired,
    /// The ticket names another server.
    #[error("the ticket is for another server")]
    TicketForAnotherServer,
    /// The ticket names another player key.
    #[error("the ticket is for another player")]
    TicketForAnotherPlayer,
    /// No path to the server worked. The text says why each failed.
    #[error("{0}")]
    Unreachable(String),
}

fn detail(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(": {text}") }
}

impl DisconnectReason {
    pub(super) fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.clone().shown()).unwrap_or_default()
    }

    pub(super) fn decode(bytes: &[u8]) -> Self {
        postcard::from_bytes(bytes).map_or(Self::Malformed, Self::shown)
    }

    /// What a server believes of a client's reason: a client cannot have itself logged as kicked.
    pub(super) fn claimed_by_client(self) -> Self {
        match self {
            Self::Cancelled | Self::TimedOut | Self::Malformed | Self::Overloaded => self,
            _ => Self::Left,
        }
    }

    fn shown(mut self) -> Self {
        let clean = |text: &mut String| *text = printable(text, MAX_REASON_BYTES);
        match &mut self {
            Self::Kicked(text)
            | Self::Banned(text)
            | Self::Refused(text)
            | Self::Unreachable(text) => clean(text),
            Self::WrongGame { server, client } | Self::WrongVersion { server, client } => {
                clean(server);
                clean(client);
            }
            _ => {}
        }
        self
    }
}

/// Why a message was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The message is larger than its kind of delivery allows.
    #[error("a message of {bytes} bytes is over the limit of {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// The message's size.
        bytes: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// Too much waits to be sent already.
    #[error("the send queue is full: try again later")]
    QueueFull,
    /// There is no session to send on.
    #[error("not connected")]
    NotConnected,
}
