//! The server's messages and answers, and its clients' calls.

use super::peer::Peer;
use super::{Server, ServerEvent};
use crate::base::{ConnectionId, EntityId, Tick, printable};
use crate::calls::{
    Answer, CALLS_LANE, CallError, Caller, Delivery, MAX_LOST_ACKS, Recipients, Request, ToClient,
    ToServer, decode_control, decode_with_ids, encode, encode_control,
};
use crate::session::{DisconnectReason, Lane, SendError, Session};
use crate::sync::Game;
use std::time::Duration;

/// Past this, a client is too far behind with its messages to ever catch up.
const MAX_BACKLOG_BYTES: usize = 256 * 1024;
/// While a game leaves this many events unread, calls wait in their sessions.
const MAX_UNREAD_EVENTS: usize = 4096;
/// The longest that a call waits for the tick of a predicted spawn that it names.
const MAX_CALL_WAIT: Duration = Duration::from_secs(1);
const MAX_REFUSAL_BYTES: usize = 1024;

impl<G: Game> Server<G> {
    /// Sends a message. A client hands it out once it has the world as it is now, and draws the
    /// entities that the message names. An unreliable one that names none does not wait. None waits
    /// for edits of [large state](crate::large).
    ///
    /// For one client, a full queue is an error. For several, a reliable message waits for those
    /// whose queue is full, and a client that falls 256 KiB further behind is disconnected.
    pub fn send(
        &mut self,
        to: Recipients,
        delivery: Delivery,
        message: &G::Message,
    ) -> Result<(), CallError> {
        let (body, named) = encode(message)?;
        let waits = delivery == Delivery::Reliable || !named.is_empty();
        let after = waits.then(|| self.snapshot_for(&named));
        let bytes = encode_control(&ToClient::Message { epoch: self.epoch, after, body: &body });
        let single = match to {
            Recipients::Connection(connection) => connection,
            Recipients::Player(player) => match self.connection_of(player) {
                Some(connection) => connection,
                None if self.roster().get(player).is_some() => return Ok(()),
                None => return Err(CallError::NotConnected),
            },
            _ => return self.send_to_many(to, delivery, &bytes, &named),
        };
        let peer = self.peers.get_mut(&single).filter(|peer| !peer.is_console);
        let peer = peer.ok_or(CallError::NotConnected)?;
        if delivery == Delivery::Reliable && !peer.backlog.is_empty() {
            return Err(CallError::QueueFull);
        }
        delivery.send(self.sessions.session_mut(single), CALLS_LANE, &bytes)?;
        peer.named.add(&named, after.unwrap_or_default());
        Ok(())
    }

    /// Sends bytes on a lane of the game's own. They wait for no snapshot.
    pub fn send_on(
        &mut self,
        lane: Lane,
        to: ConnectionId,
        delivery: Delivery,
        bytes: &[u8],
    ) -> Result<(), CallError> {
        delivery.send(self.sessions.session_mut(to), lane, bytes)
    }

    /// The next message of one client on a lane of the game's own.
    pub fn receive_on(&mut self, lane: Lane, from: ConnectionId) -> Option<Vec<u8>> {
        self.sessions.session_mut(from)?.receive(lane)
    }

    /// Ends a request. If a changed message cannot be sent, the request is refused with the error.
    pub fn answer(&mut self, request: Request, answer: Answer<G::Message>) {
        let Request { connection, id: request } = request;
        let reason = match answer {
            Answer::Confirm => {
                let after = self.snapshot_for(&[]);
                return self.tell(connection, &ToClient::Confirmed { request, after });
            }
            Answer::Change(message) => match encode(&message) {
                Ok((body, named)) => {
                    let after = self.snapshot_for(&named);
                    if let Some(peer) = self.peers.get_mut(&connection) {
                        peer.named.add(&named, after);
                    }
                    let changed = ToClient::Changed { request, after, body: &body };
                    return self.tell(connection, &changed);
                }
                Err(error) => error.to_string(),
            },
            Answer::Refuse(reason) => printable(&reason, MAX_REFUSAL_BYTES),
        };
        self.tell(connection, &ToClient::Refused { request, reason: &reason });
    }

