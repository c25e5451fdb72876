//! Files that a server offers and a client fetches, and the message of the day.
//!
//! Content is named by its SHA-256, compressed, checked, cached, and resumed after a break. A
//! transfer stays within the client's rate and yields to play. docs/downloads.md has the limits.
//!
//! ```
//! use fragwire::services::downloads::{
//!     Content, DownloadEvent, DownloadServer, Downloader, MemoryStore, Store,
//! };
//!
//! // The server calls `offers.update(&mut server)` in its loop.
//! let map = Content::new(b"a small map")?;
//! let mut offers = DownloadServer::new();
//! offers.offer("maps/yard", map.clone())?;
//!
//! // The client calls `downloader.update(&mut client)` in its own. This one has the map already.
//! let mut cache = MemoryStore::default();
//! cache.write_at(map.hash(), 0, b"a small map")?;
//! let mut downloader = Downloader::new(cache);
//! downloader.fetch(map.hash());
//! assert!(matches!(downloader.poll_event(), Some(DownloadEvent::Ready { .. })));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod content;
mod messages;
mod server;
mod store;
#[cfg(test)]
mod tests;
mod transfer;

pub use client::{DownloadError, DownloadEvent, Downloader, Progress};
pub use content::{Content, ContentHash, ContentTooLarge, MAX_CONTENT_BYTES};
pub use messages::FileInfo;
pub use server::{DownloadServer, OfferError};
pub use store::{MemoryStore, Store};
