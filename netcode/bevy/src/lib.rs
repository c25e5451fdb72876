//! Fragwire's snapshot netcode as a Bevy plugin.
//!
//! A game adds [`FragwirePlugin`], [registers](ReplicateExt) what replicates, and writes its rules in
//! `FixedUpdate`. That schedule then runs once for each tick: on the server, in a client's prediction,
//! and again after a correction. Outside it, components hold what is to be drawn.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_fragwire::prelude::*;
//!
//! #[derive(Component, Replicate, Clone, Default)]
//! struct Walk(#[net(range = -1.0..1.0, step = 0.01)] Vec2);
//!
//! impl NetInput for Walk {
//!     const GAME: &str = "dots";
//! }
//!
//! fn rules(app: &mut App) {
//!     app.add_plugins(FragwirePlugin::<Walk>::default());
//!     app.add_observer(|joined: On<PlayerJoined>, mut commands: Commands| {
//!         commands.spawn((ControlledBy(joined.player), Transform::default()));
//!     });
//!     app.add_systems(FixedUpdate, |mut dots: Query<(&mut Transform, &Walk)>, time: Res<Time>| {
//!         for (mut dot, walk) in &mut dots {
//!             dot.translation += walk.0.extend(0.0) * 5.0 * time.delta_secs();
//!         }
//!     });
//! }
//! # App::new().add_plugins((MinimalPlugins, rules));
//! ```

#![warn(missing_docs)]

mod authority;
mod client;
mod components;
mod effects;
mod entities;
mod game;
#[cfg(not(target_arch = "wasm32"))]
mod hosting;
mod messages;
mod mirror;
mod picture;
mod plugin;
mod protocol;
mod relevance;
mod replicated;
mod rewind;
#[cfg(not(target_arch = "wasm32"))]
mod search;
mod server;
mod session;
mod state;
mod tick;
mod transform;

pub use client::{LocalInput, NetClient};
pub use components::{
    ControlledBy, NetId, Networked, Own, PredictedByAll, Rewindable, Simulated, SpawnedBy, Teleport,
};
pub use effects::Effects;
pub use entities::{NetEntities, NetRef};
pub use fragwire;
pub use game::{BevyGame, NetInput};
#[cfg(not(target_arch = "wasm32"))]
pub use hosting::{Host, run_server};
pub use messages::{FromClient, ToClients, ToServer};
pub use plugin::{FragwirePlugin, NetSystems};
pub use protocol::ReplicateExt;
pub use relevance::{HiddenFrom, SightRadius};
pub use rewind::Rewind;
#[cfg(not(target_arch = "wasm32"))]
pub use search::{FindServers, FoundServer, ServersFound};
pub use server::{NetServer, PlayerJoined, PlayerLeft};
pub use session::{Join, Leave};
pub use state::{Disconnected, NetState};
pub use tick::NetTick;

/// All that a game usually names.
pub mod prelude {
    pub use crate::{
        ControlledBy, Disconnected, Effects, FragwirePlugin, FromClient, HiddenFrom, Join, Leave,
        LocalInput, NetInput, NetRef, NetState, NetSystems, NetTick, Networked, Own, PlayerJoined,
        PlayerLeft, PredictedByAll, ReplicateExt, Rewind, Rewindable, SightRadius, Simulated,
        SpawnedBy, Teleport, ToClients, ToServer,
    };
    #[cfg(not(target_arch = "wasm32"))]
    pub use crate::{FindServers, FoundServer, Host, ServersFound, run_server};
    pub use fragwire::{self, PlayerId, Replicate};
}
