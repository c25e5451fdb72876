//! Asking servers directly.

use crate::world::*;
use fragwire::discovery::*;
use fragwire::sim::{Link, Socket};

#[test]
fn many_servers_are_queried_at_once_and_a_cancelled_query_gives_no_event() {
    let mut world = World::new();
    let socket = world.net.bind(at("192.0.2.1:5000"));
    world.net.set_link(socket, Link::round_trip_ms(80).loss(0.05));
    let mut browser = Browser::new(world.net.rng());
    let (mut servers, mut searches) = (Vec::new(), Vec::new());
    for host in 1..=200 {
        let address = format!("203.0.113.{host}:27800");
        servers.push(world.server(&address, HostConfig::new(&address, 27800)));
        searches.push(browser.query(at(&address)));
    }
    let browser = world.start(socket, browser);
    world.run_for(SECOND / 20);
    for cancelled in [searches.remove(199), searches.remove(0)] {
        browser.borrow_mut().cancel(cancelled);
    }
    world.run_until(2 * SECOND, || !browser.borrow().is_busy());

    let mut ended = Vec::new();
    while let Some(BrowserEvent::Queried { search, result, .. }) = browser.borrow_mut().poll_event()
    {
        let status = result.unwrap();
        assert_eq!(status.info.name, status.address.to_string());
        assert!((80..=86).contains(&status.ping.as_millis()), "{:?}", status.ping);
        ended.push(search);
    }
    ended.sort();
    assert_eq!(ended, searches);
}

#[test]
fn a_ping_longer_than_the_retry_interval_is_measured_from_its_own_request() {
    let mut world = World::new();
    let _server = world.registered_server("203.0.113.7:27800", listed("far"));
    let listing = world.hub().borrow().listings().next().unwrap();
    let player = world.net.bind(at("192.0.2.1:5000"));
    world.net.set_link(player, Link::round_trip_ms(900));
    assert_eq!(world.query(player, &listing).unwrap().ping.as_millis() / 10, 90);
}

#[test]
fn another_server_at_a_listed_address_is_not_taken_for_the_listed_one() {
    let mut world = World::new();
    let _other = world.registered_server("203.0.113.7:27800", listed("other"));
    let mut listing = world.hub().borrow().listings().next().unwrap();
    let found = std::mem::replace(&mut listing.key, world.key().public());
    let player = world.net.bind(at("192.0.2.1:5000"));
    let answer = world.query(player, &listing);
    assert!(
        matches!(answer, Err(QueryError::WrongKey { found: key, .. }) if key == found),
        "{answer:?}"
    );
}

#[test]
fn a_server_that_answers_no_queries_stays_silent() {
    let mut world = World::new();
    let mut config = listed("shy");
    config.answers_queries = false;
    let _server = world.registered_server("203.0.113.7:27800", config);
    let listing = world.hub().borrow().listings().next().unwrap();
    let player = world.net.bind(at("192.0.2.1:5000"));
    assert_eq!(world.query(player, &listing), Err(QueryError::NoAnswer));
}

/// Sends a Valve query, and gives the datagrams that come back.
fn ask_valve(world: &mut World, socket: Socket, parts: &[&[u8]]) -> Vec<Vec<u8>> {
    world.net.send(socket, at("203.0.113.7:27800"), &[&[0xFF; 4], &*parts.concat()].concat());
    world.run_for(SECOND / 50);
    std::iter::from_fn(|| world.net.receive(socket)).map(|(_, datagram)| datagram).collect()
}

#[test]
fn valves_queries_are_answered_after_the_challenge_and_in_pieces_if_long() {
    let mut world = World::new();
    let server = world.net.bind(at("203.0.113.7:27800"));
    let hosting = world.host(server, listed("Friday"));
    {
        let (host, mut keys) = (&mut hosting.borrow_mut().host, GameKeys::default());
        for number in 0..100 {
            let bot = host.add_bot(&format!("bot{number:02}"));
            host.set_score(bot, -number);
        }
        keys.set("gravity", "low").unwrap();
        host.set_keys(keys);
        host.set_map("docks");
    }
    world.run_for(SECOND / 5);
    let [monitor, other] = ["192.0.2.1:5000", "192.0.2.2:5000"].map(|a| world.net.bind(at(a)));
    let info: &[u8] = b"TSource Engine Query\0";
    let answer = ask_valve(&mut world, monitor, &[info]).concat();
    let challenge = answer.strip_prefix(b"\xFF\xFF\xFF\xFFA").unwrap();
    assert_eq!(ask_valve(&mut world, other, &[info, challenge]).concat().len(), 9);

    let answer = ask_valve(&mut world, monitor, &[info, challenge]).concat();
    assert!(answer[4..].starts_with(b"I\x11Friday\0docks\0tally\0tally\0\xFF\xFF\x64\x84\x64d"));
    let rules = ask_valve(&mut world, monitor, &[b"V", challenge]).concat();
    assert_eq!(&rules[4..], b"E\x01\0gravity\0low\0");

    let pieces = ask_valve(&mut world, monitor, &[b"U", challenge]);
    assert!(
        pieces.iter().map(|piece| [piece[0], piece[8], piece[9]]).eq([[0xFE, 2, 0], [0xFE, 2, 1]])
    );
    let whole: Vec<_> = pieces.iter().flat_map(|piece| &piece[12..]).copied().collect();
    assert_eq!((&whole[4..6], whole.len()), (&b"D\x64"[..], 6 + 100 * 15));
    assert!(whole[6 + 99 * 15..].starts_with(b"\x63bot99\0\x9D\xFF\xFF\xFF"));

    let request = [b"\xFF\xFF\xFF\xFF", info, challenge].concat();
    (0..1000).for_each(|_| world.net.send(monitor, at("203.0.113.7:27800"), &request));
    assert!(
        (100..=128).contains(&ask_valve(&mut world, monitor, &[]).len()),
        "a flood is cut short"
    );
}
