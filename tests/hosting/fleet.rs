//! Agones and metrics of a real server.

use crate::assert_has;
use crate::common::{DEMO, Listening, Machine, Process, eventually, http_get};
use serde_json::json;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};

const WHOLE_LIFE: [&str; 4] =
    ["GET /gameserver", "POST /ready {}", "POST /health {}", "POST /shutdown {}"];

/// Stands in for the Agones sidecar, and notes each call as `METHOD /path BODY`.
fn start_sidecar(listener: TcpListener) -> Arc<Mutex<Vec<String>>> {
    let calls = Arc::<Mutex<Vec<String>>>::default();
    let noted = calls.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let lines = reader.by_ref().lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = String::new();
            reader
                .take(length.map_or(0, |n| n.parse().unwrap()))
                .read_to_string(&mut body)
                .unwrap();
            let call = head[0].replace("HTTP/1.1", &body).trim().to_owned();
            noted.lock().unwrap().push(call);
            let calls = noted.lock().unwrap().clone();
            let last = calls.iter().rfind(|it| it.contains("ready") || it.contains("allocate"));
            let state =
                if last.is_some_and(|it| it.contains("allocate")) { "Allocated" } else { "Ready" };
            let ports = [json!({ "name": "default", "port": 7654 })];
            let answer =
                json!({ "status": { "state": state, "address": "127.0.0.9", "ports": ports } })
                    .to_string();
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{answer}",
                answer.len()
            );
        }
    });
    calls
}

/// Waits until the calls that change the server's state are these.
#[track_caller]
fn changes_become(calls: &Mutex<Vec<String>>, expected: &str) {
    eventually(expected, || {
        let calls = calls.lock().unwrap();
        let posts =
            calls.iter().filter_map(|call| call.strip_prefix("POST /")?.strip_suffix(" {}"));
        posts.filter(|path| *path != "health").eq(expected.split(' ')).then_some(())
    });
}

#[test]
fn a_server_allocates_itself_for_players_and_ends_only_its_own_allocation() {
    let (machine, listener) = (Machine::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut command = machine.command(DEMO, "serve --bind 127.0.0.1 --port 0 --bots 2");
    command.env("AGONES_SDK_HTTP_PORT", listener.local_addr().unwrap().port().to_string());
    let calls = start_sidecar(listener);
    let mut server = Listening::from(Process::start(command));
    changes_become(&calls, "ready");
    let (mut ann, _) = machine.player(&server, "Ann");
    changes_become(&calls, "ready allocate");
    ann.stops_cleanly();
    changes_become(&calls, "ready allocate ready");

    calls.lock().unwrap().push("a matchmaker allocates it".into());
    let await_one_more = |call: &str| {
        let count = || calls.lock().unwrap().iter().filter(|it| it.contains(call)).count();
        let before = count();
        eventually(call, || (count() > before + 1).then_some(()));
    };
    let (mut ann, _) = machine.player(&server, "Ann");
    await_one_more("gameserver");
    ann.stops_cleanly();
    await_one_more("health");
    server.process.stops_cleanly();
    changes_become(&calls, "ready allocate ready shutdown");
}

#[test]
fn a_server_reports_to_a_late_sidecar_and_closes_everything_on_sigterm() {
    let machine = Machine::new();
    let hub = machine.hub("");
    let listed = || http_get(hub.address, "/servers.json").1;
    let sidecar = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let flags = format!("--bind 127.0.0.1 --port 0 --hub {} --record match.replay", hub.address);
    let mut command = machine.command(DEMO, &format!("serve {flags}"));
    command.env("AGONES_SDK_HTTP_PORT", sidecar.port().to_string());
    let mut server = Listening::from(Process::start(command));
    server.process.logged("Agones does not answer");
    let (mut ann, _) = machine.player(&server, "Ann");

    let calls = start_sidecar(TcpListener::bind(sidecar).unwrap());
    eventually("health reports", || (calls.lock().unwrap().len() >= 4).then_some(()));
    eventually("the advertised address", || listed().contains("127.0.0.9:7654").then_some(()));
    assert!(calls.lock().unwrap().starts_with(&WHOLE_LIFE.map(String::from)[..3]));
    changes_become(&calls, "ready allocate");
    server.process.stops_cleanly();

    assert_has(&ann.exits_with(1).log(), "the server stopped");
    changes_become(&calls, "ready allocate shutdown");
    eventually("the listing to go", || (!listed().contains(&server.key)).then_some(()));
    let verdict = machine.demo("replay verify match.replay").exits_with(0).output();
    assert!(verdict.contains("Ann") && !verdict.contains("cut short"), "{verdict}");
}

#[test]
fn a_server_that_stops_ticking_stops_reporting_health() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let agones = fragwire::io::Agones::start(listener.local_addr().unwrap().port()).unwrap();
    let calls = start_sidecar(listener);
    agones.tick();
    eventually("one report", || (calls.lock().unwrap().len() >= 3).then_some(()));
    std::thread::sleep(std::time::Duration::from_millis(2500));
    agones.shut_down();
    assert_eq!(*calls.lock().unwrap(), WHOLE_LIFE);
}

fn metrics_with_a_player(machine: &Machine, flags: &str) -> String {
    let server = machine.serve(&format!("--metrics 127.0.0.1:0 {flags}"));
    let address = server.process.printed_after("metrics on ").parse().unwrap();
    let _ann = machine.player(&server, "Ann");
    eventually("health", || (http_get(address, "/health").0 == 200).then_some(()));
    assert_eq!(http_get(address, "/other").0, 404);
    eventually("a player in the metrics", || {
        Some(http_get(address, "/metrics").1).filter(|page| page.contains("\nfragwire_players 1\n"))
    })
}

#[test]
fn metrics_cover_ticks_traffic_loss_and_rejections() {
    let page = metrics_with_a_player(&Machine::new(), "");
    assert!(page.lines().all(|line| line.starts_with('#') || line.starts_with("fragwire_")));
    for name in ["tick_seconds_count", "sent_bytes_total", "loss_ratio", "rejected_total{cause="] {
        assert_has(&page, name);
    }
}

#[test]
#[ignore = "needs promtool, from Debian's prometheus"]
fn promtool_accepts_the_servers_and_the_hubs_metrics() {
    let machine = Machine::new();
    let hub = machine.hub("");
    let server_page = metrics_with_a_player(&machine, &format!("--hub {}", hub.address));
    for page in [server_page, http_get(hub.address, "/metrics").1] {
        let mut command = Command::new("promtool");
        command.args(["check", "metrics"]);
        let mut promtool = Process::start(command);
        promtool.type_line(page.trim_end());
        promtool.close_input();
        promtool.exits_with(0);
    }
}
