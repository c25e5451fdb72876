//! The ready-made server and connection inside one process, on loopback, with a game of their own.

use fragwire::runtime::{
    Connection, ConnectionSettings, ConnectionState, DedicatedServer, Failure, GameSettings,
    Setting, Settings,
};
use fragwire::services::downloads::DownloadError;
use fragwire::services::replays::{Level, Rules, verify};
use fragwire::{DisconnectReason, Game, ServerEvent, Step, World};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// Stones that sink.
#[derive(Clone, Default)]
struct Pond(Level);

impl Game for Pond {
    const NAME: &'static str = "pond";
    type Entity = f32;
    type Input = ();
    type Globals = ();
    type Event = ();
    type Message = ();
}

impl Rules for Pond {
    type Game = Self;
    type Command = f32;
    const VERSION: u32 = 3;

    fn begin(&mut self, level: &Level) -> Result<(), String> {
        self.0 = level.clone();
        Ok(())
    }

    fn apply(&mut self, world: &mut World<Self>, depth: &f32) {
        world.spawn(*depth);
    }

    fn step(&mut self, step: &mut Step<'_, Self>) {
        step.simulated().for_each(|stone| *step.get_mut(stone).unwrap() += 1.0);
    }
}

impl GameSettings for Pond {
    const RULES_VERSION: Option<u32> = Some(<Self as Rules>::VERSION);

    fn table() -> Vec<Setting<Self>> {
        Vec::new()
    }
}

struct Rig {
    server: DedicatedServer<Pond, Pond>,
    events: Vec<ServerEvent<Pond>>,
    folder: TempDir,
}

impl Rig {
    fn new(change: impl FnOnce(&mut Settings<Pond>)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut settings = Settings::new(folder.path());
        settings.set("bind", "127.0.0.1").unwrap().set("port", "0").unwrap();
        settings.record = Some(folder.path().join("pond.replay"));
        change(&mut settings);
        Self { server: DedicatedServer::start(settings).unwrap(), events: Vec::new(), folder }
    }

    fn join(&self, change: impl FnOnce(&mut ConnectionSettings)) -> Connection<Pond> {
        let typed = format!(" {} ", self.server.handle().invitation().own_address());
        let mut settings = ConnectionSettings::new(self.folder.path(), typed);
        change(&mut settings);
        Connection::open(settings).unwrap()
    }

    fn until<T>(&mut self, mut found: impl FnMut(&mut Self) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            assert!(self.server.wait().unwrap() && start.elapsed() < Duration::from_secs(60));
            self.events.extend(std::iter::from_fn(|| self.server.poll_event()));
            while let Some(mut step) = self.server.next_tick() {
                Pond::default().step(&mut step);
            }
            if let Some(found) = found(self) {
                return found;
            }
        }
    }

    fn run_ticks(&mut self, count: u64) {
        let end = self.server.stats().ticks + count;
        self.until(|rig| (rig.server.stats().ticks >= end).then_some(()));
    }

    fn failure_of(&mut self, mut client: Connection<Pond>) -> Failure {
        self.until(|_| frame(&mut client).err())
    }

    fn command(&mut self, line: &str) -> Result<String, String> {
        let answer = self.server.handle().run_command(line);
        self.until(|_| answer.poll())
    }
}

fn frame(client: &mut Connection<Pond>) -> Result<(), Failure> {
    client.update()?;
    while client.poll_event().is_some() {}
    while client.next_tick().is_some() {}
    client.flush();
    Ok(())
}

#[test]
fn a_level_is_listed_by_name_downloaded_once_and_held_by_a_recording_that_verifies() {
    let mut rig = Rig::new(|_| {});
    let file: Vec<u8> = (0..50_000_u32).map(|n| (n.wrapping_mul(n) >> 7) as u8).collect();
    rig.server.load_level("mill@dawn", &file);
    for is_cached in [false, true] {
        rig.server.apply(&2.0_f32, |world| world.spawn(2.0));
        let mut client = rig.join(|settings| settings.client.loads_levels = true);
        let level = rig.until(|_| frame(&mut client).map(|()| client.poll_level()).unwrap());
        assert_eq!(level, Level::new("mill@dawn", &*file));
        assert!(matches!(client.state(), ConnectionState::Loading));
        assert_eq!(client.downloader().downloaded_bytes() == 0, is_cached);
        client.finish_loading();
        rig.until(|_| frame(&mut client).map(|()| client.entities().next()).unwrap());
        assert!(matches!(client.state(), ConnectionState::Playing));
    }
    rig.until(|rig| (rig.server.info().map == "mill@dawn").then_some(()));

    rig.server.finish().unwrap();
    let (recording, mut rules) =
        (std::fs::read(rig.folder.path().join("pond.replay")), Pond::default());
    assert!(!verify(&recording.unwrap()[..], &mut rules).unwrap().cut_short);
    assert_eq!(rules.0, Level::new("mill@dawn", file));
}

