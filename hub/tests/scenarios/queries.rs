//! Asking servers directly.

use crate::world::*;
use fragwire::discovery::*;
use fragwire::sim::Link;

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
    while let Some(BrowserEvent::Queried { search, result }) = browser.borrow_mut().poll_event() {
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
    let listing = world.hub().borrow().listings().next().unwrap().clone();
    let player = world.net.bind(at("192.0.2.1:5000"));
    world.net.set_link(player, Link::round_trip_ms(900));
    assert_eq!(world.query(player, &listing).unwrap().ping.as_millis() / 10, 90);
}

#[test]
fn another_server_at_a_listed_address_is_not_taken_for_the_listed_one() {
    let mut world = World::new();
    let _other = world.registered_server("203.0.113.7:27800", listed("other"));
    let mut listing = world.hub().borrow().listings().next().unwrap().clone();
    let found = std::mem::replace(&mut listing.key, world.key().public());
    let player = world.net.bind(at("192.0.2.1:5000"));
    assert_eq!(world.query(player, &listing), Err(QueryError::WrongKey { found }));
}

#[test]
fn a_server_that_answers_no_queries_stays_silent() {
    let mut world = World::new();
    let mut config = listed("shy");
    config.answers_queries = false;
    let _server = world.registered_server("203.0.113.7:27800", config);
    let listing = world.hub().borrow().listings().next().unwrap().clone();
    let player = world.net.bind(at("192.0.2.1:5000"));
    assert_eq!(world.query(player, &listing), Err(QueryError::NoAnswer));
}
