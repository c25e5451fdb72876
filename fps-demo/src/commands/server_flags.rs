//! A flag for each server setting.

use super::Common;
use crate::hosting::ServerSettings;
use crate::hosting::settings::{Form, SETTINGS, Setting};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use std::path::PathBuf;

pub struct ServerFlags {
    pub file: Option<PathBuf>,
    pub flags: Vec<(&'static Setting, Vec<String>)>,
}

/// The settings that are not already flags of every command.
fn own_settings() -> impl Iterator<Item = &'static Setting> {
    let common = Common::augment_args(Command::new(""));
    SETTINGS.iter().filter(move |setting| {
        common.get_arguments().all(|arg| arg.get_long() != Some(setting.name))
    })
}

fn flag(setting: &'static Setting) -> Arg {
    let arg = Arg::new(setting.name).long(setting.name).help(setting.help).help_heading("Server");
    let checked = |text: &str| {
        setting.apply(&mut ServerSettings::new(""), &[text.into()]).map(|()| text.to_owned())
    };
    match setting.form {
        Form::One(name) => arg.value_name(name).value_parser(checked),
        Form::List(name) => arg.value_name(name).value_parser(checked).action(ArgAction::Append),
        Form::Switch => (arg.value_name("BOOL").value_parser(checked))
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        Form::Path => arg.value_name("FILE"),
        // Checked later, because clap's errors repeat the value.
        Form::Secret(name) => (arg.value_name(name).allow_hyphen_values(true)).help(format!(
            "{} [env: {}]",
            setting.help,
            setting.variable().unwrap_or_default()
        )),
    }
}

impl Args for ServerFlags {
    fn augment_args(command: Command) -> Command {
        let file = (Arg::new("config").long("config").value_name("FILE").help_heading("Server"))
            .value_parser(clap::value_parser!(PathBuf))
            .help("A TOML file with these flags' names as its keys; flags take precedence");
        command.arg(file).args(own_settings().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ServerFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |setting: &'static Setting| {
            Some((setting, matches.get_many::<String>(setting.name)?.cloned().collect()))
        };
        let flags = own_settings().filter_map(given).collect();
        Ok(Self { file: matches.get_one("config").cloned(), flags })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
