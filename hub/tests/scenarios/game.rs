//! The smallest game that shows a session working both ways: inputs add up, and snapshots show it.

use crate::world::*;
use fragwire::discovery::{HostConfig, Path, Target};
use fragwire::node::{Guest, Host};
use fragwire::sim::Socket;
use fragwire::{
    ClientConfig, ClientEvent, DisconnectReason, Game, Node, Outbox, Replicate, Route,
    ServerConfig, ServerEvent, Time,
};

pub struct Tally;

#[derive(Replicate, Clone, Default)]
pub struct Count {
    pub value: u32,
}

impl Game for Tally {
    const NAME: &str = "tally";
    type Entity = ();
    type Input = Count;
    type Globals = Count;
    type Event = ();
    type Message = Vec<u8>;
}

pub struct Hosting {
    pub host: Host<Tally>,
    pub messages: Vec<Vec<u8>>,
}

impl Node for Hosting {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        self.host.receive(now, from, datagram, out);
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        self.host.update(now, out);
        while let Some(event) = self.host.poll_event() {
            if let ServerEvent::Message { message, .. } = event {
                self.messages.push(message);
            }
        }
        while let Some(mut tick) = self.host.next_tick() {
            let sum: u32 = tick.inputs().map(|(_, input)| input.value).sum();
            tick.globals_mut().value += sum;
        }
        self.host.update(now, out);
    }

    fn next_wake(&self) -> Option<Time> {
        self.host.next_wake()
    }
}

pub struct Playing {
    pub guest: Guest<Tally>,
    pub ended: Option<DisconnectReason>,
}

impl Node for Playing {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        self.guest.receive(now, from, datagram, out);
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        self.guest.update(now, out);
        while let Some(event) = self.guest.poll_event() {
            if let ClientEvent::Disconnected { reason, .. } = event {
                self.ended = Some(reason);
            }
        }
        if let Some(&player) = self.guest.players().first() {
            self.guest.set_input(player, &Count { value: 1 });
        }
        while self.guest.next_tick().is_some() {}
        self.guest.update(now, out);
    }

    fn next_wake(&self) -> Option<Time> {
        self.guest.next_wake()
    }
}

impl World {
    /// A registered host that reports its socket's address as its local one.
    pub fn host(&mut self, socket: Socket, mut config: HostConfig) -> Running<Hosting> {
        let address = self.net.address(socket);
        config.local_addresses.extend(Some(address).filter(|a| !a.ip().is_unspecified()));
        let host = Host::new(ServerConfig::default(), config, self.key(), self.net.rng()).unwrap();
        let hosting = self.start(socket, Hosting { host, messages: Vec::new() });
        self.run_until(20 * SECOND, || hosting.borrow().host.is_registered());
        hosting
    }

    pub fn guest(&mut self, socket: Socket, config: ClientConfig) -> Running<Playing> {
        let guest = Guest::new(config, self.key(), self.net.rng()).unwrap();
        self.start(socket, Playing { guest, ended: None })
    }

    pub fn join(&mut self, socket: Socket, target: impl Into<Target>) -> Running<Playing> {
        let playing = self.guest(socket, ClientConfig::default());
        playing.borrow_mut().guest.join(hub_at(HUB), target);
        playing
    }

    #[track_caller]
    pub fn path_within(&mut self, seconds: u32, playing: &Running<Playing>) -> Path {
        self.wait_for(seconds * SECOND, || {
            let Playing { guest, ended } = &*playing.borrow();
            assert_eq!((ended, guest.join_error()), (&None, None));
            guest.path()
        })
    }

    #[track_caller]
    pub fn end_within(&mut self, seconds: u32, playing: &Running<Playing>) -> DisconnectReason {
        self.wait_for(seconds * SECOND, || playing.borrow().ended.clone())
    }

    /// Waits for thirty more inputs to reach the server and show in a snapshot.
    #[track_caller]
    pub fn assert_plays(&mut self, playing: &Running<Playing>) {
        let count = || playing.borrow().guest.globals().map_or(0, |count| count.value);
        let before = count();
        self.run_until(5 * SECOND, || count() >= before + 30);
    }
}

pub fn id(hosting: &Running<Hosting>) -> Target {
    hosting.borrow().host.listing_id().into()
}
