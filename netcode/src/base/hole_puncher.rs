//! Opens a path through NATs, for a join through a hub and for a link between two clients.

use super::{PeerAddr, RetryTimer, Time};
use std::ops::RangeInclusive;
use std::time::Duration;

/// Sends a probe to each address that a peer may have, until it is heard from there. Each probe
/// opens the sender's own NAT to that address, and shows the peer the port that the NAT chose.
pub(crate) struct HolePuncher {
    probe: Vec<u8>,
    /// The addresses that have not answered. The owner bounds them.
    pub pending: Vec<PeerAddr>,
    pub timer: RetryTimer,
    /// The next wait between two rounds, and the longest. It grows by half with each.
    waits: (Duration, Duration),
}

impl HolePuncher {
    pub fn new(probe: Vec<u8>, waits: RangeInclusive<Duration>) -> Self {
        Self { probe, pending: Vec::new(), timer: RetryTimer::default(), waits: waits.into_inner() }
    }

    /// Stops probing `peer`, and tells whether that was still going on.
    pub fn settle(&mut self, peer: PeerAddr) -> bool {
        self.pending.extract_if(.., |pending| *pending == peer).count() > 0
    }

    /// Hands `send` the next round of probes, if it is due.
    pub fn update(&mut self, now: Time, mut send: impl FnMut(PeerAddr, &[u8])) {
        let (wait, longest) = self.waits;
        if self.timer.fire(now, wait) {
            self.waits.0 = (wait * 3 / 2).min(longest);
            self.pending.iter().for_each(|&peer| send(peer, &self.probe));
        }
    }
}
