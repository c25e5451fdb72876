//! The real hub with real servers, on loopback.

mod common;

use common::{Listening, Machine, Process, eventually, http_get, hub_binary};
use serde_json::Value;
use std::net::SocketAddr;
use std::time::Duration;

fn servers_in(json: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(json).unwrap()["servers"].as_array().unwrap().clone()
}

fn on_the_web(hub: SocketAddr) -> Vec<Value> {
    servers_in(&http_get(hub, "/servers.json").1)
}

fn wait_for_count(hub: SocketAddr, count: usize) -> Vec<Value> {
    eventually("the list", || Some(on_the_web(hub)).filter(|servers| servers.len() == count))
}

fn list(machine: &Machine, arguments: &str) -> String {
    machine.demo(&format!("list {arguments}")).exits_with(0).output()
}

/// Servers that cost little while they wait.
fn serve(machine: &Machine, hub: SocketAddr, arguments: &str) -> Listening {
    machine.serve(&format!("--hub {hub} --tick-rate 15 {arguments}"))
}

/// The path that a bot took.
fn join(machine: &Machine, arguments: &str) -> Value {
    machine
        .demo(&format!("bots {arguments} --count 1 --seconds 2 --report bots.json"))
        .exits_with(0);
    machine.json("bots.json")["clients"][0]["path"].clone()
}

#[test]
fn thirty_two_servers_are_listed_one_is_joined_and_all_are_back_when_a_killed_hub_restarts() {
    let machine = Machine::new();
    let mut hub = machine.hub("");
    let servers: Vec<_> =
        (0..32).map(|n| serve(&machine, hub.address, &format!("--name s{n:02}"))).collect();
    wait_for_count(hub.address, 32);

    let listed = servers_in(&list(&machine, "--hub data/hub.toml --json"));
    assert_eq!(listed.len(), 32);
    for (entry, server) in listed.iter().zip(&servers) {
        assert_eq!(entry["address"], server.address.to_string());
        assert_eq!(
            (&entry["key"], &entry["ip"]),
            (&server.key.as_str().into(), &"127.0.0.1".into())
        );
        assert!(entry["ping_ms"].is_number(), "{entry}");
        assert_eq!((&entry["game"], &entry["map"]), (&"fragwire-demo".into(), &"arena".into()));
    }
    let before = on_the_web(hub.address);
    let id = listed[7]["id"].as_str().unwrap();

    hub.process.kill();
    let restarted = machine.hub(&format!("--port {}", hub.address.port()));
    assert_eq!(restarted.key, hub.key);
    assert_eq!(on_the_web(hub.address), before);
    assert_eq!(join(&machine, &format!("{id} --hub data/hub.toml")), "direct");
}

#[cfg(unix)]
#[test]
fn a_stopped_server_is_gone_when_it_exits_and_a_killed_one_when_its_lease_ends() {
    let machine = Machine::new();
    let patient = machine.hub("");
    let mut stopped = serve(&machine, patient.address, "");
    wait_for_count(patient.address, 1);
    stopped.process.signal("TERM");
    stopped.process.exits_with(0);
    assert!(on_the_web(patient.address).is_empty());

    let other = Machine::new();
    let strict = other.hub("--lease-seconds 2");
    let mut killed = serve(&machine, strict.address, "");
    wait_for_count(strict.address, 1);
    killed.process.kill();
    std::thread::sleep(Duration::from_millis(2100));
    assert_eq!(list(&machine, &format!("--hub {}", strict.address)), "no servers found\n");
}

#[test]
fn a_private_game_is_joined_by_its_code_and_shown_nowhere() {
    let machine = Machine::new();
    let hub = machine.hub("");
    let server = serve(&machine, hub.address, "--private");
    let typed = server.process.printed_after("code ").to_lowercase().replace('-', "");
    server.process.logged("listed at");
    assert!(on_the_web(hub.address).is_empty());
    assert!(http_get(hub.address, "/metrics").1.contains("fragwire_hub_private_listings 1"));
    assert_eq!(join(&machine, &format!("{typed} --hub {}", hub.address)), "direct");

    let mut wrong = machine.demo(&format!("bots 2222-2222 --hub {} --count 1", hub.address));
    assert!(
        wrong.exits_with(1).log().contains("knows no game by that id or code"),
        "{}",
        wrong.log()
    );
}

