//! A link's delay, loss and bandwidth, and what they do to a datagram.

use crate::base::{Rng, Time};
use std::time::Duration;

/// The most that a reordered datagram is held back, so that several later ones overtake it.
const REORDER_DELAY: Duration = Duration::from_millis(50);

/// What a path does to datagrams. Every figure applies to each direction. The default is perfect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Link {
    delay: Duration,
    jitter: Duration,
    loss: f64,
    burst_chance: f64,
    burst_length: Duration,
    duplicates: f64,
    reordering: f64,
    outage: Option<(Time, Time)>,
    /// Bits a second, and the longest wait in the queue.
    bandwidth: Option<(u64, Duration)>,
    mtu: Option<usize>,
}

impl Link {
    /// A link that delays each direction by half of `milliseconds`.
    pub fn round_trip_ms(milliseconds: u64) -> Self {
        Self { delay: Duration::from_millis(milliseconds) / 2, ..Self::default() }
    }

    /// A link that drops everything.
    pub fn down() -> Self {
        Self::default().loss(1.0)
    }

    /// Makes each datagram up to this much earlier or later, evenly spread. This can reorder them.
    pub fn jitter_ms(self, milliseconds: u64) -> Self {
        Self { jitter: Duration::from_millis(milliseconds), ..self }
    }

    /// Drops each datagram with this chance, from 0 to 1.
    pub fn loss(self, chance: f64) -> Self {
        Self { loss: chance, ..self }
    }

    /// Lets each datagram, with this chance, start a time of `length` in which all are dropped.
    pub fn bursts(self, chance: f64, length: Duration) -> Self {
        Self { burst_chance: chance, burst_length: length, ..self }
    }

    /// Delivers each datagram twice with this chance.
    pub fn duplicates(self, chance: f64) -> Self {
        Self { duplicates: chance, ..self }
    }

    /// Holds each datagram back by up to 50 ms with this chance.
    pub fn reordering(self, chance: f64) -> Self {
        Self { reordering: chance, ..self }
    }

    /// Drops everything for `length`, from `start` on.
    pub fn outage(self, start: Time, length: Duration) -> Self {
        Self { outage: Some((start, start + length)), ..self }
    }

    /// Carries this many bits a second, IP and UDP headers included, and drops what would wait
    /// longer than `queue` for its turn.
    pub fn bandwidth(self, bits_per_second: u64, queue: Duration) -> Self {
        Self { bandwidth: Some((bits_per_second.max(1), queue)), ..self }
    }

    /// Drops IP packets that are larger than this.
    pub fn mtu(self, bytes: usize) -> Self {
        Self { mtu: Some(bytes), ..self }
    }
}

/// One direction of a link, with its queue and its random source.
#[derive(Debug)]
pub(super) struct Pipe {
    pub link: Link,
    rng: Rng,
    burst_until: Time,
    busy_until: Time,
}

impl Pipe {
    pub fn new(link: Link, rng: Rng) -> Self {
        Self { link, rng, burst_until: Time::ZERO, busy_until: Time::ZERO }
    }

    /// When each copy of a packet that enters now comes out: none, one or two.
    pub fn carry(&mut self, now: Time, ip_bytes: usize) -> impl Iterator<Item = Time> + use<> {
        let mut copies = [None; 2];
        if let Some(sent) = self.enqueue(now, ip_bytes).filter(|_| !self.loses(now)) {
            copies[0] = Some(self.arrival(sent));
            if self.happens(self.link.duplicates) {
                copies[1] = Some(self.arrival(sent));
            }
        }
        copies.into_iter().flatten()
    }

    fn enqueue(&mut self, now: Time, ip_bytes: usize) -> Option<Time> {
        if self.link.mtu.is_some_and(|mtu| ip_bytes > mtu) {
            return None;
        }
        let Some((bits_per_second, queue)) = self.link.bandwidth else { return Some(now) };
        if self.busy_until.since(now) > queue {
            return None;
        }
        let sending = Duration::from_nanos(ip_bytes as u64 * 8_000_000_000 / bits_per_second);
        self.busy_until = self.busy_until.max(now) + sending;
        Some(self.busy_until)
    }

    fn loses(&mut self, now: Time) -> bool {
        if now >= self.burst_until && self.happens(self.link.burst_chance) {
            self.burst_until = now + self.link.burst_length;
        }
        now < self.burst_until
            || self.link.outage.is_some_and(|(start, end)| (start..end).contains(&now))
            || self.happens(self.link.loss)
    }

    fn arrival(&mut self, sent: Time) -> Time {
        let Link { delay, jitter, reordering, .. } = self.link;
        let mut delay = (delay + self.up_to(jitter * 2)).saturating_sub(jitter);
        if self.happens(reordering) {
            delay += self.up_to(REORDER_DELAY);
        }
        sent + delay
    }

    fn up_to(&mut self, span: Duration) -> Duration {
        Duration::from_nanos(self.rng.below(span.as_nanos() as u64))
    }

    fn happens(&mut self, chance: f64) -> bool {
        chance > 0.0 && self.rng.fraction() < chance
    }
}
