//! All that makes a server findable: registrations, answers to queries, punching and relay ends.

use super::fields::Value;
use super::link::HubLink;
use super::listing::MAX_LOCAL_ADDRESSES;
use super::messages::{Details, Nonce, PunchPacket, Reply};
use super::network::seen_through;
use super::registration::Registration;
use super::relay::RelayEnds;
use super::responder::Responder;
use super::{
    HubAddress, ListingId, PrivateCode, QueriedPlayer, RegistrationStatus, ServerInfo, valve,
};
use crate::base::{Node, Outbox, PacketKind, Rng, Route, Time, canonical};
use crate::session::SecretKey;
use std::collections::VecDeque;
use std::net::SocketAddr;

/// Introductions that are remembered, to tell each guest whether its path needed one.
const REMEMBERED_PUNCHES: usize = 256;

/// How a server makes itself known.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostConfig {
    /// What lists show, up to 64 bytes.
    pub name: String,
    /// The port that the server's socket is bound to.
    pub port: u16,
    /// The socket's addresses on this machine's networks, for players behind the same router.
    /// `io::local_addresses` finds them. The first eight are used.
    pub local_addresses: Vec<SocketAddr>,
    /// The hubs to register with. With none, the server sends nothing unasked.
    pub hubs: Vec<HubAddress>,
    /// The address to list instead of the one that a hub sees, such as a forwarded port. A hub
    /// takes another IP than it sees only from its own machine and the networks that it trusts.
    pub advertise: Option<SocketAddr>,
    /// Keeps the server out of hubs' lists, LAN searches and Valve's queries. Players find it by this
    /// code or by its address; only a join code keeps others out.
    pub private_code: Option<PrivateCode>,
    /// Whether to answer LAN searches and queries. On by default.
    pub answers_queries: bool,
    /// Whether Valve's queries call this a dedicated server, as by default, or a player's own.
    pub dedicated: bool,
}

impl HostConfig {
    /// A server that answers queries and uses no hub.
    pub fn new(name: impl Into<String>, port: u16) -> Self {
        Self {
            name: name.into(),
            port,
            local_addresses: Vec::new(),
            hubs: Vec::new(),
            advertise: None,
            private_code: None,
            answers_queries: true,
            dedicated: true,
        }
    }
}

/// A server's side of discovery. As a [`Node`] of its own it stands for a server with no players.
pub struct Advertiser {
    key: SecretKey,
    id: ListingId,
    rng: Rng,
    port: u16,
    dedicated: bool,
    details: Details,
    registrations: Vec<Registration>,
    responder: Option<Responder>,
    punched: VecDeque<Nonce>,
    pub(crate) relays: RelayEnds,
}

impl Advertiser {
    /// Starts to register at the first update.
    pub fn new(config: HostConfig, slot: Option<u8>, key: SecretKey, mut rng: Rng) -> Self {
        let local_addresses =
            config.local_addresses.into_iter().take(MAX_LOCAL_ADDRESSES).collect();
        let info = ServerInfo { name: config.name, ..ServerInfo::default() }.bounded();
        let (advertise, code) = (config.advertise.map(canonical), config.private_code);
        let mut advertiser = Self {
            id: ListingId::of(&key.public()),
            responder: config.answers_queries.then(|| Responder::new(key.public(), rng.fork())),
            key,
            rng,
            port: config.port,
            dedicated: config.dedicated,
            details: Details { info, slot, local_addresses, advertise, code },
            registrations: Vec::new(),
            punched: VecDeque::new(),
            relays: RelayEnds::default(),
        };
        config.hubs.into_iter().for_each(|hub| advertiser.add_hub(hub));
        advertiser
    }

    /// Registers with one more hub, unless it is in use already.
    pub fn add_hub(&mut self, hub: HubAddress) {
        if self.status_with(&hub).is_none() {
            let link = HubLink::new(hub, self.key.clone(), self.rng.fork());
            self.registrations.push(Registration::new(link));
        }
    }

    /// Stops calling a hub, without a word to it.
    pub fn forget_hub(&mut self, hub: &HubAddress) {
        self.registrations.retain(|registration| !registration.status().0.overlaps(hub));
    }

    /// How the server stands with the hub at any of these addresses.
    pub fn status_with(&self, hub: &HubAddress) -> Option<&RegistrationStatus> {
        self.registrations().find(|(known, _)| known.overlaps(hub)).map(|(_, status)| status)
    }

