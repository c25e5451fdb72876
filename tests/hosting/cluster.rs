//! `cluster`, and servers that keep their slots and keys.

use crate::assert_has;
use crate::common::process::send_signal;
use crate::common::{
    Listening, Machine, Process, eventually, http_get, http_response, own_loopback,
};
use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

struct Cluster {
    process: Process,
    hub: SocketAddr,
    servers: Vec<SocketAddr>,
    metrics: SocketAddr,
}

impl Cluster {
    fn start(machine: &Machine, ip: Ipv4Addr, flags: &str) -> Self {
        let process = machine.demo(&format!("cluster --bind {ip} {flags}"));
        let [hub, metrics] =
            ["hub on ", "metrics on "].map(|it| process.printed_after(it).parse().unwrap());
        let output = process.output();
        let servers =
            output.lines().filter_map(|line| line.strip_prefix("listening on ")?.parse().ok());
        Self { hub, metrics, servers: servers.collect(), process }
    }

    /// Each listed server's address and key, by its name.
    fn listed(&self) -> BTreeMap<String, [String; 2]> {
        let list: serde_json::Value =
            serde_json::from_str(&http_get(self.hub, "/servers.json").1).unwrap();
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        let entry =
            |it: &serde_json::Value| (text(&it["name"]), [text(&it["address"]), text(&it["key"])]);
        list["servers"].as_array().unwrap().iter().map(entry).collect()
    }

    fn shows(&self, sample: &str) {
        eventually(sample, || {
            http_get(self.metrics, "/metrics").1.lines().any(|it| it == sample).then_some(())
        });
    }

    /// Its children's ids, oldest first.
    fn children(&self) -> Vec<u32> {
        let id = self.process.id();
        let children = std::fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
        children.split_whitespace().map(|child| child.parse().unwrap()).collect()
    }
}

fn has_ended(process: &u32) -> bool {
    !std::fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|it| !it.contains(") Z "))
}

#[test]
fn four_servers_with_bots_outlive_a_kill_and_a_restart_with_the_same_key_at_each_address() {
    let (machine, ip) = (Machine::new(), own_loopback());
    let mut cluster = Cluster::start(&machine, ip, "--servers 4 --report cluster.json");
    assert_eq!(cluster.servers, [27800, 27801, 27802, 27803].map(|port| (ip, port).into()));
    let first = cluster.listed();
    assert_eq!(
        Vec::from_iter(first.keys()),
        ["Fragwire 1", "Fragwire 2", "Fragwire 3", "Fragwire 4"]
    );
    let join = |[address, key]: &[String; 2]| {
        machine.demo(&format!("bots {address} --count 2 --server-key {key}"))
    };
    let mut bots = Vec::from_iter(first.values().map(join));
    first
        .keys()
        .for_each(|name| cluster.shows(&format!("fragwire_players{{server=\"{name}\"}} 2")));
    assert_has(&cluster.process.logged("joined"), "[Fragwire ");

    let children = cluster.children();
    send_signal(children[2], "KILL");
    cluster.shows("fragwire_restarts_total{server=\"Fragwire 3\"} 1");
    cluster.shows("fragwire_hub_store_failures_total 0");
    cluster.shows("fragwire_players{server=\"Fragwire 3\"} 0");
    assert!(children.iter().map(has_ended).eq([false, false, true, false]));
    bots[2] = join(&first["Fragwire 3"]);
    cluster.shows("fragwire_players{server=\"Fragwire 3\"} 2");
    bots[2].logged("playing");

    let children = cluster.children();
    cluster.process.stops_cleanly();
    assert!(children.iter().all(has_ended));
    bots.iter_mut().for_each(|bots| assert_has(&bots.exits_with(1).log(), "the server stopped"));
    assert_eq!(machine.json("cluster.json")["servers"][2]["restarts"], 1);
    assert_eq!(Cluster::start(&machine, ip, "--servers 4").listed(), first);
}

#[test]
fn no_server_outlives_a_cluster_that_is_killed() {
    let machine = Machine::new();
    let mut cluster = Cluster::start(&machine, own_loopback(), "--servers 2");
    let mut bot = machine.demo(&format!("bots {}", cluster.servers[1]));
    bot.logged("playing");
    let children = cluster.children();
    cluster.process.kill();
    assert_has(&bot.exits_with(1).log(), "the server stopped");
    eventually("both to end", || {
        (children.iter().filter(|it| has_ended(it)).count() == 2).then_some(())
    });
}

