use super::event::Events;
use super::inputs::Inputs;
use super::{ClientConfig, ClientEvent, ClientStats};
use crate::base::{EntityId, Outbox, PlayerId, Tick, Time};
use crate::calls::Rates;
use crate::schema::restore;
use crate::session::Session;
use crate::snapshot::{DecodeError, Decoder};
use crate::sync::{
    Clocks, Finding, Game, InputHeader, Layout, Prediction, Role, Sight, SnapshotHeader, State,
    Step, Timeline, Timing, history_depth, max_extrapolation,
};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// The furthest that a client predicts past its newest snapshot.
const MAX_LEAD_SECONDS: u32 = 4;
/// After a longer freeze, the missed ticks get stand-ins: their inputs would all be late.
const MAX_CATCH_UP_MILLIS: u32 = 250;
/// How often the server is told how many snapshots arrive.
const ARRIVALS_INTERVAL: Duration = Duration::from_millis(260);
/// An older ack could be taken for another tick with the same low bits.
const ACK_LIFE: Duration = Duration::from_secs(10);
const MAX_WAITING_EVENTS: usize = 4096;
/// No server gets this far. At the end of their range ticks stop counting, and stepping up to one
/// would never end.
const LAST_TICK: Tick = Tick(u64::MAX / 2);

/// A client's copy of one world.
pub(super) struct Replica<G: Game> {
    pub layout: Arc<Layout>,
    pub timeline: Timeline,
    pub prediction: Prediction<G>,
    /// `None` until the first snapshot.
    pub clocks: Option<Clocks>,
    pub is_paused: bool,
    pub paused_ticks: u64,
    /// The newest snapshot that was made in a pause.
    last_paused: Tick,
    /// The drawn moment in the game's ticks. A pause must not set it back.
    pub render_tick: f64,
    /// The newest snapshot.
    pub newest: Tick,
    newest_at: Time,
    tick_rate: u32,
    epoch: u32,
    decoder: Decoder,
    inputs: Inputs,
    /// Events that wait for the drawn world to reach their tick, oldest first.
    waiting: VecDeque<(Tick, G::Event)>,
    /// The events in the last snapshot, which have been dealt with, and a buffer for the next.
    known_events: [Vec<EntityId>; 2],
    advanced_at: Time,
    /// The newest snapshot that a packet has acknowledged.
    acknowledged: Tick,
    arrivals: u16,
    arrivals_told_at: Time,
}

impl<G: Game> Replica<G> {
    pub fn new(layout: Arc<Layout>, tick_rate: u32, epoch: u32, players: &[PlayerId]) -> Self {
        let max_lead = (tick_rate * MAX_LEAD_SECONDS) as usize;
        Self {
            timeline: Timeline::new(max_extrapolation(tick_rate)),
            prediction: Prediction::new(layout.clone(), tick_rate, max_lead),
            clocks: None,
            is_paused: false,
            paused_ticks: 0,
            last_paused: Tick(0),
            render_tick: 0.0,
            newest: Tick(0),
            newest_at: Time::ZERO,
            tick_rate,
            epoch,
            decoder: Decoder::new(layout.schema.clone(), tick_rate, history_depth(tick_rate)),
            inputs: Inputs::new::<G>(&layout.input, players, max_lead + 1),
            waiting: VecDeque::new(),
            known_events: Default::default(),
            advanced_at: Time::ZERO,
            acknowledged: Tick(0),
            arrivals: 0,
            arrivals_told_at: Time::ZERO,
            layout,
        }
    }

