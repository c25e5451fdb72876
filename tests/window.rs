//! The demo's window, on an X server of the test's own, played with real key presses.

#![cfg(target_os = "linux")]

mod common;

use common::namespaces::Namespace;
use common::{DEMO, Listening, Machine, Process, eventually};
use fragwire::discovery::{Browser, BrowserEvent};
use fragwire::io::{Socket, os_rng};
use std::net::{SocketAddr, UdpSocket};
use std::process::Command;
use std::time::Duration;

/// Two spawns that face each other, so that holding the trigger is enough.
const DUEL: &str = "fragwire-map 1\nroom -3 0 -6 3 4 6 #b9a888 #8d94a1\n\
                    spawn 0 0 4 0\nspawn 0 0 -4 180\n";

struct Display {
    name: String,
    server: Process,
    machine: Machine,
}

impl Display {
    fn new() -> Self {
        let mut command = Command::new("Xvfb");
        // A reset, whenever xdotool leaves as the last client, would turn the demo away.
        command.args("-displayfd 1 -noreset -nolisten tcp -screen 0 320x240x24".split(' '));
        let (server, machine) = (Process::start(command), Machine::new());
        std::fs::create_dir(machine.path("data")).unwrap();
        let cheap = "# fragwire-settings 1\nframe-limit = 20\nsmooth-edges = false\n";
        machine.write("data/settings.toml", cheap);
        Self { name: format!(":{}", server.printed_after("")), server, machine }
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command =
            self.machine.command(DEMO, &format!("{arguments} --window 320x240 --mute"));
        command.env("DISPLAY", &self.name);
        command
    }

    fn open(&self, arguments: &str) -> Process {
        self.show(self.command(arguments))
    }

    fn show(&self, command: Command) -> Process {
        let mut window = Process::start(command);
        eventually("the window", || {
            assert!(window.is_running(), "{}", window.log());
            self.try_input("search --name Fragwire windowfocus").then_some(())
        });
        window
    }

    fn try_input(&self, actions: &str) -> bool {
        let mut xdotool = Command::new("xdotool");
        xdotool
            .args(actions.split(' '))
            .env("DISPLAY", &self.name)
            .output()
            .unwrap()
            .status
            .success()
    }

    fn input(&self, actions: &str) {
        assert!(self.try_input(actions), "xdotool {actions}");
    }
}

impl Drop for Display {
    /// A killed X server would leave its socket behind.
    fn drop(&mut self) {
        self.server.signal("TERM");
        eventually("the X server to end", || (!self.server.is_running()).then_some(()));
    }
}

fn frags(server: SocketAddr, name: &str) -> Option<i32> {
    let (mut socket, mut browser) = (Socket::client().unwrap(), Browser::new(os_rng()));
    browser.query(server);
    while browser.is_busy() {
        socket.wait(&mut browser, Duration::from_millis(50)).unwrap();
    }
    let BrowserEvent::Queried { result, .. } = browser.poll_event()? else { return None };
    result.ok()?.players.iter().find(|player| player.name == name).map(|player| player.score)
}

#[test]
fn with_no_display_the_error_says_so_and_names_what_works() {
    for arguments in ["", "host --bind 127.0.0.1 --port 0"] {
        let machine = Machine::new();
        let mut command = machine.command(DEMO, arguments);
        command.env_remove("DISPLAY");
        let log = Process::start(command).exits_with(1).log();
        assert!(log.contains("cannot open a window") && log.contains("`serve`"), "{log}");
        assert!(!log.contains("panicked"), "{log}");
    }
}

