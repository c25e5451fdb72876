//! Checks a joining player's ticket.

use super::{IssuerKey, Ticket};
use crate::base::PublicKey;
use crate::session::DisconnectReason;

/// Why a ticket was refused. It converts to the [`DisconnectReason`] to refuse the join with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", DisconnectReason::from(*self))]
#[non_exhaustive]
pub enum TicketError {
    /// The client presented none.
    Missing,
    /// It was altered, is of an unknown format, or has a signer that is not trusted.
    Invalid,
    /// It names another server.
    ForAnotherServer,
    /// It names another player: it was stolen or lent.
    ForAnotherPlayer,
    /// Its time is over.
    Expired,
}

impl From<TicketError> for DisconnectReason {
    fn from(error: TicketError) -> Self {
        match error {
            TicketError::Missing => Self::TicketMissing,
            TicketError::Invalid => Self::TicketInvalid,
            TicketError::ForAnotherServer => Self::TicketForAnotherServer,
            TicketError::ForAnotherPlayer => Self::TicketForAnotherPlayer,
            TicketError::Expired => Self::TicketExpired,
        }
    }
}

/// Checks tickets for one server, with no call to the backend.
#[derive(Clone, Debug)]
pub struct TicketChecker {
    server: PublicKey,
    issuers: Vec<IssuerKey>,
}

impl TicketChecker {
    /// Trusts each of `issuers`, so that a backend can change its key with no gap.
    pub fn new(server: PublicKey, issuers: impl IntoIterator<Item = IssuerKey>) -> Self {
        Self { server, issuers: issuers.into_iter().collect() }
    }

    /// Reads the ticket that a client presented. `player` is the key that its handshake proved.
    pub fn check(
        &self,
        signed: &[u8],
        player: PublicKey,
        unix_seconds: u64,
    ) -> Result<Ticket, TicketError> {
        if signed.is_empty() {
            return Err(TicketError::Missing);
        }
        let (body, signature) = signed.split_last_chunk().ok_or(TicketError::Invalid)?;
        let ticket = Ticket::from_body(body).ok_or(TicketError::Invalid)?;
        if !self.issuers.iter().any(|issuer| issuer.has_signed(body, signature)) {
            Err(TicketError::Invalid)
        } else if ticket.server() != self.server {
            Err(TicketError::ForAnotherServer)
        } else if ticket.player() != player {
            Err(TicketError::ForAnotherPlayer)
        } else if unix_seconds >= ticket.expires() {
            Err(TicketError::Expired)
        } else {
            Ok(ticket)
        }
    }
}
