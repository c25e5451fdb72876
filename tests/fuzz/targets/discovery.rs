//! The hub, its callers, queries, punching and the relay, on a simulated network.

use super::fair::Fair;
use super::script::Script;
use super::table::key;
use fragwire::discovery::internals::*;
use fragwire::discovery::*;
use fragwire::node::{Guest, Host};
use fragwire::sim::{Network, Socket};
use fragwire::{ClientConfig, Node, Outbox, Rng, Route, ServerConfig, Time};
use fragwire_hub::{Hub, HubConfig, RelayConfig};
use std::net::SocketAddr;
use std::time::Duration;

const HUB: &str = "198.51.100.1:27790";
const SERVER: &str = "203.0.113.1:27800";

fn at(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

fn hub_address() -> HubAddress {
    HubAddress::new([at(HUB)], Some(key(9).public()))
}

fn code() -> PrivateCode {
    PrivateCode::generate(&mut Rng::seeded(1))
}

fn info() -> ServerInfo {
    let mut info = ServerInfo::default();
    (info.name, info.game, info.map) = ("Friday".into(), "fair".into(), "field".into());
    info.keys.set("weather", "fine").unwrap();
    info
}

/// A node that is given damaged copies of datagrams, ahead of the true ones.
struct Pestered<'a, 'b>(&'a mut dyn Node, &'a mut Script<'b>);

impl Node for Pestered<'_, '_> {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        let mut copy = datagram.to_vec();
        while self.1.meddle(&mut copy) {
            self.0.receive(now, from, &copy, out);
            copy = datagram.to_vec();
        }
        self.0.receive(now, from, datagram, out);
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        self.0.update(now, out);
    }

    fn next_wake(&self) -> Option<Time> {
        self.0.next_wake()
    }
}

/// A game server, and a browser.
struct Town {
    net: Network,
    host: Host<Fair>,
    browser: Browser,
    sockets: [Socket; 2],
    successes: usize,
}

impl Town {
    fn new(hubs: Vec<HubAddress>) -> Self {
        let (mut net, mut config) = (Network::new(1), HostConfig::new("Friday", 27800));
        (config.hubs, config.local_addresses) = (hubs, vec![at("192.168.1.2:27800")]);
        let mut server = ServerConfig::default();
        server.tick_rate = 1;
        let mut host = Host::new(server, config, key(0), net.rng()).unwrap();
        host.set_keys(info().keys);
        let sockets = [SERVER, "203.0.113.2:5000"].map(|address| net.bind(at(address)));
        Self { browser: Browser::new(net.rng()), net, host, sockets, successes: 0 }
    }

    fn step(&mut self, script: &mut Script) {
        self.net.advance(Duration::from_millis(100));
        self.net.exchange(self.sockets[0], &mut Pestered(&mut self.host, script));
        self.net.exchange(self.sockets[1], &mut Pestered(&mut self.browser, script));
        let _ = (self.host.next_wake(), self.browser.next_wake());
        while let Some(event) = self.browser.poll_event() {
            self.successes += match event {
                BrowserEvent::Listed { result, .. } => {
                    let listings = result.unwrap_or_default();
                    assert!(listings.iter().all(|it| !it.info.name.contains(char::is_control)));
                    listings.len().min(1)
                }
                BrowserEvent::SearchedLan { report, .. } => report.servers.len(),
                BrowserEvent::Queried { result, .. } => {
                    usize::from(result.is_ok_and(|status| status.info == *self.host.info()))
                }
                _ => 0,
            };
        }
    }

    /// A player who joins through the hub.
    fn guest(&mut self) -> (Socket, Guest<Fair>) {
        let mut guest = Guest::new(ClientConfig::default(), key(1), self.net.rng()).unwrap();
        guest.join(hub_address(), self.host.listing_id());
        (self.net.bind(at("192.0.2.7:5000")), guest)
    }
}

/// LAN searches, queries and Valve's queries, against a server and against a browser.
pub fn queries(input: &[u8]) -> bool {
    let (script, mut town) = (&mut Script::new(input), Town::new(Vec::new()));
    for number in 0..40 {
        town.host.add_bot(&format!("a bot with a long name, {number}"));
    }
    town.browser.query(at(SERVER));
    town.browser.search_lan(&[at(SERVER)], 27800, Filter::game("fair"));
    let (monitor, mut challenge) = (town.net.bind(at("192.0.2.8:5000")), vec![0xFF; 4]);
    let questions: [&[u8]; 4] = [b"U", b"TSource Engine Query\0", b"V", b"W"];
    for question in questions.into_iter().cycle().take(24) {
        town.net.send(monitor, at(SERVER), &[&[0xFF; 4], question, &challenge].concat());
        town.step(script);
        while let Some((_, answer)) = town.net.receive(monitor) {
            challenge = answer.strip_prefix(b"\xFF\xFF\xFF\xFFA").unwrap_or(&challenge).to_vec();
        }
    }
    town.successes == 2 && challenge != [0xFF; 4]
}

fn requests(host: ListingId) -> [Request; 10] {
    let details = |code| Details {
        info: info(),
        slot: Some(1),
        local_addresses: vec![at("192.168.1.3:27801"), at("[fd00::1]:27801")],
        advertise: Some(at("192.0.2.9:27801")),
        code,
    };
    [
        Request::Register { details: details(None) },
        Request::List { filter: Filter::game("fair"), first: 0, last: u64::MAX },
        Request::Renew {},
        Request::Find { target: host.into() },
        Request::Register { details: details(Some(code())) },
        Request::Find { target: code().into() },
        Request::Introduce { target: host.into(), token: [1; 8] },
        Request::OpenRelay { target: host.into() },
        Request::OpenRelay { target: code().into() },
        Request::Remove {},
    ]
}

/// The hub's clear packets, its sealed requests and its relay. The server's listing must survive.
pub fn hub(input: &[u8]) -> bool {
    let (script, mut town) = (&mut Script::new(input), Town::new(vec![hub_address()]));
    let mut config = HubConfig::default();
    config.relay = Some(RelayConfig::default());
    let mut hub = Hub::new(config, key(9), town.net.rng());
    let [hub_socket, socket] = [HUB, "192.0.2.9:5000"].map(|address| town.net.bind(at(address)));
    let mut link = HubLink::new(hub_address(), key(2), town.net.rng());
    let (mut out, mut refusals, mut relayed) = (Outbox::default(), 0, 0);
    for request in requests(town.host.listing_id()).iter().cycle().take(40) {
        town.step(&mut Script::new(&[]));
        let (now, mut bytes) = (town.net.now(), request.encoded());
        link.update(now, &mut out);
        script.meddle(&mut bytes);
        if let Some(request) = Request::take(&bytes).filter(|it| it.encoded().len() < 1100) {
            link.send(&request, &mut out);
        }
        out.iter().for_each(|(to, datagram)| town.net.send(socket, to, datagram));
        out.clear();
        town.net.exchange(hub_socket, &mut Pestered(&mut hub, script));
        while let Some((from, datagram)) = town.net.receive(socket) {
            match link.receive(now, from, &datagram) {
                Some(LinkEvent::Reply(_, Reply::RelayOpened { channel, token, .. })) => {
                    let header = RelayHeader { kind: RelayKind::Data, channel, token };
                    header.send(from, b"through the relay", &mut out);
                    relayed += 1;
                }
                Some(LinkEvent::Reply(_, Reply::Refused { .. })) => refusals += 1,
                _ => {}
            }
        }
        let _ = hub.next_wake();
    }
    let is_listed = hub.listings().any(|listing| listing.key == town.host.key());
    assert!(is_listed || !town.host.is_registered(), "a stranger removed a listing");
    is_listed && relayed > 0 && refusals < 4
}

/// Bytes that are sealed as they are.
struct Raw(Vec<u8>);

impl Value for Raw {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend(self.0.iter().take(1150));
    }

    fn take(bytes: &[u8]) -> Option<Self> {
        Some(Self(bytes.to_vec()))
    }
}

