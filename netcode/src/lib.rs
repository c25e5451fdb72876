//! Snapshot netcode for real-time shooters.

#![warn(missing_docs)]

// The derive names this crate by its path, also in the crate's own tests.
extern crate self as fragwire;

mod base;
mod calls;
mod client;
pub mod discovery;
pub mod io;
pub mod node;
pub mod schema;
mod server;
pub mod services;
mod session;
pub mod sim;
mod snapshot;
mod sync;
mod wire;

pub use base::{
    ConnectionId, DEFAULT_BASE_PORT, EntityId, HUB_PORT, MAX_DATAGRAM_BYTES, Node, Outbox,
    ParseKeyError, PeerAddr, PlayerId, PublicKey, Rng, Route, SLOTS, Tick, Time, printable,
};
pub use glam;
#[allow(unused_imports)]
pub use {schema::exports::*, session::exports::*};

/// What only the hub, the benches and the fuzzers need. No part of the API: it changes freely.
#[doc(hidden)]
#[allow(unused_imports)]
pub mod internals {
    pub mod base {
        pub use crate::base::*;
    }
    pub mod session {
        pub use crate::session::*;
    }
    pub mod snapshot {
        pub use crate::snapshot::*;
    }
    pub mod wire {
        pub use crate::wire::*;
    }
}
