//! Carries leases between the hub's clock, which starts anew with each run, and the store's calendar.

use crate::Hub;
use crate::saver::Batch;
use crate::store::Row;
use fragwire::{Node, Outbox, Time};
use std::sync::Arc;
use std::time::Duration;

/// Gives a new hub the rows of its store. A lease that has run out ends at once, and its row is
/// deleted with the next batch.
pub fn restore(hub: &mut Hub, rows: Vec<Row>, now: Time, unix_ms: u64) {
    for (record, expires_ms) in rows {
        let left = Duration::from_millis(expires_ms.saturating_sub(unix_ms)).min(hub.config.lease);
        hub.directory.put(Arc::unwrap_or_clone(record), None, now + left);
    }
    hub.directory.track_changes();
    hub.update(now, &mut Outbox::default());
}

/// What has changed since the last batch.
pub(crate) fn take_batch(hub: &mut Hub, now: Time, unix_ms: u64) -> Batch {
    let row = |(record, left): (_, Duration)| {
        (record, unix_ms.saturating_add(left.as_millis().try_into().unwrap_or(u64::MAX)))
    };
    let changes = hub.directory.take_changes(now);
    changes.into_iter().map(|(id, change)| (id, change.map(row))).collect()
}
