//! Runs a server and its clients a millisecond at a time, and keeps what they were told.

pub use crate::yard::*;
pub use fragwire::glam::Vec2;
pub use fragwire::sim::{Link, Network, Socket};
pub use fragwire::*;
pub use std::collections::{BTreeMap, BTreeSet};
pub use std::time::Duration;

pub const SECOND: Duration = Duration::from_secs(1);

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// It flies at 20 m/s on both sides, and never bursts.
pub fn rocket() -> Thing {
    Thing::Rocket { body: Body::default(), bursts: Tick(u64::MAX) }
}

pub fn bad_link() -> Link {
    Link::round_trip_ms(150).jitter_ms(20).loss(0.1)
}

pub fn server_config(change: impl FnOnce(&mut ServerConfig)) -> ServerConfig {
    let mut config = ServerConfig::default();
    change(&mut config);
    config
}

pub fn client_config(change: impl FnOnce(&mut ClientConfig)) -> ClientConfig {
    let mut config = ClientConfig::default();
    change(&mut config);
    config
}

type Rule = Box<dyn FnMut(&mut Step<'_, Yard>)>;
type Driver = Box<dyn FnMut(&Client<Yard>) -> Controls>;

pub struct Seat {
    pub client: Client<Yard>,
    pub key: SecretKey,
    pub socket: Socket,
    pub controls: Controls,
    /// Stands in for `controls`.
    pub driver: Option<Driver>,
    pub events: Vec<ClientEvent<Yard>>,
    pub changes: Vec<Change>,
    pub follows_changes: bool,
    /// Without it, the session goes on but no tick is stepped.
    pub plays: bool,
    pub restores: Vec<Tick>,
    pub frame: Duration,
    pub next_frame: Time,
}

impl Seat {
    pub fn player(&self) -> PlayerId {
        self.client.players()[0]
    }

    pub fn sees(&self, id: EntityId) -> bool {
        self.client.entity(id).is_some()
    }

    pub fn own_body(&self) -> Body {
        self.client.entity(self.client.body_id(self.player()).unwrap()).unwrap().body().clone()
    }

    pub fn pick<T>(&self, pick: impl Fn(&ClientEvent<Yard>) -> Option<T>) -> Vec<T> {
        self.events.iter().filter_map(pick).collect()
    }

    pub fn messages(&self) -> Vec<Say> {
        self.pick(|event| match event {
            ClientEvent::Message { message, .. } => Some(message.clone()),
            _ => None,
        })
    }

    pub fn noises(&self) -> Vec<Noise> {
        self.pick(|event| match event {
            ClientEvent::Event { event, .. } => Some(event.clone()),
            _ => None,
        })
    }

    pub fn disconnects(&self) -> Vec<DisconnectReason> {
        self.pick(|event| match event {
            ClientEvent::Disconnected { reason, .. } => Some(reason.clone()),
            _ => None,
        })
    }

    /// Walks in a circle, so that every tick has another input.
    pub fn circle(&mut self) {
        self.driver = Some(Box::new(|client| {
            let walk = Vec2::from_angle((client.tick().0 % 1024) as f32 / 8.0);
            Controls { walk, ..Controls::default() }
        }));
    }

    /// Everything that a frame does between its two exchanges.
    pub fn play(&mut self) {
        self.events.extend(std::iter::from_fn(|| self.client.poll_event()));
        let controls =
            self.driver.as_mut().map_or(self.controls.clone(), |drive| drive(&self.client));
        (self.controls.fire, self.controls.launch) = (false, false);
        for player in self.client.players().to_vec() {
            self.client.set_input(player, &controls);
        }
        while let Some(mut step) = self.client.next_tick() {
            self.restores.extend(step.restored());
            play(&mut step);
        }
        if self.follows_changes {
            self.changes.extend(self.client.changes());
        }
    }
}

pub struct Scenario {
    pub net: Network,
    pub server: Server<Yard>,
    pub socket: Socket,
    pub bridge: Bridge,
    pub seats: Vec<Seat>,
    pub events: Vec<ServerEvent<Yard>>,
    /// Runs on the server after the shared rules.
    pub rule: Rule,
    /// The server's entities after each of the last ticks, if kept.
    pub truth: Option<BTreeMap<Tick, BTreeMap<EntityId, Thing>>>,
    pub server_frozen_until: Time,
}

impl Scenario {
    pub fn new(seed: u64) -> Self {
        Self::with(Network::new(seed), ServerConfig::default())
    }

    pub fn with(mut net: Network, config: ServerConfig) -> Self {
        let key = SecretKey::generate(&mut net.rng());
        Self {
            server: Server::new(config, key, net.rng()).unwrap(),
            socket: net.bind("10.0.0.1:27800".parse().unwrap()),
            net,
            bridge: Bridge::default(),
            seats: Vec::new(),
            events: Vec::new(),
            rule: Box::new(|_| {}),
            truth: None,
            server_frozen_until: Time::ZERO,
        }
    }

    /// Adds a client that is in, and has settled.
    pub fn joined(mut self, link: Link) -> Self {
        self.join(link, ClientConfig::default());
        self
    }

    pub fn join(&mut self, link: Link, config: ClientConfig) -> usize {
        let key = SecretKey::generate(&mut self.net.rng());
        let seat = self.dial(link, config, key);
        self.run_until(|game| game.seats[seat].client.world().is_some());
        self.run_for(2 * SECOND);
        seat
    }

    pub fn dial(&mut self, link: Link, config: ClientConfig, key: SecretKey) -> usize {
        let socket = self.net.bind(([10, 0, 1, self.seats.len() as u8 + 1], 5000).into());
        self.net.set_link(socket, link);
        let mut client = Client::new(config, key.clone(), self.net.rng()).unwrap();
        client.connect(self.net.address(self.socket));
        self.seats.push(Seat {
            client,
            key,
            socket,
            controls: Controls::default(),
            driver: None,
            events: Vec::new(),
            changes: Vec::new(),
            follows_changes: false,
            plays: true,
            restores: Vec::new(),
            frame: millis(4),
            next_frame: self.net.now(),
        });
        self.seats.len() - 1
    }

    pub fn set_link(&mut self, seat: usize, link: Link) {
        self.net.set_link(self.seats[seat].socket, link);
    }

    pub fn freeze(&mut self, seat: usize, span: Duration) {
        self.seats[seat].next_frame = self.net.now() + span;
    }

    pub fn connection(&self, seat: usize) -> ConnectionId {
        self.server.connection_of(self.seats[seat].player()).unwrap()
    }

    pub fn server_stats(&self, seat: usize) -> ConnectionStats {
        self.server.connection_stats(self.connection(seat)).unwrap()
    }

    pub fn body_id(&self, seat: usize) -> EntityId {
        self.server.world().body_id(self.seats[seat].player()).unwrap()
    }

    /// A client's body, as the server has it.
    pub fn body(&mut self, seat: usize) -> &mut Body {
        self.thing(self.body_id(seat))
    }

    pub fn thing(&mut self, id: EntityId) -> &mut Body {
        self.server.world_mut().get_mut(id).unwrap().body_mut()
    }

    pub fn spawn(&mut self, thing: Thing) -> EntityId {
        self.server.world_mut().spawn(thing)
    }

    pub fn give_body(&mut self, player: PlayerId) {
        let body = self.spawn(Thing::Runner(Body { ammo: 100, ..Body::default() }));
        self.server.world_mut().control(player, &[body]).unwrap();
    }

    /// Spawns crates that wander, each in its own way, so that they cost real bytes.
    pub fn crowd(&mut self, count: usize) -> Vec<EntityId> {
        let ids: Vec<_> = (0..count).map(|n| self.spawn(Thing::at(n as f32, 0.0))).collect();
        let (moved, mut rng) = (ids.clone(), self.net.rng());
        self.rule = Box::new(move |step| {
            for &id in &moved {
                let stride = Vec2::new(rng.fraction() as f32, rng.fraction() as f32 - 0.5);
                step.get_mut(id)
                    .into_iter()
                    .for_each(|thing| thing.body_mut().position += stride * 0.1);
            }
        });
        ids
    }

    pub fn messages(&self) -> Vec<Say> {
        let said = self.events.iter().filter_map(|event| match event {
            ServerEvent::Message { message, .. } => Some(message.clone()),
            _ => None,
        });
        said.collect()
    }

    pub fn run_for(&mut self, span: Duration) {
        self.watch(span, |_| {});
    }

    /// Calls `check` after every millisecond.
    pub fn watch(&mut self, span: Duration, mut check: impl FnMut(&mut Self)) {
        for _ in 0..span.as_millis() {
            self.advance();
            check(self);
        }
    }

    /// Returns how long it took.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> Duration {
        let start = self.net.now();
        while !is_done(self) {
            assert!(self.net.now().since(start) < 60 * SECOND, "it never happened");
            self.advance();
        }
        self.net.now().since(start)
    }

    pub fn advance(&mut self) {
        self.net.advance(millis(1));
        let now = self.net.now();
        if now >= self.server_frozen_until {
            self.serve();
        }
        for seat in self.seats.iter_mut().filter(|seat| seat.next_frame <= now) {
            seat.next_frame = (seat.next_frame + seat.frame).max(now);
            self.net.exchange(seat.socket, &mut seat.client);
            if seat.plays {
                seat.play();
            }
            self.net.exchange(seat.socket, &mut seat.client);
        }
    }

    fn serve(&mut self) {
        self.net.exchange(self.socket, &mut self.bridge.around(&mut self.server));
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::PlayerJoined { player, .. } => self.give_body(player),
                ServerEvent::PlayerLeft { player, .. } => {
                    let world = self.server.world_mut();
                    world.body_id(player).and_then(|body| world.despawn(body));
                }
                _ => {}
            }
            self.events.push(event);
        }
        loop {
            let Some(mut step) = self.server.next_tick() else { break };
            play(&mut step);
            (self.rule)(&mut step);
            drop(step);
            if let Some(truth) = &mut self.truth {
                let world = self.server.world();
                truth.insert(
                    world.tick(),
                    world.iter().map(|(id, thing)| (id, thing.clone())).collect(),
                );
                truth.remove(&(world.tick() - 512));
            }
        }
        self.net.exchange(self.socket, &mut self.bridge.around(&mut self.server));
    }

    /// Checks that all that a client holds of others is the server's state at its snapshot's tick.
    #[track_caller]
    pub fn assert_matches_truth(&self, seat: usize) {
        let client = &self.seats[seat].client;
        let (world, tick) = (client.world().unwrap(), client.snapshot_tick());
        let Some(truth) = self.truth.as_ref().unwrap().get(&tick) else { return };
        let is_other = |(_, thing): &(EntityId, &Thing)| !matches!(thing, Thing::Runner(_));
        let held: Vec<_> = world.iter().filter(is_other).collect();
        let expected: Vec<_> =
            truth.iter().map(|(id, thing)| (*id, thing)).filter(is_other).collect();
        assert_eq!(held, expected, "at tick {tick}");
        assert_eq!(client.stats().decode_failures, 0);
    }
}
