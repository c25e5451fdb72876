//! Writes to the store on a thread, so that a slow disk never delays a datagram.

use crate::store::{Row, Store};
use fragwire::discovery::ListingId;
use fragwire::internals::base::RetryTimer;
use fragwire::io::now;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

const RETRY_INTERVAL: Duration = Duration::from_secs(10);

/// Rows to write, and `None` for those to delete.
pub(crate) type Batch = BTreeMap<ListingId, Option<Row>>;

pub(crate) struct Saver {
    running: Option<(Sender<Batch>, JoinHandle<()>)>,
    finished: Receiver<Vec<ListingId>>,
    busy: bool,
}

impl Saver {
    /// Counts failed writes in `failures`.
    pub(crate) fn start(store: Store, failures: Arc<AtomicU64>) -> std::io::Result<Self> {
        let ((batches, to_write), (written, finished)) = (mpsc::channel(), mpsc::channel());
        let thread = std::thread::Builder::new().name("store".into());
        let thread = thread.spawn(move || write_all(store, to_write, written, &failures))?;
        Ok(Self { running: Some((batches, thread)), finished, busy: false })
    }

    /// Whether a batch is being written. Changes gather meanwhile, and go as one batch.
    pub(crate) fn is_busy(&self) -> bool {
        self.busy
    }

    pub(crate) fn save(&mut self, batch: Batch) {
        if let Some((batches, _)) = self.running.as_ref().filter(|_| !batch.is_empty()) {
            self.busy = batches.send(batch).is_ok();
        }
    }

    /// The ids of the batch that has just been dealt with.
    pub(crate) fn poll(&mut self) -> Vec<ListingId> {
        self.finished.try_recv().inspect(|_| self.busy = false).unwrap_or_default()
    }
}

/// Waits for what has been handed over.
impl Drop for Saver {
    fn drop(&mut self) {
        if let Some((batches, thread)) = self.running.take() {
            drop(batches);
            let _ = thread.join();
        }
    }
}

/// A full or broken disk does not stop the hub, which lists from memory. What was missed is made up
/// for without effort: a live listing is stored again as it renews, and a dead one's lease ends.
fn write_all(
    mut store: Store,
    batches: Receiver<Batch>,
    written: Sender<Vec<ListingId>>,
    failures: &AtomicU64,
) {
    let mut retry = RetryTimer::default();
    for batch in batches {
        if now() >= retry.due
            && let Err(error) = store.write(&batch)
        {
            tracing::error!("listings are not being saved: {error}");
            failures.fetch_add(1, Ordering::Relaxed);
            retry.note_try(now(), RETRY_INTERVAL);
        }
        let _ = written.send(batch.into_keys().collect());
    }
}
