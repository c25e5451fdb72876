//! A session's one congestion controller, for snapshots, messages and transfers together.
//!
//! As in BBR, the rate comes from a model of the path: its delivery rate, and its own delay and
//! loss, which are what remains when less is sent than arrives. From there the rate grows as in
//! CUBIC, slowly near the estimate and ever faster beyond it, and leaps when a pulse finds room.
//! docs/congestion.md has the whole.

mod feedback;
mod pulse;
mod signals;

pub(super) use feedback::Arrivals;

use crate::base::Time;
use feedback::{Interval, Sample, SentLog};
use pulse::{Echo, Pulse};
use signals::{LossSignal, QueueSignal};
use std::time::Duration;

/// Bytes a second.
const MIN_RATE: f64 = 1000.0;
/// Bytes that a transfer may have in flight: at first, and at the least.
const INITIAL_WINDOW: f64 = 9000.0;
const MIN_WINDOW: f64 = 2300.0;
/// What a window covers beyond the round trip: late acknowledgements and a short queue.
const WINDOW_SLACK: Duration = Duration::from_millis(50);
/// The most that a transfer's rate grows in a round trip.
const STARTUP_GAIN: f64 = 1.5;
/// The most that any rate grows with one sample.
const MAX_STEP: f64 = 4.0;
/// The share of the delivery rate that is sent to drain a short queue, and a long one.
const DRAIN_GAIN: f64 = 0.85;
const MIN_DRAIN_GAIN: f64 = 0.5;
const DRAIN_SECONDS: f64 = 0.5;
/// How long a drain runs before its effect on delay is judged.
const DELAY_TRIAL_SECONDS: f64 = 0.3;
/// Its effect on loss takes this many packets to show, or this long.
const LOSS_TRIAL_PACKETS: f64 = 48.0;
const LOSS_TRIAL_SECONDS: f64 = 0.4;
/// The same, while the loss has fallen and not ceased.
const DOUBTFUL_TRIAL_SECONDS: f64 = 1.2;
/// A shorter spell of loss is a fade, and costs no snapshot.
const FADE_SECONDS: f64 = 0.6;
/// So is loss that then spares a run of packets which is this unlikely.
const FADE_CHANCE: f64 = 0.02;
/// The share of the delivery rate from which probing starts.
const PROBE_GAIN: f64 = 0.9;
/// The seconds in which probing doubles the rate, if no pulse finds room. A transfer has no pulses.
const DOUBLING_SECONDS: f64 = 8.0;
const TRANSFER_DOUBLING_SECONDS: f64 = 4.8;
/// Pulses are not believed once they have promised room in vain this often in a row.
const MAX_FALSE_ECHOES: u8 = 3;
/// The ratios at which two estimates are of the same bottleneck.
const SAME_BANDWIDTH: std::ops::Range<f64> = 0.5..1.5;
/// The rate grows only while it holds something back, and is lifted once it has not for a while.
const GROW_WITHIN: Duration = Duration::from_millis(300);
const LIFT_AFTER: Duration = Duration::from_millis(1500);
/// A sudden gap of this long between samples is a blackout, a stall or a freeze.
const GAP_SECONDS: f64 = 0.4;

#[derive(Clone, Copy, Default)]
enum CongestionPhase {
    /// No bottleneck is known, so only a transfer is paced.
    #[default]
    Startup,
    /// Growing from an estimate, for so many seconds now, and whether a pulse has found room since.
    Probe { bandwidth: f64, seconds: f64, has_leapt: bool },
}

/// Sending less than arrives, which empties a queue and shows whether an alarm was true.
#[derive(Clone, Copy, Default)]
struct Drain {
    since: Time,
    bandwidth: f64,
    /// The loss that raised the alarm, unless a queue did.
    loss: Option<f64>,
    /// Whether the delay has fallen at the pace of a draining queue.
    has_helped: bool,
    /// The packets in a row that arrived after the alarm, though they were sent before it.
    unharmed: f64,
    /// A sample of a packet that was sent since.
    start: Option<Sample>,
}

/// What the controller needs to know of its session.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub round_trip: Duration,
    pub has_transfer: bool,
}

/// What each packet needs comes first, to share cache lines.
#[derive(Default)]
#[repr(C)]
pub(super) struct Congestion {
    log: SentLog,
    /// Only in Probe, and not during a drain or a transfer.
    pulse: Option<Pulse>,
    queue: QueueSignal,
    loss: LossSignal,
    state: CongestionPhase,
    /// Bytes a second. A drain leaves it and the state alone, so a false alarm costs nothing more.
    rate: f64,
    drain: Option<Drain>,
    /// A token bucket lets every pulse through, and is no wider for it.
    false_echoes: u8,
    last_interval: Option<Interval>,
    held_back_at: Time,
}

impl Congestion {
    pub fn new() -> Self {
        Self { log: SentLog::new(), rate: MIN_RATE, ..Self::default() }
    }

