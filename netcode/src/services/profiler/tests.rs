//! Tests of what the profiler counts and advises.

use super::Profiler;
use crate::services::peers::tests::Lobby;
use crate::sim::{Network, Socket};
use crate::{Client, ClientConfig, Replicate, Rng, SecretKey, Server, ServerConfig};
use glam::Vec2;
use std::net::SocketAddr;
use std::time::Duration;

#[derive(Replicate, Clone, Default)]
struct Moth {
    exact: Vec2,
    #[net(range = 0.0..1.0, step = 0.001)]
    rounded: f32,
    still: f32,
}

type Lamp = Lobby<Moth>;

struct Scene {
    net: Network,
    rng: Rng,
    server: (Socket, Server<Lamp>),
    clients: Vec<(Socket, Client<Lamp>)>,
    profiler: Profiler,
}

impl Scene {
    fn with_players(names: &[&str]) -> Self {
        let mut net = Network::new(1);
        let address = SocketAddr::from(([10, 0, 0, 1], 27800));
        let key = SecretKey::generate(&mut net.rng());
        let server =
            (net.bind(address), Server::new(ServerConfig::default(), key, net.rng()).unwrap());
        let clients = (names.iter().zip(2..))
            .map(|(name, host)| {
                let config =
                    ClientConfig { names: vec![name.to_string()], ..ClientConfig::default() };
                let key = SecretKey::generate(&mut net.rng());
                let mut client = Client::new(config, key, net.rng()).unwrap();
                client.connect(address);
                (net.bind(SocketAddr::from(([10, 0, 0, host], 5000))), client)
            })
            .collect();
        Self { rng: net.rng(), net, server, clients, profiler: Profiler::new() }
    }

    fn run_for_seconds(&mut self, seconds: u32) {
        let (socket, server) = &mut self.server;
        let moths: Vec<_> = (0..4).map(|_| server.world_mut().spawn(Moth::default())).collect();
        for _ in 0..seconds * 200 {
            self.net.advance(Duration::from_millis(5));
            self.net.exchange(*socket, server);
            while server.poll_event().is_some() {}
            self.profiler.update(server);
            while let Some(mut step) = server.next_tick() {
                for &moth in &moths {
                    let [x, y, rounded] = [(); 3].map(|()| self.rng.fraction() as f32);
                    *step.get_mut(moth).unwrap() =
                        Moth { exact: Vec2::new(x, y), rounded, still: 0.5 };
                }
            }
            for (socket, client) in &mut self.clients {
                self.net.exchange(*socket, client);
                while client.poll_event().is_some() {}
                while client.next_tick().is_some() {}
            }
        }
    }
}

#[test]
fn the_exact_float_is_the_field_to_quantise_next() {
    let mut scene = Scene::with_players(&["ann"]);
    scene.run_for_seconds(3);
    let profile = scene.profiler.finish(&mut scene.server.1);
    let advised: Vec<_> = profile.advice().iter().map(|advice| &advice.field.name[..]).collect();
    assert_eq!(advised, ["Moth.exact", "Moth.rounded"]);
    assert!(profile.to_string().contains("Moth.rounded: `step = 0.004` would save about"));
}

#[test]
fn the_parts_add_up_across_a_new_world_and_a_client_that_leaves() {
    let mut scene = Scene::with_players(&["ann", "bob"]);
    scene.run_for_seconds(2);
    scene.clients[1].1.disconnect();
    scene.server.1.reset("porch");
    scene.run_for_seconds(2);
    let server = &mut scene.server.1;
    let profile = scene.profiler.finish(server);

    let client = |name: &str| profile.clients.iter().find(|client| client.names == [name]).unwrap();
    let (ann, bob) = (client("ann"), client("bob"));
    let sent = server.connection_stats(ann.connection).unwrap();
    assert!(sent.snapshots - ann.snapshots <= 2 && bob.snapshots.abs_diff(128) < 16);
    assert_eq!(ann.snapshot_bytes + bob.snapshot_bytes, profile.snapshot_bytes);
    assert_eq!(ann.bytes + bob.bytes, profile.frames.iter().map(|(_, bytes)| bytes).sum::<u64>());
    assert!((16.0..40.0).contains(&profile.per_snapshot(profile.header_bits)), "{profile}");
}

#[test]
fn a_players_name_stays_text_in_the_plot() {
    let mut scene = Scene::with_players(&["<script>&"]);
    scene.run_for_seconds(1);
    let svg = scene.profiler.profile().to_svg();
    assert!(svg.contains("&lt;script&gt;&amp;") && !svg.contains("<script"));
}

#[test]
fn an_empty_profile_prints_zeros() {
    let profile = Profiler::new().profile();
    assert!(profile.to_string().starts_with("0 snapshots of 0.0 bytes"));
    assert!(!profile.to_svg().contains("NaN"));
}
