//! Works out which entities and events one client's snapshot may hold.

use super::{Interest, Viewer};
use crate::base::EntityId;
use crate::schema::Audience;
use crate::snapshot::Candidate;
use crate::sync::{Game, Layout, Simulation, World};
use std::collections::VecDeque;

/// The events that one client is being sent.
#[derive(Debug, Default)]
pub(super) struct ChosenEvents {
    /// The serial number, id and priority of each, oldest first.
    live: VecDeque<(u64, EntityId, f32)>,
    last_asked: u64,
}

/// Buffers that serve one client after another.
#[derive(Default)]
pub(super) struct Selection {
    candidates: Vec<Candidate>,
    ids: Vec<EntityId>,
    /// The first member of each bundle that was met; a bundle's number is its place here.
    bundles: Vec<EntityId>,
}

impl Selection {
    /// Puts the candidates in `chosen`, sorted by index, each once.
    pub fn choose<G: Game>(
        &mut self,
        simulation: &Simulation<G>,
        interest: &mut dyn Interest<G>,
        viewer: &Viewer<'_>,
        events: &mut ChosenEvents,
        chosen: &mut Vec<Candidate>,
    ) {
        let world = simulation.world();
        self.candidates.clear();
        self.bundles.clear();
        self.push(Layout::GLOBALS, Audience::Everyone, 1.0, true);
        let predicted = viewer.players.iter().flat_map(|&player| world.predicted_by(player));
        for id in predicted.chain(viewer.eye) {
            self.add(world, viewer, id, 1.0, true);
        }

        let mut ids = std::mem::take(&mut self.ids);
        interest.candidates(world, viewer, &mut ids);
        for id in ids.drain(..) {
            let priority =
                world.get(id).and_then(|entity| interest.priority(world, viewer, id, entity));
            if let Some(priority) = priority {
                self.add(world, viewer, id, priority, false);
            }
        }
        self.ids = ids;

        events.refresh(simulation, interest, viewer);
        for &(_, id, priority) in &events.live {
            self.push(id, Audience::Everyone, priority, false);
        }

        self.candidates.sort_unstable_by_key(|candidate| candidate.id);
        self.candidates.dedup_by(|twin, kept| {
            let same = twin.id == kept.id;
            if same {
                kept.required |= twin.required;
                kept.priority = kept.priority.max(twin.priority);
            }
            same
        });
        chosen.clone_from(&self.candidates);
    }

    /// Adds an entity with its bundle and its ancestors.
    fn add<G: Game>(
        &mut self,
        world: &World<G>,
        viewer: &Viewer<'_>,
        id: EntityId,
        priority: f32,
        required: bool,
    ) {
        let mut next = self.candidates.len();
        self.add_bundle(world, viewer, id, priority, required);
        let start = next;
        while let Some(child) = self.candidates.get(next) {
            let is_listed =
                |parent: &EntityId| self.candidates[start..].iter().any(|c| c.id == *parent);
            if let Some(parent) = world.parent(child.id).filter(|parent| !is_listed(parent)) {
                self.add_bundle(world, viewer, parent, priority, required);
            }
            next += 1;
        }
    }

    fn add_bundle<G: Game>(
        &mut self,
        world: &World<G>,
        viewer: &Viewer<'_>,
        id: EntityId,
        priority: f32,
        required: bool,
    ) {
        let Some(members) = world.bundle_of(id) else {
            if world.get(id).is_some() {
                self.push(id, access(world, viewer, id), priority, required);
            }
            return;
        };
        let number =
            self.bundles.iter().position(|first| *first == members[0]).unwrap_or_else(|| {
                self.bundles.push(members[0]);
                self.bundles.len() - 1
            });
        for &member in members {
            let access = access(world, viewer, member);
            self.push(member, access, priority, required).bundle = Some(number as u32);
        }
    }

    fn push(
        &mut self,
        id: EntityId,
        access: Audience,
        priority: f32,
        required: bool,
    ) -> &mut Candidate {
        // A priority of zero, or NaN, would starve the entity for ever.
        let priority = if priority >= 1e-3 { priority.min(1e6) } else { 1e-3 };
        self.candidates.push_mut(Candidate { id, access, priority, required, bundle: None })
    }
}

fn access<G: Game>(world: &World<G>, viewer: &Viewer<'_>, id: EntityId) -> Audience {
    let least = if viewer.eye == Some(id) { Audience::Group } else { Audience::Everyone };
    world.access(id, viewer.players).max(least)
}

impl ChosenEvents {
    fn refresh<G: Game>(
        &mut self,
        simulation: &Simulation<G>,
        interest: &mut dyn Interest<G>,
        viewer: &Viewer<'_>,
    ) {
        let events = simulation.events();
        let oldest = events.front().map_or(u64::MAX, |event| event.serial);
        while self.live.pop_front_if(|(serial, ..)| *serial < oldest).is_some() {}
        let asked = events.partition_point(|event| event.serial <= self.last_asked);
        for event in events.range(asked..) {
            self.last_asked = event.serial;
            if event.shown_by.is_some_and(|player| viewer.players.contains(&player)) {
                continue;
            }
            let priority = interest.event_priority(simulation.world(), viewer, &event.value);
            self.live.extend(priority.map(|priority| (event.serial, event.id, priority)));
        }
    }
}
