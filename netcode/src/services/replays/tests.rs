//! Tests of recording, verifying and playing a small game.

use super::*;
use crate::*;
use std::io::Cursor;
use std::marker::PhantomData;
use std::time::Duration;

const TICK_RATE: u32 = 20;
const TICK: Duration = Duration::from_millis(50);

#[derive(Replicate, Clone, Debug, PartialEq)]
enum Thing {
    Runner {
        #[net(range = -500.0..500.0, step = 0.25)]
        x: f32,
        mood: Mood,
        laps: u8,
    },
    Hat(f32),
}

#[derive(Replicate, Clone, Debug, PartialEq)]
enum Mood {
    Calm,
    Angry,
}

/// The game, with its entity type and rules' version open so that tests can change them.
struct Track<E = Thing, const RULES: u32 = 1>(PhantomData<E>);
const TRACK: Track = Track(PhantomData);

trait Placed: Replicate + Clone + Send + Sync + 'static {
    fn place_on(&mut self, _parent: &Self) {}
}

impl Placed for Thing {
    fn place_on(&mut self, parent: &Self) {
        if let (Self::Hat(offset), Self::Runner { x, .. }) = (self, parent) {
            *offset += x;
        }
    }
}

impl<E: Placed, const RULES: u32> Game for Track<E, RULES> {
    const NAME: &'static str = "track";
    type Entity = E;
    type Input = i8;
    type Globals = u32;
    type Event = u32;
    type Message = String;

    fn place(child: &mut E, parent: &E) {
        child.place_on(parent);
    }
}

impl<const RULES: u32> Rules for Track<Thing, RULES> {
    type Game = Self;
    /// The player gets a runner with a hat.
    type Command = PlayerId;
    const VERSION: u32 = RULES;

    fn apply(&mut self, world: &mut World<Self>, player: &PlayerId) {
        let runner = world.spawn(Thing::Runner { x: 0.0, mood: Mood::Angry, laps: 3 });
        let hat = world.spawn(Thing::Hat(0.5));
        world.control(*player, &[runner]).unwrap();
        world.attach(hat, Some(runner)).unwrap();
    }

    /// Runners move by their input, and jump back to the start from 30.
    fn step(&mut self, step: &mut Step<Self>) {
        *step.globals_mut() += 1;
        for (player, input) in step.inputs() {
            let Some(id) = step.body_id(player) else { continue };
            let Some(Thing::Runner { x, .. }) = step.get_mut(id) else { continue };
            *x += f32::from(input);
            if *x > 30.0 {
                *x = 0.0;
                step.teleport(id);
                let ticks = *step.globals();
                step.emit(ticks);
            }
        }
    }
}

/// A server with one bot that runs, and its recorder.
struct Filming {
    server: Server<Track>,
    recorder: Recorder<Track>,
    bot: PlayerId,
    commands: Vec<PlayerId>,
}

impl Filming {
    fn start() -> Self {
        let mut rng = Rng::seeded(5);
        let config = ServerConfig { tick_rate: TICK_RATE, ..ServerConfig::default() };
        let mut server = Server::new(config, SecretKey::generate(&mut rng), rng).unwrap();
        let bot = server.add_bot("Ada");
        server.set_input(bot, &1);
        Self { recorder: Recorder::new(&server), server, bot, commands: Vec::new() }.level("first")
    }

    fn level(mut self, name: &str) -> Self {
        self.server.reset(name);
        { TRACK }.apply(self.server.world_mut(), &self.bot);
        self.commands = vec![self.bot];
        self
    }

    /// Lets a tick's time pass, and says whether the world was stepped.
    fn tick_unrecorded(&mut self) -> bool {
        self.server.update(self.server.now() + TICK, &mut Outbox::default());
        self.server.next_tick().map(|mut step| { TRACK }.step(&mut step)).is_some()
    }

    fn play(mut self, ticks: u32) -> Self {
        for _ in 0..ticks {
            while !self.tick_unrecorded() {}
            let level = || Level { name: self.server.level().into(), data: vec![7; 100] };
            self.recorder.record(&self.server, &self.commands, level).unwrap();
            self.commands.clear();
        }
        self
    }

    fn file(mut self) -> Vec<u8> {
        self.recorder.flush();
        let mut writer = ReplayWriter::new(Vec::new(), self.recorder.header()).unwrap();
        while let Some(chunk) = self.recorder.poll_chunk() {
            writer.write(&chunk).unwrap();
        }
        writer.finish().unwrap()
    }
}

fn check(file: &[u8]) -> Result<Verified, ReplayError> {
    verify(file, &mut { TRACK })
}

fn watch(file: &[u8]) -> Result<Playback<Track, Cursor<&[u8]>>, ReplayError> {
    Playback::open(Cursor::new(file))
}

