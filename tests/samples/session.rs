//! The handshake, the envelope and the frames, as `docs/protocol.md` gives them.

use super::tape::Tape;
use fragwire::internals::session::tamper::Part;
use fragwire::internals::session::*;
use fragwire::{ConnectionId, Outbox, Rng, Route, Time};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

const CONNECTION: ConnectionId = ConnectionId(1);
const SERVER_PORT: u16 = 1;

fn route(port: u16) -> Route {
    SocketAddr::from(([10, 0, 0, 1], port)).into()
}

fn pair() -> (Listener, Dialer) {
    let game = Compatibility { game: "sample".into(), version: "1".into(), schema_hash: [7; 32] };
    let [server_key, key] = [8, 16].map(|byte| SecretKey::from_bytes([byte; 32]));
    let (expected, mut session) = (Some(server_key.public()), SessionConfig::default());
    session.key_rotation = Duration::from_millis(600);
    let config = ListenerConfig { session: session.clone(), ..ListenerConfig::default() };
    let listener = Listener::new(server_key, game.clone(), config, Rng::seeded(1));
    let mut dialer = Dialer::new(key, game, expected, b"hello".to_vec(), session, Rng::seeded(2));
    dialer.add_route(route(SERVER_PORT));
    (listener, dialer)
}

/// Is given the sender's name, its session and a datagram, and gives what arrives.
type Carry<'a> = &'a mut dyn FnMut(&str, Option<&mut Session>, &[u8]) -> Vec<u8>;

/// A join, each kind of message, a change of address, new keys and a goodbye.
fn converse(client_ends_it: bool, carry: Carry) {
    let (mut listener, mut dialer) = pair();
    let (mut to_client, mut to_server) = (Outbox::default(), Outbox::default());
    let (mut heard, mut bulk) = (Vec::new(), Vec::new());
    let mut hear = |bytes: &[u8]| heard.push(String::from_utf8(bytes.into()).unwrap());
    for round in 0..32 {
        let now = Time::ZERO + Duration::from_millis(50) * round;
        if let Some(session) = dialer.session_mut() {
            session.read_bulk(&mut bulk);
            match round {
                6 => session.send(Lane::library(0), b"reliable").unwrap(),
                8 => session.send_unreliable(Lane::library(3), b"unreliable").unwrap(),
                9 => session.expect_bulk(Some(5)),
                16 | 18 => session.send_payload(now, b"payload", &mut to_server),
                _ => {}
            }
        }
        if let Some(session) = listener.session_mut(CONNECTION).filter(|it| it.is_open()) {
            let lanes = [Lane::library(0), Lane::library(3)];
            lanes.into_iter().flat_map(|lane| session.receive(lane)).for_each(|it| hear(&it));
            if round == 10 {
                session.send_bulk(5, b"bulk"[..].into(), 0);
            }
        }
        match round {
            29 if client_ends_it => dialer.close(now),
            29 => listener.close(now, CONNECTION, DisconnectReason::Kicked("so long".into())),
            _ => {}
        }

        dialer.update(now, &mut to_server);
        for (_, sent) in std::mem::take(&mut to_server).iter() {
            let datagram = carry("client", dialer.session_mut(), sent);
            let from = route(if round < 18 { 2 } else { 3 });
            listener
                .receive(now, from, &datagram, &mut to_client)
                .into_iter()
                .for_each(|(_, it)| hear(it.bytes));
        }
        while let Some(event) = listener.poll_event() {
            match event {
                ListenerEvent::Join { connection, hello, key, .. } => {
                    assert_eq!(key, dialer.secret_key().public());
                    hear(&hello);
                    listener.accept(now, connection, b"welcome");
                }
                ListenerEvent::Moved { .. } => hear(b"moved"),
                ListenerEvent::Closed { reason, .. } => hear(reason.to_string().as_bytes()),
            }
        }
        listener.update(now, &mut to_client);
        for (_, sent) in std::mem::take(&mut to_client).iter() {
            let datagram = carry("server", listener.session_mut(CONNECTION), sent);
            dialer.receive(now, route(SERVER_PORT), &datagram, &mut to_server);
        }
        while let Some(event) = dialer.poll_event() {
            match event {
                DialerEvent::Accepted { welcome, .. } => hear(&welcome),
                DialerEvent::Closed { reason } => hear(reason.to_string().as_bytes()),
            }
        }
    }
    let end = if client_ends_it { "left the game" } else { "kicked: so long" };
    let said =
        format!("hello, welcome, reliable, unreliable, payload, payload, moved, {end}, {end}");
    assert_eq!((heard.join(", "), bulk), (said, b"bulk".to_vec()));
    assert_eq!(listener.rejections().total() + dialer.rejections().total(), 0);
}

