//! Finds the best path from a player to a listed server.
//!
//! It knocks on every path that it knows, and offers those that answer to the handshake, which
//! alone can prove the key. The dearer paths start later, so that a better one wins if it works.

use super::fields::{Value, padded};
use super::link::{HUB_TIMEOUT, HubLink, LinkEvent, RETRY};
use super::messages::{MIN_REQUEST_BYTES, Nonce, PunchPacket, Refusal, Reply, Request};
use super::network::{is_local, seen_through, udp_source};
use super::relay::RelayEnds;
use super::{HubAddress, HubError, JoinError, Listing, Path, PathFailure, Target};
use crate::base::{HolePuncher, Outbox, PacketKind, PeerAddr, RetryTimer, Rng, Route, Time};
use std::net::SocketAddr;
use std::time::Duration;

const KNOCK_INTERVAL: Duration = Duration::from_millis(80);
/// When punching and the relay start, after the listing has arrived and a round trip has passed.
const PUNCH_AFTER: Duration = Duration::from_millis(250);
const RELAY_AFTER: Duration = Duration::from_millis(1200);
/// How long a path that has answered waits for the LAN, when the server is nearby.
const LAN_GRACE: Duration = Duration::from_millis(100);
/// How long a handshake has before dearer paths are tried as well.
const HANDSHAKE_HEAD_START: Duration = Duration::from_secs(2);
const GIVE_UP_AFTER: Duration = Duration::from_secs(8);
const MAX_CANDIDATES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum PathState {
    Silent,
    /// It may be offered to the handshake from this time on.
    Answered(Time),
    Offered(Time),
    WrongServer,
}

struct PathCandidate {
    peer: PeerAddr,
    path: Path,
    state: PathState,
}

/// A player's side of discovery, for one join.
pub struct PathSelector {
    link: HubLink,
    target: Target,
    token: Nonce,
    listing: Option<Listing>,
    /// When the current stage began: asking the hub, then knocking.
    since: Option<Time>,
    round_trip: Duration,
    request: RetryTimer,
    puncher: HolePuncher,
    candidates: Vec<PathCandidate>,
    /// The addresses that the hub has proven. A symmetric NAT answers from another port of one.
    proven: Vec<SocketAddr>,
    relay_failure: Option<PathFailure>,
    failure: Option<JoinError>,
    pub(crate) relays: RelayEnds,
}

impl PathSelector {
    /// Starts at the first update.
    pub fn new(hub: HubAddress, target: Target, rng: &mut Rng) -> Self {
        let (link, token) = (HubLink::anonymous(hub, rng), rng.bytes());
        let knock = padded(PunchPacket::Knock { token }.encoded(), MIN_REQUEST_BYTES);
        Self {
            link,
            target,
            token,
            listing: None,
            since: None,
            round_trip: Duration::ZERO,
            request: RetryTimer::default(),
            puncher: HolePuncher::new(knock, KNOCK_INTERVAL..=KNOCK_INTERVAL),
            candidates: Vec::new(),
            proven: Vec::new(),
            relay_failure: None,
            failure: None,
            relays: RelayEnds::default(),
        }
    }

    /// The server, once the hub has named it.
    pub fn listing(&self) -> Option<&Listing> {
        self.listing.as_ref()
    }

    /// Why the search has ended without a session.
    pub fn failure(&self) -> Option<&JoinError> {
        self.failure.as_ref()
    }

    /// The kind of path that leads to `peer`.
    pub fn path_to(&self, peer: PeerAddr) -> Option<Path> {
        self.candidates.iter().find(|candidate| candidate.peer == peer).map(|c| c.path)
    }

    /// Notes that the handshake met another key at `peer`.
    pub fn reject(&mut self, peer: PeerAddr) {
        self.puncher.settle(peer);
        let found = self.candidates.iter_mut().filter(|candidate| candidate.peer == peer);
        found.for_each(|candidate| candidate.state = PathState::WrongServer);
    }

