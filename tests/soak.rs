//! A long game in the simulator, with clients coming and going through spells of a very bad network.
//!
//! `FRAGWIRE_SOAK_MINUTES` sets the length, and `FRAGWIRE_SOAK_SEED` the seed.

#[path = "fuzz/targets/fair.rs"]
mod fair;

use fair::{Controls, Fair, Say, Thing};
use fragwire::sim::{Link, Network, Socket};
use fragwire::*;
use std::collections::BTreeMap;
use std::time::Duration;

const STEP: Duration = Duration::from_millis(8);
const STEPS_PER_SECOND: u64 = 125;
/// Each minute is calm, then stormy, then calm again.
const STORM_SECONDS: std::ops::Range<u64> = 12..36;
const MOST_VISITORS: usize = 5;
const RIDES: usize = 8;
/// Longer than any entity is deferred.
const TRUTH_TICKS: u64 = 2048;

fn link(is_stormy: bool) -> Link {
    if is_stormy {
        // A second each way.
        Link::round_trip_ms(2000).jitter_ms(100).loss(0.25).duplicates(0.25)
    } else {
        Link::round_trip_ms(60).jitter_ms(5).loss(0.01)
    }
}

/// One end of a stream of numbered messages in each direction.
#[derive(Clone, Copy, Default)]
struct Letters {
    sent: u64,
    received: u64,
}

impl Letters {
    fn numbered(number: u64) -> Say {
        let length = if number % 50 == 49 { 5000 } else { number * 37 % 300 };
        Say::Numbered(number, vec![number as u8; length as usize])
    }

    fn write(&mut self) -> Say {
        self.sent += 1;
        Self::numbered(self.sent)
    }

    fn read(&mut self, message: &Say) {
        self.received += 1;
        assert!(*message == Self::numbered(self.received), "{} is out of order", self.received);
    }
}

struct Visitor {
    client: Client<Fair>,
    socket: Socket,
    letters: Letters,
    /// From then on it writes no more, and goes once all letters have arrived.
    stays_until: Time,
    has_left: bool,
}

#[derive(Debug, Default)]
struct Tally {
    joins: u64,
    failed_joins: u64,
    goodbyes: u64,
    crashes: u64,
    messages: u64,
    snapshots: u64,
    states: u64,
    deferred_states: u64,
}

struct Soak {
    net: Network,
    rng: Rng,
    socket: Socket,
    server: Server<Fair>,
    letters: BTreeMap<ConnectionId, Letters>,
    visitors: Vec<Visitor>,
    /// Each entity's owner and what others may see of it, after each of the last ticks.
    truth: BTreeMap<Tick, BTreeMap<EntityId, (Option<PlayerId>, Thing)>>,
    is_stormy: bool,
    tally: Tally,
}

impl Soak {
    fn new(seed: u64) -> Self {
        let (mut net, mut config) = (Network::new(seed), ServerConfig::default());
        // Ticks and packet numbers pass 2^32 in the first minute.
        config.first_tick = Tick((1 << 32) - 1500);
        config.session.first_packet_number = (1 << 32) - 500;
        // As clients come and go, sharing starts and stops.
        config.share_records_from = 4;
        config.session.key_rotation = Duration::from_secs(20);
        let mut server =
            Server::new(config, SecretKey::generate(&mut net.rng()), net.rng()).unwrap();
        fair::build(server.world_mut(), RIDES);
        let (letters, visitors, truth, tally) = Default::default();
        let (socket, rng) = (net.bind(([10, 0, 0, 1], 27800).into()), net.rng());
        Self { net, rng, socket, server, letters, visitors, truth, is_stormy: false, tally }
    }

    fn run_second(&mut self, second: u64) {
        let is_stormy = STORM_SECONDS.contains(&(second % 60));
        if std::mem::replace(&mut self.is_stormy, is_stormy) != is_stormy {
            self.visitors.iter().for_each(|it| self.net.set_link(it.socket, link(is_stormy)));
        }
        if self.visitors.len() < MOST_VISITORS && self.rng.below(2) == 0 {
            self.invite(second);
        }
        if second % 100 == 99 {
            self.server.reset("again");
            fair::build(self.server.world_mut(), RIDES);
            let players: Vec<_> = self.server.roster().iter().map(|(player, _)| player).collect();
            players.into_iter().for_each(|player| fair::admit(self.server.world_mut(), player));
        }
        for _ in 0..STEPS_PER_SECOND {
            self.net.advance(STEP);
            self.serve();
            for mut visitor in std::mem::take(&mut self.visitors) {
                self.play(&mut visitor);
                self.correspond(&mut visitor);
                if self.stays(&mut visitor) {
                    self.visitors.push(visitor);
                } else {
                    self.net.close(visitor.socket);
                }
            }
        }
    }

