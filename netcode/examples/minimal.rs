//! A whole game: dots that walk, predicted by their own client and interpolated by the others.
//!
//! Run `cargo run --example minimal` for a server, then the same with `-- 127.0.0.1:27800` for each
//! client.

use fragwire::glam::Vec2;
use fragwire::io::{Socket, os_rng};
use fragwire::{
    Client, ClientConfig, ClientEvent, Game, Replicate, SecretKey, Server, ServerConfig,
    ServerEvent, Step,
};
use std::error::Error;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

const SPEED: f32 = 5.0;
const FRAME: Duration = Duration::from_millis(16);

#[derive(Replicate, Clone, Default)]
struct Dot {
    #[net(range = -100.0..100.0, step = 0.001)]
    position: Vec2,
}

#[derive(Replicate, Clone, Default)]
struct Controls {
    #[net(range = -1.0..1.0, step = 0.01)]
    walk: Vec2,
}

struct Dots;

impl Game for Dots {
    const NAME: &'static str = "dots";
    type Entity = Dot;
    type Input = Controls;
    type Globals = ();
    type Event = ();
    type Message = ();
}

/// The rules. They serve the server, the prediction, and the replay after a correction.
fn play(mut step: Step<'_, Dots>) {
    let dt = step.dt();
    for (player, controls) in step.inputs() {
        if let Some(dot) = step.body_mut(player) {
            dot.position += controls.walk.clamp_length_max(1.0) * SPEED * dt;
        }
    }
}

fn serve() -> Result<(), Box<dyn Error>> {
    let mut socket = Socket::bind_slot(Ipv4Addr::LOCALHOST.into(), Dots::BASE_PORT, None)?;
    let key = SecretKey::generate(&mut os_rng());
    let mut server = Server::<Dots>::new(ServerConfig::default(), key, os_rng())?;
    println!("listening on {}", socket.local_addr());
    loop {
        socket.wait(&mut server, FRAME)?;
        while let Some(event) = server.poll_event() {
            let world = server.world_mut();
            match event {
                ServerEvent::PlayerJoined { player, .. } => {
                    let dot = world.spawn(Dot::default());
                    world.control(player, &[dot])?;
                }
                ServerEvent::PlayerLeft { player, .. } => {
                    world.body_id(player).and_then(|dot| world.despawn(dot));
                }
                _ => {}
            }
        }
        while let Some(step) = server.next_tick() {
            play(step);
        }
    }
}

fn join(server: SocketAddr) -> Result<(), Box<dyn Error>> {
    let mut socket = Socket::client()?;
    let key = SecretKey::generate(&mut os_rng());
    let mut client = Client::<Dots>::new(ClientConfig::default(), key, os_rng())?;
    client.connect(server);
    let mut next_report = socket.now();
    loop {
        socket.wait(&mut client, FRAME)?;
        while let Some(event) = client.poll_event() {
            if let ClientEvent::Disconnected { reason, .. } = event {
                return Err(reason.to_string().into());
            }
        }
        if let Some(&player) = client.players().first() {
            // A real game reads the keyboard here. This one walks in a circle.
            let walk = Vec2::from_angle(client.tick().0 as f32 / 64.0);
            client.set_input(player, &Controls { walk });
        }
        while let Some(step) = client.next_tick() {
            play(step);
        }
        if socket.now() >= next_report {
            next_report += Duration::from_millis(500);
            // A real game draws here, in every frame.
            for (id, dot) in client.entities() {
                println!("{id} is at {:.2}", dot.position);
            }
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    match std::env::args().nth(1) {
        Some(address) => join(address.parse()?),
        None => serve(),
    }
}
