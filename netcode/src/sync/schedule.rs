use crate::base::{Tick, Time};
use std::time::Duration;

/// A server that falls further behind than this gives up the rest, and clients follow its clock.
const MAX_CATCH_UP: Duration = Duration::from_millis(250);
/// So many ticks in a row are no longer a matter of timers.
const LONG_RUN: u32 = 4;
const NANOS_A_SECOND: u128 = 1_000_000_000;

/// When the server's ticks are due. Whole numbers keep the cadence exact at any uptime.
#[derive(Debug)]
pub(crate) struct Schedule {
    tick_rate: u32,
    /// A tick and its time, from which the others follow. Set when the time is first known.
    anchor: Option<(Tick, Time)>,
    last: Tick,
    /// The ticks that have been started in a row, with the next one due already.
    run: u32,
    last_run: u32,
}

impl Schedule {
    pub fn new(tick_rate: u32, last: Tick) -> Self {
        Self { tick_rate, anchor: None, last, run: 0, last_run: 0 }
    }

    pub fn last_tick(&self) -> Tick {
        self.last
    }

    pub fn observe(&mut self, now: Time) {
        if self.next_due().is_none_or(|due| now.since(due) > MAX_CATCH_UP) {
            let behind = if self.anchor.is_some() { MAX_CATCH_UP } else { Duration::ZERO };
            self.anchor = Some((self.last + 1, now - behind));
        }
    }

    pub fn next_due(&self) -> Option<Time> {
        let (tick, time) = self.anchor?;
        let nanos = u128::from((self.last + 1).since(tick)) * NANOS_A_SECOND;
        Some(time + Duration::from_nanos_u128(nanos / u128::from(self.tick_rate)))
    }

    /// Starts the next tick if it is due.
    pub fn advance(&mut self, now: Time) -> Option<Tick> {
        if !self.is_due(now) {
            return None;
        }
        self.last = self.last + 1;
        self.run += 1;
        if !self.is_due(now) {
            self.last_run = std::mem::take(&mut self.run);
        }
        Some(self.last)
    }

    /// Whether more ticks are due, and the server had to catch up last time too. One hitch is
    /// made good in full, but work that keeps it behind has to be shed.
    pub fn is_overloaded(&self) -> bool {
        self.run > 0 && self.last_run >= LONG_RUN
    }

    fn is_due(&self, now: Time) -> bool {
        self.next_due().is_some_and(|due| due <= now)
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