    fn invite(&mut self, second: u64) {
        let socket = self.net.bind(((0x0A01_0000 + second as u32).to_be_bytes(), 5000).into());
        self.net.set_link(socket, link(self.is_stormy));
        let key = SecretKey::generate(&mut self.rng);
        let mut client = Client::new(ClientConfig::default(), key, self.rng.fork()).unwrap();
        client.connect(self.net.address(self.socket));
        let seconds = 2 + self.rng.below(12).pow(2);
        let stays_until = self.net.now() + Duration::from_secs(seconds);
        let letters = Letters::default();
        self.visitors.push(Visitor { client, socket, letters, stays_until, has_left: false });
    }

    fn serve(&mut self) {
        self.net.exchange(self.socket, &mut self.server);
        while let Some(event) = self.server.poll_event() {
            let world = self.server.world_mut();
            match event {
                ServerEvent::PlayerJoined { player, .. } => fair::admit(world, player),
                ServerEvent::PlayerLeft { player, .. } => {
                    world.body_id(player).and_then(|body| world.despawn(body));
                }
                ServerEvent::Disconnected { connection, .. } => {
                    self.letters.remove(&connection);
                }
                ServerEvent::Message { from, message, .. } => {
                    self.letters.entry(from.connection).or_default().read(&message);
                    self.tally.messages += 1;
                }
                _ => {}
            }
        }
        while self.server.next_tick().map(|mut step| fair::play(&mut step)).is_some() {
            let world = self.server.world();
            let mut things = BTreeMap::new();
            for (id, mut thing) in world.iter().map(|(id, thing)| (id, thing.clone())) {
                thing.body_mut().throws = 0;
                things.insert(id, (world.owner(id), thing));
            }
            self.truth.insert(world.tick(), things);
            self.truth.remove(&(world.tick() - TRUTH_TICKS));
        }
        self.net.exchange(self.socket, &mut self.server);
    }

