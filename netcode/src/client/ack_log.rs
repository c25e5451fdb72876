//! Finds the snapshots whose acks may all have been lost, as in an outage.
//!
//! The coder does without them. But the server works out from them how late each deferred entity is
//! drawn, and one wait that it has wrong misplaces that entity in rewinds for seconds.

use crate::base::{Tick, Time};
use crate::calls::MAX_LOST_ACKS;
use crate::snapshot::Acks;
use crate::sync::WAIT_MEMORY_SECONDS;
use std::collections::VecDeque;
use std::time::Duration;

/// A client that gets few snapshots may doubt its acks at each one that is lost.
const REPORT_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct AckLog {
    /// The snapshots that the server is not known to have heard of, each with its set of datagrams.
    unconfirmed: VecDeque<(Tick, u8)>,
    /// The acks of each packet, by its newest input.
    sent: VecDeque<(Tick, Acks)>,
    /// The last snapshot that a deferral so far can bear on.
    matters_until: Option<Tick>,
    /// Those to tell the server of.
    lost: Vec<(Tick, u8)>,
    next_report: Time,
}

impl AckLog {
    /// Takes in the snapshot that is the newest of `acks`.
    pub fn arrived(&mut self, acks: Acks) {
        push_bounded(&mut self.unconfirmed, (acks.newest, acks.received(acks.newest)));
    }

    pub fn deferred(&mut self, tick: Tick, tick_rate: u32) {
        self.matters_until = Some(tick + u64::from(tick_rate * WAIT_MEMORY_SECONDS));
    }

    pub fn sent(&mut self, newest_input: Tick, acks: Acks) {
        // The input clock may have been set back.
        while self.sent.pop_back_if(|(tick, _)| *tick >= newest_input).is_some() {}
        push_bounded(&mut self.sent, (newest_input, acks));
    }

    /// The server has this input, and so the acks that came with it.
    pub fn confirm(&mut self, input: Tick) {
        while self.sent.pop_front_if(|(tick, _)| *tick < input).is_some() {}
        let Some((_, acks)) = self.sent.pop_front_if(|(tick, _)| *tick == input) else { return };
        while let Some(snapshot) = self.unconfirmed.pop_front_if(|(tick, _)| *tick <= acks.newest) {
            let is_lost = acks.received(snapshot.0) == 0 && Some(snapshot.0) <= self.matters_until;
            if is_lost && self.lost.len() < MAX_LOST_ACKS {
                self.lost.push(snapshot);
            }
        }
    }

    pub fn take_lost(&mut self, now: Time) -> Option<Vec<(Tick, u8)>> {
        (!self.lost.is_empty() && now >= self.next_report).then(|| {
            self.next_report = now + REPORT_INTERVAL;
            std::mem::take(&mut self.lost)
        })
    }
}

/// An observer gives no inputs, so nothing ever confirms its acks.
fn push_bounded<T>(list: &mut VecDeque<T>, item: T) {
    if list.len() == MAX_LOST_ACKS {
        list.pop_front();
    }
    list.push_back(item);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::WHOLE;

    /// Of 40 packets, each with the acks of 17 snapshots, only these are heard.
    fn lost(heard: [u64; 2], has_deferred: bool) -> Vec<(Tick, u8)> {
        let mut log = AckLog::default();
        for tick in (1..=40).map(Tick) {
            let acks = Acks::new(tick, u16::MAX.into());
            log.arrived(acks);
            log.sent(tick + 100, acks);
        }
        if has_deferred {
            log.deferred(Tick(40), 64);
        }
        heard.into_iter().for_each(|packet| log.confirm(Tick(packet + 100)));
        log.lost
    }

    #[test]
    fn only_what_no_packet_has_told_is_lost() {
        assert_eq!(lost([10, 27], true), []);
        assert_eq!(lost([10, 29], true), [(Tick(11), WHOLE), (Tick(12), WHOLE)]);
    }

    #[test]
    fn a_client_with_nothing_deferred_has_nothing_to_tell() {
        assert_eq!(lost([10, 40], false), []);
    }
}
