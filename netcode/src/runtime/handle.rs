//! Reaches a running server from other threads.

use super::Error;
use crate::base::PublicKey;
use crate::services::admin::Answer;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

const STOPPED: &str = "the server has stopped";

/// What a host needs to tell others. It prints as the lines that say that a server is ready.
#[derive(Clone)]
#[non_exhaustive]
pub struct Invitation {
    /// Where the server listens.
    pub bound: SocketAddr,
    /// Where others on this machine's networks can join.
    pub addresses: Vec<SocketAddr>,
    /// The server's key.
    pub key: PublicKey,
    /// What a player must know.
    pub join_code: Option<String>,
    /// The version that a player must have, if it is not the build's.
    pub(super) game_version: Option<String>,
    /// How the server stands with its hubs, in words.
    pub listing: Option<String>,
    /// Whether it is in no list.
    pub(super) is_private: bool,
    /// Joins a private game through its hub.
    pub short_code: Option<String>,
    /// What the router said, in words.
    pub upnp: Option<String>,
    /// Where metrics are served.
    pub metrics: Option<SocketAddr>,
    /// Where the page is served.
    pub(super) web: Option<SocketAddr>,
    /// What to send to a friend with a browser, the best first. Empty if there is no page.
    pub links: Vec<String>,
}

impl Invitation {
    /// Where a client on this machine joins.
    pub fn own_address(&self) -> SocketAddr {
        let is_everywhere = self.bound.ip().is_unspecified();
        if is_everywhere { (Ipv4Addr::LOCALHOST, self.bound.port()).into() } else { self.bound }
    }

    /// The first link as a QR code: its rows from the top, with `true` for dark. Draw it with a light margin.
    pub fn qr_code(&self) -> Option<Vec<Vec<bool>>> {
        cfg_select! {
            all(feature = "websocket", not(target_arch = "wasm32")) => {
                let code = qrcode::QrCode::new(self.links.first()?).ok()?;
                let row = |row: &[_]| row.iter().map(|&it| it == qrcode::Color::Dark).collect();
                Some(code.to_colors().chunks(code.width()).map(row).collect())
            }
            _ => { None }
        }
    }
}

impl fmt::Display for Invitation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "listening on {}\nkey {}", self.bound, self.key)?;
        self.short_code.iter().try_for_each(|code| write!(f, "\ncode {code}"))?;
        match (self.is_private, &self.join_code) {
            (false, _) => {}
            (true, Some(_)) => write!(f, "\nprivate: in no list, and a join code guards it")?,
            (true, None) => write!(
                f,
                "\nprivate: in no list, but no join code guards it, so anyone who finds it can join; \
                 set join-code"
            )?,
        }
        self.metrics.iter().try_for_each(|address| write!(f, "\nmetrics on {address}"))?;
        self.web.iter().try_for_each(|address| write!(f, "\nweb on {address}"))?;
        self.links.iter().try_for_each(|link| write!(f, "\nplay at {link}"))
    }
}

/// A command line, and where its answer goes.
pub(super) type ConsoleLine = (String, Sender<Answer>);

/// Controls a server as its owner, from any thread.
#[derive(Clone)]
pub struct ServerHandle {
    invitation: Arc<Mutex<Invitation>>,
    console: Sender<ConsoleLine>,
    stop: Arc<AtomicBool>,
}

impl ServerHandle {
    pub(super) fn new(invitation: Invitation) -> (Self, Receiver<ConsoleLine>) {
        let (invitation, (console, lines)) = (Arc::new(Mutex::new(invitation)), mpsc::channel());
        (Self { invitation, console, stop: Arc::default() }, lines)
    }

    /// How to join, as of now.
    pub fn invitation(&self) -> Invitation {
        self.lock().clone()
    }

    /// Gives a command, as from the console.
    pub fn run_command(&self, line: &str) -> PendingAnswer {
        let (answer, answered) = mpsc::channel();
        let _ = self.console.send((line.to_owned(), answer));
        PendingAnswer(answered)
    }

    /// Ends the server's loop.
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Invitation> {
        self.invitation.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The answer to a command, once the server's loop has run it.
#[derive(Debug)]
pub struct PendingAnswer(Receiver<Answer>);

impl PendingAnswer {
    /// The answer, if it has come.
    pub fn poll(&self) -> Option<Answer> {
        match self.0.try_recv() {
            Err(TryRecvError::Disconnected) => Some(Err(STOPPED.into())),
            answer => answer.ok(),
        }
    }

    /// Blocks until it comes. Do not call it on the server's own thread.
    pub fn wait(self) -> Answer {
        self.0.recv().unwrap_or_else(|_| Err(STOPPED.into()))
    }
}

/// A server's loop on a thread of its own, where no frame holds up a tick. Dropping it stops it.
pub struct ServerThread<T> {
    pub(super) handle: ServerHandle,
    pub(super) thread: Option<JoinHandle<T>>,
}

impl<T> ServerThread<T> {
    /// Whether the loop still runs.
    pub fn is_running(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Stops the server, and waits for what its loop returns.
    pub fn finish(mut self) -> Result<T, Error> {
        self.join().ok_or(Error::Crashed)
    }

    fn join(&mut self) -> Option<T> {
        self.handle.stop();
        self.thread.take()?.join().ok()
    }
}

impl<T> Deref for ServerThread<T> {
    type Target = ServerHandle;

    fn deref(&self) -> &ServerHandle {
        &self.handle
    }
}

impl<T> Drop for ServerThread<T> {
    fn drop(&mut self) {
        self.join();
    }
}
