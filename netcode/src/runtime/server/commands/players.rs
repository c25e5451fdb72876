//! The commands that list and name players.

use crate::base::{PlayerId, PublicKey};
use crate::runtime::{DedicatedServer, GameSettings};
use crate::services::admin::{Answer, Call};
use crate::session::DisconnectReason;
use crate::sync::Game;
use std::fmt::Display;

impl<G: Game, S: GameSettings> DedicatedServer<G, S> {
    /// The answer to `status`, with columns of the game's own, such as scores.
    pub fn status<const N: usize, T: Display>(
        &self,
        columns: [&str; N],
        values: impl Fn(PlayerId) -> [T; N],
    ) -> String {
        let (name, taken, seats) =
            (&self.settings.name, self.seats_taken(), self.config().max_players);
        let map = Some(&self.info().map).filter(|map| !map.is_empty());
        let map = map.map(|map| format!("{map}, ")).unwrap_or_default();
        let draining = if self.is_draining() { ", draining" } else { "" };
        let width = self.roster().iter().map(|(_, info)| info.name.len()).fold(4, usize::max);
        let titles = columns.map(|title| format!("{title}  ")).concat();
        let mut lines = vec![
            format!("{name}: {map}{taken}/{seats} seats taken{draining}"),
            format!("  id  {:width$}  {titles}ping  address and key", "name"),
        ];
        for (id, info) in self.roster().iter() {
            let cells = values(id).into_iter().zip(columns.map(str::len));
            let cells: String = cells.map(|(value, width)| format!("{value:>width$}  ")).collect();
            let connection = self.connection_of(id);
            let stats = connection.and_then(|connection| self.connection_stats(connection));
            let ping = stats.map_or(0, |stats| stats.link.round_trip.as_millis());
            let place = match connection.and_then(|connection| self.connection(connection)) {
                Some(client) => format!("{} {}", client.address, client.key),
                None => (if info.is_bot { "bot" } else { "away" }).into(),
            };
            lines.push(format!("{:4}  {:width$}  {cells}{ping:4}  {place}", id.0, info.name));
        }
        lines.join("\n")
    }

    /// The player whom a command's first argument names, by id or by name. A bot is refused.
    pub fn named_player(&self, call: &Call<'_>) -> Result<PlayerId, String> {
        let typed = call.required("the player's id or name")?;
        let player =
            self.find(typed)?.ok_or(format!("there is no player {typed}; see `status`"))?;
        self.human_key(player).map(|_| player)
    }

    /// The player with this id or this name, if there is one. `#3` is always an id.
    pub(super) fn find(&self, typed: &str) -> Result<Option<PlayerId>, String> {
        let id = typed.trim_start_matches('#').parse().map(PlayerId).ok();
        let id = id.filter(|&id| self.roster().get(id).is_some());
        let wanted = typed.to_lowercase();
        let named = self.roster().iter().find(|(_, info)| info.name.to_lowercase() == wanted);
        match (id, named.map(|(id, _)| id)) {
            (Some(PlayerId(id)), Some(PlayerId(named)))
                if id != named && !typed.starts_with('#') =>
            {
                Err(format!(
                    "{typed} is ambiguous: say #{id} for the player with that id, or #{named} for \
                     the one with that name"
                ))
            }
            (id, named) => Ok(id.or(named)),
        }
    }

    pub(super) fn human_key(&self, player: PlayerId) -> Result<PublicKey, String> {
        self.key_of(player).ok_or("that player is a bot".into())
    }

    pub(super) fn kick(&mut self, call: &Call<'_>) -> Answer {
        let player = self.named_player(call)?;
        match self.connection_of(player) {
            Some(id) => self.disconnect(id, DisconnectReason::Kicked(call.rest(1).into())),
            None => self.remove_player(player),
        }
        Ok(format!("kicked {player}"))
    }
}
