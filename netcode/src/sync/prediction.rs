use super::blend::State;
use super::frame::{Frame, lasting_id};
use super::newcomers::Newcomers;
use super::smoothing::Smoothing;
use super::step::Spawns;
use super::trailer::Control;
use super::world::{Slot, provisional_id};
use super::{Game, Layout, PlayerInput, Pose, Step, Timeline, World};
use crate::base::{EntityId, Tick};
use crate::schema::{KindId, quantise, restore};
use std::sync::Arc;
use std::time::Duration;

/// The most entities that one client predicts. More would not fit in a snapshot.
const MAX_PREDICTED: usize = 512;

/// What comparing a snapshot with the prediction showed.
pub(crate) enum Finding<G: Game> {
    Corrected { id: EntityId, predicted: G::Entity, actual: G::Entity },
    Confirmed { provisional: EntityId, id: EntityId },
    Rejected { provisional: EntityId },
}

/// A predicted spawn that the server has not yet had its say on.
struct Unconfirmed {
    token: u32,
    tick: Tick,
    /// Cleared by a restore, and set again if the replay repeats the spawn.
    stands: bool,
}

/// A client's world, stepped ahead of the snapshots. Its ticks are numbered as snapshots are.
pub(crate) struct Prediction<G: Game> {
    pub(super) world: World<G>,
    pub(super) inputs: Arc<Vec<PlayerInput<G>>>,
    pub(super) spawns: Spawns,
    pub(super) tick_rate: u32,
    pub(super) replaying: bool,
    pub(super) restored: Option<Tick>,
    tick: Tick,
    paused_ticks: u64,
    /// A ring of the last ticks.
    frames: Vec<Frame>,
    /// The predicted entities in the newest snapshot.
    truth: Frame,
    /// The snapshot's entities that the world does not have yet.
    newcomers: Newcomers<Slot<G>>,
    must_restore: bool,
    /// What was drawn before the replay that is under way.
    shown: Frame,
    smoothing: Smoothing,
    unconfirmed: Vec<Unconfirmed>,
    words: Vec<u32>,
}

impl<G: Game> Prediction<G> {
    pub fn new(layout: Arc<Layout>, tick_rate: u32, max_lead: usize) -> Self {
        Self {
            world: World::new(layout, Tick(0), None),
            inputs: Arc::default(),
            spawns: Spawns::default(),
            tick_rate,
            replaying: false,
            restored: None,
            tick: Tick(0),
            paused_ticks: 0,
            frames: vec![Frame::default(); max_lead + 1],
            truth: Frame::default(),
            newcomers: Newcomers::default(),
            must_restore: false,
            shown: Frame::default(),
            smoothing: Smoothing::default(),
            unconfirmed: Vec::new(),
            words: Vec::new(),
        }
    }

    pub fn world(&self) -> &World<G> {
        &self.world
    }

    /// The last tick that was stepped.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Starts to take in a snapshot: [`learn`](Self::learn) each entity, then [`compare`](Self::compare).
    pub fn begin(&mut self, tick: Tick, removed: impl Iterator<Item = EntityId>) {
        self.truth.start(tick);
        self.world.forget_unpredicted(removed);
    }

    pub fn learn_globals(&mut self, kind: KindId, words: &[u32], paused_ticks: u64) {
        self.world.globals = restore(kind, words);
        self.must_restore |= paused_ticks != self.paused_ticks;
        self.paused_ticks = paused_ticks;
    }

    /// `is_current` is false for an entity that this snapshot deferred, which cannot be predicted.
    pub fn learn(&mut self, id: EntityId, state: State<'_>, is_current: bool, is_news: bool) {
        let mut trailer = state.trailer();
        if trailer.is_predicted() && is_current && self.truth.len() < MAX_PREDICTED {
            self.truth.push(id, state);
        } else if is_news || self.world.slot(id).is_none_or(|slot| slot.trailer.is_predicted()) {
            trailer.control = Control::None;
            let slot = Slot::new(id, Some(restore(state.kind, state.words)), trailer);
            match self.world.position(id) {
                Some(position) => self.world.slots[position] = slot,
                None => _ = self.newcomers.push(slot),
            }
        }
    }

