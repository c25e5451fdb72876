//! A client's copy of one world: it takes in snapshots, follows the clocks and sends inputs.

use super::ack_log::AckLog;
use super::event::Events;
use super::inputs::Inputs;
use super::pauses::Pauses;
use super::{ClientConfig, ClientStats};
use crate::base::{EntityId, Outbox, Tick, Time};
use crate::calls::{CALLS_LANE, Rates, ToServer, Welcome};
use crate::large::LargeReplica;
use crate::schema::restore;
use crate::session::Session;
use crate::snapshot::{Acks, DecodeError, Decoder};
use crate::sync::{
    Clocks, DelayRule, EntityState, Finding, Game, GameLayout, InputHeader, InputMove, KindRole,
    Moment, Picture, PredictedWorld, SharedSet, SnapshotHeader, Timeline, history_depth,
    share_left,
};
use crate::wire::Truncated;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// The furthest that a client predicts past its newest snapshot.
pub(super) const MAX_LEAD_SECONDS: u32 = 4;
/// An older ack could be taken for another tick with the same low bits.
const ACK_LIFE: Duration = Duration::from_secs(10);
/// The most that the drawn moment may have to catch up with, and so the most that is kept.
const MAX_BACKLOG_SECONDS: u64 = 12;
const MAX_WAITING_EVENTS: usize = 4096;
/// No server gets this far. At the end of their range ticks stop counting, and stepping up to one
/// would never end.
const LAST_TICK: Tick = Tick(u64::MAX / 2);

/// The moment at which the predicted entities are drawn.
#[derive(Default)]
pub(super) struct OwnTime {
    pub at: Moment,
    /// The ticks of pause that `at` counts.
    pub paused_ticks: u64,
    /// How many parts it may move on without a jump.
    pub allowance: f64,
    /// What the time since the last ticks has left of a gap.
    pub share_left: f64,
    /// Whether the prediction has been put back, and has not reached `at` again.
    pub is_resimulating: bool,
    pub has_stepped: bool,
}

pub(super) struct Replica<G: Game> {
    pub layout: Arc<GameLayout>,
    pub timeline: Timeline,
    pub prediction: PredictedWorld<G>,
    /// The newest tick that has been predicted, also if the prediction has been put back since.
    pub stepped: Tick,
    pub shared: SharedSet,
    pub delay_rule: DelayRule,
    pub large: LargeReplica,
    pub picture: Picture<G>,
    pub own: OwnTime,
    /// `None` until the first snapshot.
    pub clocks: Option<Clocks>,
    pub is_paused: bool,
    pub paused_ticks: u64,
    pauses: Pauses,
    /// Whether the newest snapshot is the server's last.
    pub is_final: bool,
    /// The drawn moment in the game's ticks. A pause must not set it back.
    pub render_tick: f64,
    /// The newest snapshot, and the newest after which no entity that a message names was owed.
    pub newest: Tick,
    pub newest_with_named: Tick,
    newest_at: Time,
    pub tick_rate: u32,
    pub epoch: u32,
    pub decoder: Decoder,
    /// The header of the snapshot whose datagrams the decoder is assembling.
    incomplete: Option<SnapshotHeader>,
    pub inputs: Inputs<G>,
    /// Events that wait for the drawn world to reach their tick, oldest first.
    waiting: VecDeque<(Tick, G::Event)>,
    /// The events in the last snapshot, which have been dealt with, and a buffer for the next.
    known_events: [Vec<EntityId>; 2],
    advanced_at: Time,
    /// The newest snapshot that a packet has acknowledged.
    acknowledged: Tick,
    ack_log: AckLog,
}

impl<G: Game> Replica<G> {
    pub fn new(layout: Arc<GameLayout>, welcome: &Welcome) -> Self {
        let Welcome { tick_rate, epoch, ref players, delay_rule, .. } = *welcome;
        let max_lead = (tick_rate * MAX_LEAD_SECONDS) as usize;
        Self {
            timeline: Timeline::new(tick_rate),
            prediction: PredictedWorld::new(layout.clone(), tick_rate, max_lead),
            stepped: Tick(0),
            shared: SharedSet::default(),
            delay_rule,
            large: LargeReplica::default(),
            picture: Picture::new(),
            own: OwnTime::default(),
            clocks: None,
            is_paused: false,
            paused_ticks: 0,
            pauses: Pauses::default(),
            is_final: false,
            render_tick: 0.0,
            newest: Tick(0),
            newest_with_named: Tick(0),
            newest_at: Time::ZERO,
            tick_rate,
            epoch,
            decoder: Decoder::new(layout.schema.clone(), tick_rate, history_depth(tick_rate)),
            incomplete: None,
            inputs: Inputs::new(layout.clone(), players, tick_rate, max_lead + 1),
            waiting: VecDeque::new(),
            known_events: Default::default(),
            advanced_at: Time::ZERO,
            acknowledged: Tick(0),
            ack_log: AckLog::default(),
            layout,
        }
    }

