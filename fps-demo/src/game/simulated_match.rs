//! A server and its clients on the simulator.

use super::{Arena, Body, Match, MatchSettings, Seat, Team, body_of};
use crate::game::bots::Brain;
use fragwire::sim::{Link, Network, Socket};
use fragwire::{Client, ClientConfig, PlayerId, SecretKey, Server, ServerConfig};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

/// The step of virtual time, and how often the server looks at its socket.
const STEP: Duration = Duration::from_millis(1);
/// Clients draw at 200 frames a second, each in its own phase.
const STEPS_PER_FRAME: usize = 5;

type Pilot = Box<dyn FnMut(&mut Seat, &mut Client<Arena>)>;

/// A whole match on a simulated network, for tests and benches. A mistake in its use panics.
///
/// ```
/// use fragwire::sim::Link;
/// use fragwire_demo::game::{MatchSettings, SimulatedMatch, Team};
///
/// let mut game = SimulatedMatch::new(1, MatchSettings { bots: 7, ..MatchSettings::default() });
/// let ann = game.join("ann", Team::Free, Link::round_trip_ms(80).loss(0.05));
/// game.autopilot(ann);
/// game.run_until(20.0, |game| game.referee.standings(&game.server).iter().any(|it| it.frags > 0));
/// ```
pub struct SimulatedMatch {
    pub net: Network,
    pub socket: Socket,
    pub server: Server<Arena>,
    pub referee: Match,
    pub clients: Vec<SimulatedClient>,
    steps: usize,
}

/// One client of a [`SimulatedMatch`].
pub struct SimulatedClient {
    pub socket: Socket,
    pub key: SecretKey,
    pub client: Client<Arena>,
    pub seat: Seat,
    /// Called in each frame, to set the input.
    pub pilot: Pilot,
    /// A frozen client does nothing at all, as after a crash.
    pub frozen: bool,
}

impl SimulatedMatch {
    pub fn new(seed: u64, settings: MatchSettings) -> Self {
        Self::with_config(seed, settings, ServerConfig::default())
    }

    pub fn with_config(seed: u64, settings: MatchSettings, config: ServerConfig) -> Self {
        let mut net = Network::new(seed);
        let socket = net.bind(SocketAddr::from(([10, 0, 0, 1], 27800)));
        let key = SecretKey::generate(&mut net.rng());
        let mut server = Server::new(config, key, net.rng()).expect("valid server settings");
        let referee = Match::new(settings, &mut server, net.rng());
        Self { net, socket, server, referee, clients: Vec::new(), steps: 0 }
    }

    /// Starts a client's join, and returns its index in `clients`. It stands still until piloted.
    pub fn join(&mut self, name: &str, team: Team, link: Link) -> usize {
        let mut config = ClientConfig::default();
        config.names = vec![name.to_owned()];
        let key = SecretKey::generate(&mut self.net.rng());
        self.join_with(config, key, team, link)
    }

    pub fn join_with(
        &mut self,
        mut config: ClientConfig,
        key: SecretKey,
        team: Team,
        link: Link,
    ) -> usize {
        let index = self.clients.len();
        let ip = Ipv4Addr::from_bits(Ipv4Addr::new(10, 1, 0, 1).to_bits() + index as u32);
        let socket = self.net.bind(SocketAddr::from((ip, 5000)));
        self.net.set_link(socket, link);
        config.loads_levels = true;
        let mut client =
            Client::new(config, key.clone(), self.net.rng()).expect("valid client settings");
        client.connect(self.net.address(self.socket));
        let (seat, pilot) = (Seat::new(team), Box::new(|_: &mut Seat, _: &mut Client<Arena>| {}));
        self.clients.push(SimulatedClient { socket, key, client, seat, pilot, frozen: false });
        index
    }

    /// Lets a bot's brain play for a client.
    pub fn autopilot(&mut self, client: usize) {
        let mut brain = Brain::new(self.net.rng());
        self.clients[client].pilot = Box::new(move |seat, client| brain.drive(seat, client));
    }

    /// The id of a client's player, who must have joined.
    pub fn player(&self, client: usize) -> PlayerId {
        self.clients[client].seat.player().expect("the client has joined")
    }

    /// A client's body, as the server has it.
    pub fn body(&self, client: usize) -> Option<Body> {
        body_of(self.server.world(), self.clients[client].seat.player()?).copied()
    }

    pub fn run_for(&mut self, seconds: f32) {
        (0..(seconds / STEP.as_secs_f32()).round() as u64).for_each(|_| self.step());
    }

    /// Runs until `is_done`, and panics if that takes longer than `at_most_seconds`.
    #[track_caller]
    pub fn run_until(&mut self, at_most_seconds: f32, mut is_done: impl FnMut(&Self) -> bool) {
        let deadline = self.net.now() + Duration::from_secs_f32(at_most_seconds);
        while !is_done(self) {
            assert!(self.net.now() < deadline, "it did not happen within {at_most_seconds} s");
            self.step();
        }
    }

    /// Runs one millisecond. A client that lacks the map is handed it, as a download would.
    pub fn step(&mut self) {
        self.net.advance(STEP);
        self.net.exchange(self.socket, &mut self.server);
        while let Some(event) = self.server.poll_event() {
            self.referee.handle(&mut self.server, event);
        }
        if self.referee.run_ticks(&mut self.server) > 0 {
            self.net.exchange(self.socket, &mut self.server);
        }

        self.steps += 1;
        let due =
            self.clients.iter_mut().skip(self.steps % STEPS_PER_FRAME).step_by(STEPS_PER_FRAME);
        for SimulatedClient { socket, client, seat, pilot, .. } in due.filter(|it| !it.frozen) {
            self.net.exchange(*socket, client);
            pilot(seat, client);
            seat.update(client);
            seat.load(client, self.referee.map().clone());
            self.net.exchange(*socket, client);
        }
    }
}
