//! Asks a narrow path whether it has widened, as BBR's gain cycle does.
//!
//! A pulse sends a little more than the path is thought to carry. If the delay does not rise by
//! what those bytes would take at the bottleneck, the bottleneck is wider.

use super::feedback::{Sample, Sent};
use crate::base::Time;
use std::time::Duration;

/// The least time from the start of one pulse to the next, unless the first finds room.
const PERIOD: Duration = Duration::from_millis(600);
/// The seconds of delay that a pulse adds on a path that has not changed: at the least, and as a
/// multiple of the jitter.
const MIN_HEIGHT: f64 = 0.04;
const HEIGHT_IN_JITTERS: f64 = 5.0;
/// A sample that shows less of that height says nothing.
const MIN_SHOWN: f64 = 0.025;
/// Snapshots may grow by this factor, which often makes one of them a whole pulse.
const SIZE_GAIN: f64 = 2.0;
/// How much faster the rest of a pulse is sent, and so the most that it can prove.
const PACE_GAIN: f64 = 4.0;
/// A pulse that took a whole period was all that the game had to send, and barely over the estimate.
/// That pace goes on until the echo, or a path that has been wide for seconds would cost snapshots now.
const SLOW_PULSE_GAIN: f64 = 1.25;

#[derive(Clone, Copy)]
enum Phase {
    /// Has been heard of, and waits until the next is due.
    Resting,
    /// Waits for its first packet, which keeps its usual distance from the one before.
    Armed,
    /// Goes on until it stands high enough above `floor`, the transit time before it.
    Sending { from: Time, floor: f64 },
    /// Waits for feedback on its last packet.
    Sent { from: Time, until: Time },
}

/// What became of a pulse.
pub(super) enum Echo {
    /// It met the bottleneck.
    Narrow,
    /// The path carries this many times the estimate.
    Wider(f64),
}

#[derive(Clone, Copy)]
pub(super) struct Pulse {
    phase: Phase,
    due: Time,
    /// The last sample from before the pulse.
    before: Sample,
}

impl Pulse {
    pub fn after(before: Sample) -> Self {
        Self { phase: Phase::Armed, due: Time::ZERO, before: before.without_backlog() }
    }

    /// Whether it is time for the next one.
    pub fn is_over(&self, now: Time) -> bool {
        matches!(self.phase, Phase::Resting) && now >= self.due
    }

    /// The factors on the size of snapshots and on the pace.
    pub fn gains(&self) -> (f64, f64) {
        match self.phase {
            Phase::Armed => (SIZE_GAIN, 1.0),
            Phase::Sending { .. } => (SIZE_GAIN, PACE_GAIN),
            Phase::Sent { from, until } if until >= from + PERIOD => {
                (SLOW_PULSE_GAIN, SLOW_PULSE_GAIN)
            }
            _ => (1.0, 1.0),
        }
    }

    /// Follows `sent`, the packet after `previous`.
    pub fn note(&mut self, previous: Sent, sent: Sent, bandwidth: f64, jitter: f64) {
        if matches!(self.phase, Phase::Armed) {
            self.phase = Phase::Sending { from: sent.at, floor: previous.transit(bandwidth) };
            self.due = sent.at + PERIOD;
        }
        if let Phase::Sending { from, floor } = self.phase
            && sent.transit(bandwidth) >= floor + MIN_HEIGHT.max(HEIGHT_IN_JITTERS * jitter)
        {
            self.phase = Phase::Sent { from, until: sent.at };
        }
    }

    /// `None` until the pulse's end is heard of, and if too little of it arrived or shows.
    pub fn echo(&mut self, sample: Sample, bandwidth: f64, own_loss: f64) -> Option<Echo> {
        match self.phase {
            Phase::Sent { until, .. } if sample.sent.at >= until => self.phase = Phase::Resting,
            Phase::Sending { from, .. } | Phase::Sent { from, .. } if sample.sent.at >= from => {
                return None;
            }
            _ => {
                self.before = sample;
                return None;
            }
        }
        let before = std::mem::replace(&mut self.before, sample);
        let interval = sample.since(&before);
        // What a short queue drops delays nothing.
        let dropped = (interval.loss() - own_loss).max(0.0) * interval.bytes / bandwidth;
        let height = sample.sent.transit(bandwidth) - before.sent.transit(bandwidth);
        let expected = height - dropped;
        let share = interval.delay_change.max(0.0) / expected;
        if dropped > height / 4.0 || expected < MIN_SHOWN {
            None
        } else if share < 0.5 {
            Some(Echo::Wider(1.0 / (share + 1.0 / PACE_GAIN)))
        } else {
            Some(Echo::Narrow)
        }
    }
}
