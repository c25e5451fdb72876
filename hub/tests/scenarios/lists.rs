//! Fetching a hub's list.

use crate::world::*;
use fragwire::discovery::*;
use fragwire::sim::Link;
use std::collections::BTreeSet;
use std::time::Duration;

fn time_to_list(seed: u64, count: u32, link: Link) -> Duration {
    let mut world = World::with(seed, Default::default());
    world.invent_listings(count, |_, _| {});
    let player = world.net.bind(at("192.0.2.1:5000"));
    world.net.set_link(player, link);
    let listings = world.list(player, hub_at(HUB), Filter::default()).unwrap();
    assert!(listings.into_iter().eq(world.hub().borrow().listings()));
    world.net.now().since(fragwire::Time::ZERO)
}

#[test]
fn ten_thousand_listings_arrive_whole_through_loss_in_under_five_seconds() {
    for seed in 0..10 {
        let took = time_to_list(seed, 10_000, Link::round_trip_ms(100).loss(0.1));
        println!("seed {seed}: {took:?}");
        assert!(took < 5 * SECOND, "seed {seed}: {took:?}");
    }
}

#[test]
fn a_list_arrives_whole_over_a_slow_long_or_disorderly_link() {
    let slow = Link::round_trip_ms(50).bandwidth(500_000, SECOND / 4);
    // The list itself takes 4.9 s of that link.
    assert!(time_to_list(1, 2000, slow) < 10 * SECOND);
    assert!(time_to_list(1, 2000, Link::round_trip_ms(1000)) < 15 * SECOND);
    time_to_list(1, 2000, Link::round_trip_ms(200).loss(0.3).duplicates(0.2).reordering(0.3));
    time_to_list(1, 0, Link::round_trip_ms(20));
}

#[test]
fn servers_that_come_and_go_meanwhile_cost_no_other_its_place() {
    let mut world = World::with(1, hub_config(|config| config.lease = SECOND));
    world.invent_listings(2000, |_, info| info.tag = "going".into());
    world.run_for(SECOND / 2);
    world.invent_listings(2000, |_, info| info.tag = "staying".into());
    let socket = world.net.bind(at("192.0.2.1:5000"));
    world.net.set_link(socket, Link::round_trip_ms(40));
    let mut browser = Browser::new(world.net.rng());
    browser.list(hub_at(HUB), Filter::default());
    let browser = world.start(socket, browser);
    world.run_for(SECOND / 4);
    world.invent_listings(500, |_, info| info.tag = "coming".into());
    let event = world.wait_for(SECOND, || browser.borrow_mut().poll_event());
    let BrowserEvent::Listed { result: Ok(listings), .. } = event else { panic!("{event:?}") };
    let count = |tag| listings.iter().filter(|listing| listing.info.tag == tag).count();
    assert_eq!(count("staying"), 2000);
    assert!((1..500).contains(&count("coming")), "the list changed while it was fetched");
    assert_eq!(listings.iter().map(Listing::id).collect::<BTreeSet<_>>().len(), listings.len());
}

#[test]
fn each_filter_lets_through_exactly_its_servers() {
    let mut world = World::new();
    world.invent_listings(3000, |number, info| match number {
        0 => info.game = "other".into(),
        1..=2 => info.version = "2".into(),
        3..=5 => info.map = "docks".into(),
        6..=9 => info.tag = "eu".into(),
        10..=14 => info.players = 32,
        15..=20 => info.players = 0,
        _ => {}
    });
    let player = world.net.bind(at("192.0.2.1:5000"));
    let mut count = |narrow: fn(&mut Filter)| {
        let mut filter = Filter::default();
        narrow(&mut filter);
        world.list(player, hub_at(HUB), filter).unwrap().len()
    };
    assert_eq!(count(|filter| filter.game = Some("other".into())), 1);
    assert_eq!(count(|filter| filter.version = Some("2".into())), 2);
    assert_eq!(count(|filter| filter.map = Some("docks".into())), 3);
    assert_eq!(count(|filter| filter.tag = Some("eu".into())), 4);
    assert_eq!(count(|filter| filter.not_full = true), 2995);
    assert_eq!(count(|filter| filter.not_empty = true), 2994);
    assert_eq!(count(|filter| filter.tag = Some("x".repeat(5000))), 0);
}

