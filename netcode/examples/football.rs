//! Football in fog: teams, a shared ball, a score, chat, a request and a rule for what is seen.
//!
//! `cargo run --example football` plays up to the first goal over UDP on loopback. The test at the
//! end plays in the simulator.

use fragwire::glam::Vec2;
use fragwire::{
    Answer, Client, ClientConfig, ClientEvent, Delivery, EntityId, Game, Interest, Outcome,
    PlayerId, Recipients, Replicate, Rng, SecretKey, Server, ServerConfig, ServerEvent, Step,
    Viewer, World, io,
};
use serde::{Deserialize, Serialize};
use std::error::Error;
use std::time::Duration;

const HALF_PITCH: Vec2 = Vec2::new(10.0, 5.0);
const SIGHT: f32 = 6.0;
const FRAME: Duration = Duration::from_millis(8);

type Failure = Box<dyn Error>;

#[derive(Replicate, Clone)]
enum Thing {
    Kicker {
        #[net(range = -10.0..10.0, step = 0.001)]
        position: Vec2,
        side: u8,
    },
    Ball {
        #[net(range = -11.0..11.0, step = 0.001, follows = "velocity")]
        position: Vec2,
        #[net(range = -20.0..20.0, step = 0.01)]
        velocity: Vec2,
    },
}

#[derive(Replicate, Clone, Default)]
struct Controls {
    #[net(range = -1.0..1.0, step = 0.01)]
    run: Vec2,
}

#[derive(Replicate, Clone, Default)]
struct Score {
    goals: [u8; 2],
}

#[derive(Replicate, Clone)]
struct Goal {
    side: u8,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Chat(String),
    JoinSide(u8),
}

struct Football;

impl Game for Football {
    const NAME: &'static str = "football";
    type Entity = Thing;
    type Input = Controls;
    type Globals = Score;
    type Event = Goal;
    type Message = Message;
}

fn play(mut step: Step<'_, Football>) {
    let dt = step.dt();
    let mut kickers = Vec::new();
    for (player, controls) in step.inputs() {
        if let Some(Thing::Kicker { position, .. }) = step.body_mut(player) {
            *position += controls.run.clamp_length_max(1.0) * 6.0 * dt;
            *position = position.clamp(-HALF_PITCH, HALF_PITCH);
            kickers.push(*position);
        }
    }
    // Nobody controls the ball, so only the server steps it, and clients draw it interpolated.
    for id in step.simulated() {
        let Some(Thing::Ball { position, velocity }) = step.get_mut(id) else { continue };
        if let Some(kicker) = kickers.iter().find(|kicker| kicker.distance(*position) < 1.0) {
            *velocity = (*position - *kicker).normalize_or(Vec2::X) * 12.0;
        }
        *position += *velocity * dt;
        if position.y.abs() > HALF_PITCH.y {
            velocity.y = -velocity.y.abs() * position.y.signum();
        }
        if position.x.abs() > HALF_PITCH.x {
            let side = u8::from(position.x < 0.0);
            (*position, *velocity) = (Vec2::ZERO, Vec2::ZERO);
            step.teleport(id);
            step.globals_mut().goals[usize::from(side)] += 1;
            step.emit(Goal { side });
        }
    }
}

/// Opponents show only from close by.
struct Fog;

impl Interest<Football> for Fog {
    fn priority(
        &mut self,
        world: &World<Football>,
        viewer: &Viewer<'_>,
        _: EntityId,
        thing: &Thing,
    ) -> Option<f32> {
        match (viewer.eye.and_then(|eye| world.get(eye)), thing) {
            (
                Some(Thing::Kicker { position: eye, side: own }),
                Thing::Kicker { position, side },
            ) => (own == side || eye.distance(*position) < SIGHT).then_some(1.0),
            _ => Some(2.0),
        }
    }
}

fn put_on_side(world: &mut World<Football>, player: PlayerId, side: u8) -> Result<(), Failure> {
    world.body_id(player).and_then(|body| world.despawn(body));
    let position = Vec2::new(if side == 0 { -4.0 } else { 8.0 }, 0.0);
    let body = world.spawn(Thing::Kicker { position, side });
    Ok(world.control(player, &[body])?)
}

fn serve(server: &mut Server<Football>) -> Result<(), Failure> {
    while let Some(event) = server.poll_event() {
        match event {
            ServerEvent::PlayerJoined { player, .. } => put_on_side(server.world_mut(), player, 0)?,
            ServerEvent::PlayerLeft { player, .. } => {
                let world = server.world_mut();
                world.body_id(player).and_then(|body| world.despawn(body));
            }
            ServerEvent::Message { message: chat @ Message::Chat(_), .. } => {
                server.send(Recipients::All, Delivery::Reliable, &chat)?;
            }
            ServerEvent::Request { request, from, message, .. } => match (from.player, message) {
                (Some(player), Message::JoinSide(side @ 0..=1)) => {
                    put_on_side(server.world_mut(), player, side)?;
                    server.answer(request, Answer::Confirm);
                }
                _ => server.answer(request, Answer::Refuse("there is no such side".into())),
            },
            _ => {}
        }
    }
    while let Some(step) = server.next_tick() {
        play(step);
    }
    Ok(())
}

