//! The server's side of a frame.

use crate::authority::Authority;
use crate::components::ControlledBy;
use crate::game::{BevyGame, NetInput};
use crate::messages::AnyMessage;
use crate::protocol::Protocol;
use crate::relevance::{Relevance, SightRadius};
use crate::state::{NetState, enter};
use bevy::prelude::*;
use fragwire::{Delivery, PlayerId, Rng, SecretKey, Server, ServerConfig, ServerEvent};
use std::ops::{Deref, DerefMut};

/// Observed on the server: a player is new in the match. Spawn what it controls.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct PlayerJoined {
    /// Who.
    pub player: PlayerId,
    /// Its name, which is safe to show.
    pub name: String,
}

/// Observed on the server: a player is gone for good. What it controls is despawned after this.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct PlayerLeft {
    /// Who.
    pub player: PlayerId,
}

/// The library's server, for bots, kicks, pauses and statistics: `NonSendMut<NetServer<I>>`. It is
/// there between ticks, so not in `FixedUpdate`.
///
/// The world, the ticks, the events and the `Interest` are the plugin's. So leave `world_mut`, `reset`,
/// `load_level`, `next_tick`, `poll_event` and `set_interest` alone.
pub struct NetServer<I: NetInput> {
    pub(crate) endpoint: Endpoint<I>,
    authority: Authority,
    /// The radius that is in force; the outer `None` before the first frame.
    sight: Option<Option<SightRadius>>,
}

pub(crate) enum Endpoint<I: NetInput> {
    Bare(Box<Server<BevyGame<I>>>),
    #[cfg(not(target_arch = "wasm32"))]
    Dedicated(Box<fragwire::runtime::DedicatedServer<BevyGame<I>>>),
}

impl<I: NetInput> NetServer<I> {
    /// Makes `world` a server with no socket, for the simulator or a transport of the game's own to drive.
    pub fn start_bare(world: &mut World, config: ServerConfig, key: SecretKey, rng: Rng) -> Result {
        world.resource::<Protocol>().seal()?;
        Self::start(world, Endpoint::Bare(Box::new(Server::new(config, key, rng)?)));
        Ok(())
    }

    pub(crate) fn start(world: &mut World, endpoint: Endpoint<I>) {
        world.insert_non_send(Self { endpoint, authority: Authority::default(), sight: None });
        enter(world, NetState::Serving);
    }

    /// Takes the next event out first, so that an observer can use the server.
    pub(crate) fn receive(world: &mut World) {
        while let Some(event) = world.get_non_send_mut::<Self>().and_then(|mut it| it.poll_event())
        {
            match event {
                ServerEvent::PlayerJoined { player, .. } => {
                    let name =
                        world.non_send::<Self>().roster().get(player).map(|it| it.name.clone());
                    world.trigger(PlayerJoined { player, name: name.unwrap_or_default() });
                }
                ServerEvent::PlayerLeft { player, .. } => {
                    world.trigger(PlayerLeft { player });
                    world.flush();
                    let mut bodies = world.query::<(Entity, &ControlledBy)>();
                    let own = bodies
                        .iter(world)
                        .filter(|(_, it)| it.0 == player)
                        .map(|(entity, _)| entity);
                    Vec::from_iter(own)
                        .into_iter()
                        .for_each(|entity| _ = world.try_despawn(entity));
                }
                ServerEvent::Message { from, message, .. } => message.deliver(Some(from), world),
                _ => {}
            }
            world.flush();
        }
    }

    pub(crate) fn run_ticks(world: &mut World) {
        let Some(mut server) = world.remove_non_send::<Self>() else { return };
        let sight = world.get_resource().copied();
        if server.sight.replace(sight) != Some(sight) {
            server.set_interest(Relevance::<I>::new(world, sight));
        }
        let Self { endpoint, authority, .. } = &mut server;
        world.resource_scope(
            |world, mut protocol: Mut<Protocol>| {
                while authority.tick(endpoint, &mut protocol, world) {}
            },
        );
        world.insert_non_send(server);
    }

    pub(crate) fn send(world: &mut World) {
        if !world.contains_non_send::<Self>() {
            return;
        }
        for (to, message) in Vec::from_iter(AnyMessage::take_for_clients(world)) {
            let sent = world.non_send_mut::<Self>().endpoint.send(to, Delivery::Reliable, &message);
            sent.unwrap_or_else(|error| tracing::warn!("a message was not sent: {error}"));
        }
    }
}

impl<I: NetInput> Deref for Endpoint<I> {
    type Target = Server<BevyGame<I>>;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Bare(server) => server,
            #[cfg(not(target_arch = "wasm32"))]
            Self::Dedicated(server) => server,
        }
    }
}

impl<I: NetInput> DerefMut for Endpoint<I> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Bare(server) => server,
            #[cfg(not(target_arch = "wasm32"))]
            Self::Dedicated(server) => server,
        }
    }
}

impl<I: NetInput> Deref for NetServer<I> {
    type Target = Server<BevyGame<I>>;

    fn deref(&self) -> &Self::Target {
        &self.endpoint
    }
}

impl<I: NetInput> DerefMut for NetServer<I> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.endpoint
    }
}
