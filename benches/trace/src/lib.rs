//! Runs the Fragwire snapshot coder, the one that servers use, over recorded matches.
//!
//! A trace is JSON Lines, perhaps gzipped: a header that lists the fields of each kind, then one
//! line for each snapshot. `docs/performance.md` describes the format.

mod error;
mod header;
mod hints;
mod lines;
mod packets;
mod report;
#[cfg(test)]
mod tests;
mod trace;

pub use error::Error;
pub use header::Header;
pub use packets::{CLOCK_RATE_HZ, DEPTH_TICKS, Statistics, pack, pack_with, unpack};
pub use report::Report;
pub use trace::{Entity, Snapshot, Trace, World};
