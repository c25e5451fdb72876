//! The server's world and its history.

use super::clamps::Clamps;
use super::provisional::Spawns;
use super::sightings::{Entry, Sightings};
use super::{Game, GameLayout, KindRole, PlayerInput, World};
use crate::base::{EntityId, PlayerId, Tick};
use crate::schema::{SchemaError, quantise, restore};
use crate::snapshot::History;
use sha2::{Digest, Sha256};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

/// How far back the history reaches, for baselines and for rewinding.
const HISTORY_SECONDS: u32 = 2;
/// How long an event stays in snapshots. One that has not got through by then is too old to show.
const EVENT_MILLIS: u32 = 300;

/// The memory for a tick's edits of blocks and maps is kept up to this size.
const USUAL_EDITS_BYTES: usize = 64 * 1024;

/// Where a world began: all that a [`Simulation`] needs to hand out the same ticks and ids again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub(crate) tick_rate: u32,
    pub(crate) tick: Tick,
    pub(crate) generation: u32,
}

impl Origin {
    /// The highest tick rate, in Hz.
    pub const MAX_TICK_RATE: u32 = 1000;

    /// A world whose first step is the one after `tick`.
    pub fn new(tick_rate: u32, tick: Tick) -> Self {
        Self { tick_rate, tick, generation: 0 }
    }

    /// Ticks a second, from 1 to [`MAX_TICK_RATE`](Self::MAX_TICK_RATE).
    pub fn tick_rate(self) -> u32 {
        self.tick_rate.clamp(1, Self::MAX_TICK_RATE)
    }
}

/// An event while it is in snapshots.
pub(crate) struct LiveEvent<G: Game> {
    pub id: EntityId,
    pub value: G::Event,
    /// The player whose client showed it when it predicted it.
    pub shown_by: Option<PlayerId>,
    /// Counts all events, so that each client can be asked about each one once.
    pub serial: u64,
    expires: Tick,
}

/// The server's world and its history, with no sessions. Given the same inputs and the same changes
/// between ticks, it goes through the same states as the server did, which is how a recording is verified.
pub struct Simulation<G: Game> {
    pub(super) world: World<G>,
    pub(crate) history: History,
    pub(crate) inputs: Arc<Vec<PlayerInput<G>>>,
    pub(super) spawns: Spawns,
    /// What this tick's rewinds have been told so far, and what the last tick's were.
    asked: Mutex<Vec<Entry>>,
    sightings: Arc<Sightings>,
    origin: Origin,
    /// Snapshots are numbered on through a pause, so they run this far ahead of the world's ticks.
    paused_ticks: u64,
    /// The first tick from which running a recording again is sure to give the same history.
    pub(super) recorded_alike_since: Tick,
    /// The id that the history holds at each index.
    recorded: Vec<Option<EntityId>>,
    /// The entities that the last tick spawned, destroyed or may have changed.
    pub(crate) changed: Vec<EntityId>,
    /// The events that are in snapshots now, oldest first.
    pub(crate) events: VecDeque<LiveEvent<G>>,
    event_serial: u64,
    /// What the last tick did to the blocks and maps, and how many of this world's ticks have done any.
    pub(crate) large_edits: Vec<u8>,
    pub(crate) large_edit_count: u64,
    pub(crate) clamps: Clamps,
    words: Vec<u32>,
}

impl<G: Game> Simulation<G> {
    /// An empty world.
    pub fn new(origin: Origin) -> Result<Self, SchemaError> {
        let layout = Arc::new(GameLayout::of::<G>()?);
        let tick_rate = origin.tick_rate();
        Ok(Self {
            history: History::new(layout.schema.clone(), tick_rate, history_depth(tick_rate)),
            world: World::new(layout, origin.tick, Some(origin.generation)),
            inputs: Arc::default(),
            spawns: Spawns::default(),
            asked: Mutex::default(),
            sightings: Arc::default(),
            origin,
            paused_ticks: 0,
            recorded_alike_since: Tick(0),
            recorded: Vec::new(),
            changed: Vec::new(),
            events: VecDeque::new(),
            event_serial: 0,
            large_edits: Vec::new(),
            large_edit_count: 0,
            clamps: Clamps::default(),
            words: Vec::new(),
        })
    }

    /// Where the present world began.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// The world.
    pub fn world(&self) -> &World<G> {
        &self.world
    }

    /// The world, to change between ticks. Changes are recorded with the next tick.
    pub fn world_mut(&mut self) -> &mut World<G> {
        &mut self.world
    }

    /// The inputs of the last step.
    pub fn last_inputs(&self) -> &[PlayerInput<G>] {
        &self.inputs
    }

    /// Ends the world and starts an empty one. No id of the old one ever resolves again.
    pub fn reset(&mut self) {
        let (tick, generation) = (self.world.tick, self.world.unused_generation());
        self.origin = Origin { tick, generation, ..self.origin };
        self.world = World::new(self.world.layout.clone(), tick, Some(generation));
        self.history.clear();
        self.recorded.clear();
        self.changed.clear();
        self.events.clear();
        (self.large_edits, self.large_edit_count) = (Vec::new(), 0);
    }

