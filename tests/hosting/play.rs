//! Matches between real servers and bots.

use crate::common::proxy::ManglingProxy;
use crate::common::{Machine, eventually};
use crate::{assert_has, count};
use fragwire::io::{Socket, os_rng};
use fragwire::{
    Client, ClientConfig, ClientEvent, Delivery, Game, Recipients, SecretKey, Server, ServerConfig,
    ServerEvent,
};
use fragwire_demo::game::{Arena, ChatLine, Match, MatchSettings, Message, Scope};
use fragwire_demo::hosting::{ClientSettings, Link};
use serde_json::Value;

const TICK_RATE: u64 = 64;

/// The bot decoded at least 95% of the ticks of a run of this length, and nothing failed.
#[track_caller]
fn assert_played(client: &Value, seconds: u64) {
    assert_eq!(client["joined"], true, "{client}");
    assert_eq!(client["disconnect"], Value::Null, "{client}");
    assert_eq!(client["decode_failures"], 0, "{client}");
    assert!(count(&client["snapshots"]) * 100 >= seconds * TICK_RATE * 95, "{client}");
}

#[test]
fn eight_bots_play_a_match_that_scores_and_verifies() {
    let machine = Machine::new();
    let mut server = machine.serve("--report server.json --record match.replay");
    server.process.close_input();
    machine.bots(&server, "--count 8 --seconds 20 --report bots.json").exits_with(0);
    server.process.signal("INT");
    server.process.exits_with(0);

    let (report, bots) = (machine.json("server.json"), machine.json("bots.json"));
    assert_eq!(bots["clients"].as_array().unwrap().len(), 8);
    for (client, number) in bots["clients"].as_array().unwrap().iter().zip(1..) {
        assert_played(client, 20);
        assert_eq!(client["name"], format!("bot{number}"));
        assert_eq!([&client["path"], &client["map"]], ["direct", "arena"]);
        assert!(count(&client["predicted_ticks"]) > count(&client["corrections"]), "{client}");
    }
    let scores = report["scores"].as_array().unwrap();
    assert!(scores.len() == 8 && scores.iter().any(|s| s["frags"].as_i64() > Some(0)), "{report}");
    assert_eq!(report["players_peak"], 8);
    assert!(count(&report["inputs"]["applied"]) > count(&report["inputs"]["missed"]), "{report}");
    assert!((1..=count(&report["tick_us"]["p99"])).contains(&count(&report["tick_us"]["p50"])));

    let verdict = machine.demo("replay verify match.replay --json").exits_with(0).output();
    let verdict: Value = serde_json::from_str(&verdict).unwrap();
    assert_eq!([&verdict["ticks"], &verdict["scores"]], [&report["ticks"], &report["scores"]]);
}

#[test]
fn a_server_with_several_threads_and_the_compact_channel_serves_ordinary_clients() {
    let machine = Machine::new();
    let mut server = machine.serve("--threads 3 --compact-channel");
    machine.bots(&server, "--count 6 --seconds 8 --report bots.json").exits_with(0);
    server.process.stops_cleanly();
    let bots = machine.json("bots.json");
    assert_eq!(bots["clients"].as_array().unwrap().len(), 6);
    bots["clients"].as_array().unwrap().iter().for_each(|client| assert_played(client, 8));
}

#[test]
fn damaged_copies_are_rejected_and_nothing_can_be_read_on_the_wire() {
    let machine = Machine::new();
    let secrets = ["Rumpelstiltskin", "meet-at-the-rail", "open-sesame"];
    let [name, line, code] = secrets;
    let mut server = machine.serve(&format!("--join-code {code} --report server.json"));
    let proxy = ManglingProxy::start(server.address);
    let flags = format!("--name {name} --say {line} --join-code {code} --report bots.json");
    machine.demo(&format!("bots {} --seconds 15 {flags}", proxy.address)).exits_with(0);
    let wire = proxy.finish();
    server.process.stops_cleanly();

    let client = &machine.json("bots.json")["clients"][0];
    assert_played(client, 15);
    assert_eq!(client["chat"], serde_json::json!([line]));
    // A repeated handshake packet is answered again, since its first answer may have been lost.
    let (copies, rejected) = (3 * wire.to_server.len() as u64, &machine.json("server.json"));
    let rejected = count(&rejected["datagrams_rejected"]);
    assert!((copies * 98 / 100..=copies).contains(&rejected), "{rejected} of {copies}");
    for datagram in wire.to_server.iter().chain(&wire.to_client) {
        let text = String::from_utf8_lossy(datagram);
        assert!(!secrets.iter().any(|secret| text.contains(secret)), "{text}");
    }
}

