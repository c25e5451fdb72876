//! Counts durations in buckets.

use std::time::Duration;

/// Each doubling is cut into 2^5 steps, so a quantile is at most about 3% too high.
const STEP_BITS: u32 = 5;
/// 2^27 microseconds is over two minutes; anything longer counts as that long.
const DOUBLINGS: u32 = 27;
const BUCKETS: usize = ((DOUBLINGS - STEP_BITS + 1) << STEP_BITS) as usize;

/// Counts durations in constant memory, however long a server runs.
#[derive(Clone, Debug)]
pub struct Histogram {
    counts: Box<[u64; BUCKETS]>,
    sum: Duration,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { counts: Box::new([0; BUCKETS]), sum: Duration::ZERO }
    }
}

impl Histogram {
    /// Counts one duration, rounded up to a whole microsecond.
    pub fn record(&mut self, span: Duration) {
        self.counts[bucket(span.as_nanos().div_ceil(1000).min(1 << DOUBLINGS) as u64)] += 1;
        self.sum = self.sum.saturating_add(span);
    }

    /// How many durations were counted.
    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Their total.
    pub fn sum(&self) -> Duration {
        self.sum
    }

    /// The duration that `fraction` (0 to 1) of them did not exceed, or zero if there are none.
    pub fn quantile(&self, fraction: f64) -> Duration {
        let rank = ((self.count() as f64 * fraction.min(1.0)).ceil() as u64).max(1);
        let mut seen = 0;
        let found = self.counts.iter().position(|count| {
            seen += count;
            seen >= rank
        });
        found.map_or(Duration::ZERO, upper_bound)
    }

    /// How many were at most 32 µs, 64 µs and so on, up to about a second.
    pub(super) fn cumulative(&self) -> impl Iterator<Item = (Duration, u64)> {
        (STEP_BITS..=20)
            .map(|doubling| bucket(1 << doubling))
            .map(|last| (upper_bound(last), self.counts[..=last].iter().sum()))
    }
}

fn bucket(microseconds: u64) -> usize {
    let below = microseconds.saturating_sub(1);
    let shift = below.max(1).ilog2().saturating_sub(STEP_BITS);
    ((u64::from(shift) << STEP_BITS) + (below >> shift)) as usize
}

fn upper_bound(bucket: usize) -> Duration {
    let shift = (bucket >> STEP_BITS).saturating_sub(1);
    Duration::from_micros(((bucket - (shift << STEP_BITS) + 1) as u64) << shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_never_low_and_at_most_a_step_high() {
        let mut histogram = Histogram::default();
        assert_eq!(histogram.quantile(0.5), Duration::ZERO);
        (1..=10_000).for_each(|micros| histogram.record(Duration::from_micros(micros)));
        for exact in [1, 33, 64, 65, 5000, 9900, 10_000] {
            let found = histogram.quantile((exact as f64 - 0.5) / 10_000.0).as_micros();
            assert!((exact..=exact + exact / 32).contains(&found), "{found} for {exact}");
        }
        assert_eq!(histogram.cumulative().nth(1), Some((Duration::from_micros(64), 64)));
        histogram.record(Duration::MAX);
        assert_eq!(histogram.quantile(1.0), Duration::from_micros(1 << DOUBLINGS));
    }
}
