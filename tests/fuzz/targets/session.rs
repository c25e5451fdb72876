//! A listener and a dialer, with nothing above them.

use super::script::Script;
use fragwire::internals::session::tamper::Part;
use fragwire::internals::session::*;
use fragwire::{ConnectionId, Outbox, Rng, Route, Time};
use sha2::{Digest, Sha256};
use std::net::SocketAddr;
use std::time::Duration;

const CONNECTION: ConnectionId = ConnectionId(1);
const MESSAGE_SIZES: [usize; 8] = [0, 1, 30, 700, 5, 3000, 90, 12];
const BULK_BYTES: usize = 9000;

fn route(port: u16) -> Route {
    SocketAddr::from(([10, 0, 0, 1], port)).into()
}

struct Pair {
    now: Time,
    listener: Listener,
    dialer: Dialer,
    client_port: u16,
    to_client: Outbox,
    to_server: Outbox,
}

impl Pair {
    fn new(server_game: String, session: SessionConfig) -> Self {
        let of = |game| Compatibility { game, version: "1".into(), schema_hash: [7; 32] };
        let config = ListenerConfig { session: session.clone(), ..ListenerConfig::default() };
        let [server_key, key] = [1, 2].map(|byte| SecretKey::from_bytes([byte; 32]));
        let listener = Listener::new(server_key, of(server_game), config, Rng::seeded(1));
        let mut dialer =
            Dialer::new(key, of("fair".into()), None, b"hello".to_vec(), session, Rng::seeded(2));
        dialer.add_route(route(1));
        let (to_client, to_server) = Default::default();
        Self { now: Time::ZERO, listener, dialer, client_port: 2, to_client, to_server }
    }

    /// `carry` is given each datagram and its sender's session, and gives what arrives.
    fn exchange(
        &mut self,
        span: Duration,
        mut carry: impl FnMut(&[u8], Option<&mut Session>) -> Vec<Vec<u8>>,
    ) {
        self.now += span;
        self.dialer.update(self.now, &mut self.to_server);
        for (_, sent) in std::mem::take(&mut self.to_server).iter() {
            for datagram in carry(sent, self.dialer.session_mut()) {
                let (from, before) = (route(self.client_port), self.to_client.len());
                let held = self.listener.held();
                self.listener.receive(self.now, from, &datagram, &mut self.to_client);
                let answered: usize = self.to_client.iter().skip(before).map(|d| d.1.len()).sum();
                let is_proven = held > 0 || self.listener.held() > 0;
                assert!(is_proven || answered <= datagram.len(), "an unproven address gained");
            }
        }
        while let Some(event) = self.listener.poll_event() {
            if let ListenerEvent::Join { connection, hello, .. } = event {
                assert_eq!(hello, b"hello");
                self.listener.accept(self.now, connection, b"welcome");
            }
        }
        self.listener.update(self.now, &mut self.to_client);
        for (_, sent) in std::mem::take(&mut self.to_client).iter() {
            for datagram in carry(sent, self.listener.session_mut(CONNECTION)) {
                self.dialer.receive(self.now, route(1), &datagram, &mut self.to_server);
            }
        }
        while let Some(event) = self.dialer.poll_event() {
            if let DialerEvent::Closed { reason } = event {
                assert!(!reason.to_string().contains('\x1b'), "{reason:?} steers a terminal");
            }
        }
        let _ = (self.listener.next_wake(), self.dialer.next_wake());
    }
}

/// The handshake's packets in both directions, with their checksums mended.
pub fn handshake(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let mut game = b"fair".to_vec();
    if script.below(8) == 7 {
        script.edit(&mut game);
    }
    let mut pair = Pair::new(String::from_utf8_lossy(&game).into(), SessionConfig::default());
    for _ in 0..24 {
        pair.exchange(Duration::from_millis(210), |sent, _| {
            // Damaged copies go first, so that the true packet still moves the handshake on.
            let mut arriving = Vec::new();
            while arriving.len() < 16 && script.strikes() {
                let mut body = sent[..sent.len() - 4].to_vec();
                script.edit(&mut body);
                body.extend_from_slice(&Sha256::digest(&body)[..4]);
                arriving.push(body);
            }
            if arriving.is_empty() || script.below(4) > 0 {
                arriving.push(sent.to_vec());
            }
            arriving
        });
        if pair.dialer.session().is_some() || pair.dialer.is_closed() {
            break;
        }
    }
    pair.dialer.session().is_some() && pair.listener.rejections().total() == 0
}

