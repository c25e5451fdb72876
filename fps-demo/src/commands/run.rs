//! What every command shares: the data folder, the signal to stop, the log and the report.

use crate::hosting::{ArenaSettings, ServerSettings};
use fragwire::Time;
use fragwire::io::{StopSignal, remove_leftovers};
use fragwire::runtime::{Flags, ReportFile, Value, default_data_dir, start_log};
use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

const FOLDER_NAME: &str = "fragwire-demo";

pub type Outcome = Result<(), Box<dyn Error>>;

#[derive(clap::Args)]
#[command(next_help_heading = "Any command", next_display_order = 1000)]
pub struct Common {
    /// Folder for keys, bans, results and downloads [default: the platform's data folder]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Stop cleanly after this long
    #[arg(long, global = true, value_name = "S")]
    #[arg(value_parser = |text: &str| Value::from(text).seconds())]
    seconds: Option<Duration>,
    /// Write a JSON report here on stopping
    #[arg(long, global = true, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Log one JSON object a line
    #[arg(long, global = true)]
    log_json: bool,
}

#[derive(clap::Args)]
pub struct ServerFlags {
    // Declared first, so that the library leaves these flags to the demo.
    #[command(flatten)]
    _common: Common,
    #[command(flatten)]
    flags: Flags<ArenaSettings>,
}

#[derive(Clone)]
pub struct Run {
    pub data_dir: PathBuf,
    report: Option<ReportFile>,
    seconds: Option<Duration>,
    started: Time,
    signal: StopSignal,
}

impl Run {
    pub fn begin(common: Common) -> Result<Self, Box<dyn Error>> {
        start_log(common.log_json);
        let data_dir = common.data_dir.unwrap_or_else(|| default_data_dir(FOLDER_NAME));
        std::fs::create_dir_all(&data_dir).map_err(|error| {
            format!("cannot make the data folder {}: {error}", data_dir.display())
        })?;
        remove_leftovers(&data_dir);
        let report = common.report.map(ReportFile::prepare).transpose()?;
        let (started, signal) = (fragwire::io::now(), StopSignal::catch()?);
        Ok(Self { data_dir, report, seconds: common.seconds, started, signal })
    }

    /// Like `begin`, for a server, whose settings file can also give the common flags.
    pub fn begin_server(
        server: ServerFlags,
        common: Common,
    ) -> Result<(Self, ServerSettings), Box<dyn Error>> {
        Self::begin_with(
            ServerSettings::new(default_data_dir(FOLDER_NAME)).with_flags(server.flags)?,
            common,
        )
    }

    pub fn begin_cluster(
        server: ServerFlags,
        common: Common,
    ) -> Result<(Self, ServerSettings), Box<dyn Error>> {
        let defaults = ServerSettings::new(default_data_dir(FOLDER_NAME));
        Self::begin_with(defaults.with_cluster_flags(server.flags)?, common)
    }

    fn begin_with(
        mut settings: ServerSettings,
        common: Common,
    ) -> Result<(Self, ServerSettings), Box<dyn Error>> {
        settings.seconds = common.seconds.or(settings.seconds);
        settings.log_json |= common.log_json;
        settings.data_dir = common.data_dir.unwrap_or(settings.data_dir);
        let run = Self::begin(Common {
            data_dir: Some(settings.data_dir.clone()),
            seconds: settings.seconds,
            report: common.report.or(settings.report.take()),
            log_json: settings.log_json,
        })?;
        Ok((run, settings))
    }

    /// The same run, with `--seconds` counted from now.
    pub fn restarted(&self) -> Self {
        Self { started: fragwire::io::now(), ..self.clone() }
    }

    pub fn should_stop(&self) -> bool {
        let elapsed = fragwire::io::now().since(self.started);
        self.signal.has_come() || self.seconds.is_some_and(|seconds| elapsed >= seconds)
    }

    pub fn report(&self, report: &impl serde::Serialize) -> Outcome {
        Ok(self.report.iter().try_for_each(|file| file.write(report))?)
    }
}

/// Prints a result. A reader that has gone, such as `head`, is no reason to stop.
pub fn print(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
