//! A client's side: reaches each other client directly or through the server.

use super::demultiplexer::Demultiplexer;
use super::links::Links;
use super::messages::{
    Introduction, LANE, MAX_LOCAL_ADDRESSES, MAX_PEER_MESSAGE_BYTES, ToClient, ToServer,
};
use crate::base::{Node, PlayerId, PublicKey, Rng};
use crate::client::Client;
use crate::session::{SendError, Session};
use crate::sync::Game;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::net::SocketAddr;

/// As many clients as a server can have.
const MAX_PEERS: usize = 4096;
/// Beyond this many unpolled events messages are dropped, and beyond twice as many, all events.
const MAX_EVENTS: usize = 4096;
/// Messages that may wait for the next `update`, to go through the server.
const MAX_UNFORWARDED: usize = 256;

/// How messages reach a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PeerPath {
    /// Through the server, which can read them.
    ThroughServer,
    /// On a link that only the two can read.
    Direct,
}

/// Another client of the same server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerInfo {
    /// Its identity.
    pub key: PublicKey,
    /// Its players; none for an observer.
    pub players: Vec<PlayerId>,
    /// How messages reach it now.
    pub path: PeerPath,
}

/// What a [`Mesh`] tells the game.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PeerEvent {
    /// A peer can be sent to, at first through the server.
    #[non_exhaustive]
    Joined {
        /// Who.
        peer: PublicKey,
    },
    /// A link has opened or broken.
    #[non_exhaustive]
    PathChanged {
        /// Who.
        peer: PublicKey,
        /// The path from now on.
        path: PeerPath,
    },
    /// A peer has left the server, or this client has.
    #[non_exhaustive]
    Left {
        /// Who.
        peer: PublicKey,
    },
    /// A peer has sent something.
    #[non_exhaustive]
    Message {
        /// Who.
        from: PublicKey,
        /// What.
        bytes: Vec<u8>,
    },
}

/// A client's links to the other clients, for one connection.
///
/// Messages arrive at most once, in any order. What must arrive goes through the server's calls.
pub struct Mesh {
    local_addresses: Vec<SocketAddr>,
    /// Made once the client is in.
    links: Option<Links>,
    peers: BTreeMap<PublicKey, PeerInfo>,
    unforwarded: Vec<(PublicKey, Vec<u8>)>,
    events: VecDeque<PeerEvent>,
    rng: Rng,
}

impl Mesh {
    /// `local_addresses` are those of the client's socket, as `io::local_addresses` gives them.
    /// They let two players behind one router find each other.
    pub fn new(local_addresses: &[SocketAddr], rng: Rng) -> Self {
        let kept = local_addresses.len().min(4 * MAX_LOCAL_ADDRESSES);
        Self {
            local_addresses: local_addresses[..kept].to_vec(),
            links: None,
            peers: BTreeMap::new(),
            unforwarded: Vec::new(),
            events: VecDeque::new(),
            rng,
        }
    }

    /// The node to drive in place of `node`, the client, so that links use the same socket.
    #[must_use = "the node does nothing until it is driven"]
    pub fn beside<'a, N: Node + ?Sized>(&'a mut self, node: &'a mut N) -> impl Node + use<'a, N> {
        Demultiplexer { links: self.links.as_mut(), node }
    }

    /// The other clients that run a mesh.
    pub fn peers(&self) -> impl Iterator<Item = &PeerInfo> {
        self.peers.values()
    }

    /// The next event.
    pub fn poll_event(&mut self) -> Option<PeerEvent> {
        self.events.pop_front()
    }

    /// Queues a message for one peer, by the best path that there is.
    pub fn send(&mut self, to: PublicKey, bytes: &[u8]) -> Result<(), SendError> {
        if bytes.len() > MAX_PEER_MESSAGE_BYTES {
            Err(SendError::TooLarge { bytes: bytes.len(), limit: MAX_PEER_MESSAGE_BYTES })
        } else if let Some(session) = self.links.as_mut().and_then(|links| links.session(to)) {
            session.send_unreliable(LANE, bytes)
        } else if !self.peers.contains_key(&to) {
            Err(SendError::NotConnected)
        } else if self.unforwarded.len() >= MAX_UNFORWARDED {
            Err(SendError::QueueFull)
        } else {
            self.unforwarded.push((to, bytes.to_vec()));
            Ok(())
        }
    }

