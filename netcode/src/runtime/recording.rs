//! Records every tick of a server, and writes it on other threads so that no tick waits for a disk.

use super::Error;
use crate::server::Server;
use crate::services::replays::{Chunk, Level, NO_RULES, Recorder, ReplayWriter, Rules};
use crate::sync::{Game, Step, World};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

/// About this many seconds of play wait in memory for a stalled disk. Then its recording stops.
const MAX_QUEUED_CHUNKS: usize = 600;

/// Takes a recording's chunks, on a thread of its own. After an error it is given no more.
pub trait RecordingSink: Send + 'static {
    /// Stores a chunk. `header` is what a file starts with.
    fn write(&mut self, header: &Chunk, chunk: &Chunk) -> io::Result<()>;

    /// Marks the place of a [`Recording::cut`].
    fn cut(&mut self) {}

    /// Ends the recording.
    fn finish(self) -> io::Result<()>;
}

/// A recorder runs no rules, so these stand for the game's.
struct AnyRules<G>(G);

impl<G: Game> Rules for AnyRules<G> {
    type Game = G;
    type Command = ();
    const VERSION: u32 = NO_RULES;

    fn apply(&mut self, _: &mut World<G>, (): &()) {}

    fn step(&mut self, _: &mut Step<'_, G>) {}
}

enum Job {
    Write(Arc<Chunk>),
    Cut,
    /// Without this, a file is left as cut short.
    Finish,
}

struct Output {
    name: String,
    /// An error once the output has missed something.
    queue: Result<SyncSender<Job>, String>,
    thread: JoinHandle<io::Result<()>>,
}

struct Outputs<G: Game> {
    recorder: Recorder<AnyRules<G>>,
    all: Vec<Output>,
}

/// Records a server's ticks as they end, once it has somewhere to write. The game calls nothing
/// in a tick: its changes between ticks go through [`Server::apply`].
///
/// A ready-made server [has one](super::DedicatedServer::recording) already.
pub struct Recording<G: Game>(Arc<Mutex<Outputs<G>>>);

impl<G: Game> Recording<G> {
    /// Call it before the first tick. `rules_version` is the game's
    /// [`Rules::VERSION`](crate::services::replays::Rules::VERSION), if it has such rules.
    pub fn attach(server: &mut Server<G>, rules_version: Option<u32>) -> Self {
        let recorder = Recorder::of_version(server, rules_version.unwrap_or(NO_RULES));
        let outputs = Arc::new(Mutex::new(Outputs { recorder, all: Vec::new() }));
        let shared = Self(outputs.clone());
        server.observe_ticks(move |server| shared.lock().record(server));
        Self(outputs)
    }

    /// Records to this file, unless another server does.
    pub fn write_to(&self, path: &Path) -> Result<(), Error> {
        let (name, writer) =
            (path.display().to_string(), create(path, self.lock().recorder.header()));
        self.copy_to(&name, writer.map_err(|error| Error::Recording(format!("{name}: {error}")))?)
    }

    /// Records to `sink`, which errors call `name`.
    pub fn copy_to(&self, name: &str, mut sink: impl RecordingSink) -> Result<(), Error> {
        let (mut outputs, (queue, jobs)) = (self.lock(), mpsc::sync_channel(MAX_QUEUED_CHUNKS));
        let (header, logged) = (outputs.recorder.header().clone(), name.to_owned());
        let thread = std::thread::Builder::new().name("recording".into()).spawn(move || {
            for job in jobs {
                match job {
                    Job::Write(it) => sink.write(&header, &it).inspect_err(|e| warn(&logged, e))?,
                    Job::Cut => sink.cut(),
                    Job::Finish => return sink.finish(),
                }
            }
            Ok(())
        })?;
        outputs.all.push(Output { name: name.to_owned(), queue: Ok(queue), thread });
        Ok(())
    }

    /// Adds a message, such as a chat line, for playback to hand out.
    pub fn message(&self, message: &G::Message) {
        if let Some(mut outputs) = Some(self.lock()).filter(|outputs| outputs.is_active()) {
            // This fails only for a flood within one tick, which no recording needs whole.
            let _ = outputs.recorder.message(message);
        }
    }

    /// Hands the sinks all that is recorded, and tells them so, as at the end of a match.
    pub fn cut(&self) {
        let mut outputs = self.lock();
        outputs.recorder.flush();
        outputs.hand_over();
        outputs.send(|| Job::Cut);
    }

    /// Waits for all to be written. The error says that a recording is not whole, or is spoiled.
    pub fn finish(&self) -> Result<(), Error> {
        self.cut();
        let (mut outputs, mut problem) = (self.lock(), None);
        for Output { name, queue, thread } in outputs.all.drain(..) {
            let queued = queue.map(|queue| drop(queue.send(Job::Finish)));
            let written = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            let failure = written.map_err(|error| error.to_string()).and(queued).err();
            problem = problem.or(failure.map(|cause| format!("{name}: {cause}")));
        }
        let problem = problem.or(outputs.recorder.spoiled().map(str::to_owned));
        problem.map_or(Ok(()), |problem| Err(Error::Recording(problem)))
    }

    fn lock(&self) -> MutexGuard<'_, Outputs<G>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<G: Game> Outputs<G> {
    fn is_active(&self) -> bool {
        self.all.iter().any(|output| output.queue.is_ok())
    }

    fn record(&mut self, server: &Server<G>) {
        let level = || Level::new(server.level_name(), server.level_file().unwrap_or_default());
        if self.is_active()
            && let Err(error) = self.recorder.record(server, &[], level)
        {
            self.all.iter_mut().for_each(|output| output.fail(error.to_string()));
        }
        self.hand_over();
    }

    fn hand_over(&mut self) {
        while let Some(chunk) = self.recorder.poll_chunk().map(Arc::new) {
            self.send(|| Job::Write(chunk.clone()));
        }
    }

    fn send(&mut self, job: impl Fn() -> Job) {
        for output in &mut self.all {
            match output.queue.as_ref().map(|queue| queue.try_send(job())) {
                Ok(Err(TrySendError::Full(_))) => output.fail("the disk does not keep up".into()),
                // Its thread has logged why, and returns that.
                Ok(Err(TrySendError::Disconnected(_))) => output.queue = Err(String::new()),
                _ => {}
            }
        }
    }
}

impl Output {
    fn fail(&mut self, cause: String) {
        if self.queue.is_ok() {
            warn(&self.name, &cause);
            self.queue = Err(cause);
        }
    }
}

fn warn(name: &str, cause: &dyn std::fmt::Display) {
    tracing::error!("recording has stopped, and play goes on: {name}: {cause}");
}

fn create(path: &Path, header: &Chunk) -> io::Result<ReplayWriter<File>> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // It is emptied only under the lock, so a second server cannot ruin the first one's.
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    if file.metadata()?.is_file() {
        // Windows' locks also keep readers out, and a recording should be watchable while it grows.
        if cfg!(unix) && matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(io::Error::other("another server is recording to this file"));
        }
        file.set_len(0)?;
    }
    ReplayWriter::new(file, header)
}

impl RecordingSink for ReplayWriter<File> {
    fn write(&mut self, _: &Chunk, chunk: &Chunk) -> io::Result<()> {
        ReplayWriter::write(self, chunk)
    }

    fn finish(self) -> io::Result<()> {
        let file = ReplayWriter::finish(self)?;
        // A pipe or a device cannot be synced.
        if file.metadata()?.is_file() { file.sync_all() } else { Ok(()) }
    }
}
