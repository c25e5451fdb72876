//! A client's world, stepped ahead of the snapshots and put back when they prove it wrong.

use super::blend::EntityState;
use super::predicted_set::{PredictedSet, lasting_id};
use super::prediction_check::{Finding, PredictionCheck, Sets};
use super::provisional::{Spawns, provisional_id};
use super::trailer::Control;
use super::world::EntitySlot;
use super::{Game, GameLayout, Moment, PlayerInput, Pose, World};
use crate::base::{EntityId, Tick, merge_sorted};
use crate::schema::{Audience, KindId, quantise, restore};
use std::sync::Arc;

/// The most entities that one client predicts. More would not fit in a snapshot.
const MAX_PREDICTED: usize = 512;
/// Drift is taken over from the server at most this often in a second, as that costs a resimulation.
const DRIFT_RESTORES_A_SECOND: u32 = 4;

/// A predicted spawn that the server has not yet had its say on.
struct Unconfirmed {
    token: u32,
    tick: Tick,
    /// Cleared by a restore, and set again if the resimulation repeats the spawn.
    stands: bool,
}

/// A client's world, stepped ahead of the snapshots. Its ticks are numbered as snapshots are.
pub(crate) struct PredictedWorld<G: Game> {
    pub world: World<G>,
    pub(super) inputs: Arc<Vec<PlayerInput<G>>>,
    pub(super) spawns: Spawns,
    pub(super) tick_rate: u32,
    pub(super) is_resimulating: bool,
    pub(super) restored: Option<Tick>,
    tick: Tick,
    paused_ticks: u64,
    /// A ring of the last ticks.
    history: Vec<PredictedSet>,
    /// The predicted entities in the newest snapshot.
    authoritative: PredictedSet,
    /// Those of them that this client does not see all of, in order.
    accesses: Vec<(EntityId, Audience)>,
    /// The snapshot's entities that the world does not have yet.
    newcomers: Vec<EntitySlot<G>>,
    /// Whether the predicted entities are known to be wrong, or to be others than the server's.
    /// The next step then starts from the newest snapshot.
    pub must_restore: bool,
    has_paused: bool,
    /// The snapshot that the prediction was last put back to. Sets before it may have been wrong.
    pub restored_to: Tick,
    check: PredictionCheck,
    unconfirmed: Vec<Unconfirmed>,
    /// The spawns that have been confirmed since then: their provisional and their real ids.
    confirmed: Vec<(EntityId, EntityId)>,
    words: Vec<u32>,
}

impl<G: Game> PredictedWorld<G> {
    pub fn new(layout: Arc<GameLayout>, tick_rate: u32, max_lead: usize) -> Self {
        Self {
            world: World::new(layout, Tick(0), None),
            inputs: Arc::default(),
            spawns: Spawns::default(),
            tick_rate,
            is_resimulating: false,
            restored: None,
            tick: Tick(0),
            paused_ticks: 0,
            history: vec![PredictedSet::default(); max_lead + 1],
            authoritative: PredictedSet::default(),
            accesses: Vec::new(),
            newcomers: Vec::new(),
            must_restore: false,
            has_paused: false,
            restored_to: Tick(0),
            check: PredictionCheck::default(),
            confirmed: Vec::new(),
            unconfirmed: Vec::new(),
            words: Vec::new(),
        }
    }

    /// The last tick that was stepped.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Starts to take in a snapshot: [`learn`](Self::learn) each entity, then [`compare`](Self::compare).
    pub fn begin(&mut self, tick: Tick, removed: impl Iterator<Item = EntityId>) {
        self.authoritative.start(tick);
        self.accesses.clear();
        self.world.forget_unpredicted(removed);
    }

    pub fn learn_globals(&mut self, kind: KindId, words: &[u32], paused_ticks: u64) {
        self.world.globals = restore(kind, words);
        if std::mem::replace(&mut self.paused_ticks, paused_ticks) != paused_ticks {
            // The prediction went on through a pause that the client did not know of.
            (self.must_restore, self.has_paused) = (true, true);
        }
    }

