//! The example of a ready-made server, and its client, as real programs on loopback.

mod common;
#[expect(dead_code, reason = "only the game is used, and not its server")]
#[path = "../netcode/examples/dedicated.rs"]
mod game;

use common::{Listening, Machine, Process, eventually, example_binary, http_get};
use fragwire::runtime::{ConnectionSettings, Error, rcon};
use std::process::Command;

fn start(machine: &Machine, example: &str, arguments: &[&str]) -> Process {
    let mut command = Command::new(example_binary(example));
    command.args(arguments).current_dir(machine.path("")).env_remove("AGONES_SDK_HTTP_PORT");
    command.env("XDG_DATA_HOME", machine.path("home")).env("HOME", machine.path("home"));
    Process::start(command)
}

fn serve(machine: &Machine, more: &str, flags: &[&str]) -> Listening {
    let settings = "bind = '127.0.0.1'\nport = 0\ndata-dir = 'dots'\nrcon-password = 'secret'\n";
    machine.write("dots.toml", format!("{settings}{more}"));
    start(machine, "dedicated", &[&["dots.toml"], flags].concat()).into()
}

fn command(machine: &Machine, server: &Listening, line: &str) -> Result<String, Error> {
    let settings = ConnectionSettings::new(machine.path("admin"), server.address.to_string());
    rcon::<game::Dots>(settings, "secret", line, || false)
}

#[test]
fn it_is_listed_on_a_hub_bans_through_rcon_and_serves_tick_time_and_bytes() {
    let machine = Machine::new();
    let hub = machine.hub("");
    let more = format!("name = 'Dots'\nhub = '{}'\nmetrics = '127.0.0.1:0'", hub.address);
    let mut server = serve(&machine, &more, &["--max-players", "5"]);
    let listing = eventually("the listing", || {
        let page = http_get(hub.address, "/servers.json").1;
        serde_json::from_str::<serde_json::Value>(&page).unwrap()["servers"].get(0).cloned()
    });
    assert_eq!(
        [&listing["game"], &listing["name"], &listing["key"]],
        ["dots", "Dots", &server.key]
    );
    assert_eq!(listing["max_players"], 5);

    let by_id = [listing["id"].as_str().unwrap(), &hub.address.to_string()];
    let mut player = start(&machine, "dedicated_client", &by_id);
    let key = player.printed_after("joined as ");
    assert!(command(&machine, &server, "status").unwrap().contains(&key));
    assert_eq!(command(&machine, &server, "dots").unwrap(), "1");
    assert!(command(&machine, &server, "ban 1 7d no walking").unwrap().contains(&key));
    assert!(player.exits_with(1).log().contains("no walking"));
    let mut again = start(&machine, "dedicated_client", &[&server.address.to_string()]);
    assert!(again.exits_with(1).log().contains("no walking") && again.output().is_empty());

    let metrics = server.process.printed_after("metrics on ").parse().unwrap();
    for name in
        ["tick_seconds_sum", "sent_bytes_total", "received_bytes_total", "joins_refused_total"]
    {
        eventually(name, || {
            let (page, name) = (http_get(metrics, "/metrics").1, format!("fragwire_{name} "));
            let value = page.lines().find_map(|line| line.strip_prefix(&name)).unwrap();
            (value.parse::<f64>().unwrap() > 0.0).then_some(())
        });
    }
    server.process.type_line("stop");
    server.process.exits_with(0);
    assert!(!http_get(hub.address, "/servers.json").1.contains(&server.key));
}

#[test]
#[cfg(unix)]
fn the_games_own_setting_stands_beside_the_others_and_a_signal_stops_it_cleanly() {
    let machine = Machine::new();
    let mut server =
        serve(&machine, "speed = 2\nreport = 'report.json'\nrecord = 'all.replay'", &[]);
    assert_eq!(command(&machine, &server, "set speed 7").unwrap(), "speed is now 7");
    let refusal = command(&machine, &server, "set sped 7").unwrap_err().to_string();
    assert!(refusal.contains("did you mean speed?"), "{refusal}");
    let mut player = start(&machine, "dedicated_client", &[&server.address.to_string()]);
    player.printed_after("joined as ");
    server.process.signal("TERM");
    server.process.exits_with(0);
    assert!(player.exits_with(1).log().contains("stopped"));
    assert_eq!(machine.json("report.json")["players_peak"], 1);
    let file = std::fs::File::open(machine.path("all.replay")).unwrap();
    let mut playback = fragwire::services::replays::Playback::<game::Dots, _>::open(file).unwrap();
    playback.seek(std::time::Duration::MAX).unwrap();
    assert_eq!(playback.globals(), 7.0);

    machine.write("dots.toml", "\nspeed = 99");
    let log = start(&machine, "dedicated", &["dots.toml"]).exits_with(1).log();
    assert!(log.contains("dots.toml: line 2: speed: expected a number from 0 to 50"), "{log}");
}
