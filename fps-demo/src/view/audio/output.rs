//! The thread that feeds the system's player.

use super::mixer::{Mixer, Voice};
use super::{SAMPLE_RATE, Sound};
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Tried in order. Each reads raw samples from its input, and ends when that closes.
const PLAYERS: [&str; 3] = [
    "pacat --raw --format=s16le --rate=44100 --channels=2 --latency-msec=30 --client-name=Fragwire",
    "aplay -q -t raw -f S16_LE -r 44100 -c 2 --buffer-time=60000",
    "play -q --buffer 2048 -t raw -e signed -b 16 -L -r 44100 -c 2 -",
];
const PERIOD: Duration = Duration::from_millis(10);
/// The most that is made up for after a stall. More would stay in the pipe as delay.
const MAX_CATCH_UP: Duration = Duration::from_millis(60);

pub struct Audio {
    /// From 0 to 1.
    pub volume: f32,
    output: Option<(SyncSender<Voice>, JoinHandle<()>)>,
}

impl Audio {
    pub fn new(mute: bool) -> Self {
        Self::with_players(if mute { Vec::new() } else { PLAYERS.map(String::from).into() })
    }

    fn with_players(players: Vec<String>) -> Self {
        let (sender, voices) = sync_channel(64);
        let thread = std::thread::Builder::new().name("audio".into()).spawn(move || {
            if !players.iter().any(|player| feed(player, &voices).is_some()) {
                tracing::debug!("no sound: no player program works");
            }
        });
        Self { volume: 1.0, output: thread.ok().map(|thread| (sender, thread)) }
    }

    pub fn works(&self) -> bool {
        self.output.as_ref().is_some_and(|(_, thread)| !thread.is_finished())
    }

    pub fn play(&self, sound: Sound) {
        self.play_panned(sound, 1.0, 0.0);
    }

    /// Never waits: a sound that the player has no room for is dropped.
    pub fn play_panned(&self, sound: Sound, gain: f32, pan: f32) {
        let gain = gain * self.volume * self.volume;
        if let Some((sender, _)) = self.output.as_ref().filter(|_| gain > 0.004) {
            let _ = sender.try_send(Voice::new(sound, gain, pan));
        }
    }
}

/// Plays through one program until the game ends, or gives `None` once the program fails.
fn feed(player: &str, voices: &Receiver<Voice>) -> Option<()> {
    let mut words = player.split(' ');
    let mut command = Command::new(words.next()?);
    command.args(words).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let outcome = child.stdin.take().and_then(|pipe| stream(pipe, voices));
    let _ = child.kill();
    let _ = child.wait();
    outcome
}

/// Writes by the clock, because a full pipe would hold a third of a second of sound.
fn stream(mut pipe: impl Write, voices: &Receiver<Voice>) -> Option<()> {
    let (mut mixer, mut bytes) = (Mixer::new(), Vec::new());
    let mut written_until = Instant::now();
    loop {
        std::thread::sleep(PERIOD);
        loop {
            match voices.try_recv() {
                Ok(voice) => mixer.start(voice),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return Some(()),
            }
        }
        let now = Instant::now();
        let due = (now - written_until).min(MAX_CATCH_UP).as_secs_f32() * SAMPLE_RATE as f32;
        written_until = now;
        // Silence is cut a little short, so that a slow sound card never falls behind for good.
        let frames = (due.round() as usize).saturating_sub(usize::from(mixer.is_silent()));
        bytes.clear();
        mixer.mix(frames, &mut bytes);
        pipe.write_all(&bytes).ok()?;
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn wait_until(mut condition: impl FnMut() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !condition() {
            assert!(Instant::now() < deadline, "timed out");
            std::thread::sleep(PERIOD);
        }
    }

    #[test]
    fn with_no_working_player_the_game_is_silent_and_goes_on() {
        let audio = Audio::with_players(vec!["/no/such/player".into(), "false".into()]);
        wait_until(|| !audio.works());
        (0..1000).for_each(|_| audio.play(Sound::Gun));
    }

    #[test]
    fn sound_reaches_the_first_player_that_works() {
        let folder = tempfile::tempdir().unwrap();
        let heard = folder.path().join("heard");
        let audio = Audio::with_players(vec!["false".into(), format!("tee {}", heard.display())]);
        wait_until(|| {
            audio.play(Sound::Gun);
            std::fs::read(&heard).is_ok_and(|bytes| bytes.iter().any(|&byte| byte != 0))
        });
        assert!(audio.works());
    }
}
