//! Agones and metrics of a real server.

use crate::assert_has;
use crate::common::{DEMO, Listening, Machine, Process, eventually, http_get};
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
            let answer = match &*call {
                "GET /gameserver" => {
                    r#"{"status":{"address":"127.0.0.9","ports":[{"name":"default","port":7654}]}}"#
                }
                _ => "{}",
            };
            noted.lock().unwrap().push(call);
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{answer}",
                answer.len()
            );
        }
    });
    calls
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
    server.process.stops_cleanly();

    assert_has(&ann.exits_with(1).log(), "the server stopped");
    let mut calls = calls.lock().unwrap().clone();
    calls.dedup();
    assert_eq!(calls, WHOLE_LIFE);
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
