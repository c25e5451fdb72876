//! All sockets, clocks, files and threads.
//!
//! A [`Socket`] drives any [`Node`](crate::Node) over UDP:
//!
//! ```no_run
//! # fn run(mut server: impl fragwire::Node) -> std::io::Result<()> {
//! use fragwire::io::{ALL_ADDRESSES, Socket};
//! use std::time::Duration;
//!
//! let mut socket = Socket::bind_slot(ALL_ADDRESSES, fragwire::DEFAULT_BASE_PORT, None)?;
//! loop {
//!     socket.wait(&mut server, Duration::from_millis(100))?;
//!     // Handle events and run ticks here.
//! }
//! # }
//! ```

#[cfg(feature = "agones")]
mod agones;
mod cache;
mod discovery;
mod files;
mod filter_file;
#[cfg(feature = "http")]
mod http;
mod interfaces;
mod key_file;
mod resolve;
mod socket;
mod system;
mod udp;
#[cfg(feature = "upnp")]
mod upnp;

#[cfg(feature = "agones")]
pub use agones::Agones;
pub use cache::DownloadCache;
pub use discovery::{LocateHubError, LocatingHub, lan_targets, locate_hub};
pub use files::{FileError, TextFile, read_file, update_file, write_file};
pub use filter_file::FilterFile;
#[cfg(feature = "http")]
pub use http::{HttpResponse, HttpServer};
use interfaces::interfaces;
pub use interfaces::local_addresses;
pub use key_file::KeyFile;
pub use resolve::{ResolveError, Resolving, resolve};
pub use socket::{ALL_ADDRESSES, Socket, SocketTraffic};
pub use system::{now, os_rng, unix_seconds};
#[cfg(feature = "upnp")]
pub use upnp::{MappingStatus, PortMapping};
