//! A server or a client together with discovery, on one socket.
//!
//! A [`Host`] is a [`Server`](crate::Server) that can be found: it registers with hubs, answers
//! queries, and punches through its NAT. A [`Guest`] is a [`Client`](crate::Client) that can join
//! through a hub. Each is a [`Node`](crate::Node) and dereferences to what it wraps, so the game's
//! loop stays the same. Hand the socket the wrapper, not what is inside.
//!
//! ```
//! use fragwire::discovery::HostConfig;
//! use fragwire::node::Host;
//! use fragwire::{Game, SecretKey, ServerConfig, io};
//!
//! struct Quiet;
//!
//! impl Game for Quiet {
//!     const NAME: &str = "quiet";
//!     type Entity = ();
//!     type Input = ();
//!     type Globals = ();
//!     type Event = ();
//!     type Message = ();
//! }
//!
//! let mut socket = io::Socket::bind("127.0.0.1:0".parse()?)?;
//! let mut config = HostConfig::new("Friday", socket.local_addr().port());
//! config.local_addresses = io::local_addresses(socket.local_addr());
//! // To be listed: config.hubs.push(io::locate_hub("hub.toml", None)?.wait()?);
//!
//! let mut rng = io::os_rng();
//! let key = SecretKey::generate(&mut rng);
//! let mut host = Host::<Quiet>::new(ServerConfig::default(), config, key, rng)?;
//! socket.exchange(&mut host)?;
//! while let Some(_tick) = host.next_tick() {}
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod guest;
mod host;

pub use guest::Guest;
pub use host::Host;
