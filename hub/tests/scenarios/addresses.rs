//! Each server is listed once, at an address that works.

use crate::world::*;
use fragwire::discovery::*;
use fragwire::sim::{NatKind, Socket};

fn search_lan(world: &mut World, socket: Socket, targets: &[&str]) -> LanReport {
    let (targets, start): (Vec<_>, _) = (targets.iter().map(|t| at(t)).collect(), world.net.now());
    let event =
        world.browse(socket, |browser| browser.search_lan(&targets, 27800, Filter::default()));
    assert!(world.net.now().since(start) < SECOND);
    let BrowserEvent::SearchedLan { report, .. } = event else { panic!("{event:?}") };
    report
}

#[test]
fn two_servers_on_two_interfaces_beside_a_stranger_in_slot_0_are_each_listed_once() {
    let mut world = World::new();
    let machine = world.net.add_host(&[ip("10.0.1.5"), ip("10.0.2.5")]);
    let _stranger = world.net.bind_on(machine, at("0.0.0.0:27800"));
    let _servers = ["0.0.0.0:27801", "0.0.0.0:27831"].map(|address| {
        let socket = world.net.bind_on(machine, at(address));
        world.server_on(socket, listed(address))
    });
    let desk = world.net.add_host(&[ip("10.0.1.9"), ip("10.0.2.9")]);
    let player = world.net.bind_on(desk, at("0.0.0.0:5000"));

    let report = search_lan(&mut world, player, &["10.0.1.255:0", "10.0.2.255:0"]);
    let on_lan: Vec<_> = report.servers.into_iter().map(|server| server.listing).collect();
    assert!(on_lan.iter().all(|listing| listing.local_addresses.len() == 2));
    for listings in [on_lan, world.list(player, hub_at(HUB), Filter::default()).unwrap()] {
        let mut found: Vec<_> = listings.iter().map(|l| (l.address.port(), l.slot)).collect();
        found.sort();
        assert_eq!(found, [(27801, Some(1)), (27831, Some(31))]);
    }
}

#[test]
fn a_server_on_ipv4_and_ipv6_is_listed_once() {
    let mut world = World::new();
    let machine = world.net.add_host(&[ip("198.51.100.7"), ip("2001:db8:100::7")]);
    let socket = world.net.bind_on(machine, at("[::]:27800"));
    let mut config = listed("both");
    config.hubs.push(hub_at("[2001:db8:100::1]:27790"));
    let _server = world.server_on(socket, config);
    let desk = world.net.add_host(&[ip("198.51.100.9"), ip("2001:db8:100::9")]);
    let player = world.net.bind_on(desk, at("[::]:5000"));
    for _ in 0..10 {
        world.run_for(20 * SECOND);
        assert_eq!(world.names(), ["both"]);
    }

    let targets = ["198.51.100.255:0", "[2001:db8:100::7]:0", "[2001:db8:100::1]:0"];
    let report = search_lan(&mut world, player, &targets);
    let [server] = &report.servers[..] else { panic!("{report:?}") };
    assert_eq!(
        server.listing.local_addresses,
        ["198.51.100.7:27800", "[2001:db8:100::7]:27800"].map(at)
    );
    let hub = HubAddress::new([HUB, "[2001:db8:100::1]:27790"].map(at), Some(hub_key().public()));
    assert_eq!(report.hubs, [hub]);
}

#[test]
fn a_server_that_registered_through_loopback_is_given_an_address_that_works_from_elsewhere() {
    let mut world = World::new();
    let machine = world.net.host(world.hub_socket);
    let socket = world.net.bind_on(machine, at("0.0.0.0:27803"));
    let mut config = HostConfig::new("beside the hub", 27803);
    config.hubs.push(hub_at("127.0.0.1:27790"));
    config.local_addresses.push(at("127.0.0.1:27803"));
    let server = world.server_on(socket, config);
    world.run_until(SECOND, || is_registered(&server));

    let player = world.net.bind(at("192.0.2.1:5000"));
    let listing = world.list(player, hub_at(HUB), Filter::default()).unwrap().remove(0);
    assert_eq!(
        (listing.address, &listing.local_addresses[..]),
        (at("198.51.100.1:27803"), &[][..])
    );
    assert_eq!(world.query(player, &listing).unwrap().info.name, "beside the hub");
}

#[test]
fn two_hosts_behind_one_router_are_both_listed_in_slot_0() {
    let mut world = World::new();
    let home = world.net.add_nat(ip("203.0.113.7"), NatKind::PortRestricted);
    let servers = ["192.168.1.20:27800", "192.168.1.21:27800"].map(|address| {
        let (socket, mut config) = (world.net.bind_behind(home, at(address)), listed(address));
        config.local_addresses.push(at(address));
        // Both claim the one forwarded port.
        config.advertise = Some(at("203.0.113.7:27800"));
        world.server_on(socket, config)
    });
    world.run_for(40 * SECOND);
    let player = world.net.bind_behind(home, at("192.168.1.30:5000"));
    let listings = world.list(player, hub_at(HUB), Filter::default()).unwrap();
    assert_eq!(listings.len(), 2);
    for listing in listings {
        assert_eq!((listing.address.ip(), listing.slot), (ip("203.0.113.7"), Some(0)));
        assert_eq!(world.query(player, &listing).unwrap().address, at(&listing.info.name));
    }
    servers[0].borrow_mut().withdraw();
    world.run_for(SECOND);
    assert_eq!(world.names(), ["192.168.1.21:27800"]);
}

#[test]
fn only_a_trusted_server_gets_an_unproven_public_address_listed() {
    let trusted = "10.0.0.0/8".parse().unwrap();
    let mut world = World::with(1, hub_config(|config| config.trusted.push(trusted)));
    let mut config = listed("Friday");
    config.advertise = Some(at("192.0.2.99:53"));
    config.local_addresses = ["192.0.2.99:53", "127.0.0.1:53", "192.168.1.20:27800"].map(at).into();
    for (from, address, locals) in
        [("203.0.113.7:27800", "203.0.113.7:27800", 1), ("10.1.1.1:27800", "192.0.2.99:53", 3)]
    {
        let server = world.registered_server(from, config.clone());
        assert_eq!(status(&server).to_string(), format!("listed at {address}"));
        let hub = world.hub();
        let listing = hub.borrow().listings().find(|l| l.id() == server.borrow().id());
        assert_eq!(listing.unwrap().local_addresses.len(), locals);
    }
}
