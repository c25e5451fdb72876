//! The command line of `fragwire-trace`.

use clap::{Args, Parser, Subcommand};
use fragwire_trace::{Error, Report, Statistics};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  fragwire-trace report traces/*.jsonl.gz
  fragwire-trace pack match.jsonl.gz packets.jsonl
  fragwire-trace unpack packets.jsonl match.jsonl";

/// The file that is being written, which a signal removes.
static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Runs the Fragwire snapshot coder over recorded matches. Input may be gzipped.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Encodes each snapshot of a trace as a line of hex
    #[command(after_help = EXAMPLES)]
    Pack {
        /// The trace to read
        trace: PathBuf,
        /// The packets to write
        packets: PathBuf,
        #[command(flatten)]
        coding: Coding,
    },
    /// Rebuilds a trace from packets, of which those never named as a base may be missing
    #[command(after_help = EXAMPLES)]
    Unpack {
        /// The packets to read
        packets: PathBuf,
        /// The trace to write
        trace: PathBuf,
    },
    /// Prints bytes a snapshot beside the engine's, and the fields that cost most
    #[command(after_help = EXAMPLES)]
    Report {
        /// The traces to read
        #[arg(required = true, value_name = "TRACE")]
        traces: Vec<PathBuf>,
        /// How many fields to list for each trace
        #[arg(long, default_value_t = 10, value_name = "N")]
        fields: usize,
        #[command(flatten)]
        coding: Coding,
    },
}

#[derive(Args)]
struct Coding {
    /// Codes as a full server does, with statistics that it publishes in the packets
    #[arg(long)]
    shared: bool,
}

impl Coding {
    fn statistics(&self) -> Statistics {
        if self.shared { Statistics::Shared } else { Statistics::Own }
    }
}

/// Without this a signal still ends the program, and only leaves a temporary file behind.
fn watch_signals() -> std::io::Result<()> {
    let signal = fragwire::io::StopSignal::catch()?;
    while !signal.has_come() {
        std::thread::sleep(Duration::from_millis(20));
    }
    discard_unfinished();
    eprintln!("fragwire-trace: interrupted");
    std::process::exit(1);
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    std::thread::spawn(watch_signals);
    let result = match command {
        Command::Pack { trace, packets, coding } => convert(&trace, &packets, |from, to| {
            fragwire_trace::pack_with(from, to, coding.statistics())
        }),
        Command::Unpack { packets, trace } => convert(&packets, &trace, fragwire_trace::unpack),
        Command::Report { traces, fields, coding } => report(&traces, fields, coding.statistics()),
    };
    if let Err(message) = &result {
        discard_unfinished();
        eprintln!("fragwire-trace: {message}");
    }
    ExitCode::from(u8::from(result.is_err()))
}

fn discard_unfinished() {
    if let Some(path) = UNFINISHED.lock().ok().and_then(|mut path| path.take()) {
        fs::remove_file(path).ok();
    }
}

fn open(path: &Path) -> Result<File, String> {
    File::open(path).map_err(|error| format!("cannot open {}: {error}", path.display()))
}

/// Writes beside the output and renames, so that a failure leaves an older output as it was.
fn convert(
    input: &Path,
    output: &Path,
    run: impl FnOnce(File, BufWriter<File>) -> Result<(), Error>,
) -> Result<(), String> {
    let cannot_write = |error: io::Error| format!("cannot write {}: {error}", output.display());
    let source = open(input)?;
    if fs::canonicalize(output)
        .is_ok_and(|output| fs::canonicalize(input).is_ok_and(|i| i == output))
    {
        return Err(format!("{} is both the input and the output", output.display()));
    }
    // A pipe, a device or a link must be written through, not replaced.
    let is_special = fs::symlink_metadata(output).is_ok_and(|metadata| !metadata.is_file());
    let temporary =
        (!is_special).then(|| output.with_added_extension(format!("{}.tmp", std::process::id())));
    if let Ok(mut unfinished) = UNFINISHED.lock() {
        unfinished.clone_from(&temporary);
    }
    let file = File::create(temporary.as_deref().unwrap_or(output)).map_err(cannot_write)?;
    run(source, BufWriter::new(file)).map_err(|error| match error {
        Error::Output(error) => cannot_write(error),
        error => format!("{}: {error}", input.display()),
    })?;
    temporary.map_or(Ok(()), |temporary| fs::rename(temporary, output).map_err(cannot_write))
}

fn report(traces: &[PathBuf], fields: usize, statistics: Statistics) -> Result<(), String> {
    let print = |text: String| match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the report: {error}"))
        }
        _ => Ok(()),
    };
    let mut shares = Vec::new();
    for path in traces {
        let mut report = Report::measure_with(open(path)?, statistics)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        report.items.truncate(fields);
        shares.extend(report.share());
        print(format!("{}: {report}", path.display()))?;
    }
    if shares.len() > 1 {
        let mean = shares.iter().sum::<f64>() / shares.len() as f64;
        let worst = shares.iter().copied().fold(0.0, f64::max);
        print(format!("share of the engine's bytes: mean {mean:.3}, worst {worst:.3}"))?;
    }
    Ok(())
}
