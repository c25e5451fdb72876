//! The hub as a state machine, up to the point where a request is proven and authentic.

use crate::HubConfig;
use crate::callers::Callers;
use crate::directory::Directory;
use crate::limiters::{BURST_SECONDS, Limiters};
use crate::record::Record;
use crate::relay::Relay;
use crate::stats::Stats;
use fragwire::discovery::internals::{
    Channel, Cookie, HUB_VERSION_REFUSAL, HubPacket, Nonce, QueryPacket, VERSION, Value,
    has_other_version, udp_source,
};
use fragwire::discovery::{Listing, ListingId};
use fragwire::internals::base::PacketKind;
use fragwire::internals::session::Cookies;
use fragwire::services::metrics::Exposition;
use fragwire::{Node, Outbox, PublicKey, RateLimiter, Rng, Route, SecretKey, Time};
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

/// Whoever has given an address up can still forge renewals from it. So a channel lasts only this
/// long, and its server then proves the address again with a handshake.
const CHANNEL_LIFETIME: Duration = Duration::from_secs(3600);

/// Why a datagram was dropped, as the metrics name it.
type Verdict = Result<(), &'static str>;

/// Lists servers, introduces players to them, and relays if asked to. It keeps nothing on disk.
pub struct Hub {
    pub(crate) config: HubConfig,
    pub(crate) directory: Directory,
    pub(crate) callers: Callers,
    pub(crate) relay: Option<Relay>,
    pub(crate) limiters: Limiters,
    pub(crate) stats: Stats,
    /// Listings that the store has taken since the last update.
    pub(crate) stored: Vec<ListingId>,
    key: SecretKey,
    cookies: Cookies,
    handshakes: RateLimiter,
    rng: Rng,
}

impl Hub {
    /// A hub with no listings.
    pub fn new(config: HubConfig, key: SecretKey, mut rng: Rng) -> Self {
        Self {
            limiters: Limiters::new(&config, &mut rng),
            relay: config.relay.clone().map(|limits| Relay::new(limits, rng.fork())),
            config,
            directory: Directory::default(),
            callers: Callers::default(),
            stats: Stats::default(),
            stored: Vec::new(),
            key,
            cookies: Cookies::new(&mut rng),
            handshakes: RateLimiter::default(),
            rng,
        }
    }

    /// The key that the hub proves to its callers.
    pub fn key(&self) -> PublicKey {
        self.key.public()
    }

    /// The public listings, sorted by id.
    pub fn listings(&self) -> impl Iterator<Item = Listing> {
        self.directory.public().filter_map(|record| record.listing())
    }

    /// For tests: lists a server for one lease, with nothing proven and no limit applied.
    #[doc(hidden)]
    pub fn insert(&mut self, now: Time, listing: &Listing) {
        let record = Record::new(listing, listing.address, None, None);
        let replaced = self.directory.put(record, None, now + self.config.lease);
        if let Some(channel) = replaced.and_then(|entry| entry.channel) {
            self.callers.remove(channel);
        }
    }

    fn handle(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) -> Verdict {
        let address = udp_source(from).ok_or("malformed")?;
        let mut answer_unproven = |to: Route, answer: &[u8]| {
            if answer.len() <= datagram.len() {
                out.push(to, answer);
            }
        };
        match PacketKind::of(datagram) {
            Some(PacketKind::Hub) if has_other_version(datagram) => {
                answer_unproven(from, &[HUB_VERSION_REFUSAL, VERSION]);
                Err("version")
            }
            Some(PacketKind::Hub) => match (Channel::number_of(datagram), Value::take(datagram)) {
                (Some(number), _) => {
                    let caller = self.callers.get_mut(number).filter(|caller| {
                        caller.address == address && now.since(caller.proven) < CHANNEL_LIFETIME
                    });
                    let Some(caller) = caller else {
                        let echo = *datagram.last_chunk().ok_or("malformed")?;
                        answer_unproven(from, &HubPacket::Reset { echo }.encoded());
                        return Err("no_channel");
                    };
                    let request = caller.channel.open(datagram).ok_or("not_authentic")?;
                    caller.hub_ip = from.local_ip;
                    self.serve(now, number, request, out)
                }
                (_, Some(HubPacket::Hello { nonce, noise, cookie })) => {
                    if self.is_proven(now, from, &noise, cookie) {
                        return self.welcome(now, from, address, (nonce, noise), out);
                    }
                    let cookie = self.cookies.issue(now, from.peer, &noise);
                    answer_unproven(from, &HubPacket::Challenge { nonce, cookie }.encoded());
                    Ok(())
                }
                _ => Err("malformed"),
            },
            Some(PacketKind::Query) => {
                let Some(QueryPacket::Probe { nonce }) = Value::take(datagram) else {
                    return Err("malformed");
                };
                // The address that was asked may be a broadcast one, which nothing can leave from.
                let here = QueryPacket::HubHere { nonce, key: self.key() };
                answer_unproven(from.peer.into(), &here.encoded());
                Ok(())
            }
            Some(PacketKind::Relay) => {
                let relay = self.relay.as_mut().ok_or("no_relay")?;
                self.stats.relayed_bytes += relay.forward(now, from, datagram, out)? as u64;
                Ok(())
            }
            _ => Err("malformed"),
        }
    }

