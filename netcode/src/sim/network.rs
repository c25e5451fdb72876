//! The virtual clock, and the datagrams in flight.

use super::link::Link;
use super::machine::{Endpoint, Host, Machine, Nat, Socket, Traffic};
use super::nat::Router;
use crate::base::{IP_UDP_HEADER_BYTES, Node, Outbox, Rng, Route, Time};
use std::collections::BTreeMap;
use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

/// Datagrams that wait at a socket that nobody reads. More are dropped, as by a real kernel.
const MAX_WAITING: usize = 65_536;
const IPV6_EXTRA_HEADER_BYTES: usize = 20;

/// A datagram as its sender addressed it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Datagram {
    /// When it was sent.
    pub sent: Time,
    /// The sender, before any router.
    pub from: SocketAddr,
    /// The destination.
    pub to: SocketAddr,
    /// The UDP payload.
    pub bytes: Vec<u8>,
}

impl Datagram {
    /// Its size with IP and UDP headers.
    pub fn ip_bytes(&self) -> usize {
        let extra = if self.to.is_ipv6() { IPV6_EXTRA_HEADER_BYTES } else { 0 };
        self.bytes.len() + IP_UDP_HEADER_BYTES + extra
    }
}

#[derive(Clone, Copy)]
pub(super) enum Hop {
    Leaves(Option<Host>),
    Arrives(Socket),
}

type Filter = Box<dyn FnMut(&Datagram) -> bool + Send>;

/// Machines, routers and links on one virtual clock.
pub struct Network {
    now: Time,
    /// Apart from `link_rng`, so that drawing a key does not change which datagrams are lost.
    node_rng: Rng,
    pub(super) link_rng: Rng,
    pub(super) machines: Vec<Machine>,
    pub(super) owners: BTreeMap<(Option<Nat>, IpAddr), Host>,
    pub(super) routers: Vec<Router>,
    pub(super) endpoints: Vec<Endpoint>,
    in_flight: BTreeMap<(Time, u64), (Hop, Datagram)>,
    scheduled: u64,
    tapped: Option<Vec<Datagram>>,
    filter: Option<Filter>,
    outbox: Outbox,
}

impl Network {
    /// An empty network at time zero.
    pub fn new(seed: u64) -> Self {
        Self::with_uptime(seed, Duration::ZERO)
    }

    /// An empty network whose clock has already run for `uptime`.
    pub fn with_uptime(seed: u64, uptime: Duration) -> Self {
        let mut link_rng = Rng::seeded(seed);
        Self {
            now: Time::ZERO + uptime,
            node_rng: link_rng.fork(),
            link_rng,
            machines: Vec::new(),
            owners: BTreeMap::new(),
            routers: Vec::new(),
            endpoints: Vec::new(),
            in_flight: BTreeMap::new(),
            scheduled: 0,
            tapped: None,
            filter: None,
            outbox: Outbox::default(),
        }
    }

    /// The virtual time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// A new random source that follows from the seed.
    pub fn rng(&mut self) -> Rng {
        self.node_rng.fork()
    }

    /// Moves the clock on. Datagrams that arrive meanwhile wait at their sockets.
    pub fn advance(&mut self, span: Duration) {
        self.now += span;
        self.settle();
    }

    /// Sets a socket's access link, in both directions. A datagram crosses its sender's link and
    /// then its receiver's.
    pub fn set_link(&mut self, socket: Socket, link: Link) {
        self.set_uplink(socket, link);
        self.set_downlink(socket, link);
    }

    /// Sets the link for what a socket sends.
    pub fn set_uplink(&mut self, socket: Socket, link: Link) {
        self.endpoints[socket.0].uplink.link = link;
    }

    /// Sets the link for what a socket receives.
    pub fn set_downlink(&mut self, socket: Socket, link: Link) {
        self.endpoints[socket.0].downlink.link = link;
    }

    /// Updates `node`, hands it what has arrived, updates it again and sends what it gave.
    pub fn exchange(&mut self, socket: Socket, node: &mut (impl Node + ?Sized)) {
        let mut outbox = std::mem::take(&mut self.outbox);
        node.update(self.now, &mut outbox);
        while let Some((from, datagram)) = self.receive(socket) {
            node.receive(self.now, from, &datagram, &mut outbox);
        }
        node.update(self.now, &mut outbox);
        for (to, datagram) in outbox.iter() {
            self.send(socket, to, datagram);
        }
        outbox.clear();
        self.outbox = outbox;
    }

