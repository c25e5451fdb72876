//! What a hub and a server withhold from callers who are unproven or too eager.

use crate::world::*;
use fragwire::discovery::internals::{Details, PathSelector, Refusal, Reply, Request};
use fragwire::discovery::*;
use fragwire::{Node, Outbox, Rng};
use std::net::SocketAddr;

/// Every kind of datagram that discovery sends, from a run in which all of it happens.
fn samples(world: &mut World) -> (Running<impl Node + use<>>, Vec<Vec<u8>>) {
    world.net.set_tap(true);
    let server = world.registered_server("203.0.113.7:27800", listed(&"long name ".repeat(6)));
    let player = world.net.bind(at("192.0.2.1:5000"));
    let listing = world.list(player, hub_at(HUB), Filter::default()).unwrap().remove(0);
    world.query(player, &listing).unwrap();
    let targets = [listing.address, at(HUB)];
    world.browse(player, |browser| browser.search_lan(&targets, 27800, Filter::default()));
    let (caller, target) = (world.caller(player), listing.id().into());
    world.ask(&caller, Request::Introduce { target, token: [1; 8] });
    let Some(Reply::RelayOpened { channel, token, .. }) =
        world.ask(&caller, Request::OpenRelay { target })
    else {
        panic!("no relay")
    };
    let mut samples: Vec<_> = world.net.take_tapped().into_iter().map(|d| d.bytes).collect();
    samples.extend([
        [&[0x78, 0, 0, 0][..], &channel.to_be_bytes(), &token, &[0; 20]].concat(),
        [&[0x70, 1, 1, 8][..], &[1; 8], &[0; 52]].concat(),
        b"\xFF\xFF\xFF\xFFTSource Engine Query\0".into(),
        b"\xFF\xFF\xFF\xFFU\xFF\xFF\xFF\xFF".into(),
        b"\xFF\xFF\xFF\xFFV\xFF\xFF\xFF\xFF".into(),
        b"\xFF\xFF\xFF\xFFW".into(),
    ]);
    samples.sort();
    samples.dedup();
    (server, samples)
}

/// The sample itself, each of its prefixes, and copies with a byte changed.
fn variations(sample: &[u8], rng: &mut Rng) -> Vec<Vec<u8>> {
    let changed = |index: usize| {
        let mut bytes = sample.to_vec();
        bytes[index] ^= 1 << rng.below(8);
        bytes
    };
    let prefixes = (0..=sample.len()).map(|length| sample[..length].to_vec());
    prefixes.chain((0..sample.len()).map(changed)).collect()
}

#[test]
fn an_unproven_address_never_gets_more_than_it_sent_and_changes_nothing() {
    let mut world = World::with(1, with_relay(|_| {}));
    let (server, samples) = samples(&mut world);
    let (hub, now, mut rng) = (world.hub(), world.net.now(), world.net.rng());
    let before: Vec<_> = hub.borrow().listings().collect();
    let (mut out, mut answered) = (Outbox::default(), 0);
    for datagram in samples.iter().flat_map(|sample| variations(sample, &mut rng)) {
        let from = SocketAddr::from(([10, 9, 9, 9], 1024 + answered % 50_000));
        for node in [&mut *hub.borrow_mut() as &mut dyn Node, &mut *server.borrow_mut()] {
            node.receive(now, from.into(), &datagram, &mut out);
            node.update(now, &mut out);
            assert!(out.iter().all(|(to, _)| to.peer == from.into()), "{datagram:?}");
            let bytes: usize = out.iter().map(|(_, answer)| answer.len()).sum();
            assert!(bytes <= datagram.len(), "{bytes} bytes for {datagram:?}");
            answered += out.len() as u16;
            out.clear();
        }
    }
    assert!(answered > 1000);
    assert!(hub.borrow().listings().eq(before));
}

#[test]
fn damaged_datagrams_from_the_right_addresses_stop_nobody() {
    let mut world = World::with(1, with_relay(|_| {}));
    let (server, samples) = samples(&mut world);
    let (now, mut rng, mut out) = (world.net.now(), world.net.rng(), Outbox::default());
    let mut browser = Browser::new(rng.fork());
    let search = browser.list(hub_at(HUB), Filter::default());
    let mut path_selector = PathSelector::new(hub_at(HUB), ListingId(1).into(), &mut rng);
    for datagram in samples.iter().flat_map(|sample| variations(sample, &mut rng)) {
        world.hub().borrow_mut().receive(now, at("203.0.113.7:27800").into(), &datagram, &mut out);
        server.borrow_mut().receive(now, at(HUB).into(), &datagram, &mut out);
        browser.receive(now, at(HUB).into(), &datagram, &mut out);
        path_selector.filter(now, at(HUB).into(), &datagram, &mut out);
        out.clear();
    }
    world.run_for(130 * SECOND);
    let player = world.net.bind(at("192.0.2.2:5000"));
    let browser = world.start(player, browser);
    let event = world.wait_for(SECOND, || browser.borrow_mut().poll_event());
    assert_eq!((event.search(), path_selector.failure()), (search, None));
    assert!(
        matches!(event, BrowserEvent::Listed { result: Ok(listings), .. } if listings.len() == 1)
    );
}

