//! The timer behind everything that is sent again until it is answered.

use super::Time;
use std::time::Duration;

/// When to try next, and how often that has been done. A new one is due at once.
#[derive(Clone, Copy, Debug, Default)]
pub struct RetryTimer {
    /// When the next try is due. An answer may move it.
    pub due: Time,
    /// The tries so far, from which a caller that backs off works out its wait.
    pub tries: u32,
}

impl RetryTimer {
    /// Whether a try is due. If so, it is counted, and the next is due after `wait`.
    pub fn fire(&mut self, now: Time, wait: Duration) -> bool {
        let is_due = now >= self.due;
        if is_due {
            self.note_try(now, wait);
        }
        is_due
    }

    /// Counts a try, due or not. The next is due after `wait`.
    pub fn note_try(&mut self, now: Time, wait: Duration) {
        *self = Self { due: now + wait, tries: self.tries.saturating_add(1) };
    }
}
