//! `list`: the servers on a hub or on the local network.

use super::{Outcome, Run, print};
use crate::game::Arena;
use fragwire::discovery::{Browser, BrowserEvent, Filter, HubAddress, Listing};
use fragwire::io::{self, Socket};
use fragwire::{Game, PublicKey};
use serde::Serialize;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

/// Servers that have not answered by then are shown without a ping.
const PING_TIME: Duration = Duration::from_secs(10);
const STEP: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).multiple(true))]
pub struct ListArgs {
    /// Ask this hub: an address, or the path of its hub file (repeatable)
    #[arg(long, value_name = "ADDR", group = "source")]
    hub: Vec<String>,
    /// Accept only a hub that proves this key
    #[arg(long, value_name = "HEX", requires = "hub")]
    hub_key: Option<PublicKey>,
    /// Search the local network, for hubs too
    #[arg(long, group = "source")]
    lan: bool,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Do not contact a hub's servers to measure their pings
    #[arg(long)]
    no_ping: bool,
    /// Only servers of this game
    #[arg(long, value_name = "NAME", default_value = Arena::NAME)]
    game: String,
    /// Only servers of this version
    #[arg(long, value_name = "S")]
    game_version: Option<String>,
    /// Only servers on this map
    #[arg(long, value_name = "NAME")]
    map: Option<String>,
    /// Only servers with this tag
    #[arg(long, value_name = "S")]
    tag: Option<String>,
    /// Only servers with a free seat
    #[arg(long)]
    not_full: bool,
    /// Only servers with a player
    #[arg(long)]
    not_empty: bool,
}

#[derive(Serialize)]
struct Server {
    #[serde(flatten)]
    listing: Listing,
    ping_ms: Option<f64>,
}

#[derive(Serialize)]
struct LanHub {
    address: SocketAddr,
    key: PublicKey,
}

#[derive(Default, Serialize)]
struct Found {
    servers: Vec<Server>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hubs: Vec<LanHub>,
}

struct Search<'a> {
    socket: Socket,
    browser: Browser,
    run: &'a Run,
}

impl ListArgs {
    fn filter(&self) -> Filter {
        let mut filter = Filter::game(&self.game);
        (filter.version, filter.map) = (self.game_version.clone(), self.map.clone());
        (filter.tag, filter.not_full, filter.not_empty) =
            (self.tag.clone(), self.not_full, self.not_empty);
        filter
    }
}

/// Prints what was found. If a hub fails, what the other sources gave is printed before the error.
pub fn run(args: &ListArgs, run: &Run) -> Outcome {
    let locate = |text: &String| io::locate_hub(text, args.hub_key)?.wait();
    let hubs = args.hub.iter().map(locate).collect::<Result<Vec<_>, _>>()?;
    let mut search = Search { socket: Socket::client()?, browser: Browser::new(io::os_rng()), run };
    let (mut found, failures) = search.gather(args, hubs)?;
    if !args.no_ping {
        search.ping(&mut found.servers)?;
    }
    found
        .servers
        .sort_by_cached_key(|server| (server.listing.info.name.clone(), server.listing.address));

    if failures.len() < args.hub.len() + usize::from(args.lan) {
        print(if args.json { serde_json::to_string_pretty(&found)? } else { table(&found) });
        run.report(&found)?;
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("; ").into()) }
}

fn milliseconds(ping: Duration) -> f64 {
    ping.as_micros() as f64 / 1000.0
}

impl Search<'_> {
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
    fn gather(
        &mut self,
        args: &ListArgs,
        hubs: Vec<HubAddress>,
    ) -> std::io::Result<(Found, Vec<String>)> {
        let mut list = |hub| self.browser.list(hub, args.filter());
        let mut asked: BTreeMap<_, _> = hubs.into_iter().map(&mut list).zip(&args.hub).collect();
        if args.lan {
            self.socket.set_broadcast(true)?;
            self.browser.search_lan(&io::lan_targets()?, Arena::BASE_PORT, args.filter());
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

    fn ping(&mut self, servers: &mut [Server]) -> std::io::Result<()> {
        let unmeasured = servers.iter_mut().filter(|server| server.ping_ms.is_none());
        let mut asked: BTreeMap<_, _> = unmeasured
            .map(|server| (self.browser.query_listing(&server.listing), server))
            .collect();
        let deadline = Instant::now() + PING_TIME;
        while let Some(event) = self.next_event(Some(deadline))? {
            if let BrowserEvent::Queried { search, result: Ok(status) } = event
                && let Some(server) = asked.remove(&search)
            {
                server.ping_ms = Some(milliseconds(status.ping));
            }
        }
        Ok(())
    }
}

/// The name comes last, since its width on a terminal is not known. The library has already
/// replaced whatever could steer one.
fn row(server: &Server) -> [String; 7] {
    let (listing, info) = (&server.listing, &server.listing.info);
    let bots = if info.bots > 0 { format!(" +{} bots", info.bots) } else { String::new() };
    [
        listing.id().to_string(),
        listing.address.to_string(),
        server.ping_ms.map_or("-".into(), |ping| format!("{ping:.0} ms")),
        format!("{}/{}{bots}", info.players, info.max_players),
        info.map.clone(),
        if info.locked { "yes" } else { "no" }.into(),
        info.name.clone(),
    ]
}

fn table(found: &Found) -> String {
    let heading = ["ID", "ADDRESS", "PING", "PLAYERS", "MAP", "LOCKED", "NAME"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(found.servers.iter().map(row)).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; 7] = std::array::from_fn(|column| widest(column).unwrap_or(0));
    let line = |row: &[String; 7]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned()
    };
    let mut lines: Vec<_> = match found.servers.len() {
        0 => vec!["no servers found".to_owned()],
        _ => rows.iter().map(line).collect(),
    };
    lines.extend(
        found.hubs.iter().map(|hub| format!("hub at {} with key {}", hub.address, hub.key)),
    );
    lines.join("\n")
}
