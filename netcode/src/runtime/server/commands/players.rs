//! The commands that list and name players.

use crate::base::{PlayerId, PublicKey};
use crate::calls::{MAX_NAME_BYTES, name_as_typed};
use crate::runtime::{DedicatedServer, GameSettings};
use crate::services::admin::{Answer, Call, unquoted};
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
        let player = self.find(call)?.ok_or(format!("there is no player {typed}; see `status`"))?;
        self.human_key(player).map(|_| player)
    }

    /// The player whose id or name is the first argument, if there is one. `#3` is always an id.
    pub(super) fn find(&self, call: &Call<'_>) -> Result<Option<PlayerId>, String> {
        let called = |wanted: &str| {
            let wanted = name_as_typed(wanted);
            self.roster().iter().find(|(_, info)| name_as_typed(&info.name) == wanted)
        };
        let mut words = (0..).map_while(|index| call.word(index));
        let typed = words.next().unwrap_or_default();
        let mut longer = typed.to_owned();
        for word in words.take(MAX_NAME_BYTES / 2) {
            longer = format!("{longer} {word}");
            if let Some((PlayerId(id), info)) = called(&longer) {
                return Err(format!(
                    "{typed} is ambiguous: for {}, quote the name or say #{id}",
                    info.name
                ));
            }
        }
        let number = typed.trim_start_matches('#').parse().map(PlayerId).ok();
        let id = number.filter(|&id| self.roster().get(id).is_some());
        let named = called(typed).or_else(|| called(unquoted(typed)));
        let named = named.filter(|_| number.is_none() || !typed.starts_with('#'));
        match (id, named.map(|(id, _)| id)) {
            (Some(PlayerId(id)), Some(PlayerId(named))) if id != named => Err(format!(
                "{typed} is ambiguous: say #{id} for the player with that id, or #{named} for \
                     the one with that name"
            )),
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
