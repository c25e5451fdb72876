//! A rate limit for each IPv4 address or IPv6 /64, in fixed memory.

use super::MacKey;
use crate::base::{PeerAddr, RateLimiter, Rng, Time};
use std::net::IpAddr;
use std::time::Duration;

/// Addresses share this many buckets, chosen by a secret hash, so memory is fixed.
const BUCKETS: usize = 4096;

/// A [`RateLimiter`] for each address, and perhaps one for all together.
pub struct AddressLimiter {
    hash: MacKey,
    /// Made at first use, since most servers in a test or a bench get no query or login.
    buckets: Vec<RateLimiter>,
    burst: u32,
    interval: Duration,
    total: Option<(RateLimiter, u32)>,
}

impl AddressLimiter {
    /// Lets each address act `burst` times at once, and once more after each `interval`.
    pub fn new(burst: u32, interval: Duration, rng: &mut Rng) -> Self {
        let hash = MacKey::new(&rng.bytes::<32>());
        Self { hash, buckets: Vec::new(), burst, interval, total: None }
    }

    /// Also limits all addresses together. A second's worth may come at once.
    pub fn with_total(self, per_second: u32) -> Self {
        Self { total: Some((RateLimiter::default(), per_second.max(1))), ..self }
    }

    /// Whether `peer` may act now. If so, that is counted.
    pub fn admit(&mut self, now: Time, peer: PeerAddr) -> bool {
        let (burst, interval, mut total) = (self.burst, self.interval, self.total);
        let second = Duration::from_secs(1);
        let admitted = total.as_mut().is_none_or(|(all, n)| all.admit(now, *n, second / *n))
            && self.bucket(peer).admit(now, burst, interval);
        if admitted {
            self.total = total;
        }
        admitted
    }

    /// Takes back one act that was counted against `peer`, because it turned out to be honest.
    pub fn refund(&mut self, peer: PeerAddr) {
        self.bucket(peer).tokens += 1.0;
    }

    fn bucket(&mut self, peer: PeerAddr) -> &mut RateLimiter {
        let hash = match (peer.ip(), peer) {
            (Some(IpAddr::V4(ip)), _) => self.hash.tag(&[&ip.octets()]),
            (Some(IpAddr::V6(ip)), _) => self.hash.tag(&[&ip.octets()[..8]]),
            (None, PeerAddr::Custom { transport, peer }) => {
                self.hash.tag(&[&transport.to_le_bytes(), &peer.to_le_bytes()])
            }
            (None, _) => [0; 2],
        };
        self.buckets.resize(BUCKETS, RateLimiter::default());
        &mut self.buckets[usize::from(u16::from_le_bytes(hash)) % BUCKETS]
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
        let mut limiter = AddressLimiter::new(2, second, &mut Rng::seeded(1));
        assert!(limiter.admit(Time::ZERO, peer("[2001:db8::1]:1")));
        assert!(limiter.admit(Time::ZERO, peer("[2001:db8::2]:2")));
        assert!(!limiter.admit(Time::ZERO, peer("[2001:db8::3]:3")));
        assert!(limiter.admit(Time::ZERO, peer("[2001:db8:1::1]:1")));
        assert!(limiter.admit(Time::ZERO + second, peer("[2001:db8::3]:3")));
    }
}
