//! Where a datagram comes from and goes to.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

/// Servers that one machine can run for one game with no port planning.
pub const SLOTS: u8 = 32;
/// The UDP port of slot 0, unless a game sets its own.
pub const DEFAULT_BASE_PORT: u16 = 27800;
/// The hub's port, for UDP and TCP.
pub const HUB_PORT: u16 = 27790;

/// The one form of an address: a dual-stack socket spells IPv4 as IPv6, and adds a flow label.
pub fn canonical(mut address: SocketAddr) -> SocketAddr {
    address.set_ip(address.ip().to_canonical());
    if let SocketAddr::V6(address) = &mut address {
        address.set_flowinfo(0);
    }
    address
}

/// Where a peer is. One match can mix all kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PeerAddr {
    /// A UDP socket.
    Udp(SocketAddr),
    /// A peer that is reached through a hub's relay.
    #[non_exhaustive]
    Relayed {
        /// The hub that forwards.
        relay: SocketAddr,
        /// The relay's number for this pair of peers.
        channel: u32,
        /// The peer's own address, as the hub has proven it.
        origin: SocketAddr,
    },
    /// A peer on a transport of the game's own, such as Steam, a browser or memory.
    Custom {
        /// The game's number for the transport.
        transport: u16,
        /// The transport's number for the peer.
        peer: u128,
    },
}

impl PeerAddr {
    /// The address that limits and bans apply to: for a relayed peer its own, not the relay's.
    pub fn ip(&self) -> Option<IpAddr> {
        match self {
            Self::Udp(address) | Self::Relayed { origin: address, .. } => {
                Some(address.ip().to_canonical())
            }
            Self::Custom { .. } => None,
        }
    }
}

impl From<SocketAddr> for PeerAddr {
    fn from(address: SocketAddr) -> Self {
        Self::Udp(address)
    }
}

impl fmt::Display for PeerAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Udp(address) => address.fmt(f),
            Self::Relayed { relay, origin, .. } => write!(f, "{origin} through {relay}"),
            Self::Custom { transport, peer } => write!(f, "peer {peer} of transport {transport}"),
        }
    }
}

/// A peer, with the local address that it talks to, so that replies leave from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Route {
    /// The other side.
    pub peer: PeerAddr,
    /// This side, or `None` to let the system choose.
    pub local_ip: Option<IpAddr>,
}

impl Route {
    /// A route with these ends.
    pub fn new(peer: impl Into<PeerAddr>, local_ip: Option<IpAddr>) -> Self {
        Self { peer: peer.into(), local_ip }
    }
}

impl From<PeerAddr> for Route {
    fn from(peer: PeerAddr) -> Self {
        Self { peer, local_ip: None }
    }
}

impl From<SocketAddr> for Route {
    fn from(address: SocketAddr) -> Self {
        PeerAddr::Udp(address).into()
    }
}
