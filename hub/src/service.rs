//! A hub on real sockets, with its store and its web page.

use crate::leases::{restore, take_batch};
use crate::saver::Saver;
use crate::store::Store;
use crate::web::{Site, lock};
use crate::{Hub, HubConfig, StoreError};
use fragwire::discovery::{HubFile, Listing};
use fragwire::io::{self, FileError, HttpServer, ResolveError, Socket};
use fragwire::{HUB_PORT, Node, PublicKey, SecretKey};
use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

/// How often the store's thread is looked at while a new listing may be waiting for it.
const SAVE_POLL: Duration = Duration::from_millis(5);
/// With port 0 the system picks a free UDP port, whose TCP twin may be taken.
const PORT_TRIES: usize = 16;

/// Where a [`Service`] listens and keeps its files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ServiceConfig {
    /// For UDP and TCP both. Port 0 takes a free port.
    pub address: SocketAddr,
    /// Holds the store, `hub.redb`, and the hub file, `hub.toml`. It is made if it is missing.
    pub data_dir: PathBuf,
    /// The host name or address, with an optional port, that the hub file gives to games. With
    /// `None` it gives one of this machine's addresses.
    pub public_address: Option<String>,
    /// What the page puts before a server's address, to make the command that joins it.
    pub join_command: Option<String>,
    /// Rules and limits.
    pub hub: HubConfig,
}

impl ServiceConfig {
    /// The default rules, at this address and in this folder.
    pub fn new(address: SocketAddr, data_dir: impl Into<PathBuf>) -> Self {
        Self {
            address,
            data_dir: data_dir.into(),
            public_address: None,
            join_command: None,
            hub: HubConfig::default(),
        }
    }
}

/// Why a [`Service`] cannot start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServiceError {
    /// The store cannot be used.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The hub file cannot be written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The public address is malformed.
    #[error("the public address: {0}")]
    PublicAddress(ResolveError),
    /// A socket or a thread failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// A running hub. Dropping it saves what is unsaved and closes the store.
pub struct Service {
    hub: Arc<Mutex<Hub>>,
    socket: Socket,
    saver: Saver,
    hub_file: PathBuf,
    #[cfg(feature = "cluster")]
    pub(crate) site: Arc<Site>,
    _web: HttpServer,
}

fn unix_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

impl Service {
    /// Opens the store and the sockets, and writes the hub file.
    pub fn start(config: ServiceConfig) -> Result<Self, ServiceError> {
        let public_ip = config.public_address.as_deref().map(public_ip).transpose()?.flatten();
        let mut rng = io::os_rng();
        let (store, contents) = Store::open(&config.data_dir, &SecretKey::generate(&mut rng))?;
        let key = contents.key.public();
        let mut hub = Hub::new(config.hub, contents.key, rng);
        restore(&mut hub, contents.rows, io::now(), unix_ms());
        let hub = Arc::new(Mutex::new(hub));

        let failures = Arc::new(AtomicU64::new(0));
        let site =
            Arc::new(Site::new(hub.clone(), failures.clone(), public_ip, config.join_command));
        let (socket, web) = bind(config.address, Arc::clone(&site))?;

        let bound = socket.local_addr();
        let address = match config.public_address {
            Some(text) => with_port(text.trim(), bound.port()),
            None => io::local_addresses(bound).first().unwrap_or(&bound).to_string(),
        };
        let hub_file = config.data_dir.join("hub.toml");
        io::remove_leftovers(&config.data_dir);
        if let Err(error) =
            io::write_file(&hub_file, HubFile::new(address, key).to_string().as_bytes())
        {
            tracing::warn!("the hub file is left as it was, and may be out of date: {error}");
        }
        Ok(Self {
            hub,
            socket,
            saver: Saver::start(store, failures)?,
            hub_file,
            #[cfg(feature = "cluster")]
            site,
            _web: web,
        })
    }

    /// Where the hub listens.
    pub fn local_addr(&self) -> SocketAddr {
        self.socket.local_addr()
    }

    /// The hub's key.
    pub fn key(&self) -> PublicKey {
        lock(&self.hub).key()
    }

    /// The file for games to ship.
    pub fn hub_file(&self) -> &Path {
        &self.hub_file
    }

    /// The public listings, sorted by id.
    pub fn listings(&self) -> Vec<Listing> {
        lock(&self.hub).listings().collect()
    }

    /// For benches: locks the hub. Pages wait meanwhile.
    #[doc(hidden)]
    pub fn hub(&self) -> MutexGuard<'_, Hub> {
        lock(&self.hub)
    }

    /// Does the work that is due, then sleeps until there is more or `at_most` has passed.
    pub fn step(&mut self, at_most: Duration) -> Result<(), ServiceError> {
        let mut hub = lock(&self.hub);
        hub.stored.extend(self.saver.poll());
        self.socket.exchange(&mut *hub)?;
        if !self.saver.is_busy() {
            self.saver.save(take_batch(&mut hub, io::now(), unix_ms()));
        }
        let pause = if self.saver.is_busy() { at_most.min(SAVE_POLL) } else { at_most };
        let wake = hub.next_wake().into_iter().fold(io::now() + pause, Ord::min);
        drop(hub);
        self.socket.sleep_until(wake);
        Ok(())
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").field("address", &self.local_addr()).finish_non_exhaustive()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.saver.save(take_batch(&mut lock(&self.hub), io::now(), unix_ms()));
    }
}

fn bind(address: SocketAddr, site: Arc<Site>) -> std::io::Result<(Socket, HttpServer)> {
    let mut tries = if address.port() == 0 { PORT_TRIES } else { 1 };
    loop {
        let (socket, site) = (Socket::bind(address)?, site.clone());
        let bound = socket.local_addr();
        tries -= 1;
        match HttpServer::bind(bound, move |path, _| site.respond(path)) {
            Ok(web) => return Ok((socket, web)),
            Err(error) if tries == 0 => {
                return Err(std::io::Error::new(error.kind(), format!("TCP: {error}")));
            }
            Err(_) => {}
        }
    }
}

/// A name that does not resolve from here may still do so for players.
fn public_ip(text: &str) -> Result<Option<IpAddr>, ServiceError> {
    match io::resolve(text, HUB_PORT).wait() {
        Ok(addresses) => Ok(addresses.iter().map(SocketAddr::ip).min()),
        Err(error @ ResolveError::Malformed(_)) => Err(ServiceError::PublicAddress(error)),
        Err(error) => {
            tracing::warn!("the public address: {error}");
            Ok(None)
        }
    }
}

fn with_port(host: &str, port: u16) -> String {
    match host.trim_matches(['[', ']']).parse() {
        Ok(ip) => SocketAddr::new(ip, port).to_string(),
        Err(_) if host.contains(':') => host.to_owned(),
        Err(_) => format!("{host}:{port}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hub_file_names_the_real_port_unless_the_public_address_has_one() {
        assert_eq!(with_port("hub.example.org", 7), "hub.example.org:7");
        assert_eq!(with_port("hub.example.org:9", 7), "hub.example.org:9");
        assert_eq!(with_port("2001:db8::1", 7), "[2001:db8::1]:7");
        assert_eq!(with_port("[2001:db8::1]:9", 7), "[2001:db8::1]:9");
    }
}
