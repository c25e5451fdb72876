//! Works out which entities and events one client's snapshot may hold.
//!
//! A dormant entity that the client has stays relevant without being asked about. The encoder keeps
//! those, and calls them settled.

use super::wake_log::WakeLog;
use super::{Interest, Viewer};
use crate::base::EntityId;
use crate::schema::Audience;
use crate::snapshot::{Candidate, Encoder};
use crate::sync::{Game, GameLayout, Simulation, World};
use std::collections::VecDeque;

/// What is kept of one client's last selection.
#[derive(Debug, Default)]
pub(super) struct ClientRelevancy {
    /// The events that it is being sent: the serial number, id and priority of each, oldest first.
    events: VecDeque<(u64, EntityId, f32)>,
    last_event_asked: u64,
    /// The wake log's count at that selection. With `None`, the next one looks at everything.
    wakes_seen: Option<u64>,
}

impl ClientRelevancy {
    pub fn forget(&mut self) {
        self.wakes_seen = None;
    }

    fn refresh_events<G: Game>(
        &mut self,
        simulation: &Simulation<G>,
        interest: &mut dyn Interest<G>,
        viewer: &Viewer<'_>,
    ) {
        let events = &simulation.events;
        let oldest = events.front().map_or(u64::MAX, |event| event.serial);
        while self.events.pop_front_if(|(serial, ..)| *serial < oldest).is_some() {}
        let asked = events.partition_point(|event| event.serial <= self.last_event_asked);
        for event in events.range(asked..) {
            self.last_event_asked = event.serial;
            if event.shown_by.is_some_and(|player| viewer.players.contains(&player)) {
                continue;
            }
            let priority = interest.event_priority(simulation.world(), viewer, &event.value);
            self.events.extend(priority.map(|priority| (event.serial, event.id, priority)));
        }
    }
}

/// The game's [`Interest`], and buffers that serve one client after another.
pub(super) struct Relevancy<G: Game> {
    interest: Box<dyn Interest<G>>,
    is_prepared: bool,
    wake_log: WakeLog,
    /// The world's count of changes to players' groups, at the last tick.
    regroupings: u64,
    candidates: Vec<Candidate>,
    /// Those with no bundle or parent, in order.
    loose: Vec<Candidate>,
    ids: Vec<EntityId>,
    /// The first member of each bundle that was met; a bundle's number is its place here.
    bundles: Vec<EntityId>,
}

impl<G: Game> Relevancy<G> {
    pub fn new(interest: impl Interest<G>) -> Self {
        let (wake_log, candidates, loose, ids, bundles) = Default::default();
        let (interest, is_prepared, regroupings) = (Box::new(interest), false, 0);
        Self { interest, is_prepared, wake_log, regroupings, candidates, loose, ids, bundles }
    }

    pub fn set_interest(&mut self, interest: impl Interest<G>) {
        (self.interest, self.is_prepared) = (Box::new(interest), false);
        self.wake_log.wake_all();
    }

    pub fn reset(&mut self) {
        self.interest.reset();
    }

    /// Takes in a tick.
    pub fn prepare(&mut self, simulation: &Simulation<G>) {
        let (world, mut changed) = (simulation.world(), &simulation.changed[..]);
        self.wake_log.note(changed);
        if std::mem::replace(&mut self.regroupings, world.regroupings) != world.regroupings {
            self.wake_log.wake_all();
        }
        if !std::mem::replace(&mut self.is_prepared, true) {
            // What was spawned since the tick is among the next one's changes, if it lasts.
            let is_recorded =
                |id: &EntityId| simulation.history.get(*id, simulation.snapshot_tick()).is_some();
            self.ids.extend(world.iter().map(|(id, _)| id).filter(is_recorded));
            changed = &self.ids;
        }
        self.interest.prepare(world, changed);
        self.ids.clear();
    }

