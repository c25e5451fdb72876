//! Peer links between simulated clients.

use super::*;
use crate::base::PublicKey;
use crate::session::tests::{STEP, address, ms};
use crate::sim::{Link, Nat, NatKind, Network, Socket};
use crate::{Client, ClientConfig, Game, Replicate, SecretKey, Server, ServerConfig};
use std::net::SocketAddr;
use std::time::Duration;

/// A game with nothing in it but entities of type `E`.
pub struct Lobby<E = ()>(E);

impl<E: Replicate + Clone + Send + Sync + 'static> Game for Lobby<E> {
    const NAME: &'static str = "lobby";
    type Entity = E;
    type Input = ();
    type Globals = ();
    type Event = ();
    type Message = ();
}

struct Player {
    key: PublicKey,
    socket: Socket,
    client: Client<Lobby>,
    mesh: Mesh,
    events: Vec<PeerEvent>,
}

struct Party {
    net: Network,
    socket: Socket,
    server: Server<Lobby>,
    introducer: Option<Introducer>,
    players: Vec<Player>,
}

impl Party {
    fn new(seed: u64) -> Self {
        let mut net = Network::new(seed);
        let socket = net.bind(address("198.51.100.1:27800"));
        let key = SecretKey::generate(&mut net.rng());
        let server = Server::new(ServerConfig::default(), key, net.rng()).unwrap();
        let introducer = Some(Introducer::new(net.rng()));
        Self { net, socket, server, introducer, players: Vec::new() }
    }

    /// One player in each of some homes, which all use the same private range.
    fn in_homes(seed: u64, routers: &[NatKind]) -> Self {
        let mut party = Self::new(seed);
        for (home, &kind) in routers.iter().enumerate() {
            let nat = party.net.add_nat([203, 0, 113, 1 + home as u8].into(), kind);
            party.join(nat, "192.168.1.2:5000", &[]);
        }
        party.run(ms(2000));
        party
    }

    fn join(&mut self, nat: Nat, local: &str, also_claims: &[SocketAddr]) {
        let socket = self.net.bind_behind(nat, address(local));
        self.net.set_link(socket, Link::round_trip_ms(40));
        let key = SecretKey::generate(&mut self.net.rng());
        let mut client = Client::new(ClientConfig::default(), key.clone(), self.net.rng()).unwrap();
        client.connect(self.net.address(self.socket));
        let mesh = Mesh::new(&[also_claims, &[address(local)]].concat(), self.net.rng());
        self.players.push(Player { key: key.public(), socket, client, mesh, events: Vec::new() });
    }

    fn run(&mut self, span: Duration) {
        for _ in 0..span.as_millis() / STEP.as_millis() {
            self.net.advance(STEP);
            for Player { socket, client, mesh, events, .. } in &mut self.players {
                mesh.update(client);
                self.net.exchange(*socket, &mut mesh.beside(client));
                events.extend(std::iter::from_fn(|| mesh.poll_event()));
            }
            self.introducer.iter_mut().for_each(|introducer| introducer.update(&mut self.server));
            self.net.exchange(self.socket, &mut self.server);
        }
    }

    fn paths(&self) -> Vec<PeerPath> {
        self.players.iter().flat_map(|player| player.mesh.peers().map(|peer| peer.path)).collect()
    }

    /// Has everyone greet everyone, and returns the bytes that the server forwarded.
    #[track_caller]
    fn greet(&mut self) -> u64 {
        let forwarded = |server: &Server<Lobby>| -> u64 {
            let stats = server.connections().map(|it| server.connection_stats(it).unwrap());
            stats.map(|stats| stats.link.sent.unreliable_bytes).sum()
        };
        let before = forwarded(&self.server);
        for player in &mut self.players {
            player.events.clear();
            player.mesh.send_to_all(&player.key.0).unwrap();
        }
        self.run(ms(200));
        for player in &self.players {
            assert_eq!(player.events.len(), self.players.len() - 1);
            for other in self.players.iter().filter(|other| other.key != player.key) {
                let greeting = PeerEvent::Message { from: other.key, bytes: other.key.0.to_vec() };
                assert!(player.events.contains(&greeting));
            }
        }
        forwarded(&self.server) - before
    }
}

#[test]
fn three_peers_behind_three_routers_form_a_mesh_that_the_server_sees_nothing_of() {
    let mut party = Party::in_homes(1, &[NatKind::PortRestricted; 3]);
    assert_eq!(party.paths(), [PeerPath::Direct; 6]);
    party.run(ms(120_000));
    assert_eq!(party.greet(), 0);
    let first = &party.players[0];
    let seen = party.players[1].mesh.peers().find(|peer| peer.key == first.key).unwrap();
    assert_eq!(seen.players, first.client.players());
}

