//! Decides what a session sends, and when.

use super::{MAX_STRIKES, Phase, STRIKE_SECONDS, Session};
use crate::base::{Outbox, Route, Time};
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
        // A client's packets also carry feedback.
        if !self.is_quiet() || self.side == Side::Client || self.rtt.is_report_due(now) {
            self.write_frames(now, MAX_PLAINTEXT_BYTES - payload.len() - 1);
            if !self.plaintext.is_empty() {
                self.writer().write(Frame::Payload(payload));
                let wire_bytes = self.seal_frames(self.route, out);
                let frame_bytes = self.plaintext.len() - payload.len();
                return self.charge(now, wire_bytes - frame_bytes, frame_bytes);
            }
        }
        self.stats.sent.payload_bytes += payload.len() as u64;
        let wire_bytes = self.seal(self.route, false, payload, out);
        self.charge(now, wire_bytes, 0);
    }

    pub(in crate::session) fn update(&mut self, now: Time, out: &mut Outbox) {
        if !self.skip_update(now) {
            self.run_timers(now, out);
            self.quiet_until = Some(self.rtt.heartbeat_at()).filter(|&at| self.has_no_work_by(at));
        }
    }

    /// Stands in for an update if the session is quiet, and tells whether it did.
    #[inline]
    pub(in crate::session) fn skip_update(&mut self, now: Time) -> bool {
        let is_quiet = self.quiet_until.is_some_and(|until| now < until);
        if is_quiet {
            debug_assert!(self.has_no_work_by(now) && self.quiet_until == Some(self.next_timer()));
            self.idle_timeout.checked = now;
            self.note_flushed(now);
        }
        is_quiet
    }

    fn has_no_work_by(&self, time: Time) -> bool {
        self.is_open()
            && self.lanes.is_idle()
            && self.bulk_out.is_none()
            && self.bulk_in.is_none()
            && self.response.is_none()
            && self.goodbye.is_none()
            && self.congestion.limit().is_none()
            && self.strikes.tokens >= MAX_STRIKES
            && self.idle_timeout.deadline() > time
            && !self.sealer.is_rotation_due(time, self.key_rotation)
    }

    fn note_flushed(&mut self, now: Time) {
        if std::mem::take(&mut self.has_unflushed) {
            self.congestion.flushed(now);
        }
    }

    fn run_timers(&mut self, now: Time, out: &mut Outbox) {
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
        self.note_flushed(now);
        self.pace();
    }

    #[inline]
    pub(in crate::session) fn next_wake(&self) -> Time {
        self.quiet_until.unwrap_or_else(|| self.next_timer())
    }

    fn next_timer(&self) -> Time {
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
        let wire_bytes = self.seal_frames(self.route, out);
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
        let wire_bytes = self.seal_frames(to, out);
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

    /// Sends the frames that have been written, and returns their packet's size on the wire.
    fn seal_frames(&mut self, to: Route, out: &mut Outbox) -> usize {
        self.quiet_until = None;
        let frames = std::mem::take(&mut self.plaintext);
        let wire_bytes = self.seal(to, true, &frames, out);
        self.plaintext = frames;
        wire_bytes
    }

    fn seal(&mut self, to: Route, framed: bool, plaintext: &[u8], out: &mut Outbox) -> usize {
        let (id, number) = (self.id.unwrap_or(0), self.sealer.next_number());
        let length = out.push_with(to, |bytes| self.sealer.seal(id, framed, plaintext, bytes));
        let wire_bytes = length + header_bytes(to.peer);
        if self.side == Side::Server || self.bulk_out.is_some() {
            self.congestion.sent(number, wire_bytes, to.peer == self.route.peer);
            self.has_unflushed = true;
        }
        self.stats.sent.count_packet(wire_bytes, plaintext.len());
        wire_bytes
    }
}
