//! An ordered stream of bytes over laminar. No other module names that crate.
//!
//! laminar numbers, acknowledges and orders the frames. This wrapper adds what it lacks: a window,
//! a resend timer, acknowledgements when there is no data, and a check of what the peer sends.

use super::frame::{Frame, FrameWriter, Malformed};
use crate::base::{RetryTimer, Time};
use laminar::{Config, Connection, ConnectionMessenger, Packet, SocketEvent, VirtualConnection};
use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::ops::Range;
use std::time::{Duration, Instant};

/// Above this laminar cuts fragments, which it may join in the wrong order.
const MAX_FRAME_DATA: usize = 1024;
/// A smaller piece of a long queue is not worth its header and its place in the window.
const MIN_FRAME_DATA: usize = 256;
/// laminar's acknowledgements reach back this far.
const WINDOW: u16 = 32;
/// Starting no more than this in one period leaves several acknowledgements to cover each frame.
const STARTS_PER_PERIOD: u8 = 8;
const START_PERIOD: Duration = Duration::from_millis(8);
/// How long an acknowledgement waits for a packet to ride in.
pub(super) const ACK_DELAY: Duration = Duration::from_millis(20);
const MAX_BACKOFF: Duration = Duration::from_secs(1);
/// laminar remembers even empty frames until they are acknowledged. No honest peer leaves so many.
const MAX_REMEMBERED: u16 = 8192;

// laminar's header: version (2), type, delivery, ordering, sequence (2), newest acknowledged (2),
// earlier acknowledged (4) and, in an ordered frame, ordering id (2) and stream.
const ACK_FIELDS: Range<usize> = 5..13;
const EMPTY_FRAME_BYTES: usize = 13;
const DATA_HEADER_BYTES: usize = 16;
const NOWHERE: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));

#[derive(Default)]
pub(super) struct Reliable {
    /// Made at first use, because it takes 1.9 MB.
    laminar: Option<Box<Laminar>>,
    unsent: VecDeque<u8>,
    /// The length of each direction's stream so far.
    queued_total: u64,
    received_total: u64,
    /// Frames from the oldest that is unacknowledged; `None` for one that is acknowledged.
    window: VecDeque<Option<InFlight>>,
    period_ends: Time,
    started_in_period: u8,
    next_expected: u16,
    pub ack_at: Option<Time>,
    pub resends: u64,
}

struct InFlight {
    bytes: Vec<u8>,
    resend: RetryTimer,
    /// The peer's acknowledgements have moved past this frame's sequence number.
    out_of_reach: bool,
}

impl Reliable {
    pub fn unsent_bytes(&self) -> usize {
        self.unsent.len()
    }

    pub fn queued_total(&self) -> u64 {
        self.queued_total
    }

    pub fn received_total(&self) -> u64 {
        self.received_total
    }

    /// Whether anything that was queued has yet to be acknowledged.
    pub fn is_pending(&self) -> bool {
        !self.unsent.is_empty() || !self.window.is_empty()
    }

    pub fn queue(&mut self, bytes: &[u8]) {
        self.queued_total += bytes.len() as u64;
        self.unsent.extend(bytes);
    }

    /// When a frame is next due, new or repeated.
    pub fn data_at(&self) -> Option<Time> {
        let can_start = !self.unsent.is_empty() && self.window.len() < WINDOW.into();
        let paced = self.started_in_period >= STARTS_PER_PERIOD;
        let start = can_start.then_some(if paced { self.period_ends } else { Time::ZERO });
        self.window.iter().flatten().map(|frame| frame.resend.due).chain(start).min()
    }

    pub fn write_data(&mut self, now: Time, resend_after: Duration, writer: &mut FrameWriter<'_>) {
        for frame in self.window.iter_mut().flatten() {
            if frame.resend.due > now || frame.bytes.len() > writer.room() {
                continue;
            }
            if std::mem::take(&mut frame.out_of_reach) {
                let fresh = self.laminar.get_or_insert_default().empty_frame();
                frame.bytes[ACK_FIELDS].copy_from_slice(&fresh[ACK_FIELDS]);
            }
            writer.write(Frame::Reliable(&frame.bytes));
            // The first resends come promptly, since loss is far more common than a dead path.
            let backoff =
                (resend_after * frame.resend.tries.saturating_sub(2).min(64)).min(MAX_BACKOFF);
            frame.resend.note_try(now, resend_after.max(backoff));
            self.resends += 1;
        }
        if now >= self.period_ends {
            self.started_in_period = 0;
        }
        let length = writer.room().saturating_sub(DATA_HEADER_BYTES).min(MAX_FRAME_DATA);
        let length = length.min(self.unsent.len());
        if length == 0
            || length < self.unsent.len().min(MIN_FRAME_DATA)
            || self.window.len() >= WINDOW.into()
            || self.started_in_period >= STARTS_PER_PERIOD
        {
            return;
        }
        if self.started_in_period == 0 {
            self.period_ends = now + START_PERIOD;
        }
        self.started_in_period += 1;
        let packet =
            Packet::reliable_ordered(NOWHERE, self.unsent.drain(..length).collect(), Some(0));
        let bytes = self.laminar.get_or_insert_default().emit(packet);
        writer.write(Frame::Reliable(&bytes));
        self.ack_at = None;
        let resend = RetryTimer { due: now + resend_after, tries: 1 };
        self.window.push_back(Some(InFlight { bytes, resend, out_of_reach: false }));
    }

