//! The demo's binary, as players and operators run it, over loopback.

#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod administration;
#[cfg(target_os = "linux")]
mod cluster;
mod command_line;
mod content;
mod fleet;
mod play;
#[cfg(target_os = "linux")]
mod port_mapping;
mod recovery;
mod slips;
mod systems;

use common::{Listening, Machine, Process};

impl Machine {
    fn bots(&self, server: &Listening, arguments: &str) -> Process {
        self.demo(&format!("bots {} {arguments}", server.address))
    }

    /// A bot that the server has let in, and its key. Its data folder has its name.
    fn player(&self, server: &Listening, name: &str) -> (Process, String) {
        self.player_from(name, server, name)
    }

    fn player_from(&self, folder: &str, server: &Listening, name: &str) -> (Process, String) {
        let joined = format!("joined name=\"{name}\"");
        let earlier = server.process.log().matches(&joined).count();
        let bot =
            self.bots(server, &format!("--name {name} --data-dir {folder} --report {name}.json"));
        let line = server.process.logged_nth(earlier, &joined);
        bot.logged("playing");
        (bot, line.split_once("key=").unwrap().1[..64].to_owned())
    }

    /// Why a bot is turned away.
    #[track_caller]
    fn refusal(&self, server: &Listening, arguments: &str) -> String {
        self.bots(server, &format!("--seconds 30 {arguments}")).exits_with(1).log()
    }

    /// The answer to a command, on a server whose password is `sesame`.
    #[track_caller]
    fn rcon(&self, server: &Listening, command: &str) -> String {
        self.demo(&format!("rcon {} --password sesame {command}", server.address))
            .exits_with(0)
            .output()
    }
}

impl Process {
    #[track_caller]
    fn stops_cleanly(&mut self) {
        self.signal("TERM");
        self.exits_with(0);
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

fn count(value: &serde_json::Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}
