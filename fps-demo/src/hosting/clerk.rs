//! The thread that reads and writes a running server's lists, settings and maps, so that no tick
//! waits for a disk or for another server's lock.

use super::running::Running;
use fragwire::io::FilterFile;
use fragwire::services::admin::Answer;
use fragwire::services::bans::Filters;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

/// How often the filter file is looked at for others' changes.
const WATCH_PERIOD: Duration = Duration::from_millis(250);
/// How long a stop waits for an errand.
const LAST_ERRAND_TIME: Duration = Duration::from_secs(3);

/// The rest of a command, which runs between two ticks once its errand is done.
type Sequel = Box<dyn FnOnce(&mut Running) -> Answer + Send>;
type Errand = Box<dyn FnOnce(&mut FilterFile) -> Sequel + Send>;

pub(super) enum News {
    Filters(Filters),
    Done(Sequel),
}

pub(super) struct Clerk {
    errands: Sender<Errand>,
    news: Receiver<News>,
    is_busy: bool,
}

impl Clerk {
    pub fn start(file: FilterFile) -> std::io::Result<Self> {
        let ((errands, inbox), (outbox, news)) = (mpsc::channel(), mpsc::channel());
        std::thread::Builder::new()
            .name("clerk".into())
            .spawn(move || work(file, &inbox, &outbox))?;
        Ok(Self { errands, news, is_busy: false })
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    /// Ends a command with an errand. The caller is given the answer of `sequel`, in place of the
    /// one that this returns.
    pub fn send<T: Send + 'static>(
        &mut self,
        errand: impl FnOnce(&mut FilterFile) -> Result<T, String> + Send + 'static,
        sequel: impl FnOnce(&mut Running, T) -> Answer + Send + 'static,
    ) -> Answer {
        if self.is_busy {
            return Err("nothing changed: an earlier command still waits for the disk".into());
        }
        let errand: Errand = Box::new(|file| {
            let outcome = errand(file);
            Box::new(|server| sequel(server, outcome?))
        });
        self.errands.send(errand).map_err(|_| "nothing changed: the file thread has crashed")?;
        self.is_busy = true;
        Ok(String::new())
    }

    pub fn poll(&mut self) -> Option<News> {
        let news = self.news.try_recv().ok()?;
        self.is_busy &= !matches!(news, News::Done(_));
        Some(news)
    }

    /// Lets a ban that is being written reach the disk.
    pub fn finish(self) {
        drop(self.errands);
        while self.news.recv_timeout(LAST_ERRAND_TIME).is_ok() {}
    }
}

fn work(mut file: FilterFile, errands: &Receiver<Errand>, news: &Sender<News>) -> Option<()> {
    loop {
        let errand = match errands.recv_timeout(WATCH_PERIOD) {
            Err(RecvTimeoutError::Disconnected) => return None,
            errand => errand.ok(),
        };
        let has_changed = file.has_changed();
        if has_changed && let Err(error) = file.reload() {
            tracing::warn!("the old filters still hold: {error}");
        }
        let sequel = errand.map(|errand| errand(&mut file));
        if has_changed || sequel.is_some() {
            news.send(News::Filters(file.filters().clone())).ok()?;
        }
        if let Some(sequel) = sequel {
            news.send(News::Done(sequel)).ok()?;
        }
    }
}
