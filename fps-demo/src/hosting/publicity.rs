//! How others learn of the server: hubs, the home router, and what the host is shown.

use super::{Error, HostInfo, ServerSettings};
use crate::game::{Arena, Match};
use fragwire::discovery::{HostConfig, PrivateCode};
use fragwire::io::{self, LocateHubError, LocatingHub, MappingStatus, PortMapping, ResolveError};
use fragwire::node::Host;
use fragwire::{PublicKey, Time};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// A hub's name that does not resolve, as during a machine's start, is tried again after this.
const LOOK_UP_PAUSE: Duration = Duration::from_secs(15);

pub(super) struct Publicity {
    pub info: Arc<Mutex<HostInfo>>,
    config: HostConfig,
    hub_key: Option<PublicKey>,
    unfound_hubs: Vec<UnfoundHub>,
    mapping: Option<PortMapping>,
}

struct UnfoundHub {
    name: String,
    locating: Option<LocatingHub>,
    retry_at: Time,
}

impl Publicity {
    pub fn new(
        settings: &ServerSettings,
        bound: SocketAddr,
        key: PublicKey,
        metrics: Option<SocketAddr>,
    ) -> Result<Self, Error> {
        let mut config = HostConfig::new(&settings.name, bound.port());
        config.local_addresses = io::local_addresses(bound);
        config.dedicated = settings.dedicated;
        config.answers_queries = settings.answer_queries;
        config.private_code = settings.private.then(|| PrivateCode::generate(&mut io::os_rng()));
        if let Some(address) = &settings.advertise {
            config.advertise = io::resolve(address, bound.port()).wait()?.first().copied();
        }
        let mut unfound_hubs = Vec::new();
        for name in &settings.hubs {
            let mut locating = Some(io::locate_hub(name, settings.hub_key)?);
            match locating.as_mut().and_then(LocatingHub::poll) {
                Some(Ok(hub)) => config.hubs.push(hub),
                Some(Err(error @ LocateHubError::Resolve(ResolveError::Malformed(_)))) => {
                    return Err(error.into());
                }
                failed => {
                    let locating = locating.filter(|_| failed.is_none());
                    unfound_hubs.push(UnfoundHub {
                        name: name.clone(),
                        locating,
                        retry_at: Time::ZERO,
                    });
                }
            }
        }
        let info = HostInfo {
            bound,
            addresses: config.local_addresses.clone(),
            key,
            join_code: settings.join_code.clone(),
            listing: None,
            short_code: config.private_code.map(|code| code.to_string()),
            upnp: None,
            metrics,
        };
        let map = || PortMapping::start(bound, "Fragwire", settings.upnp_lease);
        let (info, mapping) = (Arc::new(Mutex::new(info)), settings.upnp.then(map));
        Ok(Self { info, config, hub_key: settings.hub_key, unfound_hubs, mapping })
    }

    pub fn host_config(&self) -> HostConfig {
        self.config.clone()
    }

    /// `assigned` is the address that a fleet has given this server.
    pub fn update(&mut self, host: &mut Host<Arena>, assigned: Option<SocketAddr>) {
        self.find_hubs(host);
        let status = self.mapping.as_ref().map(PortMapping::status);
        let mapped = match status {
            Some(MappingStatus::Mapped(address)) => Some(address),
            _ => None,
        };
        host.set_advertised(self.config.advertise.or(assigned).or(mapped));

        let found = host.registrations().map(|(hub, status)| format!("Hub {hub}: {status}."));
        let unfound = self.unfound_hubs.iter().map(|hub| format!("Looking for hub {}.", hub.name));
        let listing = found.chain(unfound).reduce(|all, next| format!("{all} {next}"));
        let mut info = self.info.lock().unwrap_or_else(PoisonError::into_inner);
        announce(&mut info.listing, listing);
        announce(&mut info.upnp, status.map(|status| status.to_string()));
        info.join_code.clone_from(&host.config().join_code);
    }

    fn find_hubs(&mut self, host: &mut Host<Arena>) {
        let now = host.now();
        self.unfound_hubs.retain_mut(|hub| {
            if hub.locating.is_none() && now >= hub.retry_at {
                hub.locating = io::locate_hub(&hub.name, self.hub_key).ok();
                hub.retry_at = now + LOOK_UP_PAUSE;
            }
            match hub.locating.as_mut().and_then(LocatingHub::poll) {
                Some(Ok(found)) => {
                    host.add_hub(found);
                    return false;
                }
                Some(Err(error)) => {
                    tracing::warn!("hub: {error}");
                    hub.locating = None;
                }
                None => {}
            }
            true
        });
    }
}

/// Keeps what lists and queries show up to date.
pub(super) fn describe(host: &mut Host<Arena>, settings: &ServerSettings, game: &Match) {
    host.set_name(&settings.name);
    host.set_tag(&settings.tag);
    host.set_map(game.map().name());
    host.set_mode(game.settings().rules.mode.name());
    for standing in game.standings(host) {
        host.set_score(standing.player, standing.frags);
    }
}

fn announce(shown: &mut Option<String>, news: Option<String>) {
    if let Some(news) = news.as_ref().filter(|&news| Some(news) != shown.as_ref()) {
        tracing::info!("{news}");
    }
    *shown = news;
}
