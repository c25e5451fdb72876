//! Named commands: their table, their arguments and their callers.

use super::Arguments;
use crate::base::{PeerAddr, PublicKey};
use std::collections::BTreeMap;
use std::fmt;

/// The longest command line.
pub const MAX_LINE_BYTES: usize = 1024;

/// What a command prints, or why it failed.
pub type Answer = Result<String, String>;

/// Who gave a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caller {
    /// Someone at the server itself.
    Console,
    /// A client whose key is listed.
    #[non_exhaustive]
    Administrator {
        /// Its key.
        key: PublicKey,
        /// Its address.
        address: PeerAddr,
    },
    /// A client that has proven the password.
    #[non_exhaustive]
    Remote {
        /// Its key.
        key: PublicKey,
        /// Its address.
        address: PeerAddr,
    },
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Console => f.write_str("console"),
            Self::Administrator { key, address } => write!(f, "administrator {key} at {address}"),
            Self::Remote { key, address } => write!(f, "rcon {key} at {address}"),
        }
    }
}

/// One use of a command.
#[derive(Debug)]
#[non_exhaustive]
pub struct Call<'a> {
    /// Who gave it.
    pub caller: Caller,
    pub(crate) arguments: &'a Arguments,
}

impl<'a> Call<'a> {
    /// The first argument, or an error that says that `what` is missing.
    pub fn required(&self, what: &str) -> Result<&'a str, String> {
        self.word(0).ok_or(format!("{what} is missing; `help` shows how"))
    }

    /// An argument, counted from 0. Double quotes keep spaces inside one, and `""` in them is a quote.
    pub fn word(&self, index: usize) -> Option<&'a str> {
        self.arguments.word(index.saturating_add(1))
    }

    /// The line as it was typed, from an argument to the end: for a reason or a chat line.
    pub fn rest(&self, index: usize) -> &'a str {
        self.arguments.rest(index.saturating_add(1))
    }
}

type Handler<Context> = Box<dyn Fn(&mut Context, &Call<'_>) -> Answer + Send + Sync>;

struct Command<Context> {
    usage: String,
    help: String,
    is_secret: bool,
    handler: Handler<Context>,
}

/// Named commands that act on a `Context` of the game's choosing. `help` is built in.
pub struct Commands<Context> {
    commands: BTreeMap<String, Command<Context>>,
}

impl<Context> Default for Commands<Context> {
    fn default() -> Self {
        Self::new()
    }
}

impl<Context> Commands<Context> {
    /// Only `help`.
    pub fn new() -> Self {
        Self { commands: BTreeMap::new() }
    }

    /// Adds or replaces a command. `usage` names its arguments, as in `PLAYER [REASON]`.
    pub fn add(
        &mut self,
        name: &str,
        usage: &str,
        help: &str,
        handler: impl Fn(&mut Context, &Call<'_>) -> Answer + Send + Sync + 'static,
    ) -> &mut Self {
        let (usage, help) = (format!("{name} {usage}").trim_end().into(), help.into());
        let command = Command { usage, help, is_secret: false, handler: Box::new(handler) };
        self.commands.insert(name.to_lowercase(), command);
        self
    }

    /// Keeps a command's arguments out of the log, because they may hold a secret.
    pub fn keep_secret(&mut self, name: &str) -> &mut Self {
        if let Some(command) = self.commands.get_mut(&name.to_lowercase()) {
            command.is_secret = true;
        }
        self
    }

    /// Runs one line, and logs it with its caller. Letter case in the name does not matter.
    pub fn run(&self, context: &mut Context, caller: &Caller, line: &str) -> Answer {
        if line.len() > MAX_LINE_BYTES {
            return Err(format!("a command is at most {MAX_LINE_BYTES} bytes"));
        }
        let arguments = &Arguments::parse(line);
        let name = arguments.word(0).unwrap_or("help").to_lowercase();
        let command = self.commands.get(&name);
        // An unknown name may be a secret command, mistyped.
        let is_secret = command.is_none_or(|command| command.is_secret);
        let logged = if is_secret { &name } else { arguments.rest(0) };
        tracing::info!(%caller, command = %logged, "admin command");
        match command {
            Some(command) => (command.handler)(context, &Call { caller: *caller, arguments }),
            None if name == "help" => Ok(self.help()),
            None => Err(format!("there is no command `{name}`: `help` lists them")),
        }
    }

    fn help(&self) -> String {
        let rows = self.commands.values().map(|command| (&command.usage[..], &command.help[..]));
        let rows = rows.chain([("help", "Lists the commands")]);
        let width = rows.clone().map(|(usage, _)| usage.len()).max().unwrap_or(0);
        rows.map(|(usage, help)| format!("{usage:width$}  {help}")).collect::<Vec<_>>().join("\n")
    }
}

impl<Context> fmt::Debug for Commands<Context> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.commands.keys()).finish()
    }
}
