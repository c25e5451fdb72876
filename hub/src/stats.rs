//! What the hub counts.

use std::collections::BTreeMap;

/// Counts by name.
#[derive(Default)]
pub(crate) struct Tally(BTreeMap<&'static str, u64>);

impl Tally {
    pub(crate) fn count(&mut self, name: &'static str) {
        *self.0.entry(name).or_default() += 1;
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> {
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
