//! What is read from files and flags.

use super::script::Script;
use fragwire::discovery::{HubFile, PrivateCode, Target};
use fragwire::glam::Vec3;
use fragwire::runtime::Recording;
use fragwire::services::admin::{Caller, Commands};
use fragwire::services::bans::Filters;
use fragwire::services::replays::{Playback, tamper};
use fragwire::services::tickets::{IssuerKey, Ticket, TicketChecker, TicketIssuer};
use fragwire::sim::Link;
use fragwire::{PublicKey, Rng};
use fragwire_demo::game::{self, Arena, Level, Map, MatchSettings, SimulatedMatch, Team};
use fragwire_demo::records::Verdict;
use std::io::Cursor;
use std::sync::LazyLock;
use std::time::Duration;

const PLAYER: PublicKey = PublicKey([1; 32]);
const SERVER: PublicKey = PublicKey([2; 32]);

/// A ticket is accepted only if no byte of it has changed.
pub fn tickets(input: &[u8]) -> bool {
    static SIGNED: LazyLock<(TicketChecker, Vec<u8>)> = LazyLock::new(|| {
        let issuer = TicketIssuer::from_bytes([3; 32]);
        let ticket = Ticket::new(PLAYER, SERVER, 2000, b"account 42").unwrap();
        (TicketChecker::new(SERVER, [issuer.public()]), issuer.sign(&ticket))
    });
    let ((checker, signed), script) = (&*SIGNED, &mut Script::new(input));
    let mut bytes = signed.clone();
    (0..=script.below(4)).for_each(|_| script.edit(&mut bytes));
    let is_accepted = checker.check(&bytes, PLAYER, 1000).is_ok();
    assert_eq!(is_accepted, bytes == *signed);
    is_accepted
}

/// Changes whole words and lines more often than bytes, so that most of the text still parses.
pub fn reworded(script: &mut Script, text: &str) -> Vec<u8> {
    const ODD: &str = "0 -0 1 -1 2 4 0.001 0.25 119.9 120 -120 1e-45 1e38 1e39 nan inf 255 65536 \
        4294967296 18446744073709551615 9999-12-31 0000-01-01 ::/0 \" é \u{202E} \x1b #";

    let mut words: Vec<&str> = text.split_inclusive([' ', '\n']).collect();
    let odd: Vec<_> =
        ODD.split(' ').flat_map(|word| [format!("{word} "), format!("{word}\n")]).collect();
    for _ in 0..script.below(8) {
        let at = script.below(words.len());
        words[at] = match script.below(4) {
            0 => script.pick(&words),
            _ => &odd[2 * script.below(odd.len() / 2) + usize::from(words[at].ends_with('\n'))],
        };
    }
    let text = words.concat();
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    for _ in 0..script.below(4) {
        lines.insert(script.below(lines.len() + 1), script.pick(&[&lines[..], &[""]].concat()));
    }
    let mut bytes = lines.concat().into_bytes();
    if script.below(8) == 7 {
        bytes = lines.concat().encode_utf16().flat_map(u16::to_le_bytes).collect();
        bytes.splice(..0, [0xFF, 0xFE]);
    }
    (0..script.pick(&[0, 0, 1, 3])).for_each(|_| script.edit(&mut bytes));
    bytes
}

/// Map files. One that is accepted reads back the same, and can be walked and shot through.
pub fn maps(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let original = &Map::all_embedded()[script.below(Map::all_embedded().len())];
    let Ok(map) = Map::parse("fuzzed", reworded(script, original.text())) else { return false };
    assert_eq!(*Map::parse("fuzzed", map.text()).unwrap(), *map);
    for spawn in &map.spawns {
        map.trace(spawn.position + Vec3::Y, map.spawns[0].position + map.sun_direction * 300.0);
    }
    // Working out the routes takes a thousand times as long as the rest.
    if script.byte() == 255 {
        for goal in map.routes().goals() {
            map.routes().next(&map, map.spawns[0].position, goal);
        }
    }
    true
}

/// Filter lists, hub files, keys, codes, level names and console lines.
pub fn texts(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let filters = format!(
        "# Ours\ndeny 10.0.0.0/8 2031-05-17T01:02:03Z spam\nallow {PLAYER} never\n\
         deny 2001:db8::/32 2030-01-01\ndeny everyone\n"
    );
    let hub = HubFile::new("hub.example.org:27790", SERVER).to_string();
    let code = PrivateCode::generate(&mut Rng::seeded(1)).to_string();
    let level = format!("arena@{}", "5a".repeat(32));
    let originals = [&filters, &hub, &code, &level, &PLAYER.to_string(), "kick \"Ada L\" for now"];
    let original = script.pick(&originals);
    let text = String::from_utf8_lossy(&reworded(script, original)).into_owned();

    let mut commands = Commands::<()>::new();
    commands.add("kick", "", "", |(), call| Ok(format!("{:?} {}", call.word(0), call.rest(1))));
    let _ = commands.run(&mut (), &Caller::Console, &text);
    let _ = (text.parse::<HubFile>(), text.parse::<Target>(), Level::parse(&text));
    let _ = (text.parse::<PublicKey>(), text.parse::<IssuerKey>());
    let Ok(filters) = text.parse::<Filters>() else { return false };
    filters.denial(SERVER, Some([10, 0, 0, 1].into()), 0).map(|rule| rule.explanation());
    assert_eq!(filters.to_string().parse::<Filters>().unwrap().to_string(), filters.to_string());
    true
}

/// A little over a second of a match of two bots and a client.
fn record() -> Vec<u8> {
    let mut game = SimulatedMatch::new(1, MatchSettings { bots: 2, ..MatchSettings::default() });
    let file = tempfile::NamedTempFile::new().unwrap();
    let recording = Recording::attach(&mut game.server, Some(game::RULES_VERSION));
    recording.write_to(file.path()).unwrap();
    let client = game.join("ann", Team::Free, Link::round_trip_ms(20));
    game.autopilot(client);
    game.run_for(0.5);
    recording.message(&game::Message::MessageOfTheDay("hello".into()));
    game.run_for(0.7);
    recording.finish().unwrap();
    std::fs::read(file).unwrap()
}

/// Recordings, verified and watched. Most are damaged inside a chunk, under a mended hash chain.
pub fn replays(input: &[u8]) -> bool {
    static RECORDING: LazyLock<Vec<u8>> = LazyLock::new(record);

    let script = &mut Script::new(input);
    let (chosen, mut number) = (script.pick(&[2, 2, 2, 3, 0, 0, 1, usize::MAX]), 0);
    let mut bytes = tamper::with_contents(&RECORDING, |content| {
        if number == chosen {
            (0..script.pick(&[1, 1, 2, 6])).for_each(|_| script.edit(content));
        }
        number += 1;
    })
    .unwrap();
    if chosen == usize::MAX {
        script.edit(&mut bytes);
    }

    let verdict = Verdict::of(&bytes[..]);
    assert!(!verdict.to_string().contains('\x1b'), "{verdict} steers a terminal");
    let Ok(mut playback) = Playback::<Arena, _>::open(Cursor::new(bytes)) else { return false };
    let mut plays = playback.seek(playback.duration() / 3).is_ok();
    for _ in 0..4 {
        plays &= playback.advance(Duration::from_millis(230)).is_ok();
        plays &= playback.entities().count() > 0;
        let _ = (playback.globals(), playback.poll_event(), playback.poll_message());
    }
    verdict.valid && plays
}