    /// `is_current` is false for an entity that this snapshot deferred, which cannot be predicted.
    pub fn learn(&mut self, id: EntityId, state: EntityState<'_>, is_current: bool, is_news: bool) {
        let mut trailer = state.trailer();
        if trailer.is_predicted() && is_current && self.authoritative.len() < MAX_PREDICTED {
            self.authoritative.push(id, state);
        } else if is_news || self.world.slot(id).is_none_or(|slot| slot.trailer.is_predicted()) {
            trailer.control = Control::None;
            let slot = EntitySlot::new(id, Some(restore(state.kind, state.words)), trailer);
            match self.world.position(id) {
                Some(position) => {
                    // The game may read the world, or step it, before the restore.
                    self.world.release(id);
                    self.world.slots[position] = slot;
                }
                None => self.newcomers.push(slot),
            }
        }
    }

    /// Notes how much a snapshot shows of another's entity. What it hides reads zero after every tick,
    /// or each snapshot would prove it wrong.
    pub fn limit_access(&mut self, id: EntityId, access: Audience) {
        self.accesses.push((id, access));
    }

    /// Takes the prediction for right about an entity that the snapshot deferred, in place of
    /// [`learn`](Self::learn). Returns `false` if there is none for that tick.
    pub fn assume(&mut self, id: EntityId) -> bool {
        let Some(tick) = self.authoritative.tick.filter(|tick| *tick <= self.tick) else {
            return false;
        };
        let predicted =
            Some(&self.history[self.ring_position(tick)]).filter(|it| it.tick == Some(tick));
        let has_room = self.authoritative.len() < MAX_PREDICTED;
        let state = predicted.and_then(|set| set.get(id)).filter(|_| has_room);
        state.map(|state| self.authoritative.push(id, state)).is_some()
    }

    /// Holds the snapshot against what was predicted for its tick. Returns whether it shows an
    /// error that was not known.
    pub fn compare(&mut self, mut report: impl FnMut(Finding<G>)) -> bool {
        merge_sorted(&mut self.world.slots, &mut self.newcomers, |slot| slot.id);
        let Some(tick) = self.authoritative.tick else { return false };
        let predicted = Some(&self.history[self.ring_position(tick)])
            .filter(|set| set.tick == Some(tick) && tick <= self.tick);

        self.unconfirmed.retain(|spawn| {
            let provisional = provisional_id(spawn.token);
            if let Some((id, _)) = self.authoritative.find(provisional) {
                self.confirmed.push((provisional, id));
                report(Finding::Confirmed { provisional, id });
                return false;
            }
            let ran_its_course =
                spawn.stands && predicted.is_some_and(|p| p.get(provisional).is_none());
            if spawn.tick <= tick && !ran_its_course {
                report(Finding::Rejected { provisional });
            }
            spawn.tick > tick
        });

        let Some(predicted) = predicted.filter(|_| !self.has_paused) else {
            self.must_restore = true;
            return false;
        };
        let sets = Sets {
            predicted,
            authoritative: &self.authoritative,
            restored: &self.history[self.ring_position(self.restored_to)],
        };
        let verdict = self.check.run(&self.world, sets, report);
        let may_drift =
            tick.since(self.restored_to) < u64::from(self.tick_rate / DRIFT_RESTORES_A_SECOND);
        self.must_restore |= verdict.must_restore || verdict.has_drifted && !may_drift;
        verdict.has_new_error
    }

    /// Whether this is the real id of a spawn that the prediction still holds by its provisional one.
    pub fn awaits_renaming(&self, id: EntityId) -> bool {
        self.confirmed.iter().any(|(_, real)| *real == id)
    }

