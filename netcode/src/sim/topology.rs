//! Sets a network up: adds machines and routers, and binds sockets.

use super::link::{Link, Pipe};
use super::machine::{Endpoint, Host, Machine, Nat, Socket, Traffic};
use super::nat::{NatConfig, Router};
use super::network::Network;
use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

const FIRST_EPHEMERAL_PORT: u16 = 49_152;

impl Network {
    /// Opens a socket on the open network, on a new machine unless one has that IP address.
    /// Port 0 takes a free port. All loopback addresses given here share one machine.
    pub fn bind(&mut self, address: SocketAddr) -> Socket {
        let host = self.host_for(None, address.ip());
        self.bind_on(host, address)
    }

    /// Like [`bind`](Self::bind), on the private network behind a router.
    pub fn bind_behind(&mut self, nat: Nat, address: SocketAddr) -> Socket {
        let host = self.host_for(Some(nat), address.ip());
        self.bind_on(host, address)
    }

    /// Opens a socket on `host`. An unspecified IP address takes all of its addresses, of both
    /// families, and loopback.
    pub fn bind_on(&mut self, host: Host, address: SocketAddr) -> Socket {
        let socket = Socket(self.endpoints.len());
        let address = self.claim(host, address, socket);
        self.endpoints.push(Endpoint {
            host,
            address,
            open: true,
            uplink: Pipe::new(Link::default(), self.link_rng.fork()),
            downlink: Pipe::new(Link::default(), self.link_rng.fork()),
            inbox: VecDeque::new(),
            traffic: Traffic::default(),
        });
        socket
    }

    /// Adds a machine with these addresses to the open network. Addresses that share their first
    /// 24 bits (64 for IPv6) are on one LAN, and hear each other's broadcasts.
    pub fn add_host(&mut self, ips: &[IpAddr]) -> Host {
        self.add_machine(None, ips)
    }

    /// Adds a machine to the private network behind a router.
    pub fn add_host_behind(&mut self, nat: Nat, ips: &[IpAddr]) -> Host {
        self.add_machine(Some(nat), ips)
    }

    /// Adds a home router. Different homes may use the same private addresses.
    pub fn add_nat(&mut self, public_ip: IpAddr, config: impl Into<NatConfig>) -> Nat {
        self.routers.push(Router::new(public_ip, config.into(), self.link_rng.fork()));
        Nat(self.routers.len() - 1)
    }

    /// Sends everything for a router's public `port` to an address inside.
    pub fn forward_port(&mut self, nat: Nat, port: u16, inside: SocketAddr) {
        self.routers[nat.0].forwards.insert(port, inside);
    }

    /// Makes a router forget its mappings, so that the sockets behind it get new public ports.
    pub fn restart_nat(&mut self, nat: Nat) {
        self.routers[nat.0].forget_mappings();
    }

    /// Moves a socket to another port or IP address, keeping its link and counters.
    pub fn rebind(&mut self, socket: Socket, address: SocketAddr) {
        self.close(socket);
        let mut host = self.host(socket);
        if !self.machines[host.0].can_bind(address.ip()) {
            host = self.host_for(self.machines[host.0].behind, address.ip());
        }
        let address = self.claim(host, address, socket);
        let endpoint = &mut self.endpoints[socket.0];
        (endpoint.host, endpoint.address, endpoint.open) = (host, address, true);
    }

    /// Closes a socket and frees its address, as when its program is killed.
    pub fn close(&mut self, socket: Socket) {
        let endpoint = &mut self.endpoints[socket.0];
        endpoint.open = false;
        endpoint.inbox.clear();
        self.machines[endpoint.host.0].sockets.retain(|_, bound| *bound != socket);
    }

    /// The address that a socket is bound to.
    pub fn address(&self, socket: Socket) -> SocketAddr {
        self.endpoints[socket.0].address
    }

    /// The machine that a socket is on.
    pub fn host(&self, socket: Socket) -> Host {
        self.endpoints[socket.0].host
    }

    fn host_for(&mut self, behind: Option<Nat>, ip: IpAddr) -> Host {
        assert!(!ip.is_unspecified(), "use `add_host` and `bind_on` for a wildcard address");
        let ip = if ip.is_loopback() { Ipv4Addr::LOCALHOST.into() } else { ip };
        self.owners.get(&(behind, ip)).copied().unwrap_or_else(|| self.add_machine(behind, &[ip]))
    }

    fn add_machine(&mut self, behind: Option<Nat>, ips: &[IpAddr]) -> Host {
        let host = Host(self.machines.len());
        for &ip in ips {
            assert!(self.owners.insert((behind, ip), host).is_none(), "{ip} is taken");
        }
        self.machines.push(Machine { behind, ips: ips.to_vec(), sockets: BTreeMap::new() });
        host
    }

    fn claim(&mut self, host: Host, mut address: SocketAddr, socket: Socket) -> SocketAddr {
        let (machine, ip) = (&mut self.machines[host.0], address.ip());
        assert!(machine.can_bind(ip), "{ip} is not an address of this host");
        if address.port() == 0 {
            let free = (FIRST_EPHEMERAL_PORT..=u16::MAX).find(|&port| machine.is_free(port, ip));
            address.set_port(free.expect("the host has no free port"));
        }
        assert!(machine.is_free(address.port(), ip), "{address} is in use");
        machine.sockets.insert((address.port(), ip), socket);
        address
    }
}
