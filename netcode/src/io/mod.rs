//! All sockets, clocks, files and threads.
//!
//! A [`Socket`] drives any [`Node`](crate::Node) over UDP:
//!
//! ```
//! # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
//! # use race::*;
//! # let (mut server, mut client) = (new_server(), new_client());
//! use fragwire::io::Socket;
//!
//! // A server for others takes `Socket::bind_slot(ALL_ADDRESSES, Race::BASE_PORT, None)`.
//! let mut server_socket = Socket::bind("127.0.0.1:0".parse()?)?;
//! let mut client_socket = Socket::bind("127.0.0.1:0".parse()?)?;
//! client.connect(server_socket.local_addr());
//! while client.poll_event().is_none() {
//!     client_socket.exchange(&mut client)?; // never blocks
//!     server_socket.wait(&mut server, Duration::from_millis(10))?; // sleeps until there is work
//! }
//! assert!(client.is_connected());
//! # Ok::<(), Box<dyn std::error::Error>>(())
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
#[cfg(unix)]
pub(crate) mod libc_calls;
mod resolve;
#[cfg(feature = "signals")]
mod signals;
mod socket;
mod system;
mod udp;
#[cfg(feature = "upnp")]
mod upnp;

#[cfg(feature = "agones")]
pub use agones::Agones;
pub use cache::DownloadCache;
pub use discovery::{LocateHubError, LocatingHub, lan_targets, locate_hub};
pub use files::{FileError, TextFile, read_file, remove_leftovers, update_file, write_file};
pub use filter_file::FilterFile;
#[cfg(feature = "http")]
pub use http::{HttpResponse, HttpServer};
use interfaces::interfaces;
pub use interfaces::local_addresses;
pub use key_file::KeyFile;
#[cfg(feature = "runtime")]
pub(crate) use key_file::file_stem;
pub use resolve::{ResolveError, Resolving, resolve};
#[cfg(feature = "signals")]
pub use signals::StopSignal;
pub use socket::{ALL_ADDRESSES, SendFailure, Socket, SocketTraffic};
pub use system::{now, os_rng, unix_seconds};
#[cfg(feature = "upnp")]
pub use upnp::{MappingStatus, PortMapping};
