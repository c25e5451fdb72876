//! `/metrics` and `/health`. Requests read a copy, so that none of them touches the tick.

use crate::game::Arena;
use fragwire::Time;
use fragwire::io::{self, HttpResponse, HttpServer, SocketTraffic};
use fragwire::node::Host;
use fragwire::services::metrics::{Exposition, Histogram};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// A server whose last copy is older than this has stopped ticking.
const HEALTHY_AGE: Duration = Duration::from_secs(3);

pub(super) struct Metrics {
    http: HttpServer,
    latest: Arc<Mutex<(Time, HttpResponse)>>,
}

impl Metrics {
    pub fn serve(address: SocketAddr) -> std::io::Result<Self> {
        let latest = Arc::new(Mutex::new((io::now(), HttpResponse::text(503, "starting"))));
        let shared = latest.clone();
        let http = HttpServer::bind(address, move |path, _| {
            let (written, page) = shared.lock().unwrap_or_else(PoisonError::into_inner).clone();
            match path {
                "/metrics" => page,
                "/health" if io::now().since(written) <= HEALTHY_AGE => {
                    HttpResponse::text(200, "ok")
                }
                "/health" => HttpResponse::text(503, "the server is not ticking"),
                _ => HttpResponse::not_found(),
            }
        })?;
        Ok(Self { http, latest })
    }

    pub fn address(&self) -> SocketAddr {
        self.http.local_addr()
    }

    pub fn publish(
        &self,
        host: &Host<Arena>,
        tick_times: &Histogram,
        traffic: SocketTraffic,
        refused: u64,
    ) {
        let mut page = Exposition::default();
        page.server(host);
        page.histogram("fragwire_tick_seconds", "All work for one tick.", tick_times);
        let listed = f64::from(u8::from(host.is_registered()));
        page.gauge("fragwire_registered", "1 while a hub lists the server.", listed);
        for (name, help, count) in [
            (
                "fragwire_joins_refused_total",
                "Joins that a filter, ticket or limit stopped.",
                refused,
            ),
            ("fragwire_sent_bytes_total", "UDP payload sent.", traffic.sent_bytes),
            ("fragwire_received_bytes_total", "UDP payload received.", traffic.received_bytes),
            ("fragwire_sent_datagrams_total", "Datagrams sent.", traffic.sent_datagrams),
            (
                "fragwire_received_datagrams_total",
                "Datagrams received.",
                traffic.received_datagrams,
            ),
            (
                "fragwire_unsent_datagrams_total",
                "Datagrams that could not leave.",
                traffic.unsent_datagrams,
            ),
        ] {
            page.counter(name, help, count);
        }
        let page = HttpResponse::ok(Exposition::CONTENT_TYPE, page.finish());
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = (io::now(), page);
    }
}
