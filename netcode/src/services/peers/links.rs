//! The direct sessions of one client. Of each pair, the lower key dials and the higher punches.

use super::messages::{MAX_LOCAL_ADDRESSES, Token};
use crate::base::{
    ConnectionId, HolePuncher, MAX_DATAGRAM_BYTES, Node, Outbox, PeerAddr, PublicKey, RetryTimer,
    Rng, Route, Time,
};
use crate::session::{
    Compatibility, Dialer, DisconnectReason, Listener, ListenerConfig, ListenerEvent, RouteOutcome,
    SecretKey, Session, SessionConfig,
};
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

/// What a link adds to the first byte of its datagrams, to share the game's socket.
const PEER_OFFSET: u8 = 0x80;
/// Then the pair's token. It opens the sender's router, and shows the port that the router chose.
const PUNCH: u8 = 0xCF;
/// Each link takes 2 MB. Peers beyond this many are reached through the server.
const MAX_LINKS: usize = 32;
/// Short, because messages are lost until a dead link is given up for the server.
const LINK_TIMEOUT: Duration = Duration::from_secs(3);
const REDIAL_INTERVAL: Duration = Duration::from_secs(15);
const FIRST_PUNCH_INTERVAL: Duration = Duration::from_millis(100);
/// Short enough to keep a router's mapping open for the next dial.
const LAST_PUNCH_INTERVAL: Duration = Duration::from_secs(5);

enum LinkEnd {
    Dials { dialer: Option<Box<Dialer>>, redial: RetryTimer, punched_from: Option<PeerAddr> },
    Listens { connection: Option<ConnectionId>, puncher: HolePuncher },
}

struct PeerLink {
    addresses: Vec<SocketAddr>,
    token: Token,
    end: LinkEnd,
}

pub(super) struct Links {
    compatibility: Compatibility,
    config: SessionConfig,
    listener: Listener,
    links: BTreeMap<PublicKey, PeerLink>,
    /// A join can come before the introduction that it needs.
    early_joins: BTreeMap<PublicKey, ConnectionId>,
    now: Time,
    queued: Outbox,
    rng: Rng,
}

impl Links {
    pub fn new(key: SecretKey, server: PublicKey, mut rng: Rng) -> Self {
        let compatibility = Compatibility {
            game: "fragwire peers".into(),
            version: "1".into(),
            schema_hash: server.0,
        };
        let config = SessionConfig { timeout: LINK_TIMEOUT, ..SessionConfig::default() };
        let listening = ListenerConfig {
            session: config.clone(),
            max_sessions: 2 * MAX_LINKS,
            answer_timeout: LINK_TIMEOUT,
            ..ListenerConfig::default()
        };
        Self {
            listener: Listener::new(key, compatibility.clone(), listening, rng.fork()),
            compatibility,
            config,
            links: BTreeMap::new(),
            early_joins: BTreeMap::new(),
            now: Time::ZERO,
            queued: Outbox::default(),
            rng,
        }
    }

    /// Starts to link to `peer`, in place of any earlier link.
    pub fn add(&mut self, peer: PublicKey, mut addresses: Vec<SocketAddr>, token: Token) {
        self.remove(peer);
        addresses.truncate(MAX_LOCAL_ADDRESSES + 1);
        if self.links.len() < MAX_LINKS && !addresses.is_empty() {
            let end = if self.listener.secret_key().public() < peer {
                LinkEnd::Dials { dialer: None, redial: RetryTimer::default(), punched_from: None }
            } else {
                let probe = [&[PUNCH][..], &token].concat();
                let mut puncher =
                    HolePuncher::new(probe, FIRST_PUNCH_INTERVAL..=LAST_PUNCH_INTERVAL);
                puncher.pending.extend(addresses.iter().copied().map(PeerAddr::Udp));
                LinkEnd::Listens { connection: None, puncher }
            };
            self.links.insert(peer, PeerLink { addresses, token, end });
        }
    }

    pub fn remove(&mut self, peer: PublicKey) {
        match self.links.remove(&peer).map(|link| link.end) {
            Some(LinkEnd::Dials { dialer: Some(mut dialer), .. }) => {
                dialer.close(self.now);
                dialer.update(self.now, &mut self.queued);
            }
            Some(LinkEnd::Listens { connection: Some(connection), .. }) => {
                self.listener.close(self.now, connection, DisconnectReason::Left);
            }
            _ => {}
        }
    }

    /// The open session with `peer`, if there is one.
    pub fn session(&mut self, peer: PublicKey) -> Option<&mut Session> {
        let session = match &mut self.links.get_mut(&peer)?.end {
            LinkEnd::Dials { dialer, .. } => dialer.as_mut()?.session_mut(),
            LinkEnd::Listens { connection, .. } => self.listener.session_mut((*connection)?),
        };
        session.filter(|session| session.is_open())
    }

