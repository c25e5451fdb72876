//! The settings that every game has.

use super::Form::*;
use super::{GameSettings, Setting, Settings, Value};
use crate::base::SLOTS;
use crate::snapshot::MAX_DATAGRAMS;

const MAX_PLAYERS: usize = 4096;

impl<S: GameSettings> Settings<S> {
    /// Every setting: the standard ones, then the game's.
    pub fn table() -> Vec<Setting<S>> {
        let mut table = standard();
        for own in S::table() {
            match table.iter_mut().find(|setting| setting.name == own.name) {
                Some(setting) => *setting = own,
                None => table.push(own),
            }
        }
        table
    }
}

#[rustfmt::skip]
fn standard<S>() -> Vec<Setting<S>> {
    let row = Setting::<S>::new;
    vec![
        row("data-dir", One("DIR"), "Folder for keys and bans [default: the platform's data folder]",
            |s, v| v.path().map(|it| s.data_dir = it)),
        row("seconds", One("S"), "Stop cleanly after this long",
            |s, v| v.seconds().map(|it| s.seconds = Some(it))),
        row("report", One("FILE"), "Write a JSON report here on stopping",
            |s, v| v.path().map(|it| s.report = Some(it))),
        row("stop-after-match", Switch, "Stop when a match with players ends, or they have all left",
            |s, v| v.switch().map(|it| s.stop_after_match = it)).default("false").live(),
        row("drain-on-sigterm", Switch, "On SIGTERM, let the players finish; a second one stops at once",
            |s, v| v.switch().map(|it| s.drain_on_sigterm = it)).default("false").live(),
        row("log-json", Switch, "Log one JSON object a line",
            |s, v| v.switch().map(|it| s.log_json = it)),

        row("bind", One("IP"), "Address to listen on [default: all, IPv4 and IPv6]",
            |s, v| v.ip().map(|it| s.bind = it)),
        row("slot", One("N"), "Listen on the game's first UDP port + N [default: the first free slot]",
            |s, v| v.number(0..=SLOTS - 1).map(|it| (s.slot, s.port) = (Some(it), None))),
        row("port", One("P"), "Listen on this UDP port instead of a slot's; 0 takes any",
            |s, v| v.number(0..=u16::MAX).map(|it| s.port = Some(it))),
        row("name", One("S"), "The server's name in lists",
            |s, v| v.text(1..=64).map(|it| s.name = it)).default("Fragwire").live(),
        row("tag", One("S"), "A word that lists can be filtered by",
            |s, v| v.text(0..=32).map(|it| s.tag = it)).live(),
        row("game-version", One("S"), "The version that clients must have [default: this build's]",
            |s, v| v.text(1..=32).map(|it| s.server.version = Some(it))),
        row("hub", List("ADDR"), "Register with this hub, named by its address or its file",
            |s, v| v.each(Value::hub).map(|it| s.hubs = it)),
        row("hub-key", One("HEX"), "The key that the hub must prove",
            |s, v| v.key().map(|it| s.hub_key = Some(it))),
        row("private", Switch, "Stay out of all lists; a hub knows the server by a short code",
            |s, v| v.switch().map(|it| s.private = it)),
        row("advertise", One("ADDR"), "The address for hubs to list, such as a forwarded port",
            |s, v| v.parse("an address").map(|it| s.advertise = Some(it))),
        row("upnp", Switch, "Ask the home router to forward the port",
            |s, v| v.switch().map(|it| s.upnp = it)),
        row("upnp-lease-seconds", One("S"), "How long the forward outlives a crash",
            |s, v| v.whole_seconds(2..=86_400).map(|it| s.upnp_lease = it)).default("1200"),
        row("answer-queries", Switch, "Answer LAN searches and server queries",
            |s, v| v.switch().map(|it| s.answer_queries = it)).default("true"),
        row("metrics", One("IP:PORT"), "Serve /metrics and /health over HTTP here",
            |s, v| v.parse("an IP address and a port, such as 127.0.0.1:9100").map(|it| s.metrics = Some(it))),
        row("web", One("DIR"), "Serve this page over TCP on the game's port, and let browsers join",
            |s, v| v.path().map(|it| s.web = Some(it))),
        row("web-link", One("URL"), "The page's public link, as behind a reverse proxy",
            |s, v| v.link().map(|it| s.web_link = Some(it))),
        row("web-proxy", List("IP"), "A reverse proxy whose X-Forwarded-For is believed",
            |s, v| v.each(Value::ip).map(|it| s.web_proxies = it)),
        row("web-site", List("URL"), "Another site whose pages may join",
            |s, v| v.each(Value::link).map(|it| s.web_sites = it)),

        row("tick-rate", One("HZ"), "Ticks a second",
            |s, v| v.number(1..=1000).map(|it| s.server.tick_rate = it)).default("64"),
        row("threads", One("N"), "Threads that encode snapshots, for a crowded server",
            |s, v| v.number(1..=64).map(|it| s.threads = it)).default("1"),
        row("compact-channel", Switch, "Carry reliable messages without laminar, which saves 1.9 MB a client",
            |s, v| v.switch().map(|it| s.server.session.compact_channel = it)),
        row("share-records-from", One("N"), "Clients from which on a record is coded once for all; 0 is never",
            |s, v| v.number(0..=MAX_PLAYERS).map(|it| s.server.share_records_from = if it == 0 { usize::MAX } else { it })).default("24"),
        row("snapshot-datagrams", One("N"), "Most datagrams in one snapshot",
            |s, v| v.number(1..=MAX_DATAGRAMS).map(|it| s.server.max_snapshot_datagrams = it)).default("4"),
        row("snapshot-rate", One("HZ"), "Most snapshots a second to a client; 0 is every tick",
            |s, v| v.limit(1..=1000).map(|it| s.server.rates.snapshots_per_second = it)).default("0").live(),
        row("max-rate", One("BYTES"), "Most bytes a second to a client; 0 is no limit",
            |s, v| v.limit(1000..=u32::MAX).map(|it| s.server.rates.bytes_per_second = it)).default("0").live(),
        row("record", One("FILE"), "Record the play to this file",
            |s, v| v.path().map(|it| s.record = Some(it))),

        row("max-players", One("N"), "Players and observers; bots take no seat",
            |s, v| v.number(1..=MAX_PLAYERS).map(|it| s.server.max_players = it)).default("32").live(),
        row("max-per-address", One("N"), "Clients from one IPv4 address or IPv6 /64",
            |s, v| v.number(1..=MAX_PLAYERS).map(|it| s.max_per_address = it)).default("256").live(),
        row("reserved-seats", One("N"), "Seats that only reserved and admin keys can take",
            |s, v| v.number(0..=MAX_PLAYERS).map(|it| s.server.reserved_seats = it)).default("0").live(),
        row("reserved-key", List("HEX"), "A player who may take a reserved seat",
            |s, v| v.each(Value::key).map(|it| s.server.reserved_keys = it)).live(),
        row("join-code", Secret("CODE"), "What a player must know to join",
            |s, v| v.secret().map(|it| s.server.join_code = it)).live(),
        row("join-code-file", One("FILE"), "Read the join code from this file",
            |s, v| v.secret_in_file().map(|it| s.server.join_code = it)).read_again(),
        row("ticket-key", List("HEX"), "Admit only players with a ticket that this key has signed",
            |s, v| v.each(|v| v.parse("an Ed25519 public key in hex")).map(|it| s.ticket_keys = it)).live(),
        row("filters", One("FILE"), "The allow and deny list [default: filters.txt in the data folder]",
            |s, v| v.path().map(|it| s.filters = Some(it))),
        row("require-filters", Switch, "Fail if that file does not exist, and do not run open",
            |s, v| v.switch().map(|it| s.require_filters = it)),
        row("admin-key", List("HEX"), "A player who may give commands in the game",
            |s, v| v.each(Value::key).map(|it| s.admin_keys = it)).live(),
        row("rcon-password", Secret("P"), "Turns rcon on, with this password",
            |s, v| v.secret().map(|it| s.rcon_password = it)).live(),
        row("rcon-password-file", One("FILE"), "Read the rcon password from this file",
            |s, v| v.secret_in_file().map(|it| s.rcon_password = it)).read_again(),
        row("idle-kick-seconds", One("S"), "Kick a player or observer who is idle this long; 0 is never",
            |s, v| v.whole_seconds(0..=7 * 86_400).map(|it| s.idle_kick = it)).default("0").live(),
        row("timeout-seconds", One("S"), "Silence that ends a session",
            |s, v| v.whole_seconds(1..=600).map(|it| s.server.session.timeout = it)).default("10"),
        row("seat-seconds", One("S"), "How long a dropped player's seat is kept",
            |s, v| v.whole_seconds(0..=3600).map(|it| s.server.seat_hold = it)).default("30").live(),
        row("handshakes-per-second", One("N"), "From one address, after a burst of 512",
            |s, v| v.number(1..=1000).map(|it| s.server.handshakes.per_second_per_address = it)).default("20"),
        row("calls-per-second", One("N"), "Messages and requests from one client",
            |s, v| v.number(1..=10_000).map(|it| s.server.calls_per_second = it)).default("200").live(),
    ]
}
