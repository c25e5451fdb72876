//! Finds out whether the path to a client is full, and how much it carries.
//!
//! Rising delay and loss are only suspects, since a longer route or a poor radio looks the same.
//! So each suspicion is tested: the rate is cut, and the cut stays only if things get better.

use crate::base::{Tick, Time};
use std::collections::VecDeque;
use std::time::Duration;

/// The shortest time over which the path is judged.
const WINDOW: Duration = Duration::from_millis(500);
/// Delay above the path's own that counts as a queue.
const QUEUE: Duration = Duration::from_millis(50);
const DELAY_WINDOWS: usize = 20;
/// So many windows in a row, each with this many more milliseconds of delay, are neither noise nor
/// one step that straddles two windows.
const RISES: [(usize, u64); 3] = [(2, 60), (4, 8), (8, 1)];
/// On a path that has proven tight, the first sign is enough.
const RISE_UNDER_A_LIMIT: (usize, u64) = (1, 8);
/// A path's first windows give its usual loss, up to this share. More is tested.
const FIRST_WINDOWS: u32 = 3;
const MOST_ASSUMED_LOSS: f32 = 0.15;
const NOTICEABLE_DELAY: Duration = Duration::from_millis(15);
/// A cut goes to this share of what arrived, so that a queue drains.
const CUT: f32 = 0.75;
/// The limit grows by this factor in each calm window.
const GROWTH: f32 = 1.1;
const MIN_BYTES_A_SECOND: f32 = 1000.0;
/// The most windows to wait after a false alarm.
const MAX_PATIENCE: u32 = 16;
const MAX_SENT: usize = 512;

#[derive(Clone, Copy, Debug)]
struct Sent {
    tick: Tick,
    at: Time,
    /// Totals, with this snapshot.
    count: u64,
    bytes: u64,
}

/// A client's report of its arrivals, at which a window starts or ends.
#[derive(Clone, Copy, Debug)]
struct Mark {
    newest: Sent,
    arrived: u16,
    at: Time,
}

#[derive(Clone, Copy, Debug)]
struct Reading {
    started: Time,
    packets: f32,
    loss: f32,
    delay: Duration,
    sent_rate: f32,
    arrived_rate: f32,
}

/// A cut whose effect is awaited.
#[derive(Clone, Copy, Debug)]
struct Trial {
    since: Time,
    limit_before: Option<f32>,
    worst_delay: Duration,
    loss: Option<f32>,
}

#[derive(Debug, Default)]
pub(super) struct Congestion {
    sent: VecDeque<Sent>,
    mark: Option<Mark>,
    least_delay: Option<Duration>,
    last: Option<Reading>,
    /// The last windows' delays, of which the least is the path's own.
    delays: VecDeque<Duration>,
    /// What the path loses when it is not full.
    base_loss: f32,
    first_windows: u32,
    limit: Option<f32>,
    trial: Option<Trial>,
    patience: u32,
    windows_to_wait: u32,
    /// When the bytes sent so far would have been within the limit.
    paid_until: Time,
}

impl Congestion {
    /// Bytes a second, while the path is known to be tight.
    pub fn limit(&self) -> Option<u32> {
        self.limit.map(|limit| limit as u32)
    }

    pub fn may_send(&self, now: Time) -> bool {
        self.limit.is_none() || self.paid_until <= now
    }

    pub fn forget_path(&mut self) {
        *self = Self { sent: std::mem::take(&mut self.sent), ..Self::default() };
    }

    pub fn sent(&mut self, now: Time, tick: Tick, bytes: usize) {
        /// Time that was not used counts for this long, since snapshots leave only at ticks.
        const CREDIT: Duration = Duration::from_millis(20);

        let (count, total) = self.sent.back().map_or((0, 0), |last| (last.count, last.bytes));
        if self.sent.len() == MAX_SENT {
            self.sent.pop_front();
        }
        self.sent.push_back(Sent { tick, at: now, count: count + 1, bytes: total + bytes as u64 });
        if let Some(limit) = self.limit {
            let cost = Duration::from_secs_f32(bytes as f32 / limit);
            self.paid_until = self.paid_until.max(now - CREDIT) + cost;
        }
    }

    /// The client's newest snapshot is `tick`. Now and then it adds how many have arrived in all.
    pub fn acknowledged(&mut self, now: Time, tick: Tick, arrivals: Option<u16>) {
        let Ok(position) = self.sent.binary_search_by_key(&tick, |sent| sent.tick) else { return };
        self.sent.drain(..position);
        let newest = self.sent[0];
        let delay = now.since(newest.at);
        self.least_delay = Some(self.least_delay.map_or(delay, |least| least.min(delay)));
        if let Some(arrived) = arrivals {
            self.end_window(now, newest, arrived);
        }
    }