    fn is_proven(&self, now: Time, from: Route, noise: &[u8], cookie: Option<Cookie>) -> bool {
        cookie.is_some_and(|cookie| self.cookies.verify(now, from.peer, noise, &cookie))
    }

    fn welcome(
        &mut self,
        now: Time,
        from: Route,
        address: SocketAddr,
        (nonce, hello): (Nonce, [u8; 64]),
        out: &mut Outbox,
    ) -> Verdict {
        if !self.limiters.handshakes.admit(now, from.peer) {
            return Err("address_rate");
        }
        let rate = f64::from(self.config.handshakes_per_second);
        if !self.handshakes.admit_amount(now, 1, rate, rate * BURST_SECONDS) {
            self.limiters.handshakes.refund(from.peer);
            return Err("handshake_rate");
        }
        let number = self.callers.unused_number(&mut self.rng);
        let accepted = Channel::accept(&self.key, &hello, number, &mut self.rng);
        let (channel, noise) = accepted.ok_or("malformed")?;
        self.callers.insert(now, number, channel, address, from.local_ip);
        self.stats.requests.count("handshake");
        out.push(from, &HubPacket::Welcome { nonce, noise }.encoded());
        Ok(())
    }

    /// Adds the hub's figures to a page of metrics.
    pub fn write_metrics(&self, page: &mut Exposition) {
        let (all, private) = (self.directory.len(), self.directory.private_len());
        for (name, help, value) in [
            ("listings", "Public listings.", all - private),
            ("private_listings", "Listings that are found by code only.", private),
            ("channels", "Open channels to servers and players.", self.callers.len()),
            ("relay_sessions", "Relayed sessions.", self.relay.as_ref().map_or(0, Relay::len)),
        ] {
            page.gauge(&format!("fragwire_hub_{name}"), help, value as f64);
        }
        let Stats { requests, refusals, rejected, relayed_bytes } = &self.stats;
        for (name, help, label, tally) in [
            ("requests", "Requests that were served.", "kind", requests),
            ("refusals", "Requests that were refused.", "reason", refusals),
            ("datagrams_rejected", "Datagrams that were dropped.", "cause", rejected),
        ] {
            page.counters(&format!("fragwire_hub_{name}_total"), help, label, tally.iter());
        }
        page.counter("fragwire_hub_relayed_bytes_total", "Bytes forwarded.", *relayed_bytes);
    }
}

impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hub").field("key", &self.key()).finish_non_exhaustive()
    }
}

impl Node for Hub {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        if let Err(cause) = self.handle(now, from, datagram, out) {
            self.stats.rejected.count(cause);
        }
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        while let Some(id) = self.stored.pop() {
            self.confirm_registration(id, out);
        }
        while let Some(entry) = self.directory.pop_expired(now) {
            tracing::debug!("the lease of {} ran out", entry.record.observed);
            entry.channel.into_iter().for_each(|channel| self.callers.release(now, channel));
        }
        self.callers.expire(now);
        self.relay.iter_mut().for_each(|relay| relay.update(now));
    }

    fn next_wake(&self) -> Option<Time> {
        let confirming = (!self.stored.is_empty()).then_some(Time::ZERO);
        let relay = self.relay.as_ref().and_then(Relay::next_wake);
        let wakes = [confirming, relay, self.directory.next_expiry(), self.callers.next_expiry()];
        wakes.into_iter().flatten().min()
    }
}
