//! Help, exit codes and settings of the real programs.

use crate::common::{DEMO, Machine, Process};
use crate::{assert_has, count};
use fragwire_demo::hosting::ServerSettings;

#[test]
fn every_command_has_help_with_an_example_and_a_version() {
    let machine = Machine::new();
    let commands =
        ["", "host", "join", "serve", "bots", "list", "rcon", "replay verify", "replay watch"];
    for command in commands {
        assert_has(&machine.demo(&format!("{command} --help")).exits_with(0).output(), "Example");
        let version = machine.demo(&format!("{command} --version")).exits_with(0).output();
        assert_has(&version, env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn the_manual_lists_every_setting_and_which_are_live() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/hosting.md"));
    let manual = manual.unwrap();
    for setting in ServerSettings::table() {
        let mut rows = manual.lines().map(|line| line.split('|').collect::<Vec<_>>());
        let name = format!("`{}`", setting.name());
        let row = rows.find(|cells| cells.len() == 6 && cells[1].contains(&name)).expect(&name);
        // A secret's file shares a row with the secret, and only `reload` reads it.
        assert_eq!(row[3].trim() == "yes", setting.is_live() || name.ends_with("-file`"), "{name}");
    }
}

#[test]
fn wrong_usage_exits_with_2_and_names_the_flag() {
    for (arguments, flag) in [
        ("serve --max-players 257", "--max-players"),
        ("serve --slot 32", "--slot"),
        ("serve --seconds NaN", "--seconds"),
        ("bots localhost --count 0", "--count"),
        ("bots localhost --server-key 12", "--server-key"),
        ("rcon localhost --password x", "COMMAND"),
    ] {
        assert_has(&Machine::new().demo(arguments).exits_with(2).log(), flag);
    }
}

#[test]
fn a_failure_exits_with_1_and_names_its_cause() {
    let machine = Machine::new();
    let running = machine.serve("");
    let taken = running.address.port();
    machine.write("broken.txt", "# fragwire-filters 1\ndeny 10.0.0.256\n");
    for (arguments, cause) in [
        (&*format!("--port {taken}"), &*format!("127.0.0.1:{taken}")),
        ("--port 0 --map arnea", "did you mean arena?"),
        ("--port 0 --config absent.toml", "absent.toml"),
        ("--port 0 --filters broken.txt", "line 2"),
        ("--port 0 --report broken.txt/report.json", "a folder for the report"),
        ("--port 0 --reserved-seats 9 --max-players 8", "do not fit"),
    ] {
        let mut server = machine.demo(&format!("serve --bind 127.0.0.1 {arguments}"));
        assert_has(&server.exits_with(1).log(), cause);
        assert_eq!(server.output(), "");
    }
    assert_has(&machine.demo("bots 1.2.3").exits_with(1).log(), "1.2.3");
    assert_has(&machine.demo("replay verify absent.replay").exits_with(1).log(), "absent.replay");
}

#[test]
fn the_example_settings_run_for_the_seconds_given_and_keep_the_servers_key() {
    let machine = Machine::new();
    machine.write("server.toml", include_str!("../../docs/deploy/server.toml"));
    let keys = [(); 2].map(|()| {
        let flags = "--config server.toml --metrics 127.0.0.1:0 --seconds 1 --report new/out.json";
        let mut server = machine.serve(flags);
        server.process.exits_with(0);
        server.key
    });
    assert_eq!(keys[0], keys[1]);
    let report = machine.json("new/out.json");
    assert!((1..=66).contains(&count(&report["ticks"])), "{report}");
    assert_eq!(report["scores"].as_array().unwrap().len(), 2);
}

#[test]
fn a_players_text_cannot_forge_a_log_line() {
    let machine = Machine::new();
    let mut server = machine.serve("--log-json");
    let mut command = machine.command(DEMO, &format!("bots {}", server.address));
    command.args(["--name", "a\"}\n\x1b[2J", "--say", "hi\n{\"level\":\"ERROR\"}"]);
    let _bot = Process::start(command);
    server.process.logged("\"chat\"");
    server.process.stops_cleanly();
    for line in server.process.log().lines() {
        let entry: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(entry["level"] != "ERROR" && !line.contains('\x1b'), "{line}");
    }
}