/// What a hub might say to `request`, each with whether it is an answer or unasked.
fn replies(request: &Request, from: SocketAddr) -> Vec<(bool, Reply)> {
    let mut listing = Listing::new(key(0).public(), at(SERVER), info());
    listing.local_addresses = vec![at("192.168.1.2:27800")];
    let relay = Reply::RelayOpened { channel: 1, token: [2; 8], peer: at(SERVER) };
    match *request {
        Request::Register { .. } | Request::Renew {} => vec![
            (true, Reply::Registered { address: from, lease_ms: 2000 }),
            (false, Reply::Punch { guest: at("192.0.2.7:5000"), token: [1; 8] }),
            (false, relay),
        ],
        Request::List { first, last, .. } => {
            let listings = Some(listing).filter(|it| (first..=last).contains(&it.id().0));
            let next = listings.as_ref().map(|it| it.id().0 + 1);
            vec![(true, Reply::Page { first, next, listings: listings.into_iter().collect() })]
        }
        Request::Find { .. } => {
            vec![(true, Reply::Found { listing, observed: at(SERVER), relays: true })]
        }
        Request::OpenRelay { .. } => vec![(true, relay)],
        _ => vec![(true, Reply::Done {})],
    }
}

/// A hub that has the right key and answers wrongly, against a server, a browser and a player.
pub fn hub_replies(input: &[u8]) -> bool {
    let (script, mut town) = (&mut Script::new(input), Town::new(vec![hub_address()]));
    let (socket, (guest_socket, mut guest)) = (town.net.bind(at(HUB)), town.guest());
    town.browser.list(hub_address(), Filter::default());
    let (mut channels, mut rng) = (Vec::new(), town.net.rng());
    let damages_datagrams = script.below(4) == 3;
    for _ in 0..24 {
        let idle = &mut Script::new(&input[..0]);
        let pest = if damages_datagrams { &mut *script } else { idle };
        town.step(pest);
        town.net.exchange(guest_socket, &mut Pestered(&mut guest, pest));
        let _ = (guest.next_wake(), guest.join_error().map(ToString::to_string));
        while let Some((from, datagram)) = town.net.receive(socket) {
            if let Some(HubPacket::Hello { nonce, noise, .. }) = Value::take(&datagram) {
                let number = channels.len() as u32;
                let (channel, noise) = Channel::accept(&key(9), &noise, number, &mut rng).unwrap();
                channels.push(channel);
                town.net.send(socket, from, &HubPacket::Welcome { nonce, noise }.encoded());
            } else if let Some(number) = Channel::number_of(&datagram)
                && let Some(channel) = channels.get_mut(number as usize)
                && let Some(Opened { counter, message: Some(request), .. }) =
                    channel.open(&datagram)
            {
                for (is_answer, reply) in replies(&request, udp_source(from).unwrap()) {
                    let mut bytes = reply.encoded();
                    script.meddle(&mut bytes);
                    let sealed = channel.seal(if is_answer { counter } else { 0 }, &Raw(bytes));
                    town.net.send(socket, from, &sealed);
                }
            }
        }
    }
    town.successes == 1 && town.host.is_registered() && guest.is_connected()
}
