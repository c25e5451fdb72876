//! What a receiver tells a sender about arrivals, and the samples that the sender makes of it.

use crate::base::Time;
use crate::session::frame::{Frame, FrameWriter};
use std::collections::VecDeque;
use std::time::Duration;

/// Feedback rides in the first packet after this long.
const FEEDBACK_INTERVAL: Duration = Duration::from_millis(100);
/// A transfer fills a queue faster than snapshots do.
const BULK_FEEDBACK_INTERVAL: Duration = Duration::from_millis(25);
/// Sixteen bits of these tell a change of delay of up to eight seconds.
const CLOCK_UNIT: Duration = Duration::from_micros(250);
/// Twice a transfer's window. Feedback on an older packet is ignored.
const MAX_LOGGED: usize = 2048;
/// A second of snapshots, so that the log does not grow in a steady tick.
const USUALLY_LOGGED: usize = 128;

fn clock(time: Time) -> u16 {
    (time.since(Time::ZERO).as_micros() / CLOCK_UNIT.as_micros()) as u16
}

/// The receiver's side.
#[derive(Default)]
pub(in crate::session) struct Arrivals {
    /// The newest packet and its arrival, until they are told. Of packets that a stall or a slow
    /// frame has held up, the newest has waited least.
    untold: Option<(u64, Time)>,
    told_at: Time,
    pub has_bulk: bool,
}

impl Arrivals {
    pub fn note_newest(&mut self, now: Time, number: u64) {
        self.untold = Some((number, now));
    }

    pub fn write(&mut self, now: Time, missing: u16, writer: &mut FrameWriter<'_>) {
        let interval = if self.has_bulk { BULK_FEEDBACK_INTERVAL } else { FEEDBACK_INTERVAL };
        let Some((number, at)) = self.untold.filter(|_| now >= self.told_at + interval) else {
            return;
        };
        if writer.write(Frame::Feedback([number as u16, clock(at), missing])) {
            *self = Self { told_at: now, ..Self::default() };
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Sent {
    number: u64,
    pub at: Time,
    size: u32,
    /// The bytes ahead of it at the bottleneck, if that is as wide as it was thought to be.
    backlog: f64,
    /// Totals, with this packet: bytes on the wire, and packets that went to another address.
    bytes: u64,
    challenges: u32,
}

impl Sent {
    /// The seconds that it would spend at a bottleneck of `bandwidth`.
    pub fn transit(&self, bandwidth: f64) -> f64 {
        (self.backlog + f64::from(self.size)) / bandwidth.max(1.0)
    }
}

/// The fate of one packet, and the totals up to it.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub sent: Sent,
    /// Seconds on the way to the peer, plus the unknown difference between the two clocks.
    pub delay: f64,
    missing: i64,
}

impl Sample {
    pub fn without_backlog(self) -> Self {
        Self { sent: Sent { backlog: 0.0, ..self.sent }, ..self }
    }

    /// The delay, less what the packet itself and a pulse ahead of it account for.
    pub fn wait(&self, bandwidth: f64) -> f64 {
        self.delay - self.sent.transit(bandwidth)
    }

    pub fn since(&self, earlier: &Self) -> Interval {
        let challenges = f64::from(self.sent.challenges.wrapping_sub(earlier.sent.challenges));
        let numbers = self.sent.number.saturating_sub(earlier.sent.number) as f64;
        let packets = (numbers - challenges).max(1.0);
        Interval {
            packets,
            lost: ((self.missing - earlier.missing) as f64 - challenges).clamp(-packets, packets),
            bytes: self.sent.bytes.saturating_sub(earlier.sent.bytes) as f64,
            seconds: self.sent.at.since(earlier.sent.at).max(CLOCK_UNIT).as_secs_f64(),
            delay_change: self.delay - earlier.delay,
        }
    }
}

/// What was sent between two samples, and what became of it.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub packets: f64,
    /// Negative if late packets take back losses of the interval before.
    pub lost: f64,
    pub bytes: f64,
    pub seconds: f64,
    pub delay_change: f64,
}

impl Interval {
    pub fn loss(&self) -> f64 {
        self.lost.max(0.0) / self.packets
    }

