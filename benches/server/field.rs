//! A large, flat world of players, wanderers and stones, in the simulator.

use fragwire::glam::{Vec2, Vec3};
use fragwire::sim::{Link, Network, Socket};
use fragwire::{
    Client, ClientConfig, EntityId, Game, Nearby, Node, Outbox, Replicate, Rng, SecretKey, Server,
    ServerConfig, ServerEvent, Step,
};
use std::time::{Duration, Instant};

pub const ENTITIES: usize = 10_000;
pub const CLIENTS: usize = 256;
/// A tenth of the entities move in every tick.
const WANDERERS: usize = ENTITIES / 10;
const SIDE: f32 = 1000.0;
/// This takes in a fiftieth of the field, so each client sees about 200 entities.
const SIGHT: f32 = 80.0;
pub const TICK: Duration = Duration::from_micros(15_625);

#[derive(Replicate, Clone, Default)]
pub struct Thing {
    #[net(range = -4000.0..4000.0, step = 0.01)]
    pub position: Vec2,
    #[net(angle, bits = 12)]
    pub heading: f32,
    pub health: u8,
}

#[derive(Replicate, Clone, Default)]
pub struct Controls {
    #[net(angle, bits = 12)]
    pub heading: f32,
}

pub struct Field;

impl Game for Field {
    const NAME: &'static str = "field";
    type Entity = Thing;
    type Input = Controls;
    type Globals = ();
    type Event = ();
    type Message = ();
}

fn walk(step: &mut Step<'_, Field>) {
    for (player, controls) in step.inputs() {
        step.body_mut(player).into_iter().for_each(|body| body.stride(controls.heading));
    }
}

impl Thing {
    fn stride(&mut self, heading: f32) {
        self.heading = heading;
        self.position += Vec2::from_angle(heading) * 0.1;
    }

    /// Somewhere in a square around the middle of the field, or around a spot out of everyone's sight.
    fn scattered(rng: &mut Rng, side: f32, is_far: bool) -> Self {
        let spot = Vec2::new(rng.fraction() as f32, rng.fraction() as f32) - 0.5;
        let position = spot * side + if is_far { Vec2::X * 2.0 * SIDE } else { Vec2::ZERO };
        Self { position, heading: rng.fraction() as f32 * 6.0, health: 100 }
    }
}

/// Stones beyond the usual.
#[derive(Clone, Copy, Debug)]
pub enum Extra {
    None,
    Unseen,
    InSight,
}

pub struct Crowd {
    net: Network,
    socket: Socket,
    pub server: Server<Field>,
    pub clients: Vec<(Socket, Client<Field>)>,
    /// The time that clients have spent predicting and resimulating.
    pub stepping: Duration,
    wanderers: Vec<EntityId>,
    rng: Rng,
    outbox: Outbox,
}

impl Crowd {
    pub fn new(extra: Extra) -> Self {
        Self::with(extra, ServerConfig::default())
    }

    pub fn with(extra: Extra, mut config: ServerConfig) -> Self {
        let mut net = Network::new(1);
        let (mut rng, socket) = (net.rng(), net.bind(([10, 0, 0, 1], 27800).into()));
        config.max_players = CLIENTS;
        let mut server =
            Server::new(config, SecretKey::generate(&mut rng), rng.fork()).expect("settings");
        server.set_interest(Nearby::new(SIGHT, |thing: &Thing| {
            Some(Vec3::from((thing.position, 0.0)))
        }));
        let mut spawn = |is_far| server.world_mut().spawn(Thing::scattered(&mut rng, SIDE, is_far));
        let things: Vec<_> = (0..ENTITIES - CLIENTS).map(|_| spawn(false)).collect();
        if !matches!(extra, Extra::None) {
            (0..9 * ENTITIES).for_each(|_| _ = spawn(matches!(extra, Extra::Unseen)));
        }
        let wanderers = things.into_iter().step_by(ENTITIES / WANDERERS).collect();
        Self {
            net,
            socket,
            server,
            clients: Vec::new(),
            stepping: Duration::ZERO,
            wanderers,
            rng,
            outbox: Outbox::default(),
        }
    }

    pub fn join(&mut self, count: usize) {
        for _ in 0..count {
            let socket = self.net.bind(([10, 1, 0, 1], 1000 + self.clients.len() as u16).into());
            self.net.set_link(socket, Link::round_trip_ms(100));
            let key = SecretKey::generate(&mut self.rng);
            let mut client =
                Client::new(ClientConfig::default(), key, self.rng.fork()).expect("settings");
            client.connect(self.net.address(self.socket));
            self.clients.push((socket, client));
        }
    }

    /// Runs one tick everywhere. `measure` is handed all of the server's work, and only that.
    pub fn tick<T>(&mut self, measure: impl FnOnce(&mut dyn FnMut()) -> T) -> T {
        self.net.advance(TICK);
        for (socket, client) in &mut self.clients {
            self.net.exchange(*socket, client);
            while client.poll_event().is_some() {}
            if let Some(&player) = client.players().first() {
                let heading = player.0 as f32 + client.tick().0 as f32 / 100.0;
                client.set_input(player, &Controls { heading });
            }
            let start = Instant::now();
            while let Some(mut step) = client.next_tick() {
                walk(&mut step);
            }
            self.stepping += start.elapsed();
            self.net.exchange(*socket, client);
        }
        let arrived: Vec<_> = std::iter::from_fn(|| self.net.receive(self.socket)).collect();
        let now = self.net.now();
        let measured = measure(&mut || {
            for (from, datagram) in &arrived {
                self.server.receive(now, *from, datagram, &mut self.outbox);
            }
            self.server.update(now, &mut self.outbox);
            self.serve();
            self.server.update(now, &mut self.outbox);
        });
        self.outbox.iter().for_each(|(to, datagram)| self.net.send(self.socket, to, datagram));
        self.outbox.clear();
        measured
    }

    fn serve(&mut self) {
        while let Some(event) = self.server.poll_event() {
            if let ServerEvent::PlayerJoined { player, .. } = event {
                let world = self.server.world_mut();
                let body = world.spawn(Thing::scattered(&mut self.rng, SIDE - 2.0 * SIGHT, false));
                world.control(player, &[body]).expect("one small entity");
            }
        }
        while let Some(mut step) = self.server.next_tick() {
            walk(&mut step);
            for &id in &self.wanderers {
                let turn = (self.rng.fraction() as f32 - 0.5) * 0.2;
                step.get_mut(id).into_iter().for_each(|thing| thing.stride(thing.heading + turn));
            }
        }
    }
}
