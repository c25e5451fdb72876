//! What every command shares: the data folder, the signal to stop, the log and the report.

use super::server_flags::ServerFlags;
use super::{Common, Outcome, logging};
use crate::hosting::ServerSettings;
use crate::hosting::settings::{Setting, Sources};
use fragwire::Time;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

#[derive(Clone)]
pub struct Run {
    pub data_dir: PathBuf,
    report: Option<PathBuf>,
    seconds: Option<Duration>,
    started: Time,
    signalled: Arc<AtomicBool>,
}

impl Run {
    pub fn begin(common: &Common) -> Result<Self, Box<dyn Error>> {
        logging::start(common.log_json);
        let data_dir = common.data_dir.clone().unwrap_or_else(default_data_dir);
        std::fs::create_dir_all(&data_dir).map_err(|error| {
            format!("cannot make the data folder {}: {error}", data_dir.display())
        })?;
        common.report.as_deref().map(prepare_report).transpose()?;
        let signalled = Arc::<AtomicBool>::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, signalled.clone())?;
        }
        let (report, seconds) = (common.report.clone(), common.seconds);
        Ok(Self { data_dir, report, seconds, started: fragwire::io::now(), signalled })
    }

    /// Like `begin`, for a server, whose settings file can also give the common flags.
    pub fn begin_server(
        ServerFlags { file, mut flags }: ServerFlags,
        common: &Common,
    ) -> Result<(Self, ServerSettings), Box<dyn Error>> {
        if let Some(data_dir) = &common.data_dir {
            flags.push((Setting::named("data-dir")?, vec![data_dir.to_string_lossy().into()]));
        }
        let mut settings = Sources { default_data_dir: default_data_dir(), file, flags }.load()?;
        settings.data_dir = common.data_dir.clone().unwrap_or(settings.data_dir);
        settings.seconds = common.seconds.or(settings.seconds);
        let run = Self::begin(&Common {
            data_dir: Some(settings.data_dir.clone()),
            seconds: settings.seconds,
            report: common.report.clone().or(settings.report.clone()),
            log_json: common.log_json || settings.log_json,
        })?;
        Ok((run, settings))
    }

    /// The same run, with `--seconds` counted from now.
    pub fn restarted(&self) -> Self {
        Self { started: fragwire::io::now(), ..self.clone() }
    }

    pub fn was_signalled(&self) -> bool {
        self.signalled.load(Ordering::Relaxed)
    }

    pub fn should_stop(&self) -> bool {
        let elapsed = fragwire::io::now().since(self.started);
        self.was_signalled() || self.seconds.is_some_and(|seconds| elapsed >= seconds)
    }

    pub fn report(&self, report: &impl serde::Serialize) -> Outcome {
        let Some(path) = &self.report else { return Ok(()) };
        let text = serde_json::to_string_pretty(report)? + "\n";
        fragwire::io::write_file(path, text.as_bytes())
            .map_err(|error| format!("cannot write the report: {error}").into())
    }
}

/// A wrong path is found now, and not after a run of hours.
fn prepare_report(path: &Path) -> Result<(), String> {
    if path.is_dir() {
        return Err(format!("the report {} is a folder", path.display()));
    }
    (path.parent().map_or(Ok(()), std::fs::create_dir_all))
        .map_err(|error| format!("cannot make a folder for the report {}: {error}", path.display()))
}

fn default_data_dir() -> PathBuf {
    dirs::data_dir().unwrap_or_default().join("fragwire-demo")
}
