//! Optional state machines that run beside a server or a client.
//!
//! The game makes those that it wants. Each that talks has an `update`, which takes the server or
//! the client and is called each time round the loop.
//!
//! ```
//! # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
//! # use race::*;
//! # let (mut wire, mut server, mut client) = playing();
//! use fragwire::services::downloads::{DownloadServer, Downloader, MemoryStore};
//!
//! let (mut offers, mut downloader) = (DownloadServer::new(), Downloader::new(MemoryStore::default()));
//! offers.set_message("Welcome");
//! for _ in 0..100 {
//!     offers.update(&mut server);
//!     downloader.update(&mut client);
//! #   wire.carry(&mut server, &mut client);
//! }
//! assert_eq!(downloader.message(), "Welcome");
//! ```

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
