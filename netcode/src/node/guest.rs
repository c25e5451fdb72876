//! A client that can join through a hub.

use crate::base::{Node, Outbox, PublicKey, Rng, Route, Time};
use crate::client::{Client, ClientConfig};
use crate::discovery::internals::PathSelector;
use crate::discovery::{HubAddress, JoinError, Listing, Path, Target};
use crate::session::{DisconnectReason, RouteOutcome, SecretKey};
use crate::sync::{ConfigError, Game};
use std::fmt;
use std::ops::{Deref, DerefMut};

/// A [`Client`] that can also join through a hub, by the best path that works.
///
/// ```
/// # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
/// # use race::*;
/// # let mut net = sim::Network::new(1);
/// # let (socket, rng) = (net.bind("10.0.0.2:5000".parse()?), net.rng());
/// # let key = SecretKey::generate(&mut net.rng());
/// use fragwire::discovery::{HubAddress, HubError, JoinError, Target};
///
/// let mut guest = node::Guest::<Race>::new(ClientConfig::default(), key, rng)?;
/// let hub = HubAddress::new(["10.0.0.9:27790".parse()?], None);
/// guest.join(hub, "K7QM-2XHD".parse::<Target>()?);
/// while !guest.is_closed() {
///     net.advance(Duration::from_millis(10));
///     net.exchange(socket, &mut guest);
/// }
/// // This simulated network has no hub.
/// assert_eq!(guest.join_error(), Some(&JoinError::Hub(HubError::NoAnswer)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Guest<G: Game> {
    client: Client<G>,
    /// The key that the player insists on, whatever a hub lists.
    pinned_key: Option<PublicKey>,
    path_selector: Option<Box<PathSelector>>,
    rng: Rng,
    /// What the client has sent, before the relay's header is put on.
    queued: Outbox,
}

impl<G: Game> Guest<G> {
    /// A client that waits for [`join`](Self::join) or [`connect`](Client::connect).
    pub fn new(config: ClientConfig, key: SecretKey, mut rng: Rng) -> Result<Self, ConfigError> {
        Ok(Self {
            pinned_key: config.server_key,
            client: Client::new(config, key, rng.fork())?,
            path_selector: None,
            rng,
            queued: Outbox::default(),
        })
    }

    /// Starts to join the server that `hub` knows by this id or code. Only the listed key is
    /// accepted. It ends in `Connected` or `Disconnected`, and [`disconnect`](Client::disconnect)
    /// cancels it. A guest serves one join, so a second call does nothing.
    pub fn join(&mut self, hub: HubAddress, target: impl Into<Target>) {
        if self.path_selector.is_none() {
            self.path_selector =
                Some(Box::new(PathSelector::new(hub, target.into(), &mut self.rng)));
            self.client.dialer_mut().expect_more_routes(true);
        }
    }

    /// The server being joined, once the hub has named it.
    pub fn listing(&self) -> Option<&Listing> {
        self.path_selector.as_ref()?.listing()
    }

    /// The way to the server, once the client is in. A join by address is [`Path::Direct`].
    pub fn path(&self) -> Option<Path> {
        let server = self.client.server_address()?;
        Some(
            self.path_selector
                .as_ref()
                .and_then(|paths| paths.path_to(server))
                .unwrap_or(Path::Direct),
        )
    }

    /// Why the server was never reached, if that is what ended the join.
    pub fn join_error(&self) -> Option<&JoinError> {
        self.path_selector.as_ref()?.failure()
    }

    fn is_searching(&self) -> bool {
        let mut outcomes = self.client.dialer().route_outcomes();
        !self.client.is_closed() && outcomes.all(|(_, outcome)| *outcome != RouteOutcome::Chosen)
    }

    /// Hands paths to the handshake, and its verdicts back. Gives the reason to give up, if any.
    fn search(&mut self, now: Time, out: &mut Outbox) -> Option<DisconnectReason> {
        let path_selector = self.path_selector.as_mut()?;
        let mut unproven_reason = None;
        for (route, outcome) in self.client.dialer().route_outcomes() {
            match outcome {
                RouteOutcome::Failed(DisconnectReason::WrongServerKey { .. }) => {
                    path_selector.reject(route.peer);
                }
                // Saying this takes no key, and anyone may hold the server's private address here.
                RouteOutcome::Failed(reason @ DisconnectReason::WrongProtocol { .. })
                    if path_selector.path_to(route.peer) == Some(Path::Lan) =>
                {
                    path_selector.reject(route.peer);
                    unproven_reason = Some(reason.clone());
                }
                RouteOutcome::Failed(DisconnectReason::NoAnswer) => {}
                // The server is there and has said no. It would say the same on any path.
                RouteOutcome::Failed(reason) => return Some(reason.clone()),
                _ => {}
            }
        }
        if let Some(offered) = path_selector.listing().map(|listing| listing.key) {
            if let Some(expected) = self.pinned_key.filter(|&pinned| pinned != offered) {
                return Some(DisconnectReason::WrongServerKey { expected, offered });
            }
            self.client.dialer_mut().expect_key(offered);
        }
        if let Some(route) = path_selector.poll_route(now) {
            self.client.connect(route);
        }
        path_selector.update(now, out);
        let failure = path_selector.failure()?;
        unproven_reason.or_else(|| Some(DisconnectReason::Unreachable(failure.to_string())))
    }

    fn flush(&mut self, out: &mut Outbox) {
        match &self.path_selector {
            Some(path_selector) => path_selector.relays.flush(&mut self.queued, out),
            None => self.queued.iter().for_each(|(to, datagram)| out.push(to, datagram)),
        }
        self.queued.clear();
    }
}

impl<G: Game> Deref for Guest<G> {
    type Target = Client<G>;

    fn deref(&self) -> &Client<G> {
        &self.client
    }
}

impl<G: Game> DerefMut for Guest<G> {
    fn deref_mut(&mut self) -> &mut Client<G> {
        &mut self.client
    }
}

impl<G: Game> Node for Guest<G> {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        let for_client = match &mut self.path_selector {
            Some(path_selector) => path_selector.filter(now, from, datagram, out),
            None => Some((from, datagram)),
        };
        if let Some((from, datagram)) = for_client {
            self.client.receive(now, from, datagram, &mut self.queued);
            self.flush(out);
        }
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        if self.is_searching()
            && let Some(reason) = self.search(now, out)
        {
            self.client.dialer_mut().close_with(now, reason);
        }
        self.client.update(now, &mut self.queued);
        self.flush(out);
    }

    fn next_wake(&self) -> Option<Time> {
        let searching = self.path_selector.as_ref().filter(|_| self.is_searching());
        let wakes = [self.client.next_wake(), searching.and_then(|paths| paths.next_wake())];
        wakes.into_iter().flatten().min()
    }
}

impl<G: Game> fmt::Debug for Guest<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guest")
            .field("client", &self.client)
            .field("path", &self.path())
            .finish_non_exhaustive()
    }
}
