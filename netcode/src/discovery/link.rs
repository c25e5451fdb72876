//! A server's or player's end of the channel to one hub.

use super::HubAddress;
use super::channel::{Channel, Greeting};
use super::fields::Value;
use super::messages::{
    Cookie, HUB_VERSION_REFUSAL, HubPacket, Nonce, Refusal, Reply, Request, VERSION,
};
use super::network::udp_source;
use crate::base::{Outbox, PublicKey, RetryTimer, Rng, Route, Time, canonical};
use crate::session::SecretKey;
use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

/// How long a hub may be silent before it is reported as not answering.
pub(super) const HUB_TIMEOUT: Duration = Duration::from_secs(5);
/// The wait before an unanswered request is sent again.
pub(super) const RETRY: Duration = Duration::from_millis(250);
/// Tries at that pace, which outlast the timeout. Later ones spare a hub that is down or busy.
const QUICK_TRIES: u32 = 20;
const SLOW_RETRY: Duration = Duration::from_secs(2);
/// Sent datagrams that a reset may name.
const REMEMBERED_SENDS: usize = 8;

/// Why a hub did not do what was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HubError {
    /// Nothing came back.
    #[error("the hub does not answer")]
    NoAnswer,
    /// Whoever answered does not hold the hub's key.
    #[error("the hub answered with key {found}, which is not the expected one")]
    #[non_exhaustive]
    WrongKey {
        /// The key that answered.
        found: PublicKey,
    },
    /// The hub is of a release that this one cannot talk to.
    #[error("the hub speaks protocol version {theirs}, and this program version {VERSION}")]
    #[non_exhaustive]
    WrongVersion {
        /// The hub's version.
        theirs: u8,
    },
    /// No server has that id or code.
    #[error("the hub knows no game by that id or code")]
    NotListed,
    /// The hub holds all the listings that it may.
    #[error("the hub is full (its --max-listings)")]
    Full,
    /// The hub holds all the listings that one address may have.
    #[error("the hub allows this address no more servers (its --listings-per-address)")]
    TooManyFromAddress,
    /// Another server has this private code.
    #[error("another game on the hub has this code")]
    CodeTaken,
    /// Too many wrong codes have come from this address.
    #[error("too many wrong codes from this address; wait a minute")]
    TooManyGuesses,
    /// The list is longer than a client takes in.
    #[error("the hub's list is too long; narrow the filter")]
    ListTooLong,
    /// The hub refused for a reason that this release does not know, or its answer made no sense.
    #[error("the hub and this program do not understand each other")]
    Misunderstood,
}

impl From<Refusal> for HubError {
    fn from(reason: Refusal) -> Self {
        match reason {
            Refusal::NOT_LISTED => Self::NotListed,
            Refusal::HUB_FULL => Self::Full,
            Refusal::ADDRESS_FULL => Self::TooManyFromAddress,
            Refusal::TAKEN => Self::CodeTaken,
            Refusal::TOO_MANY_GUESSES => Self::TooManyGuesses,
            _ => Self::Misunderstood,
        }
    }
}

/// What a datagram from the hub meant.
pub enum LinkEvent {
    /// A new channel is open. Whatever was asked on an earlier one must be asked again.
    Opened,
    /// A sealed message, and the number of the request that it answers, or 0.
    Reply(u64, Reply),
    /// The hub asks for a renewal. Anyone could have sent this.
    Nudged,
}

enum LinkPhase {
    Calling { greeting: Greeting, retry: RetryTimer, cookie: Option<(SocketAddr, Cookie)> },
    Open { channel: Channel, echoes: VecDeque<Nonce> },
}

/// Opens a channel to a hub, and opens another whenever the hub has forgotten it.
pub struct HubLink {
    hub: HubAddress,
    /// Where the latest channel leads.
    address: Option<SocketAddr>,
    key: SecretKey,
    rng: Rng,
    state: LinkPhase,
    /// The best explanation so far for having no channel. It is not authenticated, so it never
    /// stops the tries.
    trouble: HubError,
}

/// When to try again after this many tries.
pub(super) fn retry_after(tries: u32) -> Duration {
    if tries < QUICK_TRIES { RETRY } else { SLOW_RETRY }
}

impl LinkPhase {
    fn calling(key: &SecretKey, rng: &mut Rng) -> Self {
        let greeting = Greeting::new(key, rng);
        Self::Calling { greeting, retry: RetryTimer::default(), cookie: None }
    }
}

