//! Optional state machines that run beside a server or a client.

#[cfg(feature = "admin")]
pub mod admin;
pub mod bans;
pub mod downloads;
pub mod metrics;
pub mod peers;
pub mod profiler;
pub mod replays;
#[cfg(feature = "tickets")]
pub mod tickets;
