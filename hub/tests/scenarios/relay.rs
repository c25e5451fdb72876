//! The relay's limits, with both ends driven by hand.

use crate::world::*;
use fragwire::discovery::ListingId;
use fragwire::discovery::internals::{Details, Refusal, Reply, Request};
use fragwire::sim::Socket;
use fragwire_hub::HubConfig;

struct End {
    socket: Socket,
    caller: Running<Caller>,
}

impl End {
    fn new(world: &mut World, address: &str) -> Self {
        let socket = world.net.bind(at(address));
        Self { socket, caller: world.caller(socket) }
    }

    fn take_bytes(&self) -> usize {
        self.caller.borrow_mut().others.drain(..).map(|datagram| datagram.len()).sum()
    }
}

fn hub_with_server(config: HubConfig) -> (World, End, ListingId) {
    let mut world = World::with(1, config);
    let server = End::new(&mut world, "203.0.113.7:27800");
    world.ask(&server.caller, Request::Register { details: Details::default() });
    let id = world.hub().borrow().listings().next().unwrap().id();
    (world, server, id)
}

/// A player, and a full datagram for the server if the relay opens.
fn open(world: &mut World, address: &str, id: ListingId) -> (End, Result<Vec<u8>, Refusal>) {
    let player = End::new(world, address);
    let datagram = match world.ask(&player.caller, Request::OpenRelay { target: id.into() }) {
        Some(Reply::RelayOpened { channel, token, .. }) => {
            Ok([&[0x78, 0, 0, 0][..], &channel.to_be_bytes(), &token, &[7; 1184]].concat())
        }
        Some(Reply::Refused { reason }) => Err(reason),
        other => panic!("{other:?}"),
    };
    (player, datagram)
}

#[test]
fn there_is_no_relay_unless_the_hub_is_told_to() {
    let (mut world, _server, id) = hub_with_server(HubConfig::default());
    assert_eq!(open(&mut world, "192.0.2.1:1", id).1, Err(Refusal::NO_RELAY));
}

#[test]
fn sessions_are_limited_for_each_address_and_in_all_until_idle_ones_end() {
    let limits = with_relay(|relay| (relay.sessions_per_address, relay.max_sessions) = (1, 2));
    let (mut world, server, id) = hub_with_server(limits);
    let (first, datagram) = open(&mut world, "192.0.2.1:1", id);
    assert_eq!(open(&mut world, "192.0.2.1:2", id).1, Err(Refusal::RELAY_FULL));
    assert!(open(&mut world, "192.0.2.2:1", id).1.is_ok());
    assert_eq!(open(&mut world, "192.0.2.3:1", id).1, Err(Refusal::RELAY_FULL));

    // One side's talking does not keep a session open, or the other's address would get it for ever.
    for second in 0..65 {
        world.net.send(first.socket, at(HUB), datagram.as_ref().unwrap());
        world.run_for(SECOND);
        assert!(second == 60 || (server.take_bytes() > 0) == (second < 60), "second {second}");
        server.take_bytes();
    }
    assert!(open(&mut world, "192.0.2.3:2", id).1.is_ok());
}

#[test]
fn bytes_are_limited_for_each_session_and_in_all() {
    let (mut world, server, id) = hub_with_server(with_relay(|relay| {
        (relay.session_bytes_per_second, relay.total_bytes_per_second) = (50_000, 80_000);
    }));
    let players = ["192.0.2.1:1", "192.0.2.2:1"].map(|address| open(&mut world, address, id));
    for (senders, rate) in [(1, 50_000), (2, 80_000)] {
        for _ in 0..1000 {
            for (player, datagram) in &players[..senders] {
                world.net.send(player.socket, at(HUB), datagram.as_ref().unwrap());
            }
            world.run_for(SECOND / 100);
        }
        let carried = server.take_bytes() / 10;
        assert!(carried.abs_diff(rate) < rate / 20, "{carried} bytes a second");
    }
}

#[test]
fn a_wrong_token_or_a_copy_from_elsewhere_is_not_forwarded() {
    let (mut world, server, id) = hub_with_server(with_relay(|_| {}));
    let (player, Ok(datagram)) = open(&mut world, "192.0.2.1:1", id) else { panic!() };
    let mut wrong = datagram.clone();
    wrong[15] ^= 1;
    world.net.send(player.socket, at(HUB), &wrong);
    world.net.inject(at("192.0.2.9:1"), at(HUB), &datagram);
    world.run_for(SECOND);
    assert_eq!(server.take_bytes(), 0);
    world.net.send(player.socket, at(HUB), &datagram);
    world.run_for(SECOND);
    assert_eq!(server.take_bytes(), 1200);
}
