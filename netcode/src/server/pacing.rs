//! Decides when a client is due a snapshot, and how large it may be.

use super::congestion::Congestion;
use crate::base::{Tick, Time};
use crate::calls::Rates;
use crate::session::Session;
use crate::snapshot::Acks;
use crate::sync::{Schedule, SnapshotHeader};

/// On a slow link, snapshots become rarer down to this many a second, and only then smaller: each
/// pays for headers, so few full ones carry more than many thin ones.
const LEAST_SNAPSHOTS_A_SECOND: u32 = 16;

/// The timing of one client's snapshots.
pub(super) struct Pacing {
    congestion: Congestion,
    tick_rate: u32,
    next_snapshot: Tick,
    /// Between this client's snapshots, whatever limits them.
    pub spacing: Spacing,
}

impl Pacing {
    pub fn new(rates: Rates, tick_rate: u32) -> Self {
        let spacing = Spacing::expecting(rates.ticks_between_snapshots(tick_rate));
        Self { congestion: Congestion::default(), tick_rate, next_snapshot: Tick(0), spacing }
    }

    /// Whether the schedule's last tick goes to this client.
    pub fn is_due(&mut self, now: Time, schedule: &mut Schedule, session: &mut Session) -> bool {
        // In an overload the next tick's snapshots would leave with these, and make them stale.
        !schedule.is_overloaded()
            && self.next_snapshot <= schedule.last_tick()
            && session.allowance(now) > 0
            && self.congestion.may_send(now)
    }

    /// The bytes that the rate leaves for one snapshot, if anything limits it.
    pub fn share(&self, rates: Rates, session: &Session) -> Option<usize> {
        let rate = rates.bytes().into_iter().chain(self.congestion.limit()).min()?;
        let overhead = session.packet_overhead() + SnapshotHeader::BYTES;
        Some(((rate / LEAST_SNAPSHOTS_A_SECOND) as usize).saturating_sub(overhead))
    }

    /// Notes that the snapshot of `tick` has left, as a payload of `bytes`.
    pub fn sent(
        &mut self,
        now: Time,
        tick: Tick,
        bytes: usize,
        rates: Rates,
        session: &mut Session,
    ) {
        self.congestion.sent(now, tick, bytes + session.packet_overhead());
        self.next_snapshot = tick + rates.ticks_between_snapshots(self.tick_rate).into();
        self.spacing.note(tick);
    }

    /// Takes in a client's acks, and now and then its count of the snapshots that have arrived.
    pub fn acknowledged(&mut self, now: Time, acks: Acks, arrivals: Option<u16>, _: &mut Session) {
        self.congestion.acknowledged(now, acks.newest, arrivals);
    }

    /// The client has moved to another address.
    pub fn forget_path(&mut self) {
        self.congestion.forget_path();
    }

    /// Bytes a second, while the path is known to be tight.
    pub fn limit(&self) -> Option<u32> {
        self.congestion.limit()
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
