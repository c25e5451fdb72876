//! Asks one server for its status.

use super::ServerStatus;
use super::fields::{Value, padded};
use super::messages::{
    Cookie, MIN_REQUEST_BYTES, Nonce, QUERY_VERSION_REFUSAL, QueryPacket, VERSION,
};
use crate::base::{Outbox, PublicKey, RetryTimer, Rng, Time, canonical};
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

/// How long each step may take: the cookie, then each page of players.
const TIMEOUT: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(250);
/// Bounds the time and memory that a server can make a client spend.
const MAX_PAGES: usize = 64;

/// Why a query has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// Nothing came back. A server behind a NAT may still be joined through its hub.
    #[error("the server does not answer")]
    NoAnswer,
    /// Only a server other than the listed one answered.
    #[error("another server answered, with key {found}")]
    #[non_exhaustive]
    WrongKey {
        /// The key that it gave.
        found: PublicKey,
    },
    /// The server is of a release that this one cannot query.
    #[error("the server speaks query version {theirs}, and this program version {VERSION}")]
    #[non_exhaustive]
    WrongVersion {
        /// The server's version.
        theirs: u8,
    },
}

/// The asking at one address at which the server may be.
#[derive(Default)]
struct Attempts {
    cookie: Option<Cookie>,
    retry: RetryTimer,
    /// Each try has its own nonce, so that a late answer is timed from its own request.
    tries: Vec<(Nonce, Time)>,
}

#[derive(Default)]
pub(super) struct Query {
    candidates: BTreeMap<SocketAddr, Attempts>,
    expected: Option<PublicKey>,
    status: Option<ServerStatus>,
    pages: usize,
    complete: bool,
    deadline: Option<Time>,
    /// Why an answer was of no use.
    trouble: Option<QueryError>,
}

impl Query {
    /// Asks at all `addresses`, and takes the first answer that bears the `expected` key.
    pub(super) fn new(
        addresses: impl IntoIterator<Item = SocketAddr>,
        expected: Option<PublicKey>,
    ) -> Self {
        let unasked = |address| (canonical(address), Attempts::default());
        Self {
            candidates: addresses.into_iter().map(unasked).collect(),
            expected,
            ..Self::default()
        }
    }

    pub(super) fn receive(&mut self, now: Time, source: SocketAddr, datagram: &[u8]) {
        let Some(candidate) = self.candidates.get_mut(&source) else { return };
        if let [QUERY_VERSION_REFUSAL, theirs, ..] = *datagram {
            self.trouble = Some(QueryError::WrongVersion { theirs });
        }
        let sent = |nonce| candidate.tries.iter().find(|(n, _)| *n == nonce).map(|&(_, at)| at);
        match QueryPacket::take(datagram) {
            Some(QueryPacket::Challenge { nonce, cookie }) if sent(nonce).is_some() => {
                let is_first = candidate.cookie.replace(cookie).is_none();
                if is_first {
                    candidate.retry.due = now;
                    self.deadline = Some(now + TIMEOUT);
                }
            }
            Some(QueryPacket::Status { nonce, key, slot, info, first_player, players, more }) => {
                let Some(ping) = sent(nonce).map(|sent| now.since(sent)) else { return };
                if self.expected.is_some_and(|expected| expected != key) {
                    self.trouble = Some(QueryError::WrongKey { found: key });
                    self.candidates.remove(&source);
                    return;
                }
                let first =
                    ServerStatus { address: source, key, slot, ping, info, players: vec![] };
                let status = self.status.get_or_insert(first);
                if usize::from(first_player) == status.players.len() {
                    status.players.extend(players);
                    self.pages += 1;
                    self.complete = !more || self.pages == MAX_PAGES;
                    candidate.tries.clear();
                    candidate.retry.due = now;
                    self.deadline = Some(now + TIMEOUT);
                    self.candidates.retain(|&address, _| address == source);
                }
            }
            _ => {}
        }
    }

    /// Sends what is due, and gives the result once there is one.
    pub(super) fn update(
        &mut self,
        now: Time,
        rng: &mut Rng,
        out: &mut Outbox,
    ) -> Option<Result<ServerStatus, QueryError>> {
        if self.complete {
            return self.status.take().map(Ok);
        }
        if now >= *self.deadline.get_or_insert(now + TIMEOUT) || self.candidates.is_empty() {
            return Some(Err(self.trouble.take().unwrap_or(QueryError::NoAnswer)));
        }
        let first_player = self.status.as_ref().map_or(0, |status| status.players.len() as u16);
        for (&address, candidate) in self.candidates.iter_mut().filter(|(_, c)| c.retry.due <= now)
        {
            let nonce = rng.bytes();
            let ask = QueryPacket::Ask { nonce, cookie: candidate.cookie, first_player };
            out.push(address, &padded(ask.encoded(), MIN_REQUEST_BYTES));
            candidate.tries.push((nonce, now));
            candidate.retry.note_try(now, RETRY);
        }
        None
    }

    pub(super) fn next_wake(&self) -> Time {
        let next_try = self.candidates.values().map(|candidate| candidate.retry.due).min();
        next_try.min(self.deadline).unwrap_or(Time::ZERO)
    }
}
