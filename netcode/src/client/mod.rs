//! The client: its session, ticks and events.

mod ack_log;
mod changed_fields;
mod config;
mod drawing;
mod event;
mod feed;
mod inputs;
mod inspection;
mod large_state;
mod messages;
mod ordering;
mod pauses;
mod replica;
mod stepping;

pub use changed_fields::ChangedFields;
pub use config::ClientConfig;
pub use event::{ClientEvent, ClientStats};
pub use feed::Change;
pub use inspection::KindTraffic;

use crate::base::{EntityId, Node, Outbox, PeerAddr, PlayerId, PublicKey, Rng, Route, Time};
use crate::calls::{FORWARDING_LANE, Rates, RequestId, Roster, Welcome, decode_control};
use crate::session::{Dialer, DialerEvent, DisconnectReason, SecretKey, Session};
use crate::sync::{ConfigError, Game, GameLayout, InputHeader, InputWriter, Origin, Step, Timing};
use event::Events;
use feed::ChangeFeed;
use ordering::Waiting;
use replica::Replica;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A game may block for minutes once it hears of a new level, so the news that it has heard goes
/// out at once, in this many packets. It is repeated for as long as the game runs on.
const LOADING_NOTICES: usize = 4;
const LOADING_NOTICE_INTERVAL: Duration = Duration::from_millis(250);

/// The side that predicts and draws. It is a [`Node`]: a socket or the simulator drives it.
///
/// In each frame, a game takes all [events](Self::poll_event), [sets its input](Self::set_input),
/// steps all [ticks](Self::next_tick) that are due, and draws the [entities](Self::entities).
/// A client serves one session; to join again, make another.
///
/// ```
/// # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
/// # use race::*;
/// # let (mut wire, mut server, mut client) = playing();
/// fn frame(client: &mut Client<Race>, runs: bool) -> Result<(), DisconnectReason> {
///     while let Some(event) = client.poll_event() {
///         if let ClientEvent::Disconnected { reason, .. } = event {
///             return Err(reason);
///         }
///     }
///     if let Some(&player) = client.players().first() {
///         client.set_input(player, &runs);
///     }
///     while let Some(step) = client.next_tick() {
///         play(step);
///     }
///     for (id, runner) in client.entities() {
///         println!("{id} has run {} m", runner.distance);
///     }
///     Ok(())
/// }
/// # frame(&mut client, true)?;
/// # wire.play(&mut server, &mut client);
/// # assert!(client.entities().any(|(_, runner)| runner.distance > 7.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Client<G: Game> {
    config: ClientConfig,
    layout: Arc<GameLayout>,
    dialer: Dialer,
    now: Time,
    /// What the server said when it let this client in, with its newest epoch and level.
    joined: Option<Welcome>,
    /// The epoch that the game knew when the last `WorldStarted` was queued.
    known_epoch: u32,
    eye: Option<EntityId>,
    /// Why the session has ended, while the server's last tick is still to be drawn.
    ending: Option<DisconnectReason>,
    has_ended: bool,
    end_reason: Option<DisconnectReason>,
    /// `None` until the game is ready for the present world.
    replica: Option<Box<Replica<G>>>,
    roster: Roster,
    events: Events<G>,
    waiting: Waiting,
    feed: ChangeFeed,
    requests: BTreeMap<RequestId, Time>,
    last_request: u64,
    /// What the server has yet to be told, because the session had no room. Only the newest of
    /// each counts, so a server that takes nothing cannot make a backlog grow.
    untold_ready: Option<u32>,
    untold_rates: Option<Rates>,
    next_loading_notice: Option<Time>,
    stats: ClientStats,
    payload: Vec<u8>,
}

impl<G: Game> Client<G> {
    /// A client that waits for [`connect`](Self::connect). The key is the player's identity.
    pub fn new(config: ClientConfig, key: SecretKey, rng: Rng) -> Result<Self, ConfigError> {
        let layout = Arc::new(GameLayout::of::<G>()?);
        let hello = config.hello(&layout.input)?;
        let ours = layout.compatibility::<G>(config.version.as_deref());
        Ok(Self {
            dialer: Dialer::new(key, ours, config.server_key, hello, config.session.clone(), rng),
            config,
            layout,
            now: Time::ZERO,
            joined: None,
            known_epoch: 0,
            eye: None,
            ending: None,
            has_ended: false,
            end_reason: None,
            replica: None,
            roster: Roster::default(),
            events: Events::default(),
            waiting: Waiting::default(),
            feed: ChangeFeed::default(),
            requests: BTreeMap::new(),
            last_request: 0,
            untold_ready: None,
            untold_rates: None,
            next_loading_notice: None,
            stats: ClientStats::default(),
            payload: Vec::new(),
        })
    }

