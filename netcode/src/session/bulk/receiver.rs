//! Puts a transfer's chunks in order, and acknowledges them.

use super::WINDOW_CHUNKS;
use crate::base::Time;
use crate::session::frame::{Frame, FrameWriter, Malformed, take};
use bitvec::prelude::{BitVec, Lsb0};
use std::collections::VecDeque;
use std::time::Duration;

const ACK_DELAY: Duration = Duration::from_millis(10);
/// With this much unread, chunks are ignored, which makes the sender wait.
const MAX_UNREAD_BYTES: usize = 2 << 20;

pub(in crate::session) struct BulkReceiver {
    transfer: u16,
    /// From the oldest chunk that is missing, whose number is `missing`.
    chunks: VecDeque<Option<Vec<u8>>>,
    missing: u32,
    pub ack_at: Option<Time>,
    pub unread: Vec<u8>,
}

impl BulkReceiver {
    pub fn new(transfer: u16) -> Self {
        Self { transfer, chunks: VecDeque::new(), missing: 0, ack_at: None, unread: Vec::new() }
    }

    pub fn take_chunk(&mut self, now: Time, mut frame: &[u8]) -> Result<(), Malformed> {
        let transfer = u16::from_le_bytes(take(&mut frame).ok_or(Malformed)?);
        let number = u32::from_le_bytes(take(&mut frame).ok_or(Malformed)?);
        if transfer != self.transfer || self.unread.len() >= MAX_UNREAD_BYTES {
            return Ok(());
        }
        if let Some(place) = number.checked_sub(self.missing).map(|place| place as usize) {
            if place >= WINDOW_CHUNKS || frame.is_empty() {
                return Err(Malformed);
            }
            self.chunks.resize(self.chunks.len().max(place + 1), None);
            self.chunks[place].get_or_insert_with(|| frame.to_vec());
        }
        while let Some(chunk) = self.chunks.pop_front_if(|chunk| chunk.is_some()).flatten() {
            self.unread.extend(chunk);
            self.missing = self.missing.saturating_add(1);
        }
        self.ack_at.get_or_insert(now + ACK_DELAY);
        Ok(())
    }

    pub fn write_ack(&mut self, writer: &mut FrameWriter<'_>) {
        if self.ack_at.is_none() {
            return;
        }
        let mut beyond: BitVec<u8, Lsb0> = self.chunks.iter().map(Option::is_some).collect();
        beyond.set_uninitialized(false);
        let ack =
            [&self.transfer.to_le_bytes()[..], &self.missing.to_le_bytes(), beyond.as_raw_slice()];
        self.ack_at.take_if(|_| writer.write(Frame::BulkAck(&ack.concat())));
    }
}
