//! Tells the log when a server runs out of time, and when it has enough again.

use crate::base::Time;
use std::time::Duration;

/// The least time between two warnings.
const INTERVAL: Duration = Duration::from_secs(10);
/// A server that has left nothing out for this long keeps up.
const QUIET: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Warning {
    /// The count of overloaded ticks at the last call, and when it last grew.
    count: u64,
    grew_at: Time,
    told: u64,
    next_at: Time,
    is_raised: bool,
}

impl Warning {
    pub fn update(&mut self, now: Time, count: u64) {
        if std::mem::replace(&mut self.count, count) < count {
            self.grew_at = now;
            if now >= self.next_at {
                let ticks = count - std::mem::replace(&mut self.told, count);
                tracing::warn!(
                    ticks,
                    "overloaded: snapshots or ticks are left out for want of time"
                );
                (self.next_at, self.is_raised) = (now + INTERVAL, true);
            }
        } else if self.is_raised && now.since(self.grew_at) >= QUIET {
            let ticks = count - std::mem::replace(&mut self.told, count);
            tracing::info!(ticks, "keeping up again");
            self.is_raised = false;
        }
    }
}
