//! A listing's life: registering, renewing, changing and ending.

use crate::world::*;
use fragwire::discovery::internals::{Advertiser, Details, Refusal, Reply, Request};
use fragwire::discovery::*;
use fragwire::sim::Link;
use fragwire_hub::{Hub, HubConfig};

const LEASE: std::time::Duration = std::time::Duration::from_secs(120);

#[test]
fn a_running_server_stays_listed_through_loss_and_a_killed_one_goes_within_a_lease() {
    let mut world = World::new();
    world.net.set_link(world.hub_socket, Link::round_trip_ms(100).loss(0.2).duplicates(0.1));
    let server = world.registered_server("203.0.113.7:27800", listed("Friday"));
    for _ in 0..30 {
        world.run_for(LEASE / 10);
        assert_eq!(world.names(), ["Friday"]);
    }
    drop(server);
    world.run_for(LEASE);
    assert!(world.names().is_empty());
}

#[test]
fn a_server_whose_description_changes_faster_than_the_hub_answers_knows_that_it_is_listed() {
    let mut world = World::new();
    world.net.set_link(world.hub_socket, Link::round_trip_ms(100));
    let server = world.server("203.0.113.7:27800", listed("Friday"));
    for frame in 0..600 {
        let mut info = ServerInfo::default();
        info.name = format!("frame {frame}");
        server.borrow_mut().set_info(info);
        world.run_for(SECOND / 50);
        assert!(frame < 50 || is_registered(&server), "frame {frame}: {}", status(&server));
    }
    world.run_for(SECOND);
    assert_eq!(world.names(), ["frame 599"]);
}

#[test]
fn a_stopping_server_is_off_the_list_after_one_last_update() {
    let mut world = World::new();
    let server = world.registered_server("203.0.113.7:27800", listed("Friday"));
    server.borrow_mut().withdraw();
    world.run_for(SECOND / 500);
    drop(server);
    world.run_for(SECOND / 10);
    assert!(world.names().is_empty());
}

#[test]
fn a_server_that_stops_just_after_the_hub_restarted_is_still_taken_off() {
    let mut world = World::new();
    let server = world.registered_server("203.0.113.7:27800", listed("Friday"));
    let listing = world.hub().borrow().listings().next().unwrap();
    world.start_hub(HubConfig::default());
    world.hub().borrow_mut().insert(world.net.now(), &listing);
    server.borrow_mut().withdraw();
    world.run_until(SECOND, || status(&server) == RegistrationStatus::Withdrawn);
    assert!(world.names().is_empty());
}

#[test]
fn a_stopping_server_waits_only_a_second_for_a_hub_that_has_long_been_dead() {
    for half_seconds in 60..64 {
        let mut world = World::new();
        let server = world.registered_server("203.0.113.7:27800", listed("Friday"));
        world.hub = None;
        world.run_for(SECOND / 2 * half_seconds);
        server.borrow_mut().withdraw();
        world.run_until(SECOND * 11 / 10, || status(&server) == RegistrationStatus::Withdrawn);
    }
}

#[test]
fn the_last_of_many_changes_is_what_stays_listed_whatever_the_order_of_arrival() {
    let mut world = World::new();
    let server = world.registered_server("203.0.113.7:27800", listed("0"));
    world.net.set_link(world.hub_socket, Link::round_trip_ms(900).jitter_ms(440).loss(0.2));
    for change in 1..=60 {
        let mut info = ServerInfo::default();
        info.name = change.to_string();
        server.borrow_mut().set_info(info);
        world.run_for(SECOND / 5);
        if change % 6 == 0 {
            world.run_for(4 * SECOND);
            assert_eq!(world.names(), [change.to_string()]);
        }
    }
}

