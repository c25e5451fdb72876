// What the reference's examples hide: the game of the crate's front page, and a link to play it on.

pub use fragwire::*;
pub use std::time::Duration;

#[derive(Replicate, Clone, Default)]
pub struct Runner {
    #[net(range = 0.0..1000.0, step = 0.001)]
    pub distance: f32,
}

pub struct Race;

impl Game for Race {
    const NAME: &'static str = "race";
    type Entity = Runner;
    type Input = bool;
    type Globals = ();
    type Event = ();
    type Message = String;
}

pub fn play(mut step: Step<'_, Race>) {
    let dt = step.dt();
    for (player, runs) in step.inputs() {
        if let Some(runner) = step.body_mut(player).filter(|_| runs) {
            runner.distance += 8.0 * dt;
        }
    }
}

pub fn new_server() -> Server<Race> {
    let key = SecretKey::generate(&mut Rng::seeded(1));
    Server::new(ServerConfig::default(), key, Rng::seeded(2)).unwrap()
}

pub fn new_client() -> Client<Race> {
    let key = SecretKey::generate(&mut Rng::seeded(3));
    Client::new(ClientConfig::default(), key, Rng::seeded(4)).unwrap()
}

pub struct Wire(sim::Network, [sim::Socket; 2]);

impl Wire {
    /// Lets 10 ms pass, and carries what each side has for the other.
    pub fn carry(&mut self, server: &mut impl Node, client: &mut impl Node) {
        self.0.advance(Duration::from_millis(10));
        self.0.exchange(self.1[0], server);
        self.0.exchange(self.1[1], client);
    }

    /// Plays for a second, and leaves events unread.
    pub fn play(&mut self, server: &mut Server<Race>, client: &mut Client<Race>) {
        for _ in 0..100 {
            self.carry(server, client);
            while server.next_tick().map(play).is_some() {}
            while client.next_tick().map(play).is_some() {}
        }
    }
}

/// A client that has started to connect, at a round trip of 100 ms.
pub fn connecting() -> (Wire, Server<Race>, Client<Race>) {
    let mut net = sim::Network::new(1);
    let sockets = ["10.0.0.1:27800", "10.0.0.2:5000"].map(|at| net.bind(at.parse().unwrap()));
    net.set_link(sockets[1], sim::Link::round_trip_ms(100));
    let mut client = new_client();
    client.connect(net.address(sockets[0]));
    (Wire(net, sockets), new_server(), client)
}

/// A client that is in and has a body, with no event unread on either side.
pub fn playing() -> (Wire, Server<Race>, Client<Race>) {
    let (mut wire, mut server, mut client) = connecting();
    wire.play(&mut server, &mut client);
    let body = server.world_mut().spawn(Runner::default());
    server.world_mut().control(client.players()[0], &[body]).unwrap();
    wire.play(&mut server, &mut client);
    while server.poll_event().is_some() || client.poll_event().is_some() {}
    (wire, server, client)
}