/// Where the runner and the hat are drawn.
fn places(playback: &Playback<Track, Cursor<&[u8]>>) -> Vec<f32> {
    playback.entities().map(|(_, Thing::Runner { x, .. } | Thing::Hat(x))| x).collect()
}

#[test]
fn a_match_verifies_across_a_pause_and_a_new_level() {
    let mut filming = Filming::start().play(33);
    filming.server.set_paused(true);
    (0..100).for_each(|_| assert!(!filming.tick_unrecorded()));
    filming.server.set_paused(false);
    let verified = check(&filming.play(40).level("second").play(45).file()).unwrap();
    assert_eq!((verified.ticks, verified.cut_short), (118, false));
}

#[test]
fn a_changed_input_is_caught_at_its_tick_though_the_hash_chain_is_mended() {
    let file = Filming::start().play(50).file();
    let forged = tamper::with_inputs::<Track>(&file, Tick(23), |inputs| inputs[0].input = 2);
    assert!(matches!(check(&forged.unwrap()), Err(ReplayError::Diverged { tick: Tick(23) })));
    assert_eq!(tamper::with_inputs::<Track>(&file, Tick(23), |_| ()).unwrap(), file);
}

#[test]
fn a_change_to_the_world_that_was_no_command_is_caught() {
    let mut filming = Filming::start().play(10);
    filming.server.world_mut().spawn(Thing::Hat(1.0));
    let file = filming.play(5).file();
    assert!(matches!(check(&file), Err(ReplayError::Diverged { tick: Tick(11) })));
}

#[test]
fn a_recording_that_lacks_a_tick_plays_but_does_not_verify() {
    let mut filming = Filming::start().play(10);
    assert!(filming.tick_unrecorded());
    let file = filming.play(5).file();
    assert!(matches!(check(&file), Err(ReplayError::MissingTick { tick: Tick(11) })));
    assert_eq!(watch(&file).unwrap().duration(), TICK * 14);
}

#[test]
fn a_flipped_bit_anywhere_is_refused_and_never_taken_for_a_crash() {
    let mut file = Filming::start().play(45).file();
    for index in 0..file.len() {
        file[index] ^= 1 << (index % 8);
        assert!(check(&file).is_err() && watch(&file).is_err(), "byte {index}");
        file[index] ^= 1 << (index % 8);
    }
    file.push(1);
    assert!(matches!(check(&file), Err(ReplayError::Damaged { .. })));
}

#[test]
fn a_file_cut_anywhere_holds_its_whole_seconds_and_says_so() {
    let file = Filming::start().play(60).file();
    let mut lengths = Vec::new();
    for end in 0..file.len() {
        match (check(&file[..end]), watch(&file[..end])) {
            (Err(ReplayError::Empty), Err(ReplayError::Empty)) => lengths.push(0),
            (Ok(verified), Ok(playback)) => {
                assert!(verified.cut_short && playback.is_cut_short());
                assert_eq!(playback.duration(), TICK * (verified.ticks as u32 - 1));
                lengths.push(verified.ticks);
            }
            (verified, _) => panic!("cut at {end}: {verified:?}"),
        }
    }
    lengths.dedup();
    assert_eq!(lengths, [0, 20, 40, 60]);
}

#[test]
fn zeros_that_a_power_cut_left_at_the_end_count_as_a_cut() {
    let mut file = Filming::start().play(60).file();
    let written = file.len() - 150;
    file[written..].fill(0);
    let verified = check(&file).unwrap();
    assert_eq!((verified.ticks, verified.cut_short), (40, true));
}

#[test]
fn forged_content_with_a_right_hash_chain_never_panics() {
    let file = Filming::start().play(35).level("second").play(5).file();
    let (mut rng, mut refused) = (Rng::seeded(9), 0);
    for _ in 0..3000 {
        let forged = tamper::with_contents(&file, |bytes| {
            if rng.below(3) == 0 {
                let index = rng.below(bytes.len() as u64) as usize;
                bytes[index] = [0, 1, 0xFF, rng.next_u64() as u8][rng.below(4) as usize];
            }
        });
        let forged = forged.unwrap();
        refused += usize::from(check(&forged).is_err());
        let Ok(mut playback) = watch(&forged) else { continue };
        while playback.position() < playback.duration() && playback.advance(TICK * 7 / 2).is_ok() {
            assert!(places(&playback).iter().all(|x| !x.is_nan()));
        }
    }
    assert!(refused > 2000, "{refused}");
}

#[test]
fn a_writer_refuses_chunks_in_an_order_that_no_reader_takes() {
    let mut recorder = Filming::start().play(20).recorder;
    let [level, ticks] = [(); 2].map(|()| recorder.poll_chunk().unwrap());
    assert!(ReplayWriter::new(Vec::new(), &level).is_err());
    let mut writer = ReplayWriter::new(Vec::new(), recorder.header()).unwrap();
    let written = [&ticks, &level, recorder.header(), &ticks].map(|it| writer.write(it).is_ok());
    assert_eq!(written, [false, true, false, true]);
    assert_eq!(check(&writer.finish().unwrap()).unwrap().ticks, 20);
}

