//! A client's two clocks. One runs ahead of the server, by just enough for inputs to arrive in
//! time. The other runs behind the snapshots, by just enough to have one on each side.
//!
//! Both are offsets from local time, in ticks. Each sample says what offset would have been enough,
//! whatever the offset was, so adapting cannot oscillate.

use super::Moment;
use crate::base::{Tick, Time};
use std::collections::VecDeque;
use std::time::Duration;

/// A sample this far outside the others means that one side froze or the path changed.
const STRAY_SECONDS: f64 = 0.2;
/// So many stray samples in a row, and the clock starts afresh.
const STRAYS_TO_RESTART: u32 = 3;
/// The most that time is stretched to catch up with a worse link, and with a better one.
const URGENT_STRETCH: f64 = 0.15;
const RELAXED_STRETCH: f64 = 0.05;
/// The time in which a small difference is closed.
const SETTLE_SECONDS: f64 = 0.25;
/// Updates closer than this have no drawing between them.
const SAME_FRAME_SECONDS: f64 = 0.0005;

/// The most ticks that an entity is carried on past its newest state: 50 ms.
pub(crate) fn max_extrapolation(tick_rate: u32) -> u16 {
    tick_rate.div_ceil(20) as u16
}

/// An offset that follows what nearly all recent samples needed.
#[derive(Debug)]
struct Margin {
    samples: VecDeque<f64>,
    window: usize,
    /// One sample in this many may exceed the margin.
    one_in: usize,
    safety: f64,
    sorted: Vec<f64>,
    least: f64,
    target: f64,
    strays: u32,
    value: f64,
}

impl Margin {
    fn new(window: usize, one_in: usize, safety: f64) -> Self {
        let (samples, sorted) = (VecDeque::with_capacity(window), Vec::with_capacity(window));
        Self {
            samples,
            window,
            one_in,
            safety,
            sorted,
            least: 0.0,
            target: 0.0,
            strays: 0,
            value: 0.0,
        }
    }

    fn restart(&mut self, value: f64) {
        self.samples.clear();
        (self.least, self.target, self.value, self.strays) = (value, value, value, 0);
    }

    /// Returns whether the margin had to jump.
    fn sample(&mut self, needed: f64, tick_rate: f64) -> bool {
        let stray = STRAY_SECONDS * tick_rate;
        let is_stray = needed < self.least - stray || needed > self.target + stray;
        self.strays = if is_stray { self.strays + 1 } else { 0 };
        let jumps = self.strays >= STRAYS_TO_RESTART;
        if jumps {
            self.restart(needed + self.safety);
        } else if is_stray {
            return false;
        }
        if self.samples.len() == self.window {
            self.samples.pop_front();
        }
        self.samples.push_back(needed);
        self.sorted.clear();
        self.sorted.extend(&self.samples);
        // One hitch is no reason to wait longer for seconds, also while there are few samples.
        let ignored = (self.sorted.len() / self.one_in).max((self.sorted.len() >= 8).into());
        let rank = self.sorted.len() - 1 - ignored;
        self.target = *self.sorted.select_nth_unstable_by(rank, f64::total_cmp).1 + self.safety;
        self.least = self.sorted.iter().copied().fold(needed, f64::min);
        jumps
    }

    fn stretch(&mut self, elapsed_ticks: f64, tick_rate: f64) {
        let gap = self.target - self.value;
        let settle = (elapsed_ticks / (SETTLE_SECONDS * tick_rate)).min(1.0);
        let limit = |stretch| stretch * elapsed_ticks;
        self.value += (gap * settle).clamp(-limit(RELAXED_STRETCH), limit(URGENT_STRETCH));
    }

    /// How much longer than the fastest recent packet the margin waits.
    fn spare(&self) -> f64 {
        (self.value - self.least).max(0.0)
    }
}

/// What the clocks add to the network's own delay.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timing {
    pub input_lead: Duration,
    pub view_delay: Duration,
}

#[derive(Debug)]
pub(crate) struct Clocks {
    tick_rate: f64,
    /// The first snapshot and its arrival. Counting from there keeps floats small at any uptime.
    base: Tick,
    start: Time,
    /// Local time at the last update, in ticks since `start`.
    local: f64,
    /// The same at the last frame before. Drivers update several times in one frame.
    last_frame: f64,
    newest: Tick,
    newest_at_update: Tick,
    lead: Margin,
    delay: Margin,
    max_extrapolation: f64,
    render: Moment,
    jumped: bool,
}

