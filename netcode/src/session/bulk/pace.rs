//! How fast a transfer goes. It yields to rising delay, which would hurt play, and to loss that
//! grows with its rate. It ignores steady loss.

use super::MAX_CHUNK_BYTES;
use crate::base::Time;
use std::time::Duration;

/// The most delay that a transfer means to add to its path.
const QUEUE_TARGET: Duration = Duration::from_millis(30);
/// The queue is judged by the least of this many samples, which jitter hardly raises.
const LOOK_SAMPLES: u32 = 5;
const MIN_WINDOW: f64 = 2.0 * MAX_CHUNK_BYTES as f64;
const FIRST_WINDOW: f64 = 8.0 * MAX_CHUNK_BYTES as f64;
/// A sender that is called once a tick sends that tick's share at once, up to this much.
const MAX_BURST: Duration = Duration::from_millis(20);
/// The shortest round trip is forgotten after two of these, in case the path has changed.
const BASE_LIFE: Duration = Duration::from_secs(10);
/// Chunks that make one measurement of loss.
const LOSS_SAMPLE: u32 = 48;
/// Loss beyond the path's usual share that counts as a full queue.
const LOSS_MARGIN: f64 = 0.03;
/// So much loss is taken for usual on any path, since a sample is too small to tell it from none.
const MIN_USUAL_LOSS: f64 = 0.02;
/// More loss than this is never taken for usual.
const MAX_USUAL_LOSS: f64 = 0.3;

pub(super) struct Pace {
    /// Bytes that may be in flight.
    window: f64,
    starting: bool,
    pub ceiling_bytes_per_second: u32,
    next_send: Time,
    called: Time,
    burst: Duration,
    last_sample: Duration,
    /// The mean step between samples. A queue changes slowly, so this is the path's own jitter.
    noise: Duration,
    round_trip: Duration,
    base: [Duration; 2],
    base_until: Time,
    round_began: Time,
    /// The least of the samples since the queue was last looked at.
    look_least: Duration,
    look_samples: u32,
    round_peak_in_flight: usize,
    last_cut: Time,
    settled: u32,
    lost: u32,
    usual_loss: f64,
    loss_before_cut: Option<f64>,
}

impl Pace {
    pub fn new(round_trip: Duration) -> Self {
        Self {
            window: FIRST_WINDOW,
            starting: true,
            ceiling_bytes_per_second: u32::MAX,
            next_send: Time::ZERO,
            called: Time::ZERO,
            burst: Duration::ZERO,
            last_sample: round_trip,
            noise: Duration::ZERO,
            round_trip,
            base: [Duration::MAX; 2],
            base_until: Time::ZERO,
            round_began: Time::ZERO,
            look_least: Duration::MAX,
            look_samples: 0,
            round_peak_in_flight: 0,
            last_cut: Time::ZERO,
            settled: 0,
            lost: 0,
            usual_loss: 0.0,
            loss_before_cut: None,
        }
    }

    pub fn round_trip(&self) -> Duration {
        self.round_trip
    }

    pub fn advance(&mut self, now: Time) {
        if now > self.called {
            self.burst = now.since(std::mem::replace(&mut self.called, now)).min(MAX_BURST);
        }
    }

    /// When the next chunk may go, or `None` while the window is full.
    pub fn send_at(&self, in_flight: usize) -> Option<Time> {
        ((in_flight as f64) < self.window).then_some(self.next_send)
    }

    pub fn sent(&mut self, now: Time, bytes: usize, in_flight: usize) {
        let rate = 1.1 * self.window / self.round_trip.as_secs_f64().max(0.001);
        let rate = rate.min(self.ceiling_bytes_per_second.max(1).into());
        let span = Duration::from_secs_f64(bytes as f64 / rate);
        self.next_send = self.next_send.max(now - self.burst) + span;
        self.round_peak_in_flight = self.round_peak_in_flight.max(in_flight);
    }

    /// Takes the round trip of a chunk that left at `sent`. The window shrinks at once, and grows
    /// once a round.
    pub fn measured(&mut self, now: Time, sent: Time, sample: Duration) {
        if now >= self.base_until {
            (self.base, self.base_until) = ([sample, self.base[0]], now + BASE_LIFE);
        }
        self.base[0] = self.base[0].min(sample);
        let step = std::mem::replace(&mut self.last_sample, sample).abs_diff(sample);
        self.noise = (self.noise * 15 + step) / 16;
        self.round_trip = (self.round_trip * 7 + sample) / 8;
        if sent < self.last_cut {
            return;
        }
        self.look_least = self.look_least.min(sample);
        self.look_samples += 1;
        let round_is_over = sent >= self.round_began && now >= self.round_began + QUEUE_TARGET;
        if !round_is_over && self.look_samples < LOOK_SAMPLES {
            return;
        }
        let least = std::mem::replace(&mut self.look_least, Duration::MAX);
        let enough = std::mem::take(&mut self.look_samples) >= LOOK_SAMPLES;
        let base = self.base[0].min(self.base[1]);
        // The least of a few samples holds more of the jitter than the least of many.
        let queue = least.saturating_sub(base + self.noise * if enough { 1 } else { 2 });
        if queue > QUEUE_TARGET {
            self.cut(now, base.div_duration_f64(least).max(0.5));
        } else if round_is_over {
            self.end_round(now, queue);
        }
    }

    fn end_round(&mut self, now: Time, queue: Duration) {
        self.round_began = now;
        let peak = std::mem::take(&mut self.round_peak_in_flight) as f64;
        self.starting &= queue <= QUEUE_TARGET / 2;
        if peak >= self.window * 0.7 {
            let step = self.window * if self.starting { 0.25 } else { 0.05 };
            self.window += step.max(MAX_CHUNK_BYTES as f64 / 2.0);
        }
    }

    /// Takes the fate of a chunk that left at `sent`.
    pub fn settled(&mut self, now: Time, sent: Time, lost: bool) {
        if sent < self.last_cut {
            return;
        }
        self.settled += 1;
        self.lost += u32::from(lost);
        if self.settled < LOSS_SAMPLE.max((self.window / MAX_CHUNK_BYTES as f64) as u32) {
            return;
        }
        let settled = f64::from(std::mem::take(&mut self.settled));
        let loss = f64::from(std::mem::take(&mut self.lost)) / settled;
        let usual = self.usual_loss.max(MIN_USUAL_LOSS);
        let chance = 2.0 * (usual / settled).sqrt();
        let before_cut = self.loss_before_cut.take();
        if loss <= usual + chance + LOSS_MARGIN {
            self.usual_loss -= (self.usual_loss - loss).max(0.0) / 32.0;
        } else if before_cut.is_some_and(|before| loss > before * 0.7) {
            // Slowing down did not help, so the loss is not this transfer's doing.
            self.usual_loss = loss.min(MAX_USUAL_LOSS);
        } else {
            self.loss_before_cut = Some(loss);
            self.cut(now, (1.0 - loss).max(0.5) * 0.65);
        }
    }

    /// Nothing has come back for a long time.
    pub fn timed_out(&mut self, now: Time, sent: Time) {
        if sent >= self.last_cut {
            self.cut(now, 0.5);
        }
    }

    fn cut(&mut self, now: Time, factor: f64) {
        self.window = (self.window * factor).max(MIN_WINDOW);
        (self.starting, self.last_cut, self.round_began) = (false, now, now + self.round_trip);
        (self.settled, self.lost, self.look_samples, self.look_least) = (0, 0, 0, Duration::MAX);
    }
}