#[test]
fn a_release_with_another_version_is_told_this_one() {
    let mut world = World::new();
    let _server = world.registered_server("203.0.113.7:27800", listed("Friday"));
    let player = world.net.bind(at("192.0.2.1:5000"));
    for (to, kind, refusal) in [(HUB, 0x50, 0x5F), ("203.0.113.7:27800", 0x63, 0x6F)] {
        world.net.send(player, at(to), &[[kind, 2]; 40].concat());
        world.run_for(SECOND / 10);
        assert_eq!(world.net.receive(player).unwrap().1, [refusal, 1]);
    }

    world.hub = None;
    let mut browser = Browser::new(world.net.rng());
    browser.list(hub_at(HUB), Filter::default());
    let browser = world.start(player, browser);
    world.net.inject(at(HUB), at("192.0.2.1:5000"), &[0x5F, 2]);
    let event = world.wait_for(6 * SECOND, || browser.borrow_mut().poll_event());
    let BrowserEvent::Listed { result, .. } = event else { panic!("{event:?}") };
    assert!(matches!(result, Err(HubError::WrongVersion { theirs: 2, .. })), "{result:?}");
}

#[test]
fn an_address_over_its_request_rate_is_ignored_and_others_are_not() {
    let mut world = World::with(1, hub_config(|config| config.requests_per_second = 10));
    let [eager, calm] = ["192.0.2.1:5000", "192.0.2.2:5000"].map(|address| {
        let socket = world.net.bind(at(address));
        world.caller(socket)
    });
    eager.borrow_mut().to_send = vec![Request::Renew {}; 1000];
    assert!(world.ask(&calm, Request::Renew {}).is_some());
    assert_eq!(eager.borrow().replies.len(), 40);
}

#[test]
fn an_address_that_was_proven_long_ago_gets_no_pages_until_it_is_proven_again() {
    let mut world = World::new();
    let socket = world.net.bind(at("192.0.2.1:5000"));
    let caller = world.caller(socket);
    let answered = [(); 19].map(|()| {
        let request = Request::List { filter: Filter::default(), first: 0, last: u64::MAX };
        let page = world.ask(&caller, request);
        world.run_for(20 * SECOND);
        page.is_some()
    });
    assert_eq!(answered[..15], [true; 15]);
    // The first is ignored. By the second the channel has lapsed, and the caller opens another.
    assert_eq!(answered[15..], [false, false, true, true]);
}

#[test]
fn renewals_from_an_address_that_is_lost_keep_a_listing_for_an_hour_and_a_true_server_stays() {
    let mut world = World::new();
    let server = world.registered_server("203.0.113.7:27800", listed("Friday"));
    let socket = world.net.bind(at("192.0.2.1:27800"));
    let forger = world.caller(socket);
    world.ask(&forger, Request::Register { details: Details::default() });
    world.net.set_filter(|datagram| datagram.to != at("192.0.2.1:27800"));
    for minute in 1..=63 {
        forger.borrow_mut().to_send.push(Request::Renew {});
        for _ in 0..60 {
            world.net.advance(SECOND * 49 / 50);
            world.run_for(SECOND / 50);
            assert!(is_registered(&server) && world.names().contains(&"Friday".into()));
        }
        assert!(minute > 60 || world.names() == ["", "Friday"], "minute {minute}");
    }
    assert_eq!(world.names(), ["Friday"]);
}

#[test]
fn guessing_codes_is_limited_and_right_codes_are_not() {
    let mut world = World::new();
    let (mut config, mut rng) = (listed("Friends"), world.net.rng());
    let code = *config.private_code.insert(PrivateCode::generate(&mut rng));
    let _server = world.registered_server("203.0.113.7:27800", config);
    let socket = world.net.bind(at("192.0.2.1:5000"));
    let caller = world.caller(socket);
    let refusal = |world: &mut World, request| match world.ask(&caller, request) {
        Some(Reply::Refused { reason }) => Some(reason),
        _ => None,
    };
    let right = Request::Find { target: code.into() };
    (0..30).for_each(|_| assert_eq!(refusal(&mut world, right.clone()), None));
    for guess in 0..20 {
        let target = PrivateCode::generate(&mut rng).into();
        let requests = [
            Request::Find { target },
            Request::OpenRelay { target },
            Request::Introduce { target, token: [0; 8] },
        ];
        let expected = if guess < 10 { Refusal::NOT_LISTED } else { Refusal::TOO_MANY_GUESSES };
        assert_eq!(refusal(&mut world, requests[guess % 3].clone()), Some(expected));
    }
    assert_eq!(refusal(&mut world, right.clone()), Some(Refusal::TOO_MANY_GUESSES));
    world.run_for(6 * SECOND);
    assert_eq!(refusal(&mut world, right), None);
}