#[test]
fn a_server_outlives_its_hub_says_so_and_registers_again() {
    let mut world = World::new();
    world.hub = None;
    let server = world.server("203.0.113.7:27800", listed("Friday"));
    for _ in 0..2 {
        world.run_for(25 * SECOND);
        assert_eq!(status(&server), RegistrationStatus::Failing(HubError::NoAnswer));
        world.start_hub(HubConfig::default());
        world.run_until(3 * SECOND, || is_registered(&server));
        assert_eq!(world.names(), ["Friday"]);
        world.hub = None;
    }
}

#[test]
fn a_hub_that_forgot_everything_has_the_server_back_by_its_next_renewal() {
    let mut world = World::new();
    let _server = world.registered_server("203.0.113.7:27800", listed("Friday"));
    world.start_hub(HubConfig::default());
    world.run_for(16 * SECOND);
    assert_eq!(world.names(), ["Friday"]);
}

#[test]
fn a_server_has_one_id_on_all_its_hubs_and_a_dead_one_harms_nothing() {
    let mut world = World::new();
    let socket = world.net.bind(at("198.51.100.2:27790"));
    let second = Hub::new(HubConfig::default(), world.key(), world.net.rng());
    let second = world.start(socket, second);
    let mut config = listed("Friday");
    config
        .hubs
        .extend(["198.51.100.3:27790", "198.51.100.2:27790"].map(|hub| HubAddress::from(at(hub))));
    let server = world.server("203.0.113.7:27800", config);
    world.run_for(SECOND);
    for hub in [world.hub(), second] {
        assert_eq!(hub.borrow().listings().next().unwrap().id(), server.borrow().id());
    }
}

#[test]
fn a_restarted_server_takes_over_its_own_listing_at_once() {
    let mut world = World::new();
    let key = world.key();
    for (address, name) in [("203.0.113.7:27800", "before"), ("203.0.113.8:27801", "after")] {
        let server = Advertiser::new(listed(name), None, key.clone(), world.net.rng());
        let socket = world.net.bind(at(address));
        let server = world.start(socket, server);
        world.run_until(SECOND, || is_registered(&server));
        assert_eq!(world.names(), [name]);
    }
}

#[test]
fn another_key_at_the_same_address_cannot_renew_change_or_remove_a_listing() {
    let mut world = World::new();
    let socket = world.net.bind(at("203.0.113.7:27800"));
    let server = world.server_on(socket, listed("Friday"));
    world.run_until(SECOND, || is_registered(&server));
    drop(server);
    let other = world.caller(socket);
    let renewed = world.ask(&other, Request::Renew {});
    assert_eq!(renewed, Some(Reply::Refused { reason: Refusal::NOT_LISTED }));
    world.ask(&other, Request::Register { details: Details::default() });
    assert_eq!(world.names(), ["", "Friday"]);
    world.ask(&other, Request::Remove {});
    assert_eq!(world.names(), ["Friday"]);
}

#[test]
fn all_slots_of_a_machine_fit_the_defaults_and_a_server_over_a_limit_is_told_which() {
    let mut world = World::new();
    let start = |world: &mut World, host, slot: u16| {
        world.server(&format!("203.0.113.{host}:{}", 27800 + slot), listed("Friday"))
    };
    let servers: Vec<_> = (0..32).map(|slot| start(&mut world, 7, slot)).collect();
    world.run_until(SECOND / 10, || servers.iter().all(is_registered));
    drop(servers);

    world.start_hub(hub_config(|config| {
        (config.listings_per_address, config.max_listings) = (1, 2)
    }));
    let servers =
        [(1, 0), (1, 1), (2, 0), (3, 0)].map(|(host, slot)| start(&mut world, host, slot));
    world.run_for(SECOND);
    assert_eq!(status(&servers[1]), RegistrationStatus::Failing(HubError::TooManyFromAddress));
    assert_eq!(status(&servers[3]), RegistrationStatus::Failing(HubError::Full));
    servers[0].borrow_mut().withdraw();
    world.run_until(11 * SECOND, || is_registered(&servers[1]));
}