    /// Sends one datagram. One that has no way to its peer, or is not for UDP, vanishes.
    pub fn send(&mut self, socket: Socket, to: impl Into<Route>, bytes: &[u8]) {
        let route = to.into();
        let (Some(from), crate::PeerAddr::Udp(to), true) =
            (self.source(socket, route), route.peer, self.endpoints[socket.0].open)
        else {
            return;
        };
        let datagram = Datagram { sent: self.now, from, to, bytes: bytes.to_vec() };
        let endpoint = &mut self.endpoints[socket.0];
        endpoint.traffic.sent_datagrams += 1;
        endpoint.traffic.sent_bytes += bytes.len() as u64;
        endpoint.traffic.sent_ip_bytes += datagram.ip_bytes() as u64;
        if let Some(tapped) = &mut self.tapped {
            tapped.push(datagram.clone());
        }
        if self.filter.as_mut().is_none_or(|keeps| keeps(&datagram)) {
            let exits = endpoint.uplink.carry(self.now, datagram.ip_bytes());
            let hop = Hop::Leaves(Some(endpoint.host));
            self.schedule(exits, hop, datagram);
            self.settle();
        }
    }

    /// The oldest datagram that waits at a socket.
    pub fn receive(&mut self, socket: Socket) -> Option<(Route, Vec<u8>)> {
        self.endpoints[socket.0].inbox.pop_front()
    }

    /// Puts a datagram with any source address on the open network, past the tap and the filter.
    pub fn inject(&mut self, from: SocketAddr, to: SocketAddr, bytes: &[u8]) {
        let datagram = Datagram { sent: self.now, from, to, bytes: bytes.to_vec() };
        self.route(self.now, None, datagram);
        self.settle();
    }

    /// What a socket has sent and received so far.
    pub fn traffic(&self, socket: Socket) -> Traffic {
        self.endpoints[socket.0].traffic
    }

    /// Starts or stops keeping a copy of each datagram that any socket sends.
    pub fn set_tap(&mut self, on: bool) {
        self.tapped = on.then(Vec::new);
    }

    /// The datagrams that the tap has seen since the last call.
    pub fn take_tapped(&mut self) -> Vec<Datagram> {
        self.tapped.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Drops each datagram for which `keeps` is false, to lose exactly the one that a test is about.
    pub fn set_filter(&mut self, keeps: impl FnMut(&Datagram) -> bool + Send + 'static) {
        self.filter = Some(Box::new(keeps));
    }

    /// Removes the filter.
    pub fn clear_filter(&mut self) {
        self.filter = None;
    }

    pub(super) fn schedule(
        &mut self,
        mut times: impl Iterator<Item = Time>,
        hop: Hop,
        datagram: Datagram,
    ) {
        let Some(first) = times.next() else { return };
        let duplicate = times.next().map(|time| (time, datagram.clone()));
        for (time, datagram) in [(first, datagram)].into_iter().chain(duplicate) {
            self.scheduled += 1;
            self.in_flight.insert((time, self.scheduled), (hop, datagram));
        }
    }

    fn settle(&mut self) {
        while let Some(due) = self.in_flight.first_entry().filter(|due| due.key().0 <= self.now) {
            match due.remove_entry() {
                ((time, _), (Hop::Leaves(host), datagram)) => self.route(time, host, datagram),
                (_, (Hop::Arrives(socket), datagram)) => self.arrive(socket, datagram),
            }
        }
    }

    fn arrive(&mut self, socket: Socket, datagram: Datagram) {
        let endpoint = &mut self.endpoints[socket.0];
        let machine = &self.machines[endpoint.host.0];
        let still_bound =
            machine.owns(datagram.to.ip()) && machine.listener(datagram.to) == Some(socket);
        if still_bound && endpoint.inbox.len() < MAX_WAITING {
            endpoint.traffic.received_datagrams += 1;
            endpoint.traffic.received_bytes += datagram.bytes.len() as u64;
            endpoint.traffic.received_ip_bytes += datagram.ip_bytes() as u64;
            let local_ip = endpoint.address.ip().is_unspecified().then_some(datagram.to.ip());
            let from = Route { peer: datagram.from.into(), local_ip };
            endpoint.inbox.push_back((from, datagram.bytes));
        }
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network")
            .field("now", &self.now)
            .field("sockets", &self.endpoints.len())
            .field("in_flight", &self.in_flight.len())
            .finish_non_exhaustive()
    }
}