#[test]
fn a_servers_name_stays_text_on_the_page_and_in_a_terminal() {
    let machine = Machine::new();
    let hub = machine.hub("");
    let _server = serve(&machine, hub.address, "--name <script>\u{1b}[2J --tag eu");
    wait_for_count(hub.address, 1);
    let (status, page) = http_get(hub.address, "/");
    assert!(status == 200 && page.contains("&#60;script&#62;?[2J") && !page.contains("<script"));
    let table = list(&machine, &format!("--hub {} --tag eu", hub.address));
    assert!(table.contains("<script>?[2J") && !table.contains('\u{1b}'), "{table}");
    assert_eq!(list(&machine, &format!("--hub {} --tag us", hub.address)), "no servers found\n");
    assert_eq!(http_get(hub.address, "/hub.redb").0, 404);
}

#[test]
fn listing_fails_with_the_cause_when_the_hub_has_another_key_or_is_gone() {
    let (machine, other) = (Machine::new(), Machine::new());
    let (hub, frozen) = (machine.hub(""), std::net::UdpSocket::bind("127.0.0.1:0").unwrap());
    let attempts = [
        (format!("--hub {} --hub-key {}", hub.address, "ab".repeat(32)), hub.key.as_str()),
        (format!("--hub {}", frozen.local_addr().unwrap()), "does not answer"),
        ("--hub missing.toml".to_owned(), "no such hub file"),
    ];
    for (mut list, cause) in
        attempts.map(|(flags, cause)| (other.demo(&format!("list {flags}")), cause))
    {
        assert!(
            list.exits_with(1).log().contains(cause) && list.output().is_empty(),
            "{}",
            list.log()
        );
    }
    other.demo("list").exits_with(2);
}

#[cfg(unix)]
#[test]
fn a_hub_that_cannot_start_says_why_and_harms_nothing() {
    let machine = Machine::new();
    let fails = |machine: &Machine, arguments: &str, code| {
        let command = machine.command(hub_binary(), &format!("--bind 127.0.0.1 {arguments}"));
        Process::start(command).exits_with(code).log()
    };
    let mut hub = machine.hub("--trusted 10.0.0.7 --trusted 10.1.0.0/16");
    assert!(fails(&machine, "--port 0", 1).contains("in use by another hub"));
    let port = hub.address.port().to_string();
    assert!(fails(&Machine::new(), &format!("--port {port}"), 1).contains(&port));
    for flag in ["--lease-seconds", "--max-listings", "--listings-per-address", "--relay-sessions"]
    {
        assert!(fails(&machine, &format!("--port 0 --relay {flag} 0"), 2).contains(flag));
    }
    machine.write("file", "");
    assert!(fails(&machine, "--port 0 --data-dir file", 1).contains("cannot use file: "));
    hub.process.signal("INT");
    hub.process.exits_with(0);

    let mut store = std::fs::read(machine.path("data/hub.redb")).unwrap();
    store.truncate(store.len() / 2);
    machine.write("data/hub.redb", &store);
    assert!(fails(&machine, "--port 0", 1).contains("hub.redb is damaged"));
    assert!(std::fs::read(machine.path("data/hub.redb")).unwrap() == store);
}

#[test]
#[ignore = "needs quakestat, from Debian's qstat"]
fn quakestat_shows_the_servers_name_and_its_players() {
    let machine = Machine::new();
    // So many players take more than one datagram.
    for bots in [2, 100] {
        let server = machine.serve(&format!("--name Friday --tick-rate 15 --bots {bots}"));
        let _player = machine.demo(&format!("bots {} --count 1 --name Ada", server.address));
        let shown = eventually("the player to be shown", || {
            let mut quakestat = std::process::Command::new("quakestat");
            let output = quakestat.args(["-P", "-a2s", &server.address.to_string()]).output();
            String::from_utf8(output.unwrap().stdout).ok().filter(|shown| shown.contains("Ada"))
        });
        assert!(shown.contains("Friday") && shown.contains("arena"), "{shown}");
        assert_eq!(shown.matches("frags").count(), bots + 1, "{shown}");
    }
}
