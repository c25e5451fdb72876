//! Tests of the simulator's links, routers and repeatability.

use super::*;
use crate::base::{Node, Outbox, PeerAddr, Route, Time};
use crate::session::tests::{address as at, ms};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

/// The address that `to` sees, if a datagram from `from` to `address` reaches it.
fn seen(net: &mut Network, from: Socket, address: SocketAddr, to: Socket) -> Option<SocketAddr> {
    net.send(from, address, b"x");
    match net.receive(to)?.0.peer {
        PeerAddr::Udp(source) => Some(source),
        other => panic!("{other}"),
    }
}

/// Sends 100-byte IP packets, one a millisecond, and gives each arrival's number and delay in ms.
fn stream(seed: u64, link: Link, count: u64) -> Vec<(u64, u64)> {
    let mut net = Network::new(seed);
    let (sender, receiver) = (net.bind(at("10.0.0.1:1")), net.bind(at("10.0.0.2:1")));
    net.set_link(sender, link);
    let mut arrivals = Vec::new();
    for now in 0..count + 1000 {
        if now < count {
            net.send(sender, at("10.0.0.2:1"), &now.to_le_bytes().repeat(9));
        }
        while let Some((_, bytes)) = net.receive(receiver) {
            let number = u64::from_le_bytes(*bytes.first_chunk().unwrap());
            arrivals.push((number, now - number));
        }
        net.advance(ms(1));
    }
    arrivals
}

#[test]
fn loss_and_jitter_match_their_settings_and_repeat_with_the_seed() {
    let link = Link::round_trip_ms(150).jitter_ms(20).loss(0.1);
    let arrivals = stream(1, link, 5000);
    assert!((4400..4600).contains(&arrivals.len()), "{}", arrivals.len());
    let delays = || arrivals.iter().map(|&(_, delay)| delay);
    assert_eq!((delays().min(), delays().max()), (Some(56), Some(95)));
    assert_eq!(arrivals, stream(1, link, 5000));
    assert_ne!(arrivals, stream(2, link, 5000));
}

#[test]
fn duplicates_reordering_bursts_and_outages_show_in_a_stream() {
    assert_eq!(stream(1, Link::default().duplicates(1.0), 100).len(), 200);
    assert!(!stream(1, Link::default().reordering(0.2), 100).is_sorted());
    let bursty = stream(1, Link::default().bursts(0.01, ms(30)), 2000);
    let gaps: Vec<_> = bursty.windows(2).map(|pair| pair[1].0 - pair[0].0 - 1).collect();
    assert!(gaps.contains(&30) && gaps.iter().all(|gap| gap % 30 == 0));
    let outage = Link::default().outage(Time::ZERO + ms(10), ms(90));
    assert_eq!(stream(1, outage, 100).len(), 10);
}

#[test]
fn a_narrow_link_queues_and_then_drops() {
    let arrivals = stream(1, Link::default().bandwidth(400_000, ms(100)), 2000);
    assert!((1045..1055).contains(&arrivals.len()), "{}", arrivals.len());
    assert_eq!(arrivals.iter().map(|&(_, delay)| delay).max(), Some(102));
    assert_eq!(stream(1, Link::default().mtu(100), 1).len(), 1);
    assert_eq!(stream(1, Link::default().mtu(99), 1).len(), 0);
}

#[test]
fn each_kind_of_router_admits_whom_it_should_until_the_mapping_expires() {
    let expected = [[true, true], [true, false], [false, false], [false, false]];
    for (kind, expected) in NatKind::all().zip(expected) {
        let mut net = Network::new(1);
        let nat = net.add_nat(ip("203.0.113.1"), kind);
        let home = net.bind_behind(nat, at("192.168.1.2:5000"));
        let [asked, other_port, stranger] =
            ["198.51.100.1:1", "198.51.100.1:2", "198.51.100.2:1"].map(|text| net.bind(at(text)));
        let public = seen(&mut net, home, at("198.51.100.1:1"), asked).unwrap();
        assert!(seen(&mut net, asked, public, home).is_some());
        let admitted = [other_port, stranger].map(|s| seen(&mut net, s, public, home).is_some());
        assert_eq!(admitted, expected, "{kind:?}");
        let second = seen(&mut net, home, at("198.51.100.2:1"), stranger).unwrap();
        assert_eq!(second != public, kind == NatKind::Symmetric);
        net.advance(Duration::from_secs(30));
        assert!(seen(&mut net, asked, public, home).is_none());
    }
}

