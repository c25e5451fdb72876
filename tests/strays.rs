//! The real server on loopback, under 20,000 stray datagrams a second.

mod common;

use common::Machine;
use fragwire::{Client, ClientConfig, ClientEvent, Node, Outbox, Rng, Route, SecretKey, Time, io};
use fragwire_demo::game::Arena;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

const STRAYS_PER_SECOND: f64 = 20_000.0;
const FLOOD: Duration = Duration::from_secs(6);

/// A player whose datagrams can be copied, and sent again from its own address.
struct Player {
    socket: UdpSocket,
    client: Client<Arena>,
    sent: Vec<Vec<u8>>,
}

impl Player {
    fn dial(server: SocketAddr) -> Self {
        let (socket, mut rng) = (loopback_socket(server), io::os_rng());
        let key = SecretKey::generate(&mut rng);
        let mut client = Client::new(ClientConfig::default(), key, rng).unwrap();
        client.connect(server);
        Self { socket, client, sent: Vec::new() }
    }

    fn exchange(&mut self, now: Time) {
        let server = Route::from(self.socket.peer_addr().unwrap());
        let (mut out, mut buffer) = (Outbox::default(), [0; 2048]);
        while let Ok(length) = self.socket.recv(&mut buffer) {
            self.client.receive(now, server, &buffer[..length], &mut out);
        }
        while let Some(event) = self.client.poll_event() {
            if let ClientEvent::Disconnected { reason, .. } = event {
                panic!("a player was dropped: {reason}");
            }
        }
        while self.client.next_tick().is_some() {}
        self.client.update(now, &mut out);
        for (_, datagram) in out.iter() {
            let _ = self.socket.send(datagram);
            self.sent.push(datagram.to_vec());
        }
    }

    fn snapshots(&self) -> u64 {
        self.client.stats().snapshots
    }
}

fn loopback_socket(server: SocketAddr) -> UdpSocket {
    assert!(server.ip().is_loopback());
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.connect(server).unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

/// Noise of every kind and length, a handshake packet, or a session's packet, whole or damaged.
fn stray(rng: &mut Rng, handshakes: &[Vec<u8>], all: &[Vec<u8>]) -> Vec<u8> {
    let kind = rng.below(4);
    let source = if kind == 0 { handshakes } else { all };
    let mut bytes = source[rng.below(source.len() as u64) as usize].clone();
    if kind == 1 {
        *bytes.last_mut().unwrap() ^= 1;
    } else if kind == 2 {
        bytes.resize(rng.below(1400) as usize, 0);
        rng.fill(&mut bytes);
    }
    bytes
}

#[test]
#[ignore = "needs a quiet machine"]
fn players_get_their_snapshots_and_a_newcomer_joins_under_stray_datagrams() {
    let machine = Machine::new();
    let mut server = machine.serve("--seconds 120 --report server.json");
    let mut players: Vec<_> = (0..4).map(|_| Player::dial(server.address)).collect();
    common::eventually("the first snapshots", || {
        players.iter_mut().for_each(|player| player.exchange(io::now()));
        players.iter().all(|player| player.snapshots() > 64).then_some(())
    });
    let copied: Vec<_> = players.iter().flat_map(|player| player.sent.clone()).collect();
    let handshakes: Vec<_> = copied.iter().filter(|bytes| bytes[0] >> 4 == 4).cloned().collect();
    let mut sockets: Vec<_> = (0..15).map(|_| loopback_socket(server.address)).collect();
    sockets.push(players[0].socket.try_clone().unwrap());

    let before: Vec<_> = players.iter().map(Player::snapshots).collect();
    let (start, mut rng, mut strays) = (Instant::now(), Rng::seeded(1), 0);
    while start.elapsed() < FLOOD {
        let due = (start.elapsed().as_secs_f64() * STRAYS_PER_SECOND) as usize;
        for number in strays..due {
            let _ = sockets[number % sockets.len()].send(&stray(&mut rng, &handshakes, &copied));
        }
        strays = due;
        if start.elapsed() > FLOOD / 3 && players.len() == before.len() {
            players.push(Player::dial(server.address));
        }
        players.iter_mut().for_each(|player| player.exchange(io::now()));
        std::thread::sleep(Duration::from_millis(1));
    }

    for (player, snapshots_before) in players.iter().zip(before) {
        let due = FLOOD.as_secs() * u64::from(player.client.tick_rate().unwrap());
        let snapshots = player.snapshots() - snapshots_before;
        println!("{snapshots} of {due} snapshots under {strays} strays");
        assert!(snapshots * 100 >= due * 95);
    }
    assert!(players.last().unwrap().snapshots() > 0, "the newcomer did not get in");
    server.process.type_line("stop");
    server.process.exits_with(0);
    let report = machine.json("server.json");
    println!("{} were rejected", report["datagrams_rejected"]);
    assert!(report["datagrams_rejected"].as_u64().unwrap() > strays as u64 / 2);
    assert_eq!(report["players_peak"], players.len());
}
