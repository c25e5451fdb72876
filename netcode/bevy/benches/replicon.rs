//! 1,000 moving entities for 16 clients, through this plugin and through `bevy_replicon`, tick by tick in turns.
//!
//! Both send a position in millimetres, 64 times a second, over a perfect link. Fragwire's bytes and time
//! include its envelope and encryption; the peer has no transport, and so neither.

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_fragwire::prelude::{FragwirePlugin, NetInput, Networked, Replicate, ReplicateExt};
use bevy_fragwire::{NetClient, NetEntities, NetId, NetServer};
use bevy_replicon::prelude::{
    AppRuleExt, Replicated, RepliconPlugins, ServerMessages, ServerPlugin,
};
use bevy_replicon::test_app::ServerTestAppExt;
use fragwire::{Node, Outbox, PeerAddr, Rng, SecretKey, ServerConfig};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

const ENTITIES: usize = 1000;
/// A third server also has this many that stand still.
const STILL: usize = 4000;
const CLIENTS: usize = 16;
const TICK: Duration = Duration::from_micros(15_625);
const WARM_UP_TICKS: usize = 192;
const TICKS: usize = 640;

#[derive(Component, Replicate, Clone, Copy)]
struct Position(#[net(range = -500.0..500.0, step = 0.001)] Vec3);

#[derive(Serialize, Deserialize)]
struct Millimetres([i32; 3]);

impl From<Position> for Millimetres {
    fn from(position: Position) -> Self {
        Self((position.0 * 1000.0).round().as_ivec3().into())
    }
}

impl From<Millimetres> for Position {
    fn from(position: Millimetres) -> Self {
        Self(IVec3::from(position.0).as_vec3() / 1000.0)
    }
}

#[derive(Component, Replicate, Clone, Default)]
struct NoInput;

impl NetInput for NoInput {
    const GAME: &str = "bench";
}

/// Walks at 5 m/s, and picks a new direction about once a second.
#[derive(Component)]
struct Wanderer(Vec3, Rng);

fn wander(mut all: Query<(&mut Position, &mut Wanderer)>) {
    for (mut position, mut wanderer) in &mut all {
        if wanderer.0 == Vec3::ZERO || wanderer.1.below(64) == 0 {
            let way = Vec2::from_angle(wanderer.1.fraction() as f32 * std::f32::consts::TAU);
            wanderer.0 = vec3(way.x, 0.0, way.y) * 5.0;
        }
        position.0 += wanderer.0 * TICK.as_secs_f32();
    }
}

fn app(add: fn(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, bevy::state::app::StatesPlugin, add));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK)).add_systems(FixedUpdate, wander);
    app.finish();
    app
}

fn populate(server: &mut App, marker: impl Component + Copy) {
    for number in 0..ENTITIES {
        let mut rng = Rng::seeded(number as u64);
        let [x, z] = [(); 2].map(|()| rng.fraction() as f32 * 200.0 - 100.0);
        server.world_mut().spawn((marker, Position(vec3(x, 0.0, z)), Wanderer(Vec3::ZERO, rng)));
    }
}

