//! The listings and their leases.

use crate::HubConfig;
use crate::record::Record;
use fragwire::Time;
use fragwire::discovery::internals::{Refusal, network_of};
use fragwire::discovery::{ListingId, PrivateCode, Target};
use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

pub(crate) struct Entry {
    pub(crate) record: Arc<Record>,
    /// `None` after the hub's restart, until the server calls again.
    pub(crate) channel: Option<u32>,
    /// False for a new listing until the store has it, so that nobody sees what a crash would lose.
    pub(crate) shown: bool,
    expires: Time,
    stored_expiry: Time,
}

/// A listing to write with the time that its lease has left, or one to delete.
pub(crate) type Change = (ListingId, Option<(Arc<Record>, Duration)>);

#[derive(Default)]
pub(crate) struct Directory {
    entries: BTreeMap<ListingId, Entry>,
    expiries: BTreeSet<(Time, ListingId)>,
    codes: BTreeMap<PrivateCode, ListingId>,
    per_address: BTreeMap<IpAddr, u32>,
    /// What the store lacks, or `None` if there is no store.
    unsaved: Option<BTreeSet<ListingId>>,
    /// Rises whenever the list may look different.
    revision: u64,
}

impl Directory {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn private_len(&self) -> usize {
        self.codes.len()
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn get(&self, id: ListingId) -> Option<&Entry> {
        self.entries.get(&id)
    }

    /// A private game is found by its code only, since its id is no secret.
    pub(crate) fn find(&self, target: Target) -> Option<(ListingId, &Entry)> {
        let (id, code) = match target {
            Target::Listing(id) => (id, None),
            Target::Code(code) => (*self.codes.get(&code)?, Some(code)),
            _ => return None,
        };
        Some((id, self.get(id).filter(|entry| entry.shown && entry.record.code == code)?))
    }

    /// Each id in the range, with its record if the public may see that.
    pub(crate) fn scan(
        &self,
        ids: RangeInclusive<u64>,
    ) -> impl Iterator<Item = (ListingId, Option<&Arc<Record>>)> {
        let entries = self.entries.range(ListingId(*ids.start())..);
        entries.take_while(move |(id, _)| ids.contains(&id.0)).map(|(&id, entry)| {
            (id, (entry.shown && entry.record.code.is_none()).then_some(&entry.record))
        })
    }

    pub(crate) fn public(&self) -> impl Iterator<Item = &Arc<Record>> {
        self.scan(0..=u64::MAX).filter_map(|(_, record)| record)
    }

    /// Whether `record` may be added, or replace the one with its id.
    pub(crate) fn admits(&self, record: &Record, config: &HubConfig) -> Result<(), Refusal> {
        let (id, network) = (record.id(), network_of(record.observed.ip()));
        let old = self.get(id).map(|entry| &entry.record);
        let code_holder = record.code.and_then(|code| self.codes.get(&code));
        let stays = old.is_some_and(|old| network_of(old.observed.ip()) == network);
        let neighbours = self.per_address.get(&network).copied().unwrap_or(0);
        if old.is_some_and(|old| old.key != record.key)
            || code_holder.is_some_and(|&holder| holder != id)
        {
            Err(Refusal::TAKEN)
        } else if old.is_none() && self.len() >= config.max_listings {
            Err(Refusal::HUB_FULL)
        } else if !stays && neighbours >= config.listings_per_address {
            Err(Refusal::ADDRESS_FULL)
        } else {
            Ok(())
        }
    }

    /// Adds or replaces a listing, and gives the one that it replaced.
    pub(crate) fn put(
        &mut self,
        record: Record,
        channel: Option<u32>,
        expires: Time,
    ) -> Option<Entry> {
        let id = record.id();
        let old = self.remove(id);
        let shown = old.as_ref().map_or(self.unsaved.is_none(), |old| old.shown);
        *self.per_address.entry(network_of(record.observed.ip())).or_default() += 1;
        self.codes.extend(record.code.map(|code| (code, id)));
        self.expiries.insert((expires, id));
        let record = Arc::new(record);
        self.entries.insert(id, Entry { record, channel, shown, expires, stored_expiry: expires });
        self.note_change(id);
        old
    }

    pub(crate) fn remove(&mut self, id: ListingId) -> Option<Entry> {
        let entry = self.entries.remove(&id)?;
        self.expiries.remove(&(entry.expires, id));
        if let Some(code) = entry.record.code {
            self.codes.remove(&code);
        }
        let network = network_of(entry.record.observed.ip());
        if let Some(others @ 1..) = self.per_address.remove(&network).map(|count| count - 1) {
            self.per_address.insert(network, others);
        }
        self.note_change(id);
        Some(entry)
    }

    fn note_change(&mut self, id: ListingId) {
        self.revision += 1;
        if let Some(unsaved) = &mut self.unsaved {
            unsaved.insert(id);
        }
    }

    /// The store hears only of renewals that gain a quarter of a lease on what it holds.
    pub(crate) fn renew(&mut self, now: Time, id: ListingId, lease: Duration) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        self.expiries.remove(&(entry.expires, id));
        entry.expires = now + lease;
        self.expiries.insert((entry.expires, id));
        if let Some(unsaved) = &mut self.unsaved
            && entry.expires.since(entry.stored_expiry) >= lease / 4
        {
            entry.stored_expiry = entry.expires;
            unsaved.insert(id);
        }
    }

    pub(crate) fn pop_expired(&mut self, now: Time) -> Option<Entry> {
        let &(_, id) = self.expiries.first().filter(|(expires, _)| *expires <= now)?;
        self.remove(id)
    }

    pub(crate) fn next_expiry(&self) -> Option<Time> {
        self.expiries.first().map(|&(expires, _)| expires)
    }

    /// From now on changes wait for [`take_changes`](Self::take_changes).
    pub(crate) fn track_changes(&mut self) {
        self.unsaved.get_or_insert_default();
    }

    pub(crate) fn take_changes(&mut self, now: Time) -> Vec<Change> {
        let ids = self.unsaved.as_mut().map(std::mem::take).unwrap_or_default();
        let stored = |entry: &Entry| (entry.record.clone(), entry.expires.since(now));
        ids.into_iter().map(|id| (id, self.get(id).map(stored))).collect()
    }

    /// Shows a listing that the store now has. Gives its channel if it was hidden until now.
    pub(crate) fn show(&mut self, id: ListingId) -> Option<u32> {
        let entry = self.entries.get_mut(&id).filter(|entry| !entry.shown)?;
        entry.shown = true;
        self.revision += 1;
        entry.channel
    }
}