    fn play(&mut self, Visitor { client, socket, letters, has_left, .. }: &mut Visitor) {
        let mut out = Outbox::default();
        while let Some((from, datagram)) = self.net.receive(*socket) {
            let before = client.snapshot_tick();
            client.receive(self.net.now(), from, &datagram, &mut out);
            if client.snapshot_tick() > before {
                self.check_world(client);
            }
        }
        client.update(self.net.now(), &mut out);
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Connected => self.tally.joins += 1,
                ClientEvent::Message { message, .. } => {
                    letters.read(&message);
                    self.tally.messages += 1;
                }
                ClientEvent::Disconnected { reason, .. } if !*has_left => {
                    // A storm can outlast a handshake's patience, but must end no session.
                    assert!(client.players().is_empty() && self.is_stormy, "dropped: {reason}");
                    self.tally.failed_joins += 1;
                }
                _ => {}
            }
        }
        if let Some(&player) = client.players().first() {
            client.set_input(player, &Controls::at(client.tick()));
        }
        while let Some(mut step) = client.next_tick() {
            fair::play(&mut step);
        }
        client.changes().for_each(drop);
        client.update(self.net.now(), &mut out);
        out.iter().for_each(|(to, datagram)| self.net.send(*socket, to, datagram));
    }

    fn connection(&self, client: &Client<Fair>) -> Option<ConnectionId> {
        self.server.connection_of(*client.players().first()?)
    }

    /// All that a client does not predict is the server's state at the snapshot's tick or, if the
    /// server says that it deferred something, at an earlier one.
    fn check_world(&mut self, client: &Client<Fair>) {
        let (world, tick) = (client.world().unwrap(), client.snapshot_tick());
        let stats =
            self.connection(client).and_then(|connection| self.server.connection_stats(connection));
        let may_defer = stats.is_none_or(|stats| stats.snapshots_deferring > 0);
        let own = Some(client.players()[0]);
        for (id, thing) in world.iter().filter(|(id, _)| world.owner(*id) != own) {
            let mut earlier = self.truth.range(..=tick).rev();
            let age =
                earlier.position(|(_, truth)| truth.get(&id).is_some_and(|it| it.1 == *thing));
            assert!(age == Some(0) || age.is_some() && may_defer, "{id} at {tick}: {thing:?}");
            self.tally.states += 1;
            self.tally.deferred_states += u64::from(age != Some(0));
        }
        let mut others = self.truth[&tick].iter().filter(|(_, (owner, _))| *owner != own);
        assert!(may_defer || others.all(|(id, _)| world.get(*id).is_some()), "a gap at {tick}");
        assert_eq!(client.stats().decode_failures, 0);
        self.tally.snapshots += 1;
    }

    fn correspond(&mut self, visitor: &mut Visitor) {
        let is_writing = self.net.now() < visitor.stays_until && self.rng.below(30) == 0;
        if let Some(connection) = self.connection(&visitor.client).filter(|_| is_writing) {
            let letter = self.letters.entry(connection).or_default().write();
            let to = Recipients::Connection(connection);
            self.server.send(to, Delivery::Reliable, &letter).unwrap();
            visitor.client.send(Delivery::Reliable, &visitor.letters.write()).unwrap();
        }
    }

    fn stays(&mut self, visitor: &mut Visitor) -> bool {
        let overdue = self.net.now().since(visitor.stays_until);
        let connection = self.connection(&visitor.client).filter(|_| !visitor.has_left);
        if let Some(connection) = connection.filter(|_| !overdue.is_zero()) {
            let (ours, theirs) = (visitor.letters, *self.letters.entry(connection).or_default());
            assert!(overdue < Duration::from_secs(45), "a reliable message never arrived");
            if (ours.sent, ours.received) == (theirs.received, theirs.sent) {
                if self.rng.below(4) == 0 {
                    self.tally.crashes += 1;
                    return false;
                }
                self.tally.goodbyes += 1;
                visitor.has_left = true;
                visitor.client.disconnect();
            }
        }
        !visitor.client.is_closed()
    }

    /// The bounds follow from how many play at once, and not from how long they have played.
    fn check_what_is_held(&mut self) {
        let world = self.server.world();
        let highest_index = world.iter().map(|(id, _)| id.index()).max();
        assert!(highest_index < Some(256), "indices are not used again: {highest_index:?}");
        assert!(self.server.roster().len() <= 4 * MOST_VISITORS);
        assert!(self.server.sessions_mut().held() <= 8 * MOST_VISITORS);
        for Visitor { client, .. } in &self.visitors {
            assert!(client.roster().len() <= 4 * MOST_VISITORS);
            assert!(client.world().map_or(0, |world| world.iter().count()) <= 128);
        }
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// Only Linux tells.
fn resident_kilobytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

#[test]
fn states_and_messages_stay_true_and_memory_level_through_storms() {
    let (minutes, seed) = (setting("FRAGWIRE_SOAK_MINUTES", 2), setting("FRAGWIRE_SOAK_SEED", 1));
    println!("FRAGWIRE_SOAK_SEED={seed} FRAGWIRE_SOAK_MINUTES={minutes}");
    let (mut soak, mut resident) = (Soak::new(seed), Vec::new());
    for second in 0..minutes * 60 {
        soak.run_second(second);
        soak.check_what_is_held();
        resident.extend(resident_kilobytes().filter(|_| second % 60 == 59));
    }

    let tally = soak.tally;
    println!("{tally:?}\nresident kB after each minute: {resident:?}");
    assert!(tally.goodbyes + tally.crashes >= minutes && tally.messages > 500 * minutes);
    assert!(tally.states > 50_000 * minutes && tally.deferred_states < tally.states / 4);
    // In a short run, buffers are still growing to their working sizes.
    if resident.len() >= 30 {
        let (early, late) = resident.split_at(resident.len() / 3);
        assert!(late.iter().max().unwrap() * 4 <= early.iter().max().unwrap() * 5);
    }
}