    /// The next path that has answered, for the handshake to try.
    pub fn poll_route(&mut self, now: Time) -> Option<Route> {
        let awaits_handshake = self.awaits_handshake(now);
        let candidates = self.candidates.iter_mut();
        let ready = candidates.filter(|c| matches!(c.state, PathState::Answered(at) if at <= now));
        let best = ready.min_by_key(|candidate| candidate.path).filter(|_| !awaits_handshake)?;
        best.state = PathState::Offered(now);
        Some(best.peer.into())
    }

    /// Whether a handshake is under way that still deserves to be the only one.
    fn awaits_handshake(&self, now: Time) -> bool {
        let head_start = HANDSHAKE_HEAD_START + self.round_trip * 3;
        let is_fresh =
            |c: &PathCandidate| matches!(c.state, PathState::Offered(at) if now < at + head_start);
        self.candidates.iter().any(is_fresh)
    }

    /// Handles a datagram, or gives it back, out of any relay's wrapping, if it is not for discovery.
    pub fn filter<'a>(
        &mut self,
        now: Time,
        from: Route,
        datagram: &'a [u8],
        out: &mut Outbox,
    ) -> Option<(Route, &'a [u8])> {
        let (from, datagram) = match PacketKind::of(datagram) {
            Some(PacketKind::Relay) => self.relays.unwrap(now, from, datagram, out)?,
            _ => (from, datagram),
        };
        match PacketKind::of(datagram) {
            Some(PacketKind::Hub) => self.hear_hub(now, from, datagram),
            Some(PacketKind::Punch) => self.hear_answer(now, from, datagram),
            _ => return Some((from, datagram)),
        };
        None
    }

    fn hear_hub(&mut self, now: Time, from: Route, datagram: &[u8]) -> Option<()> {
        let event = self.link.receive(now, from, datagram)?;
        let hub = self.link.address()?;
        match event {
            LinkEvent::Opened => {
                self.request.due = now;
                if self.listing.is_none() {
                    // Opening takes two round trips.
                    self.round_trip = (now.since(self.since?) / 2).min(Duration::from_millis(500));
                }
            }
            LinkEvent::Reply(_, Reply::Found { listing, observed, relays })
                if self.listing.is_none() =>
            {
                if matches!(self.target, Target::Listing(id) if id != listing.id()) {
                    self.failure = Some(HubError::Misunderstood.into());
                    return None;
                }
                self.relay_failure = (!relays).then_some(PathFailure::NoRelay);
                self.found(now, listing.seen_through(hub.ip()), seen_through(observed, hub.ip()));
            }
            LinkEvent::Reply(_, Reply::RelayOpened { channel, token, peer }) => {
                let origin = seen_through(peer, hub.ip());
                let peer = self.relays.open(now, hub, channel, token, origin);
                self.add(peer, Path::Relayed);
                (self.relay_failure, self.puncher.timer.due) = (None, now);
            }
            LinkEvent::Reply(_, Reply::Refused { reason }) => match reason {
                Refusal::NO_RELAY => self.relay_failure = Some(PathFailure::NoRelay),
                Refusal::RELAY_FULL => self.relay_failure = Some(PathFailure::RelayFull),
                _ if self.listing.is_none() => self.failure = Some(JoinError::Hub(reason.into())),
                _ => {}
            },
            _ => {}
        }
        Some(())
    }

    fn found(&mut self, now: Time, listing: Listing, observed: SocketAddr) {
        self.proven = vec![listing.address, observed];
        self.add(listing.address.into(), Path::Direct);
        self.add(observed.into(), Path::Direct);
        // Nobody has proven these, so a server must not be able to name a stranger's.
        for &local in listing.local_addresses.iter().filter(|local| is_local(local.ip())) {
            self.add(local.into(), Path::Lan);
        }
        (self.listing, self.since) = (Some(listing), Some(now));
        self.request.due = now + PUNCH_AFTER + self.round_trip;
    }

    fn add(&mut self, peer: PeerAddr, path: Path) {
        if self.path_to(peer).is_none() && self.candidates.len() < MAX_CANDIDATES {
            self.candidates.push(PathCandidate { peer, path, state: PathState::Silent });
            self.puncher.pending.push(peer);
        }
    }

    fn hear_answer(&mut self, now: Time, from: Route, datagram: &[u8]) -> Option<()> {
        let PunchPacket::Answer { token, id, punched } = PunchPacket::take(datagram)? else {
            return None;
        };
        let listing = self.listing.as_ref().filter(|_| token == self.token)?;
        let (is_listed, nearby) = (id == listing.id(), listing.nearby);
        let source = udp_source(from);
        let peer = source.map_or(from.peer, PeerAddr::Udp);
        if source.is_some_and(|source| self.proven.iter().any(|known| known.ip() == source.ip())) {
            self.add(peer, Path::Punched);
        }
        let lan_may_answer =
            |c: &PathCandidate| c.path == Path::Lan && c.state == PathState::Silent;
        let waits = nearby && self.candidates.iter().any(lan_may_answer);
        let is_first = self.puncher.settle(peer);
        let candidate = self.candidates.iter_mut().find(|c| is_first && c.peer == peer)?;
        if punched && candidate.path == Path::Direct {
            candidate.path = Path::Punched;
        }
        candidate.state = match is_listed {
            true if waits && candidate.path != Path::Lan => PathState::Answered(now + LAN_GRACE),
            true => PathState::Answered(now),
            false => PathState::WrongServer,
        };
        Some(())
    }

    /// Sends what is due. Stop calling it once a session is under way.
    pub fn update(&mut self, now: Time, out: &mut Outbox) {
        if self.failure.is_some() {
            return;
        }
        let elapsed = now.since(*self.since.get_or_insert(now));
        self.link.update(now, out);
        let Self { target, token, .. } = *self;
        let asks = self.request.fire(now, RETRY);
        if self.listing.is_none() {
            if elapsed >= HUB_TIMEOUT {
                self.failure = Some(self.link.trouble().into());
            } else if asks {
                self.link.send(&Request::Find { target }, out);
            }
            return;
        }
        let has_answer = self.candidates.iter().any(|c| matches!(c.state, PathState::Answered(_)));
        let awaits_handshake = self.awaits_handshake(now);
        if !awaits_handshake && elapsed >= GIVE_UP_AFTER && !has_answer {
            self.failure = Some(JoinError::Unreachable(self.failures()));
            return;
        }
        self.puncher.update(now, |peer, knock| {
            if !awaits_handshake {
                self.relays.send(peer.into(), knock, out);
            }
        });
        if asks && !awaits_handshake && !has_answer {
            self.link.send(&Request::Introduce { target, token }, out);
            let may_relay = self.relay_failure != Some(PathFailure::NoRelay);
            if may_relay && elapsed >= RELAY_AFTER + self.round_trip * 3 {
                self.link.send(&Request::OpenRelay { target }, out);
            }
        }
    }

    fn failures(&self) -> Vec<(Path, PathFailure)> {
        let failure = |path| {
            let mut tried = self.candidates.iter().filter(|c| c.path == path).peekable();
            match (path, tried.peek().is_some()) {
                (Path::Lan, false) => PathFailure::NoAddress,
                (Path::Relayed, false) => self.relay_failure.unwrap_or(PathFailure::NoAnswer),
                _ if tried.any(|c| c.state == PathState::WrongServer) => PathFailure::WrongServer,
                _ => PathFailure::NoAnswer,
            }
        };
        [Path::Lan, Path::Direct, Path::Punched, Path::Relayed].map(|p| (p, failure(p))).to_vec()
    }

    /// When [`update`](Self::update) next has work.
    pub fn next_wake(&self) -> Option<Time> {
        let knock = self.listing.as_ref().map_or(self.request.due, |_| self.puncher.timer.due);
        let wake = self.link.next_wake(knock).min(knock).min(self.request.due);
        self.failure.is_none().then_some(wake)
    }
}
