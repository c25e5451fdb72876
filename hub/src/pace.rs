use fragwire::Time;
use std::time::Duration;

/// A sender may run this far ahead of its rate.
const BURST: Duration = Duration::from_millis(250);

/// A rate limit, kept as the time by which all that it has let through is paid for.
#[derive(Default)]
pub(crate) struct Pace(Time);

impl Pace {
    /// Whether `amount` more may pass at `per_second`. If so, it is counted.
    pub(crate) fn admit(&mut self, now: Time, amount: usize, per_second: u64) -> bool {
        let admitted = per_second > 0 && self.0.since(now) <= BURST;
        if admitted {
            let nanoseconds = amount as u64 * 1_000_000_000 / per_second;
            self.0 = self.0.max(now) + Duration::from_nanos(nanoseconds);
        }
        admitted
    }
}
