//! The console, rcon and bans of a real server.

use crate::assert_has;
use crate::common::{Machine, eventually};
use fragwire::io::{os_rng, unix_seconds};
use fragwire::services::tickets::{Ticket, TicketIssuer};
use fragwire_demo::hosting::{ClientSettings, Link, Phase};

#[test]
fn rcon_lists_the_players_of_a_full_server_and_a_wrong_password_fails() {
    let machine = Machine::new();
    let server = machine.serve("--max-players 2 --rcon-password sesame");
    let players = ["Ann", "Bob"].map(|name| machine.player(&server, name));
    assert_has(&machine.refusal(&server, "--name Cyd"), "full");

    let status = machine.rcon(&server, "status");
    for part in ["Ann", "Bob", &players[0].1, "2/2"] {
        assert_has(&status, part);
    }
    let mut guess = machine.demo(&format!("rcon {} --password guess stop", server.address));
    assert_has(&guess.exits_with(1).log(), "password");
    assert_has(&server.process.logged("command=status"), "127.0.0.1");
    assert!(!server.process.log().contains("sesame"));
}

#[test]
fn bans_by_key_and_by_range_hold_after_a_crash() {
    let machine = Machine::new();
    let restart = || machine.serve("--rcon-password sesame");
    let mut server = restart();
    let (mut ann, key) = machine.player(&server, "Ann");
    machine.rcon(&server, &format!("ban {key} 7d spawn camping"));
    assert_has(&ann.exits_with(1).log(), "banned: spawn camping (until");
    server.process.kill();

    let mut server = restart();
    assert_has(&machine.refusal(&server, "--name Renamed --data-dir Ann"), "banned: spawn camping");
    let _unaffected = machine.player(&server, "Bob");
    machine.rcon(&server, "ban 127.0.0.0/8 the whole street");
    server.process.kill();

    let server = restart();
    assert_has(&machine.refusal(&server, "--name Cyd"), "banned: the whole street");
    machine.rcon(&server, "unban 127.0.0.0/8");
    machine.player(&server, "Cyd");
}

#[test]
fn banning_a_player_bans_the_address_too_until_one_unban() {
    let machine = Machine::new();
    let server = machine.serve("--rcon-password sesame");
    let (mut ann, key) = machine.player(&server, "Ann");
    machine.rcon(&server, "ban Ann rude");
    ann.exits_with(1);
    assert_has(&machine.refusal(&server, "--name Disguised"), "banned: rude");
    machine.rcon(&server, &format!("unban {key}"));
    machine.player(&server, "Ann");
}

#[test]
fn play_and_other_commands_go_on_while_a_ban_waits_for_another_servers_lock() {
    let machine = Machine::new();
    let mut server = machine.serve("--rcon-password sesame");
    let lock = std::fs::File::create(machine.path("data/.filters.txt.lock")).unwrap();
    lock.lock().unwrap();
    server.process.type_line("ban 127.0.0.1 late");
    server.process.logged("command=ban");
    let (mut ann, _) = machine.player(&server, "Ann");
    server.process.printed_after("error: the disk, or a lock on the file, holds this up");
    assert_has(&machine.rcon(&server, "status"), "Ann");
    server.process.type_line("ban 192.0.2.1");
    server.process.printed_after("error: nothing changed");

    drop(lock);
    assert_has(&ann.exits_with(1).log(), "banned: late");
    server.process.logged("done late: added: deny 127.0.0.1");
    assert_eq!(machine.rcon(&server, "bans").lines().count(), 1);
}

#[test]
fn an_edit_of_the_filter_file_puts_a_player_out_and_a_mistake_in_it_lifts_nothing() {
    let machine = Machine::new();
    let server = machine.serve("");
    let (mut ann, _) = machine.player(&server, "Ann");
    let edit = |rule: &str| {
        let text = format!("# fragwire-filters 1\n{rule}\n");
        fragwire::io::write_file(&machine.path("data/filters.txt"), text.as_bytes()).unwrap();
    };
    edit("deny everyone never Members only");
    assert_has(&ann.exits_with(1).log(), "banned: Members only");
    edit("deny nobody");
    assert_has(&server.process.logged("the old filters still hold"), "line 2");
    assert_has(&machine.refusal(&server, ""), "Members only");
}

#[test]
fn with_no_settings_file_a_reload_still_reads_secrets_again_and_undoes_set() {
    let machine = Machine::new();
    machine.write("code", "swordfish");
    let server = machine.serve("--name Friday --join-code-file code --rcon-password sesame");
    machine.rcon(&server, "set name Monday");
    machine.write("code", "marlin");
    machine.rcon(&server, "reload");
    assert!(machine.rcon(&server, "status").starts_with("Friday"));
    assert_has(&machine.refusal(&server, "--join-code swordfish"), "wrong join code");
}

#[test]
fn no_command_is_left_out_of_the_log() {
    let machine = Machine::new();
    let mut server = machine.serve("");
    server.process.type_line(&("status\n".repeat(320) + "stop"));
    let log = server.process.exits_with(0).log();
    assert_eq!(log.matches("command=status").count(), 320);
}

