//! A hub's rules and limits.

use crate::Subnet;
use std::time::Duration;

/// A hub's rules and limits. An address here is an IPv4 address or an IPv6 /64.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HubConfig {
    /// How long a listing outlives its last renewal. Two minutes by default.
    pub lease: Duration,
    /// Listings in all, private ones included. 200,000 by default.
    pub max_listings: usize,
    /// Listings from one address. The default of 128 is four machines with every slot in use.
    pub listings_per_address: u32,
    /// Requests a second from one address, and as many pages of the list again. Four seconds' worth
    /// may come at once. 500 by default.
    pub requests_per_second: u32,
    /// Handshakes a second from everyone together, which bounds the hub's dearest work. 2,000 by
    /// default.
    pub handshakes_per_second: u32,
    /// Servers in these networks may advertise any address, as those on the hub's machine may.
    pub trusted: Vec<Subnet>,
    /// The relay's limits, or `None`, the default, for no relay.
    pub relay: Option<RelayConfig>,
}

impl Default for HubConfig {
    fn default() -> Self {
        Self {
            lease: Duration::from_secs(120),
            max_listings: 200_000,
            listings_per_address: 128,
            requests_per_second: 500,
            handshakes_per_second: 2000,
            trusted: Vec::new(),
            relay: None,
        }
    }
}

/// The relay's limits. A session is one player's path to one server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RelayConfig {
    /// Sessions in all. 256 by default.
    pub max_sessions: usize,
    /// Sessions of players at one address. 32 by default.
    pub sessions_per_address: usize,
    /// Bytes a second in each direction of a session. The default of 256,000 carries full datagrams
    /// at 128 Hz with room to spare.
    pub session_bytes_per_second: u64,
    /// Bytes a second for all sessions together. The default of 12,500,000 is 100 Mbit/s.
    pub total_bytes_per_second: u64,
    /// A session ends when either side has been silent this long. One minute by default.
    pub idle: Duration,
}

impl Default for RelayConfig {
    fn default() -> Self {
        Self {
            max_sessions: 256,
            sessions_per_address: 32,
            session_bytes_per_second: 256_000,
            total_bytes_per_second: 12_500_000,
            idle: Duration::from_secs(60),
        }
    }
}
