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
    Bridge, ConnectionId, DEFAULT_BASE_PORT, EntityId, HUB_PORT, MAX_DATAGRAM_BYTES, Node, Outbox,
    ParseKeyError, PeerAddr, PlayerId, PublicKey, Rng, Route, SLOTS, Tick, Time, printable,
};
pub use calls::{
    Answer, CallError, Caller, Delivery, MAX_CALL_BYTES, MAX_NAME_BYTES, Outcome, PlayerInfo,
    Rates, Recipients, Request, RequestId, Roster,
};
pub use client::{Change, Client, ClientConfig, ClientEvent, ClientStats};
pub use glam;
pub use server::{
    ConfigError, ConnectionInfo, ConnectionStats, Interest, JoinRequest, Nearby, Server,
    ServerConfig, ServerEvent, ServerStats, SnapshotJob, Viewer,
};
pub use sync::{Game, LinkError, Origin, PlayerInput, Rewound, Simulation, Step, View, World};
pub use {schema::exports::*, session::exports::*};

/// What only the hub, the benches and the fuzzers need. No part of the API: it changes freely.
#[doc(hidden)]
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
