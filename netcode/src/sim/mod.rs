//! A seeded network and clock that runs any [`Node`](crate::Node) in virtual time.
//!
//! One seed gives one run, exactly, and minutes of play take milliseconds. Mistakes in setting a
//! network up, such as binding one address twice, panic: this is a tool for tests.
//!
//! ```
//! use fragwire::sim::{Link, Network};
//! use std::time::Duration;
//!
//! let mut net = Network::new(7);
//! let server = net.bind("10.0.0.1:27800".parse()?);
//! let client = net.bind("10.0.0.2:5000".parse()?);
//! net.set_link(client, Link::round_trip_ms(100));
//!
//! // A real test calls `net.exchange(socket, &mut node)` instead of `send` and `receive`.
//! net.send(client, net.address(server), b"hello");
//! net.advance(Duration::from_millis(49));
//! assert!(net.receive(server).is_none());
//! net.advance(Duration::from_millis(1));
//! assert_eq!(net.receive(server).unwrap().1, b"hello");
//! # Ok::<(), std::net::AddrParseError>(())
//! ```

mod lagged;
mod link;
mod machine;
mod nat;
mod network;
mod routing;
#[cfg(test)]
mod tests;
mod topology;

pub use lagged::Lagged;
pub use link::Link;
pub use machine::{Host, Nat, Socket, Traffic};
pub use nat::{NatConfig, NatKind};
pub use network::{Datagram, Network};
