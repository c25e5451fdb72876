//! Handshakes on several routes at once.

use super::client_handshake::{ClientHandshake, HandshakeParameters, Progress};
use super::handshake::{Agreement, Handshake};
use super::idle_timeout::IdleTimeout;
use super::{DisconnectReason, RejectionCause};
use crate::base::{Outbox, Rng, Route, Time};
use std::time::Duration;

/// Routes beyond this many are ignored.
const MAX_ROUTES: usize = 32;

/// What became of one route to a server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RouteOutcome {
    /// It has not answered yet.
    Trying,
    /// It was the first to prove the server's key.
    Chosen,
    /// Another was chosen before it answered.
    Overtaken,
    /// It led nowhere, or to the wrong server.
    Failed(DisconnectReason),
}

struct Runner {
    route: Route,
    outcome: RouteOutcome,
    attempt: Option<ClientHandshake>,
    idle_timeout: Option<IdleTimeout>,
}

pub(super) struct Race {
    pub parameters: HandshakeParameters,
    runners: Vec<Runner>,
}

impl Race {
    pub fn new(parameters: HandshakeParameters) -> Self {
        Self { parameters, runners: Vec::new() }
    }

    pub fn add(&mut self, route: Route) {
        if self.runners.len() < MAX_ROUTES && self.runners.iter().all(|r| r.route != route) {
            let decided = self.runners.iter().any(|r| r.outcome == RouteOutcome::Chosen);
            let outcome = if decided { RouteOutcome::Overtaken } else { RouteOutcome::Trying };
            self.runners.push(Runner { route, outcome, attempt: None, idle_timeout: None });
        }
    }

    pub fn outcomes(&self) -> impl Iterator<Item = (Route, &RouteOutcome)> {
        self.runners.iter().map(|runner| (runner.route, &runner.outcome))
    }

    pub fn receive(
        &mut self,
        now: Time,
        datagram: &[u8],
        out: &mut Outbox,
    ) -> Result<Option<Agreement>, RejectionCause> {
        let packet = Handshake::parse(datagram).ok_or(RejectionCause::Damaged)?;
        let (Handshake::WrongProtocol { id, .. }
        | Handshake::Cookie { id, .. }
        | Handshake::Reply { id, .. }) = packet
        else {
            return Err(RejectionCause::Damaged);
        };
        // The echo finds the route, since a server with several addresses may answer from another.
        let (outcome, attempt) = (self.runners.iter_mut())
            .filter_map(|r| Some((&mut r.outcome, r.attempt.as_mut()?)))
            .find(|(_, attempt)| attempt.id == id)
            .ok_or(RejectionCause::UnknownSession)?;
        match outcome {
            RouteOutcome::Trying => {}
            RouteOutcome::Overtaken => return Ok(None),
            _ => return Err(RejectionCause::Replayed),
        }
        match attempt.receive(now, &packet, &self.parameters)? {
            Progress::Waiting => attempt.send_if_due(now, out),
            Progress::Failed(reason) => *outcome = RouteOutcome::Failed(reason),
            Progress::Agreed(agreement) => {
                attempt.send_if_due(now, out);
                *outcome = RouteOutcome::Chosen;
                let others = self.runners.iter_mut().filter(|r| r.outcome == RouteOutcome::Trying);
                others.for_each(|runner| runner.outcome = RouteOutcome::Overtaken);
                return Ok(Some(agreement));
            }
        }
        Ok(None)
    }

    pub fn update(&mut self, now: Time, timeout: Duration, rng: &mut Rng, out: &mut Outbox) {
        for runner in self.runners.iter_mut().filter(|runner| runner.is_running()) {
            let silence = runner.idle_timeout.get_or_insert_with(|| IdleTimeout::new(now, timeout));
            if silence.expired(now) && runner.outcome == RouteOutcome::Trying {
                runner.outcome = RouteOutcome::Failed(DisconnectReason::NoAnswer);
            } else {
                let start = || ClientHandshake::new(runner.route, &self.parameters, rng);
                runner.attempt.get_or_insert_with(start).send_if_due(now, out);
            }
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        let running = self.runners.iter().filter(|runner| runner.is_running());
        running.map(|r| r.attempt.as_ref().map_or(Time::ZERO, |attempt| attempt.resend.due)).min()
    }

    /// Runs the race again with new ephemeral keys. Each route keeps its deadline.
    pub fn restart(&mut self) {
        for runner in &mut self.runners {
            if !matches!(runner.outcome, RouteOutcome::Failed(_)) {
                (runner.outcome, runner.attempt) = (RouteOutcome::Trying, None);
            }
        }
    }

    /// Why the race is lost, if every route has failed. An answer says more than silence, and
    /// the right server's answer more than a stranger's.
    pub fn failure(&self) -> Option<DisconnectReason> {
        let reasons = self.runners.iter().map(|runner| match &runner.outcome {
            RouteOutcome::Failed(reason) => Some(reason),
            _ => None,
        });
        let telling = |reason: &Option<&DisconnectReason>| match reason {
            None => 0,
            Some(DisconnectReason::NoAnswer) => 3,
            Some(DisconnectReason::WrongServerKey { .. }) => 2,
            Some(_) => 1,
        };
        reasons.min_by_key(telling)?.cloned()
    }
}

impl Runner {
    fn is_running(&self) -> bool {
        matches!(self.outcome, RouteOutcome::Trying | RouteOutcome::Chosen)
    }
}
