//! Cuts a transfer into chunks, and sends again those that are lost.

use super::{CHUNK_HEADER_BYTES, MAX_CHUNK_BYTES, WINDOW_CHUNKS};
use crate::base::{RateLimiter, Time};
use crate::session::frame::{Frame, FrameWriter, Malformed, take};
use bitvec::prelude::{BitSlice, Lsb0};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

const MIN_CHUNK_BYTES: usize = 256;
/// Under a rate limit a chunk is cut to a twentieth of a second, so that it delays no snapshot.
const CHUNKS_PER_SECOND: u32 = 20;
const TIMEOUT_MARGIN: Duration = Duration::from_millis(200);
/// A sender that is called once a tick sends that tick's share of its ceiling at once.
const BURST_SECONDS: f64 = 0.02;

/// What the session knows of the path.
#[derive(Clone, Copy, Default)]
pub(in crate::session) struct Path {
    pub round_trip: Duration,
    /// Bytes that may be in flight.
    pub window: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    InFlight,
    Lost,
    Arrived,
}

struct Chunk {
    range: Range<usize>,
    sent: Time,
    resent: bool,
    fate: Fate,
}

#[derive(Default)]
pub(in crate::session) struct BulkSender {
    transfer: u16,
    data: Arc<[u8]>,
    next_byte: usize,
    /// From the oldest chunk that has not arrived, whose number is `first`.
    chunks: VecDeque<Chunk>,
    first: u32,
    in_flight_bytes: usize,
    lost_chunks: usize,
    /// When the last acknowledgement came or the wait for one began.
    waiting_since: Time,
    /// Nothing has been acknowledged since a timeout, so one chunk at a time tries the path.
    has_timed_out: bool,
    path: Path,
    ceiling_bytes_per_second: f64,
    ceiling: RateLimiter,
    frame: Vec<u8>,
}

impl BulkSender {
    pub fn new(transfer: u16, data: Arc<[u8]>, start: usize, path: Path) -> Self {
        let (next_byte, ceiling_bytes_per_second) = (start.min(data.len()), u32::MAX.into());
        Self { transfer, next_byte, data, path, ceiling_bytes_per_second, ..Self::default() }
    }

    pub fn set_ceiling(&mut self, bytes_per_second: u32) {
        self.ceiling_bytes_per_second = bytes_per_second.max(1).into();
    }

    pub fn is_done(&self) -> bool {
        self.chunks.is_empty() && self.next_byte == self.data.len()
    }

    fn has_new_chunk(&self) -> bool {
        self.next_byte < self.data.len() && self.chunks.len() < WINDOW_CHUNKS
    }

    pub fn data_at(&self) -> Option<Time> {
        let has_work = self.lost_chunks > 0 || self.has_new_chunk();
        let window = if self.has_timed_out { 1 } else { self.path.window };
        (has_work && self.in_flight_bytes < window)
            .then(|| self.ceiling.ready_at(self.ceiling_bytes_per_second))
    }

    pub fn timeout_at(&self) -> Option<Time> {
        let patience = self.path.round_trip * 2 + TIMEOUT_MARGIN;
        (self.in_flight_bytes > 0).then(|| self.waiting_since + patience)
    }

    /// Gives up on all that is in flight if no acknowledgement has come for too long.
    pub fn advance(&mut self, now: Time, path: Path) {
        self.path = path;
        if self.timeout_at().is_some_and(|at| now >= at) {
            self.give_up_on(|_| true);
            self.has_timed_out = true;
        }
    }

    /// Marks the chunks in flight that pass `is_lost`, so that they are sent again.
    fn give_up_on(&mut self, is_lost: impl Fn(&Chunk) -> bool) {
        for chunk in self.chunks.iter_mut().filter(|c| c.fate == Fate::InFlight && is_lost(c)) {
            chunk.fate = Fate::Lost;
            self.lost_chunks += 1;
            self.in_flight_bytes -= chunk.range.len();
        }
    }

    pub fn write(&mut self, now: Time, rate: Option<u32>, writer: &mut FrameWriter<'_>) {
        if self.data_at().is_none_or(|at| now < at) {
            return;
        }
        let mut chunks = self.chunks.iter().enumerate().filter(|_| self.lost_chunks > 0);
        let lost = chunks.find(|(_, chunk)| chunk.fate == Fate::Lost);
        let (place, range) = lost.map(|(place, c)| (place, c.range.clone())).unwrap_or_else(|| {
            let length = (rate.unwrap_or(u32::MAX) / CHUNKS_PER_SECOND) as usize;
            let end = self.next_byte + length.clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES);
            (self.chunks.len(), self.next_byte..end.min(self.data.len()))
        });
        if CHUNK_HEADER_BYTES + range.len() > writer.room() {
            return;
        }
        self.frame.clear();
        self.frame.extend(self.transfer.to_le_bytes());
        self.frame.extend((self.first + place as u32).to_le_bytes());
        self.frame.extend_from_slice(&self.data[range.clone()]);
        writer.write(Frame::Bulk(&self.frame));
        if self.in_flight_bytes == 0 {
            self.waiting_since = now;
        }
        self.in_flight_bytes += range.len();
        let rate = self.ceiling_bytes_per_second;
        self.ceiling.refill(now, rate, rate * BURST_SECONDS);
        self.ceiling.tokens -= range.len() as f64;
        if let Some(chunk) = self.chunks.get_mut(place) {
            (chunk.sent, chunk.resent, chunk.fate) = (now, true, Fate::InFlight);
            self.lost_chunks -= 1;
        } else {
            self.next_byte = range.end;
            self.chunks.push_back(Chunk { range, sent: now, resent: false, fate: Fate::InFlight });
        }
    }

    pub fn take_ack(&mut self, now: Time, mut ack: &[u8]) -> Result<(), Malformed> {
        let transfer = u16::from_le_bytes(take(&mut ack).ok_or(Malformed)?);
        let missing = u32::from_le_bytes(take(&mut ack).ok_or(Malformed)?);
        if transfer != self.transfer {
            return Ok(());
        }
        let beyond = BitSlice::<u8, Lsb0>::from_slice(ack);
        self.settle(now, |number| match number.checked_sub(missing) {
            None => true,
            Some(place) => beyond.get(place as usize).is_some_and(|bit| *bit),
        });
        Ok(())
    }

    /// Marks what has arrived, and what was overtaken by so much that it must be lost.
    fn settle(&mut self, now: Time, has_arrived: impl Fn(u32) -> bool) {
        let round_trip = self.path.round_trip;
        let mut newest_sent = None;
        for (number, chunk) in (self.first..).zip(&mut self.chunks) {
            if chunk.fate == Fate::Arrived || !has_arrived(number) {
                continue;
            }
            if std::mem::replace(&mut chunk.fate, Fate::Arrived) == Fate::Lost {
                self.lost_chunks -= 1;
            } else {
                self.in_flight_bytes -= chunk.range.len();
            }
            (self.waiting_since, self.has_timed_out) = (now, false);
            // An answer that comes too soon after a resend is to the first copy.
            if !chunk.resent || now.since(chunk.sent) > round_trip / 2 {
                newest_sent = newest_sent.max(Some(chunk.sent));
            }
        }
        let overtaken = newest_sent.map_or(Time::ZERO, |sent| sent - round_trip / 3);
        self.give_up_on(|chunk| chunk.sent < overtaken);
        while self.chunks.pop_front_if(|chunk| chunk.fate == Fate::Arrived).is_some() {
            self.first += 1;
        }
    }
}