    /// Holds the snapshot against what was predicted for its tick.
    pub fn compare(&mut self, mut report: impl FnMut(Finding<G>)) {
        self.newcomers.merge_into(&mut self.world.slots, |slot| slot.id);
        let Some(tick) = self.truth.tick else { return };
        let position = self.ring_position(tick);
        // Until the replay has run, the frames still hold the error that is known already.
        let predicted = Some(&self.frames[position])
            .filter(|frame| frame.tick == Some(tick) && tick <= self.tick);
        let was_known_wrong = self.must_restore;

        self.unconfirmed.retain(|spawn| {
            let provisional = provisional_id(spawn.token);
            if let Some((id, _)) = self.truth.find(provisional) {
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

        let Some(predicted) = predicted else {
            self.must_restore = true;
            return;
        };
        self.must_restore |= predicted.len() != self.truth.len();
        for (id, actual) in self.truth.iter() {
            let Some((predicted_id, guess)) = predicted.find(lasting_id(id, actual)) else {
                self.must_restore = true;
                continue;
            };
            self.must_restore |= predicted_id != id || guess.trailer() != actual.trailer();
            if guess.kind != actual.kind || guess.own_words() != actual.own_words() {
                let predicted = restore(guess.kind, guess.words);
                let actual = restore(actual.kind, actual.words);
                if G::needs_correction(&predicted, &actual) {
                    self.must_restore = true;
                    if !was_known_wrong {
                        report(Finding::Corrected { id, predicted, actual });
                    }
                }
            }
        }
    }

    /// Makes the next step start from the newest snapshot.
    pub fn distrust(&mut self) {
        self.must_restore = true;
    }

    /// Puts the predicted entities back to the newest snapshot, if they were wrong.
    pub fn restore_if_wrong(&mut self) {
        let Some(tick) = self.truth.tick.filter(|_| std::mem::take(&mut self.must_restore)) else {
            return;
        };
        let current = self.ring_position(self.tick);
        self.shown.copy_from(&self.frames[current]);
        self.unconfirmed.iter_mut().for_each(|spawn| spawn.stands = false);

        let world = &mut self.world;
        world.slots.retain(|slot| !slot.trailer.is_predicted());
        world.spawned.clear();
        world.sets.values_mut().for_each(Vec::clear);
        for (id, state) in self.truth.iter() {
            let trailer = state.trailer();
            world.put(Slot::new(id, Some(restore(state.kind, state.words)), trailer));
            match (trailer.owner, trailer.control) {
                (Some(owner), Control::Member(_)) => world.sets.entry(owner).or_default().push(id),
                (Some(owner), Control::Spawned) => world.spawned.push((owner, id)),
                _ => {}
            }
        }
        world.sets.retain(|_, set| {
            set.sort_unstable_by_key(|id| self.truth.get(*id).map(|state| state.trailer().control));
            !set.is_empty()
        });

        self.tick = tick;
        self.world.tick = tick - self.paused_ticks;
        self.restored = Some(self.world.tick);
        let position = self.ring_position(tick);
        self.frames[position].copy_from(&self.truth);
        self.smooth_if_caught_up();
    }

    pub fn step<'a>(
        &'a mut self,
        inputs: impl Iterator<Item = PlayerInput<G>>,
        replaying: bool,
        timeline: &'a Timeline,
    ) -> Step<'a, G> {
        let kept = Arc::make_mut(&mut self.inputs);
        kept.clear();
        kept.extend(inputs);
        self.tick = self.tick + 1;
        self.world.tick = self.tick - self.paused_ticks;
        self.replaying = replaying;
        self.spawns.clear();
        Step::on_client(self, timeline)
    }

    /// The effects that steps have fired since the last call.
    pub fn take_effects(&mut self) -> impl Iterator<Item = G::Event> {
        self.world.emitted.drain(..).map(|(event, _)| event)
    }

    pub fn fade_errors(&mut self, elapsed: Duration, half_life: Duration) {
        self.smoothing.fade(elapsed, half_life);
    }

    /// The predicted entities, in order.
    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.frame(self.tick).into_iter().flat_map(Frame::iter).map(|(id, _)| id)
    }

    /// A predicted entity, `share` of the way from the tick before the last to the last.
    pub fn pose(&self, id: EntityId, share: f32) -> Option<Pose<'_>> {
        let last = self.frame(self.tick)?.get(id)?;
        let lasting = lasting_id(id, last);
        let pose = match self.frame(self.tick - 1).and_then(|frame| frame.find(lasting)) {
            // Counted back from the last tick, so that stepping fields show its result at once.
            Some((_, before)) => Pose::short_of(before, last, 1.0 - share),
            None => Pose::still(last),
        };
        Some(pose.with_error(self.smoothing.error(lasting)))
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
        let (before, position) = (self.ring_position(self.tick - 1), self.ring_position(self.tick));
        self.frames[position].start(self.tick);
        for slot in self.world.slots.iter_mut().filter(|slot| slot.trailer.is_predicted()) {
            let Some(entity) = &mut slot.entity else { continue };
            self.words.clear();
            let kind = quantise(entity, &mut self.words).kind;
            self.world.layout.hide_server_fields(kind, &mut self.words);
            *entity = restore(kind, &self.words);
            self.words.extend(slot.trailer.words());
            let state = State { kind, words: &self.words };
            let jumped = self.frames[before].get(slot.id).is_some_and(|old| !old.leads_to(state));
            if jumped && !self.replaying {
                self.smoothing.snap(lasting_id(slot.id, state));
            }
            self.frames[position].push(slot.id, state);
        }
        self.smooth_if_caught_up();
    }

    fn smooth_if_caught_up(&mut self) {
        if self.shown.tick.take_if(|shown| *shown <= self.tick) == Some(self.tick) {
            let after = &self.frames[self.ring_position(self.tick)];
            self.smoothing.absorb(&self.world.layout, &self.shown, after);
        }
    }

    fn frame(&self, tick: Tick) -> Option<&Frame> {
        Some(&self.frames[self.ring_position(tick)]).filter(|frame| frame.tick == Some(tick))
    }

    fn ring_position(&self, tick: Tick) -> usize {
        (tick.0 % self.frames.len() as u64) as usize
    }
}
