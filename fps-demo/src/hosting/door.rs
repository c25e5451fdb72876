//! Who gets in, and who is put out again.

use super::ServerSettings;
use crate::game::{Arena, Input};
use fragwire::io::unix_seconds;
use fragwire::services::bans::{Filters, Subject};
use fragwire::services::tickets::TicketChecker;
use fragwire::{
    ConnectionId, DisconnectReason, JoinRequest, PeerAddr, PublicKey, Server, ServerEvent, Time,
};
use std::collections::BTreeMap;

pub(super) struct Door {
    filters: Filters,
    /// While the server waits for the match's end to stop, no newcomer gets in.
    pub is_draining: bool,
    pub refused: u64,
    visitors: BTreeMap<ConnectionId, Visitor>,
}

struct Visitor {
    name: String,
    last_input: Input,
    active_at: Time,
}

impl Door {
    pub fn new(filters: Filters) -> Self {
        Self { filters, is_draining: false, refused: 0, visitors: BTreeMap::new() }
    }

    pub fn handle(
        &mut self,
        server: &mut Server<Arena>,
        settings: &ServerSettings,
        event: &ServerEvent<Arena>,
    ) {
        match event {
            ServerEvent::JoinRequest(request) => match self.vet(server, settings, request) {
                Ok(()) => server.accept(request.connection),
                Err(reason) => {
                    let JoinRequest { key, address, .. } = request;
                    tracing::info!(%key, %address, %reason, "refused");
                    self.refused += 1;
                    server.refuse(request.connection, reason);
                }
            },
            &ServerEvent::Connected { connection, .. } => {
                let Some(client) = server.connection(connection) else { return };
                let player = client.players.first().and_then(|&id| server.roster().get(id));
                let name = player.map_or("observer", |player| &player.name).to_owned();
                tracing::info!(name = &*name, key = %client.key, address = %client.address, "joined");
                let visitor =
                    Visitor { name, last_input: Input::default(), active_at: server.now() };
                self.visitors.insert(connection, visitor);
            }
            ServerEvent::Disconnected { connection, reason, .. } => {
                if let Some(visitor) = self.visitors.remove(connection) {
                    tracing::info!(name = &*visitor.name, %reason, "left");
                }
            }
            ServerEvent::Message { from, .. } | ServerEvent::Request { from, .. } => {
                if let Some(visitor) = self.visitors.get_mut(&from.connection) {
                    visitor.active_at = server.now();
                }
            }
            _ => {}
        }
    }

    /// Disconnects every client that the new filters keep out.
    pub fn set_filters(&mut self, server: &mut Server<Arena>, filters: Filters) {
        self.filters = filters;
        for &connection in self.visitors.keys() {
            let client = server.connection(connection);
            if let Some(Err(reason)) =
                client.map(|client| self.check_filters(client.key, client.address))
            {
                server.disconnect(connection, reason);
            }
        }
    }

    fn vet(
        &self,
        server: &Server<Arena>,
        settings: &ServerSettings,
        request: &JoinRequest,
    ) -> Result<(), DisconnectReason> {
        // A console can do nothing without the password, and must be able to lift its own ban.
        if request.is_console {
            return Ok(());
        }
        self.check_filters(request.key, request.address)?;
        let refused = |why: &str| Err(DisconnectReason::Refused(why.into()));
        if request.names.len() > 1 {
            return refused("this game has one player for each client");
        }
        if self.is_draining {
            return refused("it is closing after this match");
        }
        if !settings.ticket_keys.is_empty() {
            let checker = TicketChecker::new(server.key(), settings.ticket_keys.iter().cloned());
            checker.check(&request.ticket, request.key, unix_seconds())?;
        }
        let home = |address: PeerAddr| address.ip().map(Subject::home_of);
        let neighbours =
            (server.connections().filter_map(|id| server.connection(id))).filter(|other| {
                other.key != request.key && home(other.address) == home(request.address)
            });
        if neighbours.count() >= settings.max_per_address {
            return refused("too many players have joined from your address");
        }
        Ok(())
    }

    fn check_filters(&self, key: PublicKey, address: PeerAddr) -> Result<(), DisconnectReason> {
        let denial = self.filters.denial(key, address.ip(), unix_seconds());
        denial.map_or(Ok(()), |rule| Err(DisconnectReason::Banned(rule.explanation())))
    }

    pub fn kick_idle(&mut self, server: &mut Server<Arena>, settings: &ServerSettings) {
        if settings.idle_kick_seconds == 0 {
            return;
        }
        for (&connection, visitor) in &mut self.visitors {
            let Some(client) = server.connection(connection) else { continue };
            let input = server.last_inputs().find(|(player, _)| client.players.contains(player));
            let input = input.map_or(visitor.last_input, |(_, input)| input);
            let is_excused = client.is_loading || settings.admin_keys.contains(&client.key);
            if std::mem::replace(&mut visitor.last_input, input) != input || is_excused {
                visitor.active_at = server.now();
            }
            if server.now().since(visitor.active_at).as_secs() >= settings.idle_kick_seconds.into()
            {
                server.disconnect(connection, DisconnectReason::Kicked("idle for too long".into()));
            }
        }
    }
}
