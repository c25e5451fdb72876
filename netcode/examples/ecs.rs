//! A top-down game whose state lives in an ECS and which steps its own physics: players skate on
//! ice and knock a puck about.
//!
//! `cargo run --example ecs` plays a server and two clients in the simulator, on a bad link, and
//! draws what the first client sees.

use fragwire::glam::Vec2;
use fragwire::sim::{Link, Network, Socket};
use fragwire::{
    Change, Client, ClientConfig, EntityId, Game, Replicate, SecretKey, Server, ServerConfig,
    ServerEvent, Step,
};
use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::time::Duration;

const RINK: Vec2 = Vec2::new(15.0, 5.0);
const RADIUS: f32 = 0.5;
const THRUST: f32 = 12.0;
const FRICTION: f32 = 0.8;
const FRAME: Duration = Duration::from_millis(5);

/// Both a replicated field and a component of the physics.
#[derive(Replicate, Clone, Copy, Default)]
struct Disc {
    #[net(range = -16.0..16.0, step = 0.001, follows = "velocity")]
    position: Vec2,
    #[net(range = -64.0..64.0, step = 0.001)]
    velocity: Vec2,
}

#[derive(Replicate, Clone)]
enum Piece {
    Skater(Disc),
    Puck(Disc),
}

impl Piece {
    fn disc(&self) -> Disc {
        let (Self::Skater(disc) | Self::Puck(disc)) = self;
        *disc
    }
}

#[derive(Replicate, Clone, Default)]
struct Controls {
    #[net(range = -1.0..1.0, step = 0.02)]
    thrust: Vec2,
}

struct Hockey;

impl Game for Hockey {
    const NAME: &'static str = "hockey";
    type Entity = Piece;
    type Input = Controls;
    type Globals = ();
    type Event = ();
    type Message = ();

    /// The physics keeps exact values between ticks, and a client restores quantised ones, so the
    /// two sides drift by a hair. That is not worth a replay.
    fn needs_correction(predicted: &Piece, actual: &Piece) -> bool {
        predicted.disc().position.distance(actual.disc().position) > 0.02
    }
}

/// The game's own simulation. The server's holds every disc, and a client's those that it predicts.
#[derive(Default)]
struct Physics {
    ecs: hecs::World,
    bodies: BTreeMap<EntityId, hecs::Entity>,
}

impl Physics {
    fn step(&mut self, mut step: Step<'_, Hockey>) {
        self.adopt(&step);
        let dt = step.dt();
        for (player, controls) in step.inputs() {
            let body = step.body_id(player).and_then(|id| self.bodies.get(&id));
            if let Some(Ok(disc)) = body.map(|&body| self.ecs.query_one_mut::<&mut Disc>(body)) {
                disc.velocity += controls.thrust.clamp_length_max(1.0) * THRUST * dt;
            }
        }
        let mut discs: Vec<_> =
            self.ecs.query_mut::<(&EntityId, &mut Disc)>().into_iter().collect();
        let mut rest = discs.as_mut_slice();
        while let Some(((id, disc), others)) = rest.split_first_mut() {
            others.iter_mut().for_each(|(_, other)| collide(disc, other));
            glide(disc, dt);
            if let Some(Piece::Skater(shared) | Piece::Puck(shared)) = step.get_mut(**id) {
                *shared = **disc;
            }
            rest = others;
        }
    }

    /// Takes in what is new, drops what is gone, and starts afresh after a correction.
    fn adopt(&mut self, step: &Step<'_, Hockey>) {
        let is_void = |id: &EntityId| step.restored().is_some() || step.get(*id).is_none();
        for (_, body) in self.bodies.extract_if(.., |id, _| is_void(id)) {
            self.ecs.despawn(body).expect("each body is in the ECS");
        }
        for (id, piece) in step.simulated().filter_map(|id| Some((id, step.get(id)?))) {
            self.bodies.entry(id).or_insert_with(|| self.ecs.spawn((id, piece.disc())));
        }
    }
}

fn glide(disc: &mut Disc, dt: f32) {
    disc.velocity *= 1.0 - FRICTION * dt;
    let unbounded = disc.position + disc.velocity * dt;
    disc.position = unbounded.clamp(-RINK, RINK);
    disc.velocity = Vec2::select(unbounded.cmpne(disc.position), -disc.velocity, disc.velocity);
}

