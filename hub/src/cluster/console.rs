//! The commands of a cluster's console.

use super::Supervisor;
use super::process::labelled;
use fragwire::runtime::internals::print;
use fragwire::services::admin::Arguments;
use std::ops::Range;

const HELP: &str = "\
status          Lists the servers
SERVER COMMAND  Gives a server a command, as in `2 kick Ann`; SERVER is a number, a name or `all`
SERVER help     Lists a server's commands
SERVER start    Starts a server again after `stop` or `drain`
stop            Stops the cluster";

impl Supervisor {
    pub(super) fn run_command(&mut self, line: &str) {
        let arguments = Arguments::parse(line);
        let first = arguments.word(0).unwrap_or_default().to_lowercase();
        match (&*first, arguments.rest(1)) {
            ("status", "") => print(self.table()),
            ("stop", "") => self.is_stopping = true,
            ("help", "") => print(HELP),
            (_, "") => print(format_args!(
                "error: say which server and which command, as in `all {first}`; see `help`"
            )),
            (whom, command) => match self.find(whom) {
                Ok(places) => {
                    for server in &mut self.servers[places] {
                        if let Err(problem) = server.run_command(command) {
                            print(labelled(server.name(), &format!("error: {problem}")));
                        }
                    }
                }
                Err(problem) => print(format_args!("error: {problem}")),
            },
        }
    }

    /// `#2` is always a number.
    fn find(&self, typed: &str) -> Result<Range<usize>, String> {
        let all = 0..self.servers.len();
        let number = typed.trim_start_matches('#').parse::<usize>().ok();
        let numbered = number.and_then(|it| it.checked_sub(1)).filter(|place| all.contains(place));
        let named = self.servers.iter().position(|server| server.name().to_lowercase() == typed);
        match (numbered, named) {
            _ if typed == "all" => Ok(all),
            (Some(place), Some(other)) if place != other && !typed.starts_with('#') => {
                Err(format!(
                    "{typed} is ambiguous: say #{} for the server with that number, or #{} for the one with that name",
                    place + 1,
                    other + 1
                ))
            }
            (Some(place), _) | (_, Some(place)) => Ok(place..place + 1),
            _ => Err(format!(
                "there is no server {typed}: a command starts with a number, a name or `all`; see `status`"
            )),
        }
    }
}