#[test]
fn every_pair_of_routers_links_directly_or_falls_back_to_the_server() {
    use NatKind::{PortRestricted, Symmetric};
    // With one seed, swapping the routers swaps which of them is the dialer's.
    for pair in NatKind::all().flat_map(|one| NatKind::all().map(move |other| [one, other])) {
        let mut party = Party::in_homes(1, &pair);
        let is_hopeless =
            matches!(pair, [Symmetric, Symmetric | PortRestricted] | [PortRestricted, Symmetric]);
        let path = if is_hopeless { PeerPath::ThroughServer } else { PeerPath::Direct };
        assert_eq!(party.paths(), [path; 2], "{pair:?}");
        assert_eq!(party.greet() > 0, is_hopeless);
    }
}

#[test]
fn two_peers_in_one_home_use_their_local_addresses_and_cannot_name_a_public_host() {
    let mut party = Party::new(1);
    let router = crate::sim::NatConfig::new(NatKind::Symmetric).hairpinning(false);
    let nat = party.net.add_nat([203, 0, 113, 1].into(), router);
    let bystander = party.net.bind(address("192.0.2.7:9"));
    party.join(nat, "192.168.1.2:5000", &[address("192.0.2.7:9")]);
    party.join(nat, "192.168.1.3:5000", &[address("192.0.2.7:9")]);
    party.run(ms(1000));
    assert_eq!(party.paths(), [PeerPath::Direct; 2]);
    assert_eq!(party.net.traffic(bystander).received_datagrams, 0);
}

#[test]
fn a_broken_link_falls_back_to_the_server_and_opens_again_later() {
    use NatKind::{FullCone, PortRestricted, Symmetric};
    for pair in [[PortRestricted; 2], [FullCone, Symmetric], [Symmetric, FullCone]] {
        let mut party = Party::in_homes(1, &pair);
        party.net.set_filter(|datagram| datagram.bytes[0] < 0x80);
        party.run(ms(3500));
        let fell_back =
            PeerEvent::PathChanged { peer: party.players[1].key, path: PeerPath::ThroughServer };
        assert_eq!(party.players[0].events.last(), Some(&fell_back));
        assert!(party.greet() > 0);
        party.run(ms(60_000));
        party.net.clear_filter();
        party.run(ms(21_000));
        assert_eq!(party.greet(), 0);
    }
}

#[test]
fn a_peer_that_moves_is_linked_again_and_one_that_leaves_is_forgotten() {
    for mover in 0..3 {
        let mut party = Party::in_homes(1, &[NatKind::PortRestricted; 3]);
        party.net.rebind(party.players[mover].socket, address("192.168.1.2:6000"));
        party.run(ms(1500));
        assert_eq!(party.greet(), 0);
        party.players[mover].client.disconnect();
        party.run(ms(500));
        let peer = party.players[mover].key;
        assert_eq!(party.paths(), [PeerPath::Direct; 2]);
        let other = &mut party.players[(mover + 1) % 3];
        assert_eq!(other.events.last(), Some(&PeerEvent::Left { peer }));
        assert_eq!(other.mesh.send(peer, b"hello?"), Err(SendError::NotConnected));
    }
}

#[test]
fn without_an_introducer_no_client_learns_of_another() {
    let mut party = Party::new(1);
    party.introducer = None;
    let nat = party.net.add_nat([203, 0, 113, 1].into(), NatKind::FullCone);
    party.join(nat, "192.168.1.2:5000", &[]);
    party.join(nat, "192.168.1.3:5000", &[]);
    party.run(ms(2000));
    assert!(
        party.players.iter().all(|player| player.client.is_connected() && player.events.is_empty())
    );
}

#[test]
fn the_server_forwards_only_so_much_for_one_sender() {
    let mut party = Party::in_homes(1, &[NatKind::Symmetric; 2]);
    party.introducer.as_mut().unwrap().set_forwarding_rate(10_000);
    party.players[1].events.clear();
    for _ in 0..500 {
        party.players[0].mesh.send_to_all(&[0; MAX_PEER_MESSAGE_BYTES]).unwrap();
        party.run(STEP);
    }
    assert!((35..=40).contains(&party.players[1].events.len()));
    let result = party.players[0].mesh.send_to_all(&[0; MAX_PEER_MESSAGE_BYTES + 1]);
    assert!(matches!(result, Err(SendError::TooLarge { .. })));
}
