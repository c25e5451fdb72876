//! When the server's ticks are due, and which of them it leaves out when it cannot keep up.

mod overload;
mod warning;

use crate::base::{Tick, Time};
use overload::{MAX_CATCH_UP, Overload};
use std::time::Duration;
use warning::Warning;

const NANOS_A_SECOND: u128 = 1_000_000_000;

/// When the server's ticks are due. Whole numbers keep the cadence exact at any uptime.
#[derive(Debug, Default)]
pub(crate) struct Schedule {
    tick_rate: u32,
    /// A tick and its time, from which the others follow. Set when the time is first known.
    anchor: Option<(Tick, Time)>,
    last: Tick,
    /// The last tick of the present batch. The next starts once the server has been given the time.
    batch_end: Tick,
    may_start_batch: bool,
    overload: Overload,
    /// All time that was given up, and how much it was when the last batch started.
    given_up: Duration,
    given_up_before: Duration,
    /// Ticks whose snapshots were left out, and the last of them.
    shed: u64,
    last_shed: Tick,
    warning: Warning,
}

impl Schedule {
    pub fn new(tick_rate: u32, last: Tick) -> Self {
        Self { tick_rate, last, batch_end: last, last_shed: last, ..Self::default() }
    }

    pub fn last_tick(&self) -> Tick {
        self.last
    }

    pub fn observe(&mut self, now: Time) {
        let behind = self.next_due().map(|due| now.since(due));
        if behind.is_none_or(|behind| behind > MAX_CATCH_UP) {
            let kept = behind.map_or(Duration::ZERO, |_| MAX_CATCH_UP);
            self.given_up = self.given_up.saturating_add(behind.unwrap_or_default() - kept);
            self.anchor = Some((self.last + 1, now - kept));
        }
        self.may_start_batch = true;
        self.overload.observe(now);
    }

    pub fn next_due(&self) -> Option<Time> {
        self.due(self.last + 1)
    }

    fn due(&self, tick: Tick) -> Option<Time> {
        let (first, time) = self.anchor?;
        let nanos = u128::from(tick.since(first)) * NANOS_A_SECOND;
        Some(time + Duration::from_nanos_u128(nanos / u128::from(self.tick_rate)))
    }

    /// Starts the next tick if it is due, and the present batch has room for it.
    pub fn advance(&mut self, now: Time) -> Option<Tick> {
        if self.last == self.batch_end {
            let due = self.ticks_due(now).filter(|_| self.may_start_batch)?;
            let is_losing =
                std::mem::replace(&mut self.given_up_before, self.given_up) < self.given_up;
            self.batch_end = self.last + self.overload.plan(now, due, is_losing).into();
            self.may_start_batch = false;
            self.warning.update(now, self.overloaded_ticks());
        }
        self.last = self.last + 1;
        Some(self.last)
    }

    /// Whether a snapshot of the last tick is left out, which is then counted. In an overload it
    /// would leave together with that of the batch's last tick, which makes it stale.
    pub fn sheds_snapshot(&mut self) -> bool {
        let sheds = self.overload.is_on() && self.last < self.batch_end;
        if sheds && std::mem::replace(&mut self.last_shed, self.last) != self.last {
            self.shed += 1;
        }
        sheds
    }

    /// Ticks that were given up, or whose snapshots were left out.
    pub fn overloaded_ticks(&self) -> u64 {
        let given_up = self.given_up.as_nanos() * u128::from(self.tick_rate) / NANOS_A_SECOND;
        self.shed.saturating_add(given_up as u64)
    }

    /// `None` if no tick is.
    fn ticks_due(&self, now: Time) -> Option<u32> {
        let count = (1..=self.tick_rate.into())
            .take_while(|&ahead| self.due(self.last + ahead).is_some_and(|at| at <= now));
        count.last().map(|count| count as u32)
    }

    /// How long until `tick` is due; negative if it was.
    pub fn millis_until(&self, tick: Tick, now: Time) -> i64 {
        let due = self.next_due().unwrap_or(now);
        let ticks_later = tick.0.wrapping_sub(self.last.0).wrapping_sub(1) as i64 as f64;
        let seconds = due.since(now).as_secs_f64() - now.since(due).as_secs_f64()
            + ticks_later / f64::from(self.tick_rate);
        (seconds * 1000.0).floor() as i64
    }
}