#[test]
fn with_no_flags_it_is_a_lan_party_with_one_console_and_a_page_that_says_how_to_join() {
    let machine = Machine::new();
    let mut cluster = Cluster::start(&machine, own_loopback(), "");
    let teams = cluster.servers[1];
    assert_has(&cluster.process.printed(&format!("fragwire-demo join {teams}")), "Teams");
    let page = http_get(cluster.hub, "/").1;
    assert_has(&page, &format!("<code>fragwire-demo join {teams}</code>"));
    assert_has(&page, "http-equiv=\"refresh\"");
    let (head, _) = http_response(cluster.hub, "/servers.json");
    assert!(
        head.contains("access-control-allow-origin: *") && head.contains("cache-control: no-store")
    );
    let list = || machine.demo(&format!("list --hub {}", cluster.hub)).exits_with(0).output();
    eventually("the mode in the list", || list().contains("team-deathmatch").then_some(()));

    cluster.process.type_line("all say hello\n\"free for all\" set bots 1\nkick Ann\n3 stop");
    for answer in [
        "[Teams] said",
        "[Duel] said",
        "[Free for all] bots is now 1",
        "error: there is no server kick",
    ] {
        cluster.process.printed(answer);
    }
    cluster.shows("fragwire_up{server=\"Duel\"} 0");
    cluster.process.type_line("status\nduel start");
    assert_has(&cluster.process.printed("stopped"), "Duel");
    cluster.shows("fragwire_up{server=\"Duel\"} 1");
    cluster.process.type_line("stop");
    cluster.process.exits_with(0);
}

#[test]
fn a_named_server_keeps_slot_key_and_data_when_a_windows_editor_reorders_the_file() {
    let (machine, ip) = (Machine::new(), own_loopback());
    let top = "max_players = 6\nrcon-password = 'sesame'\n[hub]\nport = 0\nrelay = true\nlease_seconds = 0x10\n";
    let [a, b] =
        ["[[server]]\nname = \"Café\"\nmax-players = 4\n", "[[server]]\nname = 'B'\nport = 0\n"];
    machine.write("cluster.toml", [top, a, b].concat());
    let mut cluster = Cluster::start(&machine, ip, "--config cluster.toml --log-json");
    let first = cluster.listed();
    cluster.shows("fragwire_max_players{server=\"Café\"} 4");
    cluster.shows("fragwire_max_players{server=\"B\"} 6");

    let edited = format!("\u{FEFF}{top}[[server]]\nname = 'New'\n{b}{}", a.replace('4', "5"));
    machine.write("cluster.toml", edited.replace('\n', "\r\n").trim_end());
    cluster.process.type_line("all reload");
    cluster.shows("fragwire_max_players{server=\"Café\"} 5");
    cluster.process.stops_cleanly();
    let lines =
        Vec::from_iter(cluster.process.log().lines().map(|it| serde_json::from_str(it).unwrap()));
    assert!(lines.iter().any(|line: &serde_json::Value| line["server"] == "Café"));

    let cluster = Cluster::start(&machine, ip, "--config cluster.toml");
    let second = cluster.listed();
    assert_eq!((&second["Café"], &second["B"][1]), (&first["Café"], &first["B"][1]));
    assert_eq!(second["New"][0], format!("{ip}:27801"));
    assert!(machine.path("data/servers/name-b").is_dir());
}

#[test]
fn the_manuals_file_runs_for_the_seconds_given() {
    let machine = Machine::new();
    machine.write("cluster.toml", include_str!("../../docs/deploy/cluster.toml"));
    let mut cluster =
        Cluster::start(&machine, own_loopback(), "--config cluster.toml --seconds 0.5");
    assert_eq!(cluster.servers.len(), 3);
    cluster.process.exits_with(0);
}

