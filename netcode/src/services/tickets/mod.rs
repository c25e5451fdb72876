//! Signed join tickets, for games with accounts or a matchmaker.
//!
//! A backend signs a short-lived ticket for one player key and one server, and the server checks it
//! offline. docs/tickets.md gives the format, so that a backend in any language can issue one.
//!
//! ```
//! use fragwire::services::tickets::{Ticket, TicketChecker, TicketError, TicketIssuer};
//! use fragwire::PublicKey;
//!
//! let (player, thief, server) = (PublicKey([1; 32]), PublicKey([2; 32]), PublicKey([3; 32]));
//! let now = 1_800_000_000;
//!
//! let backend = TicketIssuer::generate(&mut fragwire::io::os_rng());
//! let signed = backend.sign(&Ticket::new(player, server, now + 60, b"account 42")?);
//!
//! let checker = TicketChecker::new(server, [backend.public()]);
//! assert_eq!(checker.check(&signed, player, now)?.data(), b"account 42");
//! assert_eq!(checker.check(&signed, thief, now), Err(TicketError::ForAnotherPlayer));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checker;
mod issuer;
#[cfg(test)]
mod tests;
mod ticket;

pub use checker::{TicketChecker, TicketError};
pub use issuer::{IssuerKey, ParseIssuerKeyError, TicketIssuer};
pub use ticket::{MAX_TICKET_DATA_BYTES, Ticket, TicketDataTooLarge};
