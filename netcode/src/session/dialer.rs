//! The client's side of its session.

use super::client_handshake::HandshakeParameters;
use super::race::Race;
use super::{
    Compatibility, DisconnectReason, MAX_HELLO_BYTES, Payload, RejectionCause, Rejections,
    RouteOutcome, SecretKey, Session, SessionConfig,
};
use crate::base::{Outbox, PacketKind, PublicKey, Rng, Route, Time};
use std::collections::VecDeque;
use std::time::Duration;

/// A server that ignores the finish for this long has forgotten the handshake, or sees this
/// client at a new address, so the handshake starts again.
const FINISH_PATIENCE: Duration = Duration::from_secs(4);
/// Twice what an honest server takes at most, since a false one could keep a join alive for ever.
const ANSWER_PATIENCE: Duration = Duration::from_secs(60);
/// How long a dialer that is closed just after its finish waits for the session's id.
const ID_PATIENCE: Duration = Duration::from_secs(1);

/// What a [`Dialer`] tells its caller: at most one `Accepted`, then exactly one `Closed`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DialerEvent {
    /// The server let this client in.
    Accepted {
        /// What the server gave its listener.
        welcome: Vec<u8>,
    },
    /// The session ended or could not begin, whichever side ended it.
    Closed {
        /// Why.
        reason: DisconnectReason,
    },
}

/// The client's side of one session, from the first packet to the goodbye.
pub struct Dialer {
    config: SessionConfig,
    race: Race,
    expects_more_routes: bool,
    session: Option<Session>,
    restart_at: Time,
    /// Set when a server first proves its key, and kept when the handshake starts again.
    answer_by: Option<Time>,
    /// The server may have let this client in already, and a goodbye needs the id that it chose.
    awaits_id_until: Option<Time>,
    accepted: bool,
    closed: bool,
    events: VecDeque<DialerEvent>,
    rejections: Rejections,
    plaintext: Vec<u8>,
    rng: Rng,
}

impl Dialer {
    /// A dialer that waits for a route. `hello` is sent only to a server that has proven the
    /// `expected` key; with `None`, any key will do.
    pub fn new(
        key: SecretKey,
        ours: Compatibility,
        expected: Option<PublicKey>,
        hello: Vec<u8>,
        config: SessionConfig,
        rng: Rng,
    ) -> Self {
        let mut dialer = Self {
            config,
            race: Race::new(HandshakeParameters { key, ours, expected, hello }),
            expects_more_routes: false,
            session: None,
            restart_at: Time::ZERO,
            answer_by: None,
            awaits_id_until: None,
            accepted: false,
            closed: false,
            events: VecDeque::new(),
            rejections: Rejections::default(),
            plaintext: Vec::new(),
            rng,
        };
        if dialer.race.parameters.hello.len() > MAX_HELLO_BYTES {
            dialer.report_closed(DisconnectReason::JoinTooLarge);
        }
        dialer
    }

    /// The client's own key.
    pub fn secret_key(&self) -> &SecretKey {
        &self.race.parameters.key
    }

    /// For fuzzers: what the join will carry.
    pub fn hello_mut(&mut self) -> &mut Vec<u8> {
        &mut self.race.parameters.hello
    }

    /// Sets the key that the server must prove, for a caller that learns it late.
    pub fn expect_key(&mut self, key: PublicKey) {
        self.race.parameters.expected = Some(key);
    }

    /// Tries one more route. The first to prove the server's key is used.
    pub fn add_route(&mut self, route: Route) {
        self.race.add(route);
    }

    /// While set, the dialer goes on waiting when every route so far has failed.
    pub fn expect_more_routes(&mut self, expect: bool) {
        self.expects_more_routes = expect;
    }

    /// What became of each route, in the order of adding.
    pub fn route_outcomes(&self) -> impl Iterator<Item = (Route, &RouteOutcome)> {
        self.race.outcomes()
    }