#[test]
fn neighbours_reach_a_forwarded_port_only_with_hairpinning() {
    for hairpinning in [false, true] {
        let mut net = Network::new(1);
        let config = NatConfig::new(NatKind::PortRestricted).hairpinning(hairpinning);
        let nat = net.add_nat(ip("203.0.113.1"), config);
        let [server, client] =
            ["192.168.1.2:7", "192.168.1.3:7"].map(|text| net.bind_behind(nat, at(text)));
        net.forward_port(nat, 7, at("192.168.1.2:7"));
        assert_eq!(seen(&mut net, client, at("203.0.113.1:7"), server).is_some(), hairpinning);
        assert!(seen(&mut net, client, at("192.168.1.2:7"), server).is_some());
    }
}

#[test]
fn a_wildcard_socket_hears_its_own_lans_and_answers_from_the_asked_address() {
    let mut net = Network::new(1);
    let host = net.add_host(&[ip("10.0.0.1"), ip("10.0.1.1")]);
    let server = net.bind_on(host, at("0.0.0.0:7"));
    let [near, far] = ["10.0.1.2:9", "10.0.2.2:9"].map(|text| net.bind(at(text)));
    assert!(seen(&mut net, near, at("255.255.255.255:7"), server).is_some());
    assert!(seen(&mut net, far, at("255.255.255.255:7"), server).is_none());
    net.send(far, at("10.0.1.1:7"), b"x");
    let (route, _) = net.receive(server).unwrap();
    net.send(server, route, b"y");
    assert_eq!(net.receive(far).unwrap().0.peer, at("10.0.1.1:7").into());
    let local = net.bind_on(host, at("127.0.0.1:0"));
    assert!(seen(&mut net, local, at("127.0.0.1:7"), server).is_some());
    assert!(seen(&mut net, local, at("10.0.1.2:9"), near).is_none());
}

#[test]
fn a_rebound_socket_loses_what_was_on_its_way_to_the_old_address() {
    let mut net = Network::new(1);
    let [server, client] = ["10.0.0.1:7", "10.0.0.2:9"].map(|text| net.bind(at(text)));
    net.set_downlink(client, Link::round_trip_ms(20));
    net.send(server, at("10.0.0.2:9"), b"x");
    net.rebind(client, at("10.0.0.3:9"));
    net.advance(Duration::from_secs(1));
    assert!(net.receive(client).is_none());
    assert_eq!(seen(&mut net, client, at("10.0.0.1:7"), server), Some(at("10.0.0.3:9")));
}

struct Echo;

impl Node for Echo {
    fn receive(&mut self, _: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        out.push(from, datagram);
    }

    fn update(&mut self, _: Time, _: &mut Outbox) {}

    fn next_wake(&self) -> Option<Time> {
        None
    }
}

#[test]
fn a_lagged_node_answers_a_round_trip_late() {
    let mut net = Network::new(1);
    let socket = net.bind(at("10.0.0.1:7"));
    let mut node = Lagged::new(Echo, Link::round_trip_ms(80), net.rng());
    net.set_tap(true);
    net.inject(at("10.0.0.2:9"), at("10.0.0.1:7"), b"x");
    net.exchange(socket, &mut node);
    while let Some(wake) = node.next_wake() {
        net.advance(wake.since(net.now()));
        net.exchange(socket, &mut node);
    }
    let sent: Vec<_> = net.take_tapped().iter().map(|datagram| datagram.sent).collect();
    assert_eq!(sent, [Time::ZERO + ms(80)]);
}
