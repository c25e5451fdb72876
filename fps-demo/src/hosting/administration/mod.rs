//! The commands of the console, of administrators in the game, and of `rcon`.

mod filters;
mod players;

use super::running::Running;
use super::settings::{Form, Setting};
use super::{AUDIT, Error, maps};
use fragwire::services::admin::{Answer, Call, Caller, Commands};
use fragwire::services::bans::Action;

pub(super) fn commands() -> Commands<Running> {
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
        .add("set", "NAME VALUE", "Changes a setting until a reload or restart", set)
        .add("reload", "", "Reads the settings, maps and filters again", reload)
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

fn set(server: &mut Running, call: &Call) -> Answer {
    let setting = Setting::named(required(call, "the setting's name")?)?;
    if !setting.live {
        let name = setting.name;
        let remedy = if name.ends_with("-file") { "`reload`" } else { "restart" };
        return Err(format!(
            "{name} cannot be set while the server runs; change the settings file and {remedy}"
        ));
    }
    let values: Vec<String> = match (setting.form, call.word(1), call.word(2)) {
        (_, None, _) => return Err("the value is missing; \"\" clears a setting".into()),
        (Form::List(_), ..) => (1..)
            .map_while(|index| call.word(index))
            .filter(|word| !word.is_empty())
            .map(Into::into)
            .collect(),
        (_, Some(word), None) => vec![word.into()],
        _ => vec![call.rest(1).into()],
    };
    let mut settings = server.settings.clone();
    setting
        .apply(&mut settings, &values)
        .map_err(|problem| format!("{}: {problem}", setting.name))?;
    let cycle = &server.game.settings().maps;
    let cycle = match (setting.name, call.caller) {
        ("map", Caller::Console) => maps::load_all(&values)?,
        ("map", _) => {
            values.iter().map(|name| maps::find(name, cycle)).collect::<Result<_, _>>()?
        }
        _ => cycle.clone(),
    };
    server.configure(settings, cycle)?;
    let shown =
        if matches!(setting.form, Form::Secret(_)) { "(secret)".into() } else { values.join(" ") };
    tracing::info!(target: AUDIT, caller = %call.caller, value = &*shown, "set {}", setting.name);
    Ok(format!("{} is now {shown}", setting.name))
}

fn reload(server: &mut Running, _: &Call) -> Answer {
    server.door.filters.reload().map_err(Error::from)?;
    server.door.expel_banned(&mut server.host);
    if server.settings.sources.file.is_none() {
        return Ok("reloaded the filters; there is no settings file".into());
    }
    let settings = server.settings.reloaded(server.settings.sources.load()?);
    let cycle = maps::load_all(&settings.maps)?;
    server.configure(settings, cycle)?;
    Ok("reloaded; settings that `set` cannot change take a restart".into())
}

fn drain(server: &mut Running, _: &Call) -> Answer {
    server.door.is_draining = true;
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
