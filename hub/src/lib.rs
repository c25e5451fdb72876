//! A light server list and NAT helper for Fragwire games.
//!
//! [`Service`] is all that the `fragwire-hub` program runs: sockets, store and web page.
//!
//! ```
//! use fragwire_hub::{Service, ServiceConfig};
//! use std::time::Duration;
//!
//! # let folder = tempfile::tempdir()?;
//! let config = ServiceConfig::new("127.0.0.1:0".parse()?, folder.path());
//! let mut service = Service::start(config)?;
//! println!("listening on {} with key {}", service.local_addr(), service.key());
//! service.step(Duration::from_millis(10))?; // In a loop, until it is time to stop.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Hub`] is the protocol alone, as a [`fragwire::Node`] for a socket of your own or the simulator.

#![warn(missing_docs)]

mod callers;
#[cfg(feature = "cluster")]
mod cluster;
mod config;
mod directory;
mod flags;
mod hub;
mod leases;
mod limiters;
mod page;
mod record;
mod relay;
mod requests;
mod saver;
mod service;
mod stats;
mod store;
mod subnet;
mod web;

#[cfg(feature = "cluster")]
pub use cluster::{Cluster, ClusterError, ClusterReport};
pub use config::{HubConfig, RelayConfig};
pub use hub::Hub;
pub use service::{Service, ServiceConfig, ServiceError};
pub use store::StoreError;
pub use subnet::{ParseSubnetError, Subnet};

/// What only the program and the fuzzers need. No part of the API: it changes freely.
#[doc(hidden)]
pub mod internals {
    pub use crate::flags::HubFlags;
    pub use crate::leases::restore;
    pub use crate::store::row::{decode, encode};
}
