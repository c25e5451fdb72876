//! Runs a player's searches and queries.

use super::lan::LanSearch;
use super::network::{is_local, udp_source};
use super::paging::Paging;
use super::query::Query;
use super::{Filter, HubAddress, HubError, LanReport, Listing, QueryError, ServerStatus};
use crate::base::{Node, Outbox, PacketKind, Rng, Route, Time};
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::net::SocketAddr;

/// More at once would fill a home router's queue and inflate the pings being measured.
const QUERIES_AT_ONCE: usize = 64;

/// Names one operation of a [`Browser`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SearchId(u64);

/// The end of an operation. Each has exactly one, unless it is cancelled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BrowserEvent {
    /// The end of [`Browser::list`].
    #[non_exhaustive]
    Listed {
        /// The operation.
        search: SearchId,
        /// The whole list, sorted by id.
        result: Result<Vec<Listing>, HubError>,
    },
    /// The end of [`Browser::search_lan`].
    #[non_exhaustive]
    SearchedLan {
        /// The operation.
        search: SearchId,
        /// What answered.
        report: LanReport,
    },
    /// The end of [`Browser::query`] or [`Browser::query_listing`].
    #[non_exhaustive]
    Queried {
        /// The operation.
        search: SearchId,
        /// The server's answer.
        result: Result<ServerStatus, QueryError>,
    },
}

impl BrowserEvent {
    /// The operation that has ended.
    pub fn search(&self) -> SearchId {
        let (Self::Listed { search, .. }
        | Self::SearchedLan { search, .. }
        | Self::Queried { search, .. }) = self;
        *search
    }
}

/// Lists and queries servers, any number at once. It sends nothing until it is asked to.
///
/// A ping includes the time that the answer waits for [`Node::receive`], so up to a frame.
pub struct Browser {
    rng: Rng,
    started: u64,
    lists: BTreeMap<SearchId, Paging>,
    lan_searches: BTreeMap<SearchId, LanSearch>,
    queries: BTreeMap<SearchId, Query>,
    waiting: BTreeMap<SearchId, Query>,
    events: VecDeque<BrowserEvent>,
}

impl Browser {
    /// A browser with nothing to do.
    pub fn new(rng: Rng) -> Self {
        Self {
            rng,
            started: 0,
            lists: BTreeMap::new(),
            lan_searches: BTreeMap::new(),
            queries: BTreeMap::new(),
            waiting: BTreeMap::new(),
            events: VecDeque::new(),
        }
    }

    /// Fetches a hub's list. It fails after five seconds without progress.
    pub fn list(&mut self, hub: HubAddress, filter: Filter) -> SearchId {
        let search = self.next_id();
        self.lists.insert(search, Paging::new(hub, filter, &mut self.rng));
        search
    }

    /// Looks for 0.7 seconds for hubs, and for servers in all slots from `base_port` on.
    ///
    /// `targets` are the broadcast, multicast or single addresses to ask, as `io::lan_targets`
    /// gives them. Their ports are ignored.
    pub fn search_lan(
        &mut self,
        targets: &[SocketAddr],
        base_port: u16,
        filter: Filter,
    ) -> SearchId {
        let search = self.next_id();
        let lan_search = LanSearch::new(targets, base_port, filter, self.rng.bytes());
        self.lan_searches.insert(search, lan_search);
        search
    }

    /// Asks whichever server is at `address` for its status. It fails after two silent seconds.
    pub fn query(&mut self, address: SocketAddr) -> SearchId {
        self.enqueue(Query::new([address], None))
    }

    /// Asks a listed server for its status, also at its local addresses if it is nearby. Only an
    /// answer that names the listed key counts.
    pub fn query_listing(&mut self, listing: &Listing) -> SearchId {
        let local = listing.local_addresses.iter().copied();
        let local = local.filter(|address| listing.nearby && is_local(address.ip()));
        self.enqueue(Query::new(local.chain([listing.address]), Some(listing.key)))
    }

    /// Stops an operation. It gives no event, even if it had already ended.
    pub fn cancel(&mut self, search: SearchId) {
        self.lists.remove(&search);
        self.lan_searches.remove(&search);
        self.queries.remove(&search);
        self.waiting.remove(&search);
        self.events.retain(|event| event.search() != search);
    }

    /// Whether an operation has yet to end.
    pub fn is_busy(&self) -> bool {
        self.next_wake().is_some()
    }

    /// The next operation that has ended.
    pub fn poll_event(&mut self) -> Option<BrowserEvent> {
        self.events.pop_front()
    }

    fn next_id(&mut self) -> SearchId {
        self.started += 1;
        SearchId(self.started)
    }

    fn enqueue(&mut self, query: Query) -> SearchId {
        let search = self.next_id();
        self.waiting.insert(search, query);
        search
    }
}

impl Node for Browser {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], _: &mut Outbox) {
        match (PacketKind::of(datagram), udp_source(from)) {
            (Some(PacketKind::Hub), _) => {
                self.lists.values_mut().for_each(|list| list.receive(now, from, datagram));
            }
            (Some(PacketKind::Query), Some(source)) => {
                self.lan_searches.values_mut().for_each(|lan| lan.receive(now, source, datagram));
                self.queries.values_mut().for_each(|query| query.receive(now, source, datagram));
            }
            _ => {}
        }
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        while self.queries.len() < QUERIES_AT_ONCE
            && let Some((search, query)) = self.waiting.pop_first()
        {
            self.queries.insert(search, query);
        }
        let Self { rng, events, .. } = self;
        let mut goes_on = |end: Option<_>| end.map(|event| events.push_back(event)).is_none();
        self.lists.retain(|&search, list| {
            goes_on(list.update(now, out).map(|result| BrowserEvent::Listed { search, result }))
        });
        self.lan_searches.retain(|&search, lan| {
            let report = lan.update(now, rng, out);
            goes_on(report.map(|report| BrowserEvent::SearchedLan { search, report }))
        });
        self.queries.retain(|&search, query| {
            let result = query.update(now, rng, out);
            goes_on(result.map(|result| BrowserEvent::Queried { search, result }))
        });
    }

    fn next_wake(&self) -> Option<Time> {
        let can_start = !self.waiting.is_empty() && self.queries.len() < QUERIES_AT_ONCE;
        (self.lists.values().map(Paging::next_wake))
            .chain(self.lan_searches.values().map(LanSearch::next_wake))
            .chain(self.queries.values().map(Query::next_wake))
            .chain(can_start.then_some(Time::ZERO))
            .min()
    }
}

impl fmt::Debug for Browser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Browser").field("is_busy", &self.is_busy()).finish_non_exhaustive()
    }
}