    /// Handles one datagram, and returns its payload if it has one. The datagram that brings the
    /// acceptance can bring the first payload too.
    pub fn receive(
        &mut self,
        now: Time,
        from: Route,
        datagram: &[u8],
        out: &mut Outbox,
    ) -> Option<Payload<'_>> {
        let cause = match (PacketKind::of(datagram), &mut self.session) {
            (Some(PacketKind::Handshake), _) if self.closed => return None,
            (Some(PacketKind::Handshake), _) => self.take_handshake(now, datagram, out).err()?,
            (Some(PacketKind::Session), Some(session)) => {
                let opened = session.open(now, from, datagram, &mut self.plaintext, out);
                let found = opened.map(|payload| payload.map(|p| (p.number, p.bytes.len())));
                self.report();
                match found {
                    Ok(payload) => {
                        let (number, length) = payload?;
                        let bytes = &self.plaintext[self.plaintext.len() - length..];
                        return Some(Payload { number, bytes });
                    }
                    Err(cause) => cause,
                }
            }
            (Some(PacketKind::Session), None) => RejectionCause::UnknownSession,
            _ => RejectionCause::Damaged,
        };
        self.rejections.count(cause);
        None
    }

    fn take_handshake(
        &mut self,
        now: Time,
        datagram: &[u8],
        out: &mut Outbox,
    ) -> Result<(), RejectionCause> {
        if let Some(agreement) = self.race.receive(now, datagram, out)? {
            self.session = Some(Session::new(now, &agreement, None, &self.config, &mut self.rng));
            self.restart_at = now + FINISH_PATIENCE;
            self.answer_by.get_or_insert(now + ANSWER_PATIENCE);
        }
        self.report();
        Ok(())
    }

    /// Runs timers, and sends what did not ride with a payload.
    pub fn update(&mut self, now: Time, out: &mut Outbox) {
        self.awaits_id_until.take_if(|until| now >= *until);
        if self.answer_by.take_if(|deadline| now >= *deadline).is_some() && !self.accepted {
            self.close_with(now, DisconnectReason::TimedOut);
        }
        if let Some(session) = self.session.as_mut().filter(|session| session.id().is_some()) {
            session.update(now, out);
        } else if !self.closed {
            if self.session.take_if(|_| now >= self.restart_at).is_some() {
                self.race.restart();
            }
            self.race.update(now, self.config.timeout, &mut self.rng, out);
        }
        self.report();
    }

    /// When [`update`](Self::update) next has work. A time in the past means at once.
    pub fn next_wake(&self) -> Option<Time> {
        match self.session.as_ref().filter(|session| session.id().is_some()) {
            Some(session) => {
                (session.is_live() || session.is_leaving()).then(|| session.next_wake())
            }
            None if self.closed => self.awaits_id_until,
            None => self.race.next_wake(),
        }
    }

    fn report(&mut self) {
        let reason = match &mut self.session {
            Some(session) => {
                if let Some(welcome) = session.welcome.take() {
                    self.accepted = true;
                    self.events.push_back(DialerEvent::Accepted { welcome });
                }
                session.ended.take()
            }
            None => self.race.failure().filter(|_| !self.expects_more_routes),
        };
        if let Some(reason) = reason {
            self.report_closed(reason);
        }
    }

    fn report_closed(&mut self, reason: DisconnectReason) {
        if !std::mem::replace(&mut self.closed, true) {
            self.events.push_back(DialerEvent::Closed { reason });
        }
    }

    /// The next event.
    pub fn poll_event(&mut self) -> Option<DialerEvent> {
        self.events.pop_front()
    }

    /// Leaves, or cancels the attempt. The server is told after the reliable messages that are queued.
    pub fn close(&mut self, now: Time) {
        use DisconnectReason::{Cancelled, Left};
        self.close_with(now, if self.accepted { Left } else { Cancelled });
    }

    /// Like [`close`](Self::close), for a reason of the caller's.
    pub fn close_with(&mut self, now: Time, reason: DisconnectReason) {
        if let Some(session) = self.session.as_mut().filter(|session| session.is_live()) {
            session.close(reason.clone());
            self.awaits_id_until = session.id().is_none().then_some(now + ID_PATIENCE);
        }
        self.report_closed(reason);
    }

    /// Whether the session has ended, or can no longer begin.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// Whether a goodbye, or a reliable message before it, still waits to be sent or answered. That
    /// ends two seconds after the server falls silent, and takes twelve at most.
    pub fn is_closing(&self) -> bool {
        self.session.as_ref().is_some_and(|session| {
            session.is_leaving() && (session.id().is_some() || self.awaits_id_until.is_some())
        })
    }

    /// The session, once it is accepted. It stays readable after it has ended.
    pub fn session(&self) -> Option<&Session> {
        self.session.as_ref().filter(|_| self.accepted)
    }

    /// The session, once it is accepted. It stays readable after it has ended.
    pub fn session_mut(&mut self) -> Option<&mut Session> {
        self.session.as_mut().filter(|_| self.accepted)
    }

    /// The datagrams that were ignored.
    pub fn rejections(&self) -> Rejections {
        self.rejections
    }
}
