//! The game of docs/tutorial.md: two players strafe and shoot across a bad link.

use fragwire::glam::Vec2;
use fragwire::runtime::{Connection, ConnectionSettings, DedicatedServer, default_data_dir, rcon};
use fragwire::sim::{Link, Network};
use fragwire::{
    Client, ClientConfig, ClientEvent, Game, Replicate, SecretKey, Server, ServerConfig,
    ServerEvent, Step,
};
use std::error::Error;
use std::time::Duration;

#[derive(Replicate, Clone, Default)]
struct Duelist {
    #[net(range = -50.0..50.0, step = 0.001)]
    position: Vec2,
    #[net(owner_only)]
    hits: u16,
}

#[derive(Replicate, Clone, Default)]
struct Controls {
    #[net(range = -1.0..1.0, step = 0.5)]
    strafe: f32,
    #[net(angle)]
    aim: f32,
    #[net(pulse)]
    fire: bool,
}

#[derive(Replicate, Clone)]
struct Bang;

struct Duel;

impl Game for Duel {
    const NAME: &'static str = "duel";
    type Entity = Duelist;
    type Input = Controls;
    type Globals = ();
    type Event = Bang;
    type Message = ();
}

fn play(mut step: Step<'_, Duel>) {
    let dt = step.dt();
    for (player, controls) in step.inputs() {
        let Some(body) = step.body_id(player) else { continue };
        let mut is_hit = false;
        if controls.fire {
            step.emit_predicted(player, Bang);
            let (shown, barrel) = (step.rewind(player), Vec2::from_angle(controls.aim));
            is_hit = shown.get(body).is_some_and(|shooter| {
                shown.iter().any(|(_, other)| {
                    let offset = other.position - shooter.position;
                    offset.dot(barrel) > 0.0 && offset.perp_dot(barrel).abs() < 0.05
                })
            });
        }
        if let Some(duelist) = step.get_mut(body) {
            duelist.position.x += controls.strafe * 8.0 * dt;
            duelist.hits += u16::from(is_hit);
        }
    }
}

fn serve(server: &mut Server<Duel>) -> Result<(), Box<dyn Error>> {
    while let Some(event) = server.poll_event() {
        let world = server.world_mut();
        match event {
            ServerEvent::PlayerJoined { player, .. } => {
                let position = Vec2::new(0.0, 20.0 * (player.0 % 2) as f32);
                let body = world.spawn(Duelist { position, hits: 0 });
                world.control(player, &[body])?;
            }
            ServerEvent::PlayerLeft { player, .. } => {
                world.body_id(player).and_then(|body| world.despawn(body));
            }
            _ => {}
        }
    }
    while let Some(step) = server.next_tick() {
        play(step);
    }
    Ok(())
}

/// Returns how many shots this client fired.
fn frame(client: &mut Client<Duel>, fire: bool) -> Result<u32, Box<dyn Error>> {
    let mut shots = 0;
    while let Some(event) = client.poll_event() {
        match event {
            ClientEvent::Disconnected { reason, .. } => return Err(reason.to_string().into()),
            ClientEvent::Event { event: Bang, is_predicted: true, .. } => shots += 1,
            _ => {}
        }
    }
    let (own, others): (Vec<_>, Vec<_>) =
        client.entities().partition(|(id, _)| Some(*id) == client.eye());
    if let ([(_, own)], [(_, enemy)], &[player]) = (&own[..], &others[..], client.players()) {
        let goes_right = (client.tick().0 / 50 + u64::from(player.0)).is_multiple_of(2);
        let strafe = if goes_right { 1.0 } else { -1.0 };
        let aim = (enemy.position - own.position).to_angle();
        client.set_input(player, &Controls { strafe, aim, fire });
    }
    while let Some(step) = client.next_tick() {
        play(step);
    }
    Ok(shots)
}

/// Returns each player's hits and shots.
fn simulate(config: ServerConfig, link: Link, fps: u32) -> Result<Vec<(u32, u32)>, Box<dyn Error>> {
    let mut net = Network::new(1);
    let server_socket = net.bind("10.0.0.1:27800".parse()?);
    let key = SecretKey::generate(&mut net.rng());
    let mut server = Server::<Duel>::new(config, key, net.rng())?;

    let mut clients = Vec::new();
    for address in ["10.0.0.2:5000", "10.0.0.3:5000"] {
        let socket = net.bind(address.parse()?);
        net.set_link(socket, link);
        let key = SecretKey::generate(&mut net.rng());
        let mut client = Client::<Duel>::new(ClientConfig::default(), key, net.rng())?;
        client.connect(net.address(server_socket));
        clients.push((socket, client, 0));
    }

    for number in 0..30 * fps {
        net.advance(Duration::from_secs(1) / fps);
        net.exchange(server_socket, &mut server);
        serve(&mut server)?;
        net.exchange(server_socket, &mut server);
        for (socket, client, shots) in &mut clients {
            net.exchange(*socket, client);
            *shots += frame(client, number % (fps / 3) == 0 && number < 29 * fps)?;
            net.exchange(*socket, client);
        }
    }

    let mut scores = Vec::new();
    for (_, client, shots) in &clients {
        let body = client.eye().and_then(|id| server.world().get(id)).ok_or("no body")?;
        scores.push((body.hits.into(), *shots));
    }
    Ok(scores)
}

fn bad_link() -> Link {
    Link::round_trip_ms(150).jitter_ms(20).loss(0.1)
}

#[test]
fn every_shot_hits_at_any_frame_rate() -> Result<(), Box<dyn Error>> {
    for fps in [60, 144, 240, 500] {
        let scores =
            simulate(ServerConfig::default(), Link::round_trip_ms(150).jitter_ms(20), fps)?;
        assert!(scores.iter().all(|&(hits, shots)| hits == shots && shots > 80), "{scores:?}");
    }
    Ok(())
}

#[test]
fn shots_hit_only_with_lag_compensation() -> Result<(), Box<dyn Error>> {
    let mut config = ServerConfig::default();
    let scores = simulate(config.clone(), bad_link(), 60)?;
    assert!(scores.iter().all(|&(hits, shots)| hits > shots * 9 / 10));
    config.max_rewind = Duration::ZERO;
    assert!(simulate(config, bad_link(), 60)?.iter().all(|&(hits, shots)| hits < shots / 2));
    Ok(())
}

fn host() -> Result<(), Box<dyn Error>> {
    let mut server = DedicatedServer::<Duel>::from_args()?;
    while server.wait()? {
        serve(&mut server)?;
    }
    Ok(server.finish()?)
}

fn join(settings: ConnectionSettings) -> Result<(), Box<dyn Error>> {
    let mut client = Connection::<Duel>::open(settings)?;
    for number in 0.. {
        client.update().map_err(|failure| failure.to_string())?;
        if frame(&mut client, number % 20 == 0)? > 0
            && let Some(own) = client.eye().and_then(|id| client.entity(id))
        {
            println!("bang: {} hits so far", own.hits);
        }
        client.flush();
        std::thread::sleep(Duration::from_millis(16)); // a real game draws here
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let to = |target: &str| {
        let mut settings = ConnectionSettings::new(default_data_dir(Duel::NAME), target);
        settings.hub = std::env::var("FRAGWIRE_HUB").ok();
        settings
    };
    let words: Vec<_> = std::env::args().skip(1).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => println!("hits, shots: {:?}", simulate(ServerConfig::default(), bad_link(), 144)?),
        ["join", target] => join(to(target))?,
        ["rcon", target, password, line] => {
            println!("{}", rcon::<Duel>(to(target), password, line, || false)?);
        }
        _ => host()?,
    }
    Ok(())
}
