//! A simulated network with a hub on it.

use fragwire::discovery::internals::{Advertiser, HubLink, LinkEvent, Reply, Request};
use fragwire::discovery::*;
use fragwire::sim::{Network, Socket};
use fragwire::{Node, Outbox, PublicKey, Route, SecretKey, Time};
use fragwire_hub::{Hub, HubConfig, RelayConfig};
use std::cell::RefCell;
use std::net::{IpAddr, SocketAddr};
use std::rc::{Rc, Weak};
use std::time::Duration;

pub const HUB: &str = "198.51.100.1:27790";
pub const SECOND: Duration = Duration::from_secs(1);
const STEP: Duration = Duration::from_millis(2);

/// A program on the network. Dropping it kills it.
pub type Running<N> = Rc<RefCell<N>>;

pub fn at(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

pub fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

pub fn hub_key() -> SecretKey {
    SecretKey::from_bytes([9; 32])
}

pub fn hub_at(address: &str) -> HubAddress {
    HubAddress::new([at(address)], Some(hub_key().public()))
}

pub fn hub_config(change: impl FnOnce(&mut HubConfig)) -> HubConfig {
    let mut config = HubConfig::default();
    change(&mut config);
    config
}

pub fn with_relay(change: impl FnOnce(&mut RelayConfig)) -> HubConfig {
    hub_config(|config| change(config.relay.insert(RelayConfig::default())))
}

/// The settings of a server that registers with the hub.
pub fn listed(name: &str) -> HostConfig {
    let mut config = HostConfig::new(name, 27800);
    config.hubs.push(hub_at(HUB));
    config
}

pub fn status(server: &Running<Advertiser>) -> RegistrationStatus {
    server.borrow().registrations().next().unwrap().1.clone()
}

pub fn is_registered(server: &Running<Advertiser>) -> bool {
    matches!(status(server), RegistrationStatus::Registered { .. })
}

pub struct World {
    pub net: Network,
    pub hub: Option<Running<Hub>>,
    pub hub_socket: Socket,
    programs: Vec<(Socket, Weak<RefCell<dyn Node>>)>,
}

impl World {
    pub fn new() -> Self {
        Self::with(1, HubConfig::default())
    }

    /// The hub listens on every address of a machine with IPv4 and IPv6.
    pub fn with(seed: u64, config: HubConfig) -> Self {
        let mut net = Network::new(seed);
        let machine = net.add_host(&[at(HUB).ip(), ip("2001:db8:100::1")]);
        let hub_socket = net.bind_on(machine, at("[::]:27790"));
        let mut world = Self { net, hub: None, hub_socket, programs: Vec::new() };
        world.start_hub(config);
        world
    }

    /// Replaces the hub with one that remembers nothing but its key.
    pub fn start_hub(&mut self, config: HubConfig) {
        let hub = Hub::new(config, hub_key(), self.net.rng());
        self.hub = Some(self.start(self.hub_socket, hub));
    }

    pub fn hub(&self) -> Running<Hub> {
        self.hub.clone().unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.hub().borrow().listings().map(|l| l.info.name).collect();
        names.sort();
        names
    }

    pub fn key(&mut self) -> SecretKey {
        SecretKey::generate(&mut self.net.rng())
    }

    pub fn start<N: Node + 'static>(&mut self, socket: Socket, node: N) -> Running<N> {
        // What came while nothing ran there was lost.
        while self.net.receive(socket).is_some() {}
        let running = Rc::new(RefCell::new(node));
        self.programs.push((socket, Rc::downgrade(&running) as _));
        running
    }

    pub fn server_on(&mut self, socket: Socket, config: HostConfig) -> Running<Advertiser> {
        let slot = (self.net.address(socket).port() - 27800).try_into().ok();
        let advertiser = Advertiser::new(config, slot, self.key(), self.net.rng());
        self.start(socket, advertiser)
    }

    pub fn server(&mut self, address: &str, config: HostConfig) -> Running<Advertiser> {
        let socket = self.net.bind(at(address));
        self.server_on(socket, config)
    }

    pub fn registered_server(&mut self, address: &str, config: HostConfig) -> Running<Advertiser> {
        let server = self.server(address, config);
        self.run_until(5 * SECOND, || is_registered(&server));
        server
    }

    /// A program runs only when a datagram comes or it has asked to, as on a real socket.
    fn step(&mut self) {
        let (now, mut out) = (self.net.now(), Outbox::default());
        self.programs.retain(|(_, program)| program.strong_count() > 0);
        for (socket, program) in &self.programs {
            let program = program.upgrade().unwrap();
            let mut node = program.borrow_mut();
            let mut woken = node.next_wake().is_some_and(|wake| wake <= now);
            while let Some((from, datagram)) = self.net.receive(*socket) {
                node.receive(now, from, &datagram, &mut out);
                woken = true;
            }
            if woken {
                node.update(now, &mut out);
            }
            out.iter().for_each(|(to, datagram)| self.net.send(*socket, to, datagram));
            out.clear();
        }
        self.net.advance(STEP);
    }

    pub fn run_for(&mut self, span: Duration) {
        (0..span.as_millis() / STEP.as_millis()).for_each(|_| self.step());
    }

    #[track_caller]
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut() -> bool) {
        self.wait_for(limit, || done().then_some(()));
    }

    #[track_caller]
    pub fn wait_for<T>(&mut self, limit: Duration, mut found: impl FnMut() -> Option<T>) -> T {
        let start = self.net.now();
        loop {
            if let Some(found) = found() {
                return found;
            }
            assert!(self.net.now().since(start) < limit, "not within {limit:?}");
            self.step();
        }
    }

    /// Runs one operation of a new browser to its end.
    #[track_caller]
    pub fn browse(
        &mut self,
        socket: Socket,
        ask: impl FnOnce(&mut Browser) -> SearchId,
    ) -> BrowserEvent {
        let mut browser = Browser::new(self.net.rng());
        let search = ask(&mut browser);
        let browser = self.start(socket, browser);
        let event = self.wait_for(60 * SECOND, || browser.borrow_mut().poll_event());
        assert_eq!(event.search(), search);
        assert!(!browser.borrow().is_busy());
        event
    }

    #[track_caller]
    pub fn list(
        &mut self,
        socket: Socket,
        hub: HubAddress,
        filter: Filter,
    ) -> Result<Vec<Listing>, HubError> {
        match self.browse(socket, |browser| browser.list(hub, filter)) {
            BrowserEvent::Listed { result, .. } => result,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    pub fn query(&mut self, socket: Socket, listing: &Listing) -> Result<ServerStatus, QueryError> {
        match self.browse(socket, |browser| browser.query_listing(listing)) {
            BrowserEvent::Queried { result, .. } => result,
            other => panic!("{other:?}"),
        }
    }

    /// Opens a channel to the hub, for sending requests one by one.
    pub fn caller(&mut self, socket: Socket) -> Running<Caller> {
        let link = HubLink::anonymous(hub_at(HUB), &mut self.net.rng());
        let caller = Caller { link, to_send: Vec::new(), replies: Vec::new(), others: Vec::new() };
        let caller = self.start(socket, caller);
        self.run_until(SECOND, || caller.borrow().link.is_open());
        caller
    }

    /// Sends one request, and gives the answer if one comes.
    pub fn ask(&mut self, caller: &Running<Caller>, request: Request) -> Option<Reply> {
        caller.borrow_mut().to_send.push(request);
        self.run_for(10 * STEP);
        caller.borrow_mut().replies.pop()
    }

    /// Fills the hub with servers that do not exist, each changed by `describe`.
    pub fn invent_listings(&mut self, count: u32, describe: impl Fn(u32, &mut ServerInfo)) {
        let mut rng = self.net.rng();
        for number in 0..count {
            let mut info = ServerInfo::default();
            info.name = format!("Friday night frags number {number}");
            (info.game, info.version) = ("fragwire-demo".into(), "0.1.0".into());
            (info.map, info.mode) = ("arena".into(), "deathmatch".into());
            (info.players, info.max_players) = (3, 32);
            describe(number, &mut info);
            let address = SocketAddr::from(((0xC612_0000 + number).to_be_bytes(), 27800));
            let mut listing = Listing::new(PublicKey(rng.bytes()), address, info);
            (listing.slot, listing.local_addresses) = (Some(0), vec![at("192.168.1.20:27800")]);
            self.hub().borrow_mut().insert(self.net.now(), &listing);
        }
    }
}

/// Speaks the hub's protocol by hand.
pub struct Caller {
    link: HubLink,
    pub to_send: Vec<Request>,
    pub replies: Vec<Reply>,
    /// The datagrams that were not for the channel.
    pub others: Vec<Vec<u8>>,
}

impl Node for Caller {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], _: &mut Outbox) {
        match self.link.receive(now, from, datagram) {
            Some(LinkEvent::Reply(_, reply)) => self.replies.push(reply),
            None if self.link.is_open() => self.others.push(datagram.to_vec()),
            _ => {}
        }
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        self.link.update(now, out);
        for request in self.to_send.drain(..) {
            self.link.send(&request, out);
        }
    }

    fn next_wake(&self) -> Option<Time> {
        Some(Time::ZERO)
    }
}