    pub fn receive(
        &mut self,
        now: Time,
        payload: &[u8],
        is_final: bool,
        session: &mut Session,
        events: &mut Events<G>,
        stats: &mut ClientStats,
    ) {
        let decoded = match payload.split_first_chunk() {
            Some((&header, datagram)) => {
                let header = SnapshotHeader::from_bytes(header);
                if !header.is_for(self.epoch) {
                    return;
                }
                if let Some((tick, header)) =
                    self.decoder.conclude_before(datagram).zip(self.incomplete)
                {
                    // An entity that a message names may have been in a datagram that was lost.
                    let header = SnapshotHeader { owes_named: true, ..header };
                    self.take_in(now, (tick, header), false, session, events, stats);
                }
                self.decoder.decode(datagram).map(|tick| (tick, header))
            }
            None => Err(DecodeError::Malformed),
        };
        match decoded {
            Ok((tick, header)) if tick <= LAST_TICK && self.decoder.is_assembling() => {
                self.incomplete = Some(header);
            }
            Ok(snapshot) if snapshot.0 <= LAST_TICK => {
                self.take_in(now, snapshot, is_final, session, events, stats);
            }
            Err(DecodeError::Stale) => {}
            _ => {
                self.incomplete.take_if(|_| decoded.is_ok());
                stats.decode_failures += 1;
                session.report_malformed();
            }
        }
    }

    /// Takes in what the server says this client is to predict beside its own.
    pub fn receive_forwarded(&mut self, bytes: &[u8]) -> Result<(), Truncated> {
        // Its tick can be told only from a snapshot's.
        if self.clocks.is_some() {
            let (format, ticks) =
                ((&self.layout.input, self.epoch), (self.newest, self.prediction.tick()));
            self.prediction.must_restore |= self.shared.receive::<G>(bytes, format, ticks)?;
        }
        Ok(())
    }

    /// Follows the snapshot that has just taken effect in the decoder.
    fn take_in(
        &mut self,
        now: Time,
        (tick, header): (Tick, SnapshotHeader),
        is_final: bool,
        session: &Session,
        events: &mut Events<G>,
        stats: &mut ClientStats,
    ) {
        stats.snapshots += 1;
        (self.newest, self.newest_at) = (tick, now);
        if !header.owes_named {
            self.newest_with_named = tick;
        }
        let clocks = self.clocks.get_or_insert_with(|| {
            Clocks::new(now, tick, self.tick_rate, session.stats().round_trip, self.delay_rule)
        });
        clocks.snapshot_arrived(tick);
        let acknowledged = header.input_ack.map(|ahead| Tick(tick.0.wrapping_add_signed(ahead)));
        let lead = acknowledged.and_then(|tick| self.inputs.acknowledge(tick));
        if let Some((lead, slack_ms)) = lead.zip(header.slack_ms) {
            clocks.input_arrived(lead, slack_ms);
        }

        if is_final {
            clocks.end();
        }
        self.is_final |= is_final;
        let follows_more = self.take_in_view(tick);
        self.decoder.acks().into_iter().for_each(|acks| self.ack_log.arrived(acks));
        if let Some(input) = acknowledged.filter(|_| header.is_input_ack_exact()) {
            self.ack_log.confirm(input);
        }
        let is_predicting = !self.is_paused && !self.is_final;
        let was_wrong = self.prediction.compare(|finding| {
            if is_predicting || !matches!(finding, Finding::Corrected { .. }) {
                events.push_if_room(finding.into());
            }
        });
        stats.corrections += u64::from(was_wrong && is_predicting);
        if self.is_final {
            self.prediction.must_restore = true;
        }
        if follows_more {
            self.redraw(None, 1.0);
        }
    }

    /// Moves the clocks, and what follows them, on to `now`.
    pub fn advance(
        &mut self,
        now: Time,
        min_round_trip: Duration,
        config: &ClientConfig,
        events: &mut Events<G>,
    ) {
        let elapsed = now.since(std::mem::replace(&mut self.advanced_at, now));
        let Some(clocks) = &mut self.clocks else { return };
        let share_left = share_left(elapsed, config.correction_half_life);
        let moved = clocks.update(now, min_round_trip, share_left, &self.timeline.received);
        let due = clocks.input_time().tick;
        let predicted = clocks.prediction_time().tick;
        if moved == InputMove::Jumped
            && (self.inputs.newest > Some(due) || self.stepped > predicted)
        {
            self.inputs.forget_after(due);
            self.stepped = self.stepped.min(predicted);
            self.prediction.must_restore = true;
        }

        let mut render_tick = self.pauses.game_time(clocks.render());
        if self.is_paused || self.is_final {
            render_tick = render_tick.min((self.newest - self.paused_ticks).0 as f64);
        }
        self.render_tick = self.render_tick.max(render_tick);
        let reached = clocks.sight().at.tick;
        // As a field that steps, an edit waits for the first snapshot that has its tick behind it.
        self.large.draw_up_to(clocks.sight().from);
        while let Some((tick, event)) = self.waiting.pop_front_if(|(tick, _)| *tick <= reached) {
            // The last snapshot may be slow to arrive, but nothing has happened since.
            let overdue = match self.is_final {
                true => clocks.overdue(tick).saturating_sub(clocks.overdue(self.newest)),
                false => clocks.overdue(tick),
            };
            events.show(event, false, overdue, now);
        }
        if !elapsed.is_zero() || moved == InputMove::Jumped {
            self.follow_input_clock(moved, share_left);
        }
        if self.is_final {
            self.finish_ticks();
        }
    }

