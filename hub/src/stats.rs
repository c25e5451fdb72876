//! What the hub counts, and its page of metrics.

use crate::Hub;
use crate::relay::Relay;
use fragwire::services::metrics::Exposition;
use std::collections::BTreeMap;

/// Counts by name.
#[derive(Default)]
pub(crate) struct Tally(BTreeMap<&'static str, u64>);

impl Tally {
    pub(crate) fn count(&mut self, name: &'static str) {
        *self.0.entry(name).or_default() += 1;
    }

    fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.0.iter().map(|(&name, &count)| (name, count))
    }
}

/// What a hub has done since it started.
#[derive(Default)]
pub(crate) struct Stats {
    pub(crate) requests: Tally,
    pub(crate) refusals: Tally,
    pub(crate) rejected: Tally,
    pub(crate) relayed_bytes: u64,
}

impl Hub {
    /// Adds the hub's figures to a page of metrics.
    pub fn write_metrics(&self, page: &mut Exposition) {
        let (all, private) = (self.directory.len(), self.directory.private_len());
        for (name, help, value) in [
            ("listings", "Public listings.", all - private),
            ("private_listings", "Listings that are found by code only.", private),
            ("channels", "Open channels to servers and players.", self.callers.len()),
            ("relay_sessions", "Relayed sessions.", self.relay.as_ref().map_or(0, Relay::len)),
        ] {
            page.gauge(&format!("fragwire_hub_{name}"), help, value as f64);
        }
        let Stats { requests, refusals, rejected, relayed_bytes } = &self.stats;
        for (name, help, label, tally) in [
            ("requests", "Requests that were served.", "kind", requests),
            ("refusals", "Requests that were refused.", "reason", refusals),
            ("datagrams_rejected", "Datagrams that were dropped.", "cause", rejected),
        ] {
            page.counters(&format!("fragwire_hub_{name}_total"), help, label, tally.iter());
        }
        page.counter("fragwire_hub_relayed_bytes_total", "Bytes forwarded.", *relayed_bytes);
    }
}
