//! What an operator or a player gets wrong, or types in an unusual way.

use crate::assert_has;
use crate::common::{DEMO, Listening, Machine, Process, eventually, http_get};

impl Machine {
    /// Like `demo`, with arguments that hold spaces.
    fn demo_with(&self, arguments: &str, more: &[&str]) -> Process {
        let mut command = self.command(DEMO, arguments);
        command.args(more);
        Process::start(command)
    }

    /// Returns once the server has let the bot in, with that line of its log.
    fn named(&self, server: &Listening, name: &str) -> (Process, String) {
        let earlier = server.process.log().matches(" joined ").count();
        let bot = self.demo_with(&format!("bots {} --name", server.address), &[name]);
        (bot, server.process.logged_nth(earlier, " joined "))
    }
}

#[test]
fn arguments_arrive_as_given_and_a_name_that_is_an_id_is_ambiguous() {
    let machine = Machine::new();
    let server = machine.serve("--rcon-password sesame");
    let [mut ann, mut ace, mut lee, mut one] =
        ["Ann", "Ann \"Ace\" Lee", "Ann Lee", "1"].map(|name| machine.named(&server, name).0);
    let rcon = |words: &[&str]| {
        machine.demo_with(&format!("rcon {} --password sesame", server.address), words)
    };

    rcon(&["kick", "Ann \"Ace\" Lee", "said \"no\"", "twice"]).exits_with(0);
    assert_has(&ace.exits_with(1).log(), "twice");
    server.process.logged("said \"no\" twice");
    assert_has(
        &rcon(&["kick Ann Lee"]).exits_with(1).log(),
        "for Ann Lee, quote the name or say #3",
    );
    rcon(&["set", "join-code", "\"\""]).exits_with(0);
    machine.bots(&server, "--seconds 1").exits_with(0);
    assert_has(&rcon(&["ban", "10.0.0.1", "for", "7d", "spam"]).exits_with(0).output(), "Z spam");
    rcon(&["KICK", "Ann Lee"]).exits_with(0);
    lee.exits_with(1);
    assert_has(
        &rcon(&["kick", "1"]).exits_with(1).log(),
        "1 is ambiguous: say #1 for the player with that id, or #4",
    );
    rcon(&["kick #4"]).exits_with(0);
    one.exits_with(1);
    assert!(ann.is_running());
    assert_has(&machine.rcon(&server, "status"), "1/32 seats");
}

#[test]
fn names_are_distinct_to_the_eye_and_nobody_is_the_server() {
    let machine = Machine::new();
    let server = machine.serve("");
    let players = ["Ann", "Ann", "A\u{200B}nn", "Server"].map(|name| machine.named(&server, name));
    for ((_, line), name) in players.iter().zip(["Ann", "Ann (2)", "Ann (3)", "player"]) {
        assert_has(line, &format!("name=\"{name}\""));
    }
}

#[test]
fn a_missing_filter_file_is_a_warning_or_on_request_an_error() {
    let machine = Machine::new();
    let server = machine.serve("--filters bnas.txt");
    assert_has(&server.process.logged("nobody is banned"), "bnas.txt");
    let mut strict =
        machine.demo("serve --bind 127.0.0.1 --port 0 --filters bnas.txt --require-filters");
    assert_has(&strict.exits_with(1).log(), "bnas.txt: the filter file is required");

    machine.write("bans.txt", "# fragwire-filters 1\ndeny everyone");
    let [lax, strict] =
        ["", "--require-filters"].map(|flag| machine.serve(&format!("--filters bans.txt {flag}")));
    std::fs::remove_file(machine.path("bans.txt")).unwrap();
    lax.process.logged("nobody is banned");
    strict.process.logged("the old filters still hold");
    assert_has(&machine.refusal(&strict, ""), "banned");
}

#[test]
fn a_private_server_says_whether_a_join_code_guards_it() {
    let machine = Machine::new();
    let open = machine.serve("--private");
    assert_has(&open.process.printed_after("private: "), "no join code guards it");
    let guarded = machine.serve("--private --join-code frog");
    assert_has(&guarded.process.printed_after("private: "), "and a join code guards it");
    assert!(!guarded.process.output().contains("frog"));
}

#[test]
fn a_time_a_hex_name_and_a_line_break_mean_what_was_meant() {
    let machine = Machine::new();
    let rules =
        "# fragwire-filters 1\ndeny 127.0.0.1 2031-05-17 20:15 spam\ndeny 10.0.0.1 2031-05-17 8pm";
    machine.write("bans.txt", rules);
    machine.write(
        "a.toml",
        "name = 0x10\nmax-players = 0x10\nfilters = 'bans.txt'\nrcon-password = 'sesame'",
    );
    let server = machine.serve("--config a.toml");
    assert_has(&machine.rcon(&server, "status"), "0x10: arena, 0/16 seats");
    assert_has(&machine.refusal(&server, ""), "spam (until 2031-05-17T20:15:00Z)");
    server.process.logged("bans.txt: line 3: \"8pm\" is taken for the reason");

    let hub = machine.hub("");
    let flags = format!("serve --bind 127.0.0.1 --port 0 --hub {} --name", hub.address);
    let server = machine.demo_with(&flags, &["Friday\r\nnight\n"]);
    server.logged("name holds a line break");
    eventually("the name", || {
        http_get(hub.address, "/servers.json").1.contains("\"Friday night\"").then_some(())
    });
}
