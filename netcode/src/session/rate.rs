use crate::base::{IP_UDP_HEADER_BYTES, MAX_DATAGRAM_BYTES, PeerAddr, RELAY_HEADER_BYTES, Time};
use std::net::SocketAddr;
use std::time::Duration;

/// Credit that is not used within this time is lost, which bounds a burst.
const BURST_SECONDS: f64 = 0.1;
/// A full path has no room for more than a tick's share at once.
const PACED_BURST_SECONDS: f64 = 0.02;
/// The bucket fills a little slower than the rate, which leaves room for its own bursts.
const USED_SHARE: f64 = 0.97;
const IPV6_UDP_HEADER_BYTES: usize = IP_UDP_HEADER_BYTES + 20;

/// What the wire adds to a datagram for `peer`.
pub(super) fn header_bytes(peer: PeerAddr) -> usize {
    let udp = |address: SocketAddr| match address.ip().to_canonical().is_ipv4() {
        true => IP_UDP_HEADER_BYTES,
        false => IPV6_UDP_HEADER_BYTES,
    };
    match peer {
        PeerAddr::Udp(address) => udp(address),
        PeerAddr::Relayed { relay, .. } => udp(relay) + RELAY_HEADER_BYTES,
        PeerAddr::Custom { .. } => IP_UDP_HEADER_BYTES,
    }
}

/// A token bucket in two halves: one for payloads, one for all else. Each half gets half of the
/// rate and whatever the other cannot hold, so neither starves and nothing is wasted.
#[derive(Clone, Copy, Default)]
pub(super) struct Rate {
    configured: Option<f64>,
    /// The congestion controller's rate. The lower of the two holds.
    paced: Option<f64>,
    payloads: f64,
    others: f64,
    filled: Time,
}

impl Rate {
    pub fn set(&mut self, bytes_per_second: Option<u32>) {
        self.configured = bytes_per_second.map(|rate| f64::from(rate.max(1)) * USED_SHARE);
    }

    pub fn set_paced(&mut self, bytes_per_second: Option<u32>) {
        let lower = |rate: &f64| self.configured.is_none_or(|configured| *rate < configured);
        let before = self.in_force();
        self.paced = bytes_per_second.map(f64::from).filter(lower);
        // Credit from a much faster pace, such as a pulse's, would be a burst at this one.
        if self.paced.zip(before).is_some_and(|(paced, before)| paced < before / 2.0) {
            self.payloads = self.payloads.min(0.0);
        }
    }

    fn in_force(&self) -> Option<f64> {
        self.paced.or(self.configured)
    }

    /// Whether the congestion controller's rate has run out.
    pub fn is_held_back(&self) -> bool {
        self.paced.is_some() && self.payloads.min(self.others) < 0.0
    }

    pub fn bytes_per_second(&self) -> Option<u32> {
        self.in_force().map(|rate| rate as u32)
    }

    pub fn refill(&mut self, now: Time) {
        let elapsed = now.since(self.filled).as_secs_f64();
        self.filled = self.filled.max(now);
        let Some(rate) = self.in_force() else { return };
        let burst = if self.paced.is_some() { PACED_BURST_SECONDS } else { BURST_SECONDS };
        let size = (rate * burst).max((MAX_DATAGRAM_BYTES + IPV6_UDP_HEADER_BYTES) as f64);
        let half = rate * elapsed / 2.0;
        let (payloads, others) = (self.payloads + half, self.others + half);
        self.payloads = (payloads + (others - size).max(0.0)).min(size);
        self.others = (others + (payloads - size).max(0.0)).min(size);
    }

    /// The bytes on the wire that a payload may take now.
    pub fn payload_credit(mut self, now: Time) -> usize {
        self.refill(now);
        self.in_force().map_or(usize::MAX, |_| self.payloads as usize)
    }

    /// When messages and bulk data may next go. One packet may overdraw, and is then paid off.
    pub fn others_at(&self) -> Time {
        match self.in_force() {
            Some(rate) if self.others < 0.0 => {
                self.filled + Duration::from_secs_f64((1.0 - self.others) / rate)
            }
            _ => Time::ZERO,
        }
    }

    pub fn charge(&mut self, payload_bytes: usize, other_bytes: usize) {
        let Some(rate) = self.in_force() else { return };
        // What must be sent is sent even without credit. Forgiving old debt lets the rest recover.
        let floor = -rate.max(2.0 * MAX_DATAGRAM_BYTES as f64);
        self.payloads = (self.payloads - payload_bytes as f64).max(floor);
        self.others = (self.others - other_bytes as f64).max(floor);
    }
}
