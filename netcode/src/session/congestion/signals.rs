//! The two signs of a full path: a standing queue, and loss beyond the path's own.

use super::feedback::{Interval, Sample};

/// Seconds of delay above the path's own that count as a queue, on a path without jitter.
const QUEUE_THRESHOLD: f64 = 0.025;
/// So much loss is taken for the path's own on any path.
const MIN_BASE_LOSS: f64 = 0.02;
/// The most that a new path is taken to lose by itself without a trial, and with one.
const MAX_ASSUMED_LOSS: f64 = 0.15;
const MAX_BASE_LOSS: f64 = 0.6;
/// What the path's own loss so far weighs against a trial.
const PRIOR_PACKETS: f64 = 8.0;
/// The share of what would arrive that a full path is expected to drop.
const EXCESS_LOSS: f64 = 0.15;
/// The log-likelihood ratio at which chance is ruled out.
const LOSS_THRESHOLD: f64 = 7.0;
/// The seconds over which the path's own loss is averaged.
const BASE_LOSS_SECONDS: f64 = 4.0;

/// Tells a standing queue from jitter and from a stall.
#[derive(Default)]
pub(super) struct QueueSignal {
    /// The last samples, oldest first.
    recent: Option<[Sample; 3]>,
    /// The delay with no queue.
    base: f64,
    pub jitter: f64,
}

impl QueueSignal {
    pub fn latest(&self) -> Option<Sample> {
        self.recent.map(|[.., latest]| latest)
    }

    pub fn observe(&mut self, sample: Sample, bandwidth: f64) {
        let [_, a, b] = self.recent.unwrap_or_else(|| {
            self.base = sample.delay;
            [sample; 3]
        });
        self.recent = Some([a, b, sample]);
        self.base = self.base.min(sample.delay);
        // A queue changes the delay steadily, so the second difference leaves it out. A pulse is
        // left out too, whether it meets the bottleneck or not.
        let [wide, narrow] = [f64::INFINITY, bandwidth]
            .map(|it| (sample.wait(it) - 2.0 * b.wait(it) + a.wait(it)).abs() / 2.0);
        let bend = wide.min(narrow);
        self.jitter += (bend.min(self.threshold()) - self.jitter) / 16.0;
    }

    /// Seconds of queue in the latest sample.
    pub fn queue(&self, bandwidth: f64) -> f64 {
        self.latest().map_or(0.0, |latest| latest.wait(bandwidth) - self.base)
    }

    /// Whether the latest sample met no queue, not even a pulse's.
    pub fn is_empty(&self, bandwidth: f64) -> bool {
        let limit = self.base + self.threshold();
        self.latest().is_some_and(|latest| latest.without_backlog().wait(bandwidth) < limit)
    }

    pub fn threshold(&self) -> f64 {
        QUEUE_THRESHOLD + 2.0 * self.jitter
    }

    /// The time in which a queue has stood without shrinking, if one has.
    pub fn alarm(&self) -> Option<Interval> {
        let recent @ [first, middle, last] = self.recent?;
        let interval = last.since(&first);
        let bandwidth = interval.delivery_rate();
        let stands = recent.iter().all(|it| it.wait(bandwidth) > self.base + self.threshold());
        let shrinks = last.delay < first.delay.max(middle.delay) - self.threshold() / 2.0;
        (stands && !shrinks).then_some(interval)
    }

    /// Takes the present delay for the path's own.
    pub fn rebase(&mut self) {
        self.base = self.latest().map_or(self.base, |latest| latest.delay);
    }
}

/// Tells a rise of loss from chance, by a cumulative sum of log-likelihood ratios (CUSUM).
#[derive(Default)]
pub(super) struct LossSignal {
    /// The share that the path loses at any rate.
    pub base: f64,
    /// The seconds that `base` is a mean of.
    seconds: f64,
    sum: f64,
    /// The last sample before the sum left zero.
    onset: Option<Sample>,
}

impl LossSignal {
    /// Gives the time of the excess loss, if it is proven and goes on. Loss that is `expected`
    /// needs less proof.
    pub fn observe(&mut self, last: Sample, sample: Sample, expected: bool) -> Option<Interval> {
        let Interval { packets, lost, .. } = sample.since(&last);
        let usual = self.base.max(MIN_BASE_LOSS);
        let full = usual + EXCESS_LOSS * (1.0 - usual);
        let evidence = lost * (full / usual).ln() + (packets - lost) * (1.0 - EXCESS_LOSS).ln();
        // One burst, or one bout of reordering, is never enough.
        let step = evidence.min(LOSS_THRESHOLD / 2.0);
        self.sum = (self.sum + step).clamp(0.0, LOSS_THRESHOLD * 1.25);
        self.onset = self.onset.or(Some(last)).filter(|_| self.sum > 0.0);
        let threshold = if expected { LOSS_THRESHOLD / 2.0 } else { LOSS_THRESHOLD };
        let onset = self.onset.filter(|_| self.sum > threshold && evidence > 0.0)?;
        Some(sample.since(&onset))
    }

    /// Follows the loss of a path that is not known to be full, while nothing is suspected.
    pub fn follow(&mut self, Interval { packets, lost, seconds, .. }: Interval) {
        self.seconds = (self.seconds + seconds).min(BASE_LOSS_SECONDS);
        let mean = self.base + (lost / packets - self.base) * (seconds / self.seconds).min(1.0);
        if self.seconds < BASE_LOSS_SECONDS {
            self.base = mean.clamp(0.0, MAX_ASSUMED_LOSS.max(self.base));
        } else if self.sum < LOSS_THRESHOLD / 2.0 {
            self.base = mean.clamp(0.0, MAX_BASE_LOSS);
        }
    }

    /// Learns from a time in which less was sent than the path carries.
    pub fn rebase(&mut self, trial: Interval) {
        let weight = trial.packets / (trial.packets + PRIOR_PACKETS);
        self.base = (self.base + (trial.loss() - self.base) * weight).min(MAX_BASE_LOSS);
        self.seconds = BASE_LOSS_SECONDS;
    }

    pub fn restart(&mut self) {
        (self.sum, self.onset) = (0.0, None);
    }
}