    pub fn write_ack(&mut self, writer: &mut FrameWriter<'_>) {
        if writer.room() >= EMPTY_FRAME_BYTES && self.ack_at.take().is_some() {
            writer.write(Frame::Reliable(&self.laminar.get_or_insert_default().empty_frame()));
        }
    }

    /// Appends to `stream` the bytes that `frame` puts in order. Without `has_room` its data is
    /// left unacknowledged, which makes the sender wait.
    pub fn receive(
        &mut self,
        now: Time,
        frame: &[u8],
        has_room: bool,
        stream: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        let has_data = self.check(frame)?;
        self.take_acks(frame);
        if has_data && !has_room {
            return Ok(());
        }
        if has_data {
            self.ack_at.get_or_insert(now + ACK_DELAY);
        }
        let laminar = self.laminar.get_or_insert_default();
        let packets =
            laminar.connection.process_incoming(frame, laminar.made).or(Err(Malformed))?;
        for (packet, _) in packets.into_iter().filter(|_| has_data) {
            stream.extend_from_slice(packet.payload());
            self.received_total += packet.payload().len() as u64;
            self.next_expected = self.next_expected.wrapping_add(1);
        }
        if laminar.connection.packets_in_flight() > MAX_REMEMBERED {
            Err(Malformed)
        } else {
            Ok(())
        }
    }

    /// Refuses all but the two kinds of frame that this wrapper sends, and tells which this is.
    fn check(&self, frame: &[u8]) -> Result<bool, Malformed> {
        let data_lengths = DATA_HEADER_BYTES + 1..=DATA_HEADER_BYTES + MAX_FRAME_DATA;
        match frame {
            [_, _, 0, 1, 0, ..] if frame.len() == EMPTY_FRAME_BYTES => Ok(false),
            [_, _, 0, 1, 2, ..] if data_lengths.contains(&frame.len()) && frame[15] == 0 => {
                let ahead = number_at(frame, 13).wrapping_sub(self.next_expected) as i16;
                (-16_384..WINDOW as i16).contains(&ahead).then_some(true).ok_or(Malformed)
            }
            _ => Err(Malformed),
        }
    }

    fn take_acks(&mut self, frame: &[u8]) {
        let newest = number_at(frame, 7);
        let earlier = u32::from_be_bytes([frame[9], frame[10], frame[11], frame[12]]);
        let acknowledged = u64::from(earlier) << 1 | 1;
        for slot in &mut self.window {
            let Some(sent) = slot else { continue };
            match newest.wrapping_sub(number_at(&sent.bytes, ACK_FIELDS.start)) {
                age @ 0..=WINDOW if acknowledged >> age & 1 == 1 => *slot = None,
                age => sent.out_of_reach |= age as i16 > WINDOW as i16,
            }
        }
        while self.window.pop_front_if(|slot| slot.is_none()).is_some() {}
    }
}

fn number_at(frame: &[u8], offset: usize) -> u16 {
    u16::from_be_bytes([frame[offset], frame[offset + 1]])
}

struct Laminar {
    connection: VirtualConnection,
    messenger: Messenger,
    /// laminar wants an `Instant`, but nothing that is used here depends on its value.
    made: Instant,
    emitted: u8,
}

impl Default for Laminar {
    fn default() -> Self {
        let config = Config {
            fragment_size: MAX_FRAME_DATA as u16,
            fragment_reassembly_buffer_size: 1,
            ..Config::default()
        };
        let made = Instant::now();
        let connection = VirtualConnection::new(NOWHERE, &config, made);
        Self { connection, messenger: Messenger { config, frame: Vec::new() }, made, emitted: 0 }
    }
}

impl Laminar {
    fn emit(&mut self, packet: Packet) -> Vec<u8> {
        self.emitted = self.emitted.wrapping_add(1);
        if self.emitted == 0 {
            // The wrapper resends, so laminar's own copies of lost frames can go.
            self.connection.gather_dropped_packets();
        }
        self.connection.process_event(&mut self.messenger, packet, self.made);
        std::mem::take(&mut self.messenger.frame)
    }

    /// A new sequence number and the present acknowledgements.
    fn empty_frame(&mut self) -> Vec<u8> {
        self.emit(Packet::reliable_unordered(NOWHERE, Vec::new()))
    }
}

struct Messenger {
    config: Config,
    frame: Vec<u8>,
}

impl ConnectionMessenger<SocketEvent> for Messenger {
    fn config(&self) -> &Config {
        &self.config
    }

    fn send_event(&mut self, _: &SocketAddr, _: SocketEvent) {}

    fn send_packet(&mut self, _: &SocketAddr, frame: &[u8]) {
        self.frame = frame.to_vec();
    }
}
