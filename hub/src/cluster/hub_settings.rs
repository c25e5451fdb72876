//! Starts a cluster's hub, with the flags that its file's `[hub]` table stands for.

use crate::flags::HubFlags;
use crate::{Service, ServiceError};
use clap::{Args, Command, FromArgMatches};
use fragwire::io::FileError;
use fragwire::runtime::internals::{Section, read_section};
use fragwire::runtime::{Error, GameSettings, Settings, Value};
use fragwire::{HUB_PORT, printable};
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;

pub(super) fn start<S: GameSettings, E: From<Error> + From<ServiceError>>(
    settings: &Settings<S>,
    join_command: Option<String>,
) -> Result<Service, E> {
    let (flags, has_port) = read_flags(settings.source_file()).map_err(Error::from)?;
    let config = flags.config(settings.bind, Some(settings.data_dir.join("hub")));
    let mut config = config.map_err(|problem| Error::Settings(problem.into()))?;
    config.join_command = config.join_command.or(join_command);
    let _inside = tracing::info_span!("hub").entered();
    match Service::start(config.clone()) {
        Err(ServiceError::Io(error)) if error.kind() == ErrorKind::AddrInUse && !has_port => {
            tracing::warn!("port {HUB_PORT} is in use, so the hub takes another");
            config.address.set_port(0);
            Ok(Service::start(config)?)
        }
        started => Ok(started?),
    }
}

/// Also says whether they name a port.
fn read_flags(file: Option<&Path>) -> Result<(HubFlags, bool), FileError> {
    let (mut arguments, mut has_port) = (Vec::new(), false);
    if let Some(file) = file {
        read_section(file, &Section::Hub, |key, values| {
            let name = key.replace('_', "-");
            has_port |= name == "port";
            let own = values.and_then(|values| arguments_for(&name, &values, file));
            arguments
                .extend(own.map_err(|problem| format!("[hub] {}: {problem}", printable(key, 80)))?);
            Ok(())
        })?;
    }
    let flags = parse(&arguments).map_err(|problem| format!("[hub]: {problem}"));
    Ok((
        flags.map_err(|problem| FileError::invalid(file.unwrap_or(Path::new("")), problem))?,
        has_port,
    ))
}

fn arguments_for(name: &str, values: &[String], file: &Path) -> Result<Vec<OsString>, String> {
    let command = command();
    let names = Vec::from_iter(command.get_arguments().filter_map(|flag| flag.get_long()));
    let name = names[Value::from(name).choice(&names)?];
    let mut arguments = Vec::new();
    for value in values {
        let mut argument = OsString::from(format!("--{name}="));
        match name {
            "relay" if Value::from(&value[..]).switch()? => argument = "--relay".into(),
            "relay" => continue,
            "data-dir" => argument.push(file.parent().unwrap_or(file).join(value)),
            "join-command" | "public-address" => argument.push(value),
            // A number may be written in any of TOML's ways.
            _ => argument.push(
                Value::from(&value[..]).parse("").map_or(value.clone(), |it: u64| it.to_string()),
            ),
        }
        arguments.push(argument);
    }
    // Each is tried alone, so that an error can name its line.
    let needed = name.starts_with("relay-").then(|| "--relay".into());
    parse(&Vec::from_iter(needed.into_iter().chain(arguments.clone()))).map(|_| arguments)
}

fn command() -> Command {
    HubFlags::augment_args(Command::new("hub").no_binary_name(true).disable_help_flag(true))
}

fn parse(arguments: &[OsString]) -> Result<HubFlags, String> {
    let flags =
        command().try_get_matches_from(arguments).and_then(|it| HubFlags::from_arg_matches(&it));
    flags.map_err(|error| {
        let text = error.to_string();
        let problem = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        Vec::from_iter(problem.split_whitespace()).join(" ")
    })
}