    /// Starts to join the server at this address. Call it for each address that the server may
    /// have: the first to answer wins. It ends in `Connected` or `Disconnected`.
    pub fn connect(&mut self, address: impl Into<Route>) {
        self.dialer.add_route(address.into());
    }

    /// Leaves, or cancels the join. Drive the client until [`is_closed`](Self::is_closed), so that
    /// the server hears of it through loss.
    pub fn disconnect(&mut self) {
        self.dialer.close(self.now);
        self.handle_session_events();
        self.end();
    }

    /// Whether the client is in.
    pub fn is_connected(&self) -> bool {
        self.joined.is_some() && !self.has_ended
    }

    /// Whether the session has ended and nothing is left to send.
    pub fn is_closed(&self) -> bool {
        self.has_ended && !self.dialer.is_closing()
    }

    /// Why the session has ended, or the join has failed.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.end_reason.as_ref()
    }

    /// The next thing that happened, if any.
    pub fn poll_event(&mut self) -> Option<ClientEvent<G>> {
        self.flush_effects();
        self.events.pop(self.now)
    }

    /// With [`loads_levels`](ClientConfig::loads_levels): says that the level of the last
    /// `WorldStarted` that was polled is loaded, so that snapshots can start.
    pub fn finish_loading(&mut self) {
        if !self.events.has_unread_world() && !self.config.console {
            self.enter_world();
        }
    }

    /// Sets a player's input for the ticks from now on. Call it in each frame, after reading what the
    /// input aims at: a shot is rewound to what is drawn now.
    ///
    /// A frame that sets a `pulse`, or presses a `button`, gives the next tick its whole input, even
    /// if this is called again first. So a click keeps its own aim. A press in a pause is dropped.
    pub fn set_input(&mut self, player: PlayerId, input: &G::Input) {
        if let Some(replica) = &mut self.replica {
            replica.set_input(player, input, Timing { frame: self.now, event: None });
        }
    }

    /// The same for an input event whose time is known, on the clock that this client is given. Call it
    /// for each event in order, with the whole input as it then was, before the frame's ticks.
    ///
    /// A press goes to the tick that `at` falls in, or to the next that has no input yet. With
    /// [`Game::SUB_TICK`], the rules are told [its moment](Step::pressed_at) there. After a plain
    /// `set_input`, that is taken to be halfway through the last frame.
    pub fn set_input_at(&mut self, player: PlayerId, input: &G::Input, at: Time) {
        /// An event can be read a while after the client was given the time.
        const MOST_AHEAD: Duration = Duration::from_millis(50);

        let timing = Timing { frame: self.now, event: Some(at.min(self.now + MOST_AHEAD)) };
        if let Some(replica) = &mut self.replica {
            replica.set_input(player, input, timing);
        }
    }

    /// The next tick to predict, or to resimulate after a correction. Call it until it gives `None`.
    pub fn next_tick(&mut self) -> Option<Step<'_, G>> {
        self.flush_effects();
        self.replica.as_mut().filter(|_| !self.has_ended)?.next_tick(self.now, &mut self.stats)
    }

    /// Asks for other limits, and sends within them.
    pub fn set_rates(&mut self, rates: Rates) {
        self.config.rates = rates;
        self.dialer.session_mut().into_iter().for_each(|session| session.set_rate(rates.bytes()));
        self.untold_rates = Some(rates).filter(|_| !self.config.console);
        self.tell_server();
    }

    /// This client's players, in the order of [`ClientConfig::names`]. Empty until it is in.
    pub fn players(&self) -> &[PlayerId] {
        self.joined.as_ref().map_or(&[], |joined| &joined.players)
    }

    /// Everyone in the match.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// The server's ticks a second, once the client is in.
    pub fn tick_rate(&self) -> Option<u32> {
        self.joined.as_ref().map(|joined| joined.tick_rate)
    }

    /// What the server gave its last [`reset`](crate::Server::reset).
    pub fn level(&self) -> &str {
        self.joined.as_ref().map_or("", |joined| &joined.level)
    }

    /// The key that the server has proven.
    pub fn server_key(&self) -> Option<PublicKey> {
        self.dialer.session().map(Session::key)
    }

    /// The address at which the server answered.
    pub fn server_address(&self) -> Option<PeerAddr> {
        self.dialer.session().map(|session| session.route().peer)
    }

    /// The time that the client was last given.
    pub fn now(&self) -> Time {
        self.now
    }

    /// How the connection is doing.
    pub fn stats(&self) -> ClientStats {
        let mut stats = self.stats.clone();
        if let Some(clocks) = self.replica.as_ref().and_then(|replica| replica.clocks.as_ref()) {
            [stats.input_lead, stats.view_delay] = clocks.margins();
            stats.input_delay = clocks.input_delay();
        }
        self.dialer.session().into_iter().for_each(|session| stats.link = session.stats());
        stats
    }

    /// The level that the game has been told of, and has not loaded.
    #[cfg(feature = "runtime")]
    pub(crate) fn level_to_load(&self) -> Option<&str> {
        let is_loading = self.replica.is_none() && !self.events.has_unread_world();
        (is_loading && self.is_connected()).then(|| self.level())
    }

    pub(crate) fn dialer(&self) -> &Dialer {
        &self.dialer
    }

    /// For tests and fuzzers, to send what no honest client would. No part of the API.
    #[doc(hidden)]
    pub fn dialer_mut(&mut self) -> &mut Dialer {
        &mut self.dialer
    }

    fn flush_effects(&mut self) {
        for event in self.replica.iter_mut().flat_map(|replica| replica.prediction.take_effects()) {
            self.events.show(event, true, Duration::ZERO, self.now);
        }
    }

    fn handle_session_events(&mut self) {
        while let Some(event) = self.dialer.poll_event() {
            match event {
                DialerEvent::Accepted { welcome } => self.join(&welcome),
                DialerEvent::Closed { reason } => {
                    // What the server said before it closed comes first.
                    self.receive_messages();
                    self.ending = Some(reason).filter(|_| !self.has_ended);
                }
            }
        }
        if !self.replica.as_ref().is_some_and(|replica| replica.is_playing_out()) {
            self.end();
        }
    }

    fn take_snapshot(&mut self, payload: &[u8], is_final: bool) {
        if let Some((replica, session)) = self.replica.as_mut().zip(self.dialer.session_mut()) {
            // A snapshot shows that the level is behind both sides.
            session.set_timeout(self.config.session.timeout);
            let Self { now, events, stats, .. } = self;
            replica.receive(*now, payload, is_final, session, events, stats);
        }
    }

    /// Comes before the snapshot that it rides with.
    fn receive_forwarded(&mut self) {
        let Some(session) = self.dialer.session_mut() else { return };
        while let Some(bytes) = session.receive(FORWARDING_LANE) {
            if self.replica.as_mut().is_some_and(|it| it.receive_forwarded(&bytes).is_err()) {
                session.report_malformed();
            }
        }
    }

    /// Tells the server that this client is alive and loading, so that it waits longer.
    fn tell_of_loading(&mut self, out: &mut Outbox) {
        let is_due = self.next_loading_notice.take_if(|at| *at <= self.now).is_some();
        let epoch =
            self.joined.as_ref().filter(|_| is_due && self.replica.is_none()).map(|it| it.epoch);
        let session = self.dialer.session_mut().filter(|session| session.is_open());
        let Some((epoch, session)) = epoch.zip(session) else { return };
        self.next_loading_notice = Some(self.now + LOADING_NOTICE_INTERVAL);
        self.payload.clear();
        let nothing = InputHeader::default();
        InputWriter::new(&mut self.payload, &self.layout.input, epoch, nothing).finish();
        (0..LOADING_NOTICES).for_each(|_| session.send_payload(self.now, &self.payload, out));
    }

    fn join(&mut self, welcome: &[u8]) {
        let is_sane = |welcome: &Welcome| {
            (1..=Origin::MAX_TICK_RATE).contains(&welcome.tick_rate)
                && welcome.delay_rule.has_sound_delays()
                && welcome.delay_rule.has_sound_cap()
                && welcome.players.len() == self.config.player_count()
        };
        let Some(mut welcome) = decode_control(welcome).filter(is_sane) else {
            return self.dialer.close_with(self.now, DisconnectReason::Malformed);
        };
        // The level is kept only once `start_world` has made it printable.
        let (epoch, level) = (welcome.epoch, std::mem::take(&mut welcome.level));
        self.joined = Some(welcome);
        self.known_epoch = epoch;
        self.dialer.session_mut().into_iter().for_each(|s| s.set_rate(self.config.rates.bytes()));
        self.events.push(ClientEvent::Connected);
        if !self.config.console {
            self.start_world(epoch, &level);
        }
    }

    fn end(&mut self) {
        if let Some(reason) = self.ending.take() {
            self.release_messages(true);
            self.flush_effects();
            (self.has_ended, self.end_reason) = (true, Some(reason.clone()));
            self.abandon_requests();
            self.events.push(ClientEvent::Disconnected { reason });
        }
    }

    fn start_world(&mut self, epoch: u32, level: &str) {
        let Some(joined) = &mut self.joined else { return };
        if !self.events.has_unread_world() {
            self.known_epoch = joined.epoch;
        }
        (joined.epoch, self.eye) = (epoch, None);
        joined.level = crate::base::printable(level, level.len());
        self.replica = None;
        self.events.push(ClientEvent::WorldStarted { level: joined.level.clone() });
        if self.config.loads_levels {
            let timeout = Duration::from_millis(joined.loading_timeout_ms.into())
                .max(self.config.session.timeout);
            self.dialer.session_mut().into_iter().for_each(|session| session.set_timeout(timeout));
            self.next_loading_notice = Some(self.now);
        } else {
            self.enter_world();
        }
    }

    fn enter_world(&mut self) {
        let Some(joined) = self.joined.as_ref().filter(|_| self.replica.is_none()) else { return };
        self.replica = Some(Box::new(Replica::new(self.layout.clone(), joined)));
        self.untold_ready = Some(joined.epoch);
        self.tell_server();
    }
}

