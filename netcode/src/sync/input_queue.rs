//! One connection's inputs on the server, from their arrival to their ticks.

use super::sight::PARTS;
use super::{Game, InputFormat, InputLog, InputReader, Schedule, View, ViewLimits};
use crate::base::{Tick, Time};
use crate::wire::Truncated;

/// How far ahead of the server an input may be.
const AHEAD_SECONDS: u32 = 2;

/// Where a tick's input came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Taken {
    /// The client's own. Its view may have had to be held to the limits.
    Arrived { is_limited: bool },
    /// A stand-in for one that is late or lost.
    Missed,
    /// A stand-in, before the client has begun to give inputs.
    NotDue,
}

/// One connection's inputs, waiting for their ticks. A tick takes exactly one, so a client gains
/// nothing by sending them faster or in bursts.
#[derive(Debug, Default)]
pub(crate) struct InputQueue {
    waiting: InputLog<()>,
    /// The inputs of the last tick.
    current: Vec<u32>,
    /// The last views that arrived, held to the limits; one for each player, or none yet.
    views: Vec<View>,
    /// Ticks since an input arrived.
    silent_ticks: u64,
    /// Until an input has arrived, at the start or after a pause, none counts as missed.
    is_flowing: bool,
    idle_after: u64,
    newest_packet: Option<u64>,
    newest_tick: Option<Tick>,
    least_slack_ms: Option<i64>,
    row: Vec<u32>,
    row_views: Vec<View>,
}

impl InputQueue {
    pub fn new<G: Game>(format: &InputFormat, players: usize, tick_rate: u32) -> Self {
        let mut current = Vec::new();
        (0..players).for_each(|_| format.write(&G::Input::default(), &mut current));
        Self {
            waiting: InputLog::new((tick_rate * AHEAD_SECONDS) as usize),
            row: current.clone(),
            current,
            views: Vec::with_capacity(players),
            row_views: Vec::with_capacity(players),
            idle_after: tick_rate.into(),
            ..Self::default()
        }
    }

    /// Takes in the rows of packet `number`, of which the first is for tick `newest`.
    pub fn receive(
        &mut self,
        now: Time,
        number: u64,
        newest: Tick,
        rows: &mut InputReader<'_>,
        schedule: &Schedule,
    ) -> Result<(), Truncated> {
        let ran = schedule.last_tick();
        let is_latest = self.newest_packet.is_none_or(|latest| number > latest);
        let known = self.newest_tick.filter(|known| *known <= newest);
        if is_latest {
            // The client has set its clock back, and takes back what it sent beyond.
            if known != self.newest_tick {
                self.waiting.forget_after(newest);
            }
            (self.newest_packet, self.newest_tick) = (Some(number), Some(newest));
        }
        let mut tick = newest;
        while rows.row(&mut self.row, &mut self.row_views)? {
            let is_new = is_latest && known.is_none_or(|known| tick > known);
            // With nothing known before, older rows may be copies, which say nothing of timing.
            if is_new && (known.is_some() || tick == newest) {
                let slack = schedule.millis_until(tick, now);
                self.least_slack_ms = Some(self.least_slack_ms.map_or(slack, |s| s.min(slack)));
            }
            let is_in_time = tick > ran && tick <= ran + self.waiting.capacity();
            if is_in_time && (is_new || self.waiting.get(tick).is_none()) {
                self.waiting.put(tick, &self.row, &self.row_views, ());
            }
            tick = tick - 1;
        }
        Ok(())
    }

    /// Makes `tick`'s inputs [current](Self::current).
    pub fn take<G: Game>(&mut self, tick: Tick, format: &InputFormat, limits: ViewLimits) -> Taken {
        let Some(row) = self.waiting.get(tick) else {
            format.clear_pulses(&mut self.current);
            self.silent_ticks += 1;
            if self.silent_ticks == self.idle_after {
                format.make_idle::<G>(&mut self.current);
            }
            return if self.is_flowing { Taken::Missed } else { Taken::NotDue };
        };
        // A view may stand still, but it never goes back. The part allows for rounding.
        let standing = (self.silent_ticks + 1) as f32 + 0.5 / PARTS as f32;
        (self.silent_ticks, self.is_flowing) = (0, true);
        let has_views = !self.views.is_empty();
        self.views.resize(row.views.len(), View::default());
        for (view, claim) in self.views.iter_mut().zip(&row.views) {
            let age =
                if has_views { limits.age.min(view.age_ticks() + standing) } else { limits.age };
            *view = claim.held_to(ViewLimits { age, ..limits });
        }
        self.current.copy_from_slice(&row.words);
        Taken::Arrived { is_limited: self.views != row.views }
    }

    /// The words of each player's input, and the views that go with them.
    pub fn current(&self) -> (&[u32], &[View]) {
        (&self.current, &self.views)
    }

    /// Says that the tick which was just taken fell in a pause, where a game need give no inputs.
    pub fn pause(&mut self) {
        self.is_flowing = false;
    }

    /// The newest input's tick, and the least slack since the last call.
    pub fn report(&mut self) -> (Option<Tick>, Option<i64>) {
        (self.newest_tick, self.least_slack_ms.take())
    }
}
