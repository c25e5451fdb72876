//! Finds servers and hubs on the local network: a broadcast to every slot, then a query to each.

use super::fields::{Value, padded};
use super::messages::{MIN_REQUEST_BYTES, Nonce, QueryPacket};
use super::query::Query;
use super::{Filter, HubAddress, Listing, ServerStatus};
use crate::base::{HUB_PORT, Outbox, RetryTimer, Rng, SLOTS, Time};
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

const DURATION: Duration = Duration::from_millis(700);
/// Wi-Fi does not resend a broadcast, so the search does.
const ROUNDS: u32 = 3;
const ROUND_INTERVAL: Duration = Duration::from_millis(150);
/// Bounds the memory and the queries that made-up answers can cause.
const MAX_ANSWERS: usize = 1024;

/// What a search of the local network found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LanReport {
    /// Each server once, sorted by address.
    pub servers: Vec<LanServer>,
    /// Each hub on the default port once, with the key that it claims.
    pub hubs: Vec<HubAddress>,
}

/// A server on the local network.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LanServer {
    /// The server as a hub would list it. Its local addresses are all that answered.
    pub listing: Listing,
    /// Its answer at the listing's address.
    pub status: ServerStatus,
}

#[derive(Default)]
pub(super) struct LanSearch {
    targets: Vec<SocketAddr>,
    base_port: u16,
    filter: Filter,
    nonce: Nonce,
    started: Option<Time>,
    rounds: RetryTimer,
    /// `None` once the query has ended.
    queries: BTreeMap<SocketAddr, Option<Query>>,
    answers: Vec<ServerStatus>,
    hubs: Vec<HubAddress>,
}

/// Prefers the address that is most likely to work for someone else too.
fn preference(address: SocketAddr) -> impl Ord {
    (address.is_ipv6(), address.ip().is_loopback(), address)
}

impl LanSearch {
    pub(super) fn new(
        targets: &[SocketAddr],
        base_port: u16,
        filter: Filter,
        nonce: Nonce,
    ) -> Self {
        let (targets, filter) = (targets.to_vec(), filter.bounded());
        Self { targets, base_port, filter, nonce, ..Self::default() }
    }

    pub(super) fn receive(&mut self, now: Time, source: SocketAddr, datagram: &[u8]) {
        if let Some(Some(query)) = self.queries.get_mut(&source) {
            query.receive(now, source, datagram);
        }
        let hub_addresses: usize = self.hubs.iter().map(|hub| hub.addresses.len()).sum();
        if self.queries.len() + hub_addresses >= MAX_ANSWERS {
            return;
        }
        match QueryPacket::take(datagram) {
            Some(QueryPacket::ServerHere { nonce }) if nonce == self.nonce => {
                self.queries.entry(source).or_insert_with(|| Some(Query::new([source], None)));
            }
            Some(QueryPacket::HubHere { nonce, key }) if nonce == self.nonce => {
                match self.hubs.iter_mut().find(|hub| hub.key == Some(key)) {
                    Some(hub) => {
                        hub.addresses.push(source);
                        hub.addresses.sort_by_key(|&address| preference(address));
                        hub.addresses.dedup();
                    }
                    None => self.hubs.push(HubAddress::new([source], Some(key))),
                }
            }
            _ => {}
        }
    }

    /// Sends what is due, and gives the result once the time is up.
    pub(super) fn update(
        &mut self,
        now: Time,
        rng: &mut Rng,
        out: &mut Outbox,
    ) -> Option<LanReport> {
        let started = *self.started.get_or_insert(now);
        if self.rounds.tries < ROUNDS && self.rounds.fire(now, ROUND_INTERVAL) {
            self.broadcast(out);
        }
        for running in self.queries.values_mut() {
            if let Some(result) = running.as_mut().and_then(|query| query.update(now, rng, out)) {
                self.answers.extend(result);
                *running = None;
            }
        }
        (now >= started + DURATION).then(|| self.report())
    }

    fn broadcast(&self, out: &mut Outbox) {
        let probe = padded(QueryPacket::Probe { nonce: self.nonce }.encoded(), MIN_REQUEST_BYTES);
        let slots = (0..SLOTS).filter_map(|slot| self.base_port.checked_add(slot.into()));
        for port in slots.chain([HUB_PORT]) {
            for mut target in self.targets.iter().copied() {
                target.set_port(port);
                out.push(target, &probe);
            }
        }
    }

    fn report(&mut self) -> LanReport {
        self.answers.retain(|status| self.filter.matches(&status.info));
        self.answers.sort_by_key(|status| (status.key, preference(status.address)));
        let server = |answers: &[ServerStatus]| {
            let status = answers[0].clone();
            let listing = Listing {
                local_addresses: answers.iter().map(|answer| answer.address).collect(),
                slot: status.slot,
                nearby: true,
                ..Listing::new(status.key, status.address, status.info.clone())
            };
            LanServer { listing, status }
        };
        let mut servers: Vec<_> =
            self.answers.chunk_by(|a, b| a.key == b.key).map(server).collect();
        servers.sort_by_key(|server| server.listing.address);
        LanReport { servers, hubs: std::mem::take(&mut self.hubs) }
    }

    pub(super) fn next_wake(&self) -> Time {
        let end = self.started.map_or(Time::ZERO, |started| started + DURATION);
        let queries = self.queries.values().flatten().map(Query::next_wake);
        queries.chain((self.rounds.tries < ROUNDS).then_some(self.rounds.due)).fold(end, Time::min)
    }
}