    pub fn receive(
        &mut self,
        now: Time,
        payload: &[u8],
        session: &mut Session,
        events: &mut Events<G>,
        stats: &mut ClientStats,
    ) {
        let decoded = match payload.split_first_chunk() {
            Some((header, _)) if !SnapshotHeader::from_bytes(*header).is_for(self.epoch) => return,
            Some((header, snapshot)) => self.decoder.decode(snapshot).map(|tick| (tick, *header)),
            None => Err(DecodeError::Malformed),
        };
        self.arrivals = self.arrivals.wrapping_add(1);
        let (tick, header) = match decoded {
            Ok((tick, header)) if tick <= LAST_TICK => (tick, SnapshotHeader::from_bytes(header)),
            Err(DecodeError::Stale) => return,
            _ => {
                stats.decode_failures += 1;
                return session.report_malformed();
            }
        };
        stats.snapshots += 1;
        (self.newest, self.newest_at) = (tick, now);
        let clocks = self.clocks.get_or_insert_with(|| {
            Clocks::new(now, tick, self.tick_rate, session.stats().round_trip)
        });
        clocks.snapshot_arrived(tick);
        let acknowledged = header.input_ack.map(|ahead| Tick(tick.0.wrapping_add_signed(ahead)));
        let lead = acknowledged.and_then(|tick| self.inputs.acknowledge(tick));
        if let Some((lead, slack_ms)) = lead.zip(header.slack_ms) {
            clocks.input_arrived(lead, slack_ms);
        }

        self.take_in_view(tick);
        let (is_predicting, mut was_wrong) = (!self.is_paused, false);
        self.prediction.compare(|finding| {
            let is_correction = matches!(finding, Finding::Corrected { .. });
            was_wrong |= is_correction && is_predicting;
            if is_predicting || !is_correction {
                events.push_if_room(finding.into());
            }
        });
        stats.corrections += u64::from(was_wrong);
    }

    /// Moves the clocks, and what follows them, on to `now`.
    pub fn advance(
        &mut self,
        now: Time,
        session: &Session,
        config: &ClientConfig,
        events: &mut Events<G>,
    ) {
        let elapsed = now.since(std::mem::replace(&mut self.advanced_at, now));
        let Some(clocks) = &mut self.clocks else { return };
        // After a freeze on either side, the smoothed round trip still has the freeze in it.
        if clocks.update(now, session.stats().min_round_trip) {
            let (due, _) = clocks.input_tick();
            if due < self.prediction.tick() {
                self.inputs.forget_after(due);
                self.prediction.distrust();
            }
        }
        self.prediction.fade_errors(elapsed, config.correction_half_life);
        let render = clocks.render();
        let (drawn, fraction) = match self.is_paused {
            true => (self.newest, 0.0),
            false => (render.tick, render.since(render.tick)),
        };
        let render_tick = (drawn - self.paused_ticks).0 as f64 + f64::from(fraction);
        self.render_tick = self.render_tick.max(render_tick);
        while let Some((_, event)) = self.waiting.pop_front_if(|(tick, _)| *tick <= render.tick) {
            events.push_if_room(ClientEvent::Event { event, is_predicted: false });
        }
    }

    pub fn set_input(&mut self, player: PlayerId, input: &G::Input) {
        self.inputs.set::<G>(&self.layout.input, player, input, self.sight());
    }

