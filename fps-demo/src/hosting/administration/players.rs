use super::{Running, required};
use crate::game::score_of;
use fragwire::services::admin::{Answer, Call};
use fragwire::{DisconnectReason, MAX_NAME_BYTES, PlayerId, PublicKey, Roster};
use std::fmt::Write;

/// The player with this id, or else the only one with this name. `None` if there is neither.
pub fn find(roster: &Roster, typed: &str) -> Result<Option<PlayerId>, String> {
    let id = typed.trim_start_matches('#').parse().map(PlayerId);
    if let Some(id) = id.ok().filter(|&id| roster.get(id).is_some()) {
        return Ok(Some(id));
    }
    let mut named =
        roster.iter().filter(|(_, info)| info.name.to_lowercase() == typed.to_lowercase());
    match (named.next(), named.next()) {
        (Some(_), Some(_)) => {
            Err(format!("several players are called {typed}; use an id from `status`"))
        }
        (only, _) => Ok(only.map(|(id, _)| id)),
    }
}

/// Known also while a dropped player's seat is held.
pub fn key(server: &Running, player: PlayerId) -> Result<PublicKey, String> {
    server.game.key_of(player).ok_or("that player is a bot; see `set bots`".into())
}

fn named(server: &Running, call: &Call) -> Result<PlayerId, String> {
    let typed = required(call, "the player's id or name")?;
    find(server.host.roster(), typed)?.ok_or(format!("there is no player {typed}; see `status`"))
}

pub fn status(server: &mut Running, _: &Call) -> Answer {
    let Running { host, settings, game, door, .. } = server;
    let (name, map, taken) = (&settings.name, game.map().name(), host.seats_taken());
    let draining = if door.is_draining { ", draining" } else { "" };
    let mut text = format!("{name}: {map}, {taken}/{} seats taken{draining}", settings.max_players);
    let width = host.roster().iter().map(|(_, info)| info.name.len()).fold(4, usize::max);
    let width = width.min(MAX_NAME_BYTES);
    let _ = write!(text, "\n  id  {:width$}  frags  deaths  ping  address and key", "name");
    for (id, info) in host.roster().iter() {
        let score = score_of(host.world(), id);
        let (frags, deaths, ping) = score.map_or((0, 0, 0), |s| (s.frags, s.deaths, s.ping_ms));
        let place = match host.connection_of(id).and_then(|connection| host.connection(connection))
        {
            Some(client) => format!("{} {}", client.address, client.key),
            None => (if info.is_bot { "bot" } else { "away" }).into(),
        };
        let _ = write!(
            text,
            "\n{:4}  {:width$}  {frags:5}  {deaths:6}  {ping:4}  {place}",
            id.0, info.name
        );
    }
    Ok(text)
}

pub fn kick(server: &mut Running, call: &Call) -> Answer {
    let player = named(server, call)?;
    key(server, player)?;
    match server.host.connection_of(player) {
        Some(id) => server.host.disconnect(id, DisconnectReason::Kicked(call.rest(1).into())),
        None => server.host.remove_player(player),
    }
    Ok(format!("kicked {player}"))
}

pub fn mute(server: &mut Running, call: &Call, muted: bool) -> Answer {
    let player = named(server, call)?;
    key(server, player)?;
    server.game.mute(player, muted);
    Ok(format!("{} {player}", if muted { "muted" } else { "unmuted" }))
}
