//! Hosts and guests, apart from routers.

use crate::game::*;
use crate::world::*;
use fragwire::discovery::internals::{Advertiser, PunchPacket, Value};
use fragwire::discovery::*;
use fragwire::sim::{NatKind, Socket};
use fragwire::{ClientConfig, DisconnectReason, Node, Outbox, Route, Time};
use sha2::{Digest, Sha256};

fn open_world(config: HostConfig) -> (World, Running<Hosting>, Socket) {
    let mut world = World::with(1, with_relay(|_| {}));
    let server = world.net.bind(at("203.0.113.7:27800"));
    let (hosting, player) = (world.host(server, config), world.net.bind(at("192.0.2.1:5000")));
    (world, hosting, player)
}

#[test]
fn a_private_game_is_joined_by_its_code_however_that_is_typed() {
    let mut config = listed("Friends");
    config.private_code = Some("K7QM-2XHD".parse().unwrap());
    let (mut world, hosting, player) = open_world(config);
    for wrong in [id(&hosting), "K7QM-2XHE".parse().unwrap()] {
        let playing = world.join(player, wrong);
        world.end_within(1, &playing);
        assert_eq!(playing.borrow().guest.join_error(), Some(&HubError::NotListed.into()));
    }
    let playing = world.join(player, " k7 qm2x-hd".parse::<Target>().unwrap());
    assert_eq!(world.path_within(1, &playing), Path::Direct);
}

#[test]
fn a_join_ends_with_the_true_reason() {
    let (mut world, hosting, player) = open_world(listed("Friday"));
    let other_key = world.key().public();
    let mut end = |change: &dyn Fn(&mut ClientConfig)| {
        let mut config = ClientConfig::default();
        change(&mut config);
        let playing = world.guest(player, config);
        playing.borrow_mut().guest.join(hub_at(HUB), id(&hosting));
        world.end_within(1, &playing)
    };
    let version = end(&|config| config.version = Some("2".into()));
    assert!(matches!(version, DisconnectReason::WrongVersion { .. }), "{version}");
    let key = end(&|config| config.server_key = Some(other_key));
    assert!(matches!(key, DisconnectReason::WrongServerKey { .. }), "{key}");

    world.hub = None;
    let playing = world.join(player, id(&hosting));
    world.end_within(6, &playing);
    assert_eq!(playing.borrow().guest.join_error(), Some(&HubError::NoAnswer.into()));
}

#[test]
fn a_cancelled_join_sends_nothing_more() {
    let (mut world, hosting, player) = open_world(listed("Friday"));
    let playing = world.join(player, id(&hosting));
    world.run_for(SECOND / 250);
    playing.borrow_mut().guest.disconnect();
    let sent = world.net.traffic(player).sent_datagrams;
    world.run_for(10 * SECOND);
    assert_eq!(playing.borrow().ended, Some(DisconnectReason::Cancelled));
    assert_eq!(world.net.traffic(player).sent_datagrams, sent);
}

/// A server that answers knocks with another's id.
struct Pretender(Running<Hosting>, ListingId);

impl Node for Pretender {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        match PunchPacket::take(datagram) {
            Some(PunchPacket::Knock { token }) => {
                out.push(
                    from,
                    &PunchPacket::Answer { token, id: self.1, punched: false }.encoded(),
                );
            }
            _ => self.0.borrow_mut().receive(now, from, datagram, out),
        }
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        self.0.borrow_mut().update(now, out);
    }

    fn next_wake(&self) -> Option<Time> {
        None
    }
}

#[test]
fn claiming_the_listed_id_without_the_key_wins_no_player() {
    let (mut world, pretending, _) = open_world(listed("pretender"));
    let homes = ["203.0.113.8", "192.0.2.8"].map(|p| world.net.add_nat(ip(p), NatKind::Restricted));
    let [real, near] = homes.map(|home| world.net.bind_behind(home, at("192.168.1.20:27800")));
    let hosting = world.host(real, listed("Friday"));
    let listed_id = hosting.borrow().host.listing_id();
    let _pretender = world.start(near, Pretender(pretending.clone(), listed_id));
    let player = world.net.bind_behind(homes[1], at("192.168.1.30:5000"));
    let playing = world.join(player, listed_id);
    assert_eq!(world.path_within(3, &playing), Path::Punched);
    assert_eq!(pretending.borrow().host.connections().count(), 0);
}

/// Answers knocks with another's id, and handshakes with a refusal of their protocol version.
struct Spoiler {
    id: ListingId,
    refusals: usize,
}

impl Node for Spoiler {
    fn receive(&mut self, _: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        if let Some(PunchPacket::Knock { token }) = PunchPacket::take(datagram) {
            out.push(from, &PunchPacket::Answer { token, id: self.id, punched: false }.encoded());
        } else if let [0x40, request @ ..] = datagram {
            let refusal = [&[0x41], &Sha256::digest(&request[..50])[..16], &[0xFF; 2]].concat();
            out.push(from, &[&refusal[..], &Sha256::digest(&refusal)[..4]].concat());
            self.refusals += 1;
        }
    }

