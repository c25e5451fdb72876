//! One row of the table of settings, and how a game adds its own.

use super::value::nearest;
use super::{Settings, Value};
use crate::base::printable;
use std::path::Path;

/// A game's own settings, which stand beside the standard ones wherever those are given.
pub trait GameSettings: Clone + Default + Send + 'static {
    /// The game's [`Rules::VERSION`](crate::services::replays::Rules::VERSION), if it has such rules.
    /// Without it, the server's recordings can be played but not verified.
    const RULES_VERSION: Option<u32> = None;

    /// The rows. One with a standard name replaces that row, as to give it another default.
    fn table() -> Vec<Setting<Self>>;
}

impl GameSettings for () {
    fn table() -> Vec<Setting<Self>> {
        Vec::new()
    }
}

/// How a setting's value is written. The text names it in `--help`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// One value.
    One(&'static str),
    /// An array, a repeated flag, or in the environment values between commas.
    List(&'static str),
    /// A flag that needs no value.
    Switch,
    /// One value, which is never shown or logged.
    Secret(&'static str),
}

type Setter<S> = fn(&mut Settings<S>, Value<'_>) -> Result<(), String>;

/// One setting: a key of the file, a variable `FRAGWIRE_NAME`, and a flag.
#[derive(Clone)]
pub struct Setting<S> {
    pub(in crate::runtime) name: &'static str,
    pub(in crate::runtime) form: Form,
    pub(in crate::runtime) reads_files: bool,
    pub(in crate::runtime) is_reloaded: bool,
    pub(super) help: &'static str,
    pub(super) default: Option<&'static str>,
    is_live: bool,
    set: Setter<S>,
}

impl<S> Setting<S> {
    /// A setting whose value `set` checks and stores.
    pub fn new(name: &'static str, form: Form, help: &'static str, set: Setter<S>) -> Self {
        let (default, reads_files, is_reloaded, is_live) = Default::default();
        Self { name, form, reads_files, is_reloaded, help, default, is_live, set }
    }

    /// Gives it a value that holds until another is given, and that `--help` shows.
    pub fn default(self, value: &'static str) -> Self {
        Self { default: Some(value), ..self }
    }

    /// Lets `set` and `reload` change it on a running server. A reload first gives it its default,
    /// or if it has none, empty text or an empty list.
    pub fn live(self) -> Self {
        Self { is_live: true, is_reloaded: true, ..self }
    }

    /// Says that storing a value opens a file, so that no tick is made to wait for that.
    pub fn reads_files(self) -> Self {
        Self { reads_files: true, ..self }
    }

    /// Its name, with dashes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether `set` can change it.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// For a secret's file, which `reload` reads again though `set` cannot name it.
    pub(super) fn read_again(self) -> Self {
        Self { is_reloaded: true, ..self.reads_files() }
    }

    /// The row of this name, or an error that names the nearest one.
    pub(in crate::runtime) fn find<'a>(table: &'a [Self], name: &str) -> Result<&'a Self, String> {
        let plain = name.replace('_', "-");
        table.iter().find(|setting| setting.name == plain).ok_or_else(|| {
            let nearest = nearest(&plain, table.iter().map(Self::name));
            format!("unknown setting \"{}\"; did you mean {nearest}?", printable(name, 80))
        })
    }

    /// Stores values, whose paths are relative to `folder`. With `None`, they may name no file.
    pub(in crate::runtime) fn apply(
        &self,
        settings: &mut Settings<S>,
        values: &[String],
        folder: Option<&Path>,
    ) -> Result<(), String> {
        let stored = match (self.form, values) {
            (Form::List(_), _) | (_, [_]) => (self.set)(settings, Value::new(values, folder)),
            _ => Err("expected one value".into()),
        };
        stored.map_err(|problem| format!("{}: {problem}", self.name))
    }

    pub(super) fn variable(&self) -> String {
        format!("FRAGWIRE_{}", self.name.to_uppercase().replace('-', "_"))
    }
}