    fn answer_joins(&mut self) {
        while let Some(event) = self.listener.poll_event() {
            match event {
                ListenerEvent::Join { connection, key, .. } => {
                    _ = self.early_joins.insert(key, connection)
                }
                ListenerEvent::Closed { connection, .. } => {
                    self.early_joins.retain(|_, waiting| *waiting != connection);
                }
                ListenerEvent::Moved { .. } => {}
            }
        }
        self.early_joins.retain(|key, &mut joining| {
            let Some(PeerLink { end: LinkEnd::Listens { connection, .. }, .. }) =
                self.links.get_mut(key)
            else {
                return true;
            };
            if let Some(old) = connection.replace(joining) {
                self.listener.close(self.now, old, DisconnectReason::Replaced);
            }
            self.listener.accept(self.now, joining, &[]);
            false
        });
    }

    fn take_punch(&mut self, from: Route, token: &[u8]) {
        let punched = self.links.values_mut().find(|link| link.token == token);
        let Some(PeerLink { end: LinkEnd::Dials { dialer, redial, punched_from }, .. }) = punched
        else {
            return;
        };
        *punched_from = Some(from.peer);
        match dialer {
            Some(dialer) => dialer.add_route(from.peer.into()),
            // A punch that arrives shows that the way is open, so waiting gains nothing.
            None => redial.due = redial.due.min(self.now + FIRST_PUNCH_INTERVAL),
        }
    }

    fn dialer_at(links: &mut BTreeMap<PublicKey, PeerLink>, from: Route) -> Option<&mut Dialer> {
        let dials = |dialer: &Dialer| {
            let mut routes = dialer.route_outcomes();
            routes.any(|(route, outcome)| {
                route.peer == from.peer && *outcome != RouteOutcome::Overtaken
            })
        };
        links.values_mut().find_map(|link| match &mut link.end {
            LinkEnd::Dials { dialer: Some(dialer), .. } if dials(dialer) => Some(&mut **dialer),
            _ => None,
        })
    }

    fn flush(&mut self, out: &mut Outbox) {
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        for (to, datagram) in self.queued.iter() {
            out.push(to, toggled(datagram, &mut buffer));
        }
        self.queued.clear();
    }
}

/// Turns a session's datagram into a link's, or back.
fn toggled<'a>(datagram: &[u8], buffer: &'a mut [u8; MAX_DATAGRAM_BYTES]) -> &'a [u8] {
    buffer[..datagram.len()].copy_from_slice(datagram);
    buffer[0] ^= PEER_OFFSET;
    &buffer[..datagram.len()]
}

impl Node for Links {
    /// Takes only datagrams of the kind `Peer`.
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        if let [PUNCH, token @ ..] = datagram {
            return self.take_punch(from, token);
        }
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        let datagram = toggled(datagram, &mut buffer);
        match Self::dialer_at(&mut self.links, from) {
            Some(dialer) => _ = dialer.receive(now, from, datagram, &mut self.queued),
            None => _ = self.listener.receive(now, from, datagram, &mut self.queued),
        }
        self.flush(out);
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        self.now = now;
        self.answer_joins();
        self.listener.update(now, &mut self.queued);
        for (&peer, PeerLink { addresses, end, .. }) in &mut self.links {
            match end {
                LinkEnd::Dials { dialer, redial, punched_from } => {
                    if dialer.is_none() && redial.fire(now, REDIAL_INTERVAL) {
                        let (key, ours) =
                            (self.listener.secret_key().clone(), self.compatibility.clone());
                        let (config, rng) = (self.config.clone(), self.rng.fork());
                        let mut new = Dialer::new(key, ours, Some(peer), Vec::new(), config, rng);
                        addresses.iter().for_each(|&address| new.add_route(address.into()));
                        punched_from.iter().for_each(|&peer| new.add_route(peer.into()));
                        *dialer = Some(Box::new(new));
                    }
                    dialer.take_if(|dialer| {
                        dialer.update(now, &mut self.queued);
                        dialer.is_closed()
                    });
                }
                LinkEnd::Listens { connection, puncher } => {
                    connection.take_if(|connection| self.listener.session(*connection).is_none());
                    if connection.is_none() {
                        puncher.update(now, |peer, punch| out.push(peer, punch));
                    }
                }
            }
        }
        self.flush(out);
    }

    fn next_wake(&self) -> Option<Time> {
        let wakes = self.links.values().filter_map(|link| match &link.end {
            LinkEnd::Dials { dialer: Some(dialer), .. } => dialer.next_wake(),
            LinkEnd::Dials { redial, .. } => Some(redial.due),
            LinkEnd::Listens { connection, puncher } => {
                connection.is_none().then_some(puncher.timer.due)
            }
        });
        wakes.chain(self.listener.next_wake()).min()
    }
}