fn collide(a: &mut Disc, b: &mut Disc) {
    let normal = (b.position - a.position).normalize_or_zero();
    let closing = (a.velocity - b.velocity).dot(normal);
    if a.position.distance(b.position) < 2.0 * RADIUS && closing > 0.0 {
        a.velocity -= normal * closing;
        b.velocity += normal * closing;
    }
}

/// What a client draws: an ECS that mirrors the change feed, with no scanning.
#[derive(Default)]
struct Scene {
    ecs: hecs::World,
    sprites: HashMap<EntityId, hecs::Entity>,
}

impl Scene {
    fn mirror(&mut self, client: &mut Client<Hockey>) -> Result<(), hecs::NoSuchEntity> {
        for change in client.changes() {
            match change {
                Change::Spawned(id) | Change::Changed(id) => {
                    let sprite = *self.sprites.entry(id).or_insert_with(|| self.ecs.spawn(()));
                    client.entity(id).map_or(Ok(()), |piece| self.ecs.insert_one(sprite, piece))?;
                }
                Change::LeftView(id) | Change::Destroyed(id) => {
                    self.sprites.remove(&id).map_or(Ok(()), |sprite| self.ecs.despawn(sprite))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn draw(&mut self) {
        let mut rows = vec![vec!['.'; 4 * RINK.x as usize + 1]; 2 * RINK.y as usize + 1];
        for piece in self.ecs.query_mut::<&Piece>() {
            let cell = (piece.disc().position.clamp(-RINK, RINK) + RINK) * Vec2::new(2.0, 1.0);
            rows[cell.y as usize][cell.x as usize] =
                if let Piece::Puck(_) = piece { 'o' } else { 'S' };
        }
        rows.into_iter().for_each(|row| println!("{}", String::from_iter(row)));
    }
}

struct Player {
    socket: Socket,
    client: Client<Hockey>,
    physics: Physics,
    scene: Scene,
}

impl Player {
    fn frame(&mut self, net: &mut Network, puck: EntityId) -> Result<(), Box<dyn Error>> {
        let client = &mut self.client;
        net.exchange(self.socket, client);
        while client.poll_event().is_some() {}
        let position = |id| client.entity(id).map(|piece| piece.disc().position);
        if let Some((skater, puck)) = client.eye().and_then(position).zip(position(puck)) {
            let thrust = (puck - skater).normalize_or_zero();
            client.set_input(client.players()[0], &Controls { thrust });
        }
        while let Some(step) = client.next_tick() {
            self.physics.step(step);
        }
        Ok(self.scene.mirror(client)?)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut net = Network::new(1);
    let address = "10.0.0.1:27800".parse()?;
    let socket = net.bind(address);
    let key = SecretKey::generate(&mut net.rng());
    let mut server = Server::<Hockey>::new(ServerConfig::default(), key, net.rng())?;
    let mut physics = Physics::default();
    let puck = server.world_mut().spawn(Piece::Puck(Disc::default()));

    let mut players = Vec::new();
    for host in [2, 3] {
        let socket = net.bind(([10, 0, 0, host], 5000).into());
        net.set_link(socket, Link::round_trip_ms(100).jitter_ms(10).loss(0.05));
        let key = SecretKey::generate(&mut net.rng());
        let mut client = Client::new(ClientConfig::default(), key, net.rng())?;
        client.connect(address);
        players.push(Player {
            socket,
            client,
            physics: Physics::default(),
            scene: Scene::default(),
        });
    }

    for _ in 0..Duration::from_secs(20).div_duration_f32(FRAME) as u32 {
        net.advance(FRAME);
        net.exchange(socket, &mut server);
        while let Some(event) = server.poll_event() {
            if let ServerEvent::PlayerJoined { player, .. } = event {
                let position = Vec2::from_angle(2.0 * player.0 as f32) * 4.0;
                let skater = Piece::Skater(Disc { position, ..Disc::default() });
                let skater = server.world_mut().spawn(skater);
                server.world_mut().control(player, &[skater])?;
            }
        }
        while let Some(step) = server.next_tick() {
            physics.step(step);
        }
        players.iter_mut().try_for_each(|player| player.frame(&mut net, puck))?;
    }

    players[0].scene.draw();
    let stats = players[0].client.stats();
    println!("{} snapshots, {} corrections from collisions", stats.snapshots, stats.corrections);
    Ok(())
}