impl HubLink {
    /// A link that starts calling at its first update.
    pub fn new(mut hub: HubAddress, key: SecretKey, mut rng: Rng) -> Self {
        hub.addresses.iter_mut().for_each(|address| *address = canonical(*address));
        hub.addresses.sort_by_key(SocketAddr::is_ipv6);
        let state = LinkPhase::calling(&key, &mut rng);
        Self { hub, address: None, key, rng, state, trouble: HubError::NoAnswer }
    }

    /// A link under a key that is used for nothing else, so that the hub learns no identity.
    pub fn anonymous(hub: HubAddress, rng: &mut Rng) -> Self {
        Self::new(hub, SecretKey::generate(rng), rng.fork())
    }

    pub(super) fn hub(&self) -> &HubAddress {
        &self.hub
    }

    pub(super) fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    pub(super) fn trouble(&self) -> HubError {
        self.trouble.clone()
    }

    /// Whether requests can be sent.
    pub fn is_open(&self) -> bool {
        matches!(self.state, LinkPhase::Open { .. })
    }

    /// Gives up the channel, and calls all of the hub's addresses again.
    pub(super) fn reopen(&mut self) {
        self.state = LinkPhase::calling(&self.key, &mut self.rng);
    }

    /// Sends `request` once if the channel is open, and gives the number that its answer will bear.
    pub fn send(&mut self, request: &Request, out: &mut Outbox) -> Option<u64> {
        let LinkPhase::Open { channel, echoes } = &mut self.state else { return None };
        let datagram = channel.seal(0, request);
        echoes.truncate(REMEMBERED_SENDS - 1);
        echoes.push_front(*datagram.last_chunk()?);
        out.push(self.address?, &datagram);
        Some(channel.sent())
    }

    /// Handles a datagram, if it belongs to this link.
    pub fn receive(&mut self, now: Time, from: Route, datagram: &[u8]) -> Option<LinkEvent> {
        let source = udp_source(from).filter(|source| self.hub.addresses.contains(source))?;
        if let [HUB_VERSION_REFUSAL, theirs, ..] = *datagram {
            self.trouble = HubError::WrongVersion { theirs };
            return None;
        }
        match (&mut self.state, HubPacket::take(datagram)) {
            (
                LinkPhase::Calling { greeting, retry, cookie: held, .. },
                Some(HubPacket::Challenge { nonce, cookie }),
            ) if nonce == greeting.nonce => {
                if held.replace((source, cookie)).is_none() {
                    retry.due = now;
                }
                None
            }
            (LinkPhase::Calling { greeting, .. }, Some(HubPacket::Welcome { nonce, noise }))
                if nonce == greeting.nonce =>
            {
                let channel = greeting.finish(&self.key, &noise)?;
                if self.hub.key.is_some_and(|expected| expected != channel.peer()) {
                    self.trouble = HubError::WrongKey { found: channel.peer() };
                    return None;
                }
                (self.address, self.trouble) = (Some(source), HubError::NoAnswer);
                self.state = LinkPhase::Open { channel, echoes: VecDeque::new() };
                Some(LinkEvent::Opened)
            }
            (LinkPhase::Open { echoes, .. }, Some(HubPacket::Reset { echo })) => {
                if echoes.contains(&echo) {
                    self.reopen();
                }
                None
            }
            (_, Some(HubPacket::Nudge {})) => Some(LinkEvent::Nudged),
            (LinkPhase::Open { channel, .. }, None) => {
                let opened = channel.open(datagram)?;
                Some(LinkEvent::Reply(opened.answers, opened.message?))
            }
            _ => None,
        }
    }

    /// Calls the hub, if that is due.
    pub fn update(&mut self, now: Time, out: &mut Outbox) {
        let LinkPhase::Calling { greeting, retry, cookie } = &mut self.state else { return };
        let tries = retry.tries;
        if !retry.fire(now, retry_after(tries)) {
            return;
        }
        let has_head_start = tries == 0 || (tries == 1 && cookie.is_some());
        let called = if has_head_start { 1 } else { self.hub.addresses.len() };
        for &address in self.hub.addresses.iter().take(called) {
            let cookie = cookie.filter(|&(from, _)| from == address).map(|(_, cookie)| cookie);
            let hello = HubPacket::Hello { nonce: greeting.nonce, noise: greeting.noise, cookie };
            out.push(address, &hello.encoded());
        }
    }

    /// When the next call is due, or `once_open` if the channel is open.
    pub fn next_wake(&self, once_open: Time) -> Time {
        match self.state {
            LinkPhase::Calling { retry, .. } => retry.due,
            LinkPhase::Open { .. } => once_open,
        }
    }
}