    /// The first snapshot that shows the world as it is now. A named entity may just have become
    /// relevant, which only the next one can tell.
    pub(super) fn snapshot_for(&self, named: &[EntityId]) -> Tick {
        self.simulation.snapshot_tick() + u64::from(self.world().has_changes() || !named.is_empty())
    }

    pub(super) fn tell(&mut self, connection: ConnectionId, control: &ToClient<'_>) {
        let peer = self.peers.get_mut(&connection);
        if let Some((peer, session)) = peer.zip(self.sessions.session_mut(connection)) {
            peer.tell(session, control);
        }
    }

    pub(super) fn tell_all(&mut self, control: &ToClient<'_>) {
        let sent =
            self.send_to_many(Recipients::All, Delivery::Reliable, &encode_control(control), &[]);
        debug_assert!(sent.is_ok(), "reliable messages to many are kept");
    }

    /// Calls that the game has not seen yet must not reach the new world either.
    pub(super) fn void_unread_calls(&mut self) {
        for event in std::mem::take(&mut self.events) {
            if event.outlives_world() {
                self.events.push_back(event);
            } else if let ServerEvent::Request { request, .. } = event {
                self.answer(request, Answer::Refuse(WORLD_ENDED.to_owned()));
            }
        }
    }

    pub(super) fn exchange_messages(&mut self) {
        let (mut next, visits_all) = (ConnectionId(0), std::mem::take(&mut self.has_early_calls));
        while let Some(connection) = match visits_all {
            true => self.peers.range(next..).next().map(|(&connection, _)| connection),
            false => self.sessions.next_busy(next),
        } {
            next = ConnectionId(connection.0 + 1);
            let Some(peer) = self.peers.get_mut(&connection) else { continue };
            let Some(session) = self.sessions.session_mut(connection) else { continue };
            peer.flush_backlog(session);
            if peer.backlog_bytes > MAX_BACKLOG_BYTES {
                self.disconnect(connection, DisconnectReason::Overloaded);
                continue;
            }
            while let Some(bytes) = self.next_message(connection) {
                if self.handle_message(connection, &bytes).is_none() {
                    let session = self.sessions.session_mut(connection);
                    session.into_iter().for_each(Session::report_malformed);
                }
            }
        }
    }

    fn send_to_many(
        &mut self,
        to: Recipients,
        delivery: Delivery,
        bytes: &[u8],
        named: &[EntityId],
    ) -> Result<(), CallError> {
        let (world, after) = (self.simulation.world(), self.snapshot_for(named));
        for (&connection, peer) in &mut self.peers {
            let in_group =
                |group| peer.players.iter().any(|&p| world.player_group(p) == Some(group));
            let is_addressed = match to {
                Recipients::AllBut(other) => other != connection,
                Recipients::Group(group) => in_group(group),
                _ => true,
            };
            let session = self.sessions.session_mut(connection);
            let Some(session) = session.filter(|_| is_addressed && !peer.is_console) else {
                continue;
            };
            peer.named.add(named, after);
            match delivery {
                Delivery::Reliable => peer.send_or_keep(session, bytes),
                Delivery::Unreliable => {
                    let sent = session.send_unreliable(CALLS_LANE, bytes);
                    if let Err(SendError::TooLarge { .. }) = sent {
                        return Err(CallError::TooLarge);
                    }
                }
            }
        }
        Ok(())
    }

    fn next_message(&mut self, connection: ConnectionId) -> Option<Vec<u8>> {
        let peer = self.peers.get_mut(&connection)?;
        let session = self.sessions.session_mut(connection)?;
        // What was acknowledged to a client that has left is delivered now or never.
        let may_wait = session.is_open();
        if peer.early_call.is_none() {
            // A second's worth of calls may come at once.
            let rate = f64::from(self.config.calls_per_second);
            let must_wait = !peer.calls.is_ready(self.now, rate, rate)
                || self.events.len() >= MAX_UNREAD_EVENTS;
            let bytes = if must_wait && may_wait { None } else { session.receive(CALLS_LANE) }?;
            let Some(ToServer::Call { after: Some(tick), .. }) = decode_control(&bytes) else {
                return Some(bytes);
            };
            peer.early_call = Some((bytes, tick, self.now + MAX_CALL_WAIT));
        }
        let stepped = self.simulation.snapshot_tick();
        let is_due = |(_, tick, until): &mut (_, Tick, _)| *tick <= stepped || self.now >= *until;
        let call = peer.early_call.take_if(|call| is_due(call) || !may_wait);
        self.has_early_calls |= call.is_none();
        Some(call?.0)
    }

