//! What belongs to the whole process: signals, standard input and output, and the data folder.

use super::ServerHandle;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const MAX_LINE_BYTES: u64 = 4096;

/// The folder `name` in the place where the platform keeps programs' data.
pub fn default_data_dir(name: &str) -> PathBuf {
    dirs::data_dir().unwrap_or_default().join(name)
}

/// Notes SIGINT and SIGTERM, which then no longer end the process.
#[derive(Clone, Debug)]
pub struct StopSignal(Arc<AtomicBool>);

impl StopSignal {
    /// Starts to listen.
    pub fn catch() -> io::Result<Self> {
        let signal = Self(Arc::default());
        for number in [SIGINT, SIGTERM] {
            signal_hook::flag::register(number, signal.0.clone())?;
        }
        Ok(signal)
    }

    /// Whether one has come.
    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A reader that has gone, such as `head`, is no reason to stop a server.
pub(super) fn print(line: impl std::fmt::Display) {
    let _ = writeln!(io::stdout(), "{line}");
}

/// Runs typed commands until the input ends. The server runs on after that.
pub(super) fn read_console(server: &ServerHandle) {
    // A background job that reads its terminal is suspended, ticks and all, unless it blocks this
    // signal. The read then fails until the job is in the foreground.
    #[cfg(unix)]
    let _ = nix::sys::signal::SigSet::from(nix::sys::signal::SIGTTIN).thread_block();
    let mut input = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        match input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
            Ok(0) => return,
            Ok(length) if length as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") => {
                print(format_args!("error: a command has at most {MAX_LINE_BYTES} bytes"));
                let _ = input.skip_until(b'\n');
            }
            Ok(_) if line.trim_ascii().is_empty() => {}
            Ok(_) => match server.run_command(&String::from_utf8_lossy(&line)).wait() {
                Ok(answer) => print(answer),
                Err(problem) => print(format_args!("error: {problem}")),
            },
            Err(_) => std::thread::sleep(Duration::from_secs(1)),
        }
    }
}
