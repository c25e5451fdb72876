//! Recordings of whole matches: verifying them, watching them, and what reaches the leaderboard.

mod common;

use fragwire::runtime::Recording;
use fragwire::services::replays::tamper;
use fragwire::sim::Link;
use fragwire::{Rng, Tick};
use fragwire_demo::game::{self, Arena, Map, MatchSettings, Rules, SimulatedMatch, Team};
use fragwire_demo::records::{self, Archive, Leaderboard, Playback, Records, Verdict};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;
use tempfile::{TempDir, tempdir};

type Scores = Vec<(String, i32, u32)>;

/// A simulated match that is being recorded to `match.replay`.
struct Filmed {
    game: SimulatedMatch,
    recording: Recording<Arena>,
    records: Records,
    folder: TempDir,
}

impl Filmed {
    fn start(settings: MatchSettings) -> Self {
        let (mut game, folder) = (SimulatedMatch::new(11, settings), tempdir().unwrap());
        let recording = Recording::attach(&mut game.server, Some(game::RULES_VERSION));
        recording.write_to(&folder.path().join("match.replay")).unwrap();
        let records = Records::start(&recording, folder.path(), true, 50).unwrap();
        Self { game, recording, records, folder }
    }

    fn standings(&self) -> Scores {
        let standings = self.game.referee.standings(&self.game.server);
        standings.into_iter().map(|line| (line.name, line.frags, line.deaths)).collect()
    }

    fn finish(self) -> TempDir {
        self.recording.finish().unwrap();
        self.folder
    }
}

/// A finished match of three clients on bad links and five bots, from which one client left early.
struct LossyMatch {
    recording: Vec<u8>,
    standings: Scores,
}

static LOSSY_MATCH: LazyLock<LossyMatch> = LazyLock::new(|| {
    let rules = Rules { time_limit_seconds: 25, ..Rules::default() };
    let mut filmed = Filmed::start(MatchSettings { bots: 5, rules, ..MatchSettings::default() });
    let game = &mut filmed.game;
    for (name, round_trip_ms) in [("ann", 40), ("bob", 150), ("cyd", 250)] {
        let link = Link::round_trip_ms(round_trip_ms).jitter_ms(20).loss(0.15);
        let client = game.join(name, Team::Free, link);
        game.autopilot(client);
    }
    game.run_for(18.0);
    game.clients[1].client.disconnect();
    game.run_until(10.0, |game| game.referee.is_over(&game.server));
    let standings = filmed.standings();
    LossyMatch {
        standings,
        recording: fs::read(filmed.finish().path().join("match.replay")).unwrap(),
    }
});

fn scores_of(verdict: &Verdict) -> Scores {
    assert!(verdict.valid, "{verdict}");
    verdict.outcome.scores.iter().map(|line| (line.name.clone(), line.frags, line.deaths)).collect()
}

/// A data folder as a server uses it.
struct Shelf {
    archive: Archive,
    leaderboard: Leaderboard,
    folder: TempDir,
}

impl Shelf {
    fn with_room_for(bytes: usize) -> Self {
        let folder = tempdir().unwrap();
        let leaderboard = Leaderboard::in_folder(folder.path());
        let archive = Archive::new(folder.path(), bytes as u64, Some(leaderboard.clone()));
        Self { archive, leaderboard, folder }
    }

    fn submit(&self, recording: &[u8]) {
        self.archive.create().unwrap().write_all(recording).unwrap();
        self.archive.judge_pending();
    }

