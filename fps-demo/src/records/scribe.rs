//! The thread that writes recordings.

use super::{Archive, RecordError};
use fragwire::services::replays::{Chunk, ReplayWriter};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender};

/// A match with no limits never ends. Its own file stops here, and it counts as unfinished.
const MAX_MATCH_BYTES: u64 = 512 << 20;

pub(super) enum Order {
    Write(Chunk),
    /// The result stands, so the match can be judged while it is still shown.
    EndMatch,
    /// Without this, the files are left as cut short.
    Finish,
}

/// The file of `--record`, which holds every match of a run.
pub(super) struct WholeRun {
    path: PathBuf,
    writer: ReplayWriter<File>,
}

impl WholeRun {
    pub fn create(path: &Path, header: &Chunk) -> Result<Self, RecordError> {
        let create = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            // It is emptied only under the lock, so a second server cannot ruin the first one's.
            let file = File::options().write(true).create(true).truncate(false).open(path)?;
            if file.metadata()?.is_file() {
                claim(&file)?;
                file.set_len(0)?;
            }
            ReplayWriter::new(file, header)
        };
        Ok(Self { writer: create().map_err(RecordError::at(path))?, path: path.to_owned() })
    }
}

/// Windows' locks also keep readers out, and a recording should be watchable while it grows.
fn claim(file: &File) -> io::Result<()> {
    if cfg!(unix) && matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
        return Err(io::Error::other("another server is recording to this file"));
    }
    Ok(())
}

pub(super) struct Scribe {
    pub header: Chunk,
    pub whole_run: Option<WholeRun>,
    /// The folder of matches, and how to wake their judge.
    pub archive: Option<(Archive, SyncSender<()>)>,
}

impl Scribe {
    /// Writes until the orders end. The error is that of `--record`, which the user asked for by name.
    pub fn run(mut self, orders: Receiver<Order>) -> Result<(), RecordError> {
        let mut outcome = Ok(());
        let mut this_match = None;
        for order in orders {
            if let Err(error) = self.continue_whole_run(&order) {
                tracing::error!("recording has stopped, and play goes on: {error}");
                self.whole_run = None;
                outcome = Err(error);
            }
            let Some((archive, judge)) = &self.archive else { continue };
            let was_open = this_match.is_some();
            if let Err(error) = continue_match(&mut this_match, &order, archive, &self.header) {
                let folder = archive.folder().display();
                tracing::warn!("this match will not count, as {folder} cannot be written: {error}");
                this_match = None;
            }
            let is_new = matches!(&order, Order::Write(chunk) if chunk.starts_level());
            if was_open && (is_new || this_match.is_none()) {
                // A full channel means that the judge is already due to look.
                let _ = judge.try_send(());
            }
        }
        outcome
    }

    fn continue_whole_run(&mut self, order: &Order) -> Result<(), RecordError> {
        match (order, self.whole_run.take()) {
            (Order::Write(chunk), Some(mut run)) => {
                run.writer.write(chunk).map_err(RecordError::at(&run.path))?;
                self.whole_run = Some(run);
            }
            (Order::Finish, Some(run)) => close(run.writer).map_err(RecordError::at(&run.path))?,
            (_, run) => self.whole_run = run,
        }
        Ok(())
    }
}

fn continue_match(
    open: &mut Option<ReplayWriter<File>>,
    order: &Order,
    archive: &Archive,
    header: &Chunk,
) -> io::Result<()> {
    let Order::Write(chunk) = order else { return open.take().map_or(Ok(()), close) };
    if chunk.starts_level() {
        open.take().map_or(Ok(()), close)?;
        *open = Some(ReplayWriter::new(archive.create()?, header)?);
    }
    let Some(writer) = open else { return Ok(()) };
    writer.write(chunk)?;
    if writer.bytes_written() > MAX_MATCH_BYTES {
        tracing::warn!(
            "this match will not count: its recording has reached {MAX_MATCH_BYTES} bytes"
        );
        open.take().map_or(Ok(()), close)?;
    }
    Ok(())
}

fn close(writer: ReplayWriter<File>) -> io::Result<()> {
    let file = writer.finish()?;
    // A pipe or a device cannot be synced.
    if file.metadata()?.is_file() { file.sync_all() } else { Ok(()) }
}