#[test]
fn a_refused_join_says_what_was_wrong() {
    let machine = Machine::new();
    let locked = machine.serve("--join-code right");
    assert_has(&machine.refusal(&locked, "--join-code wrong --report bots.json"), "join code");
    let client = &machine.json("bots.json")["clients"][0];
    assert_eq!(client["joined"], false);
    assert_eq!(client["disconnect"], "wrong join code");

    let newer = machine.serve("--game-version 99");
    assert_has(&machine.refusal(&newer, ""), "version: the server has 99");
    let impostor = format!("--join-code right --server-key {}", newer.key);
    assert_has(&machine.refusal(&locked, &impostor), "wrong server key");
}

#[test]
fn programs_that_share_a_data_folder_keep_their_own_keys_and_each_others_bans() {
    let machine = Machine::new();
    let servers = [(); 2].map(|()| machine.serve("--rcon-password sesame"));
    let (_first, first_key) = machine.player_from("data", &servers[0], "Ann");
    let (mut second, second_key) = machine.player_from("data", &servers[1], "Ann");
    let keys = [&servers[0].key, &servers[1].key, &first_key, &second_key];
    assert_eq!(std::collections::BTreeSet::from(keys).len(), 4);
    second.kill();
    assert_eq!(machine.player_from("data", &servers[1], "Ann").1, second_key);

    machine.rcon(&servers[0], "ban 192.0.2.1");
    machine.rcon(&servers[1], "ban 192.0.2.2");
    let bans = machine.rcon(&servers[0], "bans");
    assert!(bans.contains("192.0.2.1") && bans.contains("192.0.2.2"), "{bans}");
}

#[test]
fn a_name_with_two_addresses_joins_a_server_that_has_one() {
    let machine = Machine::new();
    let server = machine.serve("");
    machine.demo(&format!("bots localhost:{}", server.address.port())).logged("playing");
}

#[test]
fn lag_flags_lengthen_the_round_trip_of_a_real_session() {
    let machine = Machine::new();
    let server = machine.serve("");
    let mut bot =
        machine.bots(&server, "--lag 150 --jitter 20 --loss 10 --seconds 5 --report bots.json");
    bot.exits_with(0);
    let client = &machine.json("bots.json")["clients"][0];
    assert!(client["round_trip_ms"].as_f64() >= Some(110.0), "{client}");
    assert_eq!(client["decode_failures"], 0);
}

#[test]
fn a_false_servers_chat_is_cut_and_made_printable_for_the_report() {
    let key = SecretKey::generate(&mut os_rng());
    let mut server = Server::<Arena>::new(ServerConfig::default(), key, os_rng()).unwrap();
    let mut referee = Match::new(MatchSettings::default(), &mut server, os_rng());
    let mut socket = Socket::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let machine = Machine::new();
    let mut link =
        Link::new(ClientSettings::new(machine.path("data"), socket.local_addr().to_string()))
            .unwrap();
    let line = Message::Chat(ChatLine { from: None, to: Scope::All, text: "\u{9b}".repeat(5000) });
    let reported = eventually("the line", || {
        socket.exchange(&mut server).unwrap();
        while let Some(event) = server.poll_event() {
            if let ServerEvent::Connected { .. } = event {
                server.send(Recipients::All, Delivery::Reliable, &line).unwrap();
            }
            referee.handle(&mut server, event);
        }
        referee.run_ticks(&mut server);
        link.update();
        link.report().chat.pop()
    });
    assert_eq!(reported, "?".repeat(240));
}

/// The demo, as built by someone who changed its replicated types and kept its version.
struct Modified;

impl Game for Modified {
    const NAME: &'static str = Arena::NAME;
    const VERSION: &'static str = Arena::VERSION;
    type Entity = u8;
    type Input = bool;
    type Globals = ();
    type Event = ();
    type Message = ();
}

#[test]
fn a_client_with_other_replicated_types_is_told_so() {
    let machine = Machine::new();
    let server = machine.serve("");
    let key = SecretKey::generate(&mut os_rng());
    let mut client = Client::<Modified>::new(ClientConfig::default(), key, os_rng()).unwrap();
    let mut socket = Socket::bind(([127, 0, 0, 1], 0).into()).unwrap();
    client.connect(server.address);
    let first = eventually("an answer", || {
        socket.exchange(&mut client).unwrap();
        client.poll_event()
    });
    let ClientEvent::Disconnected { reason, .. } = first else { panic!("it was let in") };
    assert_has(&reason.to_string(), "wrong schema");
}