    fn leaders(&self) -> Scores {
        let leaders = self.leaderboard.leaders().unwrap().into_iter();
        leaders.map(|leader| (leader.name, leader.frags as i32, leader.deaths as u32)).collect()
    }
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn with_one_changed_input(tick: u64) -> Vec<u8> {
    let forged = tamper::with_inputs::<Arena>(&LOSSY_MATCH.recording, Tick(tick), |inputs| {
        inputs.last_mut().unwrap().input.yaw += 1.0;
    });
    forged.unwrap()
}

#[test]
fn a_match_with_lossy_clients_verifies_to_the_servers_scores() {
    let verdict = Verdict::of(&LOSSY_MATCH.recording[..]);
    assert_eq!(scores_of(&verdict), LOSSY_MATCH.standings);
    assert_eq!(verdict.outcome.scores.len(), 8);
    let mut clients = verdict.outcome.scores.iter().filter(|line| line.key.is_some());
    assert!(clients.any(|line| line.frags > 0), "a rewound shot should have scored");
    assert!(verdict.outcome.finished && !verdict.outcome.cut_short);
}

#[test]
fn a_verified_match_puts_its_clients_on_the_leaderboard_once() {
    let shelf = Shelf::with_room_for(0);
    shelf.submit(&LOSSY_MATCH.recording);
    shelf.submit(&LOSSY_MATCH.recording);
    let mut expected = LOSSY_MATCH.standings.clone();
    expected.retain(|(name, ..)| ["ann", "bob", "cyd"].contains(&name.as_str()));
    let mut leaders = shelf.leaders();
    assert!(leaders.is_sorted_by_key(|(_, frags, _)| -frags));
    leaders.sort();
    expected.sort();
    assert_eq!(leaders, expected);
    assert_eq!(fs::read_dir(shelf.archive.folder()).unwrap().count(), 0);
}

#[test]
fn a_stored_result_is_what_verifying_its_recording_prints() {
    let shelf = Shelf::with_room_for(50_000_000);
    shelf.submit(&LOSSY_MATCH.recording);
    let (machine, kept) = (common::Machine::new(), shelf.archive.folder());
    fs::copy(&files(kept, "replay")[0], machine.path("match.replay")).unwrap();
    fs::copy(&files(kept, "json")[0], machine.path("stored.json")).unwrap();
    let printed = machine.demo("replay verify match.replay --json").exits_with(0).output();
    let stored = machine.json("stored.json");
    assert_eq!(stored, printed.parse::<serde_json::Value>().unwrap());
    let (name, frags, deaths) = &LOSSY_MATCH.standings[0];
    assert_eq!(
        stored["scores"][0],
        serde_json::json!({"name": name, "frags": frags, "deaths": deaths})
    );
    assert_eq!([&stored["placings"][0]["name"], &stored["placings"][0]["team"]], [name, "free"]);
}

#[test]
fn one_changed_input_is_caught_and_stays_off_the_leaderboard() {
    let forged = with_one_changed_input(128);
    assert_eq!(Verdict::of(&forged[..]).first_differing_tick, Some(128));
    let shelf = Shelf::with_room_for(50_000_000);
    shelf.submit(&forged);
    assert_eq!(shelf.leaders(), []);
    let result = fs::read_to_string(&files(shelf.archive.folder(), "json")[0]).unwrap();
    assert!(result.contains("\"valid\": false") && result.contains("tick 128"), "{result}");
}

#[test]
fn one_flipped_bit_is_caught_and_stays_off_the_leaderboard() {
    let shelf = Shelf::with_room_for(0);
    let size = LOSSY_MATCH.recording.len();
    for index in [20, size / 2, size - 1] {
        let mut damaged = LOSSY_MATCH.recording.clone();
        damaged[index] ^= 4;
        assert!(Verdict::of(&damaged[..]).error.unwrap().contains("damaged"));
        shelf.submit(&damaged);
    }
    assert_eq!(shelf.leaders(), []);
}

#[test]
fn a_match_cut_short_verifies_but_does_not_count() {
    let first_half = &LOSSY_MATCH.recording[..LOSSY_MATCH.recording.len() / 2];
    let verdict = Verdict::of(first_half);
    assert!(verdict.valid && verdict.to_string().contains("cut short"), "{verdict}");
    assert_eq!(verdict.outcome.ticks % 64, 0);
    let shelf = Shelf::with_room_for(0);
    shelf.submit(first_half);
    assert_eq!(shelf.leaders(), []);
}

#[test]
fn a_match_that_another_server_is_still_writing_is_left_alone() {
    let shelf = Shelf::with_room_for(0);
    let mut open = shelf.archive.create().unwrap();
    open.write_all(&LOSSY_MATCH.recording).unwrap();
    shelf.archive.judge_pending();
    assert_eq!(shelf.leaders(), []);
    drop(open);
    shelf.archive.judge_pending();
    assert_eq!(shelf.leaders().len(), 3);
}

#[test]
fn servers_that_share_a_leaderboard_lose_no_result() {
    let shelf = Shelf::with_room_for(0);
    let outcome = Verdict::of(&LOSSY_MATCH.recording[..]).outcome;
    std::thread::scope(|scope| {
        for server in 0..4 {
            let (leaderboard, mut outcome) = (shelf.leaderboard.clone(), outcome.clone());
            scope.spawn(move || {
                for number in 0..3 {
                    outcome.digest = format!("{server}-{number}");
                    leaderboard.count(&outcome).unwrap();
                }
            });
        }
    });
    let leaders = shelf.leaderboard.leaders().unwrap();
    assert_eq!(leaders.iter().map(|leader| leader.matches).collect::<Vec<_>>(), [12; 3]);
}

#[test]
fn an_unreadable_leaderboard_is_left_alone_and_results_wait_for_it() {
    let shelf = Shelf::with_room_for(0);
    let path = shelf.folder.path().join("leaderboard.json");
    fs::write(&path, r#"{"version": 2}"#).unwrap();
    shelf.submit(&LOSSY_MATCH.recording);
    assert!(shelf.leaderboard.leaders().unwrap_err().to_string().contains("version 2"));
    assert_eq!(fs::read_to_string(&path).unwrap(), r#"{"version": 2}"#);
    fs::remove_file(&path).unwrap();
    shelf.archive.judge_pending();
    assert_eq!(shelf.leaders().len(), 3);
}

#[test]
fn the_oldest_matches_make_room_and_other_files_stay() {
    let recording = &LOSSY_MATCH.recording[..LOSSY_MATCH.recording.len() / 4];
    let shelf = Shelf::with_room_for(recording.len() * 5 / 2);
    let folder = shelf.archive.folder();
    shelf.submit(recording);
    let oldest = files(folder, "replay").remove(0);
    fs::write(folder.join("match-final.replay"), recording).unwrap();
    (0..3).for_each(|_| shelf.submit(recording));
    assert!(!oldest.exists() && folder.join("match-final.replay").exists());
    assert_eq!((files(folder, "replay").len(), files(folder, "json").len()), (3, 2));
}

#[test]
fn a_running_server_counts_a_match_while_its_result_is_shown() {
    let mut filmed = Filmed::start(MatchSettings { bots: 1, ..MatchSettings::default() });
    let game = &mut filmed.game;
    game.join("ann", Team::Free, Link::round_trip_ms(40));
    game.run_for(2.0);
    game.referee.end(&mut game.server);
    game.run_for(0.1);
    while let Some(event) = game.referee.poll_event() {
        Records::note(&filmed.recording, &event);
    }
    let leaders = common::eventually("the result", || {
        filmed.records.poll_leaders().filter(|leaders| !leaders.is_empty())
    });
    assert_eq!((leaders[0].name.as_str(), leaders[0].matches), ("ann", 1));
}

#[test]
fn one_recording_verifies_and_plays_across_a_map_change() {
    let mut filmed = Filmed::start(MatchSettings { bots: 4, ..MatchSettings::default() });
    let game = &mut filmed.game;
    let first = &game.referee.map().level().clone();
    let other = Map::all_embedded().iter().find(|map| map.level() != first).unwrap();
    game.run_for(1.5);
    game.referee.change_map(&mut game.server, other.clone());
    game.run_for(6.0);
    let scoreboard = game::scoreboard(game.server.world().iter().map(|(_, entity)| *entity));
    let (standings, folder) = (filmed.standings(), filmed.finish());

    let path = folder.path().join("match.replay");
    assert_eq!(scores_of(&records::verify(&path)), standings);
    let mut playback = Playback::open(&path).unwrap();
    assert_eq!(playback.map().level(), first);
    playback.advance(Duration::from_secs(2)).unwrap();
    assert_eq!(playback.map().level(), other.level());
    playback.seek(Duration::MAX).unwrap();
    assert_eq!(game::scoreboard(playback.entities().map(|(_, entity)| entity)), scoreboard);
    playback.seek(Duration::ZERO).unwrap();
    assert_eq!(playback.map().level(), first);
}

#[test]
#[cfg(unix)]
fn a_second_server_cannot_overwrite_a_recording_in_progress() {
    let mut filmed = Filmed::start(MatchSettings { bots: 2, ..MatchSettings::default() });
    filmed.game.run_for(1.5);
    let path = filmed.folder.path().join("match.replay");
    let mut second = SimulatedMatch::new(12, MatchSettings::default());
    let refusal = Recording::attach(&mut second.server, None).write_to(&path).unwrap_err();
    assert!(refusal.to_string().contains("another server is recording"), "{refusal}");
    let _folder = filmed.finish();
    assert!(records::verify(&path).valid);
}

#[test]
fn forged_maps_commands_and_inputs_never_panic_the_rules() {
    let mut filmed = Filmed::start(MatchSettings { bots: 2, ..MatchSettings::default() });
    let ann = filmed.game.join("ann", Team::Free, Link::round_trip_ms(20));
    filmed.game.autopilot(ann);
    filmed.game.run_for(0.4);
    let recording = fs::read(filmed.finish().path().join("match.replay")).unwrap();
    let (mut rng, mut diverged) = (Rng::seeded(6), 0);
    for _ in 0..600 {
        // Chunk 0 is the header, whose forgeries never reach the rules.
        let (target, mut chunks) = (1 + rng.below(2), 0..);
        let forged = tamper::with_contents(&recording, |bytes| {
            if chunks.next() == Some(target) {
                let index = rng.below(bytes.len() as u64) as usize;
                bytes[index] = rng.next_u64() as u8;
            }
        });
        diverged += usize::from(Verdict::of(&forged.unwrap()[..]).first_differing_tick.is_some());
    }
    assert!(diverged > 50, "only {diverged} forgeries reached the rules");
}

#[test]
fn a_full_server_records_under_30_kilobytes_a_second() {
    let mut filmed = Filmed::start(MatchSettings { bots: 32, ..MatchSettings::default() });
    filmed.game.run_for(10.0);
    let size = fs::metadata(filmed.finish().path().join("match.replay")).unwrap().len();
    println!("{} bytes a second", size / 10);
    assert!(size / 10 < 30_000);
}