#[test]
fn with_the_hubs_key_known_nobody_else_is_believed_or_told_anything() {
    let mut world = World::new();
    world.invent_listings(1, |_, _| {});
    let expected = HubAddress::new([at(HUB)], Some(world.key().public()));
    let player = world.net.bind(at("192.0.2.1:5000"));
    let wrong = world.list(player, expected.clone(), Filter::default()).unwrap_err();
    assert!(matches!(wrong, HubError::WrongKey { found, .. } if found == hub_key().public()));
    assert_eq!(world.list(player, at(HUB).into(), Filter::default()).unwrap().len(), 1);

    let mut config = HostConfig::new("Friday", 27800);
    config.hubs.push(expected);
    let server = world.server("203.0.113.7:27800", config);
    world.run_for(6 * SECOND);
    assert_eq!(status(&server), RegistrationStatus::Failing(wrong));
    assert_eq!(world.names().len(), 1);
}

#[test]
fn a_hub_is_found_at_whichever_of_its_addresses_answers() {
    let mut world = World::new();
    world.invent_listings(1, |_, _| {});
    let machine = world.net.add_host(&[ip("192.0.2.1"), ip("2001:db8:2::1")]);
    let player = world.net.bind_on(machine, at("[::]:5000"));
    let dead = at("198.51.100.9:27790");
    let hub = HubAddress::new([dead, at("[2001:db8:100::1]:27790")], None);
    assert_eq!(world.list(player, hub, Filter::default()).unwrap().len(), 1);
    assert_eq!(world.list(player, dead.into(), Filter::default()), Err(HubError::NoAnswer));
}

#[test]
fn a_private_game_is_in_no_list_and_is_found_by_its_code_alone() {
    use fragwire::discovery::internals::{Refusal, Reply, Request};
    let mut world = World::new();
    let mut config = listed("Friends");
    let code = *config.private_code.insert(PrivateCode::generate(&mut world.net.rng()));
    let server = world.registered_server("203.0.113.7:27800", config.clone());
    let player = world.net.bind(at("192.0.2.1:5000"));
    assert_eq!(world.list(player, hub_at(HUB), Filter::default()), Ok(vec![]));
    assert!(world.names().is_empty());

    let (caller, id) = (world.caller(player), server.borrow().id());
    let by_id = world.ask(&caller, Request::Find { target: id.into() });
    assert_eq!(by_id, Some(Reply::Refused { reason: Refusal::NOT_LISTED }));

    let thief = world.server("203.0.113.8:27800", config);
    world.run_for(SECOND);
    assert_eq!(status(&thief), RegistrationStatus::Failing(HubError::CodeTaken));
    let by_code = world.ask(&caller, Request::Find { target: code.into() });
    assert!(matches!(by_code, Some(Reply::Found { listing, .. }) if listing.id() == id));
}

#[test]
fn a_server_is_listed_as_not_full_exactly_when_a_stranger_gets_in() {
    let mut world = World::new();
    let server = world.net.bind(at("203.0.113.7:27800"));
    let hosting = world.host(server, listed("clan"));
    hosting.borrow_mut().host.add_bot("Bot");
    let (mut visitors, mut port) = (Vec::new(), 5000);
    // Seats, those that are reserved, whether the visitor only watches, and what is listed.
    for (seats, reserved, observes, shown) in [
        (3, 3, false, (0, 0)),
        (3, 1, true, (0, 2)),
        (3, 1, false, (1, 2)),
        (3, 1, false, (2, 2)),
        (3, 0, false, (2, 3)),
        (5, 3, false, (3, 3)),
        (2, 1, false, (3, 2)),
        (5, 1, false, (3, 4)),
    ] {
        let mut config = fragwire::ServerConfig::default();
        (config.max_players, config.reserved_seats, config.seat_hold) =
            (seats, reserved, 600 * SECOND);
        hosting.borrow_mut().host.reconfigure(config).unwrap();
        if seats == 2 {
            // The last visitor drops, and its seat is held.
            world.net.set_link(visitors.pop().map(|(socket, _)| socket).unwrap(), Link::down());
            world.run_for(11 * SECOND);
            assert_eq!(hosting.borrow().host.connections().count(), 2);
        }
        world.run_for(2 * SECOND);
        port += 2;
        let [asker, socket] = [port, port + 1].map(|n| world.net.bind(([192, 0, 2, 1], n).into()));
        let mut filter = Filter::default();
        filter.not_full = true;
        let has_room = !world.list(asker, hub_at(HUB), filter).unwrap().is_empty();
        let listing = world.hub().borrow().listings().next().unwrap();
        assert_eq!((listing.info.players, listing.info.max_players), shown);

        let mut config = fragwire::ClientConfig::default();
        config.names.truncate((!observes).into());
        let visitor = world.guest(socket, config);
        visitor.borrow_mut().guest.connect(listing.address);
        world.run_for(SECOND);
        assert_eq!(visitor.borrow().guest.is_connected(), has_room, "{shown:?}");
        visitors.extend(has_room.then_some((socket, visitor)));
    }
}
