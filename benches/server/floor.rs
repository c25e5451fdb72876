//! The demo's server at 128 Hz on real sockets, beside a bare socket that receives and sends the same
//! datagrams. Time is virtual, so that the clients' own work never makes the server late.

use crate::median;
use criterion::{BenchmarkId, Criterion};
use fragwire::io::{ALL_ADDRESSES, Socket};
use fragwire::{
    Client, ClientConfig, EntityId, Interest, Node, Outbox, Rng, Route, SecretKey, Server,
    ServerConfig, Step, Time, Viewer, World,
};
use fragwire_demo::game::bots::Brain;
use fragwire_demo::game::{
    self, Arena, Entity, Event, Map, Match, MatchSettings, Perception, Seat, Team,
};
use std::cell::Cell;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::thread::LocalKey;
use std::time::{Duration, Instant};

const TICK_RATE: u32 = 128;
const WARM_UP_TICKS: u32 = 8 * TICK_RATE;
const LOOPBACK: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// Gives a node virtual time, and notes the sizes of its datagrams.
struct Clocked<'a, N> {
    node: &'a mut N,
    now: Time,
    sent: &'a mut Vec<usize>,
}

impl<N: Node> Node for Clocked<'_, N> {
    fn receive(&mut self, _: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        self.node.receive(self.now, from, datagram, out);
    }

    fn update(&mut self, _: Time, out: &mut Outbox) {
        let before = out.len();
        self.node.update(self.now, out);
        self.sent.extend(out.iter().skip(before).map(|(_, datagram)| datagram.len()));
    }

    fn next_wake(&self) -> Option<Time> {
        None
    }
}

