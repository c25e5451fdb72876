//! What takes the place of `browsers` in a build without their transports.

use crate::base::{Node, Time};
use crate::runtime::{Error, Invitation, Settings};
use std::net::SocketAddr;

pub(super) struct Browsers;

impl Browsers {
    pub fn start<S>(settings: &Settings<S>, _: &mut Invitation) -> Result<Self, Error> {
        let problem =
            "web: this program was built without fragwire's feature `webrtc` or `websocket`";
        if settings.web.is_some() { Err(Error::Settings(problem.into())) } else { Ok(Self) }
    }

    pub fn advertise(&mut self, _: Option<SocketAddr>, _: &Invitation) {}

    pub fn around<T>(&mut self, host: &mut impl Node, drive: impl FnOnce(&mut dyn Node) -> T) -> T {
        drive(host)
    }

    pub fn next_wake(&self) -> Option<Time> {
        None
    }
}