#[test]
fn a_private_host_prints_its_code() {
    let (machine, silent_hub) = (Machine::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let hub = silent_hub.local_addr().unwrap();
    let arguments = format!("host --bind 127.0.0.1 --port 0 --private --hub {hub}");
    let mut command = machine.command(DEMO, &arguments);
    command.env_remove("DISPLAY");
    assert_eq!(Process::start(command).printed_after("code ").len(), "XXXX-XXXX".len());
}

#[test]
#[ignore = "needs xvfb, xdotool and Mesa"]
fn a_server_outlives_its_hosts_session_and_stop_is_no_failure() {
    let display = Display::new();
    let flags = "--bind 127.0.0.1 --port 0 --player-name Ada --rcon-password sesame";
    let mut host = Listening::from(display.open(&format!("host {flags} --report report.json")));
    let rcon = |command: &str| {
        let arguments = format!("rcon {} --password sesame {command}", host.address);
        display.machine.demo(&arguments).exits_with(0).output()
    };
    host.process.logged("playing");
    rcon("kick Ada");
    host.process.logged("Disconnected: kicked");
    assert!(rcon("status").contains("0/32"));
    display.input("key Escape Return");
    host.process.logged_nth(1, "playing");
    rcon("stop");
    host.process.exits_with(0);
    assert!(display.machine.json("report.json")["ticks"].as_u64() > Some(0));
}

#[test]
#[ignore = "needs xvfb, xdotool and Mesa"]
fn with_no_opengl_the_error_says_so() {
    let display = Display::new();
    let mut command = display.command("--seconds 1");
    command.env("LIBGL_DRIVERS_PATH", "/none").env("GALLIUM_DRIVER", "none");
    command.env("__GLX_VENDOR_LIBRARY_NAME", "none").env("__EGL_VENDOR_LIBRARY_FILENAMES", "/none");
    let log = Process::start(command).exits_with(1).log();
    assert!(log.contains("OpenGL could not be started") && !log.contains("panicked"), "{log}");
}

#[test]
#[ignore = "needs xvfb, xdotool and Mesa"]
fn a_host_and_a_guest_shoot_each_other_and_the_recording_plays() {
    let (first, second) = (Display::new(), Display::new());
    first.machine.write("duel.map", DUEL);
    let mut host = Listening::from(first.open(
        "host --bind 127.0.0.1 --port 0 --map duel.map --player-name Ada --record duel.replay --report report.json",
    ));
    let mut guest = second.open(&format!("join {} --name Bob", host.address));
    guest.logged("playing");
    let has_scored = |name| (frags(host.address, name)? > 0).then_some(());
    // A click on the first button of the team choice joins the fight.
    second.input("mousemove 110 199");
    eventually("Bob to frag Ada", || {
        second.input("mousedown 1 sleep 1 mouseup 1 sleep 0.3");
        has_scored("Bob")
    });
    first.input("mousedown 1");
    eventually("Ada to frag Bob", || has_scored("Ada"));

    second.input("key t sleep 1 key g g Return");
    assert!(host.process.logged("chat").contains(r#"text="gg""#));
    guest.signal("INT");
    guest.exits_with(0);
    host.process.logged("left the game");
    host.process.signal("TERM");
    host.process.exits_with(0);
    assert_eq!(first.machine.json("report.json")["clients"][0]["decode_failures"], 0);

    let mut replay = first.open("replay watch duel.replay");
    eventually("Escape to close the replay", || {
        first.input("key Right Up n c f space Left Escape sleep 0.5");
        (!replay.is_running()).then_some(())
    });
    replay.exits_with(0);
}

#[test]
#[ignore = "needs xvfb, xdotool and Mesa"]
fn a_favourite_with_a_new_key_is_joined_only_once_the_player_trusts_it() {
    let (display, elsewhere) = (Display::new(), Machine::new());
    let server = elsewhere.serve("");
    let (address, old_key) = (server.address, "ab".repeat(32));
    let saved =
        format!("# fragwire-favourites 1\n[[server]]\naddress = '{address}'\nkey = '{old_key}'\n");
    display.machine.write("data/favourites.toml", saved);

    let mut refused = display.open(&format!("join {address}"));
    refused.logged("wrong server key");
    refused.signal("TERM");
    refused.exits_with(1);
    assert!(!server.process.log().contains("joined"));

    let mut trusting = display.open(&format!("join {address}"));
    trusting.logged("wrong server key");
    display.input("key Right Return");
    trusting.logged("playing");
    trusting.signal("TERM");
    trusting.exits_with(0);
    let saved = std::fs::read_to_string(display.machine.path("data/favourites.toml")).unwrap();
    assert!(saved.contains(&server.key) && !saved.contains(&old_key), "{saved}");
}

#[test]
#[ignore = "needs root, xvfb, xdotool and Mesa"]
fn a_row_of_the_hubs_list_is_joined_and_kept_and_the_favourite_falls_back_on_the_hub() {
    let (display, network) = (Display::new(), Namespace::new());
    let _hub = network.hub("");
    // Nothing listens at the listed address, so only the hub knows the way.
    let server = network.serve("--name Friday --hub 127.0.0.1 --advertise 127.0.0.1:27831");
    server.process.logged("listed at");
    let join_the_row_of = |tab: &str| {
        let mut command = network.command(DEMO);
        command.args("--hub 127.0.0.1 --window 320x240 --mute --data-dir".split(' '));
        command.arg(display.machine.path("data")).env("DISPLAY", &display.name);
        let window = display.show(command);
        display.input(&format!("sleep 1 key --delay 200 Down Down Return {tab}"));
        eventually("the row to be joined", || {
            display.input("key Return sleep 2");
            window.log().contains("playing").then_some(())
        });
        window
    };

    let mut window = join_the_row_of("Tab Tab");
    // The choice of team is closed, and the menu's third button pressed.
    display.input("sleep 1 key --delay 200 Escape Escape Down Down Return");
    let saved = || std::fs::read_to_string(display.machine.path("data/favourites.toml")).ok();
    let saved = eventually("the favourite", saved);
    assert!(["127.0.0.1:27831", "Friday", &server.key].iter().all(|part| saved.contains(part)));
    window.signal("TERM");
    window.exits_with(0);
    join_the_row_of("Right Tab");
}