    /// Whether the server's last snapshot has come, and has not been drawn yet.
    pub fn is_playing_out(&self) -> bool {
        let clocks = self.clocks.as_ref().filter(|_| self.is_final);
        clocks.is_some_and(|clocks| !self.timeline.has_drawn(self.newest, clocks.sight()))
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
        let is_giving_inputs = self.inputs.newest.is_some_and(|input| input > self.newest);
        let is_due = self.inputs.unsent() >= spacing
            || (!is_giving_inputs && self.newest.since(self.acknowledged) >= spacing);
        if !is_due || session.allowance(now) == 0 {
            return;
        }
        let acks = self.decoder.acks().filter(|_| now.since(self.newest_at) < ACK_LIFE);
        // The older half of the mask pays only where a few lost packets would leave a hole.
        let mask =
            if self.newest.since(self.acknowledged) > 2 { u32::MAX } else { u16::MAX.into() };
        let acks = acks.map(|acks| Acks { earlier: acks.earlier & mask, ..acks });
        // A copy that is too late for its tick is still worth one more, since it times the link.
        let copies = clocks.spare_input_ticks().max(spacing) + 1;
        payload.clear();
        let header = InputHeader { acks, newest: self.inputs.newest_unsent() };
        let acks = self.inputs.write(self.epoch, header, copies, payload);
        session.send_payload(now, payload, out);
        self.acknowledged = self.newest;
        if let Some((input, acks)) = header.newest.zip(acks) {
            self.ack_log.sent(input, acks);
        }
        if session.has_room_for_a_message()
            && let Some(snapshots) = self.ack_log.take_lost(now)
        {
            _ = session
                .send_value(CALLS_LANE, &ToServer::LostAcks { epoch: self.epoch, snapshots });
        }
    }

    /// Hands each part of the decoded snapshot to what keeps it. Returns whether the picture has
    /// new entities to follow.
    fn take_in_view(&mut self, tick: Tick) -> bool {
        let mut follows_more = false;
        let removed = self.decoder.removed();
        self.timeline.begin(tick, removed);
        self.prediction.begin(tick, removed.iter().map(|(id, _)| *id));
        self.shared.begin(tick, self.tick_rate);
        let [known, present] = &mut self.known_events;
        present.clear();
        for seen in self.decoder.entities() {
            match self.layout.role(seen.kind) {
                KindRole::Entity(kind) if seen.id.index() != GameLayout::GLOBALS.index() => {
                    let state = EntityState { kind, words: seen.words };
                    let (marked, has_new_mark) =
                        self.shared.mark(seen.id, state, &self.inputs.players);
                    let (state, is_news) = (marked.unwrap_or(state), seen.is_news || has_new_mark);
                    let (is_current, trailer) = (seen.as_of == tick, state.trailer());
                    self.timeline.observe(seen.id, tick, state, is_current, is_news);
                    if !is_current {
                        self.ack_log.deferred(tick, self.tick_rate);
                    }
                    if marked.is_some() {
                        self.prediction.limit_access(seen.id, seen.access);
                    }
                    // A lost datagram must not send it back to the past for a moment.
                    let is_late =
                        (1..=self.tick_rate.div_ceil(2).into()).contains(&tick.since(seen.as_of));
                    if !(is_late && marked.is_some() && self.prediction.assume(seen.id)) {
                        self.prediction.learn(seen.id, state, is_current, is_news);
                    }
                    if trailer.is_predicted() || trailer.parent.is_some() {
                        follows_more |= self.picture.follow(seen.id, tick, trailer.is_predicted());
                    }
                }
                KindRole::Entity(_) => {}
                KindRole::Event(kind) => {
                    present.push(seen.id);
                    if known.binary_search(&seen.id).is_err()
                        && self.waiting.len() < MAX_WAITING_EVENTS
                    {
                        let born = GameLayout::event_tick(seen.words, tick);
                        let place = self.waiting.partition_point(|(other, _)| *other <= born);
                        self.waiting.insert(place, (born, restore(kind, seen.words)));
                    }
                }
                KindRole::Globals(kind) => {
                    (self.is_paused, self.paused_ticks) = GameLayout::pause(seen.words);
                    self.prediction.learn_globals(kind, seen.words, self.paused_ticks);
                }
            }
        }
        self.timeline.finish();
        self.pauses.note(tick, self.paused_ticks);
        self.known_events.swap(0, 1);
        // What is kept lets a guess be given back, and a resimulated shot be rewound.
        let second = u64::from(self.tick_rate);
        let drawn = self.clocks.as_ref().map_or(tick, |clocks| clocks.sight().at.tick);
        let oldest = drawn.clamp(tick - MAX_BACKLOG_SECONDS * second, tick - second / 2);
        self.timeline.forget_before(oldest - second.max(2));
        self.pauses.pass(oldest);
        follows_more
    }
}
