//! Joining through home routers, and the path that each pair takes.

use crate::game::*;
use crate::world::*;
use fragwire::discovery::*;
use fragwire::sim::NatKind::{self, *};
use fragwire::sim::{Link, Nat, NatConfig, Socket};
use fragwire::{Delivery, PeerAddr, Recipients};
use fragwire_hub::HubConfig;

/// A host and a player in two homes that use the same private addresses.
struct Homes {
    world: World,
    hosting: Running<Hosting>,
    player: Socket,
    routers: [Nat; 2],
}

fn homes(seed: u64, hub: HubConfig, routers: [NatConfig; 2], link: Link) -> Homes {
    let mut world = World::with(seed, hub);
    let routers = [("203.0.113.7", routers[0]), ("192.0.2.8", routers[1])]
        .map(|(public, router)| world.net.add_nat(ip(public), router));
    let server = world.net.bind_behind(routers[0], at("192.168.1.20:27800"));
    let player = world.net.bind_behind(routers[1], at("192.168.1.30:5000"));
    world.net.set_link(server, Link::round_trip_ms(20));
    world.net.set_link(player, link);
    let hosting = world.host(server, listed("Friday"));
    Homes { world, hosting, player, routers }
}

fn two_homes(kind: NatKind) -> Homes {
    homes(1, with_relay(|_| {}), [kind.into(); 2], Link::round_trip_ms(40))
}

fn expected(host: NatKind, player: NatKind) -> Path {
    match (host, player) {
        (FullCone, _) => Path::Direct,
        (Symmetric, Symmetric | PortRestricted) | (PortRestricted, Symmetric) => Path::Relayed,
        _ => Path::Punched,
    }
}

fn pairs() -> impl Iterator<Item = (NatKind, NatKind)> + Clone {
    NatKind::all().flat_map(|host| NatKind::all().map(move |player| (host, player)))
}

#[test]
fn every_pair_of_routers_connects_by_its_best_path_in_under_three_seconds() {
    for ((host, player), hairpins) in pairs().flat_map(|pair| [(pair, false), (pair, true)]) {
        let routers = [host, player].map(|kind| NatConfig::new(kind).hairpinning(hairpins));
        let Homes { mut world, hosting, player: socket, .. } =
            homes(1, with_relay(|_| {}), routers, Link::round_trip_ms(80));
        // Without renewals the host's mapping to the hub would have expired by now.
        world.run_for(40 * SECOND);
        let playing = world.join(socket, id(&hosting));
        assert_eq!(world.path_within(3, &playing), expected(host, player), "{host:?} {player:?}");
        world.assert_plays(&playing);
    }
}

#[test]
fn every_pair_connects_through_loss_and_delay_and_relays_only_if_it_must() {
    let link = Link::round_trip_ms(250).jitter_ms(20).loss(0.1).duplicates(0.05);
    for (seed, (host, player)) in (0..).zip(pairs().cycle().take(64)) {
        let Homes { mut world, hosting, player: socket, .. } =
            homes(seed, with_relay(|_| {}), [host.into(), player.into()], link);
        let playing = world.join(socket, id(&hosting));
        let relayed = world.path_within(8, &playing) == Path::Relayed;
        assert_eq!(relayed, expected(host, player) == Path::Relayed, "seed {seed}");
    }
}

#[test]
fn two_machines_in_one_home_use_the_lan_even_if_the_router_hairpins() {
    for (kind, hairpins) in NatKind::all().flat_map(|kind| [(kind, false), (kind, true)]) {
        let router = NatConfig::new(kind).hairpinning(hairpins);
        let Homes { mut world, hosting, routers, .. } =
            homes(1, with_relay(|_| {}), [router; 2], Link::default());
        let socket = world.net.bind_behind(routers[0], at("192.168.1.31:5000"));
        world.net.set_link(socket, Link::round_trip_ms(40).jitter_ms(15));
        let playing = world.join(socket, id(&hosting));
        assert_eq!(world.path_within(1, &playing), Path::Lan, "{kind:?} {hairpins}");
    }
}

#[test]
fn without_a_local_address_one_home_needs_hairpinning_or_the_relay() {
    for (hairpins, path) in [(true, Path::Punched), (false, Path::Relayed)] {
        let mut world = World::with(1, with_relay(|_| {}));
        let router = NatConfig::new(PortRestricted).hairpinning(hairpins);
        let home = world.net.add_nat(ip("203.0.113.7"), router);
        let machine = world.net.add_host_behind(home, &[ip("192.168.1.20")]);
        let server = world.net.bind_on(machine, at("0.0.0.0:27800"));
        let hosting = world.host(server, listed("Friday"));
        let socket = world.net.bind_behind(home, at("192.168.1.31:5000"));
        let playing = world.join(socket, id(&hosting));
        assert_eq!(world.path_within(3, &playing), path);
    }
}

