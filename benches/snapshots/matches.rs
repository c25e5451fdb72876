//! The matches that are measured. Each is played or read only if a bench asks for it.

use crate::coders::{Coder, Pass};
use crate::recording::{Frame, Recording, Source};
use fragwire::ServerConfig;
use fragwire::internals::snapshot::Label;
use fragwire::services::profiler::{Profile, Profiler, sent_view};
use fragwire::sim::Link;
use fragwire_demo::game::{MatchSettings, SimulatedMatch, Team};
use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::time::Duration;

const TRACES_VARIABLE: &str = "FRAGWIRE_TRACES";
const SEED: u64 = 1;

/// A match of the demo with one client. The other players are bots in the server.
#[derive(Clone, Copy, PartialEq)]
pub struct Setup {
    pub players: u32,
    pub round_trip_ms: u32,
    pub loss_percent: u32,
    pub tick_rate: u32,
}

pub const USUAL: Setup = Setup { players: 16, round_trip_ms: 60, loss_percent: 0, tick_rate: 64 };

/// One setting that is varied while the others stay as usual.
pub struct Sweep {
    pub title: &'static str,
    pub values: &'static [u32],
    pub setup: fn(u32) -> Setup,
}

pub const SWEEPS: [Sweep; 4] = [
    Sweep {
        title: "players",
        values: &[2, 8, 16, 32, 64, 256],
        setup: |players| Setup { players, ..USUAL },
    },
    Sweep {
        title: "round trip, ms",
        values: &[10, 60, 150, 300],
        setup: |round_trip_ms| Setup { round_trip_ms, ..USUAL },
    },
    Sweep {
        title: "loss, %",
        values: &[0, 5, 20],
        setup: |loss_percent| Setup { loss_percent, ..USUAL },
    },
    Sweep {
        title: "tick rate, Hz",
        values: &[20, 64, 128],
        setup: |tick_rate| Setup { tick_rate, ..USUAL },
    },
];

impl Setup {
    pub fn name(self) -> String {
        let Self { players, round_trip_ms, loss_percent, tick_rate } = self;
        format!("{players}p-{round_trip_ms}ms-{loss_percent}loss-{tick_rate}hz")
    }

    pub fn play(self) -> (Recording, Profile) {
        // `cargo test` runs a bench only to see that it works.
        let seconds = if std::env::args().any(|argument| argument == "--bench") { 30 } else { 1 };
        let mut config = ServerConfig::default();
        config.tick_rate = self.tick_rate;
        let settings =
            MatchSettings { bots: self.players as usize - 1, ..MatchSettings::default() };
        let mut game = SimulatedMatch::with_config(SEED, settings, config);
        let link = Link::round_trip_ms(self.round_trip_ms.into());
        let client =
            game.join("client", Team::Free, link.loss(f64::from(self.loss_percent) / 100.0));
        game.autopilot(client);
        game.run_until(20.0, |game| {
            game.clients[client].seat.player().is_some() && game.body(client).is_some()
        });

        let connection = game.server.connections().next().unwrap();
        let (mut profiler, mut frames, mut schema) = (Profiler::new(), Vec::<Frame>::new(), None);
        let (end, mut snapshots) = (game.net.now() + Duration::from_secs(seconds), 0);
        while game.net.now() < end {
            profiler.update(&mut game.server);
            game.step();
            let sent = game.server.connection_stats(connection).unwrap().snapshots;
            if std::mem::replace(&mut snapshots, sent) < sent
                && let Some(view) = sent_view(&mut game.server, connection)
            {
                let label = Label { tick: view.tick, clock: view.tick.0, baseline: view.baseline };
                frames.push(Frame { label, states: view.states });
                schema = Some(view.schema);
            }
        }
        let profile = profiler.finish(&mut game.server);
        let source = Source::Demo { wire_bytes_per_second: profile.clients[0].bytes_per_second() };
        (
            Recording { schema: schema.unwrap(), clock_rate_hz: self.tick_rate, frames, source },
            profile,
        )
    }
}

enum Origin {
    Demo(Setup),
    Trace(PathBuf),
}

/// A match, and what has been measured on it.
pub struct Subject {
    pub name: String,
    pub is_timed: bool,
    origin: Origin,
    pub recording: OnceCell<Recording>,
    pub profile: OnceCell<Profile>,
    sizes: [OnceCell<Vec<usize>>; Coder::ALL.len()],
    /// For each pass, the least time that each snapshot has taken. Other programs disturb this
    /// far less than they do a mean.
    best_times: RefCell<[Vec<Duration>; Pass::ALL.len()]>,
}

impl Subject {
    pub fn all() -> Vec<Self> {
        let mut subjects = Vec::<Self>::new();
        for setup in SWEEPS.iter().flat_map(|sweep| sweep.values.iter().copied().map(sweep.setup)) {
            if subjects.iter().all(|subject| subject.name != setup.name()) {
                let is_timed = setup == Setup { players: setup.players, ..USUAL };
                subjects.push(Self::new(setup.name(), is_timed, Origin::Demo(setup)));
            }
        }
        for path in traces() {
            let name = path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
            subjects.push(Self::new(name, true, Origin::Trace(path)));
        }
        subjects
    }

    fn new(name: String, is_timed: bool, origin: Origin) -> Self {
        let (recording, profile, sizes, best_times) = Default::default();
        Self { name, is_timed, origin, recording, profile, sizes, best_times }
    }

    pub fn recording(&self) -> &Recording {
        self.recording.get_or_init(|| match &self.origin {
            Origin::Demo(setup) => {
                let (recording, profile) = setup.play();
                self.profile.get_or_init(|| profile);
                recording
            }
            Origin::Trace(path) => Recording::of_trace(path)
                .unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display())),
        })
    }

    pub fn sizes(&self, coder: Coder) -> &[usize] {
        self.sizes[coder as usize].get_or_init(|| {
            Pass::Encode(coder).run(self.recording()).into_iter().map(|(bytes, _)| bytes).collect()
        })
    }

    pub fn mean_size(&self, coder: Coder) -> f64 {
        let sizes = self.sizes(coder);
        sizes.iter().sum::<usize>() as f64 / sizes.len() as f64
    }

    /// Runs a pass, and returns each snapshot's time.
    pub fn time(&self, pass: Pass) -> Vec<Duration> {
        let samples = pass.run(self.recording());
        let best = &mut self.best_times.borrow_mut()[pass.number()];
        best.resize(samples.len(), Duration::MAX);
        best.iter_mut().zip(&samples).for_each(|(best, (_, time))| *best = *time.min(best));
        samples.into_iter().map(|(_, time)| time).collect()
    }

    /// The mean over the snapshots of each one's best time, if the pass has run.
    pub fn best_time(&self, pass: Pass) -> Option<Duration> {
        let best = &self.best_times.borrow()[pass.number()];
        best.iter().sum::<Duration>().checked_div(best.len() as u32)
    }
}

fn traces() -> Vec<PathBuf> {
    let Some(folder) = std::env::var_os(TRACES_VARIABLE) else { return Vec::new() };
    let entries = std::fs::read_dir(&folder)
        .unwrap_or_else(|error| panic!("{TRACES_VARIABLE} names {}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        [".jsonl", ".jsonl.gz"].iter().any(|end| path.to_string_lossy().ends_with(end))
    });
    assert!(!paths.is_empty(), "{} holds no .jsonl or .jsonl.gz file", folder.display());
    paths.sort();
    paths
}
