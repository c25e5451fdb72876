//! Decides what a session sends, and when.

use super::{MAX_STRIKES, Phase, STRIKE_SECONDS, Session};
use crate::base::{MAX_RELAYABLE_BYTES, Outbox, Route, Time};
use crate::session::bulk::BulkSender;
use crate::session::envelope::MAX_PLAINTEXT_BYTES;
use crate::session::frame::{Frame, FrameWriter};
use crate::session::handshake::Side;
use crate::session::pacer::header_bytes;
use crate::session::{DisconnectReason, MIN_PAYLOAD_BYTES};

impl Session {
    /// Sends a snapshot or inputs now, once. Whatever else waits and fits goes with it.
    ///
    /// Nothing is sent unless the session is open and `payload` is within [`MIN_PAYLOAD_BYTES`].
    pub fn send_payload(&mut self, now: Time, payload: &[u8], out: &mut Outbox) {
        debug_assert!(payload.len() <= MIN_PAYLOAD_BYTES, "{} bytes", payload.len());
        if !self.is_open() || payload.len() > MIN_PAYLOAD_BYTES {
            return;
        }
        self.pacer.refill(now);
        self.write_frames(now, MAX_PLAINTEXT_BYTES - payload.len() - 1);
        let frame_bytes = self.plaintext.len();
        if frame_bytes == 0 {
            self.plaintext.extend_from_slice(payload);
            self.stats.sent.payload_bytes += payload.len() as u64;
        } else {
            self.writer().write(Frame::Payload(payload));
        }
        let wire_bytes = self.seal(self.route, frame_bytes > 0, out);
        let frame_bytes = self.plaintext.len() - payload.len();
        self.charge(now, wire_bytes - frame_bytes, frame_bytes);
    }

    pub(in crate::session) fn update(&mut self, now: Time, out: &mut Outbox) {
        self.pacer.refill(now);
        self.pace();
        if self.strikes.tokens < 1.0 {
            self.abort(DisconnectReason::Malformed);
        }
        self.strikes.refill(now, STRIKE_SECONDS.recip(), MAX_STRIKES);
        if self.is_live() && self.idle_timeout.expired(now) {
            self.abort(DisconnectReason::TimedOut);
        }
        if self.is_live() || self.is_flushing() {
            self.sealer.rotate_if_due(now, self.key_rotation);
            if let Some((path, sender)) =
                self.bulk_out.is_some().then(|| self.path()).zip(self.bulk_out.as_mut())
            {
                sender.advance(now, path);
            }
            while self.send_at() <= now && self.send_frames(now, out) {}
        } else if self.is_leaving() {
            // Unreliable messages get one chance to go ahead of the goodbye.
            while self.lanes.data_at().is_some() && self.send_frames(now, out) {}
        }
        self.say_goodbye(now, out);
        self.congestion.flushed(now);
        self.pace();
    }

    pub(in crate::session) fn next_wake(&self) -> Time {
        match &self.phase {
            Phase::Leaving(leaving) if self.is_flushing() => leaving.repeat.due.min(self.send_at()),
            Phase::Leaving(leaving) => leaving.repeat.due,
            Phase::Ended { until } => *until,
            _ if self.strikes.tokens < 1.0 => Time::ZERO,
            _ => {
                let wake = self.send_at().min(self.idle_timeout.deadline());
                let timeout = self.bulk_out.as_ref().and_then(BulkSender::timeout_at);
                timeout.map_or(wake, |at| at.min(wake))
            }
        }
    }

    /// When something is due that cannot wait for a payload to ride with.
    fn send_at(&self) -> Time {
        let messages = self.lanes.data_at().filter(|_| self.carries_data());
        let background = self.lanes.background.data_at().filter(|_| self.is_open());
        let bulk = self.bulk_out.as_ref().and_then(BulkSender::data_at);
        let data = [messages, background, bulk].into_iter().flatten().min();
        let data = data.map(|at| at.max(self.pacer.others_at()));
        let bulk_ack = self.bulk_in.as_ref().and_then(|receiver| receiver.ack_at);
        let (ack, background_ack) = (self.lanes.reliable.ack_at, self.lanes.background.ack_at);
        [data, bulk_ack, ack, background_ack, self.response.map(|_| Time::ZERO)]
            .into_iter()
            .flatten()
            .fold(self.rtt.heartbeat_at(), Time::min)
    }

    fn send_frames(&mut self, now: Time, out: &mut Outbox) -> bool {
        self.write_frames(now, MAX_PLAINTEXT_BYTES);
        if self.plaintext.is_empty() {
            return false;
        }
        let wire_bytes = self.seal(self.route, true, out);
        self.charge(now, 0, wire_bytes);
        true
    }

    fn charge(&mut self, now: Time, payload_bytes: usize, other_bytes: usize) {
        self.pacer.charge(payload_bytes, other_bytes);
        if self.pacer.is_held_back() {
            self.congestion.held_back(now);
        }
    }

    pub(in crate::session) fn send_alone(&mut self, to: Route, frame: Frame<'_>, out: &mut Outbox) {
        self.plaintext.clear();
        self.writer().write(frame);
        let wire_bytes = self.seal(to, true, out);
        self.pacer.charge(0, wire_bytes);
    }

    /// Starts a packet with whatever waits and fits in `limit` bytes.
    fn write_frames(&mut self, now: Time, limit: usize) {
        let may_send_data =
            (self.carries_data() || self.is_leaving()) && self.pacer.others_at() <= now;
        let is_open = self.is_open();
        self.plaintext.clear();
        let writer =
            &mut FrameWriter { bytes: &mut self.plaintext, limit, stats: &mut self.stats.sent };
        self.response.take_if(|token| writer.write(Frame::Response(*token)));
        self.rtt.write_report(now, self.sealer.next_number(), writer);
        // Inputs are few and small, so a client's own sending is controlled only for a transfer.
        if self.side == Side::Client || self.bulk_in.is_some() {
            self.arrivals.write(now, self.rtt.missing, writer);
        }
        if may_send_data {
            self.lanes.reliable.write_data(now, self.rtt.resend_after(), writer);
        }
        self.lanes.reliable.write_ack(writer);
        if let Some(receiver) = &mut self.bulk_in {
            receiver.write_ack(writer);
        }
        if may_send_data {
            self.lanes.write_unreliable(writer);
        }
        if may_send_data && is_open {
            self.lanes.background.write_data(now, self.rtt.resend_after(), writer);
        }
        self.lanes.background.write_ack(writer);
        if let Some(sender) = self.bulk_out.as_mut().filter(|_| may_send_data) {
            sender.write(now, self.pacer.bytes_per_second(), writer);
        }
    }

    fn writer(&mut self) -> FrameWriter<'_> {
        let limit = MAX_PLAINTEXT_BYTES;
        FrameWriter { bytes: &mut self.plaintext, limit, stats: &mut self.stats.sent }
    }

    /// Sends the plaintext, and returns its size on the wire.
    fn seal(&mut self, to: Route, framed: bool, out: &mut Outbox) -> usize {
        let number = self.sealer.next_number();
        let mut buffer = [0; MAX_RELAYABLE_BYTES];
        let datagram = self.sealer.seal(self.id.unwrap_or(0), framed, &self.plaintext, &mut buffer);
        out.push(to, datagram);
        let wire_bytes = datagram.len() + header_bytes(to.peer);
        if self.side == Side::Server || self.bulk_out.is_some() {
            self.congestion.sent(number, wire_bytes, to.peer == self.route.peer);
        }
        self.stats.sent.count_packet(wire_bytes, self.plaintext.len());
        wire_bytes
    }
}
