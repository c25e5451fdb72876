//! Gives the memory of sessions that have ended back to the system.

use crate::base::Time;
use std::time::Duration;

/// A session is kept for a moment after its end, and players often leave together.
const PAUSE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct MemoryReturn {
    sessions: usize,
    due: Option<Time>,
}

impl MemoryReturn {
    pub fn follow(&mut self, now: Time, sessions: usize) {
        if std::mem::replace(&mut self.sessions, sessions) > sessions {
            self.due.get_or_insert(now + PAUSE);
        }
        if self.due.take_if(|due| now >= *due).is_some() {
            // Other allocators return large blocks by themselves.
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            crate::io::libc_calls::return_freed_memory();
        }
    }
}
