//! The end of a session. Like TCP's FIN, a goodbye names its place in the reliable stream, so it
//! never overtakes a message and costs no round trip of its own.

use super::{Phase, Session};
use crate::base::{Outbox, RetryTimer, Time};
use crate::session::DisconnectReason;
use crate::session::frame::{Frame, Malformed, take};
use crate::session::handshake::Side;
use std::time::Duration;

/// How long a goodbye is repeated to a peer that is silent or has all messages, and how long an
/// ended session answers the peer's.
pub(super) const LINGER: Duration = Duration::from_secs(2);
/// How long a peer that answers is given to take the messages that were queued before a close.
const FLUSH_TIME: Duration = Duration::from_secs(10);
/// A program may exit right after its goodbye, so the first and the last are sent several times.
const GOODBYE_COPIES: usize = 3;
const GOODBYE_INTERVAL: Duration = Duration::from_millis(100);

/// A close of this side's that the peer has not yet acknowledged.
#[derive(Default)]
pub(super) struct Leaving {
    reason: Vec<u8>,
    /// The first update after the close. The caller's time may be older.
    since: Option<Time>,
    /// When the peer last answered while it had messages to take.
    heard: Time,
    has_said_goodbye: bool,
    pub repeat: RetryTimer,
}

/// A close of the peer's that waits for the messages before it.
pub(super) struct Goodbye {
    stream_bytes: u64,
    reason: DisconnectReason,
}

impl Session {
    /// Ends the session once the peer has what is queued.
    pub(in crate::session) fn close(&mut self, reason: DisconnectReason) {
        if !self.is_live() {
            return;
        }
        if self.is_joining() || reason == DisconnectReason::Overloaded {
            self.drop_queued();
        }
        (self.bulk_out, self.quiet_until) = (None, None);
        self.phase = Phase::Leaving(Leaving { reason: reason.encode(), ..Leaving::default() });
        self.ended = Some(reason);
    }

    /// Ends the session of a peer that cannot be expected to take anything more.
    pub(super) fn abort(&mut self, reason: DisconnectReason) {
        if self.is_live() || self.is_leaving() {
            let stated = self.goodbye.take().map(|goodbye| goodbye.reason);
            self.close(stated.unwrap_or(reason));
            self.drop_queued();
        }
    }

    /// Lets the goodbye go without the messages that it waits for.
    pub(in crate::session) fn drop_queued(&mut self) {
        self.lanes.stop();
    }

    /// Whether this side has closed, and has reliable messages that the peer has yet to take.
    pub(in crate::session) fn is_flushing(&self) -> bool {
        self.is_leaving() && self.lanes.reliable.is_pending()
    }

    pub(super) fn say_goodbye(&mut self, now: Time, out: &mut Outbox) {
        let is_flushing = self.is_flushing();
        let Phase::Leaving(leaving) = &mut self.phase else { return };
        let since = *leaving.since.get_or_insert(now);
        if is_flushing {
            leaving.heard = self.idle_timeout.heard.min(since + FLUSH_TIME);
        }
        let is_over = now >= since.max(leaving.heard) + LINGER;
        if !is_flushing || is_over || now >= since + FLUSH_TIME {
            self.lanes.stop();
        }
        let is_due = leaving.repeat.fire(now, GOODBYE_INTERVAL);
        let copies = if is_over {
            // The goodbyes so far wait for messages that will not come.
            if is_flushing { GOODBYE_COPIES } else { 0 }
        } else if self.lanes.reliable.unsent_bytes() > 0 {
            0
        } else if !std::mem::replace(&mut leaving.has_said_goodbye, true) {
            GOODBYE_COPIES
        } else {
            usize::from(is_due)
        };
        if copies > 0 {
            leaving.repeat.due = now + GOODBYE_INTERVAL;
            let stream_bytes = self.lanes.reliable.queued_total().to_le_bytes();
            let body = [&stream_bytes[..], &leaving.reason].concat();
            (0..copies).for_each(|_| self.send_alone(self.route, Frame::Close(&body), out));
        }
        if is_over {
            self.end(now);
        }
    }

    pub(super) fn take_close(&mut self, mut body: &[u8]) -> Result<(), Malformed> {
        let stream_bytes = u64::from_le_bytes(take(&mut body).ok_or(Malformed)?);
        let reason = DisconnectReason::decode(body);
        let reason = if self.side == Side::Server { reason.claimed_by_client() } else { reason };
        self.goodbye = Some(Goodbye { stream_bytes, reason });
        Ok(())
    }

    /// Follows the peer's goodbye if all before it has arrived, or nobody is left to read it.
    pub(super) fn answer_goodbye(&mut self, now: Time, out: &mut Outbox) {
        let (is_live, received) = (self.is_live(), self.lanes.reliable.received_total());
        let Some(goodbye) = self.goodbye.take_if(|it| !is_live || it.stream_bytes <= received)
        else {
            return;
        };
        if is_live {
            self.ended = Some(goodbye.reason);
        }
        if !matches!(self.phase, Phase::Ended { .. }) {
            self.end(now + LINGER);
        }
        self.send_alone(self.route, Frame::CloseAck, out);
    }

    pub(super) fn end(&mut self, until: Time) {
        (self.phase, self.quiet_until) = (Phase::Ended { until }, None);
        self.lanes.stop();
        (self.bulk_out, self.bulk_in) = (None, None);
    }
}