    /// Bytes a second, while the path is known or suspected to be full.
    pub fn limit(&self) -> Option<u32> {
        let (gain, _) = self.gains();
        (self.drain.is_some() || !matches!(self.state, CongestionPhase::Startup))
            .then(|| (self.steady_rate() * gain) as u32)
    }

    /// Bytes a second for all that is sent, under a limit or during a transfer.
    pub fn pacing_rate(&self) -> u32 {
        let (_, gain) = self.gains();
        (self.steady_rate() * gain) as u32
    }

    fn gains(&self) -> (f64, f64) {
        self.pulse.as_ref().map_or((1.0, 1.0), Pulse::gains)
    }

    /// The bottleneck that pulses test. It is above the rate, so their queue drains.
    fn assumed_bandwidth(&self) -> f64 {
        self.rate / PROBE_GAIN
    }

    fn steady_rate(&self) -> f64 {
        let draining = |Drain { bandwidth, .. }| {
            let gain = 1.0 - self.queue.queue(bandwidth) / DRAIN_SECONDS;
            bandwidth * gain.clamp(MIN_DRAIN_GAIN, DRAIN_GAIN)
        };
        self.drain.map_or(self.rate, draining).max(MIN_RATE)
    }

    /// The bytes that a transfer may have in flight.
    pub fn window(&self, round_trip: Duration) -> usize {
        let seconds = (round_trip + WINDOW_SLACK).as_secs_f64() + 4.0 * self.queue.jitter;
        (f64::from(self.pacing_rate()) * seconds).max(MIN_WINDOW) as usize
    }

    pub fn start_transfer(&mut self, round_trip: Duration) {
        if matches!(self.state, CongestionPhase::Startup) {
            // Payloads get half of a rate, and must not lose by it.
            let payloads = self.last_interval.map_or(0.0, |interval| interval.send_rate());
            let initial = INITIAL_WINDOW / (round_trip + WINDOW_SLACK).as_secs_f64();
            self.rate = initial + 2.0 * payloads.min(initial);
        }
    }

    pub fn sent(&mut self, number: u64, bytes: usize, on_path: bool) {
        self.log.push(number, bytes, on_path);
    }

    pub fn flushed(&mut self, now: Time) {
        let Some(mut pulse) = self.pulse else { return self.log.flush(now, None, |_, _| {}) };
        let (bandwidth, jitter) = (self.assumed_bandwidth(), self.queue.jitter);
        self.log.flush(now, Some(bandwidth), |previous, sent| {
            pulse.note(previous, sent, bandwidth, jitter);
        });
        self.pulse = Some(pulse);
    }

    /// Notes that the sender has used all that the rate allows.
    pub fn held_back(&mut self, now: Time) {
        self.held_back_at = now;
    }

    pub fn take_feedback(&mut self, now: Time, feedback: [u16; 3], load: Load) {
        let Some(sample) = self.log.sample(feedback) else { return };
        let last = self.queue.latest();
        self.queue.observe(sample, self.assumed_bandwidth());
        let Some(last) = last else { return };
        let interval = sample.since(&last);
        let usual = self.last_interval.replace(interval).map_or(0.0, |last| last.seconds);
        if interval.seconds > GAP_SECONDS.max(3.0 * usual) {
            // It tells nothing of the bandwidth, and spoils the evidence around it.
            self.loss.restart();
            self.drain.take_if(|drain| drain.loss.is_some());
        } else if let Some(drain) = self.drain.filter(|drain| sample.sent.at < drain.since) {
            // Loss that ends before the rate falls was a fade.
            let unharmed =
                if interval.lost > 0.0 { 0.0 } else { drain.unharmed + interval.packets };
            let chance = drain.loss.map_or(1.0, |loss| (1.0 - loss).powf(unharmed));
            self.drain = (chance > FADE_CHANCE).then_some(Drain { unharmed, ..drain });
        } else if let Some(drain) = self.drain {
            self.judge(now, drain, sample);
        } else {
            let is_open = matches!(self.state, CongestionPhase::Startup);
            let patience = if is_open && !load.has_transfer { FADE_SECONDS } else { 0.0 };
            let expected = !is_open && !load.has_transfer;
            let lossy =
                self.loss.observe(last, sample, expected).filter(|it| it.seconds >= patience);
            if is_open {
                self.loss.follow(interval);
            }
            match (self.queue.alarm(), lossy) {
                (Some(queued), _) => self.start_drain(now, queued, None),
                (None, Some(lossy)) => self.start_drain(now, lossy, Some(lossy.loss())),
                (None, None) => self.grow(now, interval, load),
            }
        }
        self.listen(now, sample, load);
    }

