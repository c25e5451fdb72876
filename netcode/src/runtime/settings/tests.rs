//! Settings from a file and from flags, with a game's own keys among them.

use super::Form::One;
use super::*;
use clap::{Args, FromArgMatches};

#[derive(Clone, Default)]
struct Moon {
    gravity: f32,
    motd: String,
}

impl GameSettings for Moon {
    fn table() -> Vec<Setting<Self>> {
        let row = Setting::<Self>::new;
        let gravity =
            row("gravity", One("G"), "", |s, v| v.number(0.0..=9.9).map(|it| s.game.gravity = it));
        let motd = row("motd", One("S"), "", |s, v| v.text(0..=9).map(|it| s.game.motd = it));
        let tick_rate =
            row("tick-rate", One("N"), "", |s, v| v.number(1..=30).map(|n| s.server.tick_rate = n));
        vec![gravity.default("1.6").live(), motd, tick_rate.default("30")]
    }
}

fn load(folder: &std::path::Path, text: &str, flags: &[&str]) -> Result<Settings<Moon>, String> {
    let path = folder.join("server.toml");
    std::fs::write(&path, text).unwrap();
    std::fs::write(folder.join("secret"), "\u{FEFF}hunter2\r\n").unwrap();
    let words = [&["moon", "--config", path.to_str().unwrap()], flags].concat();
    let matches = Flags::<Moon>::augment_args(clap::Command::new("moon")).get_matches_from(words);
    Ok(Settings::new("").with_flags(Flags::from_arg_matches(&matches).unwrap())?)
}

fn error_in(text: &str) -> String {
    load(tempfile::tempdir().unwrap().path(), text, &[]).err().unwrap()
}

#[test]
fn a_file_from_windows_is_read_and_flags_beat_it() {
    let text = "\u{FEFF}name = 'Friday'\r\nmax_players = 1_6\r\nport = 9\r\ngravity = 2\r\n\
                motd = '''a\r\nb'''\r\nrcon-password-file = 'secret'\r\n";
    let folder = tempfile::tempdir().unwrap();
    let it = load(folder.path(), text, &["--gravity", "3.5", "--slot", "1"]).unwrap();
    assert_eq!((&*it.name, it.server.max_players, it.game.gravity), ("Friday", 16, 3.5));
    assert_eq!((it.port, it.slot, &*it.game.motd), (None, Some(1), "a\nb"));
    assert_eq!((it.rcon_password.as_deref(), it.server.tick_rate), (Some("hunter2"), 30));
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (line, cause) in [
        ("max-plyers = 8", "did you mean max-players?"),
        ("gravty = 8", "did you mean gravity?"),
        ("gravity = nan", "a number from 0 to 9.9"),
        ("max-players = 9999", "a whole number from 1 to 4096"),
        ("name = ['a', 'b']", "one value"),
        ("format = 2", "format 1"),
        ("tick_rate = 20", "twice"),
        ("join-code-file = 'absent'", "no such file"),
    ] {
        let error = error_in(&format!("tick-rate = 20\n\n{line}\n"));
        assert!(error.contains("server.toml: line 3: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn an_error_does_not_repeat_a_secret() {
    for value in ["hunter2", "'hunter2", &format!("'{}'", "hunter2".repeat(20))] {
        let error = error_in(&format!("rcon-password = {value}"));
        assert!(error.contains("line 1") && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_reload_takes_the_live_settings_and_keeps_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let mut old = load(folder.path(), "gravity = 5\nmotd = 'old'", &["--tag", "eu"]).unwrap();
    old.set("tag", "set").unwrap().server.max_rewind /= 2;
    let text = "tick-rate = 20\ngame-version = 'x'\ntimeout-seconds = 3\nmotd = 'new'\n\
                handshakes-per-second = 7\nmax-players = 5\n";
    std::fs::write(folder.path().join("server.toml"), text).unwrap();
    let new = old.clone().reloaded().unwrap().unwrap();
    assert_eq!((new.game.gravity, &*new.game.motd, &*new.tag), (1.6, "old", "eu"));
    old.server.max_players = 5;
    assert_eq!(format!("{:?}", new.server), format!("{:?}", old.server));
}
