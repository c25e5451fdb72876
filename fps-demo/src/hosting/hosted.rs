//! A server on a thread of its own, so that nothing else that the program does holds up a tick.

use super::administration::Desk;
use super::running::Running;
use super::{ClientSettings, Console, Error, ServerReport, ServerSettings};
use fragwire::PublicKey;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

/// What a host needs to tell others.
#[derive(Clone)]
pub struct HostInfo {
    pub bound: SocketAddr,
    /// Where others on this machine's networks can join.
    pub addresses: Vec<SocketAddr>,
    pub key: PublicKey,
    pub join_code: Option<String>,
    /// How the server stands with its hubs, in words.
    pub listing: Option<String>,
    /// Joins a private game through its hub.
    pub short_code: Option<String>,
    /// What the router said, in words.
    pub upnp: Option<String>,
    pub metrics: Option<SocketAddr>,
}

/// The lines that a server prints once it is ready. Scripts depend on them.
impl fmt::Display for HostInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "listening on {}\nkey {}", self.bound, self.key)?;
        self.short_code.iter().try_for_each(|code| write!(f, "\ncode {code}"))?;
        self.metrics.iter().try_for_each(|address| write!(f, "\nmetrics on {address}"))
    }
}

/// Dropping it stops the server.
pub struct Hosted {
    info: Arc<Mutex<HostInfo>>,
    game_version: Option<String>,
    console: Console,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<(ServerReport, Result<(), Error>)>>,
}

/// Returns once the server listens, or with the reason why it cannot.
pub fn start(settings: ServerSettings) -> Result<Hosted, Error> {
    let game_version = settings.game_version.clone();
    let running = Running::new(settings)?;
    let (info, (console, orders)) = (running.publicity.info.clone(), Console::new());
    let stop = Arc::<AtomicBool>::default();
    let stopped = stop.clone();
    let thread = std::thread::Builder::new().name("server".into());
    let thread = Some(thread.spawn(move || running.run(Desk::new(orders), &stopped))?);
    Ok(Hosted { info, game_version, console, stop, thread })
}

impl Hosted {
    pub fn info(&self) -> HostInfo {
        self.info.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Points the host's own player at this server.
    pub fn admit(&self, player: ClientSettings) -> ClientSettings {
        let HostInfo { mut bound, key, join_code, .. } = self.info();
        if bound.ip().is_unspecified() {
            bound.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        ClientSettings {
            target: bound.to_string(),
            hubs: Vec::new(),
            server_key: Some(key),
            join_code,
            game_version: self.game_version.clone(),
            console: Some(self.console()),
            ..player
        }
    }

    pub fn console(&self) -> Console {
        self.console.clone()
    }

    pub fn is_running(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Tells the players, and closes the listing and the files. A server that failed has a report too.
    pub fn finish(mut self) -> (ServerReport, Result<(), Error>) {
        self.join().unwrap_or((ServerReport::default(), Err(Error::Crashed)))
    }

    fn join(&mut self) -> Option<(ServerReport, Result<(), Error>)> {
        self.stop.store(true, Ordering::Relaxed);
        self.thread.take()?.join().ok()
    }
}

impl Drop for Hosted {
    fn drop(&mut self) {
        self.join();
    }
}
