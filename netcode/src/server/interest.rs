use crate::base::{ConnectionId, EntityId, PlayerId};
use crate::sync::{Game, World};
use std::time::Duration;

/// The client that a snapshot is for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Viewer<'a> {
    /// The client.
    pub connection: ConnectionId,
    /// Its players; none for an observer.
    pub players: &'a [PlayerId],
    /// The entity that it [looks through](crate::Server::look_through), or its first player's body.
    pub eye: Option<EntityId>,
    /// Its round trip, to send things early enough that they do not pop in.
    pub round_trip: Duration,
}

/// Decides what each client is sent. What is irrelevant to a client never reaches it.
///
/// Whatever these say, a client is sent the globals, what it predicts and what it looks through,
/// and with each entity its parent and its bundle.
pub trait Interest<G: Game>: Send + Sync + 'static {
    /// Called after each tick, before any client is asked about. `changed` lists the entities that
    /// the tick spawned, destroyed or may have changed, for an index of the game's own.
    fn prepare(&mut self, _world: &World<G>, _changed: &[EntityId]) {}

    /// Called when the world is [reset](crate::Server::reset).
    fn reset(&mut self) {}

    /// Lists the entities that are worth asking about. A large world answers from an index, as
    /// [`Nearby`](crate::Nearby) does. The default lists all.
    fn candidates(&mut self, world: &World<G>, _viewer: &Viewer<'_>, ids: &mut Vec<EntityId>) {
        ids.extend(world.iter().map(|(id, _)| id));
    }

    /// `None` hides the entity. When not everything fits, an entity of priority 2 is updated twice
    /// as often as one of priority 1.
    fn priority(
        &mut self,
        _world: &World<G>,
        _viewer: &Viewer<'_>,
        _id: EntityId,
        _entity: &G::Entity,
    ) -> Option<f32> {
        Some(1.0)
    }

    /// The same for an event. It is asked once for each client, after that snapshot's entities.
    fn event_priority(
        &mut self,
        _world: &World<G>,
        _viewer: &Viewer<'_>,
        _event: &G::Event,
    ) -> Option<f32> {
        Some(2.0)
    }
}

pub(super) struct Everything;

impl<G: Game> Interest<G> for Everything {}
