//! The events that start and end a client's session.

use crate::client::{Endpoint, NetClient};
use crate::game::NetInput;
use crate::protocol::Protocol;
use crate::state::{Disconnected, explain};
use bevy::prelude::*;
use fragwire::runtime::{Connection, ConnectionSettings};
use std::path::PathBuf;

/// Trigger it to join a server. Any other session is left first.
#[derive(Event, Clone)]
pub struct Join(pub ConnectionSettings);

impl Join {
    /// To an address or a host name, with the key in the game's usual folder. In a page, `""` is the
    /// server that it came from.
    pub fn address<I: NetInput>(target: impl Into<String>) -> Self {
        Self(ConnectionSettings::new(data_dir::<I>(), target))
    }
}

/// Trigger it to leave, and to stop a server that this app hosts. Networked entities are despawned.
#[derive(Event, Clone, Copy, Debug, Default)]
pub struct Leave;

pub(crate) fn data_dir<I: NetInput>() -> PathBuf {
    cfg_select! {
        target_arch = "wasm32" => I::GAME.into(),
        _ => fragwire::runtime::default_data_dir(I::GAME),
    }
}

type Request = Box<dyn FnOnce(&mut World) -> Result + Send + Sync>;

/// What has been triggered. It waits for the next frame's start, since it may come in the middle of a tick.
#[derive(Resource, Default)]
pub(crate) struct Requests(pub Vec<Request>);

/// Whatever must end with the session.
#[derive(Resource)]
pub(crate) struct Hosted(pub Box<dyn Send + Sync>);

pub(crate) fn request_join<I: NetInput>(join: On<Join>, mut requests: ResMut<Requests>) {
    let settings = join.0.clone();
    requests.0.push(Box::new(|world| connect::<I>(world, settings)));
}

pub(crate) fn request_leave(_: On<Leave>, mut requests: ResMut<Requests>) {
    requests.0.push(Box::new(|_| Ok(())));
}

pub(crate) fn connect<I: NetInput>(world: &mut World, settings: ConnectionSettings) -> Result {
    world.resource::<Protocol>().seal()?;
    NetClient::<I>::start(world, Endpoint::Connection(Box::new(Connection::open(settings)?)));
    Ok(())
}

pub(crate) fn follow_requests<I: NetInput>(world: &mut World) {
    for request in std::mem::take(&mut world.resource_mut::<Requests>().0) {
        NetClient::<I>::stop(world);
        world.remove_resource::<Hosted>().into_iter().for_each(|hosted| drop(hosted.0));
        if let Err(error) = request(world) {
            let reason = explain(error);
            tracing::error!("{reason}");
            world.trigger(Disconnected { reason });
        }
    }
}
