//! Keeps one server listed on one hub.

use super::link::{HUB_TIMEOUT, HubLink, LinkEvent, retry_after};
use super::messages::{Details, Refusal, Reply, Request};
use super::network::seen_through;
use super::{HubAddress, HubError};
use crate::base::{Outbox, RetryTimer, Route, Time};
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

/// Renewals also keep the router's mapping to the hub open, and many routers forget one in 30 s.
const MAX_RENEWAL_INTERVAL: Duration = Duration::from_secs(15);
const MIN_RENEWAL_INTERVAL: Duration = Duration::from_millis(100);
/// However often the description changes or a nudge comes, the hub hears no more often than this.
const CHANGE_INTERVAL: Duration = Duration::from_millis(500);
const RETRY_AFTER_REFUSAL: Duration = Duration::from_secs(10);
/// A server that stops waits no longer than this for a hub.
const REMOVAL_TIMEOUT: Duration = Duration::from_secs(1);
/// A game may not wait for a removal at all, so it is sent this often at once.
const REMOVAL_COPIES: usize = 3;

/// How a server stands with one hub.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegistrationStatus {
    /// The hub has yet to answer.
    Registering,
    /// The hub lists the server.
    #[non_exhaustive]
    Registered {
        /// The address that it gives to players.
        address: SocketAddr,
    },
    /// The hub refused or is silent. The server runs on, and keeps trying.
    Failing(HubError),
    /// The server has asked to be taken off the list.
    Withdrawn,
}

impl fmt::Display for RegistrationStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registering => f.write_str("registering"),
            Self::Registered { address } => write!(f, "listed at {address}"),
            Self::Failing(error) => write!(f, "not listed: {error}"),
            Self::Withdrawn => f.write_str("taken off the list"),
        }
    }
}

pub(super) struct Registration {
    link: HubLink,
    status: RegistrationStatus,
    /// Whether the hub may lack the current details.
    changed: bool,
    /// The first request whose answer counts. All since then have carried the current details.
    awaited: Option<u64>,
    /// The newest request on this channel that has been answered.
    answered: u64,
    unanswered_since: Option<Time>,
    last_sent: Time,
    /// Due for the next renewal once a request is answered.
    retry: RetryTimer,
    withdrawing: bool,
}

impl Registration {
    pub(super) fn new(link: HubLink) -> Self {
        Self {
            link,
            status: RegistrationStatus::Registering,
            changed: true,
            awaited: None,
            answered: 0,
            unanswered_since: None,
            last_sent: Time::ZERO,
            retry: RetryTimer::default(),
            withdrawing: false,
        }
    }

    pub(super) fn status(&self) -> (&HubAddress, &RegistrationStatus) {
        (self.link.hub(), &self.status)
    }

    pub(super) fn note_change(&mut self) {
        (self.changed, self.awaited) = (true, None);
        self.hurry();
    }

    pub(super) fn withdraw(&mut self) {
        if !self.withdrawing {
            (self.withdrawing, self.awaited, self.retry.due) = (true, None, Time::ZERO);
            self.unanswered_since = None;
            if !self.link.is_open() {
                // A hub that has long been silent is not due a call for seconds.
                self.link.reopen();
            }
        }
    }

    fn timeout(&self) -> Duration {
        if self.withdrawing { REMOVAL_TIMEOUT } else { HUB_TIMEOUT }
    }

    fn hurry(&mut self) {
        self.retry.due = self.retry.due.min(self.last_sent + CHANGE_INTERVAL);
    }

