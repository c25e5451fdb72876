//! What the hub does for a caller whose address and key are proven.

use crate::Hub;
use crate::record::{Record, Sieve};
use fragwire::discovery::internals::{
    Details, HubPacket, MAX_LOCAL_ADDRESSES, Opened, Refusal, Reply, Request, Room, Value,
    is_local, network_of,
};
use fragwire::discovery::{Filter, Listing, ListingId, Target};
use fragwire::{Outbox, PublicKey, Route, Time};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

/// Listings that one request for a page looks at, so that a narrow filter costs no more.
const SCAN_LIMIT: usize = 1024;
/// Whoever has given an address up can still forge requests from it, so its proof serves for lists
/// and joins only this long. That outlasts the longest of either.
const PROOF_LIFETIME: Duration = Duration::from_secs(300);

/// Who is asking.
#[derive(Clone, Copy)]
struct Asker {
    channel: u32,
    key: PublicKey,
    route: Route,
    address: SocketAddr,
}

/// `None` leaves a request unanswered for now.
type Outcome = Result<Option<Reply>, Refusal>;

fn listing_for(asker: Asker, record: &Record, mut listing: Listing) -> Listing {
    let ips = [asker.address.ip(), record.observed.ip()];
    listing.nearby = network_of(ips[0]) == network_of(ips[1]) || ips.into_iter().any(is_local);
    listing
}

fn refusal_name(reason: Refusal) -> &'static str {
    match reason {
        Refusal::NOT_LISTED => "not_listed",
        Refusal::HUB_FULL => "hub_full",
        Refusal::ADDRESS_FULL => "address_full",
        Refusal::TAKEN => "taken",
        Refusal::TOO_MANY_GUESSES => "too_many_guesses",
        Refusal::NO_RELAY => "no_relay",
        Refusal::RELAY_FULL => "relay_full",
        _ => "unsupported",
    }
}

