//! The ways in which a system asks a program to stop.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Debug, Default)]
struct Counts {
    terminations: AtomicU32,
    others: AtomicU32,
}

/// Notes requests to stop, which then no longer end the process.
///
/// They are SIGINT, SIGTERM and, unless it is ignored as under `nohup`, SIGHUP. On Windows they are
/// Ctrl+C, Ctrl+Break, a closed console and a shutdown; after the last two, Windows waits about 5 s.
#[derive(Clone, Debug)]
pub struct StopSignal(Arc<Counts>);

impl StopSignal {
    /// Starts to listen, on a thread.
    pub fn catch() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let (counts, inside) = (Arc::<Counts>::default(), runtime.enter());
        // Each of Windows's signals has a type of its own.
        macro_rules! count {
            ($signal:expr, $counter:ident) => {{
                let (mut signal, counts) = ($signal?, counts.clone());
                runtime.spawn(async move {
                    while signal.recv().await.is_some() {
                        counts.$counter.fetch_add(1, Ordering::Relaxed);
                    }
                });
            }};
        }
        #[cfg(unix)]
        {
            use tokio::signal::unix::{SignalKind, signal};
            count!(signal(SignalKind::interrupt()), others);
            count!(signal(SignalKind::terminate()), terminations);
            if !super::libc_calls::is_hangup_ignored() {
                count!(signal(SignalKind::hangup()), others);
            }
        }
        #[cfg(windows)]
        {
            use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
            count!(ctrl_c(), others);
            count!(ctrl_break(), others);
            count!(ctrl_close(), others);
            count!(ctrl_shutdown(), others);
        }
        drop(inside);
        let listen = move || runtime.block_on(std::future::pending::<()>());
        std::thread::Builder::new().name("signals".into()).spawn(listen)?;
        Ok(Self(counts))
    }

    /// Whether one has come.
    pub fn has_come(&self) -> bool {
        self.counts() != [0, 0]
    }

    /// Whether all that has come is one SIGTERM, which leaves a program time to finish its work.
    #[doc(hidden)]
    pub fn is_first_sigterm(&self) -> bool {
        self.counts() == [1, 0]
    }

    fn counts(&self) -> [u32; 2] {
        [&self.0.terminations, &self.0.others].map(|count| count.load(Ordering::Relaxed))
    }
}
