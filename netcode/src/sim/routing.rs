//! Which socket a datagram reaches, and under which addresses.

use super::machine::{Host, Nat, Socket};
use super::network::{Datagram, Hop, Network};
use crate::base::{PeerAddr, Route, Time};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

impl Network {
    /// The address that a socket's datagram leaves from, or `None` if it has no way to `to`.
    pub(super) fn source(&self, socket: Socket, to: Route) -> Option<SocketAddr> {
        let PeerAddr::Udp(peer) = to.peer else { return None };
        let endpoint = &self.endpoints[socket.0];
        let machine = &self.machines[endpoint.host.0];
        let usable = |ip: &IpAddr| ip.is_ipv4() == peer.is_ipv4();
        let bound = Some(endpoint.address.ip()).filter(|ip| !ip.is_unspecified());
        let ip = match bound.or(to.local_ip) {
            Some(ip) => Some(ip).filter(|ip| usable(ip) && machine.owns(*ip))?,
            None if peer.ip().is_loopback() && peer.is_ipv4() => Ipv4Addr::LOCALHOST.into(),
            None if peer.ip().is_loopback() => Ipv6Addr::LOCALHOST.into(),
            None => {
                let mut ips = machine.ips.iter().copied().filter(usable);
                ips.clone().find(|&ip| share_lan(ip, peer.ip())).or_else(|| ips.next())?
            }
        };
        (!ip.is_loopback() || machine.owns(peer.ip()))
            .then_some(SocketAddr::new(ip, endpoint.address.port()))
    }

    /// Takes a datagram that has left its sender's link to its receiver's. A forged one has no host.
    pub(super) fn route(&mut self, now: Time, sender: Option<Host>, mut datagram: Datagram) {
        let machine = sender.map(|host| &self.machines[host.0]);
        let mut realm = machine.and_then(|machine| machine.behind);
        if let Some(host) = sender.filter(|host| self.machines[host.0].owns(datagram.to.ip())) {
            return self.reach(now, host, datagram);
        }
        if !self.owners.contains_key(&(realm, datagram.to.ip())) {
            if is_broadcast(datagram.to.ip()) {
                return self.broadcast(now, realm, &datagram);
            }
            if let Some(nat) = realm.take() {
                let router = &mut self.routers[nat.0];
                let turns_back = router.public_ip == datagram.to.ip();
                if router.public_ip.is_ipv4() != datagram.to.is_ipv4()
                    || (turns_back && !router.hairpins())
                {
                    return;
                }
                datagram.from = router.outbound(now, datagram.from, datagram.to);
            }
            if let Some(nat) = self.routers.iter().position(|r| r.public_ip == datagram.to.ip()) {
                let inside = self.routers[nat].inbound(now, datagram.from, datagram.to.port());
                let Some(inside) = inside else { return };
                (realm, datagram.to) = (Some(Nat(nat)), inside);
            }
        }
        if let Some(&host) = self.owners.get(&(realm, datagram.to.ip())) {
            self.reach(now, host, datagram);
        }
    }

    fn broadcast(&mut self, now: Time, realm: Option<Nat>, datagram: &Datagram) {
        let (from, to) = (datagram.from.ip(), datagram.to.ip());
        if to != Ipv4Addr::BROADCAST && !to.is_multicast() && !share_lan(from, to) {
            return;
        }
        let neighbours: Vec<_> = (self.owners.iter())
            .filter(|&(&(behind, ip), _)| behind == realm && share_lan(ip, from))
            .map(|(&(_, ip), &host)| (ip, host))
            .collect();
        for (ip, host) in neighbours {
            let to = SocketAddr::new(ip, datagram.to.port());
            self.reach(now, host, Datagram { to, ..datagram.clone() });
        }
    }

    fn reach(&mut self, now: Time, host: Host, datagram: Datagram) {
        let Some(socket) = self.machines[host.0].listener(datagram.to) else { return };
        let arrivals = self.endpoints[socket.0].downlink.carry(now, datagram.ip_bytes());
        self.schedule(arrivals, Hop::Arrives(socket), datagram);
    }
}

fn is_broadcast(ip: IpAddr) -> bool {
    ip.is_multicast() || matches!(ip, IpAddr::V4(ip) if ip.octets()[3] == 255)
}

fn share_lan(one: IpAddr, other: IpAddr) -> bool {
    match (one, other) {
        (IpAddr::V4(one), IpAddr::V4(other)) => one.octets()[..3] == other.octets()[..3],
        (IpAddr::V6(one), IpAddr::V6(other)) => one.octets()[..8] == other.octets()[..8],
        _ => false,
    }
}
