//! The machines and sockets of a simulated network, and the handles that name them.

use super::link::Pipe;
use crate::base::Route;
use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

/// A UDP socket of a [`Network`](super::Network).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Socket(pub(super) usize);

/// A machine of a [`Network`](super::Network), with its own loopback interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Host(pub(super) usize);

/// A home router of a [`Network`](super::Network), and the private network behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Nat(pub(super) usize);

#[derive(Debug)]
pub(super) struct Machine {
    pub behind: Option<Nat>,
    pub ips: Vec<IpAddr>,
    pub sockets: BTreeMap<(u16, IpAddr), Socket>,
}

impl Machine {
    pub fn owns(&self, ip: IpAddr) -> bool {
        ip.is_loopback() || self.ips.contains(&ip)
    }

    /// The socket that takes datagrams for one of this machine's addresses.
    pub fn listener(&self, address: SocketAddr) -> Option<Socket> {
        self.on_port(address.port())
            .find(|(bound, _)| bound.is_unspecified() || *bound == address.ip())
            .map(|(_, socket)| socket)
    }

    pub fn can_bind(&self, ip: IpAddr) -> bool {
        ip.is_unspecified() || self.owns(ip)
    }

    pub fn is_free(&self, port: u16, ip: IpAddr) -> bool {
        !self
            .on_port(port)
            .any(|(bound, _)| bound == ip || bound.is_unspecified() || ip.is_unspecified())
    }

    fn on_port(&self, port: u16) -> impl Iterator<Item = (IpAddr, Socket)> {
        self.sockets
            .range((port, IpAddr::from(Ipv4Addr::UNSPECIFIED))..)
            .take_while(move |((bound, _), _)| *bound == port)
            .map(|(&(_, ip), &socket)| (ip, socket))
    }
}

#[derive(Debug)]
pub(super) struct Endpoint {
    pub host: Host,
    pub address: SocketAddr,
    pub open: bool,
    pub uplink: Pipe,
    pub downlink: Pipe,
    pub inbox: VecDeque<(Route, Vec<u8>)>,
    pub traffic: Traffic,
}

/// What a socket has sent, lost or not, and what has reached it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Datagrams sent.
    pub sent_datagrams: u64,
    /// UDP payload sent.
    pub sent_bytes: u64,
    /// Bytes sent, IP and UDP headers included.
    pub sent_ip_bytes: u64,
    /// Datagrams received.
    pub received_datagrams: u64,
    /// UDP payload received.
    pub received_bytes: u64,
    /// Bytes received, IP and UDP headers included.
    pub received_ip_bytes: u64,
}
