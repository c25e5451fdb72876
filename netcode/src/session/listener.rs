//! The server's side of all its sessions.

use super::envelope::session_id;
use super::server_handshake::{Entrant, ServerHandshakes};
use super::{
    Compatibility, DisconnectReason, ListenerConfig, Payload, RejectionCause, Rejections,
    SecretKey, Session,
};
use crate::base::{
    ConnectionId, DenseMap, Outbox, PacketKind, PeerAddr, PublicKey, Rng, Route, Time, prefetch,
};
use std::collections::{BTreeMap, VecDeque};

/// Session ids have 16 bits, and must stay easy to find free.
const MAX_SESSIONS: usize = 8192;
/// Ended sessions that are kept to finish their goodbyes.
const MAX_LINGERING: usize = 1024;

/// What a [`Listener`] tells its caller. Each `Join` is followed by exactly one `Closed`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListenerEvent {
    /// A client has proven its address and key, and waits to be accepted or refused.
    Join {
        /// Names the session from now on.
        connection: ConnectionId,
        /// The client's identity.
        key: PublicKey,
        /// Where it is.
        address: PeerAddr,
        /// What it gave its dialer.
        hello: Vec<u8>,
    },
    /// A session ended, whichever side ended it. It can be read until this event is polled.
    Closed {
        /// The session.
        connection: ConnectionId,
        /// Why.
        reason: DisconnectReason,
    },
    /// A client has proven a new address.
    Moved {
        /// The session.
        connection: ConnectionId,
    },
}

/// A quiet session's update and a look-up read only its first cache line.
#[repr(C, align(64))]
struct Entry {
    /// The caller has been told of it, and has not yet polled its `Closed`.
    visible: bool,
    session: Session,
    answer_by: Time,
}

impl Entry {
    fn report(&mut self, connection: ConnectionId, events: &mut VecDeque<ListenerEvent>) {
        let moved = ListenerEvent::Moved { connection };
        if std::mem::take(&mut self.session.moved) && !events.contains(&moved) {
            events.push_back(moved);
        }
        if let Some(reason) = self.session.ended.take().filter(|_| self.visible) {
            events.push_back(ListenerEvent::Closed { connection, reason });
        }
    }
}

/// The server's side of all its sessions.
pub struct Listener {
    handshaker: ServerHandshakes,
    config: ListenerConfig,
    entries: DenseMap<Entry>,
    by_session_id: BTreeMap<u16, ConnectionId>,
    next_connection: u64,
    events: VecDeque<ListenerEvent>,
    rejections: Rejections,
    plaintext: Vec<u8>,
    rng: Rng,
}

impl Listener {
    /// A listener with no sessions.
    pub fn new(key: SecretKey, ours: Compatibility, config: ListenerConfig, mut rng: Rng) -> Self {
        Self {
            handshaker: ServerHandshakes::new(key, &ours, &config.handshakes, rng.fork()),
            config,
            entries: DenseMap::default(),
            by_session_id: BTreeMap::new(),
            next_connection: 1,
            events: VecDeque::new(),
            rejections: Rejections::default(),
            plaintext: Vec::new(),
            rng,
        }
    }

    /// The server's own key.
    pub fn secret_key(&self) -> &SecretKey {
        self.handshaker.key()
    }

    /// Changes the limit on sessions. Those that exist stay.
    pub fn set_max_sessions(&mut self, max_sessions: usize) {
        self.config.max_sessions = max_sessions;
    }

    /// Handles one datagram, and returns its payload if it has one.
    pub fn receive(
        &mut self,
        now: Time,
        from: Route,
        datagram: &[u8],
        out: &mut Outbox,
    ) -> Option<(ConnectionId, Payload<'_>)> {
        let cause = match (PacketKind::of(datagram), session_id(datagram)) {
            (Some(PacketKind::Handshake), _) => {
                match self.handshaker.receive(now, from, datagram, out) {
                    Ok(entrant) => {
                        self.admit(now, entrant?);
                        return None;
                    }
                    Err(cause) => cause,
                }
            }
            (Some(PacketKind::Session), Some(id)) => match self.by_session_id.get(&id) {
                Some(&connection) => {
                    let entry = self.entries.get_mut(connection)?;
                    prefetch::value(&entry.session);
                    let opened = entry.session.open(now, from, datagram, &mut self.plaintext, out);
                    entry.report(connection, &mut self.events);
                    match opened {
                        Ok(payload) => return Some((connection, payload?)),
                        Err(cause) => cause,
                    }
                }
                None => RejectionCause::UnknownSession,
            },
            _ => RejectionCause::Damaged,
        };
        self.rejections.count(cause);
        None
    }

