//! Starts and reads bulk transfers.

use super::Session;
use crate::session::bulk::{BulkReceiver, BulkSender, Path};
use std::sync::Arc;

impl Session {
    /// Starts to send `data` from byte `start` on, in place of any earlier transfer. The peer must
    /// already expect this `transfer`.
    pub fn send_bulk(&mut self, transfer: u16, data: Arc<[u8]>, start: usize) {
        self.quiet_until = None;
        self.congestion.start_transfer(self.rtt.min_round_trip());
        let path = self.path();
        let has_data = self.is_open() && start < data.len();
        self.bulk_out = has_data.then(|| BulkSender::new(transfer, data, start, path));
    }

    pub(super) fn path(&self) -> Path {
        let window = self.congestion.window(self.rtt.min_round_trip());
        Path { round_trip: self.rtt.round_trip, window }
    }

    /// Slows the present transfer to `bytes_per_second`, whatever the path could carry.
    pub fn limit_bulk(&mut self, bytes_per_second: u32) {
        if let Some(sender) = &mut self.bulk_out {
            sender.set_ceiling(bytes_per_second);
        }
    }

    /// Abandons the transfer that is being sent.
    pub fn cancel_bulk(&mut self) {
        self.bulk_out = None;
    }

    /// Whether a transfer has yet to be acknowledged in full.
    pub fn is_sending_bulk(&self) -> bool {
        self.bulk_out.is_some()
    }

    /// Takes the chunks of this `transfer` from now on, and no others.
    pub fn expect_bulk(&mut self, transfer: Option<u16>) {
        self.quiet_until = None;
        self.bulk_in = transfer.map(BulkReceiver::new);
    }

    /// Appends to `bytes` what has arrived in order since the last call.
    pub fn read_bulk(&mut self, bytes: &mut Vec<u8>) {
        if let Some(receiver) = &mut self.bulk_in {
            bytes.append(&mut receiver.unread);
        }
    }
}
