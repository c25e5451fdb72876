//! Takes commands from the console, from administrators in the game and from `rcon`, and runs them
//! one at a time.

mod bans;
mod players;
mod settings;

use super::DedicatedServer;
use super::io_worker::IoEvent;
use crate::base::Time;
use crate::io::now;
use crate::runtime::GameSettings;
use crate::runtime::handle::ConsoleLine;
use crate::runtime::log::AUDIT;
use crate::services::admin::{Answer, Arguments, Call, Caller, Commands, Request};
use crate::services::bans::Action;
use crate::sync::Game;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

/// How long a command that waits for the disk or the game holds up those behind it.
const PATIENCE: Duration = Duration::from_secs(5);

enum Asker {
    Console(Sender<Answer>),
    Client(Request),
}

pub(super) struct CommandQueue<C> {
    table: Commands<C>,
    console: Receiver<ConsoleLine>,
    /// Who waits for an answer, and until when.
    waiting: Option<(Asker, Time)>,
    /// The name, caller and arguments of a command that the game has yet to answer.
    for_game: Option<(&'static str, Caller, Arguments)>,
}

impl<C> CommandQueue<C> {
    pub fn new(table: Commands<C>, console: Receiver<ConsoleLine>) -> Self {
        Self { table, console, waiting: None, for_game: None }
    }
}

impl<G: Game, S: GameSettings> DedicatedServer<G, S> {
    #[rustfmt::skip]
    pub(super) fn standard_commands() -> Commands<Self> {
        const RULE: &str = "PLAYER|KEY|IP|RANGE [TIME] [REASON]";
        let mut table = Commands::<Self>::new();
        table
            .add("status", "", "Lists the players", |it, _| Ok(it.status([], |_| [0; 0])))
            .add("kick", "PLAYER [REASON]", "Disconnects a player, by id or name", Self::kick)
            .add("ban", RULE, "Keeps out; TIME is like 30m, 12h or 7d",
                |it, call| it.add_rule(call, Action::Deny))
            .add("allow", RULE, "Lets in, despite a wider ban",
                |it, call| it.add_rule(call, Action::Allow))
            .add("unban", "KEY|IP|RANGE", "Removes the rules that list it", Self::remove_rules)
            .add("bans", "", "Lists the allow and deny rules", |it, _| it.list_rules())
            .add("set", "NAME VALUE", "Changes a setting until a reload or restart", Self::set)
            .add("reload", "", "Reads the settings and the filters again", |it, _| it.reload())
            .add("drain", "", "Lets nobody in, and stops when the last player leaves", |it, _| {
                it.drain();
                Ok("stopping when the last player leaves".into())
            })
            .add("stop", "", "Stops the server", |it, _| {
                it.stop();
                Ok("stopping".into())
            })
            .keep_secret("set");
        table
    }

    /// Adds a command of the game's own, or replaces a standard one. `usage` names its arguments,
    /// as in `PLAYER [REASON]`. The game runs it in [`answer_command`](Self::answer_command).
    pub fn add_command(&mut self, name: &'static str, usage: &str, help: &str) -> &mut Self {
        self.commands.table.add(name, usage, help, move |server, call| {
            server.commands.for_game = Some((name, call.caller, call.arguments.clone()));
            Ok(String::new())
        });
        self
    }

    /// If one of the game's commands waits, gives `run` its name and arguments. Call it each time
    /// round the loop.
    pub fn answer_command(&mut self, run: impl FnOnce(&mut Self, &str, &Call<'_>) -> Answer) {
        if let Some((name, caller, arguments)) = self.commands.for_game.take() {
            let answer = run(self, name, &Call { caller, arguments: &arguments });
            self.reply(answer);
        }
    }

    /// One in each update, so that the game has acted on a command before the next one runs.
    pub(super) fn run_next_command(&mut self) {
        self.admin.update(&mut self.host);
        if self.commands.waiting.is_none()
            && let Some((caller, line, asker)) = self.next_command()
        {
            self.commands.waiting = Some((asker, now() + PATIENCE));
            let (table, was_busy) =
                (std::mem::take(&mut self.commands.table), self.io_worker.is_busy);
            let answer = table.run(self, &caller, &line);
            self.commands.table = table;
            if self.commands.for_game.is_none() && self.io_worker.is_busy == was_busy {
                self.reply(answer);
            }
        }
        self.finish_jobs();
    }

    fn next_command(&mut self) -> Option<(Caller, String, Asker)> {
        if let Ok((line, answer)) = self.commands.console.try_recv() {
            return Some((Caller::Console, line, Asker::Console(answer)));
        }
        let request = self.admin.poll_request()?;
        Some((request.caller, request.line.clone(), Asker::Client(request)))
    }

    fn finish_jobs(&mut self) {
        while let Some(event) = self.io_worker.poll() {
            match event {
                IoEvent::Filters(filters) => self.admission.set_filters(&mut self.host, filters),
                IoEvent::Done(complete) => match complete(self) {
                    answer
                        if self.commands.waiting.is_some() && self.commands.for_game.is_none() =>
                    {
                        self.reply(answer);
                    }
                    Ok(answer) => tracing::info!(target: AUDIT, "done late: {answer}"),
                    Err(problem) => tracing::warn!(target: AUDIT, "failed late: {problem}"),
                },
            }
        }
        if self.commands.waiting.as_ref().is_some_and(|(_, deadline)| now() >= *deadline) {
            let problem = match self.commands.for_game.take() {
                Some(_) => "the game has added this command, but does not call `answer_command`",
                None => {
                    "the disk, or a lock on the file, holds this up; the log will say how it ends"
                }
            };
            self.reply(Err(problem.into()));
        }
    }

    fn reply(&mut self, answer: Answer) {
        match self.commands.waiting.take() {
            Some((Asker::Console(console), _)) => drop(console.send(answer)),
            Some((Asker::Client(request), _)) => {
                self.admin.answer(&mut self.host, &request, &answer)
            }
            None => {}
        }
    }
}
