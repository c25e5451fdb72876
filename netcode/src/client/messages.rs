//! A client's calls, and the server's messages and answers.

use super::ordering::Condition;
use super::{Client, ClientEvent};
use crate::base::{EntityId, printable};
use crate::calls::{
    CALLS_LANE, CallError, Delivery, Outcome, RequestId, ToClient, ToServer, decode,
    decode_control, decode_with_ids, encode, encode_control,
};
use crate::session::{Lane, Session};
use crate::sync::{Game, is_provisional};

/// The most requests that wait at one time.
const MAX_REQUESTS: usize = 1024;

impl<G: Game> Client<G> {
    /// Sends a message to the server.
    pub fn send(&mut self, delivery: Delivery, message: &G::Message) -> Result<(), CallError> {
        self.call(delivery, None, None, message)
    }

    /// Tells the server of something that needs no permission, and hands it straight back as
    /// [`Notified`](ClientEvent::Notified), so that it happens here without waiting.
    pub fn notify(
        &mut self,
        target: Option<EntityId>,
        message: G::Message,
    ) -> Result<(), CallError> {
        self.call(Delivery::Reliable, None, target, &message)?;
        self.events.push(ClientEvent::Notified { target, message });
        Ok(())
    }

    /// Asks the server for something. It ends in exactly one [`Answered`](ClientEvent::Answered).
    ///
    /// ```
    /// # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
    /// # use race::*;
    /// # let (mut wire, mut server, mut client) = playing();
    /// let asked = client.request(None, &"lane 1, please".into())?;
    /// # wire.play(&mut server, &mut client);
    ///
    /// if let Some(ServerEvent::Request { request, .. }) = server.poll_event() {
    ///     server.answer(request, Answer::Change("lane 2".into()));
    /// }
    /// # wire.play(&mut server, &mut client);
    ///
    /// let Some(ClientEvent::Answered { request, outcome, .. }) = client.poll_event() else { panic!() };
    /// assert_eq!((request, outcome), (asked, Outcome::Changed("lane 2".into())));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn request(
        &mut self,
        target: Option<EntityId>,
        message: &G::Message,
    ) -> Result<RequestId, CallError> {
        if self.requests.len() >= MAX_REQUESTS {
            return Err(CallError::QueueFull);
        }
        let request = RequestId(self.last_request + 1);
        self.call(Delivery::Reliable, Some(request.0), target, message)?;
        self.last_request = request.0;
        self.requests.insert(request, self.now + self.config.request_timeout);
        Ok(request)
    }

    /// Stops waiting for a request, unless it has ended already.
    pub fn cancel(&mut self, request: RequestId) {
        self.conclude(request, Outcome::Cancelled);
    }

    pub(super) fn receive_messages(&mut self) {
        self.release_messages(false);
        // What a session that has ended still holds is bounded, and is delivered now or never.
        while (self.dialer.is_closed() || !self.events.is_full() && !self.waiting.is_full())
            && !self.has_ended
            && self.joined.is_some()
            && let Some(bytes) =
                self.dialer.session_mut().and_then(|session| session.receive(CALLS_LANE))
        {
            match decode_control(&bytes) {
                Some(ToClient::LastSnapshot(payload)) => self.take_snapshot(payload, true),
                // An unreliable message that names nothing has no place in the order.
                Some(ToClient::Message { after: None, .. }) | None => self.deliver(&bytes),
                Some(control) => {
                    let ends_the_world = matches!(control, ToClient::World { .. });
                    self.waiting.push(Self::condition(&control), self.now, bytes);
                    self.release_messages(ends_the_world);
                }
            }
        }
    }

    /// Delivers the messages that need wait no longer, or `all`.
    pub(super) fn release_messages(&mut self, all: bool) {
        while let Some(bytes) = self.waiting.pop(self.replica.as_deref().filter(|_| !all), self.now)
        {
            self.deliver(&bytes);
        }
    }

    fn condition(control: &ToClient<'_>) -> Condition {
        let mut named = Vec::new();
        let after = match *control {
            ToClient::Message { after: Some(after), body, .. }
            | ToClient::Changed { after, body, .. } => {
                decode_with_ids::<G::Message>(body, &mut |id| *named.push_mut(id));
                after
            }
            ToClient::LookThrough { after, entity } => {
                named.extend(entity);
                after
            }
            ToClient::Confirmed { after, .. } => after,
            _ => Default::default(),
        };
        Condition { after, named }
    }

    fn deliver(&mut self, bytes: &[u8]) {
        if self.handle_message(bytes).is_none() {
            self.dialer.session_mut().into_iter().for_each(Session::report_malformed);
        }
    }

    pub(super) fn tell_server(&mut self) {
        let Some(session) = self.dialer.session_mut() else { return };
        let mut tell = |news: ToServer<'_>| session.send_value(CALLS_LANE, &news).is_ok();
        self.untold_ready.take_if(|&mut epoch| tell(ToServer::Ready { epoch }));
        self.untold_rates.take_if(|&mut rates| tell(ToServer::Rates(rates)));
    }

    pub(super) fn expire_requests(&mut self) {
        while let Some((&request, _)) =
            self.requests.first_key_value().filter(|(_, end)| **end <= self.now)
        {
            self.conclude(request, Outcome::TimedOut);
        }
    }

    pub(super) fn abandon_requests(&mut self) {
        while let Some((&request, _)) = self.requests.first_key_value() {
            self.conclude(request, Outcome::Disconnected);
        }
    }

    fn conclude(&mut self, request: RequestId, outcome: Outcome<G::Message>) {
        if self.requests.remove(&request).is_some() {
            self.events.push(ClientEvent::Answered { request, outcome });
        }
    }

    fn call(
        &mut self,
        delivery: Delivery,
        request: Option<u64>,
        target: Option<EntityId>,
        message: &G::Message,
    ) -> Result<(), CallError> {
        let joined = self.joined.as_ref().filter(|_| !self.has_ended);
        let joined = joined.ok_or(CallError::NotConnected)?;
        // A game that has not heard of the new world yet still speaks of the old one.
        let epoch = if self.events.has_unread_world() { self.known_epoch } else { joined.epoch };
        let (body, named) = encode(message)?;
        // The server must have made a predicted spawn before it can tell which is meant.
        let names_a_spawn = named.into_iter().chain(target).any(is_provisional);
        let after = self.replica.as_ref().filter(|_| names_a_spawn).map(|it| it.prediction.tick());
        let bytes = encode_control(&ToServer::Call { epoch, after, request, target, body: &body });
        let has_backlog = self.untold_ready.is_some() || self.untold_rates.is_some();
        if delivery == Delivery::Reliable && has_backlog {
            return Err(CallError::QueueFull);
        }
        self.send_on(CALLS_LANE, delivery, &bytes)
    }

    /// Sends bytes on a lane of the game's own.
    pub fn send_on(
        &mut self,
        lane: Lane,
        delivery: Delivery,
        bytes: &[u8],
    ) -> Result<(), CallError> {
        delivery.send(self.dialer.session_mut(), lane, bytes)
    }

    /// The server's next message on a lane of the game's own.
    pub fn receive_on(&mut self, lane: Lane) -> Option<Vec<u8>> {
        self.dialer.session_mut()?.receive(lane)
    }

    /// `None` if it is malformed.
    fn handle_message(&mut self, bytes: &[u8]) -> Option<()> {
        match decode_control(bytes)? {
            ToClient::World { epoch, level } => self.start_world(epoch, level),
            ToClient::Player { id: player, name, is_bot } => {
                if self.roster.get(player).is_none() {
                    self.events.push(ClientEvent::PlayerJoined { player });
                }
                self.roster.insert(player, name, is_bot);
            }
            ToClient::PlayerLeft(player) => {
                let name = self.roster.remove(player)?.name;
                self.events.push(ClientEvent::PlayerLeft { player, name });
            }
            ToClient::LookThrough { entity, .. } => self.eye = entity,
            ToClient::Message { epoch, body, .. } => {
                let message = decode(body)?;
                if epoch == self.joined.as_ref()?.epoch || G::outlives_world(&message) {
                    self.events.push(ClientEvent::Message { message });
                }
            }
            ToClient::Confirmed { request, .. } => {
                self.conclude(RequestId(request), Outcome::Confirmed)
            }
            ToClient::Changed { request, body, .. } => {
                self.conclude(RequestId(request), Outcome::Changed(decode(body)?));
            }
            ToClient::LastSnapshot(_) => {}
            ToClient::Refused { request, reason } => {
                let reason = printable(reason, reason.len());
                self.conclude(RequestId(request), Outcome::Refused(reason));
            }
        }
        Some(())
    }
}