#[test]
fn a_server_at_the_same_private_address_in_the_players_home_is_not_joined() {
    let Homes { mut world, hosting, player, routers } = two_homes(PortRestricted);
    let socket = world.net.bind_behind(routers[1], at("192.168.1.20:27800"));
    let neighbour = world.host(socket, listed("another"));
    let playing = world.join(player, id(&hosting));
    assert_eq!(world.path_within(3, &playing), Path::Punched);
    assert_eq!([&hosting, &neighbour].map(|h| h.borrow().host.connections().count()), [1, 0]);
}

#[test]
fn a_forwarded_port_makes_a_symmetric_router_direct() {
    let Homes { mut world, hosting, player, routers } = two_homes(Symmetric);
    world.net.forward_port(routers[0], 4000, at("192.168.1.20:27800"));
    hosting.borrow_mut().host.set_advertised(Some(at("203.0.113.7:4000")));
    world.run_for(2 * SECOND);
    let playing = world.join(player, id(&hosting));
    assert_eq!(world.path_within(1, &playing), Path::Direct);
}

#[test]
fn a_punched_game_goes_on_when_the_hub_is_killed() {
    let Homes { mut world, hosting, player, .. } = two_homes(PortRestricted);
    let playing = world.join(player, id(&hosting));
    assert_eq!(world.path_within(3, &playing), Path::Punched);
    world.hub = None;
    world.run_for(90 * SECOND);
    assert!(!hosting.borrow().host.is_registered());
    world.assert_plays(&playing);
}

#[test]
fn a_host_is_reached_at_once_after_the_hub_restarts_and_soon_after_its_router_does() {
    let Homes { mut world, hosting, player, routers } = two_homes(PortRestricted);
    let listing = world.hub().borrow().listings().next().unwrap();
    world.start_hub(with_relay(|_| {}));
    world.hub().borrow_mut().insert(world.net.now(), &listing);
    let playing = world.join(player, id(&hosting));
    assert_eq!(world.path_within(2, &playing), Path::Punched);
    drop(playing);

    world.net.restart_nat(routers[0]);
    world.run_for(16 * SECOND);
    let player = world.net.bind_behind(routers[1], at("192.168.1.30:5001"));
    let playing = world.join(player, id(&hosting));
    assert_eq!(world.path_within(2, &playing), Path::Punched);
}

#[test]
fn the_relay_carries_full_datagrams_unread_and_the_server_sees_the_players_own_address() {
    let Homes { mut world, hosting, player, .. } = two_homes(Symmetric);
    world.net.set_tap(true);
    let playing = world.join(player, id(&hosting));
    assert_eq!(world.path_within(3, &playing), Path::Relayed);
    let secret = b"secret".repeat(2000);
    playing.borrow_mut().guest.notify(None, secret.clone()).unwrap();
    hosting.borrow_mut().host.send(Recipients::All, Delivery::Reliable, &secret).unwrap();
    world.run_for(2 * SECOND);
    assert_eq!(hosting.borrow().messages, [secret]);

    let tapped = world.net.take_tapped();
    let largest = tapped.iter().map(|datagram| datagram.bytes.len()).max().unwrap();
    assert!((1000..=1200).contains(&largest));
    assert!(tapped.iter().all(|datagram| datagram.bytes.windows(6).all(|part| part != b"secret")));
    let host = &hosting.borrow().host;
    let address = host.connection(host.connections().next().unwrap()).unwrap().address;
    assert!(matches!(address, PeerAddr::Relayed { .. }));
    assert_eq!(address.ip(), Some(ip("192.0.2.8")));
}

#[test]
fn a_relayed_game_goes_on_when_either_router_restarts() {
    let Homes { mut world, hosting, player, routers } = two_homes(Symmetric);
    let playing = world.join(player, id(&hosting));
    assert_eq!(world.path_within(3, &playing), Path::Relayed);
    for router in routers {
        world.net.restart_nat(router);
        world.run_for(70 * SECOND);
        world.assert_plays(&playing);
    }
}

#[test]
fn a_player_with_no_path_is_told_why_each_failed() {
    let hubs = [HubConfig::default(), with_relay(|relay| relay.max_sessions = 0)];
    for (hub, relay) in hubs.into_iter().zip([PathFailure::NoRelay, PathFailure::RelayFull]) {
        let Homes { mut world, hosting, player, routers } =
            homes(1, hub, [Symmetric.into(); 2], Link::round_trip_ms(40));
        let socket = world.net.bind_behind(routers[1], at("192.168.1.20:27800"));
        let _neighbour = world.server_on(socket, HostConfig::new("another", 27800));
        let playing = world.join(player, id(&hosting));
        let told = world.end_within(9, &playing).to_string();
        assert!(told.contains("lan: another server answered; direct: no answer"), "{told}");
        let failures = vec![
            (Path::Lan, PathFailure::WrongServer),
            (Path::Direct, PathFailure::NoAnswer),
            (Path::Punched, PathFailure::NoAnswer),
            (Path::Relayed, relay),
        ];
        assert_eq!(playing.borrow().guest.join_error(), Some(&JoinError::Unreachable(failures)));
    }
}