impl<G: Game> Node for Client<G> {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        self.now = self.now.max(now);
        self.payload.clear();
        let payload = self.dialer.receive(now, from, datagram, out);
        let has_payload =
            payload.map(|payload| self.payload.extend_from_slice(payload.bytes)).is_some();
        self.handle_session_events();
        self.receive_messages();
        self.receive_forwarded();
        self.receive_large_state();
        if has_payload {
            let payload = std::mem::take(&mut self.payload);
            self.take_snapshot(&payload, false);
            self.payload = payload;
        }
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        self.now = self.now.max(now);
        // After a freeze on either side, the smoothed round trip still has the freeze in it.
        let round_trip = self.dialer.session().map(|session| session.stats().min_round_trip);
        // What a server's last snapshot has left to draw comes to rest also after the end.
        if let Some(replica) = self.replica.as_mut().filter(|it| !self.has_ended || it.is_final) {
            let (mut too_late, round_trip) = (Events::default(), round_trip.unwrap_or_default());
            let events = if self.has_ended { &mut too_late } else { &mut self.events };
            replica.advance(self.now, round_trip, &self.config, events);
        }
        self.receive_messages();
        self.tell_server();
        self.tell_of_loading(out);
        self.expire_requests();
        let session = self.dialer.session_mut().filter(|_| !self.has_ended);
        if let Some((replica, session)) = self.replica.as_mut().zip(session) {
            replica.send(self.now, session, self.config.rates, &mut self.payload, out);
        }
        self.dialer.update(now, out);
        self.handle_session_events();
    }

    fn next_wake(&self) -> Option<Time> {
        let replica = self.replica.as_ref().filter(|_| !self.has_ended);
        let input = replica.and_then(|replica| Some(replica.clocks.as_ref()?.next_due()));
        let request = self.requests.values().next().copied();
        [self.dialer.next_wake(), input, self.waiting.next_wake(), request]
            .into_iter()
            .flatten()
            .min()
    }
}

impl<G: Game> fmt::Debug for Client<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("server", &self.server_address())
            .field("players", &self.players())
            .finish_non_exhaustive()
    }
}
