//! A flag for each setting.

use super::{Form, GameSettings, Membership, Section, Setting, Settings, Sources};
use crate::runtime::Error;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use std::marker::PhantomData;
use std::path::PathBuf;

/// `--config FILE` and a flag for each setting, to flatten into a command line of `clap` 4.
///
/// A flag that the command has already is left to it.
pub struct Flags<S = ()>(Sources, PhantomData<S>);

impl<S: GameSettings> Settings<S> {
    /// These settings, changed by the flags' file, by the environment, and then by the flags.
    ///
    /// In a server that a cluster has started, they are those that the cluster gives it.
    pub fn with_flags(self, flags: Flags<S>) -> Result<Self, Error> {
        let Ok(text) = std::env::var(Membership::VARIABLE) else {
            return self.with(flags.0, |_| true);
        };
        let membership = serde_json::from_str(&text)
            .map_err(|error| Error::Settings(format!("{}: {error}", Membership::VARIABLE)))?;
        self.with_membership(membership)
    }

    /// The same for a cluster: its own settings, and those that all of its servers share.
    pub fn with_cluster_flags(self, flags: Flags<S>) -> Result<Self, Error> {
        self.with(Sources { section: Section::Common, ..flags.0 }, |_| true)
    }

    /// The same, with the program's own arguments: `[CONFIG.toml] [FLAGS]`. Wrong usage and
    /// `--help` end the program.
    pub(in crate::runtime) fn with_args(self, program: Command) -> Result<Self, Error> {
        let file = Arg::new("CONFIG.toml").conflicts_with("config").help("The same as --config");
        let program = program.arg(file.value_parser(clap::value_parser!(PathBuf)));
        let matches = Flags::<S>::augment_args(program).get_matches();
        let mut flags = Flags::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        flags.0.file = matches.get_one("CONFIG.toml").cloned().or(flags.0.file);
        self.with_flags(flags)
    }
}

fn flag<S: GameSettings>(setting: Setting<S>) -> Arg {
    let Setting { name, form, help, default, reads_files, .. } = setting;
    let note = match form {
        Form::Secret(_) => format!(" [env: {}]", setting.variable()),
        _ => default.map(|value| format!(" [default: {value}]")).unwrap_or_default(),
    };
    let mut arg = Arg::new(name).long(name).help(help.to_owned() + &note);
    // A secret is checked later, because clap's errors repeat the value.
    if !reads_files && !matches!(form, Form::Secret(_)) {
        let check = move |text: &str| Settings::<S>::new("").set(name, text).map(drop);
        arg = arg.value_parser(check);
    }
    match form {
        Form::One(value) => arg.value_name(value),
        Form::List(value) => arg.value_name(value).action(ArgAction::Append),
        Form::Secret(value) => arg.value_name(value).allow_hyphen_values(true),
        Form::Switch => (arg.value_name("BOOL").num_args(0..=1))
            .require_equals(true)
            .default_missing_value("true"),
    }
}

impl<S: GameSettings> Args for Flags<S> {
    fn augment_args(command: Command) -> Command {
        let file = (Arg::new("config").long("config").value_name("FILE"))
            .value_parser(clap::value_parser!(PathBuf))
            .help("A TOML file with these flags' names as its keys; flags take precedence");
        let mut table = Settings::<S>::table();
        table.retain(|it| command.get_arguments().all(|arg| arg.get_long() != Some(it.name)));
        let flags = [file].into_iter().chain(table.into_iter().map(flag));
        command.args(flags.map(|flag| flag.help_heading("Server")))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: GameSettings> FromArgMatches for Flags<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name: &str| {
            let values = matches.try_get_raw(name).ok()??.map(|it| it.to_string_lossy().into());
            let is_given = matches.value_source(name) != Some(ValueSource::DefaultValue);
            is_given.then(|| (String::from(name), values.collect()))
        };
        let flags = Settings::<S>::table().iter().map(Setting::name).filter_map(given).collect();
        let file = matches.get_one("config").cloned();
        Ok(Self(Sources { file, flags, ..Sources::default() }, PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
