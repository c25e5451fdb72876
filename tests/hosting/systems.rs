//! What the machine does to a hub or a server: signals, a full disk, a crash, a moved address.

use crate::assert_has;
use crate::common::{DEMO, Listening, Machine, Process, eventually, http_get, hub_binary};
use std::path::Path;
use std::process::Command;

/// Starts a program on loopback from a shell that has first run `preamble`.
fn after(machine: &Machine, preamble: &str, program: &Path, arguments: &str) -> Listening {
    let mut command = Command::new("sh");
    let script =
        format!("{preamble}; exec \"$0\" {arguments} --data-dir data --bind 127.0.0.1 --port 0");
    command.args(["-c", &script]).arg(program).current_dir(machine.path(""));
    Process::start(command).into()
}

fn lists(hub: &Listening, server: &Listening) -> Option<()> {
    http_get(hub.address, "/servers.json").1.contains(&server.key).then_some(())
}

#[test]
fn sighup_is_a_clean_stop_unless_it_was_ignored() {
    let machine = Machine::new();
    let mut hub = after(&machine, "trap '' HUP", hub_binary(), "");
    let flags = format!("serve --hub {}", hub.address);
    let mut ignoring = after(&machine, "trap '' HUP", DEMO.as_ref(), &flags);
    [&hub, &ignoring].into_iter().for_each(|it| it.process.signal("HUP"));
    let (mut ann, _) = machine.player(&ignoring, "Ann");
    eventually("the listing", || lists(&hub, &ignoring));
    assert!(hub.process.is_running() && ignoring.process.is_running() && ann.is_running());

    // Whoever runs the tests may ignore it, and a shell cannot undo that.
    let heeding = |program: &Path, command| {
        let mut env = Command::new("env");
        let plain = machine
            .command(program, &format!("{command} --data-dir other --bind 127.0.0.1 --port 0"));
        env.args(cfg!(target_os = "linux").then_some("--default-signal=HUP"));
        env.arg(program).args(plain.get_args()).current_dir(machine.path(""));
        Listening::from(Process::start(env))
    };
    let [mut hub, mut server] = [heeding(hub_binary(), ""), heeding(DEMO.as_ref(), "serve")];
    let (mut bob, _) = machine.player(&server, "Bob");
    for program in [&mut hub, &mut server] {
        program.process.signal("HUP");
        program.process.exits_with(0);
    }
    assert_has(&bob.exits_with(1).log(), "the server stopped");
}

#[test]
fn a_hub_that_cannot_write_serves_what_its_store_holds_and_says_so() {
    let machine = Machine::new();
    let mut hub = machine.hub("");
    let old = machine.serve(&format!("--hub {}", hub.address));
    eventually("the listing", || lists(&hub, &old));
    hub.process.stops_cleanly();

    // With this limit every write to a file fails, as on a full disk.
    let full = after(&machine, "trap '' XFSZ; ulimit -f 0", hub_binary(), "");
    assert_eq!((&full.key, lists(&full, &old)), (&hub.key, Some(())));
    full.process.logged("listings are not being saved");
    full.process.logged("the hub file is left as it was");
    let new = machine.serve(&format!("--hub {}", full.address));
    eventually("a new listing", || lists(&full, &new));
    drop(full);
    assert!(lists(&machine.hub(""), &old).is_some());
}

#[test]
fn a_server_follows_its_hub_to_another_address() {
    let machine = Machine::new();
    let hub = machine.hub("--lease-seconds 1");
    let server = machine.serve("--hub data/hub.toml");
    eventually("the listing", || lists(&hub, &server));
    let old_address = hub.address;
    drop(hub);
    let _taken = std::net::UdpSocket::bind(old_address);
    let moved = machine.hub("");
    server.process.logged(&format!("Hub {}: listed", moved.address));
    assert!(lists(&moved, &server).is_some());
}

#[test]
fn what_a_crash_left_in_the_data_folder_is_removed_at_the_next_start() {
    let machine = Machine::new();
    std::fs::create_dir_all(machine.path("data/matches")).unwrap();
    let names = ["data/.leaderboard.json.4711-3.tmp", "data/matches/.match-1.json.4711-4.tmp"];
    names.into_iter().for_each(|name| machine.write(name, "{"));
    machine.serve("");
    assert!(names.into_iter().all(|name| !machine.path(name).exists()));
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_of_players_who_have_left_is_given_back() {
    let machine = Machine::new();
    let server = machine.serve("--max-players 64");
    let resident = || {
        let sizes =
            std::fs::read_to_string(format!("/proc/{}/statm", server.process.id())).unwrap();
        sizes.split(' ').nth(1).unwrap().parse::<u64>().unwrap()
    };
    // After a first large block is freed, the allocator takes such blocks from its heap.
    machine.player(&server, "Ann").0.stops_cleanly();
    server.process.logged(" left ");
    let (empty, mut crowd) = (resident(), machine.bots(&server, "--count 32"));
    server.process.logged_nth(32, " joined ");
    let (_stays, full) = (machine.player(&server, "Bob"), resident());
    crowd.stops_cleanly();
    eventually("the memory", || (resident() < empty + (full - empty) / 4).then_some(()));
}

#[test]
fn a_server_can_let_its_players_finish_on_sigterm_and_can_end_with_its_match() {
    let machine = Machine::new();
    let mut server = machine.serve("--drain-on-sigterm");
    let (mut ann, _) = machine.player(&server, "Ann");
    server.process.signal("TERM");
    server.process.logged("draining");
    assert_has(&machine.refusal(&server, ""), "closing");
    ann.stops_cleanly();
    server.process.exits_with(0);

    let mut server = machine.serve("--drain-on-sigterm");
    let (mut ann, _) = machine.player(&server, "Ann");
    server.process.signal("TERM");
    server.process.logged("draining");
    server.process.stops_cleanly();
    assert_has(&ann.exits_with(1).log(), "the server stopped");

    let mut server = machine.serve("--stop-after-match");
    let (mut ann, _) = machine.player(&server, "Ann");
    server.process.type_line("set time-limit 1");
    assert_has(&server.process.exits_with(0).log(), "match ended");
    assert_has(&ann.exits_with(1).log(), "the server stopped");
}