    pub fn next_tick(
        &mut self,
        events: &mut Events<G>,
        stats: &mut ClientStats,
    ) -> Option<Step<'_, G>> {
        self.flush_effects(events);
        if self.is_paused {
            self.prediction.distrust();
        }
        self.prediction.restore_if_wrong();
        let clocks = self
            .clocks
            .as_ref()
            .filter(|_| !self.is_paused && !self.inputs.players().is_empty())?;
        let due =
            clocks.input_tick().0.min(self.newest + (self.tick_rate * MAX_LEAD_SECONDS).into());
        let (tick, format) = (self.prediction.tick() + 1, &self.layout.input);
        let is_known = self.inputs.has(tick);
        if tick > due && !is_known {
            return None;
        }
        let catch_up = u64::from((self.tick_rate * MAX_CATCH_UP_MILLIS).div_ceil(1000));
        let is_keeping_up =
            self.inputs.newest().is_some_and(|last| last < tick && due.since(last) <= catch_up);
        let is_new = !is_known && (is_keeping_up || tick == due);
        if is_new {
            // A long frame let a snapshot overtake these ticks, so the server never times them.
            let last = self.inputs.newest().filter(|_| is_keeping_up);
            let overtaken = last.map_or(0, |last| tick.since(last + 1));
            let lead = clocks.lead();
            if let Some(clocks) = self.clocks.as_mut().filter(|_| overtaken > 0) {
                clocks.input_arrived(lead + overtaken as f64, 0);
            }
            self.inputs.commit(format, tick, self.sight(), lead);
            stats.predicted_ticks += 1;
        } else {
            if !is_known {
                let silence =
                    self.inputs.newest().map(|last| tick.since(last.max(self.last_paused)));
                self.inputs.stand_in::<G>(format, tick, silence >= Some(self.tick_rate.into()));
            }
            stats.replayed_ticks += 1;
        }
        Some(self.prediction.step(self.inputs.of_tick(format, tick), !is_new, &self.timeline))
    }

    pub fn flush_effects(&mut self, events: &mut Events<G>) {
        for event in self.prediction.take_effects() {
            events.push_if_room(ClientEvent::Event { event, is_predicted: true });
        }
    }

    /// Sends inputs and acks if a packet is due. With no inputs flowing, snapshots set the pace.
    pub fn send(
        &mut self,
        now: Time,
        session: &mut Session,
        rates: Rates,
        payload: &mut Vec<u8>,
        out: &mut Outbox,
    ) {
        let Some(clocks) = &self.clocks else { return };
        let spacing = u64::from(rates.ticks_between_inputs(self.tick_rate));
        let is_giving_inputs = self.inputs.newest().is_some_and(|input| input > self.newest);
        let is_due = self.inputs.unsent() >= spacing
            || (!is_giving_inputs && self.newest.since(self.acknowledged) >= spacing);
        if !is_due || session.allowance(now) == 0 {
            return;
        }
        let is_count_due = now.since(self.arrivals_told_at) >= ARRIVALS_INTERVAL;
        if is_count_due {
            self.arrivals_told_at = now;
        }
        let arrivals = is_count_due.then_some(self.arrivals);
        let acks = self.decoder.acks().filter(|_| now.since(self.newest_at) < ACK_LIFE);
        // A copy that is too late for its tick is still worth one more, since it times the link.
        let copies = clocks.spare_input_ticks().max(spacing) + 1;
        payload.clear();
        self.inputs.write(
            &self.layout.input,
            self.epoch,
            InputHeader { acks, arrivals, newest: self.inputs.newest_unsent() },
            copies,
            session.payload_budget(),
            payload,
        );
        session.send_payload(now, payload, out);
        self.acknowledged = self.newest;
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.clocks.as_ref().map(Clocks::next_input_due)
    }

    pub fn timing(&self) -> Timing {
        self.clocks.as_ref().map(Clocks::timing).unwrap_or_default()
    }

    fn sight(&self) -> Option<Sight> {
        self.timeline.sight(self.clocks.as_ref()?.render())
    }

    /// Hands each part of the decoded snapshot to what keeps it.
    fn take_in_view(&mut self, tick: Tick) {
        let removed = self.decoder.removed();
        self.timeline.begin(tick, removed);
        self.prediction.begin(tick, removed.iter().map(|(id, _)| *id));
        let [known, present] = &mut self.known_events;
        present.clear();
        for seen in self.decoder.entities() {
            match self.layout.role(seen.kind) {
                Role::Entity(kind) if seen.id.index() != Layout::GLOBALS.index() => {
                    let state = State { kind, words: seen.words };
                    self.timeline.observe(seen.id, seen.as_of, state, seen.is_news);
                    self.prediction.learn(seen.id, state, seen.as_of == tick, seen.is_news);
                }
                Role::Entity(_) => {}
                Role::Event(kind) => {
                    present.push(seen.id);
                    if known.binary_search(&seen.id).is_err()
                        && self.waiting.len() < MAX_WAITING_EVENTS
                    {
                        let born = Layout::event_tick(seen.words, tick);
                        let place = self.waiting.partition_point(|(other, _)| *other <= born);
                        self.waiting.insert(place, (born, restore(kind, seen.words)));
                    }
                }
                Role::Globals(kind) => {
                    (self.is_paused, self.paused_ticks) = Layout::pause(seen.words);
                    if self.is_paused {
                        self.last_paused = tick;
                    }
                    self.prediction.learn_globals(kind, seen.words, self.paused_ticks);
                }
            }
        }
        self.timeline.finish();
        self.known_events.swap(0, 1);
        // A second is kept, so that a replayed shot can still be rewound, or more for a slow view.
        let render = self.clocks.as_ref().map_or(tick, |clocks| clocks.render().tick);
        let second = u64::from(self.tick_rate);
        self.timeline.forget_before(render.clamp(tick - 3 * second, tick - second));
    }
}
