//! What the hub serves over HTTP.

use crate::directory::Record;
use crate::service::lock;
use crate::{Hub, page};
use fragwire::discovery::Listing;
use fragwire::io::HttpResponse;
use fragwire::services::metrics::Exposition;
use std::borrow::Cow;
use std::net::IpAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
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

pub(crate) struct Site {
    hub: Arc<Mutex<Hub>>,
    store_failures: Arc<AtomicU64>,
    public_ip: Option<IpAddr>,
    page: Cache,
    json: Cache,
}

impl Site {
    pub(crate) fn new(
        hub: Arc<Mutex<Hub>>,
        store_failures: Arc<AtomicU64>,
        public_ip: Option<IpAddr>,
    ) -> Self {
        Self { hub, store_failures, public_ip, page: Cache::default(), json: Cache::default() }
    }

    pub(crate) fn respond(&self, path: &str) -> HttpResponse {
        match path {
            "/" => self.cached(&self.page, |listings| {
                let key = lock(&self.hub).key();
                HttpResponse::ok("text/html; charset=utf-8", page::render(listings, key))
            }),
            "/servers.json" => self.cached(&self.json, json),
            "/metrics" => {
                let mut page = Exposition::default();
                lock(&self.hub).write_metrics(&mut page);
                let failures = self.store_failures.load(Ordering::Relaxed);
                page.counter("fragwire_hub_store_failures_total", "Failed writes.", failures);
                HttpResponse::ok(Exposition::CONTENT_TYPE, page.finish())
            }
            _ => HttpResponse::not_found(),
        }
    }

    /// The hub is locked only while the list is copied, by reference, and not while it is rendered.
    fn cached(
        &self,
        cache: &Cache,
        render: impl Fn(Vec<&Listing>) -> HttpResponse,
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
        let listings: Vec<_> = records.iter().map(|record| self.for_the_web(record)).collect();
        let response = render(listings.iter().map(AsRef::as_ref).collect());
        let fresh_until = Instant::now() + STALENESS_PER_LISTING * records.len() as u32;
        cache.insert(Rendering { response, revision, fresh_until }).response.clone()
    }

    /// A server on the hub's own machine is heard from loopback, which is of no use to a reader
    /// elsewhere. One with no other address is bound to loopback, and is shown as that.
    fn for_the_web<'a>(&self, record: &'a Record) -> Cow<'a, Listing> {
        let mut listing = Cow::Borrowed(&record.listing);
        let mut ips = record.listing.local_addresses.iter().map(|address| address.ip());
        if listing.address.ip().is_loopback()
            && let Some(local_ip) = ips.find(|ip| !ip.is_loopback())
        {
            listing.to_mut().address.set_ip(self.public_ip.unwrap_or(local_ip));
        }
        listing
    }
}

fn json(servers: Vec<&Listing>) -> HttpResponse {
    #[derive(serde::Serialize)]
    struct List<'a> {
        servers: Vec<&'a Listing>,
    }
    match serde_json::to_vec(&List { servers }) {
        Ok(body) => HttpResponse::ok("application/json", body),
        Err(error) => HttpResponse::text(500, &error.to_string()),
    }
}
