//! A home router's address translation.

use crate::base::{Rng, Time};
use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

const FIRST_MAPPED_PORT: u16 = 20_000;
const MAPPED_PORTS: u64 = 40_000;

/// Who can reach a mapping that a router has made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NatKind {
    /// Anyone.
    FullCone,
    /// Any port of an IP address that it has sent to.
    Restricted,
    /// Only an address and port that it has sent to.
    PortRestricted,
    /// Only its one destination: each destination gets its own, unpredictable port.
    Symmetric,
}

impl NatKind {
    /// Every kind, the most open first.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        [Self::FullCone, Self::Restricted, Self::PortRestricted, Self::Symmetric].into_iter()
    }
}

/// How a home router behaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct NatConfig {
    kind: NatKind,
    expiry: Duration,
    hairpinning: bool,
}

impl NatConfig {
    /// A router without hairpinning, whose mappings last for 30 seconds.
    pub fn new(kind: NatKind) -> Self {
        Self { kind, expiry: Duration::from_secs(30), hairpinning: false }
    }

    /// How long a mapping lasts after the last datagram that left through it.
    pub fn expiry(self, expiry: Duration) -> Self {
        Self { expiry, ..self }
    }

    /// Whether hosts inside reach each other through the router's public address.
    pub fn hairpinning(self, hairpinning: bool) -> Self {
        Self { hairpinning, ..self }
    }
}

impl From<NatKind> for NatConfig {
    fn from(kind: NatKind) -> Self {
        Self::new(kind)
    }
}

#[derive(Debug)]
struct Mapping {
    inside: SocketAddr,
    /// When each destination was last sent to.
    contacted: BTreeMap<SocketAddr, Time>,
}

#[derive(Debug)]
pub(super) struct Router {
    pub public_ip: IpAddr,
    pub forwards: BTreeMap<u16, SocketAddr>,
    config: NatConfig,
    mappings: BTreeMap<u16, Mapping>,
    /// Ports are not handed out twice, so that a test notices a mapping that has expired.
    used_ports: BTreeSet<u16>,
    rng: Rng,
}

impl Router {
    pub fn new(public_ip: IpAddr, config: NatConfig, rng: Rng) -> Self {
        let (forwards, mappings, used_ports) = Default::default();
        Self { public_ip, forwards, config, mappings, used_ports, rng }
    }

    pub fn hairpins(&self) -> bool {
        self.config.hairpinning
    }

    pub fn forget_mappings(&mut self) {
        self.mappings.clear();
    }

    /// The source address that the outside sees.
    pub fn outbound(&mut self, now: Time, inside: SocketAddr, to: SocketAddr) -> SocketAddr {
        if let Some((&port, _)) = self.forwards.iter().find(|(_, target)| **target == inside) {
            return SocketAddr::new(self.public_ip, port);
        }
        self.expire(now);
        let shared = self.config.kind != NatKind::Symmetric;
        let known = self.mappings.iter().find(|(_, mapping)| {
            mapping.inside == inside && (shared || mapping.contacted.contains_key(&to))
        });
        let port = known.map(|(&port, _)| port).unwrap_or_else(|| self.fresh_port());
        let mapping = Mapping { inside, contacted: BTreeMap::new() };
        self.mappings.entry(port).or_insert(mapping).contacted.insert(to, now);
        SocketAddr::new(self.public_ip, port)
    }

    /// Where a datagram for a public port goes, if it is let in.
    pub fn inbound(&mut self, now: Time, from: SocketAddr, port: u16) -> Option<SocketAddr> {
        if let Some(&target) = self.forwards.get(&port) {
            return Some(target);
        }
        self.expire(now);
        let mapping = self.mappings.get(&port)?;
        let admitted = match self.config.kind {
            NatKind::FullCone => true,
            NatKind::Restricted => mapping.contacted.keys().any(|peer| peer.ip() == from.ip()),
            NatKind::PortRestricted | NatKind::Symmetric => mapping.contacted.contains_key(&from),
        };
        admitted.then_some(mapping.inside)
    }

    fn expire(&mut self, now: Time) {
        self.mappings.retain(|_, mapping| {
            mapping.contacted.retain(|_, sent| now.since(*sent) < self.config.expiry);
            !mapping.contacted.is_empty()
        });
    }

    fn fresh_port(&mut self) -> u16 {
        if self.used_ports.len() as u64 > MAPPED_PORTS / 2 {
            self.used_ports = self.mappings.keys().copied().collect();
            assert!((self.mappings.len() as u64) < MAPPED_PORTS * 3 / 4, "the router is full");
        }
        loop {
            let port = FIRST_MAPPED_PORT + self.rng.below(MAPPED_PORTS) as u16;
            if !self.forwards.contains_key(&port) && self.used_ports.insert(port) {
                return port;
            }
        }
    }
}