    /// Gives what the hub sent unasked, with the hub's address.
    pub(super) fn receive(
        &mut self,
        now: Time,
        from: Route,
        datagram: &[u8],
        details: &Details,
    ) -> Option<(SocketAddr, Reply)> {
        match self.link.receive(now, from, datagram)? {
            LinkEvent::Opened => {
                (self.changed, self.awaited, self.answered) = (true, None, 0);
                self.retry.due = now;
            }
            LinkEvent::Nudged => self.hurry(),
            LinkEvent::Reply(0, notice) => return Some((self.link.address()?, notice)),
            LinkEvent::Reply(answers, reply) => {
                if self.awaited.take_if(|awaited| answers >= *awaited).is_some() {
                    (self.unanswered_since, self.retry.tries) = (None, 0);
                    self.take_answer(now, reply, details);
                } else if answers > self.answered && !self.withdrawing {
                    // The details may change faster than the hub answers. An answer about older
                    // ones still tells how the server stands, and leaves the newer ones due.
                    let (changed, next_send) = (self.changed, self.retry.due);
                    self.unanswered_since = None;
                    self.take_answer(now, reply, details);
                    self.changed |= changed;
                    self.retry.due = self.retry.due.min(next_send);
                }
                self.answered = self.answered.max(answers);
            }
        }
        None
    }

    fn take_answer(&mut self, now: Time, reply: Reply, details: &Details) {
        match reply {
            _ if self.withdrawing => self.set_status(RegistrationStatus::Withdrawn),
            Reply::Registered { address, lease_ms } => {
                let interval = Duration::from_millis(lease_ms / 3);
                self.retry.due = now + interval.clamp(MIN_RENEWAL_INTERVAL, MAX_RENEWAL_INTERVAL);
                self.changed = false;
                let listed = self.link.address().map_or(address, |h| seen_through(address, h.ip()));
                let status = RegistrationStatus::Registered { address: listed };
                if let Some(advertised) = details.advertise.filter(|&wanted| wanted != address)
                    && status != self.status
                {
                    tracing::warn!(
                        "hub {} does not list {advertised}: it hears this server from another IP, \
                         outside its --trusted networks",
                        self.link.hub()
                    );
                }
                self.set_status(status);
            }
            Reply::Refused { reason: Refusal::NOT_LISTED } => self.note_change(),
            Reply::Refused { reason } => {
                (self.changed, self.retry.due) = (true, now + RETRY_AFTER_REFUSAL);
                self.set_status(RegistrationStatus::Failing(reason.into()));
            }
            _ => {}
        }
    }

    fn set_status(&mut self, status: RegistrationStatus) {
        match &status {
            _ if status == self.status => {}
            RegistrationStatus::Failing(_) => tracing::warn!("hub {}: {status}", self.link.hub()),
            _ => tracing::debug!("hub {}: {status}", self.link.hub()),
        }
        self.status = status;
    }

    pub(super) fn update(&mut self, now: Time, details: &Details, out: &mut Outbox) {
        if self.next_wake().is_none_or(|wake| now < wake) {
            return;
        }
        let never_called = self.link.address().is_none();
        let silent = now.since(*self.unanswered_since.get_or_insert(now)) >= self.timeout();
        if self.withdrawing && (silent || never_called) {
            return self.set_status(RegistrationStatus::Withdrawn);
        } else if silent {
            self.set_status(RegistrationStatus::Failing(self.link.trouble()));
            self.unanswered_since = Some(now);
            if self.link.is_open() {
                self.link.reopen();
            }
        }
        self.link.update(now, out);
        if !self.link.is_open() {
            return;
        }
        let (request, copies) = match (self.withdrawing, self.changed) {
            (true, _) => (Request::Remove {}, REMOVAL_COPIES),
            (false, true) => (Request::Register { details: details.clone() }, 1),
            (false, false) => (Request::Renew {}, 1),
        };
        for _ in 0..copies {
            let sent = self.link.send(&request, out);
            self.awaited = self.awaited.or(sent);
        }
        self.last_sent = now;
        self.retry.note_try(now, retry_after(self.retry.tries));
    }

    pub(super) fn next_wake(&self) -> Option<Time> {
        let never_called = self.withdrawing && self.link.address().is_none();
        let wake = if never_called { Time::ZERO } else { self.link.next_wake(self.retry.due) };
        let wake = self.unanswered_since.map_or(wake, |since| wake.min(since + self.timeout()));
        (self.status != RegistrationStatus::Withdrawn).then_some(wake)
    }
}