#[test]
fn other_files_and_newer_formats_are_named_as_such() {
    assert!(matches!(check(b"PK\x03\x04"), Err(ReplayError::NotARecording)));
    let newer = check(b"FWREPLAY\x03\0\0\0");
    assert!(matches!(newer, Err(ReplayError::FormatVersion { found: 3, supported: 2 })));
}

#[test]
fn playback_blends_between_ticks_but_not_across_a_teleport() {
    let file = Filming::start().play(50).file();
    let mut playback = watch(&file).unwrap();
    playback.seek(TICK * 39 / 2).unwrap();
    assert_eq!(places(&playback), [20.5, 21.0]);
    playback.seek(TICK * 59 / 2).unwrap();
    assert_eq!(places(&playback), [30.0, 30.5]);
    assert_eq!(playback.players()[0].name, "Ada");
}

#[test]
fn pause_and_speed_scale_time_and_play_stops_at_the_end() {
    let file = Filming::start().play(50).file();
    let mut playback = watch(&file).unwrap();
    playback.set_paused(true);
    playback.advance(TICK * 5).unwrap();
    assert_eq!(playback.position(), Duration::ZERO);
    playback.set_paused(false);
    playback.set_speed(2.0);
    playback.advance(TICK * 5).unwrap();
    assert_eq!((playback.tick(), playback.globals()), (Tick(11), 11));
    playback.advance(Duration::MAX).unwrap();
    assert_eq!((playback.position(), playback.tick()), (playback.duration(), Tick(50)));
}

#[test]
fn seeking_either_way_shows_what_playing_showed_with_its_level() {
    let file = Filming::start().play(45).level("second").play(45).file();
    let mut playback = watch(&file).unwrap();
    let mut played = Vec::new();
    for _ in 0..90 {
        played.push((playback.position(), playback.level().name.clone(), places(&playback)));
        playback.advance(TICK).unwrap();
    }
    assert_eq!((played[44].1.as_str(), played[45].1.as_str()), ("first", "second"));
    let mut rng = Rng::seeded(4);
    for _ in 0..200 {
        let (time, level, expected) = &played[rng.below(90) as usize];
        playback.seek(*time).unwrap();
        assert_eq!((&playback.level().name, &places(&playback)), (level, expected));
    }
}

#[test]
fn events_and_messages_come_once_as_play_passes_them() {
    let mut filming = Filming::start().play(40);
    filming.recorder.message(&"gg".into()).unwrap();
    let file = filming.play(40).file();
    let mut playback = watch(&file).unwrap();
    playback.advance(TICK * 35).unwrap();
    assert_eq!((playback.poll_event(), playback.poll_event()), (Some(31), None));
    assert_eq!(playback.poll_message(), None);
    playback.advance(TICK * 35).unwrap();
    assert_eq!((playback.poll_event(), playback.poll_event()), (Some(62), None));
    assert_eq!((playback.poll_message(), playback.poll_message()), (Some("gg".into()), None));
}

#[test]
fn after_the_rules_change_a_recording_no_longer_verifies_but_still_plays() {
    #[derive(Replicate, Clone, Debug, PartialEq)]
    enum Later {
        Flag,
        Runner {
            stamina: u16,
            mood: LaterMood,
            #[net(range = -100.0..100.0, step = 0.125)]
            x: f32,
        },
    }
    #[derive(Replicate, Clone, Debug, PartialEq)]
    enum LaterMood {
        Glad,
        Calm,
        Angry,
    }
    impl Placed for Later {}

    let file = Filming::start().play(30).file();
    let refusal = verify(&file[..], &mut Track::<Thing, 2>(PhantomData));
    assert!(matches!(refusal, Err(ReplayError::OtherRules { recorded: 1, current: 2 })));
    let mut playback = Playback::<Track<Later>, _>::open(Cursor::new(file)).unwrap();
    playback.seek(TICK * 5 / 2).unwrap();
    let shown: Vec<_> = playback.entities().map(|(_, entity)| entity).collect();
    assert_eq!(shown, [Later::Runner { stamina: 0, mood: LaterMood::Angry, x: 3.5 }]);
}

#[test]
fn a_stored_file_of_format_1_still_plays() {
    let mut playback = watch(include_bytes!("format-1.replay")).unwrap();
    playback.advance(TICK * 65 / 2).unwrap();
    assert_eq!((places(&playback), playback.poll_event()), (vec![2.5, 3.0], Some(31)));
    playback.seek(Duration::MAX).unwrap();
    assert_eq!((playback.level().name.as_str(), playback.globals()), ("second", 5));
    assert_eq!(playback.players()[0].name, "Ada");
}
