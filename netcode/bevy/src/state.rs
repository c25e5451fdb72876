//! How far a session has come.

use bevy::prelude::*;

/// What this app is doing on the network.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NetState {
    /// Nothing. `FixedUpdate` runs on Bevy's own clock.
    #[default]
    Offline,
    /// It is a client that has no world yet.
    Connecting,
    /// It is a client in a world, perhaps of a server that it hosts.
    Playing,
    /// It is a server.
    Serving,
}

/// Observed on a client when its join has failed, or its session has ended without a [`Leave`](crate::Leave).
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Disconnected {
    /// An explanation for the player.
    pub reason: String,
}

pub(crate) fn enter(world: &mut World, state: NetState) {
    world.resource_mut::<NextState<NetState>>().into_inner().set_if_neq(state);
}

/// Bevy's errors go on with a backtrace.
pub(crate) fn explain(error: BevyError) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}
