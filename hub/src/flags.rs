//! A hub's settings as flags. A cluster's `[hub]` table has the same names.

use crate::{HubConfig, RelayConfig, ServiceConfig, Subnet};
use clap::builder::RangedU64ValueParser;
use clap::value_parser;
use fragwire::HUB_PORT;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

const DAY_SECONDS: u64 = 86_400;

#[derive(clap::Args)]
#[expect(missing_docs, reason = "clap would show it as the program's own")]
pub struct HubFlags {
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
    /// What the page puts before an address, such as "mygame --connect"
    #[arg(long, value_name = "TEXT")]
    join_command: Option<String>,
    /// How long a listing outlives its last renewal
    #[arg(long, value_name = "S", default_value_t = HubConfig::default().lease.as_secs(),
        value_parser = value_parser!(u64).range(1..=DAY_SECONDS))]
    lease_seconds: u64,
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
        self.relay.then(|| RelayConfig {
            max_sessions: self.relay_sessions,
            sessions_per_address: self.relay_sessions_per_address,
            session_bytes_per_second: self.relay_rate,
            total_bytes_per_second: self.relay_total_rate,
            idle: Duration::from_secs(self.relay_idle_seconds),
        })
    }
}

impl HubFlags {
    /// The configuration, with this IP and this folder where the flags name none.
    pub fn config(
        self,
        bind: IpAddr,
        data_dir: Option<PathBuf>,
    ) -> Result<ServiceConfig, &'static str> {
        let data_dir =
            self.data_dir.or(data_dir).ok_or("this system has no data folder; give --data-dir")?;
        let address = SocketAddr::new(self.bind.unwrap_or(bind), self.port);
        let mut config = ServiceConfig::new(address, data_dir);
        config.public_address = self.public_address;
        config.join_command = self.join_command;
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
