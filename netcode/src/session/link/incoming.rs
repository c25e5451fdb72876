//! Reads a session's datagrams.

use super::closing::LINGER;
use super::{Payload, Phase, Session};
use crate::base::{Outbox, Route, Time};
use crate::session::congestion::{Congestion, Load};
use crate::session::envelope::{Opened, session_id};
use crate::session::frame::{Frame, Malformed};
use crate::session::handshake::Side;
use crate::session::pacer::header_bytes;
use crate::session::{DisconnectReason, RejectionCause};
use std::time::Duration;

/// The least time between two challenges, which bounds what a copied packet can aim at an address.
const CHALLENGE_INTERVAL: Duration = Duration::from_millis(50);

/// Where and when an authentic packet came.
struct Arrival {
    now: Time,
    from: Route,
    packet: Opened,
}

impl Session {
    /// Handles one datagram, decrypting it into `plaintext`.
    pub(in crate::session) fn open<'a>(
        &mut self,
        now: Time,
        from: Route,
        datagram: &[u8],
        plaintext: &'a mut Vec<u8>,
        out: &mut Outbox,
    ) -> Result<Option<Payload<'a>>, RejectionCause> {
        let packet = self.opener.open(now, datagram, plaintext)?;
        self.id = self.id.or(session_id(datagram));
        self.idle_timeout.hear(now);
        self.rtt.count_packet(packet.number);
        if packet.is_newest {
            self.arrivals.note_newest(now, packet.number);
        }
        self.stats.received.count_packet(datagram.len() + header_bytes(from.peer), plaintext.len());
        if self.is_quiet() && !packet.framed && from == self.route {
            self.stats.received.payload_bytes += plaintext.len() as u64;
            return Ok(Some(Payload { number: packet.number, bytes: plaintext }));
        }
        self.quiet_until = None;
        let arrival = Arrival { now, from, packet };
        let payload = self.take_frames(&arrival, plaintext);
        self.answer_goodbye(now, out);
        let Ok(payload) = payload else {
            self.report_malformed();
            return Err(RejectionCause::Malformed);
        };
        let is_talking = self.is_live() || self.is_flushing();
        if self.side == Side::Server && arrival.packet.is_newest && is_talking {
            self.follow(&arrival, out);
        }
        let number = arrival.packet.number;
        Ok(payload.filter(|_| self.is_open()).map(|bytes| Payload { number, bytes }))
    }

    fn take_frames<'a>(
        &mut self,
        arrival: &Arrival,
        mut bytes: &'a [u8],
    ) -> Result<Option<&'a [u8]>, Malformed> {
        if !arrival.packet.framed {
            self.stats.received.payload_bytes += bytes.len() as u64;
            return Ok(Some(bytes));
        }
        while !bytes.is_empty() {
            match Frame::read(&mut bytes, &mut self.stats.received).ok_or(Malformed)? {
                Frame::Payload(payload) => return Ok(Some(payload)),
                frame => self.take_frame(arrival, frame)?,
            }
        }
        Ok(None)
    }

    fn take_frame(&mut self, arrival: &Arrival, frame: Frame<'_>) -> Result<(), Malformed> {
        let Arrival { now, from, ref packet } = *arrival;
        match frame {
            Frame::Ping => self.rtt.take_ping(now, packet.number),
            Frame::Report(report) => {
                self.rtt.take_ping(now, packet.number);
                if let Some(number) = self.rtt.take_report(now, report) {
                    self.sealer.confirm(number);
                }
            }
            Frame::Reliable(frame) if self.carries_data() => {
                self.take_reliable(now, frame, false)?
            }
            Frame::Background(frame) if self.is_open() => self.take_reliable(now, frame, true)?,
            Frame::Unreliable(frame) if self.is_open() => self.lanes.take_unreliable(frame)?,
            Frame::Bulk(chunk) if let Some(receiver) = &mut self.bulk_in => {
                self.arrivals.has_bulk = true;
                receiver.take_chunk(now, chunk)?
            }
            Frame::Feedback(feedback) => {
                let (round_trip, has_transfer) =
                    (self.rtt.min_round_trip(), self.bulk_out.is_some());
                self.congestion.take_feedback(now, feedback, Load { round_trip, has_transfer });
                self.pacer.refill(now);
                self.pace();
            }
            Frame::BulkAck(ack) if let Some(sender) = &mut self.bulk_out => {
                sender.take_ack(now, ack)?;
                self.bulk_out.take_if(|sender| sender.is_done());
            }
            Frame::Challenge(token) => self.response = Some(token),
            Frame::Response(token)
                if from.peer != self.route.peer
                    && packet.is_newest
                    && self.challenges.verify(now, from.peer, &[], &token) =>
            {
                self.route = from;
                self.moved = true;
                self.congestion = Congestion::new();
                self.congestion.start_transfer(self.rtt.min_round_trip());
            }
            Frame::Close(body) => self.take_close(body)?,
            Frame::CloseAck if self.is_leaving() => self.end(now + LINGER),
            _ => {}
        }
        Ok(())
    }

    fn take_reliable(
        &mut self,
        now: Time,
        frame: &[u8],
        is_background: bool,
    ) -> Result<(), Malformed> {
        if self.lanes.take_reliable(now, frame, is_background).is_err() {
            self.abort(DisconnectReason::Malformed);
            return Err(Malformed);
        }
        if let Some(welcome) = self.lanes.welcome.take() {
            if !self.is_joining() {
                return Err(Malformed);
            }
            self.phase = Phase::Open;
            self.welcome = Some(welcome);
        }
        Ok(())
    }

    /// Challenges a new address. Until it answers, packets still go to the old one.
    fn follow(&mut self, &Arrival { now, from, .. }: &Arrival, out: &mut Outbox) {
        if from.peer == self.route.peer {
            self.route = from;
        } else if self.challenge_limiter.admit(now, 1, CHALLENGE_INTERVAL) {
            let token = self.challenges.issue(now, from.peer, &[]);
            self.send_alone(from, Frame::Challenge(token), out);
        }
    }
}