    /// Keeps pulses going while they are of use, and raises the rate by the room that they find.
    fn listen(&mut self, now: Time, sample: Sample, load: Load) {
        let bandwidth = self.assumed_bandwidth();
        let (CongestionPhase::Probe { has_leapt, .. }, None, false) =
            (&mut self.state, self.drain, load.has_transfer)
        else {
            self.pulse = None;
            return;
        };
        match self.pulse.as_mut().and_then(|pulse| pulse.echo(sample, bandwidth, self.loss.base)) {
            Some(Echo::Wider(gain)) if self.false_echoes < MAX_FALSE_ECHOES => {
                self.rate = (self.rate * gain).min(u32::MAX.into());
                (self.pulse, *has_leapt) = (None, true);
            }
            Some(Echo::Narrow) => self.false_echoes = 0,
            _ => {}
        }
        if self.pulse.is_none_or(|pulse| pulse.is_over(now) && self.queue.is_empty(bandwidth)) {
            self.log.forget_backlog();
            self.pulse = Some(Pulse::after(sample));
        }
    }

    fn start_drain(&mut self, now: Time, full: Interval, loss: Option<f64>) {
        // A trial of loss must not rest on the estimate that it tests.
        let own_loss = if loss.is_some() { 0.0 } else { self.loss.base.min(full.loss()) };
        let bandwidth = full.delivery_rate() / (1.0 - own_loss);
        self.drain = Some(Drain { since: now, bandwidth, loss, ..Drain::default() });
        self.loss.restart();
    }

    fn judge(&mut self, now: Time, drain: Drain, sample: Sample) {
        let start = drain.start.unwrap_or(sample);
        self.drain = Some(Drain { start: Some(start), ..drain });
        let trial = sample.since(&start);
        let noticeable = (1.0 - DRAIN_GAIN) * trial.seconds / 2.0;
        match drain.loss {
            Some(_) if trial.packets < LOSS_TRIAL_PACKETS && trial.seconds < LOSS_TRIAL_SECONDS => {
            }
            Some(loss) => {
                let has_helped = trial.loss() < loss.midpoint(self.loss.base);
                // Among few packets, steady loss often seems to have fallen. Each such error would
                // lower the rate, and so make the next trial smaller still.
                let is_short =
                    trial.packets < LOSS_TRIAL_PACKETS && trial.seconds < DOUBTFUL_TRIAL_SECONDS;
                if has_helped && trial.lost > 0.0 && is_short {
                    return;
                }
                self.loss.rebase(trial);
                self.drain = None;
                if has_helped {
                    let bandwidth = drain.bandwidth / (1.0 - self.loss.base.min(loss));
                    self.start_probe(now, bandwidth);
                }
            }
            None if self.queue.queue(drain.bandwidth) < self.queue.threshold() / 2.0 => {
                self.start_probe(now, drain.bandwidth);
            }
            None if trial.seconds < DELAY_TRIAL_SECONDS => {}
            None if trial.delay_change < -noticeable => {
                self.drain = Some(Drain { has_helped: true, start: Some(sample), ..drain });
            }
            None if trial.delay_change > noticeable + self.queue.jitter => {
                self.start_drain(now, trial, None);
            }
            None => {
                self.queue.rebase();
                self.drain = None;
                if drain.has_helped {
                    self.start_probe(now, drain.bandwidth);
                }
            }
        }
    }

    fn start_probe(&mut self, now: Time, found: f64) {
        if let CongestionPhase::Probe { bandwidth, has_leapt: true, .. } = self.state {
            let is_same = SAME_BANDWIDTH.contains(&(found / bandwidth));
            self.false_echoes = if is_same { self.false_echoes.saturating_add(1) } else { 0 };
        }
        self.rate = (PROBE_GAIN * found).max(MIN_RATE);
        self.state = CongestionPhase::Probe { bandwidth: found, seconds: 0.0, has_leapt: false };
        (self.drain, self.held_back_at) = (None, now);
    }

    fn grow(&mut self, now: Time, interval: Interval, load: Load) {
        let elapsed = interval.seconds;
        // Snapshots that shrink to fit the rate use it up without ever waiting for it.
        if interval.send_rate() > DRAIN_GAIN * self.rate {
            self.held_back_at = now;
        }
        let idle = now.since(self.held_back_at);
        if idle > LIFT_AFTER {
            (self.state, self.false_echoes) = (CongestionPhase::Startup, 0);
        }
        if idle > GROW_WITHIN.max(Duration::from_secs_f64(2.0 * elapsed)) {
            return;
        }
        let rounds = interval.bytes / self.rate / (load.round_trip + WINDOW_SLACK).as_secs_f64();
        let most = if load.has_transfer { STARTUP_GAIN.powf(rounds) } else { MAX_STEP };
        let gain = match &mut self.state {
            CongestionPhase::Startup => most,
            CongestionPhase::Probe { seconds, .. } => {
                let doubling =
                    if load.has_transfer { TRANSFER_DOUBLING_SECONDS } else { DOUBLING_SECONDS };
                let before = std::mem::replace(seconds, *seconds + elapsed);
                ((seconds.powi(2) - before.powi(2)) / doubling.powi(2)).exp2()
            }
        };
        self.rate = (self.rate * gain.min(most)).min(u32::MAX.into());
    }
}
