//! What a server tells its game.

use crate::base::{ConnectionId, EntityId, PeerAddr, PlayerId, PublicKey};
use crate::calls::{Caller, Request};
use crate::session::DisconnectReason;
use crate::sync::Game;

/// A client that has proven its key and passed the server's own checks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JoinRequest {
    /// What to [`accept`](crate::Server::accept) or [`refuse`](crate::Server::refuse).
    pub connection: ConnectionId,
    /// The client's identity.
    pub key: PublicKey,
    /// Where it is.
    pub address: PeerAddr,
    /// Its players' names; none for an observer.
    pub names: Vec<String>,
    /// Whatever it was given to show, unchecked. Empty if nothing.
    pub ticket: Vec<u8>,
    /// Whether it is a remote console.
    pub is_console: bool,
}

/// Something that happened on the server.
#[derive(Debug)]
#[non_exhaustive]
pub enum ServerEvent<G: Game> {
    /// With [`vet_joins`](crate::ServerConfig::vet_joins): a client waits for the game's answer,
    /// which may come in a later tick.
    JoinRequest(JoinRequest),
    /// A client is in. Its players follow.
    #[non_exhaustive]
    Connected {
        /// The client.
        connection: ConnectionId,
    },
    /// A client's session ended. Its players follow.
    #[non_exhaustive]
    Disconnected {
        /// The client.
        connection: ConnectionId,
        /// Why.
        reason: DisconnectReason,
    },
    /// A player or a bot is new in the match.
    #[non_exhaustive]
    PlayerJoined {
        /// Who.
        player: PlayerId,
    },
    /// A player lost the connection. The seat is held, and the player gives idle inputs.
    #[non_exhaustive]
    PlayerDropped {
        /// Who.
        player: PlayerId,
    },
    /// A player who dropped is back, on a new connection.
    #[non_exhaustive]
    PlayerReturned {
        /// Who.
        player: PlayerId,
    },
    /// A player is gone for good. The game removes its entities.
    #[non_exhaustive]
    PlayerLeft {
        /// Who.
        player: PlayerId,
    },
    /// A client sent a message or a notification.
    #[non_exhaustive]
    Message {
        /// Who.
        from: Caller,
        /// What it is aimed at. A call aimed at an entity that is gone never arrives.
        target: Option<EntityId>,
        /// What it says.
        message: G::Message,
    },
    /// A client waits for an answer.
    #[non_exhaustive]
    Request {
        /// What to [`answer`](crate::Server::answer).
        request: Request,
        /// Who.
        from: Caller,
        /// What it is aimed at. A request aimed at an entity that is gone is refused by the library.
        target: Option<EntityId>,
        /// What it asks.
        message: G::Message,
    },
}

impl<G: Game> ServerEvent<G> {
    pub(super) fn outlives_world(&self) -> bool {
        match self {
            Self::Message { target, message, .. } | Self::Request { target, message, .. } => {
                target.is_none() && G::outlives_world(message)
            }
            _ => true,
        }
    }
}
