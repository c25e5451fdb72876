//! The setting `web`: the page, and the browsers that play beside the socket's own peers.

use crate::base::{Node, Time};
use crate::gateway::{Peers, Site, Trust, WebServer};
use crate::io::now;
use crate::runtime::{Error, Invitation, Settings};
use std::net::SocketAddr;

#[derive(Default)]
pub(super) struct Browsers {
    server: Option<WebServer>,
    peers: Peers,
    /// The address from outside that `server` was last told of.
    public: Option<SocketAddr>,
}

impl Browsers {
    /// Adds the page to `invitation`, if the settings name one.
    pub fn start<S>(settings: &Settings<S>, invitation: &mut Invitation) -> Result<Self, Error> {
        let Some(folder) = &settings.web else { return Ok(Self::default()) };
        let sites = settings.web_link.iter().chain(&settings.web_sites).cloned().collect();
        let trust = Trust { proxies: settings.web_proxies.clone(), sites };
        let server = WebServer::bind(invitation.bound, Site::read(folder)?, trust)?;
        server.set_addresses(invitation.addresses.iter().copied());
        let own = invitation.addresses.iter().map(|address| format!("http://{address}/"));
        invitation.links = settings.web_link.iter().cloned().chain(own).collect();
        invitation.web = Some(server.local_addr());
        Ok(Self { server: Some(server), ..Self::default() })
    }

    /// Tells of the address that the server has from outside, if it knows one.
    pub fn advertise(&mut self, public: Option<SocketAddr>, invitation: &Invitation) {
        if std::mem::replace(&mut self.public, public) != public
            && let Some(server) = &self.server
        {
            server.set_addresses(public.into_iter().chain(invitation.addresses.iter().copied()));
        }
    }

    /// Has `drive` drive the host, and with it any browsers.
    pub fn around<T>(&mut self, host: &mut impl Node, drive: impl FnOnce(&mut dyn Node) -> T) -> T {
        while let Some(arrival) = self.server.as_mut().and_then(WebServer::poll_arrival) {
            self.peers.add(now(), arrival);
        }
        if self.server.is_none() { drive(host) } else { drive(&mut self.peers.around(host)) }
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.peers.next_wake()
    }
}
