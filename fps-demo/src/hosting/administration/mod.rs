//! The commands of the console, of administrators in the game, and of `rcon`.

mod desk;
mod filters;
mod players;
mod settings;

pub(super) use desk::Desk;

use super::running::Running;
use super::{Error, maps};
use fragwire::services::admin::{Answer, Call, Commands};
use fragwire::services::bans::Action;

fn commands() -> Commands<Running> {
    const RULE: &str = "PLAYER|KEY|IP|RANGE [TIME] [REASON]";
    let mut commands = Commands::new();
    commands
        .add("status", "", "Lists the players", players::status)
        .add("kick", "PLAYER [REASON]", "Disconnects a player, by id or name", players::kick)
        .add("mute", "PLAYER", "Stops a player's chat", |server, call| {
            players::mute(server, call, true)
        })
        .add("unmute", "PLAYER", "Lets a player chat", |server, call| {
            players::mute(server, call, false)
        })
        .add("ban", RULE, "Keeps out; TIME is like 30m, 12h or 7d", |server, call| {
            filters::add(server, call, Action::Deny)
        })
        .add("allow", RULE, "Lets in, despite a wider ban", |server, call| {
            filters::add(server, call, Action::Allow)
        })
        .add("unban", "KEY|IP|RANGE", "Removes the rules that list it", filters::remove)
        .add("bans", "", "Lists the allow and deny rules", filters::list)
        .add("map", "NAME", "Starts a match on a built-in map or one of the cycle", map)
        .add("say", "TEXT", "Speaks to everyone", say)
        .add("set", "NAME VALUE", "Changes a setting until a reload or restart", settings::set)
        .add("reload", "", "Reads the settings, maps and filters again", settings::reload)
        .add("drain", "", "Lets nobody in, and stops when the match ends", drain)
        .add("stop", "", "Stops the server", stop)
        .keep_secret("set");
    commands
}

fn required<'a>(call: &Call<'a>, what: &str) -> Result<&'a str, String> {
    call.word(0).ok_or(format!("{what} is missing; `help` shows how"))
}

fn map(server: &mut Running, call: &Call) -> Answer {
    let map = maps::find(required(call, "the map's name")?, &server.game.settings().maps)?;
    server.game.change_map(&mut server.host, map);
    Ok(format!("playing {}", server.game.map().name()))
}

fn say(server: &mut Running, call: &Call) -> Answer {
    required(call, "the text")?;
    server.game.say(&mut server.host, call.rest(0));
    Ok("said".into())
}

fn drain(server: &mut Running, _: &Call) -> Answer {
    server.door.is_draining = true;
    server.host.set_full(true);
    server.game.say(&mut server.host, "The server stops after this match.");
    Ok("stopping when the match ends or the last player leaves".into())
}

fn stop(server: &mut Running, _: &Call) -> Answer {
    server.stop_soon();
    Ok("stopping".into())
}

impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.to_string()
    }
}