    /// Puts the candidates for `encoder` in `out`, sorted by index, each once.
    pub fn choose(
        &mut self,
        simulation: &Simulation<G>,
        viewer: &Viewer<'_>,
        client: &mut ClientRelevancy,
        encoder: &mut Encoder,
        out: &mut Vec<Candidate>,
    ) {
        let world = simulation.world();
        self.candidates.clear();
        self.bundles.clear();
        let required = |id| Candidate { required: true, ..Candidate::new(id) };
        self.candidates.push(required(GameLayout::GLOBALS));
        let predicted = viewer.players.iter().flat_map(|&player| world.predicted_by(player));
        for id in predicted.chain(viewer.eye) {
            self.add(world, viewer, required(id));
        }

        // Most entities are tied to nothing. They are looked up once, in the order of memory.
        let is_incremental = self.list(world, viewer, client, encoder);
        let mut ids = std::mem::take(&mut self.ids);
        self.loose.clear();
        for id in ids.drain(..) {
            let found = world.get_with_ties(id, viewer.players).and_then(|(entity, access)| {
                Some((self.interest.priority(world, viewer, id, entity)?, access))
            });
            let wanted = Candidate { is_controlled: world.is_controlled(id), ..Candidate::new(id) };
            match found {
                Some((priority, Some(access))) => {
                    let may_settle = is_incremental
                        && access == Audience::Everyone
                        && self.wake_log.is_dormant(id);
                    self.loose.push(Candidate { priority, access, may_settle, ..wanted });
                }
                Some((priority, None)) => {
                    self.add(world, viewer, Candidate { priority, ..wanted });
                }
                None if is_incremental && encoder.settled(id.index()) == Some(id) => {
                    encoder.unsettle(id.index());
                }
                None => {}
            }
        }
        self.ids = ids;

        client.refresh_events(simulation, &mut *self.interest, viewer);
        let as_candidate = |&(_, id, priority)| Candidate { priority, ..Candidate::new(id) };
        self.candidates.extend(client.events.iter().map(as_candidate));
        self.merge_into(out);
    }

    /// Fills `ids` with the entities to ask about, and says whether the dormant ones were left out.
    fn list(
        &mut self,
        world: &World<G>,
        viewer: &Viewer<'_>,
        client: &mut ClientRelevancy,
        encoder: &mut Encoder,
    ) -> bool {
        let seen = client.wakes_seen.replace(self.wake_log.count);
        let woken = (seen.and_then(|seen| self.wake_log.since(seen)))
            .filter(|_| self.interest.changed_candidates(world, viewer, &mut self.ids));
        let is_incremental = woken.is_some();
        if let Some(woken) = woken {
            self.ids.extend(woken.filter_map(|index| encoder.settled(index)));
            self.ids.extend(encoder.unsettled());
        } else {
            encoder.unsettle_all();
            self.ids.clear();
            self.interest.candidates(world, viewer, &mut self.ids);
        }
        self.ids
            .sort_unstable_by_key(|id| u64::from(id.index()) << 32 | u64::from(id.generation()));
        self.ids.dedup();
        is_incremental
    }

    fn merge_into(&mut self, out: &mut Vec<Candidate>) {
        self.candidates.sort_unstable_by_key(|candidate| candidate.id);
        out.clear();
        let mut loose = self.loose.as_slice();
        for &candidate in &self.candidates {
            let before;
            (before, loose) =
                loose.split_at(loose.partition_point(|other| other.id < candidate.id));
            out.extend_from_slice(before);
            out.push(candidate);
        }
        out.extend_from_slice(loose);
        out.dedup_by(|twin, kept| {
            let same = twin.id == kept.id;
            if same {
                kept.required |= twin.required;
                kept.is_controlled |= twin.is_controlled;
                kept.may_settle &= twin.may_settle;
                kept.access = kept.access.max(twin.access);
                kept.priority = kept.priority.max(twin.priority);
            }
            same
        });
    }

    /// Adds an entity with its bundle and its ancestors, which are as urgent as it is.
    fn add(&mut self, world: &World<G>, viewer: &Viewer<'_>, wanted: Candidate) {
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

    fn add_bundle(&mut self, world: &World<G>, viewer: &Viewer<'_>, wanted: Candidate) {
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