#[test]
fn a_change_that_spoils_a_recording_is_reported_with_its_line_also_from_a_pause() {
    let mut rig = Rig::new(|_| {});
    rig.run_ticks(2);
    // Only looking spoils nothing.
    assert_eq!(rig.server.world_mut().iter().count(), 0);
    rig.run_ticks(2);
    rig.server.set_paused(true);
    let (_, line) = (rig.server.world_mut().spawn(1.0), line!());
    let end = rig.server.now() + Duration::from_millis(50);
    rig.until(|rig| (rig.server.now() > end).then_some(()));
    rig.server.set_paused(false);
    rig.run_ticks(2);
    let error = rig.server.finish().unwrap_err().to_string();
    assert!(error.contains(&format!("runtime.rs:{line}:")) && error.contains("apply"), "{error}");
}

#[test]
fn each_way_to_fail_has_its_own_type() {
    let mut rig = Rig::new(|settings| settings.server.join_code = Some("frog".into()));
    rig.server.load_level("mill", &[7; 2000]);
    let mistyped = rig.join(|settings| settings.target = "127.0.0.1:99999".into());
    assert!(matches!(rig.failure_of(mistyped), Failure::Address(_)));
    let stranger = rig.failure_of(rig.join(|_| {}));
    assert!(matches!(stranger, Failure::Disconnected(DisconnectReason::WrongJoinCode)));
    let frugal = rig.join(|settings| {
        (settings.client.join_code, settings.client.loads_levels) = (Some("frog".into()), true);
        settings.max_download_bytes = 1000;
    });
    assert!(matches!(rig.failure_of(frugal), Failure::Download(DownloadError::TooLarge { .. })));
}

#[test]
fn bans_hold_beside_the_games_own_filter_and_while_the_game_vets_a_join() {
    let mut rig = Rig::new(|settings| settings.server.vet_joins = true);
    rig.server.add_join_filter(|_, join| match &*join.names[0] {
        "heron" => Err(DisconnectReason::Refused("no birds".into())),
        _ => Ok(()),
    });
    let heron = rig.join(|settings| settings.client.names = vec!["heron".into()]);
    assert!(rig.failure_of(heron).to_string().contains("no birds") && rig.events.is_empty());

    let mut toad = rig.join(|_| {});
    let asked = rig.until(|rig| frame(&mut toad).map(|()| rig.events.pop()).unwrap());
    let ServerEvent::JoinRequest(request) = asked else { panic!("no request") };
    rig.command("ban 127.0.0.1 warts").unwrap();
    rig.server.accept(request.connection);
    assert!(matches!(rig.failure_of(toad), Failure::Disconnected(DisconnectReason::Banned(_))));
    assert_eq!(rig.server.stats().joins_refused, 2);
}

#[test]
fn a_command_that_the_game_never_answers_says_so_and_holds_up_no_other() {
    let mut rig = Rig::new(|_| {});
    rig.server.add_command("ripple", "", "");
    assert!(rig.command("ripple").unwrap_err().contains("answer_command"));
    assert!(rig.server.poll_settings().is_none());
    rig.command("set name Millpond").unwrap();
    assert_eq!(rig.server.poll_settings().unwrap().name, "Millpond");
    assert_eq!(rig.server.info().name, "Millpond");
}

#[test]
fn a_loop_with_no_ticks_and_a_value_that_does_not_fit_are_each_logged_once() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let logger = tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).finish();
    let _guard = tracing::subscriber::set_default(logger);
    let count = |text| std::fs::read_to_string(log.path()).unwrap().matches(text).count();
    let (mut server, end) = (Rig::new(|_| {}).server, Instant::now() + Duration::from_secs(60));
    while count("must call `next_tick`") == 0 {
        assert!(server.wait().unwrap() && Instant::now() < end);
    }
    while server.stats().values_clamped < 30 {
        assert!(server.wait().unwrap() && Instant::now() < end);
        while let Some(mut step) = server.next_tick() {
            step.spawn(f32::NAN);
        }
    }
    assert_eq!((count("must call `next_tick`"), count("a value was clamped")), (1, 1));
}
