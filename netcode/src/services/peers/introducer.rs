//! Introduces clients to each other.

use super::messages::{
    Introduction, LANE, MAX_LOCAL_ADDRESSES, MAX_PEER_MESSAGE_BYTES, ToClient, ToServer, Token,
};
use crate::base::{
    ConnectionId, PeerAddr, PlayerId, PublicKey, RateLimiter, RetryTimer, Rng, Time,
};
use crate::server::Server;
use crate::session::{Listener, MacKey};
use crate::sync::Game;
use std::collections::BTreeMap;
use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

const DEFAULT_BYTES_PER_SECOND: u32 = 128_000;
/// What forwarding a message costs beyond its bytes: a key and a packet's headers.
const FORWARD_OVERHEAD: usize = 80;
const FORWARD_BURST_SECONDS: f64 = 0.25;
/// A client that keeps moving or rejoining is introduced again no more often than this.
const INTRODUCTION_INTERVAL: Duration = Duration::from_millis(250);

struct Member {
    connection: ConnectionId,
    players: Vec<PlayerId>,
    address: PeerAddr,
    local_addresses: Vec<SocketAddr>,
    /// Changes when it joins or moves.
    edition: u64,
    /// The peers that it has been told of, each with the newer edition of the pair at that time.
    told: BTreeMap<PublicKey, u64>,
    forwarding: RateLimiter,
}

/// The server's side of peer links: it introduces clients, and forwards for those with no link.
pub struct Introducer {
    members: BTreeMap<PublicKey, Member>,
    edition: u64,
    /// The newest edition that every member has been told of.
    told_edition: u64,
    introductions: RetryTimer,
    tokens: MacKey,
    bytes_per_second: u32,
    connections: Vec<ConnectionId>,
}

impl Introducer {
    /// Turns peer links on.
    pub fn new(mut rng: Rng) -> Self {
        Self {
            members: BTreeMap::new(),
            edition: 0,
            told_edition: 0,
            introductions: RetryTimer::default(),
            tokens: MacKey::new(&rng.bytes::<32>()),
            bytes_per_second: DEFAULT_BYTES_PER_SECOND,
            connections: Vec::new(),
        }
    }

    /// Limits what is forwarded for each sender; the rest is dropped. Default: 128 kB a second.
    pub fn set_forwarding_rate(&mut self, bytes_per_second: u32) {
        self.bytes_per_second = bytes_per_second;
    }

    /// Introduces and forwards. Call it each time round the server's loop.
    pub fn update<G: Game>(&mut self, server: &mut Server<G>) {
        self.members.retain(|_, member| {
            let address = server.connection(member.connection).map(|info| info.address);
            if address != Some(member.address) {
                self.edition += 1;
                (member.address, member.edition) =
                    (address.unwrap_or(member.address), self.edition);
            }
            address.is_some()
        });
        let mut connections = std::mem::take(&mut self.connections);
        connections.extend(server.connections());
        connections.drain(..).for_each(|connection| self.read(server, connection));
        self.connections = connections;
        if self.told_edition != self.edition
            && self.introductions.fire(server.now(), INTRODUCTION_INTERVAL)
            && self.introduce(server.sessions_mut())
        {
            self.told_edition = self.edition;
        }
    }

    fn read<G: Game>(&mut self, server: &mut Server<G>, connection: ConnectionId) {
        while let Some(session) = server.sessions_mut().session_mut(connection)
            && let Some(message) = session.receive(LANE)
        {
            let from = session.key();
            match postcard::from_bytes(&message) {
                Ok(ToServer::Forward { to, bytes }) if bytes.len() <= MAX_PEER_MESSAGE_BYTES => {
                    self.forward(server.now(), server.sessions_mut(), from, to, bytes);
                }
                Ok(ToServer::Join { mut local_addresses }) if !self.members.contains_key(&from) => {
                    let Some(info) = server.connection(connection) else { return };
                    // Nothing proves these, so they must not be able to name a public host.
                    local_addresses.retain(|address| is_private(address.ip()));
                    local_addresses.truncate(MAX_LOCAL_ADDRESSES);
                    self.edition += 1;
                    let member = Member {
                        connection,
                        players: info.players.to_vec(),
                        address: info.address,
                        local_addresses,
                        edition: self.edition,
                        told: BTreeMap::new(),
                        forwarding: RateLimiter::default(),
                    };
                    self.members.insert(from, member);
                }
                _ => session.report_malformed(),
            }
        }
    }

    fn forward(
        &mut self,
        now: Time,
        listener: &mut Listener,
        from: PublicKey,
        to: PublicKey,
        bytes: &[u8],
    ) {
        let receiver = self.members.get(&to).map(|member| member.connection);
        let session = receiver.and_then(|connection| listener.session_mut(connection));
        let (Some(sender), Some(session)) = (self.members.get_mut(&from), session) else { return };
        let (cost, rate) = (bytes.len() + FORWARD_OVERHEAD, f64::from(self.bytes_per_second));
        if sender.forwarding.admit_amount(now, cost, rate, rate * FORWARD_BURST_SECONDS) {
            session.send_expendable(LANE, &ToClient::Forwarded { from, bytes });
        }
    }

    /// Brings each member up to date, and tells whether all had room for it.
    fn introduce(&mut self, listener: &mut Listener) -> bool {
        let mut told_all = true;
        for key in Vec::from_iter(self.members.keys().copied()) {
            let Some(mut member) = self.members.remove(&key) else { continue };
            if let Some(session) = listener.session_mut(member.connection) {
                let mut tell = |news: &ToClient<'_>| {
                    let sent = session.send_value(LANE, news).is_ok();
                    told_all &= sent;
                    sent
                };
                member.told.retain(|peer, _| {
                    self.members.contains_key(peer) || !tell(&ToClient::Left(*peer))
                });
                for (&peer_key, peer) in &self.members {
                    let edition = member.edition.max(peer.edition);
                    if member.told.get(&peer_key) != Some(&edition) {
                        let token = self.token(key, peer_key, edition);
                        let (players, addresses) =
                            (peer.players.clone(), peer.addresses_for(&member));
                        let peer = Introduction { key: peer_key, players, addresses, token };
                        if tell(&ToClient::Introduce(peer)) {
                            member.told.insert(peer_key, edition);
                        }
                    }
                }
            }
            self.members.insert(key, member);
        }
        told_all
    }

    fn token(&self, one: PublicKey, other: PublicKey, edition: u64) -> Token {
        self.tokens.tag(&[&one.min(other).0, &one.max(other).0, &edition.to_le_bytes()])
    }
}

impl Member {
    /// Its local addresses mean something only behind the same public one.
    fn addresses_for(&self, other: &Self) -> Vec<SocketAddr> {
        let (PeerAddr::Udp(public) | PeerAddr::Relayed { origin: public, .. }) = self.address
        else {
            return Vec::new();
        };
        let local = self.local_addresses.iter().filter(|_| self.address.ip() == other.address.ip());
        local.copied().chain([public]).collect()
    }
}

fn is_private(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => ip.is_private() || ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unique_local(),
    }
}

impl fmt::Debug for Introducer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Introducer").field("members", &self.members.len()).finish_non_exhaustive()
    }
}