    /// Queues a message for every peer. An error for one does not keep it from the others.
    pub fn send_to_all(&mut self, bytes: &[u8]) -> Result<(), SendError> {
        let mut result = Ok(());
        for peer in Vec::from_iter(self.peers.keys().copied()) {
            result = result.and(self.send(peer, bytes));
        }
        result
    }

    /// Talks with the server and reads the links. Call it in each frame, connected or not.
    pub fn update<G: Game>(&mut self, client: &mut Client<G>) {
        let dialer = client.dialer_mut();
        let key = self.links.is_none().then(|| dialer.secret_key().clone());
        let Some(session) = dialer.session_mut().filter(|session| session.is_open()) else {
            while let Some(&peer) = self.peers.keys().next() {
                self.forget(peer);
            }
            return;
        };
        if let Some(key) = key {
            let join = ToServer::Join { local_addresses: self.local_addresses.clone() };
            let joined = session.send_value(LANE, &join).is_ok();
            self.links = joined.then(|| Links::new(key, session.key(), self.rng.fork()));
        }
        for (to, bytes) in self.unforwarded.drain(..) {
            session.send_expendable(LANE, &ToServer::Forward { to, bytes: &bytes });
        }
        self.read_server(session);
        self.read_links();
    }

    fn read_server(&mut self, session: &mut Session) {
        while let Some(message) = session.receive(LANE) {
            match postcard::from_bytes(&message) {
                Ok(ToClient::Introduce(peer)) if self.peers.len() < MAX_PEERS => self.meet(peer),
                Ok(ToClient::Left(peer)) => self.forget(peer),
                Ok(ToClient::Forwarded { from, .. }) if !self.peers.contains_key(&from) => {}
                Ok(ToClient::Forwarded { from, bytes }) => {
                    report(&mut self.events, PeerEvent::Message { from, bytes: bytes.to_vec() });
                }
                _ => session.report_malformed(),
            }
        }
    }

    fn read_links(&mut self) {
        let Some(links) = &mut self.links else { return };
        for (&peer, info) in &mut self.peers {
            let is_direct = links.session(peer).is_some();
            let path = if is_direct { PeerPath::Direct } else { PeerPath::ThroughServer };
            if std::mem::replace(&mut info.path, path) != path {
                report(&mut self.events, PeerEvent::PathChanged { peer, path });
            }
            while let Some(bytes) = links.session(peer).and_then(|session| session.receive(LANE)) {
                report(&mut self.events, PeerEvent::Message { from: peer, bytes });
            }
        }
    }

    fn meet(&mut self, Introduction { key, mut players, addresses, token }: Introduction) {
        players.truncate(crate::calls::MAX_LOCAL_PLAYERS);
        players.shrink_to_fit();
        if let Some(known) = self.peers.get_mut(&key) {
            known.players = players;
        } else {
            self.peers.insert(key, PeerInfo { key, players, path: PeerPath::ThroughServer });
            report(&mut self.events, PeerEvent::Joined { peer: key });
        }
        if let Some(links) = &mut self.links {
            links.add(key, addresses, token);
        }
    }

    fn forget(&mut self, peer: PublicKey) {
        if let Some((_, links)) = self.peers.remove(&peer).zip(self.links.as_mut()) {
            links.remove(peer);
            report(&mut self.events, PeerEvent::Left { peer });
        }
    }
}

fn report(events: &mut VecDeque<PeerEvent>, event: PeerEvent) {
    let room = match &event {
        PeerEvent::Message { bytes, .. } if bytes.len() > MAX_PEER_MESSAGE_BYTES => 0,
        PeerEvent::Message { .. } => MAX_EVENTS,
        _ => 2 * MAX_EVENTS,
    };
    if events.len() < room {
        events.push_back(event);
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mesh").field("peers", &self.peers).finish_non_exhaustive()
    }
}
