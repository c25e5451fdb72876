//! Three players in three simulated homes talk to each other beside their game.
//!
//! Ada's and Cleo's routers cannot be punched through together, so those two talk through the
//! server. On a real network, `io::Socket::exchange` takes the place of `Network::exchange`.

use fragwire::services::peers::{Introducer, Mesh, PeerEvent};
use fragwire::sim::{Link, NatKind, Network};
use fragwire::{Client, ClientConfig, Game, SecretKey, Server, ServerConfig};
use std::error::Error;
use std::time::Duration;

/// A game with no world, since only its sessions matter here.
struct Lobby;

impl Game for Lobby {
    const NAME: &'static str = "lobby";
    type Entity = ();
    type Input = ();
    type Globals = ();
    type Event = ();
    type Message = ();
}

const HOMES: [(&str, NatKind); 3] =
    [("Ada", NatKind::PortRestricted), ("Bo", NatKind::Restricted), ("Cleo", NatKind::Symmetric)];

fn main() -> Result<(), Box<dyn Error>> {
    let mut net = Network::new(1);
    let server_socket = net.bind("198.51.100.1:27800".parse()?);
    let key = SecretKey::generate(&mut net.rng());
    let mut server = Server::<Lobby>::new(ServerConfig::default(), key, net.rng())?;
    let mut introducer = Introducer::new(net.rng());

    let mut players = Vec::new();
    for (home, (name, router)) in (1..).zip(HOMES) {
        let nat = net.add_nat([203, 0, 113, home].into(), router);
        let socket = net.bind_behind(nat, "192.168.1.2:5000".parse()?);
        net.set_link(socket, Link::round_trip_ms(40));
        let key = SecretKey::generate(&mut net.rng());
        let mut client = Client::<Lobby>::new(ClientConfig::default(), key, net.rng())?;
        client.connect(net.address(server_socket));
        players.push((name, socket, client, Mesh::new(&[net.address(socket)], net.rng())));
    }

    for frame in 0..150 {
        net.advance(Duration::from_millis(16));
        while server.poll_event().is_some() {}
        while server.next_tick().is_some() {}
        introducer.update(&mut server);
        net.exchange(server_socket, &mut server);

        for (name, socket, client, mesh) in &mut players {
            if frame == 120 {
                mesh.send_to_all(format!("hello from {name}").as_bytes())?;
            }
            mesh.update(client);
            net.exchange(*socket, &mut mesh.beside(client));
            while let Some(event) = mesh.poll_event() {
                if let PeerEvent::Message { from, bytes, .. } = event
                    && let Some(peer) = mesh.peers().find(|peer| peer.key == from)
                {
                    println!(
                        "{name} hears {:?} ({:?})",
                        String::from_utf8_lossy(&bytes),
                        peer.path
                    );
                }
            }
        }
    }
    Ok(())
}