    fn admit(&mut self, now: Time, (agreement, hello): Entrant) {
        let (key, address) = (agreement.key, agreement.route.peer);
        let (mut live, mut returning) = (0, false);
        for (connection, entry) in self.entries.iter_mut() {
            if entry.session.is_live() && entry.session.key() == key {
                returning = true;
                // One key holds one unanswered join, so it cannot fill the server with them.
                if entry.session.is_joining() {
                    entry.session.close(DisconnectReason::Replaced);
                    entry.report(connection, &mut self.events);
                }
            }
            live += usize::from(entry.session.is_live());
        }
        if self.entries.len() - live >= MAX_LINGERING {
            self.forget_oldest_ended();
        }
        // A session keeps its reliable channel while it flushes, so joins must not pile those up.
        let sessions = self.entries.iter_mut().rev().map(|(_, entry)| &mut entry.session);
        let flushing = sessions.filter(|session| session.is_flushing());
        flushing.skip(self.config.max_sessions).for_each(Session::drop_queued);
        let id = loop {
            let id = self.rng.next_u64() as u16;
            if !self.by_session_id.contains_key(&id) {
                break id;
            }
        };
        let connection = ConnectionId(self.next_connection);
        self.next_connection += 1;
        let mut session =
            Session::new(now, &agreement, Some(id), &self.config.session, &mut self.rng);
        let limit = self.config.max_sessions.min(MAX_SESSIONS);
        let visible = live < if returning { limit * 2 } else { limit };
        if visible {
            self.events.push_back(ListenerEvent::Join { connection, key, address, hello });
        } else {
            session.close(DisconnectReason::ServerFull);
        }
        let answer_by = now + self.config.answer_timeout;
        self.entries.insert(connection, Entry { session, answer_by, visible });
        self.by_session_id.insert(id, connection);
    }

    fn forget_oldest_ended(&mut self) {
        let oldest = self.entries.iter().find(|(_, entry)| !entry.session.is_live());
        let Some((oldest, entry)) = oldest else { return };
        if let Some(id) = entry.session.id() {
            self.by_session_id.remove(&id);
        }
        self.entries.retain(|connection, _| connection != oldest);
    }

    /// Runs timers, and sends what did not ride with a payload.
    pub fn update(&mut self, now: Time, out: &mut Outbox) {
        self.handshaker.expire(now);
        self.entries.retain(|connection, entry| {
            if entry.session.skip_update(now) {
                return true;
            }
            if entry.session.is_joining() && now >= entry.answer_by {
                entry.session.close(DisconnectReason::TimedOut);
            }
            entry.session.update(now, out);
            entry.report(connection, &mut self.events);
            let forget = entry.session.can_be_forgotten(now);
            if let Some(id) = entry.session.id().filter(|_| forget) {
                self.by_session_id.remove(&id);
            }
            !forget
        });
    }

    /// When [`update`](Self::update) next has work. A time in the past means at once.
    pub fn next_wake(&self) -> Option<Time> {
        self.entries.iter().map(|(_, entry)| entry.session.next_wake()).min()
    }

    /// The next event.
    pub fn poll_event(&mut self) -> Option<ListenerEvent> {
        let event = self.events.pop_front()?;
        if let ListenerEvent::Closed { connection, .. } = &event
            && let Some(entry) = self.entries.get_mut(*connection)
        {
            entry.visible = false;
            entry.session.forget_unread();
        }
        Some(event)
    }

    /// Lets a client in. `welcome` may be as large as a reliable message.
    pub fn accept(&mut self, _now: Time, connection: ConnectionId, welcome: &[u8]) {
        self.change(connection, |session| session.accept(welcome));
    }

    /// Turns a client away, and tells it why.
    pub fn refuse(&mut self, now: Time, connection: ConnectionId, reason: DisconnectReason) {
        self.close(now, connection, reason);
    }

    /// Ends a session. The client is told why after the reliable messages that are queued.
    pub fn close(&mut self, _now: Time, connection: ConnectionId, reason: DisconnectReason) {
        self.change(connection, |session| session.close(reason));
    }

    fn change(&mut self, connection: ConnectionId, change: impl FnOnce(&mut Session)) {
        if let Some(entry) = self.entries.get_mut(connection) {
            change(&mut entry.session);
            entry.report(connection, &mut self.events);
        }
    }

    /// A session, from its `Join` until its `Closed` is polled.
    #[inline]
    pub fn session(&self, connection: ConnectionId) -> Option<&Session> {
        self.entries.get(connection).filter(|entry| entry.visible).map(|entry| &entry.session)
    }

    /// A session, from its `Join` until its `Closed` is polled.
    #[inline]
    pub fn session_mut(&mut self, connection: ConnectionId) -> Option<&mut Session> {
        let entry = self.entries.get_mut(connection).filter(|entry| entry.visible)?;
        Some(&mut entry.session)
    }

    /// The first session from `first` on that may have a message to read, or new room for one.
    pub(crate) fn next_busy(&self, first: ConnectionId) -> Option<ConnectionId> {
        Some(self.entries.iter_from(first).find(|(_, entry)| !entry.session.is_quiet())?.0)
    }

    /// The sessions that are accepted and have not ended, oldest first.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.entries.iter().filter(|(_, entry)| entry.session.is_open()).map(|(id, _)| id)
    }

    /// The same sessions, for changing.
    pub fn open_sessions(&mut self) -> impl Iterator<Item = (ConnectionId, &mut Session)> {
        let open = self.entries.iter_mut().filter(|(_, entry)| entry.session.is_open());
        open.map(|(connection, entry)| (connection, &mut entry.session))
    }

    /// Whether a goodbye, or a reliable message before it, still waits for its answer. That ends two
    /// seconds after the client falls silent, and takes twelve at most.
    pub fn is_closing(&self) -> bool {
        self.entries.iter().any(|(_, entry)| entry.session.is_leaving())
    }

    /// The handshakes and sessions, ended ones included, that take memory.
    pub fn held(&self) -> usize {
        self.handshaker.held() + self.entries.len()
    }

    /// The datagrams that were ignored.
    pub fn rejections(&self) -> Rejections {
        self.rejections
    }
}