    /// A hash of the globals and of every entity, as the last tick left them.
    pub fn state_hash(&self) -> u64 {
        let mut hash = Sha256::new();
        let mut absorb = |head: [u32; 3], words: &[u32]| {
            head.iter().chain(words).for_each(|word| hash.update(word.to_le_bytes()));
        };
        if let Some((kind, words)) = self.history.get(GameLayout::GLOBALS, self.snapshot_tick()) {
            absorb([0, 0, kind.into()], &words[..words.len() - GameLayout::PAUSE_WORDS]);
        }
        for (id, _) in self.world.iter() {
            if let Some((kind, words)) = self.history.get(id, self.snapshot_tick()) {
                absorb([id.index(), id.generation(), kind.into()], words);
            }
        }
        hash.finalize().iter().take(8).fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }

    pub(crate) fn layout(&self) -> &Arc<GameLayout> {
        &self.world.layout
    }

    /// The number that the world's present tick has in the history and on the wire.
    pub(crate) fn snapshot_tick(&self) -> Tick {
        self.world.tick + self.paused_ticks
    }

    pub(super) fn note_sighting(&self, entry: Entry) {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
    }

    /// Makes the history go on by a tick in which nothing changes, and leaves the world as it is.
    /// A client that is sent this tick comes to rest on the last.
    pub(crate) fn hold_history(&mut self) {
        self.history.begin(self.snapshot_tick() + 1);
    }

    /// Lets a tick go by in a pause: a snapshot is made, but the world's time stands still.
    pub(crate) fn idle(&mut self) {
        self.paused_ticks += 1;
        // A recording makes a change from before or in a pause only at the pause's end.
        if self.world.has_changes() || self.recorded_alike_since == self.snapshot_tick() {
            self.recorded_alike_since = self.snapshot_tick() + 1;
        }
        self.record(true);
    }

    /// Quantises what changed into the history. The world goes on from the quantised values, as a
    /// client's prediction does.
    pub(super) fn record(&mut self, paused: bool) {
        self.history.begin(self.snapshot_tick());
        self.record_globals(paused);
        self.record_entities();
        // After the entities, which may have left the indices that new events take.
        self.record_events();
        self.record_sightings();
        self.large_edits.clear();
        self.large_edits.shrink_to(USUAL_EDITS_BYTES);
        self.world.large.seal(&mut self.large_edits);
        self.large_edit_count += u64::from(!self.large_edits.is_empty());
    }

    fn record_sightings(&mut self) {
        let asked = self.asked.get_mut().unwrap_or_else(PoisonError::into_inner);
        if !asked.is_empty() {
            Arc::make_mut(&mut self.sightings).sum_up(asked);
            for input in Arc::make_mut(&mut self.inputs) {
                input.sightings = Some(self.sightings.clone());
            }
        }
    }

    fn record_globals(&mut self, paused: bool) {
        self.words.clear();
        let quantised = quantise(&self.world.globals, &mut self.words);
        let kind = self.world.layout.kind_id(KindRole::Globals(quantised.kind));
        self.clamps.note(&self.world.layout, kind, quantised);
        self.world.globals = restore(quantised.kind, &self.words);
        self.world.are_globals_dirty = false;
        self.words.extend(GameLayout::pause_words(paused, self.paused_ticks));
        self.history.set(GameLayout::GLOBALS, kind, &self.words);
    }

    fn record_entities(&mut self) {
        while let Some(event) = self.events.pop_front_if(|event| event.expires <= self.world.tick) {
            self.world.deallocate(event.id);
        }
        self.recorded.resize(self.world.slots.len(), None);
        self.changed.clear();
        for at in 0..self.world.dirty.len() {
            let index = self.world.dirty[at];
            if let Some(&ahead) = self.world.dirty.get(at + 4) {
                self.history.prefetch_change(ahead);
            }
            self.world.dirty.get(at + 8).into_iter().for_each(|&it| self.history.prefetch(it));
            let slot = &mut self.world.slots[index as usize];
            slot.dirty = false;
            let present = slot.entity.is_some().then_some(slot.id);
            let before = std::mem::replace(&mut self.recorded[index as usize], present);
            if let Some(gone) = before.filter(|_| before != present) {
                self.history.remove(gone);
                self.changed.push(gone);
            }
            let Some(entity) = &mut slot.entity else { continue };
            self.words.clear();
            let quantised = quantise(entity, &mut self.words);
            self.clamps.note(&self.world.layout, quantised.kind, quantised);
            *entity = restore(quantised.kind, &self.words);
            self.words.extend(slot.trailer.words());
            self.history.set(slot.id, quantised.kind, &self.words);
            self.changed.push(slot.id);
        }
        self.world.dirty.clear();
    }

    fn record_events(&mut self) {
        let life = (self.origin.tick_rate() * EVENT_MILLIS).div_ceil(1000);
        let mut emitted = std::mem::take(&mut self.world.emitted);
        for (value, shown_by) in emitted.drain(..) {
            let Some(id) = self.world.allocate() else { break };
            self.words.clear();
            let quantised = quantise(&value, &mut self.words);
            self.words.push(self.snapshot_tick().0 as u32);
            let kind = self.world.layout.kind_id(KindRole::Event(quantised.kind));
            self.clamps.note(&self.world.layout, kind, quantised);
            self.history.set(id, kind, &self.words);
            self.recorded.resize(self.world.slots.len(), None);
            self.recorded[id.index() as usize] = Some(id);
            self.event_serial += 1;
            let (serial, expires) = (self.event_serial, self.world.tick + life.into());
            self.events.push_back(LiveEvent { id, value, shown_by, serial, expires });
        }
        self.world.emitted = emitted;
    }
}

/// The ticks that the history keeps, which server and client must agree on.
pub(crate) fn history_depth(tick_rate: u32) -> u64 {
    (tick_rate * HISTORY_SECONDS).max(8).into()
}
