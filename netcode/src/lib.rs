//! Snapshot netcode for real-time shooters.
//!
//! A game names its types in a [`Game`], and writes its rules once, over a [`Step`]. A [`Server`]
//! steps them for everyone. A [`Client`] steps them for its own players, ahead of the server, and
//! gives all other entities interpolated. Both are [`Node`]s, with no socket or clock inside: an
//! [`io::Socket`] drives them in a program, and a [`sim::Network`] in a test.
//!
//! ```
//! use fragwire::sim::{Link, Network};
//! use fragwire::{Client, Game, Replicate, SecretKey, Server, ServerEvent, Step};
//! use std::time::Duration;
//!
//! #[derive(Replicate, Clone, Default)]
//! struct Runner {
//!     #[net(range = 0.0..1000.0, step = 0.001)]
//!     distance: f32,
//! }
//!
//! struct Race;
//!
//! impl Game for Race {
//!     const NAME: &'static str = "race";
//!     type Entity = Runner;
//!     type Input = bool;
//!     type Globals = ();
//!     type Event = ();
//!     type Message = ();
//! }
//!
//! fn play(mut step: Step<'_, Race>) {
//!     let dt = step.dt();
//!     for (player, runs) in step.inputs() {
//!         if let Some(runner) = step.body_mut(player).filter(|_| runs) {
//!             runner.distance += 8.0 * dt;
//!         }
//!     }
//! }
//!
//! let mut net = Network::new(1);
//! let (here, there) = (net.bind("10.0.0.2:5000".parse()?), net.bind("10.0.0.1:27800".parse()?));
//! net.set_link(here, Link::round_trip_ms(100).loss(0.05));
//! let [server_key, client_key] = [(); 2].map(|()| SecretKey::generate(&mut net.rng()));
//! let mut server = Server::<Race>::new(Default::default(), server_key, net.rng())?;
//! let mut client = Client::<Race>::new(Default::default(), client_key, net.rng())?;
//! client.connect(net.address(there));
//!
//! for _ in 0..600 {
//!     net.advance(Duration::from_millis(5));
//!
//!     net.exchange(there, &mut server);
//!     while let Some(event) = server.poll_event() {
//!         if let ServerEvent::PlayerJoined { player, .. } = event {
//!             let body = server.world_mut().spawn(Runner::default());
//!             server.world_mut().control(player, &[body])?;
//!         }
//!     }
//!     while let Some(step) = server.next_tick() {
//!         play(step);
//!     }
//!
//!     net.exchange(here, &mut client);
//!     while client.poll_event().is_some() {}
//!     if let Some(&player) = client.players().first() {
//!         client.set_input(player, &true);
//!     }
//!     while let Some(step) = client.next_tick() {
//!         play(step);
//!     }
//! }
//! assert!(client.entities().any(|(_, runner)| runner.distance > 10.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`large`] has state that is too large for an entity, such as terrain.
//! [`node`] adds server lists and NAT traversal to a server or a client, and [`services`] has
//! downloads, replays, bans and more.
//!
//! Events, errors and settings may grow in later releases: match them with `..` and `_`, and start
//! settings from `default()`. The API names two other crates: [`glam`], which is re-exported, and
//! `serde` 1, for [`Game::Message`]. With the feature `runtime`, its `Flags` add `clap` 4. The serde
//! form of a type that may grow, such as [`Rates`], grows with it, so do not store that form.
//!
//! | Feature | Adds |
//! |---|---|
//! | `admin` | a remote console |
//! | `agones` | the Agones sidecar's interface |
//! | `glam-0_32` | that glam's vectors and quaternions as fields, for Bevy 0.19 |
//! | `http` | an HTTP server for metrics |
//! | `runtime` | a ready-made dedicated server and connection, with `admin`, `agones`, `http`, `signals`, `tickets` and `upnp` |
//! | `signals` | a clean stop on Ctrl-C and SIGTERM |
//! | `tickets` | signed join tickets |
//! | `upnp` | port mapping on home routers |
//! | `websocket` | the runtime's server serves a page, and takes browsers over WebSocket |
//! | `webrtc` | it takes them over WebRTC too; this compiles C |
//!
//! On `wasm32-unknown-unknown` the library has all but sockets and threads, and
//! `runtime::Connection` joins from a page.

#![warn(missing_docs)]
// What only a server's runtime calls has no caller in a page.
#![cfg_attr(target_arch = "wasm32", allow(dead_code))]
// Enums are laid out for a server, whose pointers are twice as wide.
#![cfg_attr(
    target_arch = "wasm32",
    allow(clippy::large_enum_variant, unfulfilled_lint_expectations)
)]

// The derive names this crate by its path, also in the crate's own tests.
extern crate self as fragwire;

mod base;
mod calls;
mod client;
pub mod discovery;
#[cfg(all(feature = "websocket", not(target_arch = "wasm32")))]
mod gateway;
pub mod io;
pub mod large;
pub mod node;
#[cfg(feature = "runtime")]
pub mod runtime;
pub mod schema;
mod server;
pub mod services;
mod session;
pub mod sim;
mod snapshot;
mod sync;
#[cfg(all(feature = "runtime", target_arch = "wasm32"))]
pub mod web;
mod wire;

pub use base::{
    Bridge, ConnectionId, DEFAULT_BASE_PORT, EntityId, HUB_PORT, MAX_DATAGRAM_BYTES, Node, Outbox,
    ParseKeyError, PeerAddr, PlayerId, PublicKey, RateLimiter, Rng, Route, SLOTS, Tick, Time,
    Transport, printable,
};
pub use calls::{
    Answer, CallError, Caller, Delivery, MAX_CALL_BYTES, MAX_NAME_BYTES, Outcome, PlayerInfo,
    Rates, Recipients, Request, RequestId, Roster,
};
pub use client::{
    Change, ChangedFields, Client, ClientConfig, ClientEvent, ClientStats, KindTraffic,
};
pub use fragwire_derive::Replicate;
pub use glam;
pub use schema::Replicate;
pub use server::{
    ConnectionInfo, ConnectionStats, Interest, JoinRequest, Nearby, Server, ServerConfig,
    ServerEvent, ServerStats, SnapshotJob, Viewer,
};
pub use session::{
    DisconnectReason, HandshakeLimits, Lane, PROTOCOL_VERSION, RejectionCause, Rejections,
    SecretKey, SessionConfig, SessionStats, TrafficStats,
};
pub use sync::{ConfigError, Game, LinkError, Prediction, Rewound, Step, World};

/// What only the hub, the benches and the fuzzers need. No part of the API: it changes freely.
#[doc(hidden)]
pub mod internals {
    pub mod base {
        pub use crate::base::*;
    }
    #[cfg(all(feature = "websocket", not(target_arch = "wasm32")))]
    pub mod gateway {
        pub use crate::gateway::*;
    }
    pub mod session {
        pub use crate::session::*;
    }
    pub mod snapshot {
        pub use crate::snapshot::*;
    }
    pub mod sync {
        pub use crate::sync::{Origin, PlayerInput, Simulation, View};
    }
    pub mod wire {
        pub use crate::wire::*;
    }
}