thread_local! {
    /// The time that this tick has spent in the game's rules, and in its line-of-sight tests.
    static IN_RULES: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static IN_SIGHT: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

fn add_time(to: &'static LocalKey<Cell<Duration>>, work: impl FnOnce()) {
    let start = Instant::now();
    work();
    to.set(to.get() + start.elapsed());
}

/// Times the demo's line-of-sight tests. Its priorities are too brief to time, and so count against
/// the library.
struct Timed(Perception);

impl Interest<Arena> for Timed {
    fn prepare(&mut self, world: &World<Arena>, changed: &[EntityId]) {
        add_time(&IN_SIGHT, || self.0.prepare(world, changed));
    }

    fn candidates(&mut self, world: &World<Arena>, viewer: &Viewer, ids: &mut Vec<EntityId>) {
        add_time(&IN_SIGHT, || self.0.candidates(world, viewer, ids));
    }

    fn priority(
        &mut self,
        world: &World<Arena>,
        viewer: &Viewer,
        id: EntityId,
        entity: &Entity,
    ) -> Option<f32> {
        self.0.priority(world, viewer, id, entity)
    }

    fn event_priority(
        &mut self,
        world: &World<Arena>,
        viewer: &Viewer,
        event: &Event,
    ) -> Option<f32> {
        self.0.event_priority(world, viewer, event)
    }
}

struct Player {
    socket: Socket,
    client: Client<Arena>,
    seat: Seat,
    brain: Brain,
    /// Stands in for this player at the bare socket.
    twin: UdpSocket,
}

#[derive(Clone, Copy)]
struct Sample {
    whole: Duration,
    rules: Duration,
    sight: Duration,
    floor: Duration,
}

struct Lan {
    now: Time,
    socket: Socket,
    server: Server<Arena>,
    referee: Match,
    players: Vec<Player>,
    bare: UdpSocket,
}

fn bare_socket() -> UdpSocket {
    let socket = UdpSocket::bind(LOOPBACK).expect("a loopback port");
    socket.set_nonblocking(true).expect("a non-blocking socket");
    socket
}

impl Lan {
    fn new(clients: usize) -> Self {
        let mut rng = Rng::seeded(1);
        let mut config = ServerConfig::default();
        (config.tick_rate, config.max_players) = (TICK_RATE, clients);
        let mut server =
            Server::new(config, SecretKey::generate(&mut rng), rng.fork()).expect("settings");
        let referee = Match::new(settings(), &mut server, rng.fork());
        let withholds = settings().withhold;
        server.set_interest(Timed(Perception::new(referee.map().clone(), TICK_RATE, withholds)));
        // As by default. Each answer then has to name its source address.
        let socket = Socket::bind((ALL_ADDRESSES, 0).into()).expect("a port");
        let player = |_| {
            let mut config = ClientConfig::default();
            config.loads_levels = true;
            let mut client =
                Client::new(config, SecretKey::generate(&mut rng), rng.fork()).expect("settings");
            client.connect(SocketAddr::new(LOOPBACK.ip(), socket.local_addr().port()));
            let socket = Socket::bind(LOOPBACK).expect("a loopback port");
            Player {
                socket,
                client,
                seat: Seat::new(Team::Free),
                brain: Brain::new(rng.fork()),
                twin: bare_socket(),
            }
        };
        let players = (0..clients).map(player).collect();
        let mut lan =
            Self { now: Time::ZERO, socket, server, referee, players, bare: bare_socket() };
        (0..WARM_UP_TICKS).for_each(|_| _ = lan.tick());
        lan
    }

    fn tick(&mut self) -> Sample {
        self.now += Duration::from_secs(1) / TICK_RATE;
        let (now, mut up, mut down) = (self.now, Vec::new(), Vec::with_capacity(256));
        for Player { socket, client, seat, brain, .. } in &mut self.players {
            socket.exchange(&mut Clocked { node: client, now, sent: &mut up }).expect("loopback");
            brain.drive(seat, client);
            seat.update(client);
            seat.load(client, self.referee.map().clone());
            socket.flush(&mut Clocked { node: client, now, sent: &mut up });
        }

        let start = Instant::now();
        self.socket
            .exchange(&mut Clocked { node: &mut self.server, now, sent: &mut down })
            .expect("loopback");
        while let Some(event) = self.server.poll_event() {
            self.referee.handle(&mut self.server, event);
        }
        let rules =
            |step: &mut Step<Arena>, map: &Map| add_time(&IN_RULES, || game::step(step, map));
        self.referee.run_ticks_by(&mut self.server, rules);
        self.socket.flush(&mut Clocked { node: &mut self.server, now, sent: &mut down });
        let whole = start.elapsed();
        Sample {
            whole,
            rules: IN_RULES.take(),
            sight: IN_SIGHT.take(),
            floor: self.floor(&up, &down),
        }
    }

    fn floor(&self, up: &[usize], down: &[usize]) -> Duration {
        let mut buffer = [0; 1500];
        let address = |socket: &UdpSocket| socket.local_addr().expect("a bound socket");
        let twins: Vec<_> = self.players.iter().map(|player| address(&player.twin)).collect();
        for (size, player) in up.iter().zip(self.players.iter().cycle()) {
            player.twin.send_to(&buffer[..*size], address(&self.bare)).expect("loopback");
        }
        let start = Instant::now();
        while self.bare.recv_from(&mut buffer).is_ok() {}
        for (size, twin) in down.iter().zip(twins.iter().cycle()) {
            self.bare.send_to(&buffer[..*size], twin).expect("loopback");
        }
        let floor = start.elapsed();
        self.players.iter().for_each(|player| while player.twin.recv(&mut buffer).is_ok() {});
        floor
    }
}

/// The map for 32 players.
fn settings() -> MatchSettings {
    let mut settings = MatchSettings::default();
    settings.maps.extend(Map::embedded("foundry"));
    settings
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tick");
    let mut per_client = Vec::new();
    for clients in [16, 64] {
        let (mut lan, mut samples) = (None, Vec::new());
        group.bench_function(BenchmarkId::new("clients", clients), |bencher| {
            let lan = lan.get_or_insert_with(|| Lan::new(clients));
            bencher
                .iter_custom(|ticks| (0..ticks).map(|_| samples.push_mut(lan.tick()).whole).sum());
        });
        let Some(lan) = lan else { continue };
        let middle = |part: fn(&Sample) -> Duration| median(samples.iter().map(part).collect());
        let (whole, floor) = (middle(|sample| sample.whole), middle(|sample| sample.floor));
        let library = middle(|sample| sample.whole - sample.rules - sample.sight);
        let sight = middle(|sample| sample.sight);
        let fewest =
            lan.players.iter().map(|player| player.client.stats().snapshots).min().unwrap_or(0);
        println!(
            "{clients} clients: tick {whole:.2?}, the library's share {library:.2?}, floor {floor:.0?}, \
             ratio {:.2}; line of sight {:.2} floors; the worst client decoded {fewest} snapshots of {} ticks",
            library.div_duration_f64(floor),
            sight.div_duration_f64(floor),
            lan.server.stats().ticks,
        );
        per_client.push(whole / clients as u32);
    }
    if let [few, many] = per_client[..] {
        println!("cost per client from 16 to 64 clients: times {:.2}", many.div_duration_f64(few));
    }
}