    /// Puts the predicted entities back to the newest snapshot if they were wrong, and returns
    /// whether it did. `rename` is told the provisional and the real id of each confirmed spawn.
    pub fn restore_if_wrong(&mut self, mut rename: impl FnMut(EntityId, EntityId)) -> bool {
        let Some(tick) = self.authoritative.tick.filter(|_| std::mem::take(&mut self.must_restore))
        else {
            return false;
        };
        self.confirmed.drain(..).for_each(|(provisional, id)| rename(provisional, id));
        self.check.forget_errors();
        (self.restored_to, self.has_paused) = (tick, false);
        self.unconfirmed.iter_mut().for_each(|spawn| spawn.stands = false);

        let world = &mut self.world;
        world.slots.retain(|slot| !slot.trailer.is_predicted());
        world.spawned.clear();
        world.sets.values_mut().for_each(Vec::clear);
        for (id, state) in self.authoritative.iter() {
            let trailer = state.trailer();
            world.put(EntitySlot::new(id, Some(restore(state.kind, state.words)), trailer));
            match (trailer.owner, trailer.control) {
                (Some(owner), Control::Member(_)) => world.sets.entry(owner).or_default().push(id),
                (Some(owner), Control::Spawned) => world.spawned.push((owner, id)),
                _ => {}
            }
        }
        world.sets.retain(|_, set| {
            set.sort_unstable_by_key(|id| {
                self.authoritative.get(*id).map(|state| state.trailer().control)
            });
            !set.is_empty()
        });

        self.tick = tick;
        self.world.tick = tick - self.paused_ticks;
        self.restored = Some(self.world.tick);
        let position = self.ring_position(tick);
        self.history[position].copy_from(&self.authoritative);
        true
    }

    /// Moves on to the next tick, which [`record`](Self::record) ends.
    pub(super) fn begin_tick(&mut self, inputs: &[PlayerInput<G>], is_resimulating: bool) {
        inputs.clone_into(Arc::make_mut(&mut self.inputs));
        self.tick = self.tick + 1;
        self.world.tick = self.tick - self.paused_ticks;
        self.is_resimulating = is_resimulating;
        self.spawns.clear();
    }

    /// The effects that steps have fired since the last call.
    pub fn take_effects(&mut self) -> impl Iterator<Item = G::Event> {
        self.world.emitted.drain(..).map(|(event, _)| event)
    }

    /// The predicted entities, in order.
    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.set_at(self.tick).into_iter().flat_map(PredictedSet::iter).map(|(id, _)| id)
    }

    /// A predicted entity at a moment up to the last tick.
    pub fn pose(&self, id: EntityId, at: Moment) -> Option<Pose<'_>> {
        let later = self.set_at(at.ceiling())?.get(id)?;
        let lasting = lasting_id(id, later);
        Pose::predicted(at, |tick| Some(self.set_at(tick)?.find(lasting)?.1))
    }

    pub(super) fn await_confirmation(&mut self, token: u32) {
        match self.unconfirmed.iter_mut().find(|spawn| spawn.token == token) {
            Some(spawn) => spawn.stands = true,
            None => self.unconfirmed.push(Unconfirmed { token, tick: self.tick, stands: true }),
        }
    }

    /// Ends a step: quantises the predicted entities as the server does, and keeps the result.
    pub(super) fn record(&mut self) {
        self.restored = None;
        let position = self.ring_position(self.tick);
        self.history[position].start(self.tick);
        for slot in self.world.slots.iter_mut().filter(|slot| slot.trailer.is_predicted()) {
            let Some(entity) = &mut slot.entity else { continue };
            self.words.clear();
            let kind = quantise(entity, &mut self.words).kind;
            let limited = self.accesses.binary_search_by_key(&slot.id, |(id, _)| *id);
            let access = limited.map_or(Audience::Owner, |place| self.accesses[place].1);
            self.world.layout.hide_fields(kind, access, &mut self.words);
            *entity = restore(kind, &self.words);
            self.words.extend(slot.trailer.words());
            self.history[position].push(slot.id, EntityState { kind, words: &self.words });
        }
    }

    fn set_at(&self, tick: Tick) -> Option<&PredictedSet> {
        Some(&self.history[self.ring_position(tick)]).filter(|set| set.tick == Some(tick))
    }

    fn ring_position(&self, tick: Tick) -> usize {
        (tick.0 % self.history.len() as u64) as usize
    }
}