/// Each call plays a tick, and gives the server's time and the bytes that it has sent.
fn through_fragwire(still: usize) -> impl FnMut() -> (Duration, usize) {
    let add = |app: &mut App| {
        _ = ReplicateExt::replicate::<Position>(
            app.add_plugins(FragwirePlugin::<NoInput>::default()),
        )
    };
    let (mut server, mut rng, mut config) = (app(add), Rng::seeded(1), ServerConfig::default());
    config.share_records_from = CLIENTS;
    let key = SecretKey::generate(&mut rng);
    NetServer::<NoInput>::start_bare(server.world_mut(), config, key, rng.fork()).unwrap();
    populate(&mut server, Networked);
    server
        .world_mut()
        .spawn_batch((0..still).map(|at| (Networked, Position(Vec3::X * at as f32 / 10.0))));
    let address = |peer| PeerAddr::Custom { transport: 0, peer: peer as u128 };
    let mut clients = [(); CLIENTS].map(|()| {
        let (mut client, key) = (app(add), SecretKey::generate(&mut rng));
        NetClient::<NoInput>::start_bare(client.world_mut(), default(), key, rng.fork()).unwrap();
        client.world_mut().non_send_mut::<NetClient<NoInput>>().connect(address(CLIENTS));
        (client, Outbox::default())
    });
    let (mut now, mut down, mut ticks) = (fragwire::Time::ZERO, Outbox::default(), 0);
    move || {
        (now, ticks) = (now + TICK, ticks + 1);
        let start = Instant::now();
        let mut net = server.world_mut().non_send_mut::<NetServer<NoInput>>();
        for (number, (_, up)) in clients.iter().enumerate() {
            up.iter().for_each(|(_, datagram)| {
                net.receive(now, address(number).into(), datagram, &mut down)
            });
        }
        net.update(now, &mut down);
        server.update();
        server.world_mut().non_send_mut::<NetServer<NoInput>>().update(now, &mut down);
        let spent = start.elapsed();

        for (number, (client, up)) in clients.iter_mut().enumerate() {
            up.clear();
            let mut net = client.world_mut().non_send_mut::<NetClient<NoInput>>();
            for (_, datagram) in down.iter().filter(|(to, _)| to.peer == address(number)) {
                net.receive(now, address(CLIENTS).into(), datagram, up);
            }
            net.update(now, up);
            client.update();
            client.world_mut().non_send_mut::<NetClient<NoInput>>().update(now, up);
            assert!(ticks != WARM_UP_TICKS + TICKS || count(client) == ENTITIES + still);
        }
        if ticks == WARM_UP_TICKS + TICKS {
            let lag = clients
                .iter()
                .map(|(client, _)| farthest_behind(client, &mut server))
                .fold(0.0, f32::max);
            assert!(lag < 0.5, "an entity is drawn {lag} m from where it is");
            let net = server.world().non_send::<NetServer<NoInput>>();
            let all = Vec::from_iter(net.connections().filter_map(|id| net.connection_stats(id)));
            let [sent, deferring] = all
                .iter()
                .fold([0; 2], |[a, b], it| [a + it.snapshots, b + it.snapshots_deferring]);
            println!(
                "Fragwire sent {sent} snapshots in {ticks} ticks, of which {deferring} left something for later"
            );
        }
        let bytes = down.iter().map(|(_, datagram)| datagram.len()).sum();
        down.clear();
        (spent, bytes)
    }
}

fn through_replicon() -> impl FnMut() -> (Duration, usize) {
    let add = |app: &mut App| {
        app.add_plugins(RepliconPlugins.set(ServerPlugin::new(PostUpdate)))
            .replicate_as::<Position, Millimetres>();
    };
    let (mut server, mut clients, mut ticks) = (app(add), [(); CLIENTS].map(|()| app(add)), 0);
    clients.iter_mut().for_each(|client| server.connect_client(client));
    populate(&mut server, Replicated);
    move || {
        ticks += 1;
        let start = Instant::now();
        server.update();
        let spent = start.elapsed();

        let bytes = server
            .world()
            .resource::<ServerMessages>()
            .iter_sent()
            .map(|(.., message)| message.len())
            .sum();
        for client in &mut clients {
            server.exchange_with_client(client);
            client.update();
            server.exchange_with_client(client);
            assert!(ticks != WARM_UP_TICKS + TICKS || count(client) == ENTITIES);
        }
        (spent, bytes)
    }
}

/// In metres, of all the entities that a client of Fragwire draws.
fn farthest_behind(client: &App, server: &mut App) -> f32 {
    let (world, mut all) = (client.world(), server.world_mut().query::<(&NetId, &Position)>());
    let drawn = |id: &NetId| world.get::<Position>(world.resource::<NetEntities>().entity(**id)?);
    all.iter(server.world())
        .map(|(id, truth)| drawn(id).unwrap().0.distance(truth.0))
        .fold(0.0, f32::max)
}

fn count(client: &mut App) -> usize {
    client.world_mut().query::<&Position>().iter(client.world()).count()
}

fn main() {
    let (mut ours, mut theirs) = (through_fragwire(0), through_replicon());
    let mut fuller = through_fragwire(STILL);
    let ticks = Vec::from_iter((0..WARM_UP_TICKS + TICKS).map(|_| [ours(), theirs(), fuller()]));
    let [ours, theirs, fuller] = [0, 1, 2].map(|side| {
        let (mut times, bytes): (Vec<_>, Vec<_>) =
            ticks[WARM_UP_TICKS..].iter().map(|tick| tick[side]).unzip();
        times.sort();
        [
            bytes.iter().sum::<usize>() as f64 / (TICKS * CLIENTS) as f64,
            times[TICKS / 2].as_secs_f64() * 1e6,
        ]
    });
    println!("{:16}{:>24}{:>24}", "", "bytes a client and tick", "median server tick, µs");
    for (name, [bytes, micros]) in [("bevy_fragwire", ours), ("bevy_replicon", theirs)] {
        println!("{name:16}{bytes:24.0}{micros:24.0}");
    }
    println!("{:16}{:24.2}{:24.2}", "ratio", ours[0] / theirs[0], ours[1] / theirs[1]);
    println!("{STILL} more that stand still take {:.2} times the server time", fuller[1] / ours[1]);
}
