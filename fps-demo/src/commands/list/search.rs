//! Asks hubs and the local network for servers.

use super::found::{Found, LanHub, Server};
use crate::commands::run::Run;
use crate::game::Arena;
use fragwire::Game;
use fragwire::discovery::{Browser, BrowserEvent, Filter, HubAddress};
use fragwire::io::{self, Socket};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// Servers that have not answered by then are shown without a ping.
const PING_TIME: Duration = Duration::from_secs(10);
const STEP: Duration = Duration::from_millis(50);

pub struct Search<'a> {
    socket: Socket,
    browser: Browser,
    run: &'a Run,
}

fn milliseconds(ping: Duration) -> f64 {
    ping.as_micros() as f64 / 1000.0
}

impl<'a> Search<'a> {
    pub fn new(run: &'a Run) -> std::io::Result<Self> {
        Ok(Self { socket: Socket::client()?, browser: Browser::new(io::os_rng()), run })
    }

    /// The end of the next operation, or `None` if none is left or it is time to stop.
    fn next_event(&mut self, deadline: Option<Instant>) -> std::io::Result<Option<BrowserEvent>> {
        loop {
            let is_over =
                self.run.should_stop() || deadline.is_some_and(|end| Instant::now() >= end);
            match self.browser.poll_event() {
                None if self.browser.is_busy() && !is_over => {
                    self.socket.wait(&mut self.browser, STEP)?
                }
                event => return Ok(event),
            }
        }
    }

    /// Each server once, however many sources know it, and why each hub that failed did.
    pub fn gather(
        &mut self,
        filter: Filter,
        hubs: Vec<(HubAddress, &String)>,
        lan: bool,
    ) -> std::io::Result<(Found, Vec<String>)> {
        let list = |(hub, name)| (self.browser.list(hub, filter.clone()), name);
        let mut asked: BTreeMap<_, _> = hubs.into_iter().map(list).collect();
        if lan {
            self.socket.set_broadcast(true)?;
            self.browser.search_lan(&io::lan_targets()?, Arena::BASE_PORT, filter.clone());
        }
        let (mut servers, mut found, mut failures) =
            (BTreeMap::new(), Found::default(), Vec::new());
        while let Some(event) = self.next_event(None)? {
            match (asked.remove(&event.search()), event) {
                (Some(hub), BrowserEvent::Listed { result: Err(error), .. }) => {
                    failures.push(format!("{hub}: {error}"));
                }
                (_, BrowserEvent::Listed { result: Ok(listings), .. }) => {
                    for listing in listings {
                        servers.entry(listing.key).or_insert(Server { listing, ping_ms: None });
                    }
                }
                (_, BrowserEvent::SearchedLan { report, .. }) => {
                    for server in report.servers {
                        let (listing, ping_ms) =
                            (server.listing, Some(milliseconds(server.status.ping)));
                        servers.insert(listing.key, Server { listing, ping_ms });
                    }
                    let hub = |hub: &HubAddress| {
                        Some(LanHub { address: *hub.addresses.first()?, key: hub.key? })
                    };
                    found.hubs = report.hubs.iter().filter_map(hub).collect();
                }
                _ => {}
            }
        }
        failures
            .extend(asked.values().map(|hub| format!("{hub}: stopped before the list was whole")));
        found.servers = servers.into_values().collect();
        Ok((found, failures))
    }

    pub fn ping(&mut self, servers: &mut [Server]) -> std::io::Result<()> {
        let unmeasured = servers.iter_mut().filter(|server| server.ping_ms.is_none());
        let mut asked: BTreeMap<_, _> = unmeasured
            .map(|server| (self.browser.query_listing(&server.listing), server))
            .collect();
        let deadline = Instant::now() + PING_TIME;
        while let Some(event) = self.next_event(Some(deadline))? {
            if let BrowserEvent::Queried { search, result: Ok(status), .. } = event
                && let Some(server) = asked.remove(&search)
            {
                server.ping_ms = Some(milliseconds(status.ping));
            }
        }
        Ok(())
    }
}