#[test]
fn a_handshake_and_its_sealed_envelopes_keep_their_bytes() {
    let (mut tape, mut first_bytes) = (Tape::open("session.txt"), BTreeSet::new());
    converse(false, &mut |sender, _, sent| {
        first_bytes.insert(sent[0]);
        tape.carry(sender, sent)
    });
    // Frames and a bare payload under the first keys and the next, and the four steps of a join.
    assert!(
        first_bytes.is_superset(&[0x02, 0x03, 0x40, 0x42, 0x43, 0x44].into()),
        "{first_bytes:x?}"
    );
    tape.finish();
}

/// The types of the frames in a plaintext, read by the sizes in the manual.
fn frame_types(mut frames: &[u8]) -> Vec<u8> {
    let mut types = Vec::new();
    while let Some((&kind, rest)) = frames.split_first() {
        types.push(kind);
        frames = match kind {
            0 => &[],
            1 | 8 => rest,
            2 | 11 => &rest[6..],
            5 | 6 => &rest[16..],
            _ => &rest[2 + usize::from(u16::from_le_bytes([rest[0], rest[1]]))..],
        };
    }
    types
}

#[test]
fn every_frame_keeps_its_bytes() {
    let (mut tape, mut types) = (Tape::open("frames.txt"), BTreeSet::new());
    let mut carry = |sender: &str, session: Option<&mut Session>, sent: &[u8]| {
        let mut replace = |part, frames: &mut Vec<u8>| {
            if part == Part::Frames {
                *frames = tape.carry(sender, frames);
                types.extend(frame_types(frames));
            }
        };
        session.and_then(|session| session.forge(sent, &mut replace)).unwrap_or(sent.to_vec())
    };
    // A server gives out no session that has ended, so only the client's last frames are seen.
    converse(true, &mut carry);
    converse(false, &mut carry);
    assert_eq!(types, (0..=11).collect());
    tape.finish();
}

fn with_checksum(parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&body[..], &Sha256::digest(&body)[..4]].concat()
}

/// These bytes hold in every release, so they are here and in no file that is written anew.
#[test]
fn the_refusal_of_a_version_keeps_its_shape_for_ever() {
    let (mut listener, mut dialer) = pair();
    let (now, mut out) = (Time::ZERO, Outbox::default());
    let refusal = |request: &[u8], version: u16| {
        with_checksum(&[&[0x41], &Sha256::digest(&request[1..51])[..16], &version.to_le_bytes()])
    };

    let request = with_checksum(&[&[0x40, 0xFF, 0xFF], &[7; 48], b"whatever that release adds"]);
    listener.receive(now, route(2), &request, &mut out);
    assert!(out.iter().eq([(route(2), &refusal(&request, PROTOCOL_VERSION)[..])]));

    out.clear();
    dialer.update(now, &mut out);
    let request = out.iter().next().unwrap().1.to_vec();
    assert_eq!(request[..3], [&[0x40][..], &PROTOCOL_VERSION.to_le_bytes()].concat());
    assert_eq!(request, with_checksum(&[&request[..request.len() - 4]]));
    dialer.receive(now, route(SERVER_PORT), &refusal(&request, 0xFFFF), &mut out);
    dialer.update(now + Duration::from_secs(60), &mut out);
    let Some(DialerEvent::Closed { reason }) = dialer.poll_event() else { panic!("not closed") };
    assert!(matches!(reason, DisconnectReason::WrongProtocol { server: 0xFFFF, .. }), "{reason}");
}
