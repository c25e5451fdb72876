//! Cuts a server's recording into matches, and has each judged on a thread of its own.

use super::{Archive, Leaderboard};
use crate::game::{Arena, Leader, MatchEvent, Message, Scope};
use fragwire::runtime::{Error, Recording, RecordingSink};
use fragwire::services::replays::{Chunk, ReplayWriter};
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::time::Duration;

/// A match with no limits never ends. Its own file stops here, and it counts as unfinished.
const MAX_MATCH_BYTES: u64 = 512 << 20;
/// How long a stop waits for a verdict. What is not judged by then is, after the next start.
const JUDGE_PATIENCE: Duration = Duration::from_secs(3);

/// A server's matches and leaderboard.
pub struct Records {
    leaders: Receiver<Vec<Leader>>,
}

impl Records {
    /// Call it before the first tick. A server whose data folder or leaderboard is out of order says
    /// so in its log, and plays.
    pub fn start(
        recording: &Recording<Arena>,
        data_dir: &Path,
        has_leaderboard: bool,
        keep_megabytes: u64,
    ) -> Result<Self, Error> {
        let (announce, leaders) = mpsc::channel();
        if has_leaderboard || keep_megabytes > 0 {
            let leaderboard = has_leaderboard.then(|| Leaderboard::in_folder(data_dir));
            let max_bytes = keep_megabytes.saturating_mul(1_000_000);
            let archive = Archive::new(data_dir, max_bytes, leaderboard.clone());
            let ((wake, woken), (judging, judged)) = (mpsc::sync_channel(1), mpsc::channel());
            let writer = MatchWriter { archive: archive.clone(), open: None, wake, judged };
            recording.copy_to(&archive.folder().to_string_lossy(), writer)?;
            std::thread::Builder::new().name("judge".into()).spawn(move || {
                judge(&archive, leaderboard.as_ref(), &woken, &announce);
                judging.send(())
            })?;
        }
        Ok(Self { leaders })
    }

    /// Records lines that were said to all, and has a match judged while its result is still shown.
    pub fn note(recording: &Recording<Arena>, event: &MatchEvent) {
        match event {
            MatchEvent::Ended(_) => recording.cut(),
            MatchEvent::Chat(line) if line.to == Scope::All => {
                recording.message(&Message::Chat(line.clone()));
            }
            _ => {}
        }
    }

    /// The best players: once after the start, and again whenever they change.
    pub fn poll_leaders(&mut self) -> Option<Vec<Leader>> {
        self.leaders.try_iter().last()
    }
}

/// Writes each match to a file of its own. One that fails does not stop the next.
struct MatchWriter {
    archive: Archive,
    open: Option<ReplayWriter<File>>,
    wake: SyncSender<()>,
    judged: Receiver<()>,
}

impl RecordingSink for MatchWriter {
    fn write(&mut self, header: &Chunk, chunk: &Chunk) -> io::Result<()> {
        if let Err(error) = self.try_write(header, chunk) {
            self.warn(&error);
            self.cut();
        }
        Ok(())
    }

    fn cut(&mut self) {
        let Some(writer) = self.open.take() else { return };
        writer.finish().and_then(|file| file.sync_all()).unwrap_or_else(|error| self.warn(&error));
        // A full channel means that the judge is already due to look.
        let _ = self.wake.try_send(());
    }

    fn finish(self) -> io::Result<()> {
        drop(self.wake);
        let _ = self.judged.recv_timeout(JUDGE_PATIENCE);
        Ok(())
    }
}

impl MatchWriter {
    fn try_write(&mut self, header: &Chunk, chunk: &Chunk) -> io::Result<()> {
        if chunk.starts_level() {
            self.cut();
            self.open = Some(ReplayWriter::new(self.archive.create()?, header)?);
        }
        let Some(writer) = &mut self.open else { return Ok(()) };
        writer.write(chunk)?;
        if writer.bytes_written() > MAX_MATCH_BYTES {
            return Err(io::Error::other(format!("it has reached {MAX_MATCH_BYTES} bytes")));
        }
        Ok(())
    }

    fn warn(&self, error: &io::Error) {
        let folder = self.archive.folder().display();
        tracing::warn!("this match will not count, as {folder} cannot be written: {error}");
    }
}

/// The judge's thread. It ends when the recording has, and nothing is left to judge.
fn judge(
    archive: &Archive,
    leaderboard: Option<&Leaderboard>,
    woken: &Receiver<()>,
    announce: &Sender<Vec<Leader>>,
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