impl Hub {
    pub(crate) fn serve(
        &mut self,
        now: Time,
        channel: u32,
        opened: Opened<Request>,
        out: &mut Outbox,
    ) -> Result<(), &'static str> {
        let caller = self.callers.get_mut(channel).ok_or("no_channel")?;
        let (key, route, address) = (caller.channel.peer(), caller.route(), caller.address);
        let asker = Asker { channel, key, route, address };
        let is_upkeep = matches!(
            opened.message,
            Some(Request::Register { .. } | Request::Renew {} | Request::Remove {})
        );
        if !is_upkeep && now.since(caller.proven) > PROOF_LIFETIME {
            return Err("stale_proof");
        }
        let limiter = match opened.message {
            Some(Request::List { .. }) => &mut self.limiters.pages,
            _ => &mut self.limiters.requests,
        };
        if !limiter.admit(now, route.peer) {
            return Err("address_rate");
        }
        if let Some(Request::Register { .. } | Request::Remove {}) = opened.message {
            if opened.counter < caller.last_change {
                return Err("overtaken");
            }
            caller.last_change = opened.counter;
        }
        self.callers.touch(now, channel);
        let (kind, outcome) = match opened.message {
            Some(Request::Register { details }) => ("register", self.register(now, asker, details)),
            Some(Request::Renew {}) => ("renew", self.renew(now, asker)),
            Some(Request::Remove {}) => ("remove", self.remove(now, asker)),
            Some(Request::List { filter, first, last }) => {
                ("list", Ok(Some(self.page(asker, &filter, first, last))))
            }
            Some(Request::Find { target }) => ("find", self.find(now, asker, target)),
            Some(Request::Introduce { target, token }) => {
                let server = self.reach(now, asker, target, out);
                if let Ok(Some((server, _))) = server {
                    self.send(server.channel, 0, &Reply::Punch { guest: address, token }, out);
                }
                ("introduce", server.map(|_| None))
            }
            Some(Request::OpenRelay { target }) => {
                ("relay", self.open_relay(now, asker, target, out))
            }
            None => ("unknown", Err(Refusal::UNSUPPORTED)),
        };
        match outcome {
            Ok(_) => self.stats.requests.count(kind),
            Err(reason) => self.stats.refusals.count(refusal_name(reason)),
        }
        if let Some(reply) = outcome.unwrap_or_else(|reason| Some(Reply::Refused { reason })) {
            self.send(channel, opened.counter, &reply, out);
        }
        Ok(())
    }

    fn send(&mut self, channel: u32, answers: u64, reply: &Reply, out: &mut Outbox) {
        if let Some(caller) = self.callers.get_mut(channel) {
            out.push(caller.route(), &caller.channel.seal(answers, reply));
        }
    }

    fn register(&mut self, now: Time, asker: Asker, details: Details) -> Outcome {
        let Details { info, slot, mut local_addresses, advertise, code } = details;
        let (id, ip) = (ListingId::of(&asker.key), asker.address.ip());
        // Players send to what is listed, so only a trusted server may name an unproven public IP.
        let trusted = ip.is_loopback() || self.config.trusted.iter().any(|net| net.contains(ip));
        let is_usable = |address: &SocketAddr| {
            address.port() != 0 && !address.ip().is_unspecified() && !address.ip().is_multicast()
        };
        let is_own = |address: &SocketAddr| is_usable(address) && (trusted || address.ip() == ip);
        let is_private =
            |address: &SocketAddr| is_local(address.ip()) && !address.ip().is_loopback();
        local_addresses.retain(|local| is_own(local) || (is_usable(local) && is_private(local)));
        local_addresses.truncate(MAX_LOCAL_ADDRESSES);

        let address = advertise.filter(is_own).unwrap_or(asker.address);
        let mut listing = Listing::new(asker.key, address, info);
        (listing.slot, listing.local_addresses) = (slot, local_addresses);
        let record = Record::new(&listing, asker.address, asker.route.local_ip, code);

        let held_code = self.directory.get(id).and_then(|entry| entry.record.code);
        let claims_code = code.is_some() && code != held_code;
        if claims_code && !self.limiters.new_codes.admit(now, asker.route.peer) {
            return Err(Refusal::TOO_MANY_GUESSES);
        }
        self.directory.admits(&record, &self.config)?;
        let old = self.directory.put(record, Some(asker.channel), now + self.config.lease);
        match old.map(|old| old.channel) {
            Some(Some(old)) if old != asker.channel => self.callers.remove(old),
            Some(_) => {}
            None => tracing::debug!("{address} is listed as {id}"),
        }
        self.callers.hold(asker.channel);
        Ok(self.registered(id))
    }

    fn registered(&self, id: ListingId) -> Option<Reply> {
        let address = self.directory.get(id).filter(|entry| entry.shown)?.record.listing()?.address;
        let lease_ms = self.config.lease.as_millis().try_into().unwrap_or(u64::MAX);
        Some(Reply::Registered { address, lease_ms })
    }

    /// Shows a new listing that the store now has, and gives the answer that waited for that.
    pub(crate) fn confirm_registration(&mut self, id: ListingId, out: &mut Outbox) -> Option<()> {
        let channel = self.directory.show(id)?;
        let request = self.callers.get_mut(channel)?.last_change;
        self.send(channel, request, &self.registered(id)?, out);
        Some(())
    }

    fn renew(&mut self, now: Time, asker: Asker) -> Outcome {
        let id = ListingId::of(&asker.key);
        let held = self.directory.get(id).filter(|entry| entry.channel == Some(asker.channel));
        held.ok_or(Refusal::NOT_LISTED)?;
        self.directory.renew(now, id, self.config.lease);
        Ok(self.registered(id))
    }

    fn remove(&mut self, now: Time, asker: Asker) -> Outcome {
        let id = ListingId::of(&asker.key);
        if self.directory.get(id).is_some_and(|entry| entry.record.key == asker.key)
            && let Some(channel) = self.directory.remove(id).and_then(|entry| entry.channel)
        {
            self.callers.release(now, channel);
        }
        Ok(Some(Reply::Done {}))
    }

    fn page(&self, asker: Asker, filter: &Filter, first: u64, last: u64) -> Reply {
        let (mut room, mut listings, mut next) = (Room::in_page(), Vec::new(), None);
        let sieve = Sieve::new(filter);
        for (scanned, (id, record)) in self.directory.scan(first..=last).enumerate() {
            let listing = record.and_then(|r| Some(listing_for(asker, r, sieve.pass(r)?)));
            if scanned < SCAN_LIMIT && listing.as_ref().is_none_or(|listing| room.admit(listing)) {
                listings.extend(listing);
            } else if scanned > 0 {
                next = Some(id.0);
                break;
            }
        }
        Reply::Page { first, next, listings }
    }

    fn look_up(
        &mut self,
        now: Time,
        asker: Asker,
        target: Target,
    ) -> Result<(ListingId, Arc<Record>, Option<u32>), Refusal> {
        let is_guess = matches!(target, Target::Code(_));
        if is_guess && !self.limiters.guesses.admit(now, asker.route.peer) {
            return Err(Refusal::TOO_MANY_GUESSES);
        }
        let (id, entry) = self.directory.find(target).ok_or(Refusal::NOT_LISTED)?;
        if is_guess {
            self.limiters.guesses.refund(asker.route.peer);
        }
        Ok((id, entry.record.clone(), entry.channel))
    }

    fn find(&mut self, now: Time, asker: Asker, target: Target) -> Outcome {
        let (_, record, _) = self.look_up(now, asker, target)?;
        let listing = record.listing().ok_or(Refusal::NOT_LISTED)?;
        let (listing, relays) = (listing_for(asker, &record, listing), self.relay.is_some());
        Ok(Some(Reply::Found { listing, observed: record.observed, relays }))
    }

    /// The server that `target` names, if its channel is open. If not, it is asked to open one, in
    /// time for the player's next try.
    fn reach(
        &mut self,
        now: Time,
        asker: Asker,
        target: Target,
        out: &mut Outbox,
    ) -> Result<Option<(Asker, ListingId)>, Refusal> {
        let (id, record, channel) = self.look_up(now, asker, target)?;
        let Some((channel, caller)) = channel.and_then(|n| Some((n, self.callers.get_mut(n)?)))
        else {
            let route = Route::new(record.observed, record.hub_ip);
            out.push(route, &HubPacket::Nudge {}.encoded());
            return Ok(None);
        };
        let (key, route, address) = (record.key, caller.route(), caller.address);
        Ok(Some((Asker { channel, key, route, address }, id)))
    }

    fn open_relay(
        &mut self,
        now: Time,
        player: Asker,
        target: Target,
        out: &mut Outbox,
    ) -> Outcome {
        let Some((server, id)) = self.reach(now, player, target, out)? else { return Ok(None) };
        let relay = self.relay.as_mut().ok_or(Refusal::NO_RELAY)?;
        let opened = relay.open(now, (player.address, id), [player.route, server.route]);
        let (channel, [for_player, for_server]) = opened.ok_or(Refusal::RELAY_FULL)?;
        let notice = Reply::RelayOpened { channel, token: for_server, peer: player.address };
        self.send(server.channel, 0, &notice, out);
        Ok(Some(Reply::RelayOpened { channel, token: for_player, peer: server.address }))
    }
}
