//! Kicks clients whose input stays the same and who send nothing.

use crate::base::{ConnectionId, Time};
use crate::runtime::Settings;
use crate::schema::quantise;
use crate::server::{Server, ServerEvent};
use crate::session::DisconnectReason;
use crate::sync::Game;
use std::collections::BTreeMap;

/// Each client's last inputs, as words, and when it was last active.
#[derive(Default)]
pub(super) struct IdleWatch(BTreeMap<ConnectionId, (Vec<u32>, Time)>);

impl IdleWatch {
    pub fn note_calls<G: Game>(&mut self, server: &Server<G>) {
        for event in server.unread_events() {
            if let ServerEvent::Message { from, .. } | ServerEvent::Request { from, .. } = event {
                self.0.remove(&from.connection);
            }
        }
    }

    pub fn kick<G: Game, S>(&mut self, server: &mut Server<G>, settings: &Settings<S>) {
        let (mut before, now) = (std::mem::take(&mut self.0), server.now());
        if settings.idle_kick.is_zero() {
            return;
        }
        let inputs: BTreeMap<_, _> = server.last_inputs().collect();
        for connection in server.connections().collect::<Vec<_>>() {
            let Some(client) = server.connection(connection) else { continue };
            if client.is_loading || server.is_paused() || settings.admin_keys.contains(&client.key)
            {
                continue;
            }
            let mut words = Vec::new();
            for input in client.players.iter().filter_map(|player| inputs.get(player)) {
                quantise(input, &mut words);
            }
            let unchanged = before.remove(&connection).filter(|(last, _)| *last == words);
            let active_at = unchanged.map_or(now, |(_, since)| since);
            if now.since(active_at) >= settings.idle_kick {
                server.disconnect(connection, DisconnectReason::Kicked("idle for too long".into()));
            }
            self.0.insert(connection, (words, active_at));
        }
    }
}