/// Every frame behind the encryption, in both directions.
pub fn frames(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let parts: [&[_]; 4] =
        [&[Part::Frames], &[Part::Bulk], &[Part::Unreliable, Part::Close], &[Part::Frames]];
    let parts = script.pick(&parts);
    converse(script, parts)
}

/// laminar's frames and the messages in them. With none damaged, only lost or repeated, what
/// arrives must be what was sent.
pub fn reliable(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let parts: [&[_]; 3] = [&[Part::Reliable], &[Part::Reliable], &[]];
    let parts = script.pick(&parts);
    converse(script, parts)
}

/// What one side has sent and received.
#[derive(Default)]
struct Talker {
    sent: usize,
    received: Vec<Vec<u8>>,
    bulk: Vec<u8>,
}

fn message(number: usize) -> Vec<u8> {
    vec![number as u8; MESSAGE_SIZES[number % MESSAGE_SIZES.len()]]
}

impl Talker {
    const MESSAGES: usize = 24;

    fn talk(&mut self, now: Time, session: &mut Session, out: &mut Outbox) {
        if self.sent == 0 {
            session.expect_bulk(Some(1));
        } else if self.sent == 2 {
            session.send_bulk(1, vec![9; BULK_BYTES].into(), 0);
        }
        if self.sent < Self::MESSAGES {
            let _ = session.send(Lane::library(0), &message(self.sent));
            let _ = session.send(Lane::background(0), &[self.sent as u8]);
            let _ = session.send_unreliable(Lane::library(3), b"news");
            self.sent += 1;
        }
        session.send_payload(now, b"payload", out);
        self.received.extend(std::iter::from_fn(|| session.receive(Lane::library(0))));
        session.read_bulk(&mut self.bulk);
        let _ = session.stats();
    }

    fn heard_only_truth(&self) -> bool {
        self.received.iter().enumerate().all(|(number, bytes)| *bytes == message(number))
    }

    fn heard_all(&self) -> bool {
        self.received.len() == Self::MESSAGES && self.bulk == [9; BULK_BYTES]
    }
}

fn converse(script: &mut Script, parts: &[Part]) -> bool {
    const ROUNDS: usize = 48;

    let mut config = SessionConfig::default();
    config.key_rotation = Duration::from_millis(500);
    config.first_packet_number = script.pick(&[0, 0xFFF0, 0xFFFF_FFF0, u64::MAX]);
    let step = Duration::from_millis(script.pick(&[30, 30, 2, 400]));
    config.compact_channel = script.pick(&[false, true]);
    let (mut pair, mut held_back) = (Pair::new("fair".into(), config), Vec::new());
    let mut talkers = [Talker::default(), Talker::default()];
    for round in 0..ROUNDS {
        if let Some(session) = pair.dialer.session_mut() {
            talkers[0].talk(pair.now, session, &mut pair.to_server);
        }
        if let Some(session) = pair.listener.session_mut(CONNECTION).filter(|s| s.is_open()) {
            talkers[1].talk(pair.now, session, &mut pair.to_client);
        }
        pair.client_port += u16::from(round == ROUNDS / 2);
        if round == ROUNDS - 2 {
            pair.dialer.close_with(pair.now, DisconnectReason::Kicked("so long".into()));
        }
        pair.exchange(step, |sent, session| {
            let Some(session) = session else { return vec![sent.to_vec()] };
            let mut change = |part, bytes: &mut Vec<u8>| {
                let _ = parts.contains(&part) && script.meddle(bytes);
            };
            let datagram = session.forge(sent, &mut change).unwrap_or_else(|| sent.to_vec());
            match (parts.is_empty() && script.strikes()).then(|| script.below(4)) {
                None => vec![datagram],
                Some(0) => Vec::new(),
                Some(1) => vec![datagram, sent.to_vec()],
                Some(2) => vec![std::mem::replace(&mut held_back, datagram)],
                Some(_) => vec![datagram, held_back.clone()],
            }
        });
    }
    let is_true = talkers.iter().all(Talker::heard_only_truth);
    assert!(is_true || !parts.is_empty(), "loss and copies alone changed the messages");
    is_true && talkers.iter().all(Talker::heard_all)
}
