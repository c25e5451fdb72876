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
    /// Those with no owner, group, bundle or parent, in order.
    loose: Vec<Candidate>,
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
        let required = |id| Candidate { required: true, ..Candidate::new(id) };
        self.candidates.push(required(Layout::GLOBALS));
        let predicted = viewer.players.iter().flat_map(|&player| world.predicted_by(player));
        for id in predicted.chain(viewer.eye) {
            self.add(world, viewer, required(id));
        }

        // Most entities are tied to nothing. They are looked up once, in the order of memory.
        let mut ids = std::mem::take(&mut self.ids);
        interest.candidates(world, viewer, &mut ids);
        ids.sort_unstable();
        self.loose.clear();
        for id in ids.drain(..) {
            let Some((entity, is_tied)) = world.get_with_ties(id) else { continue };
            match interest.priority(world, viewer, id, entity) {
                Some(priority) if is_tied => {
                    self.add(world, viewer, Candidate { priority, ..Candidate::new(id) })
                }
                Some(priority) => self.loose.push(Candidate { priority, ..Candidate::new(id) }),
                None => {}
            }
        }
        self.ids = ids;

        events.refresh(simulation, interest, viewer);
        let as_candidate = |&(_, id, priority)| Candidate { priority, ..Candidate::new(id) };
        self.candidates.extend(events.live.iter().map(as_candidate));
        self.merge_into(chosen);
    }

    fn merge_into(&mut self, chosen: &mut Vec<Candidate>) {
        self.candidates.sort_unstable_by_key(|candidate| candidate.id);
        chosen.clear();
        let mut loose = self.loose.as_slice();
        for &candidate in &self.candidates {
            let before;
            (before, loose) =
                loose.split_at(loose.partition_point(|other| other.id < candidate.id));
            chosen.extend_from_slice(before);
            chosen.push(candidate);
        }
        chosen.extend_from_slice(loose);
        chosen.dedup_by(|twin, kept| {
            let same = twin.id == kept.id;
            if same {
                kept.required |= twin.required;
                kept.priority = kept.priority.max(twin.priority);
            }
            same
        });
    }

    /// Adds an entity with its bundle and its ancestors, which are as urgent as it is.
    fn add<G: Game>(&mut self, world: &World<G>, viewer: &Viewer<'_>, wanted: Candidate) {
        let start = self.candidates.len();
        self.add_bundle(world, viewer, wanted);
        let mut next = start;
        while let Some(child) = self.candidates.get(next) {
            let is_listed =
                |parent: &EntityId| self.candidates[start..].iter().any(|c| c.id == *parent);
            if let Some(id) = world.parent(child.id).filter(|parent| !is_listed(parent)) {
                self.add_bundle(world, viewer, Candidate { id, ..wanted });
            }
            next += 1;
        }
    }

    fn add_bundle<G: Game>(&mut self, world: &World<G>, viewer: &Viewer<'_>, wanted: Candidate) {
        let members = world.bundle_of(wanted.id);
        let bundle = members.map(|members| {
            let known = self.bundles.iter().position(|first| *first == members[0]);
            known.unwrap_or_else(|| {
                self.bundles.push(members[0]);
                self.bundles.len() - 1
            }) as u32
        });
        for &id in members.unwrap_or(&[wanted.id]).iter().filter(|id| world.get(**id).is_some()) {
            let access = access(world, viewer, id);
            self.candidates.push(Candidate { id, access, bundle, ..wanted });
        }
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