    fn end_window(&mut self, now: Time, newest: Sent, arrived: u16) {
        let end = Mark { newest, arrived, at: now };
        let start = *self.mark.get_or_insert(end);
        let (sending, arriving) = (newest.at.since(start.newest.at), now.since(start.at));
        if sending.is_zero() || arriving < WINDOW {
            return;
        }
        self.mark = Some(end);
        let Some(delay) = self.least_delay.take() else { return };
        let packets = (newest.count - start.newest.count) as f32;
        let bytes = (newest.bytes - start.newest.bytes) as f32;
        let loss = (1.0 - f32::from(arrived.wrapping_sub(start.arrived)) / packets).max(0.0);
        let reading = Reading {
            started: start.newest.at,
            packets,
            loss,
            delay,
            sent_rate: bytes / sending.as_secs_f32(),
            arrived_rate: bytes * (1.0 - loss) / arriving.as_secs_f32(),
        };
        match self.trial {
            Some(trial) => self.judge(trial, reading),
            None => self.watch(now, reading),
        }
        self.last = Some(reading);
    }

    fn watch(&mut self, now: Time, reading: Reading) {
        if self.delays.len() == DELAY_WINDOWS {
            self.delays.pop_front();
        }
        self.delays.push_back(reading.delay);
        self.windows_to_wait = self.windows_to_wait.saturating_sub(1);
        if self.first_windows < FIRST_WINDOWS {
            self.first_windows += 1;
            let mean = self.base_loss + (reading.loss - self.base_loss) / self.first_windows as f32;
            self.base_loss = mean.min(MOST_ASSUMED_LOSS);
        }
        let Some(last) = self.last else { return };
        let is_queued = self.delays.iter().any(|least| reading.delay > *least + QUEUE);
        // A longer route raises the delay once. A queue goes on growing until it overflows.
        let has_risen = |(windows, millis): (usize, u64)| {
            let by = Duration::from_millis(millis);
            let pairs = self.delays.iter().rev().zip(self.delays.iter().rev().skip(1));
            pairs.take_while(|(later, earlier)| **later > **earlier + by).count() >= windows
        };
        let is_filling = is_queued
            && RISES.into_iter().chain(self.limit.map(|_| RISE_UNDER_A_LIMIT)).any(has_risen);
        // One lossy window is what any short outage gives.
        let is_lossy = self.is_lossy(reading) && self.is_lossy(last);

        if (is_lossy || is_filling) && self.windows_to_wait == 0 {
            self.trial = Some(Trial {
                since: now,
                limit_before: self.limit,
                worst_delay: reading.delay,
                loss: is_lossy.then_some(reading.loss.midpoint(last.loss)),
            });
            let carried = (reading.arrived_rate / (1.0 - self.base_loss)).min(reading.sent_rate);
            self.limit = Some((CUT * carried).max(MIN_BYTES_A_SECOND));
        } else if !is_queued && !self.is_lossy(reading) {
            // Near a limit, loss may be the sender's own doing, so it teaches nothing of the path.
            if self.limit.is_none() {
                self.base_loss += (reading.loss - self.base_loss) / 8.0;
            }
            let grown = self.limit.map(|limit| limit * GROWTH);
            self.limit = grown.filter(|limit| *limit < 2.0 * reading.sent_rate);
        }
    }

    fn judge(&mut self, mut trial: Trial, reading: Reading) {
        if reading.started < trial.since {
            trial.worst_delay = trial.worst_delay.max(reading.delay);
            self.trial = Some(trial);
            return;
        }
        self.trial = None;
        let less_delay = reading.delay + NOTICEABLE_DELAY < trial.worst_delay;
        let less_loss =
            trial.loss.is_some_and(|loss| reading.loss < self.base_loss.midpoint(loss) * 0.75);
        if less_delay || less_loss {
            self.patience = 0;
            if less_loss {
                self.base_loss = self.base_loss.min(reading.loss);
            }
            return;
        }
        self.limit = trial.limit_before;
        self.delays.clear();
        self.base_loss =
            trial.loss.map_or(self.base_loss, |loss| loss.midpoint(reading.loss).min(0.9));
        self.patience = (2 * self.patience).clamp(4, MAX_PATIENCE);
        self.windows_to_wait = self.patience;
    }

    /// More than chance explains, given the path's own loss.
    fn is_lossy(&self, reading: Reading) -> bool {
        let usual = self.base_loss.max(0.01);
        reading.loss > usual + 2.5 * (usual * (1.0 - usual) / reading.packets).sqrt()
    }
}
