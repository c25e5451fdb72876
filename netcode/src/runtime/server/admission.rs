//! Who gets in: bans, tickets, the limit for one address, and draining.

use crate::base::{PeerAddr, PublicKey};
use crate::io::unix_seconds;
use crate::runtime::Settings;
use crate::server::{JoinRequest, Server};
use crate::services::bans::{Filters, Subject};
use crate::services::tickets::{IssuerKey, TicketChecker};
use crate::session::DisconnectReason;
use crate::sync::Game;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The policy, which the server's join filter shares.
#[derive(Clone)]
pub(super) struct Admission(Arc<Mutex<Policy>>);

#[derive(Default)]
pub(super) struct Policy {
    pub is_draining: bool,
    filters: Filters,
    ticket_keys: Vec<IssuerKey>,
    max_per_address: usize,
}

impl Admission {
    pub fn attach<G: Game>(server: &mut Server<G>, filters: Filters) -> Self {
        let admission = Self(Arc::new(Mutex::new(Policy { filters, ..Policy::default() })));
        let shared = admission.clone();
        server.add_join_filter(move |server, request| shared.lock().check(server, request));
        admission
    }

    pub fn configure<S>(&self, settings: &Settings<S>) {
        let mut policy = self.lock();
        policy.ticket_keys.clone_from(&settings.ticket_keys);
        policy.max_per_address = settings.max_per_address;
    }

    /// Also disconnects every client that the new filters keep out.
    pub fn set_filters<G: Game>(&self, server: &mut Server<G>, filters: Filters) {
        let mut policy = self.lock();
        policy.filters = filters;
        for connection in server.connections().collect::<Vec<_>>() {
            let client = server.connection(connection);
            if let Some(Err(reason)) = client.map(|it| policy.check_filters(it.key, it.address)) {
                server.disconnect(connection, reason);
            }
        }
    }

    pub fn lock(&self) -> MutexGuard<'_, Policy> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Policy {
    fn check<G: Game>(
        &self,
        server: &Server<G>,
        join: &JoinRequest,
    ) -> Result<(), DisconnectReason> {
        // A console can do nothing without the password, and must be able to lift its own ban.
        if join.is_console {
            return Ok(());
        }
        self.check_filters(join.key, join.address)?;
        let refused = |why: &str| Err(DisconnectReason::Refused(why.into()));
        if self.is_draining {
            return refused("it is closing after this match");
        }
        if !self.ticket_keys.is_empty() {
            let checker = TicketChecker::new(server.key(), self.ticket_keys.iter().cloned());
            checker.check(&join.ticket, join.key, unix_seconds())?;
        }
        let home = |address: PeerAddr| address.ip().map(Subject::home_of);
        let neighbours = (server.connections().filter_map(|id| server.connection(id)))
            .filter(|other| other.key != join.key && home(other.address) == home(join.address));
        if neighbours.count() >= self.max_per_address {
            return refused("too many players have joined from your address");
        }
        Ok(())
    }

    fn check_filters(&self, key: PublicKey, address: PeerAddr) -> Result<(), DisconnectReason> {
        let denial = self.filters.denial(key, address.ip(), unix_seconds());
        denial.map_or(Ok(()), |rule| Err(DisconnectReason::Banned(rule.explanation())))
    }
}
