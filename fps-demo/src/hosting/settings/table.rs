use super::ServerSettings;
use super::values::*;
use crate::game::{MAX_BOTS, MAX_MOTD_BYTES, MAX_PLAYERS};
use Form::*;
use std::time::Duration;

const WEEK: u32 = 7 * 86_400;

/// How a setting's value is written. The text names it in `--help`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    One(&'static str),
    List(&'static str),
    Switch,
    /// In a settings file, relative to that file.
    Path,
    /// Never shown, and also read from the environment.
    Secret(&'static str),
}

type Applied = Result<(), String>;

enum Setter {
    One(fn(&mut ServerSettings, &str) -> Applied),
    List(fn(&mut ServerSettings, &[String]) -> Applied),
}

pub struct Setting {
    pub name: &'static str,
    pub form: Form,
    pub help: &'static str,
    /// Whether a running server takes a new value.
    pub live: bool,
    setter: Setter,
}

impl Setting {
    /// The setting of this name, or an error that names the nearest one.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let plain = name.replace('_', "-");
        SETTINGS.iter().find(|setting| setting.name == plain).ok_or_else(|| {
            let nearest = nearest(&plain, SETTINGS.iter().map(|setting| setting.name));
            format!(
                "unknown setting \"{}\"; did you mean {nearest}?",
                fragwire::printable(name, 80)
            )
        })
    }

    pub fn apply(&self, settings: &mut ServerSettings, values: &[String]) -> Applied {
        match (&self.setter, values) {
            (Setter::List(set), _) => set(settings, values),
            (Setter::One(set), [value]) => set(settings, value),
            (Setter::One(_), _) => Err("expected one value".into()),
        }
    }

    pub fn variable(&self) -> Option<String> {
        matches!(self.form, Secret(_))
            .then(|| format!("FRAGWIRE_{}", self.name.to_uppercase().replace('-', "_")))
    }

    const fn live(self) -> Self {
        Self { live: true, ..self }
    }
}

const fn one(
    name: &'static str,
    form: Form,
    help: &'static str,
    set: fn(&mut ServerSettings, &str) -> Applied,
) -> Setting {
    Setting { name, form, help, live: false, setter: Setter::One(set) }
}

const fn list(
    name: &'static str,
    value: &'static str,
    help: &'static str,
    set: fn(&mut ServerSettings, &[String]) -> Applied,
) -> Setting {
    Setting { name, form: List(value), help, live: false, setter: Setter::List(set) }
}

fn put<T>(field: &mut T, value: T) -> Applied {
    *field = value;
    Ok(())
}

