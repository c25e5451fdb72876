//! Times out a silent peer.

use crate::base::Time;
use std::time::Duration;

/// A longer gap between two checks means that this side was not listening.
const FREEZE: Duration = Duration::from_millis(500);
/// The time that a side which was frozen has to read what is waiting.
const GRACE: Duration = Duration::from_secs(1);

/// Tells when a peer has been silent for too long, without blaming it for this side's own freeze.
#[repr(C)]
pub(super) struct IdleTimeout {
    /// First, as it is all that a quiet session's update writes.
    pub checked: Time,
    pub heard: Time,
    pub timeout: Duration,
    /// Given once for each silence, so that a slow caller still times a peer out.
    grace_until: Option<Time>,
}

impl IdleTimeout {
    pub fn new(now: Time, timeout: Duration) -> Self {
        Self { timeout, heard: now, checked: now, grace_until: None }
    }

    pub fn hear(&mut self, now: Time) {
        self.heard = now;
        self.grace_until = None;
    }

    pub fn deadline(&self) -> Time {
        (self.heard + self.timeout).max(self.grace_until.unwrap_or(Time::ZERO))
    }

    pub fn expired(&mut self, now: Time) -> bool {
        let was_frozen = now.since(std::mem::replace(&mut self.checked, now)) > FREEZE;
        if was_frozen && now + GRACE > self.deadline() {
            self.grace_until.get_or_insert(now + GRACE);
        }
        now >= self.deadline()
    }
}
