//! The game's own admin commands.

use super::settings::{ArenaSettings, find_map};
use crate::game::{Arena, Match, score_of};
use fragwire::runtime::DedicatedServer;
use fragwire::services::admin::{Answer, Call};

pub(super) type Server = DedicatedServer<Arena, ArenaSettings>;

pub(super) fn add(server: &mut Server) {
    server
        .add_command("status", "", "Lists the players")
        .add_command("mute", "PLAYER", "Stops a player's chat")
        .add_command("unmute", "PLAYER", "Lets a player chat")
        .add_command("map", "NAME", "Starts a match on a built-in map or one of the cycle")
        .add_command("say", "TEXT", "Speaks to everyone")
        .add_command("drain", "", "Lets nobody in, and stops when the match ends");
}

pub(super) fn run(server: &mut Server, game: &mut Match, name: &str, call: &Call<'_>) -> Answer {
    match name {
        "mute" | "unmute" => {
            let player = server.named_player(call)?;
            game.mute(player, name == "mute");
            Ok(format!("{name}d {player}"))
        }
        "map" => {
            let map = find_map(call.required("the map's name")?.into(), &game.settings().maps)?;
            game.change_map(server, map);
            Ok(format!("playing {}", game.map().name()))
        }
        "say" => {
            call.required("the text")?;
            game.say(server, call.rest(0));
            Ok("said".into())
        }
        "drain" => {
            server.drain();
            game.say(server, "The server stops after this match.");
            Ok("stopping when the match ends or the last player leaves".into())
        }
        _ => Ok(server.status(["frags", "deaths"], |player| {
            let score = score_of(server.world(), player);
            score.map_or([0; 2], |score| [i64::from(score.frags), score.deaths.into()])
        })),
    }
}
