//! What each client is sent.

use crate::components::NetId;
use crate::game::{BevyGame, EntityBag, NetInput};
use crate::replicated::MAX_LINEAGE;
use crate::transform::transform_in;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use fragwire::{ConnectionId, EntityId, Interest, Nearby, PlayerId, Viewer};
use std::sync::{Arc, Mutex, PoisonError};

/// After this many, each client is asked about everything once.
const MAX_ARRIVALS: usize = 4096;

type NetWorld<I> = fragwire::World<BevyGame<I>>;
/// An entity, and whom it is hidden from.
type Hiding = (EntityId, Vec<PlayerId>);

/// On the server: sends a client only what is this near to its body, the nearest most
/// often. An entity with no `Transform` goes to everyone, and a child goes with its root.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
pub struct SightRadius(pub f32);

/// On the server, keeps an entity and its descendants from these players, unless they control it.
#[derive(Component, Clone, Debug, Default)]
#[component(immutable)]
pub struct HiddenFrom(pub Vec<PlayerId>);

/// Changes of [`HiddenFrom`], on their way to the server's [`Relevance`].
#[derive(Resource, Clone, Default)]
pub(crate) struct Hidings(Arc<Mutex<Vec<Hiding>>>);

pub(crate) fn note_hiding(
    change: On<Insert, (HiddenFrom, NetId)>,
    all: Query<(&NetId, &HiddenFrom)>,
    hidings: Res<Hidings>,
) {
    hidings.lock().extend(all.get(change.entity).map(|(id, hidden)| (id.0, hidden.0.clone())));
}

pub(crate) fn note_showing(
    change: On<Remove, HiddenFrom>,
    all: Query<&NetId>,
    hidings: Res<Hidings>,
) {
    hidings.lock().extend(all.get(change.entity).map(|id| (id.0, Vec::new())));
}

impl Hidings {
    pub fn lock(&self) -> std::sync::MutexGuard<'_, Vec<Hiding>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Relevance<I: NetInput> {
    nearby: Option<Nearby<BevyGame<I>>>,
    news: Hidings,
    hidden: HashMap<EntityId, Vec<PlayerId>>,
    /// The entities that have a parent, which `nearby` cannot place.
    children: HashSet<EntityId>,
    /// With no radius: the other entities, and those that have lately become such, in order.
    roots: HashSet<EntityId>,
    arrivals: Vec<EntityId>,
    /// The clients that have been asked about everything since a hiding last changed, and how many
    /// arrivals each has been asked about.
    up_to_date: HashMap<ConnectionId, usize>,
}

impl<I: NetInput> Relevance<I> {
    pub fn new(world: &mut World, sight: Option<SightRadius>) -> Self {
        let position = |bag: &EntityBag| Some(transform_in(bag)?.translation.to_array().into());
        let nearby = sight.map(|SightRadius(radius)| Nearby::new(radius, position));
        let mut hidden = world.query::<(&NetId, &HiddenFrom)>();
        let hidden = hidden.iter(world).map(|(id, from)| (id.0, from.0.clone())).collect();
        let (news, (children, roots, arrivals, up_to_date)) =
            (world.resource::<Hidings>().clone(), default());
        Self { nearby, news, hidden, children, roots, arrivals, up_to_date }
    }
}

impl<I: NetInput> Interest<BevyGame<I>> for Relevance<I> {
    fn prepare(&mut self, world: &NetWorld<I>, changed: &[EntityId]) {
        self.nearby.iter_mut().for_each(|nearby| nearby.prepare(world, changed));
        if self.arrivals.len() > MAX_ARRIVALS {
            self.arrivals.clear();
            self.up_to_date.clear();
        }
        for &id in changed {
            let is_child = world.parent(id).is_some();
            _ = if is_child { self.children.insert(id) } else { self.children.remove(&id) };
            if is_child || self.nearby.is_some() || world.get(id).is_none() {
                self.roots.remove(&id);
            } else if self.roots.insert(id) {
                self.arrivals.push(id);
            }
        }
        for (id, players) in self.news.lock().drain(..) {
            _ = if players.is_empty() {
                self.hidden.remove(&id)
            } else {
                self.hidden.insert(id, players)
            };
            self.up_to_date.clear();
        }
    }

    fn candidates(&mut self, world: &NetWorld<I>, viewer: &Viewer, ids: &mut Vec<EntityId>) {
        self.up_to_date.insert(viewer.connection, self.arrivals.len());
        match &mut self.nearby {
            Some(nearby) => nearby.candidates(world, &from_root(world, viewer), ids),
            None => ids.extend(world.iter().map(|(id, _)| id)),
        }
        ids.extend(&self.children);
    }

    fn changed_candidates(
        &mut self,
        world: &NetWorld<I>,
        viewer: &Viewer,
        ids: &mut Vec<EntityId>,
    ) -> bool {
        let Some(asked) = self.up_to_date.get_mut(&viewer.connection) else { return false };
        ids.extend(&self.arrivals[std::mem::replace(asked, self.arrivals.len())..]);
        let is_listed = (self.nearby.as_mut())
            .is_none_or(|nearby| nearby.changed_candidates(world, &from_root(world, viewer), ids));
        ids.extend(self.children.iter().filter(|_| is_listed));
        is_listed
    }

    fn priority(
        &mut self,
        world: &NetWorld<I>,
        viewer: &Viewer,
        id: EntityId,
        bag: &EntityBag,
    ) -> Option<f32> {
        let is_hidden = |it| {
            self.hidden
                .get(&it)
                .is_some_and(|from| viewer.players.iter().any(|it| from.contains(it)))
        };
        let root = match self.children.contains(&id) {
            true => lineage(world, id).try_fold(id, |_, it| (!is_hidden(it)).then_some(it))?,
            false => (!is_hidden(id)).then_some(id)?,
        };
        let Some(nearby) = &mut self.nearby else { return Some(1.0) };
        nearby.priority(world, viewer, root, if root == id { bag } else { world.get(root)? })
    }
}

/// The entity, and then its ancestors.
fn lineage<I: NetInput>(world: &NetWorld<I>, id: EntityId) -> impl Iterator<Item = EntityId> {
    std::iter::successors(Some(id), |&it| world.parent(it)).take(MAX_LINEAGE)
}

/// A body in a vehicle has its place only relative to that.
fn from_root<'a, I: NetInput>(world: &NetWorld<I>, viewer: &Viewer<'a>) -> Viewer<'a> {
    let mut viewer = *viewer;
    viewer.eye = viewer.eye.and_then(|eye| lineage(world, eye).last());
    viewer
}
