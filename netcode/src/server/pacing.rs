//! Decides when a client is due a snapshot, and how large it may be.

use crate::base::{Tick, Time};
use crate::calls::Rates;
use crate::session::Session;
use crate::snapshot::Budget;
use crate::sync::{Schedule, SnapshotHeader};

/// On a slow link, snapshots become rarer down to this many a second, and only then smaller: each
/// pays for headers, so few full ones carry more than many thin ones.
const LEAST_SNAPSHOTS_A_SECOND: u32 = 16;

/// The timing of one client's snapshots.
pub(super) struct Pacing {
    tick_rate: u32,
    next_snapshot: Tick,
    /// Between this client's snapshots, whatever limits them.
    pub spacing: Spacing,
}

impl Pacing {
    pub fn new(rates: Rates, tick_rate: u32) -> Self {
        let spacing = Spacing::expecting(rates.ticks_between_snapshots(tick_rate));
        Self { tick_rate, next_snapshot: Tick(0), spacing }
    }

    /// Whether the schedule's last tick goes to this client.
    pub fn is_due(&mut self, now: Time, schedule: &mut Schedule, session: &Session) -> bool {
        self.next_snapshot <= schedule.last_tick()
            && session.allowance(now) > 0
            && !schedule.sheds_snapshot()
    }

    /// What the rate leaves for one snapshot, up to `most`. Its first datagram may have `least` bytes
    /// in any case. It has more than one only if the rate allows that for every snapshot.
    pub fn budget(
        &self,
        rates: Rates,
        session: &Session,
        most: Budget,
        least: impl FnOnce() -> usize,
    ) -> Budget {
        let datagram_bytes = most.datagram_bytes;
        let (of_path, of_rate) = (session.congestion_limit(), rates.bytes());
        let Some(limit) = of_path.into_iter().chain(of_rate).min() else { return most };
        let wanted = self.tick_rate.div_ceil(rates.ticks_between_snapshots(self.tick_rate));
        // A limit that is not used up would be lifted.
        let of_path = of_path.map(|limit| limit / LEAST_SNAPSHOTS_A_SECOND.min(wanted));
        let of_rate = of_rate.map(|rate| rate / LEAST_SNAPSHOTS_A_SECOND);
        let share = of_path.into_iter().chain(of_rate).fold(u32::MAX, u32::min) as usize;

        let overhead = session.packet_overhead() + SnapshotHeader::BYTES;
        let first = match share.saturating_sub(overhead) {
            share if share < datagram_bytes => share.max(least()).min(datagram_bytes),
            _ => datagram_bytes,
        };
        let steady = (limit / wanted) as usize;
        let steady = steady.saturating_sub(overhead * steady.div_ceil(datagram_bytes + overhead));
        Budget { total_bytes: first.max(steady).min(most.total_bytes), ..most }
    }

    /// Notes that the snapshot of `tick` has left.
    pub fn sent(&mut self, tick: Tick, rates: Rates) {
        self.next_snapshot = tick + rates.ticks_between_snapshots(self.tick_rate).into();
        self.spacing.note(tick);
    }
}

/// The usual number of ticks between packets of one sort.
pub(super) struct Spacing {
    pub ticks: f32,
    last: Option<Tick>,
}

impl Spacing {
    pub fn expecting(ticks: u32) -> Self {
        Self { ticks: ticks as f32, last: None }
    }

    pub fn note(&mut self, now: Tick) {
        if let Some(last) = self.last.replace(now) {
            self.ticks += (now.since(last) as f32 - self.ticks) / 8.0;
        }
    }
}
