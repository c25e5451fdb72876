//! Listeners and dialers on a simulated network. The services' tests use the same rig.

mod bulk;
mod closing;
mod hostile;
mod joining;
mod lifetime;
mod messages;

use super::*;
use crate::base::{ConnectionId, Node, Outbox, PublicKey, Route, Time};
use crate::sim::{Link, Network, Socket};
use std::net::SocketAddr;
use std::time::Duration;

const CALLS: Lane = Lane::library(0);
const ADMIN: Lane = Lane::library(2);
const PEERS: Lane = Lane::library(3);

pub const STEP: Duration = Duration::from_millis(8);
const HELLO: &[u8] = b"name: Ada, join code: swordfish";
const WELCOME: &[u8] = b"welcome to the arena";

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn address(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

fn compatibility() -> Compatibility {
    Compatibility { game: "arena".into(), version: "1.0".into(), schema_hash: [7; 32] }
}

/// One end, with all that it has been told.
pub struct End<T, Event> {
    pub inner: T,
    pub socket: Socket,
    pub events: Vec<Event>,
    pub payloads: Vec<Vec<u8>>,
    pub frozen: bool,
    /// The size of the payload that it tries to send every other step.
    pub streams: Option<usize>,
    payload_due: bool,
    answers: bool,
}

impl<T, Event> End<T, Event> {
    fn new(inner: T, socket: Socket) -> Self {
        let (events, payloads) = (Vec::new(), Vec::new());
        Self {
            inner,
            socket,
            events,
            payloads,
            frozen: false,
            streams: None,
            payload_due: false,
            answers: true,
        }
    }
}

fn stream(session: &mut Session, now: Time, bytes: usize, out: &mut Outbox) {
    if session.allowance(now) >= bytes {
        session.send_payload(now, &[0xAB; MIN_PAYLOAD_BYTES][..bytes], out);
    }
}

impl Node for End<Listener, ListenerEvent> {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        let payload = self.inner.receive(now, from, datagram, out);
        self.payloads.extend(payload.map(|(_, payload)| payload.bytes.to_vec()));
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        while let Some(event) = self.inner.poll_event() {
            if let (ListenerEvent::Join { connection, .. }, true) = (&event, self.answers) {
                self.inner.accept(now, *connection, WELCOME);
            }
            self.events.push(event);
        }
        if let (true, Some(bytes)) = (std::mem::take(&mut self.payload_due), self.streams) {
            self.inner.open_sessions().for_each(|(_, session)| stream(session, now, bytes, out));
        }
        self.inner.update(now, out);
        assert!(self.next_wake().is_none_or(|wake| wake > now), "a driver would spin");
    }

    fn next_wake(&self) -> Option<Time> {
        self.inner.next_wake()
    }
}

impl Node for End<Dialer, DialerEvent> {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        let payload = self.inner.receive(now, from, datagram, out);
        self.payloads.extend(payload.map(|payload| payload.bytes.to_vec()));
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        let due = std::mem::take(&mut self.payload_due);
        if let (true, Some(bytes), Some(session)) = (due, self.streams, self.inner.session_mut()) {
            stream(session, now, bytes, out);
        }
        self.inner.update(now, out);
        self.events.extend(std::iter::from_fn(|| self.inner.poll_event()));
        assert!(self.next_wake().is_none_or(|wake| wake > now), "a driver would spin");
    }

    fn next_wake(&self) -> Option<Time> {
        self.inner.next_wake()
    }
}

pub struct Rig {
    pub net: Network,
    pub server: End<Listener, ListenerEvent>,
    pub clients: Vec<End<Dialer, DialerEvent>>,
    config: SessionConfig,
    steps: u64,
}

impl Rig {
    pub fn new(seed: u64) -> Self {
        Self::with(seed, ListenerConfig::default())
    }

    fn with(seed: u64, config: ListenerConfig) -> Self {
        let mut net = Network::new(seed);
        let socket = net.bind(address("10.0.0.1:27800"));
        let key = SecretKey::generate(&mut net.rng());
        let listener = Listener::new(key, compatibility(), config.clone(), net.rng());
        let server = End::new(listener, socket);
        Self { net, server, clients: Vec::new(), config: config.session, steps: 0 }
    }

