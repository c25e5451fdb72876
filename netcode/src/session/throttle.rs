use super::MacKey;
use crate::base::{PeerAddr, Rng, Time};
use std::net::IpAddr;
use std::time::Duration;

/// Addresses share this many buckets, chosen by a secret hash, so memory is fixed.
const BUCKETS: usize = 4096;

/// A rate limit for each IPv4 address or IPv6 /64, in fixed memory.
pub struct Throttle {
    hash: MacKey,
    /// When each bucket is full again.
    full_at: Vec<Time>,
    interval: Duration,
    burst: u32,
}

impl Throttle {
    /// Lets each address act `burst` times at once, and once more after each `interval`.
    pub fn new(burst: u32, interval: Duration, rng: &mut Rng) -> Self {
        let hash = MacKey::new(&rng.bytes::<32>());
        Self { hash, full_at: vec![Time::ZERO; BUCKETS], interval, burst }
    }

    /// Whether `peer` may act now. If so, that is counted.
    pub fn admit(&mut self, now: Time, peer: PeerAddr) -> bool {
        let bucket = self.bucket(peer);
        let full_at = self.full_at[bucket].max(now) + self.interval;
        let admitted = full_at.since(now) <= self.interval.saturating_mul(self.burst);
        if admitted {
            self.full_at[bucket] = full_at;
        }
        admitted
    }

    /// Takes back one act that was counted, because it turned out to be honest.
    pub fn refund(&mut self, peer: PeerAddr) {
        let bucket = self.bucket(peer);
        self.full_at[bucket] = self.full_at[bucket] - self.interval;
    }

    fn bucket(&self, peer: PeerAddr) -> usize {
        let hash = match (peer.ip(), peer) {
            (Some(IpAddr::V4(ip)), _) => self.hash.tag(&[&ip.octets()]),
            (Some(IpAddr::V6(ip)), _) => self.hash.tag(&[&ip.octets()[..8]]),
            (None, PeerAddr::Custom { transport, peer }) => {
                self.hash.tag(&[&transport.to_le_bytes(), &peer.to_le_bytes()])
            }
            (None, _) => [0; 2],
        };
        usize::from(u16::from_le_bytes(hash)) % BUCKETS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn peer(text: &str) -> PeerAddr {
        PeerAddr::Udp(text.parse().unwrap())
    }

    #[test]
    fn one_network_shares_a_limit_that_recovers_and_spares_others() {
        let second = Duration::from_secs(1);
        let mut throttle = Throttle::new(2, second, &mut Rng::seeded(1));
        assert!(throttle.admit(Time::ZERO, peer("[2001:db8::1]:1")));
        assert!(throttle.admit(Time::ZERO, peer("[2001:db8::2]:2")));
        assert!(!throttle.admit(Time::ZERO, peer("[2001:db8::3]:3")));
        assert!(throttle.admit(Time::ZERO, peer("[2001:db8:1::1]:1")));
        assert!(throttle.admit(Time::ZERO + second, peer("[2001:db8::3]:3")));
    }
}