#[rustfmt::skip]
pub static SETTINGS: &[Setting] = &[
    one("data-dir", Path, "Folder for keys, bans, results and downloads",
        |s, v| put(&mut s.data_dir, v.into())),
    one("seconds", One("S"), "Stop cleanly after this long",
        |s, v| put(&mut s.seconds, Some(seconds(v)?))),
    one("report", Path, "Write a JSON report here on stopping",
        |s, v| put(&mut s.report, Some(v.into()))),
    one("log-json", Switch, "Log one JSON object a line",
        |s, v| put(&mut s.log_json, switch(v)?)),

    one("bind", One("IP"), "Address to listen on [default: all, IPv4 and IPv6]",
        |s, v| put(&mut s.bind, ip(v)?)),
    one("slot", One("N"), "Listen on UDP port 27800 + N [default: the first free slot]",
        |s, v| { s.port = None; put(&mut s.slot, Some(number(v, 0..=fragwire::SLOTS - 1)?)) }),
    one("port", One("P"), "Listen on this UDP port instead of a slot's; 0 takes any",
        |s, v| put(&mut s.port, Some(number(v, 0..=u16::MAX)?))),
    one("name", One("S"), "The server's name in lists [default: Fragwire]",
        |s, v| put(&mut s.name, text(v, 1..=64)?)).live(),
    one("tag", One("S"), "A word that lists can be filtered by",
        |s, v| put(&mut s.tag, text(v, 0..=32)?)).live(),
    one("game-version", One("S"), "The version that clients must have [default: this build's]",
        |s, v| put(&mut s.game_version, Some(text(v, 1..=32)?))),
    list("hub", "ADDR", "Register with this hub, named by its address or its file",
        |s, v| put(&mut s.hubs, v.to_vec())),
    one("hub-key", One("HEX"), "The key that the hub must prove",
        |s, v| put(&mut s.hub_key, Some(key(v)?))),
    one("private", Switch, "Stay out of the hub's list, and print a short code to join by",
        |s, v| put(&mut s.private, switch(v)?)),
    one("advertise", One("ADDR"), "The address for hubs to list, such as a forwarded port",
        |s, v| put(&mut s.advertise, Some(v.into()))),
    one("upnp", Switch, "Ask the home router to forward the port",
        |s, v| put(&mut s.upnp, switch(v)?)),
    one("upnp-lease-seconds", One("S"), "How long the forward outlives a crash [default: 1200]",
        |s, v| put(&mut s.upnp_lease, Duration::from_secs(number(v, 2..=86_400)?))),
    one("answer-queries", Switch, "Answer LAN searches and server queries [default: true]",
        |s, v| put(&mut s.answer_queries, switch(v)?)),
    one("metrics", One("IP:PORT"), "Serve /metrics and /health over HTTP here",
        |s, v| put(&mut s.metrics, Some(ip_and_port(v)?))),

    list("map", "NAME|FILE", "A built-in map or a map file; several make a cycle",
        |s, v| put(&mut s.maps, v.to_vec())).live(),
    one("mode", One("MODE"), "deathmatch or team-deathmatch [default: deathmatch]",
        |s, v| put(&mut s.rules.mode, mode(v)?)).live(),
    one("frag-limit", One("N"), "Frags that end a match; 0 is no limit [default: 0]",
        |s, v| put(&mut s.rules.frag_limit, number(v, 0..=10_000)?)).live(),
    one("time-limit", One("S"), "Seconds that a match lasts; 0 is no limit [default: 600]",
        |s, v| put(&mut s.rules.time_limit_seconds, number(v, 0..=WEEK)?)).live(),
    one("bots", One("N"), "Bots that play inside the server [default: 0]",
        |s, v| put(&mut s.bots, number(v, 0..=MAX_BOTS)?)).live(),
    one("motd", One("TEXT"), "The message of the day",
        |s, v| put(&mut s.motd, text(v, 0..=MAX_MOTD_BYTES)?)).live(),
    one("withhold", Switch, "Send no enemy that a player cannot see or hear [default: true]",
        |s, v| put(&mut s.withhold, switch(v)?)).live(),
    one("tick-rate", One("HZ"), "Ticks a second [default: 64]",
        |s, v| put(&mut s.tick_rate, number(v, 10..=256)?)),
    one("threads", One("N"), "Threads that encode snapshots, for a crowded server [default: 1]",
        |s, v| put(&mut s.threads, number(v, 1..=64)?)),
    one("snapshot-rate", One("HZ"), "Most snapshots a second to a client; 0 is every tick",
        |s, v| put(&mut s.snapshot_rate, optional(v, 1..=256)?)).live(),
    one("max-rate", One("BYTES"), "Most bytes a second to a client; 0 is no limit",
        |s, v| put(&mut s.max_rate, optional(v, 1000..=u32::MAX)?)).live(),

    one("max-players", One("N"), "Players and observers; bots take no seat [default: 32]",
        |s, v| put(&mut s.max_players, number(v, 1..=MAX_PLAYERS)?)).live(),
    one("max-per-address", One("N"), "Clients from one IPv4 address or IPv6 /64 [default: 256]",
        |s, v| put(&mut s.max_per_address, number(v, 1..=MAX_PLAYERS)?)).live(),
    one("reserved-seats", One("N"), "Seats that only reserved and admin keys can take",
        |s, v| put(&mut s.reserved_seats, number(v, 0..=MAX_PLAYERS)?)).live(),
    list("reserved-key", "HEX", "A player who may take a reserved seat",
        |s, v| put(&mut s.reserved_keys, each(v, key)?)).live(),
    one("join-code", Secret("CODE"), "What a player must know to join",
        |s, v| put(&mut s.join_code, secret(v)?)).live(),
    one("join-code-file", Path, "Read the join code from this file",
        |s, v| put(&mut s.join_code, secret_in(v)?)),
    list("ticket-key", "HEX", "Admit only players with a ticket that this key has signed",
        |s, v| put(&mut s.ticket_keys, each(v, |v| parsed(v, "an Ed25519 public key in hex"))?)).live(),
    one("filters", Path, "The allow and deny list [default: filters.txt in the data folder]",
        |s, v| put(&mut s.filters, Some(v.into()))),
    list("admin-key", "HEX", "A player who may give commands in the game",
        |s, v| put(&mut s.admin_keys, each(v, key)?)).live(),
    one("rcon-password", Secret("P"), "Turns rcon on, with this password",
        |s, v| put(&mut s.rcon_password, secret(v)?)).live(),
    one("rcon-password-file", Path, "Read the rcon password from this file",
        |s, v| put(&mut s.rcon_password, secret_in(v)?)),
    one("idle-seconds", One("S"), "Make a player who is idle this long an observer; 0 is never",
        |s, v| put(&mut s.idle_seconds, number(v, 0..=WEEK)?)).live(),
    one("idle-kick-seconds", One("S"), "Kick a player or observer who is idle this long; 0 is never",
        |s, v| put(&mut s.idle_kick_seconds, number(v, 0..=WEEK)?)).live(),
    one("timeout-seconds", One("S"), "Silence that ends a session [default: 10]",
        |s, v| put(&mut s.timeout_seconds, number(v, 1..=600)?)),
    one("seat-seconds", One("S"), "How long a dropped player's seat is kept [default: 30]",
        |s, v| put(&mut s.seat_seconds, number(v, 0..=3600)?)).live(),
    one("handshakes-per-second", One("N"), "From one address, after a burst of 512 [default: 20]",
        |s, v| put(&mut s.handshakes_per_second, number(v, 1..=1000)?)),
    one("calls-per-second", One("N"), "Messages and requests from one client [default: 200]",
        |s, v| put(&mut s.calls_per_second, number(v, 1..=10_000)?)).live(),
    one("chat-per-minute", One("N"), "Lines from one player, after a burst of 5 [default: 60]",
        |s, v| put(&mut s.chat_per_minute, number(v, 1..=600)?)).live(),

    one("record", Path, "Record the play to this file",
        |s, v| put(&mut s.record, Some(v.into()))),
    one("keep-megabytes", One("N"), "Disk space for each match's recording and result [default: 0]",
        |s, v| put(&mut s.keep_megabytes, number(v, 0..=1 << 30)?)),
    one("leaderboard", Switch, "Verify each match and keep players' results [default: true]",
        |s, v| put(&mut s.leaderboard, switch(v)?)),
];
