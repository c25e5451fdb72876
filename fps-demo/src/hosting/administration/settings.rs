use super::{Running, required};
use crate::game::Map;
use crate::hosting::settings::{Form, Setting};
use crate::hosting::{AUDIT, Error, maps};
use fragwire::services::admin::{Answer, Call, Caller};
use std::sync::Arc;

pub fn set(server: &mut Running, call: &Call) -> Answer {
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
    let (caller, cycle) = (call.caller, &server.game.settings().maps);
    let cycle = match (setting.name, caller) {
        ("map", Caller::Console) => {
            let names = values.clone();
            return server.clerk.send(
                move |_| Ok(maps::load_all(&names)?),
                move |server, cycle| change(server, caller, setting, &values, cycle),
            );
        }
        ("map", _) => {
            values.iter().map(|name| maps::find(name, cycle)).collect::<Result<_, _>>()?
        }
        _ => cycle.clone(),
    };
    change(server, caller, setting, &values, cycle)
}

fn change(
    server: &mut Running,
    caller: Caller,
    setting: &Setting,
    values: &[String],
    cycle: Vec<Arc<Map>>,
) -> Answer {
    let (name, mut settings) = (setting.name, server.settings.clone());
    setting.apply(&mut settings, values).map_err(|problem| format!("{name}: {problem}"))?;
    server.configure(settings, cycle)?;
    let shown =
        if matches!(setting.form, Form::Secret(_)) { "(secret)".into() } else { values.join(" ") };
    tracing::info!(target: AUDIT, %caller, value = &*shown, "set {name}");
    Ok(format!("{name} is now {shown}"))
}

pub fn reload(server: &mut Running, _: &Call) -> Answer {
    let sources = server.settings.sources.clone();
    server.clerk.send(
        |filters| {
            filters.reload().map_err(Error::from)?;
            let Some(sources) = sources else { return Ok(None) };
            let settings = sources.load()?;
            Ok(Some((maps::load_all(&settings.maps)?, settings)))
        },
        |server, read| {
            let Some((cycle, settings)) = read else {
                return Ok("reloaded the filters; the settings came from the menu".into());
            };
            server.configure(server.settings.reloaded(settings), cycle)?;
            Ok("reloaded; settings that `set` cannot change take a restart".into())
        },
    )
}
