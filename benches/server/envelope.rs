//! What it costs to carry one snapshot, in bytes and time, beside renet with its netcode transport.

use criterion::Criterion;
use fragwire::internals::session::{
    Compatibility, Dialer, Listener, ListenerConfig, ListenerEvent,
};
use fragwire::{ConnectionId, Outbox, Rng, SecretKey, SessionConfig, Time};
use renet::{ConnectionConfig, DefaultChannel, RenetClient};
use renetcode::{
    ClientAuthentication, NetcodeClient, NetcodeServer, ServerAuthentication, ServerResult,
};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

const SNAPSHOT: [u8; 100] = [7; 100];
const INPUTS: [u8; 20] = [3; 20];
/// Fragwire's server puts these in front of each snapshot. In renet, a game would add its own.
const INPUT_ACK: usize = 3;
const TICK: Duration = crate::field::TICK;
/// A minute, so that packet numbers have their usual length.
const TICKS: usize = 60 * 64;
/// Only a label: nothing here touches a socket.
const ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 1);

/// Two ends that are joined in memory.
trait Pair {
    /// Carries a snapshot down and inputs up, and returns the bytes that went down.
    fn tick(&mut self) -> usize;
}

struct Ours {
    now: Time,
    server: Listener,
    client: Dialer,
    joined: Option<ConnectionId>,
    down: Outbox,
    up: Outbox,
}

impl Ours {
    fn new() -> Self {
        let mut rng = Rng::seeded(1);
        let game =
            Compatibility { game: "bench".into(), version: "1".into(), schema_hash: [0; 32] };
        let keys = [(); 2].map(|()| SecretKey::generate(&mut rng));
        let [server_key, client_key] = keys;
        let server = Listener::new(server_key, game.clone(), ListenerConfig::default(), rng.fork());
        let mut client =
            Dialer::new(client_key, game, None, Vec::new(), SessionConfig::default(), rng);
        client.add_route(ADDRESS.into());
        Self {
            now: Time::ZERO,
            server,
            client,
            joined: None,
            down: Outbox::default(),
            up: Outbox::default(),
        }
    }
}

impl Pair for Ours {
    fn tick(&mut self) -> usize {
        self.now += TICK;
        let Self { now, server, client, joined, down, up } = self;
        if let Some(ListenerEvent::Join { connection, .. }) = server.poll_event() {
            server.accept(*now, *joined.insert(connection), &[]);
        }
        if let Some(session) = joined.and_then(|connection| server.session_mut(connection)) {
            session.send_payload(*now, &[7; INPUT_ACK + SNAPSHOT.len()], down);
        }
        server.update(*now, down);
        let bytes = down.iter().map(|(_, datagram)| datagram.len()).sum();
        down.iter().for_each(|(route, datagram)| _ = client.receive(*now, route, datagram, up));
        down.clear();
        client
            .session_mut()
            .into_iter()
            .for_each(|session| session.send_payload(*now, &INPUTS, up));
        client.update(*now, up);
        up.iter().for_each(|(route, datagram)| _ = server.receive(*now, route, datagram, down));
        up.clear();
        bytes
    }
}

struct Renet {
    transport: (NetcodeServer, NetcodeClient),
    channels: [RenetClient; 2],
}

impl Renet {
    fn new() -> Self {
        let mut server = NetcodeServer::new(renetcode::ServerConfig {
            current_time: Duration::ZERO,
            max_clients: 1,
            protocol_id: 1,
            public_addresses: vec![ADDRESS],
            authentication: ServerAuthentication::Unsecure,
        });
        let login = ClientAuthentication::Unsecure {
            protocol_id: 1,
            client_id: 1,
            server_addr: ADDRESS,
            user_data: None,
        };
        let mut client = NetcodeClient::new(Duration::ZERO, login).expect("a token");
        while !client.is_connected() {
            let Some((request, _)) = client.update(TICK) else { continue };
            if let ServerResult::PacketToSend { payload, .. }
            | ServerResult::ClientConnected { payload, .. } =
                server.process_packet(ADDRESS, request)
            {
                client.process_packet(payload);
            }
        }
        let mut channels = [(); 2].map(|()| RenetClient::new(ConnectionConfig::default()));
        channels.iter_mut().for_each(RenetClient::set_connected);
        Self { transport: (server, client), channels }
    }
}

impl Pair for Renet {
    fn tick(&mut self) -> usize {
        let (Self { transport: (server, client), channels: [at_server, at_client] }, mut bytes) =
            (self, 0);
        at_server.update(TICK);
        at_server.send_message(DefaultChannel::Unreliable, SNAPSHOT.as_slice());
        for packet in at_server.get_packets_to_send() {
            let (_, datagram) = server.generate_payload_packet(1, &packet).expect("connected");
            bytes += datagram.len();
            at_client.process_packet(client.process_packet(datagram).expect("authentic"));
        }
        at_client.update(TICK);
        at_client.send_message(DefaultChannel::Unreliable, INPUTS.as_slice());
        for packet in at_client.get_packets_to_send() {
            let (_, datagram) = client.generate_payload_packet(&packet).expect("connected");
            if let ServerResult::Payload { payload, .. } = server.process_packet(ADDRESS, datagram)
            {
                at_server.process_packet(payload);
            }
        }
        for end in [at_server, at_client] {
            end.receive_message(DefaultChannel::Unreliable).expect("nothing is lost");
        }
        bytes
    }
}

fn measure<P: Pair>(criterion: &mut Criterion, name: &str, new: fn() -> P) {
    let mut played = None;
    criterion.bench_function(&format!("seal and open both ways/{name}"), |bencher| {
        let (_, pair) = played.get_or_insert_with(|| {
            let mut pair = new();
            (0..64).for_each(|_| _ = pair.tick());
            ((0..TICKS).map(|_| pair.tick() - SNAPSHOT.len()).collect::<Vec<_>>(), pair)
        });
        bencher.iter(|| pair.tick())
    });
    let Some((mut extra, _)) = played else { return };
    extra.sort_unstable();
    let mean = extra.iter().sum::<usize>() as f64 / TICKS as f64;
    println!(
        "{name}: {} bytes on a usual snapshot, {mean:.1} with all that rides along",
        extra[TICKS / 2]
    );
}

pub fn bench(criterion: &mut Criterion) {
    measure(criterion, "fragwire", Ours::new);
    measure(criterion, "renet", Renet::new);
}