#[test]
fn a_mistake_in_the_file_or_a_server_that_cannot_start_ends_the_cluster_with_its_cause() {
    let (machine, ip) = (Machine::new(), own_loopback());
    let _squatter = UdpSocket::bind((ip, 27805)).unwrap();
    for (text, cause) in [
        (
            "[[server]]\n[[server]]\nbotz = 1",
            "line 3: unknown setting \"botz\"; did you mean bots?",
        ),
        ("[hub]\n\nlease-seconds = 0\n[[server]]", "line 3: [hub] lease-seconds: invalid value"),
        ("[hub]\nrelai = true\n[[server]]", "did you mean relay?"),
        ("[server]\nname = 'A'", "line 1: each server starts with [[server]]"),
        ("[[server]]\nname = 'A'\n[[server]]\nname = 'a'", "servers 1 and 2 have the same name"),
        ("record = 'a.replay'\n[[server]]\n[[server]]", "the same file to record to"),
        ("bots = 1", "has no [[server]]"),
        ("[[server]]\n[[server]]\nslot = 5", "Fragwire 2 does not start"),
    ] {
        machine.write("cluster.toml", text);
        let mut cluster = machine.demo(&format!("cluster --bind {ip} --config cluster.toml"));
        assert_has(&cluster.exits_with(1).log(), cause);
        if cause.ends_with("start") {
            for wait in ["again in 500ms", "again in 1s", "again in 2s"] {
                assert_has(&cluster.log(), wait);
            }
        }
    }
    assert_has(
        &machine.demo("serve --config cluster.toml").exits_with(1).log(),
        "a cluster's file",
    );
}

#[test]
fn the_stored_sample_of_slots_opens() {
    let (machine, ip) = (Machine::new(), own_loopback());
    machine.write("slots.txt", include_str!("../samples/stored/slots.txt"));
    machine.write("a.toml", "[[server]]\n[[server]]\nname = 'Friday night'");
    let cluster = Cluster::start(&machine, ip, "--data-dir . --config a.toml");
    assert_eq!(cluster.servers, [27803, 27807].map(|port| (ip, port).into()));
}

#[test]
fn lone_servers_keep_their_slots_and_keys_in_whatever_order_they_start() {
    let (machine, ip) = (Machine::new(), own_loopback());
    let serve = |flags: &str| Listening::from(machine.demo(&format!("serve --bind {ip} {flags}")));
    let place = |server: &Listening| (server.address.port(), server.key.clone());
    // Unnamed servers leave their keys as the first release does.
    let old = ["", ""].map(serve).each_ref().map(place);
    assert_eq!(["--name A", "--name B"].map(serve).each_ref().map(place), old);
    let stray = place(&serve("--port 0"));
    assert!(old.iter().all(|(_, key)| *key != stray.1));
    let [b, a] = ["--name B", "--name A"].map(serve).each_ref().map(place);
    assert_eq!([a, b], old);

    let (squatter, displaced) = (serve(""), serve("--name A"));
    displaced.process.logged("slot 0, where this server last ran, is in use");
    assert_eq!((displaced.address.port(), place(&serve("--name B"))), (27802, old[1].clone()));
    drop((squatter, displaced));
    assert_eq!(place(&serve("--name A")), old[0]);

    let fixed = place(&serve("--name C --port 28001"));
    assert_ne!(serve("--name D --slot 9").key, fixed.1);
    assert_eq!(place(&serve("--name C --port 28001")), fixed);
}

#[test]
fn a_cluster_goes_on_beside_a_taken_slot_and_an_unlisted_server_and_drains_only_who_asks() {
    let (machine, ip) = (Machine::new(), own_loopback());
    let server = |number| format!("[[server]]\nname = 'Пятничный вечерний сервер {number}'\n");
    let servers = format!("{}drain-on-sigterm = true\n{}", server(1), server(2));
    machine.write("a.toml", &servers);
    let mut first = Cluster::start(&machine, ip, "--config a.toml");
    let mut bots = [0, 1].map(|place| machine.demo(&format!("bots {}", first.servers[place])));
    bots.iter().for_each(|bot| drop(bot.logged("playing")));
    first.process.signal("TERM");
    assert_has(&bots[1].exits_with(1).log(), "the server stopped");
    bots[0].stops_cleanly();
    first.process.exits_with(0);
    assert_eq!(std::fs::read_dir(machine.path("data/servers")).unwrap().count(), 2);

    let squatter = UdpSocket::bind(first.servers[0]).unwrap();
    machine.write("b.toml", format!("[hub]\nlistings-per-address = 1\n{servers}"));
    let mut second = Cluster::start(&machine, ip, "--config b.toml");
    assert_eq!(second.servers, [(ip, 27802).into(), first.servers[1]]);
    second.process.logged("runs, but the hub does not list it");
    second.process.stops_cleanly();
    drop(squatter);
    assert_eq!(Cluster::start(&machine, ip, "--config a.toml").servers, first.servers);
}
