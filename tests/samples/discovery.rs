//! The hub's protocol, queries, punching and the relay, as `docs/discovery.md` gives them.

use super::table::{key, route};
use super::tape::Tape;
use fragwire::discovery::internals::*;
use fragwire::discovery::*;
use fragwire::{Node, Outbox, PublicKey, Rng, Time};
use fragwire_hub::{Hub, HubConfig};
use std::fmt::Debug;
use std::net::SocketAddr;

const NONCE: Nonce = [0x4E; 8];
const COOKIE: Cookie = [0xC0; 16];
const KEY: PublicKey = PublicKey([0xA1; 32]);

fn at(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

fn info() -> ServerInfo {
    let mut info = ServerInfo::default();
    let ServerInfo { name, game, version, map, mode, tag, .. } = &mut info;
    [*name, *game, *version, *map, *mode, *tag] =
        ["Zoë's den", "sample", "1", "yard", "duel", "eu"].map(String::from);
    (info.players, info.max_players, info.bots, info.locked) = (3, 300, 2, true);
    info.keys.set("weather", "fine").unwrap();
    info
}

fn details() -> Details {
    Details {
        info: info(),
        slot: Some(0),
        local_addresses: vec![at("192.168.1.20:27800"), at("[fd00::1]:27800")],
        advertise: Some(at("10.0.0.1:27801")),
        code: "K7QM-2XHD".parse().ok(),
    }
}

fn check<T: Value + Debug + PartialEq>(tape: &mut Tape, kind: &str, messages: &[T]) {
    for message in messages {
        let text = format!("{kind} {message:?}");
        let label: Vec<_> = text.split(' ').take(2).collect();
        assert_eq!(
            T::take(&tape.carry(&label.join(" "), &message.encoded())).as_ref(),
            Some(message)
        );
    }
}

#[test]
fn every_message_of_discovery_keeps_its_bytes() {
    let mut tape = Tape::open("discovery.txt");
    let (nonce, token, cookie, address) = (NONCE, NONCE, COOKIE, at("203.0.113.7:27800"));
    let mut listing = Listing::new(KEY, address, info());
    (listing.local_addresses, listing.slot, listing.nearby) =
        (details().local_addresses, Some(7), true);
    let (id, code) = (listing.id(), details().code.unwrap());
    let mut filter = Filter::game("sample");
    [filter.version, filter.map, filter.tag] = ["1", "yard", "eu"].map(|text| Some(text.into()));
    (filter.not_full, filter.not_empty) = (true, true);
    let mut player = PlayerStatus::default();
    (player.name, player.score, player.ping_ms, player.seconds) = ("Ada".into(), -2, Some(40), 900);

    let clear = [
        HubPacket::Hello { nonce, noise: [1; 64], cookie: Some(cookie) },
        HubPacket::Challenge { nonce, cookie },
        HubPacket::Welcome { nonce, noise: [2; 100] },
        HubPacket::Reset { echo: nonce },
        HubPacket::Nudge {},
    ];
    check(&mut tape, "hub", &clear);
    let requests = [
        Request::Register { details: details() },
        Request::Renew {},
        Request::Remove {},
        Request::List { filter, first: 256, last: u64::MAX },
        Request::Find { target: id.into() },
        Request::Introduce { target: code.into(), token },
        Request::OpenRelay { target: id.into() },
    ];
    check(&mut tape, "request", &requests);
    let replies = [
        Reply::Registered { address, lease_ms: 120_000 },
        Reply::Done {},
        Reply::Page { first: 256, next: Some(1 << 60), listings: vec![listing.clone()] },
        Reply::Found { listing, observed: at("[2001:db8::7]:27800"), relays: true },
        Reply::Punch { guest: address, token },
        Reply::RelayOpened { channel: 70_000, token, peer: address },
    ];
    check(&mut tape, "reply", &replies);
    let reasons = [
        Refusal::UNSUPPORTED,
        Refusal::NOT_LISTED,
        Refusal::HUB_FULL,
        Refusal::ADDRESS_FULL,
        Refusal::TAKEN,
        Refusal::TOO_MANY_GUESSES,
        Refusal::NO_RELAY,
        Refusal::RELAY_FULL,
    ];
    check(&mut tape, "reply", &reasons.map(|reason| Reply::Refused { reason }));
    let (slot, players) = (Some(7), vec![player]);
    let queries = [
        QueryPacket::Probe { nonce },
        QueryPacket::ServerHere { nonce },
        QueryPacket::HubHere { nonce, key: KEY },
        QueryPacket::Ask { nonce, cookie: Some(cookie), first_player: 300 },
        QueryPacket::Challenge { nonce, cookie },
        QueryPacket::Status {
            nonce,
            key: KEY,
            slot,
            info: info(),
            first_player: 300,
            players,
            more: true,
        },
    ];
    check(&mut tape, "query", &queries);
    let punches = [PunchPacket::Knock { token }, PunchPacket::Answer { token, id, punched: true }];
    check(&mut tape, "punch", &punches);

    for kind in [RelayKind::Data, RelayKind::Challenge, RelayKind::Proof] {
        let (header, mut out) = (RelayHeader { kind, channel: 70_000, token }, Outbox::default());
        header.send(route(1), b"body", &mut out);
        let datagram = tape.carry(&format!("relay {kind:?}"), out.iter().next().unwrap().1);
        assert_eq!(RelayHeader::split(&datagram), Some((header, &b"body"[..])));
    }
    tape.finish();
}

#[test]
fn a_sealed_channel_to_a_hub_keeps_its_bytes() {
    let (mut tape, now) = (Tape::open("hub.txt"), Time::ZERO);
    let mut hub = Hub::new(HubConfig::default(), key(9), Rng::seeded(1));
    let address = HubAddress::new([at("10.0.0.1:1")], Some(key(9).public()));
    let mut link = HubLink::new(address, key(1), Rng::seeded(2));
    let mut replies = Vec::new();
    for _ in 0..3 {
        let (mut to_hub, mut to_server) = (Outbox::default(), Outbox::default());
        link.update(now, &mut to_hub);
        link.send(&Request::Register { details: details() }, &mut to_hub);
        for (_, sent) in to_hub.iter() {
            hub.receive(now, route(2), &tape.carry("server", sent), &mut to_server);
        }
        for (_, sent) in to_server.iter() {
            if let Some(LinkEvent::Reply(to, reply)) =
                link.receive(now, route(1), &tape.carry("hub", sent))
            {
                replies.push((to, reply));
            }
        }
    }
    assert_eq!(
        replies,
        [(1, Reply::Registered { address: at("10.0.0.1:27801"), lease_ms: 120_000 })]
    );
    tape.finish();
}
