//! Finds servers to join, on the local network or in a hub's list.

use crate::game::NetInput;
use crate::session::Join;
use crate::state::explain;
use bevy::prelude::*;
use fragwire::PublicKey;
use fragwire::discovery::{Browser, BrowserEvent, Filter, Listing, ServerInfo, ServerStatus};
use fragwire::io::{self, Socket};
use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::thread::JoinHandle;
use std::time::Duration;

/// Trigger it to look for this game's servers. [`ServersFound`] follows, unless a newer search does first.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct FindServers {
    /// What else a server must be, beside one of this game.
    pub filter: Filter,
    /// The key that a hub must have. Its file holds one already.
    pub hub_key: Option<PublicKey>,
    place: Place,
}

#[derive(Clone, Debug)]
enum Place {
    Lan,
    Hosts(Vec<SocketAddr>),
    Hub(String),
}

impl FindServers {
    /// On the local network, this machine included.
    pub fn on_lan() -> Self {
        Self { filter: Filter::default(), hub_key: None, place: Place::Lan }
    }

    /// On these machines, for a network that drops broadcasts.
    pub fn on_hosts(hosts: impl IntoIterator<Item = IpAddr>) -> Self {
        let targets = hosts.into_iter().map(|ip| SocketAddr::new(ip, 0));
        Self { place: Place::Hosts(targets.collect()), ..Self::on_lan() }
    }

    /// In a hub's list. The hub is a host name, an address or the path of its file.
    pub fn on_hub(hub: impl Into<String>) -> Self {
        Self { place: Place::Hub(hub.into()), ..Self::on_lan() }
    }
}

/// Observed when a search has ended.
#[derive(Event, Clone)]
#[non_exhaustive]
pub struct ServersFound {
    /// The nearest first, or an explanation for the player.
    pub result: Result<Vec<FoundServer>, String>,
}

/// One line of a server browser.
#[derive(Clone)]
#[non_exhaustive]
pub struct FoundServer {
    /// Its name, version, map and players. The text is safe to show.
    pub info: ServerInfo,
    /// `None` if it has not answered, as behind a router that only the hub gets a player through.
    pub ping: Option<Duration>,
    /// Trigger it to play there.
    pub join: Join,
}

/// On a thread, so that a ping does not include the wait for a frame. It ends within seconds by itself.
#[derive(Resource, Default)]
pub(crate) struct Search(Option<std::io::Result<JoinHandle<Result<Vec<FoundServer>>>>>);

pub(crate) fn start_search<I: NetInput>(find: On<FindServers>, mut search: ResMut<Search>) {
    let (find, thread) = (find.clone(), std::thread::Builder::new().name("browser".into()));
    search.0 = Some(thread.spawn(|| run::<I>(find)));
}

pub(crate) fn finish_search(mut search: ResMut<Search>, mut commands: Commands) {
    let result = match search.0.take_if(|it| it.as_ref().map_or(true, JoinHandle::is_finished)) {
        None => return,
        Some(Err(error)) => Err(error.into()),
        Some(Ok(thread)) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
    };
    commands.trigger(ServersFound { result: result.map_err(explain) });
}

fn run<I: NetInput>(find: FindServers) -> Result<Vec<FoundServer>> {
    let (mut socket, mut browser) = (Socket::client()?, Browser::new(io::os_rng()));
    let (FindServers { mut filter, hub_key, place }, mut hub) = (find, None);
    filter.game = Some(I::GAME.into());
    match place {
        Place::Lan => {
            socket.set_broadcast(true)?;
            browser.search_lan(&io::lan_targets()?, I::BASE_PORT, filter)
        }
        Place::Hosts(targets) => browser.search_lan(&targets, I::BASE_PORT, filter),
        Place::Hub(name) => {
            browser.list(io::locate_hub(hub.insert(name), hub_key)?.wait()?, filter)
        }
    };

    let row = |listing: Listing, status: Option<ServerStatus>| {
        let target =
            if hub.is_some() { listing.id().to_string() } else { listing.address.to_string() };
        let Join(mut settings) = Join::address::<I>(target);
        (settings.hub, settings.hub_key) = (hub.clone(), hub_key);
        settings.client.server_key = Some(listing.key);
        let ping = status.as_ref().map(|it| it.ping);
        FoundServer { info: status.map_or(listing.info, |it| it.info), ping, join: Join(settings) }
    };
    let (mut servers, mut queried) = (Vec::new(), BTreeMap::new());
    while browser.is_busy() {
        socket.wait(&mut browser, Duration::from_millis(20))?;
        while let Some(event) = browser.poll_event() {
            match event {
                BrowserEvent::SearchedLan { report, .. } => servers
                    .extend(report.servers.into_iter().map(|it| row(it.listing, Some(it.status)))),
                BrowserEvent::Listed { result, .. } => {
                    queried.extend(result?.into_iter().map(|it| (browser.query_listing(&it), it)));
                }
                BrowserEvent::Queried { search, result, .. } => {
                    servers
                        .extend(queried.remove(&search).map(|listing| row(listing, result.ok())));
                }
                _ => {}
            }
        }
    }
    servers.sort_by_key(|server| server.ping.unwrap_or(Duration::MAX));
    Ok(servers)
}
