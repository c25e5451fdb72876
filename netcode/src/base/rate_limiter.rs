//! The token bucket behind every rate limit.

use super::Time;
use std::time::Duration;

/// Keeps rounding from refusing a token at the very moment that it is due.
const TOLERANCE: f64 = 1e-9;

/// A token bucket, which starts full. Each call names the limit, so that may change at any time.
///
/// ```
/// # use fragwire::{RateLimiter, Time};
/// let (mut chat, second) = (RateLimiter::default(), std::time::Duration::from_secs(1));
/// assert_eq!([(); 3].map(|()| chat.admit(Time::ZERO, 2, second)), [true, true, false]);
/// assert!(chat.admit(Time::ZERO + second, 2, second));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RateLimiter {
    /// Negative while the bucket is overdrawn.
    pub(crate) tokens: f64,
    filled: Time,
}

impl Default for RateLimiter {
    fn default() -> Self {
        Self { tokens: f64::INFINITY, filled: Time::ZERO }
    }
}

impl RateLimiter {
    pub(crate) fn empty(now: Time) -> Self {
        Self { tokens: 0.0, filled: now }
    }

    /// Whether one more act may pass, of `burst` at once and one more after each `interval`. If so,
    /// it is counted.
    pub fn admit(&mut self, now: Time, burst: u32, interval: Duration) -> bool {
        self.admit_amount(now, 1, interval.as_secs_f64().recip(), f64::from(burst) - 1.0)
    }

    /// Like [`admit`](Self::admit), for bytes. Any amount may overdraw a bucket that owes nothing.
    #[doc(hidden)]
    pub fn admit_amount(&mut self, now: Time, amount: usize, rate: f64, capacity: f64) -> bool {
        let admitted = self.is_ready(now, rate, capacity);
        self.tokens -= if admitted { amount as f64 } else { 0.0 };
        admitted
    }

    /// Refills the bucket, and tells whether it owes nothing. A rate of 0 lets nothing pass.
    pub(crate) fn is_ready(&mut self, now: Time, rate: f64, capacity: f64) -> bool {
        self.refill(now, rate, capacity);
        rate > 0.0 && self.tokens > -TOLERANCE
    }

    /// Adds `rate` tokens for each second that has passed, and returns those that overflow.
    pub(crate) fn refill(&mut self, now: Time, rate: f64, capacity: f64) -> f64 {
        let tokens = self.tokens + rate * now.since(self.filled).as_secs_f64();
        (self.tokens, self.filled) = (tokens.min(capacity), self.filled.max(now));
        (tokens - capacity).max(0.0)
    }

    /// When an overdrawn bucket holds a token again.
    pub(crate) fn ready_at(&self, rate: f64) -> Time {
        let wait = Duration::try_from_secs_f64((1.0 - self.tokens) / rate).unwrap_or(Duration::MAX);
        if self.tokens < 0.0 { self.filled + wait } else { Time::ZERO }
    }
}