/// A script stands in for the player: side 0 runs at the ball, and side 1 watches.
fn frame(client: &mut Client<Football>, side: u8, log: &mut Vec<String>) -> Result<(), Failure> {
    while let Some(event) = client.poll_event() {
        match event {
            ClientEvent::Connected => drop(client.request(None, &Message::JoinSide(side))?),
            ClientEvent::Answered { outcome: Outcome::Confirmed, .. } => {
                client.send(Delivery::Reliable, &Message::Chat(format!("ready on side {side}")))?;
            }
            ClientEvent::Answered { outcome: Outcome::Refused(reason), .. } => log.push(reason),
            ClientEvent::Message { message: Message::Chat(text), .. } => log.push(text),
            ClientEvent::Event { event: Goal { side }, .. } => log.push(format!("goal for {side}")),
            ClientEvent::Disconnected { reason, .. } => return Err(reason.into()),
            _ => {}
        }
    }
    let ball = client.entities().find_map(|(_, thing)| match thing {
        Thing::Ball { position, .. } => Some(position),
        _ => None,
    });
    let own = client.eye().and_then(|eye| client.entity(eye));
    if let (Some(ball), Some(Thing::Kicker { position, side: 0 }), &[player]) =
        (ball, own, client.players())
    {
        client.set_input(player, &Controls { run: (ball - position).clamp_length_max(1.0) });
    }
    while let Some(step) = client.next_tick() {
        play(step);
    }
    Ok(())
}

fn open_pitch(mut rng: Rng) -> Result<Server<Football>, Failure> {
    let mut server = Server::new(ServerConfig::default(), SecretKey::generate(&mut rng), rng)?;
    server.set_interest(Fog);
    server.world_mut().spawn(Thing::Ball { position: Vec2::ZERO, velocity: Vec2::ZERO });
    Ok(server)
}

fn new_client(mut rng: Rng) -> Result<Client<Football>, Failure> {
    Ok(Client::new(ClientConfig::default(), SecretKey::generate(&mut rng), rng)?)
}

fn main() -> Result<(), Failure> {
    let loopback = "127.0.0.1:0".parse()?;
    let (mut server, mut server_socket) = (open_pitch(io::os_rng())?, io::Socket::bind(loopback)?);
    let mut players = Vec::new();
    for side in 0..2 {
        let mut client = new_client(io::os_rng())?;
        client.connect(server_socket.local_addr());
        players.push((side, client, io::Socket::bind(loopback)?, Vec::new()));
    }
    while !players.iter().all(|(.., log)| log.contains(&"goal for 0".to_owned())) {
        server_socket.wait(&mut server, FRAME)?;
        serve(&mut server)?;
        for (side, client, socket, log) in &mut players {
            socket.exchange(client)?;
            frame(client, *side, log)?;
            socket.exchange(client)?;
        }
    }
    for (side, client, _, log) in &players {
        let goals = client.globals().map(|score| score.goals).unwrap_or_default();
        println!("side {side} saw {log:?}, and the score is {goals:?}");
    }
    Ok(())
}

#[test]
fn a_goal_is_seen_by_all_and_an_opponent_only_from_close_by() -> Result<(), Failure> {
    let mut net = fragwire::sim::Network::new(1);
    let (mut server, server_socket) = (open_pitch(net.rng())?, net.bind("10.0.0.1:27800".parse()?));
    let mut players = Vec::new();
    for side in 0..2 {
        let (mut client, socket) = (new_client(net.rng())?, net.bind("10.0.0.2:0".parse()?));
        net.set_link(socket, fragwire::sim::Link::round_trip_ms(100).loss(0.05));
        client.connect(net.address(server_socket));
        players.push((side, client, socket, Vec::new()));
    }
    let mut sightings = Vec::new();
    for _ in 0..1000 {
        net.advance(FRAME);
        net.exchange(server_socket, &mut server);
        serve(&mut server)?;
        for (side, client, socket, log) in &mut players {
            net.exchange(*socket, client);
            frame(client, *side, log)?;
        }
        let (_, watcher, _, log) = &players[1];
        if log.contains(&"goal for 0".into()) {
            sightings.push(watcher.entities().find_map(|(_, thing)| match thing {
                Thing::Kicker { position, side: 0 } => Some(position.distance(Vec2::X * 8.0)),
                _ => None,
            }));
        }
    }
    assert!(sightings.contains(&None) && sightings.iter().any(Option::is_some));
    assert!(sightings.iter().flatten().all(|&distance| distance < SIGHT + 0.5));
    for (_, client, _, log) in &players {
        assert!(["ready on side 1", "goal for 0"].iter().all(|&line| log.contains(&line.into())));
        assert!(client.globals().is_some_and(|score| score.goals[0] > 0), "{log:?}");
    }
    Ok(())
}