#[test]
fn the_console_speaks_kicks_reloads_and_drains() {
    let machine = Machine::new();
    machine.write("server.toml", "name = 'Before'\nbots = 1\n");
    let mut server = machine.serve("--config server.toml");
    let (mut ann, _) = machine.player(&server, "Ann");
    let console = &mut server.process;
    console.type_line("kik Ann");
    assert_has(&console.printed_after("error: there is no command"), "kik");
    console.type_line("say Last orders");
    console.type_line("kick Ann closing time");
    assert_has(&ann.exits_with(1).log(), "kicked: closing time");
    assert_has(&machine.json("Ann.json")["clients"][0]["chat"].to_string(), "Last orders");

    machine.write("server.toml", "name = 'After'\nbots = 'many'\n");
    console.type_line("reload\nstatus");
    assert_has(&console.printed_after("error: server.toml"), "line 2");
    console.printed_after("Before");
    machine.write("server.toml", "name = 'After'\n");
    console.type_line("reload\nstatus");
    console.printed_after("After");

    let (mut bob, _) = machine.player(&server, "Bob");
    server.process.type_line("drain");
    server.process.printed_after("stopping when");
    assert_has(&machine.refusal(&server, "--name Late"), "closing");
    server.process.type_line("set time-limit 1");
    server.process.exits_with(0);
    assert_has(&bob.exits_with(1).log(), "server stopped");
}

#[test]
fn a_reserved_seat_waits_for_a_listed_key_and_an_address_has_its_limit() {
    let machine = Machine::new();
    let server = machine.serve("--max-players 2 --rcon-password sesame");
    let (mut member, key) = machine.player(&server, "Member");
    member.stops_cleanly();
    let _ann = machine.player(&server, "Ann");
    machine.rcon(&server, "set max-per-address 1");
    assert_has(&machine.refusal(&server, "--name Bob"), "your address");
    machine.rcon(&server, "set max-per-address 9");
    machine.rcon(&server, "set reserved-seats 1");
    machine.rcon(&server, &format!("set reserved-key {key}"));
    assert_has(&machine.refusal(&server, "--name Bob"), "full");
    machine.player(&server, "Member");
}

#[test]
fn secrets_come_from_the_environment_or_a_file_and_stay_out_of_the_log() {
    let machine = Machine::new();
    machine.write("code", "swordfish\n");
    let arguments = "serve --bind 127.0.0.1 --port 0 --join-code-file code";
    let mut command = machine.command(crate::common::DEMO, arguments);
    command.env("FRAGWIRE_RCON_PASSWORD", "sesame");
    let server = crate::Listening::from(crate::Process::start(command));
    machine.bots(&server, "--join-code swordfish").logged("playing");
    machine.rcon(&server, "set join-code marlin");
    assert_has(&machine.refusal(&server, "--join-code swordfish"), "wrong join code");
    server.process.logged("set join-code");
    let log = server.process.log();
    assert!(!["sesame", "swordfish", "marlin"].iter().any(|secret| log.contains(secret)), "{log}");
}

#[test]
fn expired_altered_misdirected_and_stolen_tickets_each_have_their_own_refusal() {
    let machine = Machine::new();
    let backend = TicketIssuer::generate(&mut os_rng());
    let server = machine.serve(&format!("--ticket-key {}", backend.public()));
    assert_has(&machine.refusal(&server, "--report first.json"), "needs a ticket");
    let player = machine.json("first.json")["clients"][0]["key"].as_str().unwrap().parse().unwrap();
    let (here, other, soon) =
        (server.key.parse().unwrap(), fragwire::PublicKey([9; 32]), unix_seconds() + 600);
    let ticket =
        |player, server, end| backend.sign(&Ticket::new(player, server, end, &[]).unwrap());
    let mut altered = ticket(player, here, soon);
    altered[40] ^= 1;
    for (ticket, cause) in [
        (ticket(player, here, soon - 3600), "expired"),
        (altered, "damaged"),
        (ticket(player, other, soon), "another server"),
        (ticket(other, here, soon), "another player"),
    ] {
        machine.write("ticket", ticket);
        assert_has(&machine.refusal(&server, "--ticket ticket"), cause);
    }
    machine.write("ticket", hex::encode(ticket(player, here, soon)) + "\r\n");
    machine.bots(&server, "--ticket ticket").logged("playing");
}

fn await_link<T>(link: &mut Link, mut found: impl FnMut(&mut Link) -> Option<T>) -> T {
    eventually("the link", || {
        link.update();
        found(link)
    })
}

#[test]
fn only_a_listed_key_gives_commands_in_the_game_and_an_idler_is_kicked() {
    let machine = Machine::new();
    let server = machine.serve("--rcon-password sesame");
    let settings = ClientSettings::new(machine.path("data"), server.address.to_string());
    let mut link = Link::new(settings).unwrap();
    link.run_admin("set name Mine");
    await_link(&mut link, Link::poll_admin);
    assert!(machine.rcon(&server, "status").starts_with("Fragwire"));

    machine.rcon(&server, &format!("set admin-key {}", link.report().key));
    link.run_admin("set name Mine");
    assert_eq!(await_link(&mut link, Link::poll_admin), "name is now Mine");

    link.run_admin("set idle-kick-seconds 1");
    link.run_admin("set admin-key \"\"");
    let ending =
        |link: &mut Link| Some(link.phase()).filter(|phase| matches!(phase, Phase::Ended(_)));
    assert_eq!(await_link(&mut link, ending), Phase::Ended("kicked: idle for too long".into()));
}