    fn update(&mut self, _: Time, _: &mut Outbox) {}

    fn next_wake(&self) -> Option<Time> {
        None
    }
}

#[test]
fn a_keyless_refusal_on_the_lan_counts_only_if_no_other_path_works() {
    let mut world = World::new();
    let homes = ["203.0.113.8", "192.0.2.8"].map(|p| world.net.add_nat(ip(p), NatKind::Restricted));
    let [real, near] = homes.map(|home| world.net.bind_behind(home, at("192.168.1.20:27800")));
    let hosting = world.host(real, listed("Friday"));
    let id = hosting.borrow().host.listing_id();
    let spoiler = world.start(near, Spoiler { id, refusals: 0 });
    let [first, second] = ["192.168.1.30:5000", "192.168.1.31:5000"]
        .map(|address| world.net.bind_behind(homes[1], at(address)));
    let playing = world.join(first, id);
    assert_eq!(world.path_within(3, &playing), Path::Punched);
    assert!(spoiler.borrow().refusals > 0);

    drop(hosting);
    let playing = world.join(second, id);
    let reason = world.end_within(10, &playing);
    assert!(matches!(reason, DisconnectReason::WrongProtocol { .. }), "{reason}");
}

#[test]
fn a_server_on_the_wildcard_address_is_joined_by_loopback_lan_and_port_forward() {
    let mut world = World::new();
    let home = world.net.add_nat(ip("203.0.113.7"), NatKind::PortRestricted);
    let machine = world.net.add_host_behind(home, &[ip("192.168.1.20"), ip("192.168.1.21")]);
    let server = world.net.bind_on(machine, at("0.0.0.0:27800"));
    world.net.forward_port(home, 4000, at("192.168.1.21:27800"));
    let _hosting = world.host(server, listed("Friday"));
    let players = [
        (world.net.bind_on(machine, at("127.0.0.1:5000")), "127.0.0.1:27800"),
        (world.net.bind_behind(home, at("192.168.1.30:5000")), "192.168.1.20:27800"),
        (world.net.bind_behind(home, at("192.168.1.31:5000")), "192.168.1.21:27800"),
        (world.net.bind(at("192.0.2.1:5000")), "203.0.113.7:4000"),
    ];
    for (socket, address) in players {
        // A query takes an answer only from the address that it asked.
        let answer = world.browse(socket, |browser| browser.query(at(address)));
        assert!(matches!(answer, BrowserEvent::Queried { result: Ok(_), .. }), "{address}");
        let playing = world.guest(socket, ClientConfig::default());
        playing.borrow_mut().guest.connect(at(address));
        assert_eq!(world.path_within(1, &playing), Path::Direct);
        world.assert_plays(&playing);
    }
}

#[test]
fn lists_and_queries_follow_the_match_however_many_play() {
    let (mut world, hosting, player) = open_world(listed("Friday"));
    world.net.set_link(player, fragwire::sim::Link::round_trip_ms(60));
    let playing = world.join(player, id(&hosting));
    world.path_within(1, &playing);
    {
        let host = &mut hosting.borrow_mut().host;
        for number in 0..255 {
            let bot = host.add_bot(&format!("a bot with a long name, {number}"));
            host.set_score(bot, number - 1);
        }
        host.reset("docks");
        host.set_mode("teams");
    }
    world.run_for(3 * SECOND);
    let asker = world.net.bind(at("192.0.2.2:5000"));
    world.net.set_link(asker, fragwire::sim::Link::round_trip_ms(40).loss(0.2).duplicates(0.2));
    let listing = world.list(asker, hub_at(HUB), Filter::game("tally")).unwrap().remove(0);
    let ServerInfo { map, mode, players, max_players, bots, .. } = &listing.info;
    assert_eq!((&**map, &**mode, *players, *max_players, *bots), ("docks", "teams", 1, 32, 255));

    let status = world.query(asker, &listing).unwrap();
    assert_eq!((&status.info, status.slot), (&listing.info, Some(0)));
    let (person, bots) = status.players.split_first().unwrap();
    assert!((55..80).contains(&person.ping_ms.unwrap()) && person.seconds >= 3, "{person:?}");
    assert!(bots.iter().map(|bot| (bot.score, bot.ping_ms)).eq((-1..254).map(|n| (n, None))));
}

#[test]
fn a_host_whose_server_is_stopped_leaves_the_list_and_does_not_wait_long_for_a_dead_hub() {
    let (mut world, hosting, _) = open_world(listed("Friday"));
    hosting.borrow_mut().host.add_hub(at("198.51.100.9:27790").into());
    fragwire::Server::stop(&mut hosting.borrow_mut().host);
    world.run_for(SECOND / 10);
    assert!(world.names().is_empty() && hosting.borrow().host.is_stopped());

    let server: Running<Advertiser> = world.registered_server("203.0.113.8:27800", listed("late"));
    world.hub = None;
    server.borrow_mut().withdraw();
    world.run_until(SECOND * 11 / 10, || status(&server) == RegistrationStatus::Withdrawn);
}
