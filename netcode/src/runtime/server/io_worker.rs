//! The thread that reads and writes a running server's files, so that no tick waits for a disk or
//! for another server's lock.

use crate::io::FilterFile;
use crate::services::admin::Answer;
use crate::services::bans::Filters;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

/// How often the filter file is looked at for others' changes.
const WATCH_PERIOD: Duration = Duration::from_millis(250);
/// How long a stop waits for a job.
const LAST_JOB_TIME: Duration = Duration::from_secs(3);

/// The rest of a command, which runs between two ticks once its job is done.
type Completion<C> = Box<dyn FnOnce(&mut C) -> Answer + Send>;
type Job<C> = Box<dyn FnOnce(&mut FilterFile) -> Completion<C> + Send>;

pub(super) enum IoEvent<C> {
    Filters(Filters),
    Done(Completion<C>),
}

pub(super) struct IoWorker<C> {
    jobs: Sender<Job<C>>,
    events: Receiver<IoEvent<C>>,
    pub is_busy: bool,
}

impl<C: 'static> IoWorker<C> {
    pub fn start(file: FilterFile) -> std::io::Result<Self> {
        let ((jobs, inbox), (outbox, events)) = (mpsc::channel(), mpsc::channel());
        std::thread::Builder::new()
            .name("files".into())
            .spawn(move || work(file, &inbox, &outbox))?;
        Ok(Self { jobs, events, is_busy: false })
    }

    /// Ends a command with a job. The caller is given the answer of `complete`, in place of the
    /// one that this returns.
    pub fn send<T: Send + 'static>(
        &mut self,
        job: impl FnOnce(&mut FilterFile) -> Result<T, String> + Send + 'static,
        complete: impl FnOnce(&mut C, T) -> Answer + Send + 'static,
    ) -> Answer {
        if self.is_busy {
            return Err("nothing changed: an earlier command still waits for the disk".into());
        }
        let job: Job<C> = Box::new(|file| {
            let outcome = job(file);
            Box::new(|server| complete(server, outcome?))
        });
        self.jobs.send(job).map_err(|_| "nothing changed: the file thread has crashed")?;
        self.is_busy = true;
        Ok(String::new())
    }

    pub fn poll(&mut self) -> Option<IoEvent<C>> {
        let event = self.events.try_recv().ok()?;
        self.is_busy &= !matches!(event, IoEvent::Done(_));
        Some(event)
    }

    /// Lets a ban that is being written reach the disk.
    pub fn finish(&mut self) {
        self.jobs = mpsc::channel().0;
        while self.events.recv_timeout(LAST_JOB_TIME).is_ok() {}
    }
}

fn work<C>(
    mut file: FilterFile,
    jobs: &Receiver<Job<C>>,
    events: &Sender<IoEvent<C>>,
) -> Option<()> {
    loop {
        let job = match jobs.recv_timeout(WATCH_PERIOD) {
            Err(RecvTimeoutError::Disconnected) => return None,
            job => job.ok(),
        };
        let has_changed = file.has_changed();
        if has_changed && let Err(error) = file.reload() {
            tracing::warn!("the old filters still hold: {error}");
        }
        let completion = job.map(|job| job(&mut file));
        if has_changed || completion.is_some() {
            events.send(IoEvent::Filters(file.filters().clone())).ok()?;
        }
        if let Some(completion) = completion {
            events.send(IoEvent::Done(completion)).ok()?;
        }
    }
}
