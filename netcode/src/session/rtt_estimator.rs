//! Round trip, jitter and loss, from the reports that the two sides exchange.

use super::SessionStats;
use super::frame::{Frame, FrameWriter};
use super::reliable::ACK_DELAY;
use crate::base::Time;
use std::collections::VecDeque;
use std::time::Duration;

/// A report rides in the first packet after this long.
const REPORT_INTERVAL: Duration = Duration::from_millis(200);
/// A report that finds no packet to ride in goes alone after this long: the heartbeat.
const HEARTBEAT: Duration = Duration::from_millis(330);
const HOLD_UNIT: Duration = Duration::from_micros(100);
/// Enough for a round trip of six seconds.
const REMEMBERED_REPORTS: usize = 32;
const MIN_ROUND_TRIP_LIFE: Duration = Duration::from_secs(10);

/// A share of lost packets that fades by a tenth with each report.
#[derive(Default)]
struct Loss {
    /// The packet number and the wrapping count of missing packets at the last sample.
    last: Option<(u64, u16)>,
    expected: f32,
    missing: f32,
}

impl Loss {
    fn sample(&mut self, number: u64, missing: u16) {
        if let Some((last_number, last_missing)) = self.last.replace((number, missing)) {
            // A late packet takes back a loss that was counted before.
            let newly_missing = missing.wrapping_sub(last_missing) as i16;
            self.expected = self.expected * 0.9 + number.saturating_sub(last_number) as f32;
            self.missing = self.missing * 0.9 + f32::from(newly_missing);
        }
    }

    #[inline]
    fn share(&self) -> f32 {
        (self.missing / self.expected.max(1.0)).clamp(0.0, 1.0)
    }
}

#[derive(Default)]
pub(super) struct RttEstimator {
    /// The packet numbers of own reports, and when they left.
    asked: VecDeque<(u64, Time)>,
    reported: Option<Time>,
    /// The peer's newest report: its packet number, its arrival, and `missing` at that moment.
    to_echo: Option<(u64, Time, u16)>,
    newest: Option<u64>,
    /// The wrapping count of the peer's packets that have not arrived.
    pub missing: u16,
    incoming: Loss,
    outgoing: Loss,
    measured: bool,
    pub round_trip: Duration,
    latest: Duration,
    jitter: Duration,
    /// The least round trip of this period and of the last.
    least: [Duration; 2],
    period_ends: Time,
}

impl RttEstimator {
    /// `guess` comes from the handshake, and serves until the first report.
    pub fn new(guess: Duration) -> Self {
        let guess = guess.min(Duration::from_secs(1));
        let asked = VecDeque::with_capacity(REMEMBERED_REPORTS);
        Self { asked, round_trip: guess, latest: guess, least: [guess; 2], ..Self::default() }
    }

    /// How long to wait for an acknowledgement.
    pub fn resend_after(&self) -> Duration {
        self.round_trip + (self.jitter * 3).max(self.round_trip / 8) + ACK_DELAY * 2
    }

    pub fn min_round_trip(&self) -> Duration {
        self.least[0].min(self.least[1])
    }

    pub fn heartbeat_at(&self) -> Time {
        self.reported.map_or(Time::ZERO, |reported| reported + HEARTBEAT)
    }

    pub fn count_packet(&mut self, number: u64) {
        match self.newest {
            Some(newest) if number < newest => self.missing = self.missing.wrapping_sub(1),
            Some(newest) => self.missing = self.missing.wrapping_add((number - newest - 1) as u16),
            None => {}
        }
        self.newest = self.newest.max(Some(number));
    }

    pub fn is_report_due(&self, now: Time) -> bool {
        self.reported.is_none_or(|reported| now >= reported + REPORT_INTERVAL)
    }

    /// Adds a report, if one is due, to the packet that will have `number`.
    pub fn write_report(&mut self, now: Time, number: u64, writer: &mut FrameWriter<'_>) {
        if !self.is_report_due(now) {
            return;
        }
        let frame = self.to_echo.map_or(Frame::Ping, |(echo, arrived, missing)| {
            let held = now.since(arrived).as_micros() / HOLD_UNIT.as_micros();
            Frame::Report([echo as u16, u16::try_from(held).unwrap_or(u16::MAX), missing])
        });
        if !writer.write(frame) {
            return;
        }
        self.reported = Some(now);
        if self.asked.len() == REMEMBERED_REPORTS {
            self.asked.pop_front();
        }
        self.asked.push_back((number, now));
        if let Some(newest) = self.newest {
            self.incoming.sample(newest, self.missing);
        }
    }

    pub fn take_ping(&mut self, now: Time, number: u64) {
        if self.to_echo.is_none_or(|(echo, ..)| number > echo) {
            self.to_echo = Some((number, now, self.missing));
        }
    }

    /// Returns the number of the own packet that the report confirms.
    pub fn take_report(&mut self, now: Time, [echo, held, missing]: [u16; 3]) -> Option<u64> {
        let index = self.asked.iter().position(|&(number, _)| number as u16 == echo)?;
        let (number, sent) = self.asked.drain(..=index).next_back()?;
        self.outgoing.sample(number, missing);
        if held < u16::MAX {
            self.sample(now, now.since(sent).saturating_sub(HOLD_UNIT * u32::from(held)));
        }
        Some(number)
    }

    fn sample(&mut self, now: Time, sample: Duration) {
        if !std::mem::replace(&mut self.measured, true) {
            (self.round_trip, self.least) = (sample, [sample; 2]);
        }
        if now >= self.period_ends {
            self.least = [sample, self.least[0]];
            self.period_ends = now + MIN_ROUND_TRIP_LIFE;
        }
        self.least[0] = self.least[0].min(sample);
        self.jitter = (self.jitter * 3 + self.round_trip.abs_diff(sample)) / 4;
        self.round_trip = (self.round_trip * 3 + sample) / 4;
        self.latest = sample;
    }

    #[inline]
    pub fn fill(&self, stats: &mut SessionStats) {
        stats.round_trip = self.round_trip;
        stats.latest_round_trip = self.latest;
        stats.min_round_trip = self.min_round_trip();
        stats.jitter = self.jitter;
        stats.sent.loss = self.outgoing.share();
        stats.received.loss = self.incoming.share();
    }
}
