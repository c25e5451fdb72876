//! The settings file: TOML, with the flags' names as its keys.

use super::{Form, ServerSettings, Setting};
use crate::game::Map;
use fragwire::io::{FileError, read_file};
use std::path::Path;
use toml::de::{DeTable, DeValue};

const MAX_FILE_BYTES: u64 = 1 << 20;
/// A file may say `format = 1`, so that a release that reads keys differently can tell.
const FORMAT: &str = "1";

pub fn apply(path: &Path, settings: &mut ServerSettings) -> Result<(), FileError> {
    let invalid = |problem: &str| FileError::invalid(path, problem);
    let bytes = read_file(path, MAX_FILE_BYTES)?.ok_or_else(|| invalid("no such settings file"))?;
    apply_bytes(&bytes, path.parent().unwrap_or(path), settings).map_err(|(offset, problem)| {
        let line = bytes[..offset.min(bytes.len())].split(|&byte| byte == b'\n').count();
        invalid(&format!("line {line}: {problem}"))
    })
}

/// An error comes with its place in the file. It never quotes the line, which may hold a secret.
fn apply_bytes(
    bytes: &[u8],
    folder: &Path,
    settings: &mut ServerSettings,
) -> Result<(), (usize, String)> {
    let text = std::str::from_utf8(bytes)
        .map_err(|error| (error.valid_up_to(), "not UTF-8 text; save it as UTF-8".into()))?;
    let table = DeTable::parse(text)
        .map_err(|error| (error.span().map_or(0, |span| span.start), error.message().into()))?;
    let mut entries: Vec<_> = table.get_ref().iter().collect();
    // A later format may have keys that this release lacks, so the format is judged first.
    entries.sort_by_key(|(key, _)| (key.get_ref() != "format", key.span().start));
    let mut seen = Vec::new();
    for (key, value) in entries {
        let (name, at) = (&**key.get_ref(), |problem| (key.span().start, problem));
        let values = texts(value.get_ref());
        if name == "format" {
            let found = fragwire::printable(&values.map_err(at)?.join(" "), 16);
            if found == FORMAT {
                continue;
            }
            return Err(at(format!(
                "has version {found}; this release reads only format {FORMAT}"
            )));
        }
        let setting = Setting::named(name).map_err(at)?;
        let named = |problem| at(format!("{}: {problem}", setting.name));
        if seen.contains(&setting.name) {
            return Err(named("is set twice".into()));
        }
        seen.push(setting.name);
        let values = values.map_err(named)?.into_iter();
        let values: Vec<_> = values.map(|value| beside(folder, setting, value)).collect();
        setting.apply(settings, &values).map_err(named)?;
        if setting.name == "map" {
            crate::hosting::maps::load_all(&values).map_err(|error| named(error.to_string()))?;
        }
    }
    Ok(())
}

fn texts(value: &DeValue) -> Result<Vec<String>, String> {
    let text = |value: &DeValue| match value {
        DeValue::String(text) => Ok(text.replace("\r\n", "\n")),
        DeValue::Boolean(switch) => Ok(switch.to_string()),
        DeValue::Float(number) => Ok(number.as_str().to_owned()),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map(|number| number.to_string())
            .map_err(|_| "the number is too large; put text in quotes".to_owned()),
        other => Err(format!("expected text, a number, true or false, not a {}", other.type_str())),
    };
    match value {
        DeValue::Array(items) => items.iter().map(|item| text(item.get_ref())).collect(),
        single => Ok(vec![text(single)?]),
    }
}

/// A path in the file means the same wherever the server is started from.
fn beside(folder: &Path, setting: &Setting, value: String) -> String {
    let path = folder.join(&value);
    let names_file = match setting.name {
        "map" => Map::embedded(&value).is_none() && path.is_file(),
        "hub" => path.is_file(),
        _ => setting.form == Form::Path,
    };
    if names_file { path.to_string_lossy().into_owned() } else { value }
}

#[cfg(test)]
mod tests {
    use super::super::Sources;
    use super::*;

    fn load(text: &str, flags: &[(&str, &str)]) -> Result<ServerSettings, String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("server.toml");
        std::fs::write(&path, text).unwrap();
        std::fs::write(folder.path().join("secret"), "\u{FEFF}hunter2\r\n").unwrap();
        let flag = |&(name, value): &(_, &str)| (Setting::named(name).unwrap(), vec![value.into()]);
        let flags = flags.iter().map(flag).collect();
        Sources { file: Some(path), flags, ..Sources::default() }.load().map_err(|e| e.to_string())
    }

    #[test]
    fn a_file_from_windows_is_read_and_flags_beat_it() {
        let text = "\u{FEFF}name = 'Friday'\r\nmax_players = 1_6\r\nport = 9\r\nbots = 2\r\n\
                    motd = '''a\r\nb'''\r\nrcon-password-file = 'secret'\r\n";
        let settings = load(text, &[("bots", "3"), ("slot", "1")]).unwrap();
        assert_eq!((&*settings.name, settings.max_players, settings.bots), ("Friday", 16, 3));
        assert_eq!((settings.port, settings.slot, &*settings.motd), (None, Some(1), "a\nb"));
        assert_eq!(settings.rcon_password.as_deref(), Some("hunter2"));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (line, cause) in [
            ("max-plyers = 8", "did you mean max-players?"),
            ("max-players = 999", "from 1 to 256"),
            ("mode = 'team-dethmatch'", "did you mean team-deathmatch?"),
            ("map = ['arena', 'areena']", "did you mean arena?"),
            ("name = ['a', 'b']", "one value"),
            ("format = 2", "format 1"),
            ("tick_rate = 64", "twice"),
            ("join-code-file = 'absent'", "no such file"),
        ] {
            let error = load(&format!("tick-rate = 64\n\n{line}\n"), &[]).err().unwrap();
            assert!(error.contains("server.toml: line 3: ") && error.contains(cause), "{error}");
        }
    }

    #[test]
    fn an_error_does_not_repeat_a_secret() {
        for value in ["hunter2", "'hunter2", &format!("'{}'", "hunter2".repeat(20))] {
            let error = load(&format!("rcon-password = {value}"), &[]).err().unwrap();
            assert!(error.contains("line 1") && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn a_reload_keeps_what_a_running_server_would_refuse_to_change() {
        use fragwire::{SecretKey, Server, io::os_rng};
        let old = load("", &[]).unwrap();
        let key = SecretKey::generate(&mut os_rng());
        let mut server =
            Server::<crate::game::Arena>::new(old.server_config(), key, os_rng()).unwrap();
        let text = "tick-rate = 32\ngame-version = 'x'\ntimeout-seconds = 3\n\
                    handshakes-per-second = 7\nmax-players = 5\n";
        server.reconfigure(old.reloaded(load(text, &[]).unwrap()).server_config()).unwrap();
        assert_eq!((server.config().max_players, server.config().tick_rate), (5, 64));
    }
}
