//! What an address tells about where it can be reached from.

use crate::base::{PeerAddr, Route, canonical};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};

/// Whether `ip` has a meaning only inside one machine or one private network.
pub fn is_local(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => {
            // 100.64.0.0/10 serves carriers' NATs and overlay networks.
            let shared = matches!(ip.octets(), [100, 64..=127, ..]);
            ip.is_private() || ip.is_loopback() || ip.is_link_local() || shared
        }
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local(),
    }
}

/// What one subscriber holds, and so what limits count by: an IPv4 address or an IPv6 /64.
pub fn network_of(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}

/// The socket that a datagram came straight from.
pub fn udp_source(from: Route) -> Option<SocketAddr> {
    match from.peer {
        PeerAddr::Udp(address) => Some(canonical(address)),
        _ => None,
    }
}

/// An address that a hub saw, for someone who reaches that hub at `hub`.
pub(super) fn seen_through(address: SocketAddr, hub: IpAddr) -> SocketAddr {
    /// RFC 6052's prefix. Whoever reaches a hub by it has no IPv4 but through NAT64.
    const NAT64: u128 = 0x64_FF9B << 96;

    let ip = match (address.ip(), hub) {
        (ip, _) if ip.is_loopback() && !hub.is_loopback() => hub,
        (IpAddr::V4(ip), IpAddr::V6(hub))
            if hub.to_bits() >> 32 << 32 == NAT64 && !is_local(ip.into()) =>
        {
            Ipv6Addr::from_bits(NAT64 | u128::from(ip.to_bits())).into()
        }
        _ => return address,
    };
    SocketAddr::new(ip, address.port())
}
