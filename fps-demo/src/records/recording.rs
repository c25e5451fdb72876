//! The tick's side of recording. Nothing here waits for a disk.

use super::rules::{Rerun, level_of};
use super::scribe::{Order, Scribe, WholeRun};
use super::{Archive, Leaderboard, RecordError};
use crate::game::{Arena, ChatLine, Leader, Message, Played, Scope};
use fragwire::Server;
use fragwire::services::replays::{Recorder, ReplayError};
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// About this many seconds of play wait in memory for a stalled disk. Then recording stops.
const MAX_QUEUED_CHUNKS: usize = 600;
/// How long a stop waits for a verdict. What is not judged by then is, after the next start.
const JUDGE_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordSettings {
    /// One file for all matches of this run.
    pub record: Option<PathBuf>,
    pub data_dir: PathBuf,
    /// Whether results count. Each match is then recorded, at least until it is verified.
    pub leaderboard: bool,
    /// The room for each match's recording and result. At 0, none is kept.
    pub keep_megabytes: u64,
}

impl RecordSettings {
    pub fn new(data_dir: impl Into<PathBuf>) -> Self {
        Self { record: None, data_dir: data_dir.into(), leaderboard: true, keep_megabytes: 0 }
    }
}

/// A server's recordings and leaderboard.
pub struct Records {
    /// `None` if nothing is recorded, or no longer.
    recording: Option<(Recorder<Rerun>, SyncSender<Order>)>,
    scribe: JoinHandle<Result<(), RecordError>>,
    leaders: Receiver<Vec<Leader>>,
    record: Option<PathBuf>,
    failure: Option<ReplayError>,
    match_is_over: bool,
}

impl Records {
    /// Call it before the first tick. Only `--record`'s file can make it fail: a server whose data
    /// folder or leaderboard is out of order says so in its log, and plays.
    pub fn start(settings: RecordSettings, server: &Server<Arena>) -> Result<Self, RecordError> {
        let RecordSettings { record, data_dir, leaderboard, keep_megabytes } = settings;
        let recorder = Recorder::<Rerun>::new(server);
        let header = recorder.header().clone();
        let whole_run = record.as_ref().map(|path| WholeRun::create(path, &header)).transpose()?;

        let (announce, leaders) = mpsc::channel();
        let mut scribe = Scribe { header, whole_run, archive: None };
        if leaderboard || keep_megabytes > 0 {
            let leaderboard = leaderboard.then(|| Leaderboard::in_folder(&data_dir));
            let max_bytes = keep_megabytes.saturating_mul(1_000_000);
            let archive = Archive::new(&data_dir, max_bytes, leaderboard.clone());
            let (wake, woken) = mpsc::sync_channel(1);
            scribe.archive = Some((archive.clone(), wake));
            spawn("judge", move || judge(&archive, leaderboard.as_ref(), &woken, &announce))
                .map_err(RecordError::at(&data_dir))?;
        }

        let (orders, queue) = mpsc::sync_channel(MAX_QUEUED_CHUNKS);
        Ok(Self {
            recording: (record.is_some() || scribe.archive.is_some()).then_some((recorder, orders)),
            scribe: spawn("scribe", || scribe.run(queue)).map_err(RecordError::at(&data_dir))?,
            leaders,
            record,
            failure: None,
            match_is_over: false,
        })
    }

    /// Records the tick that has just ended.
    pub fn tick(&mut self, server: &Server<Arena>, played: Played<'_>) {
        if let Err(error) = self.try_tick(server, &played) {
            tracing::error!("recording has stopped, and play goes on: {error}");
            (self.recording, self.failure) = (None, Some(error));
        }
    }

    /// Keeps a line that was said to all. What was said in private stays out of recordings.
    pub fn chat(&mut self, line: &ChatLine) {
        if let (Some((recorder, _)), Scope::All) = (&mut self.recording, line.to) {
            // This fails only for a flood within one tick, which no recording needs whole.
            let _ = recorder.message(&Message::Chat(line.clone()));
        }
    }

    /// The best players: once after the start, and again whenever they change.
    pub fn poll_leaders(&mut self) -> Option<Vec<Leader>> {
        self.leaders.try_iter().last()
    }

    /// Closes the files. The error says that `--record`'s is not whole.
    pub fn finish(mut self) -> Result<(), RecordError> {
        if let Some((mut recorder, orders)) = self.recording.take() {
            recorder.flush();
            let rest = std::iter::from_fn(|| recorder.poll_chunk()).map(Order::Write);
            // Sending fails only if the scribe has panicked, which joining it reports.
            let _ = rest.chain([Order::Finish]).try_for_each(|order| orders.send(order));
        }
        let written = self.scribe.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let deadline = Instant::now() + JUDGE_PATIENCE;
        while self.leaders.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok()
        {
        }
        match self.failure.zip(self.record) {
            Some((cause, path)) => Err(RecordError { path, cause }),
            None => written,
        }
    }

    fn try_tick(&mut self, server: &Server<Arena>, played: &Played<'_>) -> Result<(), ReplayError> {
        let Some((recorder, orders)) = &mut self.recording else { return Ok(()) };
        recorder.record(server, played.commands, || level_of(played.map))?;
        let is_over = server.world().globals().ended_at.is_some();
        let has_just_ended = is_over && (played.first || !self.match_is_over);
        self.match_is_over = is_over;
        if has_just_ended {
            recorder.flush();
        }
        let chunks = std::iter::from_fn(|| recorder.poll_chunk()).map(Order::Write);
        for order in chunks.chain(has_just_ended.then_some(Order::EndMatch)) {
            orders.try_send(order).map_err(|_| io::Error::other("the disk does not keep up"))?;
        }
        Ok(())
    }
}

/// The judge's thread. It ends when the scribe has, and nothing is left to judge.
fn judge(
    archive: &Archive,
    leaderboard: Option<&Leaderboard>,
    woken: &Receiver<()>,
    announce: &mpsc::Sender<Vec<Leader>>,
) {
    let mut announced = None;
    let mut announce_changes = || match leaderboard.map(Leaderboard::leaders) {
        Some(Ok(leaders)) if announced.as_ref() != Some(&leaders) => {
            let _ = announce.send(announced.insert(leaders).clone());
        }
        Some(Err(error)) => tracing::error!("the leaderboard cannot be read: {error}"),
        _ => {}
    };
    announce_changes();
    for () in [()].into_iter().chain(woken) {
        archive.judge_pending();
        announce_changes();
    }
}

fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    thread::Builder::new().name(name.into()).spawn(work)
}
