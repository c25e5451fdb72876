//! A server and one client of any game, at a round trip of 100 ms and 250 frames a second.

use crate::scenario::*;

pub struct Pair<G: Game> {
    pub server: Server<G>,
    pub client: Client<G>,
    net: Network,
    sockets: [Socket; 2],
    rules: fn(&mut Step<'_, G>),
}

impl<G: Game> Pair<G> {
    /// The client has settled, and controls `body`.
    pub fn new(body: G::Entity, rules: fn(&mut Step<'_, G>)) -> Self {
        let mut net = Network::new(1);
        let sockets = ["10.0.0.1:27800", "10.0.0.2:5000"].map(|at| net.bind(at.parse().unwrap()));
        net.set_link(sockets[1], Link::round_trip_ms(100));
        let mut key = || SecretKey::generate(&mut net.rng());
        let server = Server::new(ServerConfig::default(), key(), Rng::seeded(1)).unwrap();
        let mut client = Client::new(ClientConfig::default(), key(), Rng::seeded(2)).unwrap();
        client.connect(net.address(sockets[0]));
        let mut pair = Self { server, client, net, sockets, rules };
        pair.run(250, &G::Input::default());
        let (player, world) = (pair.client.players()[0], pair.server.world_mut());
        let body = world.spawn(body);
        world.control(player, &[body]).unwrap();
        pair.run(250, &G::Input::default());
        pair
    }

    pub fn body(&mut self) -> &mut G::Entity {
        self.server.world_mut().body_mut(self.client.players()[0]).unwrap()
    }

    pub fn drawn(&self) -> G::Entity {
        self.client.entity(self.client.eye().unwrap()).unwrap()
    }

    pub fn run(&mut self, frames: u32, input: &G::Input) {
        (0..frames).for_each(|_| self.frame(input));
    }

    pub fn frame(&mut self, input: &G::Input) {
        self.net.advance(millis(4));
        self.net.exchange(self.sockets[0], &mut self.server);
        while self.server.next_tick().map(|mut step| (self.rules)(&mut step)).is_some() {}
        self.net.exchange(self.sockets[0], &mut self.server);
        self.net.exchange(self.sockets[1], &mut self.client);
        if let Some(&player) = self.client.players().first() {
            self.client.set_input(player, input);
        }
        while self.client.next_tick().map(|mut step| (self.rules)(&mut step)).is_some() {}
        self.net.exchange(self.sockets[1], &mut self.client);
    }
}