impl Clocks {
    pub fn new(now: Time, first: Tick, tick_rate: u32, round_trip: Duration) -> Self {
        let mut clocks = Self {
            tick_rate: tick_rate.into(),
            base: first,
            start: now,
            local: 0.0,
            last_frame: 0.0,
            newest: first,
            newest_at_update: first,
            // A late input costs a correction, where a late snapshot is only extrapolated.
            lead: Margin::new(256, 200, 0.75),
            delay: Margin::new(128, 32, 0.25),
            max_extrapolation: max_extrapolation(tick_rate).into(),
            render: Moment { tick: first, part: 0 },
            jumped: false,
        };
        clocks.delay.restart(1.5);
        clocks.guess_lead(round_trip);
        clocks
    }

    pub fn snapshot_arrived(&mut self, tick: Tick) {
        // The first snapshots may have waited for a slow frame, and only the last tells the time.
        if self.local == 0.0 {
            (self.base, self.newest_at_update, self.render.tick) = (tick, tick, tick);
        }
        self.newest = tick;
    }

    /// An input that was made at offset `lead` reached the server `slack_ms` before its tick.
    pub fn input_arrived(&mut self, lead: f64, slack_ms: i64) {
        let needed = lead - slack_ms as f64 / 1000.0 * self.tick_rate;
        self.jumped |= self.lead.sample(needed, self.tick_rate);
    }

    /// Moves both clocks on. Returns whether the input clock jumped, in either direction.
    pub fn update(&mut self, now: Time, round_trip: Duration) -> bool {
        let local = (now.since(self.start).as_secs_f64() * self.tick_rate).max(self.local);
        let before = std::mem::replace(&mut self.local, local);
        if local - before > SAME_FRAME_SECONDS * self.tick_rate {
            self.last_frame = before;
        }
        if self.newest != self.newest_at_update {
            // The longest wait for data that a frame met: this one, or the last before the arrival.
            let waited = self.last_frame - self.ticks(self.newest_at_update);
            let needed = waited.max(local - self.ticks(self.newest));
            self.newest_at_update = self.newest;
            if self.delay.sample(needed, self.tick_rate) {
                self.guess_lead(round_trip);
                self.jumped = true;
            } else if local + self.lead.value < self.ticks(self.newest) {
                // Behind the snapshots no input is made, so no sample would ever set this right.
                self.guess_lead(round_trip);
            }
        }
        self.lead.stretch(local - before, self.tick_rate);
        self.delay.stretch(local - before, self.tick_rate);
        let furthest = self.ticks(self.newest) + self.max_extrapolation;
        let render = Moment::after(self.base, (local - self.delay.value).min(furthest));
        self.render = self.render.max(render);
        std::mem::take(&mut self.jumped)
    }

    /// The moment to draw others at. It never runs backwards.
    pub fn render(&self) -> Moment {
        self.render
    }

    /// The tick that inputs are due for, and how much of the time to the next has gone by.
    pub fn input_tick(&self) -> (Tick, f32) {
        let ticks = self.local + self.lead.value;
        (Moment::after(self.base, ticks).tick, (ticks - ticks.floor()) as f32)
    }

    pub fn next_input_due(&self) -> Time {
        let ticks = self.local + self.lead.value;
        let local = self.local + (ticks.floor() + 1.0 - ticks);
        // The extra keeps a stretched clock from waking a hair early, again and again.
        self.start + self.duration(local) + Duration::from_micros(100)
    }

    pub fn lead(&self) -> f64 {
        self.lead.value
    }

    /// How many ticks after its first sending a copy of an input can still be in time.
    pub fn spare_input_ticks(&self) -> u64 {
        self.lead.spare().ceil() as u64
    }

    pub fn timing(&self) -> Timing {
        Timing {
            input_lead: self.duration(self.lead.spare()),
            view_delay: self.duration(self.delay.spare()),
        }
    }

    /// Starts generously, since the first inputs go out before any has been timed.
    fn guess_lead(&mut self, round_trip: Duration) {
        let server_seen = self.ticks(self.newest) - self.local;
        let seconds = round_trip.as_secs_f64() + 0.03;
        self.lead.restart(server_seen + seconds * self.tick_rate + 2.0);
    }

    fn ticks(&self, tick: Tick) -> f64 {
        tick.since(self.base) as f64
    }

    fn duration(&self, ticks: f64) -> Duration {
        Duration::try_from_secs_f64(ticks / self.tick_rate).unwrap_or_default()
    }
}
