//! Inputs, calls and snapshots, as `docs/play.md` and `docs/snapshots.md` give them.

use super::fair::{self, Controls, Fair, Say, Thing};
use super::table::{Sender, Table};
use super::tape::Tape;
use fragwire::internals::session::tamper::Part;
use fragwire::*;
use std::time::Duration;

const FRAME: Duration = Duration::from_micros(15_625);
const FRAMES: usize = 100;
/// Game time stands from here on, so that the client comes to draw just what the server has.
const PAUSE_FRAME: usize = 50;

fn chat(text: &str) -> Say {
    Say::Chat(text.into())
}

/// Plays a short game in which the chosen parts come from the sample called `name`.
fn play(name: &str, is_sampled: fn(Sender, Part) -> bool) {
    let (mut tape, mut config) = (Tape::open(name), ClientConfig::default());
    config.names = vec!["Zoë".into()];
    let mut table = Table::<Fair>::new(ServerConfig::default(), vec![config]);
    fair::build(table.server.world_mut(), 3);
    if is_sampled(Sender::Client, Part::Reliable) {
        let hello = table.clients[0].dialer_mut().hello_mut();
        *hello = tape.carry("hello", hello);
    }
    let (mut heard, mut true_inputs) = (Vec::new(), 0);
    for frame in 0..FRAMES {
        table.exchange(FRAME, &mut |sender, part, bytes| {
            if is_sampled(sender, part) {
                *bytes =
                    tape.carry(if sender == Sender::Client { "client" } else { "server" }, bytes);
            }
        });
        let (server, client) = (&mut table.server, &mut table.clients[0]);
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::PlayerJoined { player, .. } => fair::admit(server.world_mut(), player),
                ServerEvent::Message { message, .. } => {
                    server.send(Recipients::All, Delivery::Reliable, &message).unwrap();
                }
                ServerEvent::Request { request, message, .. } => {
                    server.answer(request, Answer::Change(Say::Several(vec![message])));
                }
                _ => {}
            }
        }
        server.set_paused(frame >= PAUSE_FRAME);
        while let Some(mut step) = server.next_tick() {
            let meant = Controls::at(step.tick());
            let is_true = |got: &Controls| {
                (got.aim, got.throw) == (meant.aim, meant.throw)
                    && got.walk.distance(meant.walk) < 0.05
            };
            true_inputs += step.inputs().filter(|(_, got)| is_true(got)).count();
            fair::play(&mut step);
        }

        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Message { message, .. } => heard.push(message),
                ClientEvent::Answered { outcome: Outcome::Changed(message), .. } => {
                    heard.push(message)
                }
                _ => {}
            }
        }
        for player in client.players().to_vec() {
            client.set_input(player, &Controls::at(client.tick() + 1));
        }
        while let Some(mut step) = client.next_tick() {
            fair::play(&mut step);
        }
        match frame {
            20 => client.send(Delivery::Reliable, &chat("echo")).unwrap(),
            30 => drop(client.request(client.eye(), &chat("wrap")).unwrap()),
            _ => {}
        }
    }

    let (world, client) = (table.server.world(), &table.clients[0]);
    assert_eq!(heard, [chat("echo"), Say::Several(vec![chat("wrap")])]);
    assert!(client.roster().iter().map(|(_, player)| &player.name).eq(["Zoë"]));
    assert!(true_inputs > 35, "{true_inputs} inputs arrived as they were made");
    assert_eq!((client.stats().decode_failures, client.globals()), (0, Some(world.globals())));
    assert!(world.globals().hits > 0);
    let placed = |(id, thing): (EntityId, &Thing)| {
        let mut thing = thing.clone();
        world
            .parent(id)
            .into_iter()
            .for_each(|parent| Fair::place(&mut thing, world.get(parent).unwrap()));
        (id, thing)
    };
    let mut drawn: Vec<_> = client.entities().collect();
    drawn.sort_by_key(|&(id, _)| id);
    assert_eq!(drawn, world.iter().map(placed).collect::<Vec<_>>());
    tape.finish();
}

#[test]
fn inputs_keep_their_bytes() {
    play("inputs.txt", |sender, part| (sender, part) == (Sender::Client, Part::Payload));
}

#[test]
fn a_join_and_calls_keep_their_bytes() {
    play("calls.txt", |_, part| part == Part::Reliable);
}

#[test]
fn snapshots_keep_their_bytes() {
    play("snapshots.txt", |sender, part| (sender, part) == (Sender::Server, Part::Payload));
}
