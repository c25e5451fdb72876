//! `/metrics` and `/health`. Requests read a copy, so that none of them touches the tick.

use crate::base::Time;
use crate::io::{self, HttpResponse, HttpServer, SocketTraffic};
use crate::node::Host;
use crate::services::metrics::{Exposition, Histogram};
use crate::sync::Game;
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

    pub fn publish(&self, page: String) {
        let page = HttpResponse::ok(Exposition::CONTENT_TYPE, page);
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = (io::now(), page);
    }
}

pub(super) fn page<G: Game>(
    host: &Host<G>,
    tick_times: &Histogram,
    traffic: SocketTraffic,
) -> String {
    let mut page = Exposition::default();
    page.server(host);
    page.histogram("fragwire_tick_seconds", "All work for one tick.", tick_times);
    let listed = f64::from(u8::from(host.is_registered()));
    page.gauge("fragwire_registered", "1 while a hub lists the server.", listed);
    for (name, help, count) in [
        ("sent_bytes", "UDP payload sent.", traffic.sent_bytes),
        ("received_bytes", "UDP payload received.", traffic.received_bytes),
        ("sent_datagrams", "Datagrams sent.", traffic.sent_datagrams),
        ("received_datagrams", "Datagrams received.", traffic.received_datagrams),
        ("unsent_datagrams", "Datagrams that could not leave.", traffic.unsent_datagrams),
    ] {
        page.counter(&format!("fragwire_{name}_total"), help, count);
    }
    page.finish()
}