    /// A server with one client that has joined over `link`.
    pub fn joined(seed: u64, link: Link) -> Self {
        let mut rig = Self::new(seed);
        rig.join(link);
        rig
    }

    pub fn join(&mut self, link: Link) -> usize {
        let client = self.dial(link);
        self.run_until(ms(8000), |rig| rig.is_in(client));
        client
    }

    fn dial(&mut self, link: Link) -> usize {
        let key = SecretKey::generate(&mut self.net.rng());
        self.dial_as(key, compatibility(), None, link)
    }

    fn dial_as(
        &mut self,
        key: SecretKey,
        ours: Compatibility,
        expected: Option<PublicKey>,
        link: Link,
    ) -> usize {
        let socket = self.net.bind(([10, 0, 0, 2], 5000 + self.clients.len() as u16).into());
        self.net.set_link(socket, link);
        let (config, rng) = (self.config.clone(), self.net.rng());
        let mut dialer = Dialer::new(key, ours, expected, HELLO.to_vec(), config, rng);
        dialer.add_route(self.net.address(self.server.socket).into());
        self.clients.push(End::new(dialer, socket));
        self.clients.len() - 1
    }

    pub fn stream_both_ways(&mut self, bytes: usize) {
        self.server.streams = Some(bytes);
        self.clients.iter_mut().for_each(|client| client.streams = Some(bytes));
    }

    pub fn step(&mut self) {
        self.net.advance(STEP);
        self.steps += 1;
        self.server.payload_due = self.steps.is_multiple_of(2);
        for client in self.clients.iter_mut().filter(|client| !client.frozen) {
            client.payload_due = self.server.payload_due;
            self.net.exchange(client.socket, client);
        }
        if !self.server.frozen {
            self.net.exchange(self.server.socket, &mut self.server);
        }
    }

    pub fn run(&mut self, span: Duration) {
        (0..span.as_millis() / STEP.as_millis()).for_each(|_| self.step());
    }

    /// Returns how long it took, and fails the test if that is longer than `limit`.
    #[track_caller]
    pub fn run_until(
        &mut self,
        limit: Duration,
        mut done: impl FnMut(&mut Self) -> bool,
    ) -> Duration {
        let start = self.net.now();
        while !done(self) {
            assert!(self.net.now().since(start) < limit, "not done within {limit:?}");
            self.step();
        }
        self.net.now().since(start)
    }

    fn is_in(&self, client: usize) -> bool {
        self.clients[client].inner.session().is_some_and(Session::is_open)
    }

    fn ending(&self, client: usize) -> Option<DisconnectReason> {
        match self.clients[client].events.last() {
            Some(DialerEvent::Closed { reason }) => Some(reason.clone()),
            _ => None,
        }
    }

    fn server_endings(&self) -> Vec<DisconnectReason> {
        let reasons = self.server.events.iter().filter_map(|event| match event {
            ListenerEvent::Closed { reason, .. } => Some(reason.clone()),
            _ => None,
        });
        reasons.collect()
    }

    fn joins(&self) -> usize {
        self.server.events.iter().filter(|e| matches!(e, ListenerEvent::Join { .. })).count()
    }

    fn connection(&self) -> ConnectionId {
        self.server.inner.connections().next().unwrap()
    }

    fn kick(&mut self) -> DisconnectReason {
        let reason = DisconnectReason::Kicked("camping".into());
        self.server.inner.close(self.net.now(), self.connection(), reason.clone());
        reason
    }

    /// The server's side of its oldest session.
    pub fn near(&mut self) -> &mut Session {
        self.server.inner.session_mut(self.connection()).unwrap()
    }

    /// The first client's side.
    pub fn far(&mut self) -> &mut Session {
        self.clients[0].inner.session_mut().unwrap()
    }
}

fn drain(session: &mut Session, into: &mut Vec<Vec<u8>>) -> usize {
    into.extend(std::iter::from_fn(|| session.receive(CALLS)));
    into.len()
}

/// A message that no other `number` shares.
fn numbered(number: usize, bytes: usize) -> Vec<u8> {
    (0..bytes).map(|i| (number >> (i % 3 * 8)) as u8 ^ (i / 3 % 251) as u8).collect()
}
