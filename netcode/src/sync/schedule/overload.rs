//! Shares a server's time between ticks and snapshots when it has too little for both.
//!
//! The ticks that are stepped in one turn of the game's loop are a batch. An overloaded server
//! sends only the last of each, so batches grow until the snapshots fit in the time that is left.
//! Where ticks leave next to none, batches are cut short, and the game slows down instead.

use crate::base::Time;
use std::time::Duration;

/// A server that falls further behind than this gives up the rest, and clients follow its clock.
pub(super) const MAX_CATCH_UP: Duration = Duration::from_millis(250);
/// So many ticks in a batch are no longer a matter of timers.
const LONG_BATCH: u32 = 4;
/// An overload is over when the loop has had time to spare for this long.
const RECOVERY: Duration = Duration::from_millis(500);
/// A loop that works for this share of a turn has no time to spare.
const BUSY_SHARE: f64 = 0.75;
/// Ticks get at most this many times as long as the rest of a turn, which includes the snapshots.
const TICKS_TO_REST: f64 = 3.0;
/// While the server stays behind, costs are measured again after so many batches, or
/// sooner if long ones lose ticks.
const BATCHES_BETWEEN_PROBES: u32 = 4;
const PROBES_AVERAGED: u32 = 16;
/// A turn that is off by this factor shows that the costs have changed.
const SURPRISE: f64 = 1.5;

/// One turn of the game's loop.
#[derive(Clone, Copy, Debug)]
struct Turn {
    ticks: u32,
    seconds: f64,
}

/// The seconds that a turn takes. Only two batches of different sizes tell a loop that is slow
/// because of its ticks from one that waits for something else, and gains nothing by fewer.
#[derive(Clone, Copy, Debug)]
struct Costs {
    per_tick: f64,
    fixed: f64,
}

impl Costs {
    fn between(a: Turn, b: Turn) -> Self {
        let slope = (a.seconds - b.seconds) / (f64::from(a.ticks) - f64::from(b.ticks));
        // Noise may take either cost below zero. Cutting that off would bias their means.
        let mean = b.seconds / f64::from(b.ticks);
        let per_tick = slope.clamp(-mean, 2.0 * mean);
        Self { per_tick, fixed: b.seconds - per_tick * f64::from(b.ticks) }
    }

    fn towards(self, new: Self, weight: f64) -> Self {
        Self {
            per_tick: self.per_tick + (new.per_tick - self.per_tick) * weight,
            fixed: self.fixed + (new.fixed - self.fixed) * weight,
        }
    }

    fn explains(&self, turn: Turn) -> bool {
        let expected = self.fixed + self.per_tick * f64::from(turn.ticks);
        (expected / SURPRISE..=expected * SURPRISE).contains(&turn.seconds)
    }

    fn longest_batch(&self) -> f64 {
        (TICKS_TO_REST * self.fixed / self.per_tick.max(f64::EPSILON)).max(1.0)
    }
}

#[derive(Clone, Copy, Debug)]
struct Batch {
    start: Time,
    ticks: u32,
    /// The first time that the server was given afterwards.
    worked_until: Option<Time>,
    /// Only the last tick was sent. Other turns have other costs.
    sheds: bool,
    /// The turn before, if this batch can be compared with it.
    probes: Option<Turn>,
}

#[derive(Debug, Default)]
pub(super) struct Overload {
    /// When the server last had no time to spare, while it is overloaded.
    pressed_at: Option<Time>,
    last: Option<Batch>,
    costs: Option<Costs>,
    /// How many the costs are the mean of.
    probes: u32,
    since_probe: u32,
    /// The ticks by which batches have fallen short of the longest, to be made up bit by bit.
    remainder: f64,
}

impl Overload {
    pub fn is_on(&self) -> bool {
        self.pressed_at.is_some()
    }

    pub fn observe(&mut self, now: Time) {
        if let Some(batch) = &mut self.last {
            batch.worked_until.get_or_insert(now);
        }
    }

    /// How many of the ticks that are `due` to step now. `is_losing` tells that some were given up.
    pub fn plan(&mut self, now: Time, due: u32, is_losing: bool) -> u32 {
        let last = self.last;
        let last = last.filter(|&last| self.is_pressed(now, last, due));
        let (ticks, probes) = last.map_or((due, None), |last| self.size(now, last, due, is_losing));
        self.last =
            Some(Batch { start: now, ticks, worked_until: None, sheds: self.is_on(), probes });
        ticks
    }

    /// One hitch is made good in full, but work that keeps the server behind has to be shed.
    fn is_pressed(&mut self, now: Time, last: Batch, due: u32) -> bool {
        let worked = last.worked_until.unwrap_or(now).since(last.start);
        let is_busy = worked > now.since(last.start).mul_f64(BUSY_SHARE);
        let is_long = due >= LONG_BATCH;
        if is_long && last.ticks >= LONG_BATCH || self.is_on() && (is_long || is_busy) {
            self.pressed_at = Some(now);
        } else if self.pressed_at.is_some_and(|at| now.since(at) > RECOVERY) {
            *self = Self::default();
        }
        self.is_on()
    }

    fn size(&mut self, now: Time, last: Batch, due: u32, is_losing: bool) -> (u32, Option<Turn>) {
        let turn = Turn { ticks: last.ticks, seconds: now.since(last.start).as_secs_f64() };
        if let Some(before) = last.probes {
            let new = Costs::between(before, turn);
            // Single turns are noisy, so costs that still hold are only refined.
            let old = self.costs.unwrap_or(new);
            let holds = old.explains(before) || old.explains(turn);
            self.probes = if holds { self.probes + 1 } else { 2 }.min(PROBES_AVERAGED);
            // Batches that differ much in size tell more than all the small ones.
            let trust = before.ticks.abs_diff(turn.ticks).min(PROBES_AVERAGED / 2);
            let weight =
                (1.0 / f64::from(self.probes)).max(f64::from(trust) / f64::from(PROBES_AVERAGED));
            self.costs = Some(old.towards(new, weight));
            self.since_probe = 0;
        }
        let longest = self.costs.map_or(f64::MAX, |costs| costs.longest_batch());
        self.since_probe += if is_losing { turn.ticks.div_ceil(2) } else { u32::from(due > 1) };

        // Costs that are far from cutting a batch are measured only until they are known.
        let matters = longest < f64::from(4 * due) || is_losing || self.probes < PROBES_AVERAGED;
        // Between single ticks a probe costs a snapshot, and has little to gain.
        let patience = BATCHES_BETWEEN_PROBES + if longest <= 1.0 { self.probes } else { 0 };
        let is_unsure = matters && self.since_probe >= patience
            || self.costs.is_none_or(|costs| !costs.explains(turn));
        // The shortest batch shows the fixed cost best, but a slow loop could not catch up after it.
        let probe = match turn.ticks {
            1 => 2,
            ticks if !is_losing && 2.0 * turn.seconds > MAX_CATCH_UP.as_secs_f64() => ticks / 2,
            _ => 1,
        };
        // A probe leaves a tick due, so that the loop does not sleep after it.
        let probes = is_unsure && last.probes.is_none() && probe < due && last.sheds;
        let allowed = longest + self.remainder.min(1.0 + longest / 4.0);
        let ticks = if probes { probe } else { due.min(allowed as u32) };
        let wanted = longest.min(due.into());
        self.remainder = (self.remainder + wanted - f64::from(ticks)).clamp(0.0, wanted);
        (ticks, probes.then_some(turn))
    }
}