    /// The listing's id.
    pub fn id(&self) -> ListingId {
        self.id
    }

    /// What hubs are told.
    pub fn details(&self) -> &Details {
        &self.details
    }

    /// Changes the description, and tells the hubs if it differs.
    pub fn set_info(&mut self, info: ServerInfo) {
        let info = info.bounded();
        if info != self.details.info {
            self.details.info = info;
            self.registrations.iter_mut().for_each(Registration::note_change);
        }
    }

    /// Changes the advertised address, and tells the hubs if it differs.
    pub fn set_advertised(&mut self, address: Option<SocketAddr>) {
        if address.map(canonical) != self.details.advertise {
            self.details.advertise = address.map(canonical);
            self.registrations.iter_mut().for_each(Registration::note_change);
        }
    }

    /// Each hub, and how the server stands with it.
    pub fn registrations(&self) -> impl Iterator<Item = (&HubAddress, &RegistrationStatus)> {
        self.registrations.iter().map(Registration::status)
    }

    /// Asks every hub to drop the listing, and stops answering queries.
    pub fn withdraw(&mut self) {
        self.registrations.iter_mut().for_each(Registration::withdraw);
        self.responder = None;
    }

    /// Handles a datagram, or gives it back, out of any relay's wrapping, if it is not for discovery.
    pub(crate) fn filter<'a>(
        &mut self,
        now: Time,
        from: Route,
        datagram: &'a [u8],
        players: impl FnOnce() -> Vec<QueriedPlayer>,
        out: &mut Outbox,
    ) -> Option<(Route, &'a [u8])> {
        let handled = match (PacketKind::of(datagram), &mut self.responder) {
            (Some(PacketKind::Relay), _) => {
                let (from, inner) = self.relays.unwrap(now, from, datagram, out)?;
                return (!self.answer_knock(from, inner, out)).then_some((from, inner));
            }
            (Some(PacketKind::Punch), _) => self.answer_knock(from, datagram, out),
            (Some(PacketKind::Hub), _) if !self.registrations.is_empty() => {
                self.hear_hub(now, from, datagram, out);
                true
            }
            (Some(PacketKind::Query), Some(responder)) => {
                responder.query(now, from, datagram, &self.details, players, out)
            }
            // Valve's search of a LAN is this query, broadcast.
            (Some(PacketKind::Valve), Some(_)) if self.details.code.is_some() => true,
            (Some(PacketKind::Valve), Some(responder)) => {
                let (info, port, dedicated) = (&self.details.info, self.port, self.dedicated);
                let server = valve::Server { info, port, dedicated };
                responder.valve_query(now, from, datagram, &server, players, out)
            }
            _ => false,
        };
        (!handled).then_some((from, datagram))
    }

    fn hear_hub(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        let mut registrations = self.registrations.iter_mut();
        match registrations.find_map(|hub| hub.receive(now, from, datagram, &self.details)) {
            Some((hub, Reply::Punch { guest, token })) => {
                if !self.punched.contains(&token) {
                    self.punched.truncate(REMEMBERED_PUNCHES - 1);
                    self.punched.push_front(token);
                }
                out.push(seen_through(guest, hub.ip()), &self.answer(token));
            }
            Some((hub, Reply::RelayOpened { channel, token, peer })) => {
                self.relays.open(now, hub, channel, token, seen_through(peer, hub.ip()));
            }
            _ => {}
        }
    }

    fn answer(&self, token: Nonce) -> Vec<u8> {
        PunchPacket::Answer { token, id: self.id, punched: self.punched.contains(&token) }.encoded()
    }

    fn answer_knock(&self, from: Route, datagram: &[u8], out: &mut Outbox) -> bool {
        let Some(PunchPacket::Knock { token }) = PunchPacket::take(datagram) else { return false };
        let answer = self.answer(token);
        if answer.len() <= datagram.len() {
            self.relays.send(from, &answer, out);
        }
        true
    }
}

impl Node for Advertiser {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        self.filter(now, from, datagram, Vec::new, out);
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        self.registrations.iter_mut().for_each(|hub| hub.update(now, &self.details, out));
    }

    fn next_wake(&self) -> Option<Time> {
        self.registrations.iter().filter_map(Registration::next_wake).min()
    }
}
