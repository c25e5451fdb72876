//! What the hub serves over HTTP.

use crate::record::Record;
use crate::{Hub, page};
use fragwire::discovery::Listing;
use fragwire::io::HttpResponse;
use fragwire::services::metrics::Exposition;
use serde::Serializer;
use std::cmp::Reverse;
use std::net::IpAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How stale a rendering may be for each listing in it, so that requests cost a bounded share of
/// the processor and of memory however long the list is.
const STALENESS_PER_LISTING: Duration = Duration::from_micros(200);

struct Rendering {
    response: HttpResponse,
    revision: u64,
    fresh_until: Instant,
}

type Cache = Mutex<Option<Rendering>>;

/// A panic while a page is being made leaves the hub itself as it was.
pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Site {
    hub: Arc<Mutex<Hub>>,
    store_failures: Arc<AtomicU64>,
    public_ip: Option<IpAddr>,
    join_command: Option<String>,
    page: Cache,
    json: Cache,
}

impl Site {
    pub(crate) fn new(
        hub: Arc<Mutex<Hub>>,
        store_failures: Arc<AtomicU64>,
        public_ip: Option<IpAddr>,
        join_command: Option<String>,
    ) -> Self {
        Self {
            hub,
            store_failures,
            public_ip,
            join_command,
            page: Cache::default(),
            json: Cache::default(),
        }
    }

    pub(crate) fn respond(&self, path: &str) -> HttpResponse {
        match path {
            "/" => self.cached(&self.page, |records| self.render_page(records)),
            "/servers.json" => self.cached(&self.json, |records| self.render_json(&records)),
            "/metrics" => {
                let mut page = Exposition::default();
                self.write_metrics(&mut page);
                HttpResponse::ok(Exposition::CONTENT_TYPE, page.finish())
            }
            _ => HttpResponse::not_found(),
        }
    }

    pub(crate) fn write_metrics(&self, page: &mut Exposition) {
        lock(&self.hub).write_metrics(page);
        let failures = self.store_failures.load(Ordering::Relaxed);
        page.counter("fragwire_hub_store_failures_total", "Failed writes.", failures);
    }

    /// The hub is locked only while the list is copied, by reference, and not while it is rendered.
    fn cached(
        &self,
        cache: &Cache,
        render: impl Fn(Vec<Arc<Record>>) -> HttpResponse,
    ) -> HttpResponse {
        let (mut cache, hub) = (lock(cache), lock(&self.hub));
        let revision = hub.directory.revision();
        let is_fresh =
            |old: &Rendering| old.revision == revision || Instant::now() < old.fresh_until;
        if let Some(old) = cache.as_ref().filter(|old| is_fresh(old)) {
            return old.response.clone();
        }
        let records: Vec<_> = hub.directory.public().cloned().collect();
        drop(hub);
        *cache = None;
        let staleness = STALENESS_PER_LISTING * records.len() as u32;
        let (response, fresh_until) = (render(records), Instant::now() + staleness);
        cache.insert(Rendering { response, revision, fresh_until }).response.clone()
    }

    /// A server on the hub's own machine is heard from loopback, which is of no use to a reader
    /// elsewhere. One with no other address is bound to loopback, and is shown as that.
    fn for_the_web(&self, record: &Record) -> Option<Listing> {
        let mut listing = record.listing()?;
        let mut ips = listing.local_addresses.iter().map(|address| address.ip());
        if listing.address.ip().is_loopback()
            && let Some(local_ip) = ips.find(|ip| !ip.is_loopback())
        {
            listing.address.set_ip(self.public_ip.unwrap_or(local_ip));
        }
        Some(listing)
    }

    fn render_page(&self, mut records: Vec<Arc<Record>>) -> HttpResponse {
        records.sort_by_key(|record| Reverse(record.players));
        let players = records.iter().map(|record| usize::from(record.players)).sum();
        let busiest = records.iter().filter_map(|record| self.for_the_web(record));
        let key = lock(&self.hub).key();
        HttpResponse::ok(
            "text/html; charset=utf-8",
            page::render(busiest, records.len(), players, key, self.join_command.as_deref()),
        )
    }

    /// One listing is decoded at a time, so a long list costs only its text.
    fn render_json(&self, records: &[Arc<Record>]) -> HttpResponse {
        let mut body = br#"{"servers":"#.to_vec();
        let listings = records.iter().filter_map(|record| self.for_the_web(record));
        if let Err(error) = serde_json::Serializer::new(&mut body).collect_seq(listings) {
            return HttpResponse::text(500, &error.to_string());
        }
        body.push(b'}');
        HttpResponse::ok("application/json", body).for_any_site()
    }
}