    pub fn send_rate(&self) -> f64 {
        self.bytes / self.seconds
    }

    /// Over the longer of the times of sending and of arriving, as in BBR's estimator, so that
    /// packets which arrive in a bunch do not inflate it.
    pub fn delivery_rate(&self) -> f64 {
        self.bytes * (1.0 - self.loss()) / (self.seconds + self.delay_change.max(0.0))
    }
}

/// The sender's side: the packets that no feedback has passed yet.
#[derive(Default)]
pub(super) struct SentLog {
    packets: VecDeque<Sent>,
    /// What the next packet's number is, unless some were not logged.
    next_number: u64,
    bytes: u64,
    challenges: u32,
    /// Packets at the back that have not been handed to the socket yet.
    unflushed: usize,
    flushed: Sent,
    last: Option<(Sample, u16)>,
}

impl SentLog {
    pub fn new() -> Self {
        Self { packets: VecDeque::with_capacity(USUALLY_LOGGED), ..Self::default() }
    }

    /// A packet that is not `on_path` goes missing for no fault of the path's.
    pub fn push(&mut self, number: u64, size: usize, on_path: bool) {
        if std::mem::replace(&mut self.next_number, number + 1) != number {
            self.packets.clear();
        }
        if self.packets.len() == MAX_LOGGED {
            self.packets.pop_front();
        }
        self.bytes += if on_path { size as u64 } else { 0 };
        self.challenges = self.challenges.wrapping_add((!on_path).into());
        let (size, bytes, challenges) = (size as u32, self.bytes, self.challenges);
        self.unflushed += 1;
        self.packets.push_back(Sent { number, size, bytes, challenges, ..Sent::default() });
    }

    /// Snapshots leave with the update after their tick, and a slow tick is no delay of the path's.
    /// Gives `each` the packet before and the packet, with its backlog if there is a `bandwidth`.
    pub fn flush(&mut self, now: Time, bandwidth: Option<f64>, mut each: impl FnMut(Sent, Sent)) {
        let first = self.packets.len().saturating_sub(std::mem::take(&mut self.unflushed));
        for sent in self.packets.range_mut(first..) {
            let last = self.flushed;
            let ahead = |bandwidth| {
                last.backlog + f64::from(last.size) - bandwidth * now.since(last.at).as_secs_f64()
            };
            (sent.at, sent.backlog) = (now, bandwidth.map_or(0.0, ahead).max(0.0));
            self.flushed = *sent;
            each(last, *sent);
        }
    }

    /// For when feedback shows that the bottleneck's queue is empty.
    pub fn forget_backlog(&mut self) {
        self.packets.iter_mut().chain([&mut self.flushed]).for_each(|sent| sent.backlog = 0.0);
    }

    /// `None` for feedback that is overtaken, or names no packet.
    pub fn sample(&mut self, [number, arrival, missing]: [u16; 3]) -> Option<Sample> {
        let place = number.wrapping_sub(self.packets.front()?.number as u16).into();
        let flushed = self.packets.len().saturating_sub(self.unflushed);
        let sent = *self.packets.get(place).filter(|_| place < flushed)?;
        self.packets.drain(..=place);
        let offset = arrival.wrapping_sub(clock(sent.at));
        let sample = match self.last {
            Some((last, last_offset)) => Sample {
                sent,
                delay: last.delay
                    + f64::from(offset.wrapping_sub(last_offset) as i16) * CLOCK_UNIT.as_secs_f64(),
                missing: last.missing + i64::from(missing.wrapping_sub(last.missing as u16) as i16),
            },
            None => Sample { sent, delay: 0.0, missing: missing.into() },
        };
        self.last = Some((sample, offset));
        Some(sample)
    }
}
