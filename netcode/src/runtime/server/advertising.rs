//! How others learn of the server: hubs, the home router, and what the host is shown.

use crate::base::{PublicKey, RetryTimer};
use crate::discovery::{HostConfig, PrivateCode};
use crate::io::{self, LocateHubError, LocatingHub, MappingStatus, PortMapping, ResolveError};
use crate::node::Host;
use crate::runtime::{Error, Invitation, Settings};
use crate::sync::Game;
use std::net::SocketAddr;
use std::time::Duration;

/// A hub's name that does not resolve, as during a machine's start, is tried again after this.
const LOOK_UP_PAUSE: Duration = Duration::from_secs(15);

pub(super) struct Advertising {
    /// What the settings name, which beats what a fleet or the router says.
    address: Option<SocketAddr>,
    hub_key: Option<PublicKey>,
    unfound_hubs: Vec<UnfoundHub>,
    mapping: Option<PortMapping>,
}

struct UnfoundHub {
    name: String,
    locating: Option<LocatingHub>,
    retry: RetryTimer,
}

impl Advertising {
    pub fn new<S>(settings: &Settings<S>, bound: SocketAddr) -> Result<(Self, HostConfig), Error> {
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
            let mut locating = io::locate_hub(name, settings.hub_key)?;
            match locating.poll() {
                Some(Ok(hub)) => config.hubs.push(hub),
                Some(Err(error @ LocateHubError::Resolve(ResolveError::Malformed(_)))) => {
                    return Err(error.into());
                }
                failed => unfound_hubs.push(UnfoundHub {
                    name: name.clone(),
                    locating: failed.is_none().then_some(locating),
                    retry: RetryTimer::default(),
                }),
            }
        }
        let mapping =
            settings.upnp.then(|| PortMapping::start(bound, "Fragwire", settings.upnp_lease));
        let (address, hub_key) = (config.advertise, settings.hub_key);
        Ok((Self { address, hub_key, unfound_hubs, mapping }, config))
    }

    /// `assigned` is the address that a fleet has given this server.
    pub fn update<G: Game>(
        &mut self,
        host: &mut Host<G>,
        assigned: Option<SocketAddr>,
        invitation: &mut Invitation,
    ) {
        self.find_hubs(host);
        let status = self.mapping.as_ref().map(PortMapping::status);
        let mapped = match status {
            Some(MappingStatus::Mapped(address)) => Some(address),
            _ => None,
        };
        host.set_advertised(self.address.or(assigned).or(mapped));

        let found = host.registrations().map(|(hub, status)| format!("Hub {hub}: {status}."));
        let unfound = self.unfound_hubs.iter().map(|hub| format!("Looking for hub {}.", hub.name));
        let listing = found.chain(unfound).reduce(|all, next| format!("{all} {next}"));
        announce(&mut invitation.listing, listing);
        announce(&mut invitation.upnp, status.map(|status| status.to_string()));
    }

    /// Waits for the router to drop its forward.
    pub fn close_port(&mut self) {
        self.mapping = None;
    }

    fn find_hubs<G: Game>(&mut self, host: &mut Host<G>) {
        self.unfound_hubs.retain_mut(|hub| {
            if hub.locating.is_none() && hub.retry.fire(host.now(), LOOK_UP_PAUSE) {
                hub.locating = io::locate_hub(&hub.name, self.hub_key).ok();
            }
            let Some(outcome) = hub.locating.as_mut().and_then(LocatingHub::poll) else {
                return true;
            };
            hub.locating = None;
            let added = outcome.map(|found| host.add_hub(found));
            added.inspect_err(|error| tracing::warn!("hub: {error}")).is_err()
        });
    }
}

fn announce(shown: &mut Option<String>, news: Option<String>) {
    if let Some(news) = news.as_ref().filter(|&news| Some(news) != shown.as_ref()) {
        tracing::info!("{news}");
    }
    *shown = news;
}