    /// `None` if it is malformed.
    fn handle_message(&mut self, connection: ConnectionId, bytes: &[u8]) -> Option<()> {
        let peer = self.peers.get_mut(&connection)?;
        match decode_control(bytes)? {
            ToServer::Ready { .. } | ToServer::Call { .. } if peer.is_console => return None,
            ToServer::Ready { epoch } if epoch == self.epoch && peer.play.is_none() => {
                peer.enter_world(&self.simulation, &self.config);
                self.sessions.session_mut(connection)?.set_timeout(self.config.session.timeout);
            }
            ToServer::Ready { .. } => {}
            ToServer::Rates(rates) => {
                peer.asked_rates = rates;
                self.apply_rates(connection);
            }
            ToServer::LostAcks { snapshots, .. } if snapshots.len() > MAX_LOST_ACKS => return None,
            ToServer::LostAcks { epoch, snapshots } => {
                if let Some(play) = peer.play.as_mut().filter(|_| epoch == self.epoch) {
                    for (tick, datagrams) in snapshots {
                        play.delivery_log.acknowledged_late(tick, datagrams);
                    }
                }
            }
            ToServer::Call { epoch, request, target, body, .. } => {
                peer.calls.tokens -= 1.0;
                let request = request.map(|id| Request { connection, id });
                let world = self.simulation.world();
                let mut confirm = |id| world.confirmed_id(id, &peer.players).unwrap_or(id);
                let (target, message) = (target.map(confirm), decode_with_ids(body, &mut confirm)?);
                self.handle_call(connection, epoch, request, target, message);
            }
        }
        Some(())
    }

    fn handle_call(
        &mut self,
        connection: ConnectionId,
        epoch: u32,
        request: Option<Request>,
        target: Option<EntityId>,
        message: G::Message,
    ) {
        let refusal = if epoch != self.epoch && !G::outlives_world(&message) {
            Some(WORLD_ENDED)
        } else {
            target.filter(|&id| self.world().get(id).is_none()).map(|_| "the target is gone")
        };
        let players = self.peers.get(&connection).map_or(&[][..], |peer| &peer.players);
        let owner = target.and_then(|id| self.world().owner(id));
        let owns_target = owner.is_some_and(|owner| players.contains(&owner));
        let from = Caller { connection, player: players.first().copied(), owns_target };
        match (request, refusal) {
            (Some(request), Some(reason)) => {
                self.answer(request, Answer::Refuse(reason.to_owned()))
            }
            (Some(request), None) => {
                self.events.push_back(ServerEvent::Request { request, from, target, message });
            }
            (None, None) => self.events.push_back(ServerEvent::Message { from, target, message }),
            (None, Some(_)) => {}
        }
    }
}

const WORLD_ENDED: &str = "the world has ended";

impl Peer {
    pub(super) fn tell(&mut self, session: &mut Session, control: &ToClient<'_>) {
        self.send_or_keep(session, &encode_control(control));
    }

    fn send_or_keep(&mut self, session: &mut Session, bytes: &[u8]) {
        let is_sent = self.backlog.is_empty() && session.send(CALLS_LANE, bytes).is_ok();
        if !is_sent && self.backlog_bytes <= MAX_BACKLOG_BYTES {
            self.backlog_bytes += bytes.len();
            self.backlog.push_back(bytes.to_vec());
        }
    }

    pub(super) fn flush_backlog(&mut self, session: &mut Session) {
        // Past the limit a message has been dropped, so those that are kept must not go either.
        while self.backlog_bytes <= MAX_BACKLOG_BYTES
            && let Some(sent) =
                self.backlog.pop_front_if(|bytes| session.send(CALLS_LANE, bytes).is_ok())
        {
            self.backlog_bytes -= sent.len();
        }
    }
}
