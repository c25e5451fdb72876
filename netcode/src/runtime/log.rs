//! The log: on standard error, one line an event, with a limit on how fast it grows.

use crate::base::{RateLimiter, Time, printable};
use std::collections::HashMap;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;
use tracing::callsite::Identifier;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// The target of administrators' commands, which are never left out.
pub(super) const AUDIT: &str = "fragwire::services::admin::commands";
/// WebRTC's crates warn of what any stranger sends, so they are heard only at `debug`.
const CHATTY: [&str; 5] = ["dimpl", "is", "sctp_proto", "str0m", "str0m_proto"];
/// Lines from one place in the code: enough for a whole server to join at once.
const BURST_LINES: u32 = 300;
/// After a burst, a place gets one line in this time.
const LINE_PERIOD: Duration = Duration::from_secs(1);
const MAX_LINE_BYTES: usize = 16 << 10;
/// Lines that wait for a reader that has stalled. More are dropped, so that no tick waits.
const QUEUED_LINES: usize = 4096;
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

enum Entry {
    Line(String),
    Flush(mpsc::Sender<()>),
}

struct Log {
    queue: SyncSender<Entry>,
    json: bool,
}

static LOG: OnceLock<Log> = OnceLock::new();

/// Sends the log to standard error, unless the program has a log already. No line makes a tick wait.
///
/// `FRAGWIRE_LOG` sets the level: `error`, `warn`, `info` (the default), `debug` or `off`.
pub fn start_log(json: bool) {
    let (queue, entries) = mpsc::sync_channel(QUEUED_LINES);
    if LOG.set(Log { queue, json }).is_err() {
        return;
    }
    std::thread::spawn(move || {
        for entry in entries {
            match entry {
                Entry::Line(line) => drop(io::stderr().write_all(line.as_bytes())),
                Entry::Flush(done) => drop(done),
            }
        }
    });
    let wanted = std::env::var("FRAGWIRE_LOG").ok().filter(|level| !level.is_empty());
    let level = wanted.as_ref().and_then(|level| level.parse().ok());
    // Colours are the default as soon as any crate of the program asks for them, as Bevy does.
    let format = tracing_subscriber::fmt()
        .with_ansi(false)
        .with_max_level(level.unwrap_or(LevelFilter::INFO))
        .with_writer(|| OneLine(Vec::new()));
    let is_verbose = level.is_some_and(|level| level >= LevelFilter::DEBUG);
    let quiet = filter_fn(move |event| {
        is_verbose || !CHATTY.contains(&event.target().split(':').next().unwrap_or(""))
    });
    let _ = if json {
        let format = format.json().flatten_event(true);
        tracing::subscriber::set_global_default(
            format.finish().with(FloodLimit::default()).with(quiet),
        )
    } else {
        let format = format.with_target(false);
        tracing::subscriber::set_global_default(
            format.finish().with(FloodLimit::default()).with(quiet),
        )
    };
    if let Some(wanted) = wanted.filter(|_| level.is_none()) {
        tracing::warn!("FRAGWIRE_LOG is {wanted:?}, but must be error, warn, info, debug or off");
    }
}

/// Waits a moment for queued lines to be written.
pub(super) fn flush_log() {
    let (done, written) = mpsc::channel();
    if LOG.get().is_some_and(|log| log.queue.try_send(Entry::Flush(done)).is_ok()) {
        let _ = written.recv_timeout(FLUSH_PATIENCE);
    }
}

/// Ends the log, with why the program fails if it does. `main` returns the code.
pub fn end_log(outcome: Result<(), impl std::fmt::Display>) -> ExitCode {
    flush_log();
    let Err(cause) = outcome else { return ExitCode::SUCCESS };
    let cause = printable(&cause.to_string(), MAX_LINE_BYTES);
    let _ = io::stderr().write_all(plain_line("ERROR", &cause).as_bytes());
    ExitCode::FAILURE
}

fn plain_line(level: &str, message: &str) -> String {
    match LOG.get() {
        Some(Log { json: true, .. }) => {
            format!("{}\n", serde_json::json!({ "level": level, "message": message }))
        }
        _ => format!("{}: {message}\n", level.to_lowercase()),
    }
}

fn enqueue(line: String) {
    let _ = LOG.get().map(|log| log.queue.try_send(Entry::Line(line)));
}

/// Collects one event, and makes it one line, whatever text a player has put into it.
struct OneLine(Vec<u8>);

impl Write for OneLine {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for OneLine {
    fn drop(&mut self) {
        enqueue(printable(String::from_utf8_lossy(&self.0).trim_end(), MAX_LINE_BYTES) + "\n");
    }
}

/// Each place in the code has its own allowance, so that a flood of one event hides no other.
#[derive(Default)]
struct FloodLimit(Mutex<HashMap<Identifier, Allowance>>);

impl<S: Subscriber> Layer<S> for FloodLimit {
    fn event_enabled(&self, event: &Event<'_>, _: Context<'_, S>) -> bool {
        if event.metadata().target() == AUDIT {
            return true;
        }
        let mut places = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let skipped = places.entry(event.metadata().callsite()).or_default().take(crate::io::now());
        if let Some(count @ 1..) = skipped {
            enqueue(plain_line("WARN", &format!("{count} lines like the next were left out")));
        }
        skipped.is_some()
    }
}

#[derive(Default)]
struct Allowance {
    lines: RateLimiter,
    skipped: u64,
}

impl Allowance {
    /// If a line may be written, how many were left out before it.
    fn take(&mut self, now: Time) -> Option<u64> {
        if !self.lines.admit(now, BURST_LINES, LINE_PERIOD) {
            self.skipped += 1;
            return None;
        }
        Some(std::mem::take(&mut self.skipped))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_gets_a_burst_and_then_a_line_a_second_that_counts_the_rest() {
        let mut allowance = Allowance::default();
        let written = (0..1000).filter_map(|_| allowance.take(Time::ZERO)).count();
        assert_eq!(written, 300);
        assert_eq!(allowance.take(Time::ZERO + LINE_PERIOD), Some(700));
        assert_eq!(allowance.take(Time::ZERO + LINE_PERIOD), None);
    }
}
