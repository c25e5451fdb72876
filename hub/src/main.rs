//! The `fragwire-hub` program.

use clap::Parser;
use fragwire::io::{ALL_ADDRESSES, StopSignal};
use fragwire_hub::Service;
use fragwire_hub::internals::HubFlags;
use std::error::Error;
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;
use tracing::level_filters::LevelFilter;

const EXAMPLES: &str = "\
Examples:
  fragwire-hub
      List servers on UDP and TCP port 27790. The page is at http://localhost:27790/.
  fragwire-hub --relay --public-address hub.example.org --data-dir /var/lib/fragwire-hub
      Also relay for players whose routers defeat punching. Ship the folder's hub.toml.";
/// The longest that a signal waits to be noticed.
const STEP: Duration = Duration::from_millis(100);

/// Lists game servers, and helps players reach those behind home routers.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    /// How much to log: off, error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    /// Log one JSON object a line
    #[arg(long)]
    log_json: bool,
    #[command(flatten)]
    hub: HubFlags,
}

fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let signal = StopSignal::catch()?;
    let data_dir = dirs::data_dir().map(|folder| folder.join("fragwire-hub"));
    let mut service = Service::start(arguments.hub.config(ALL_ADDRESSES, data_dir)?)?;
    // A hub whose output nobody reads is still of use.
    let _ =
        writeln!(std::io::stdout(), "listening on {}\nkey {}", service.local_addr(), service.key());
    tracing::info!("the file for games to ship is {}", service.hub_file().display());
    while !signal.has_come() {
        service.step(STEP)?;
    }
    tracing::info!("stopping");
    Ok(())
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false);
    let log = log.with_ansi(false).with_max_level(arguments.log_level).log_internal_errors(false);
    if arguments.log_json {
        log.json().init()
    } else {
        log.init()
    }
    match run(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
