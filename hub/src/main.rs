//! The `fragwire-hub` program.

use clap::builder::RangedU64ValueParser;
use clap::{Parser, value_parser};
use fragwire::HUB_PORT;
use fragwire::io::ALL_ADDRESSES;
use fragwire_hub::{HubConfig, RelayConfig, Service, ServiceConfig, Subnet};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::error::Error;
use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tracing::level_filters::LevelFilter;

const EXAMPLES: &str = "\
Examples:
  fragwire-hub
      List servers on UDP and TCP port 27790. The page is at http://localhost:27790/.
  fragwire-hub --relay --public-address hub.example.org --data-dir /var/lib/fragwire-hub
      Also relay for players whose routers defeat punching. Ship the folder's hub.toml.";
const DAY_SECONDS: u64 = 86_400;
/// The longest that a signal waits to be noticed.
const STEP: Duration = Duration::from_millis(100);

/// Lists game servers, and helps players reach those behind home routers.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    /// Listen on this address only [default: all, IPv4 and IPv6]
    #[arg(long, value_name = "IP")]
    bind: Option<IpAddr>,
    /// The port, for UDP and TCP; 0 takes a free one
    #[arg(long, value_name = "P", default_value_t = HUB_PORT)]
    port: u16,
    /// Where the key, the listings and the hub file go [default: the platform's data folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// The name or address that the hub file gives to games [default: one of this machine's]
    #[arg(long, value_name = "ADDR")]
    public_address: Option<String>,
    /// How long a listing outlives its last renewal
    #[arg(long, value_name = "S", default_value_t = HubConfig::default().lease.as_secs(),
        value_parser = value_parser!(u64).range(1..=DAY_SECONDS))]
    lease_seconds: u64,
    /// How much to log: off, error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    /// Log one JSON object a line
    #[arg(long)]
    log_json: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    relay: Relay,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct Limits {
    /// Listings in all
    #[arg(long, value_name = "N", default_value_t = HubConfig::default().max_listings,
        value_parser = at_least_one())]
    max_listings: usize,
    /// Listings from one IPv4 address or IPv6 /64
    #[arg(long, value_name = "N", default_value_t = HubConfig::default().listings_per_address,
        value_parser = value_parser!(u32).range(1..))]
    listings_per_address: u32,
    /// Requests a second from one address
    #[arg(long, value_name = "N", default_value_t = HubConfig::default().requests_per_second,
        value_parser = value_parser!(u32).range(1..))]
    requests_per_second: u32,
    /// Handshakes a second from everyone together
    #[arg(long, value_name = "N", default_value_t = HubConfig::default().handshakes_per_second,
        value_parser = value_parser!(u32).range(1..))]
    handshakes_per_second: u32,
    /// Let servers in this network, such as 10.0.0.0/8, advertise any address (repeatable)
    #[arg(long, value_name = "NETWORK")]
    trusted: Vec<Subnet>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Relay")]
struct Relay {
    /// Forward the sealed traffic of players who have no other path
    #[arg(long)]
    relay: bool,
    /// Relayed sessions in all
    #[arg(long, value_name = "N", requires = "relay", value_parser = at_least_one(),
        default_value_t = RelayConfig::default().max_sessions)]
    relay_sessions: usize,
    /// Relayed sessions of players at one address
    #[arg(long, value_name = "N", requires = "relay", value_parser = at_least_one(),
        default_value_t = RelayConfig::default().sessions_per_address)]
    relay_sessions_per_address: usize,
    /// Bytes a second in each direction of one session
    #[arg(long, value_name = "BYTES", requires = "relay", value_parser = value_parser!(u64).range(1..),
        default_value_t = RelayConfig::default().session_bytes_per_second)]
    relay_rate: u64,
    /// Bytes a second for all sessions together
    #[arg(long, value_name = "BYTES", requires = "relay", value_parser = value_parser!(u64).range(1..),
        default_value_t = RelayConfig::default().total_bytes_per_second)]
    relay_total_rate: u64,
    /// End a session when either side has been silent this long
    #[arg(long, value_name = "S", requires = "relay",
        value_parser = value_parser!(u64).range(1..=DAY_SECONDS),
        default_value_t = RelayConfig::default().idle.as_secs())]
    relay_idle_seconds: u64,
}

/// A limit of 0 would refuse everyone, where whoever typed it probably meant no limit.
fn at_least_one() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

impl Relay {
    fn config(&self) -> Option<RelayConfig> {
        let mut config = RelayConfig::default();
        config.max_sessions = self.relay_sessions;
        config.sessions_per_address = self.relay_sessions_per_address;
        config.session_bytes_per_second = self.relay_rate;
        config.total_bytes_per_second = self.relay_total_rate;
        config.idle = Duration::from_secs(self.relay_idle_seconds);
        self.relay.then_some(config)
    }
}

impl Arguments {
    fn config(self) -> Result<ServiceConfig, &'static str> {
        let data_dir = self.data_dir.or_else(|| Some(dirs::data_dir()?.join("fragwire-hub")));
        let data_dir = data_dir.ok_or("this system has no data folder; give --data-dir")?;
        let address = SocketAddr::new(self.bind.unwrap_or(ALL_ADDRESSES), self.port);
        let mut config = ServiceConfig::new(address, data_dir);
        config.public_address = self.public_address;
        config.hub.lease = Duration::from_secs(self.lease_seconds);
        config.hub.max_listings = self.limits.max_listings;
        config.hub.listings_per_address = self.limits.listings_per_address;
        config.hub.requests_per_second = self.limits.requests_per_second;
        config.hub.handshakes_per_second = self.limits.handshakes_per_second;
        config.hub.trusted = self.limits.trusted;
        config.hub.relay = self.relay.config();
        Ok(config)
    }
}

fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let stopping = Arc::<AtomicBool>::default();
    for signal in [
        SIGINT,
        SIGTERM,
        #[cfg(unix)]
        signal_hook::consts::SIGHUP,
    ] {
        signal_hook::flag::register(signal, stopping.clone())?;
    }
    let mut service = Service::start(arguments.config()?)?;
    // A hub whose output nobody reads is still of use.
    let _ =
        writeln!(std::io::stdout(), "listening on {}\nkey {}", service.local_addr(), service.key());
    tracing::info!("the file for games to ship is {}", service.hub_file().display());
    while !stopping.load(Ordering::Relaxed) {
        service.step(STEP)?;
    }
    tracing::info!("stopping");
    Ok(())
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false);
    let log = log.with_max_level(arguments.log_level).log_internal_errors(false);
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
