//! The system's UDP socket, with IPv4 addresses always in their own form.

use crate::base::{PeerAddr, Route, canonical};
use quinn_udp::{RecvMeta, Transmit, UdpSocketState};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use socket2::{Domain, Protocol, Type};
use std::io::{self, ErrorKind, IoSliceMut};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

/// Room for a burst from 256 players while a tick runs. The system may grant less.
const KERNEL_BUFFER_BYTES: usize = 4 << 20;
/// The kernel may join datagrams up to this size. Pages that are never written cost no memory.
const RECEIVE_BYTES: usize = 1 << 16;
const BATCH: usize = 8;
const SEND_BATCH: usize = 32;
/// Some systems count a timeout in 32-bit milliseconds.
const LONGEST_SLEEP: Duration = Duration::from_secs(86_400);

#[derive(Clone, Copy)]
struct Outgoing<'a> {
    to: SocketAddr,
    from: Option<IpAddr>,
    contents: &'a [u8],
}

impl Outgoing<'_> {
    const EMPTY: Self = {
        let to = SocketAddr::new(IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0);
        Self { to, from: None, contents: &[] }
    };
}

pub(super) struct Udp {
    socket: socket2::Socket,
    state: UdpSocketState,
    pub local: SocketAddr,
    buffer: Vec<u8>,
}

impl Udp {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = bind(address, Type::DGRAM)?;
        // Smaller buffers only make a burst lose more.
        let _ = socket.set_recv_buffer_size(KERNEL_BUFFER_BYTES);
        let _ = socket.set_send_buffer_size(KERNEL_BUFFER_BYTES);
        let state = UdpSocketState::new((&socket).into())?;
        let local = socket.local_addr()?.as_socket().ok_or(ErrorKind::Unsupported)?;
        Ok(Self { socket, state, local, buffer: vec![0; BATCH * RECEIVE_BYTES] })
    }

    pub fn set_broadcast(&self, allowed: bool) -> io::Result<()> {
        self.socket.set_broadcast(allowed)
    }

    /// Reads one batch, and says whether more may be waiting.
    pub fn receive(&mut self, mut each: impl FnMut(Route, &[u8])) -> io::Result<bool> {
        let mut chunks = self.buffer.chunks_mut(RECEIVE_BYTES);
        let mut slices: [_; BATCH] =
            std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let mut metas = [RecvMeta::default(); BATCH];
        let count = self.state.recv((&self.socket).into(), &mut slices, &mut metas)?;
        for (meta, slice) in metas.iter().zip(&slices).take(count) {
            let local_ip = (meta.dst_ip.map(|ip| ip.to_canonical())).filter(|ip| {
                self.local.ip().is_unspecified() && !ip.is_multicast() && *ip != Ipv4Addr::BROADCAST
            });
            let from = Route { peer: canonical(meta.addr).into(), local_ip };
            let bytes = &slice[..meta.len.min(slice.len())];
            if bytes.is_empty() {
                each(from, bytes);
            }
            bytes.chunks(meta.stride.max(1)).for_each(|datagram| each(from, datagram));
        }
        // A batch with room left has emptied the socket, so no call is spent on finding that out.
        Ok(count >= BATCH.min(quinn_udp::BATCH_SIZE))
    }

    /// Sends the datagrams in order, and tells `each` what became of every one.
    pub fn send_all<'a>(
        &self,
        mut datagrams: impl Iterator<Item = (Route, &'a [u8])>,
        mut each: impl FnMut(&[u8], Result<(), (SocketAddr, io::Error)>),
    ) {
        loop {
            let (mut batch, mut len) = ([Outgoing::EMPTY; SEND_BATCH], 0);
            for (route, contents) in datagrams.by_ref() {
                match self.address(route, contents) {
                    Ok(outgoing) => (batch[len], len) = (outgoing, len + 1),
                    Err(refusal) => each(contents, Err(refusal)),
                }
                if len == SEND_BATCH {
                    break;
                }
            }
            let (together, rest) = batch[..len].split_at(self.send_together(&batch[..len]));
            together.iter().for_each(|outgoing| each(outgoing.contents, Ok(())));
            for outgoing in rest {
                each(outgoing.contents, self.send(outgoing).map_err(|error| (outgoing.to, error)));
            }
            if len < SEND_BATCH {
                return;
            }
        }
    }

    fn address<'a>(
        &self,
        route: Route,
        contents: &'a [u8],
    ) -> Result<Outgoing<'a>, (SocketAddr, io::Error)> {
        let PeerAddr::Udp(to) = route.peer else {
            return Err((self.local, ErrorKind::Unsupported.into()));
        };
        let mut to = canonical(to);
        if self.local.ip().is_loopback() && !to.ip().is_loopback() {
            return Err((to, io::Error::other("this socket is bound to loopback")));
        }
        let from = route.local_ip.filter(|ip| ip.is_ipv4() == to.is_ipv4());
        to.set_ip(self.in_own_family(to.ip()));
        Ok(Outgoing { to, from: from.map(|ip| self.in_own_family(ip)), contents })
    }

    /// Sends the first datagrams in one system call, and returns how many.
    #[cfg(target_os = "linux")]
    fn send_together(&self, batch: &[Outgoing]) -> usize {
        let datagrams = batch.iter().map(|it| (it.to, it.from, it.contents));
        if batch.len() < 2 {
            0
        } else {
            super::libc_calls::send_many::<SEND_BATCH>(&self.socket, datagrams)
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn send_together(&self, _: &[Outgoing]) -> usize {
        0
    }

    fn send(&self, &Outgoing { to: destination, from, contents }: &Outgoing) -> io::Result<()> {
        let send = |src_ip| {
            let transmit =
                Transmit { destination, ecn: None, contents, segment_size: None, src_ip };
            self.state.try_send((&self.socket).into(), &transmit)
        };
        match send(from) {
            // The asked address was a subnet's broadcast address, or the machine has lost it.
            Err(error) if from.is_some() && error.kind() != ErrorKind::WouldBlock => send(None),
            result => result,
        }
    }

    /// Sleeps until a datagram waits, or for at most `span`.
    pub fn sleep(&self, span: Duration) {
        let timeout = Timespec::try_from(span.min(LONGEST_SLEEP)).unwrap_or_default();
        // An error, such as a signal, only ends the sleep early.
        let _ = poll(&mut [PollFd::new(&self.socket, PollFlags::IN)], Some(&timeout));
    }

    fn in_own_family(&self, ip: IpAddr) -> IpAddr {
        match ip {
            IpAddr::V4(ip) if self.local.is_ipv6() => ip.to_ipv6_mapped().into(),
            ip => ip,
        }
    }
}

/// Binds `[::]` for both families, or for IPv4 alone on a machine without IPv6.
pub(super) fn bind(address: SocketAddr, kind: Type) -> io::Result<socket2::Socket> {
    let open = |address: SocketAddr| {
        let protocol = if kind == Type::STREAM { Protocol::TCP } else { Protocol::UDP };
        let socket = socket2::Socket::new(Domain::for_address(address), kind, Some(protocol))?;
        if address.ip() == Ipv6Addr::UNSPECIFIED {
            socket.set_only_v6(false)?;
        }
        if kind == Type::STREAM && cfg!(unix) {
            // A restarted program gets its port back while old connections linger.
            socket.set_reuse_address(true)?;
        }
        socket.bind(&address.into())?;
        Ok::<_, io::Error>(socket)
    };
    let bound = match open(canonical(address)) {
        Err(error)
            if address.ip() == Ipv6Addr::UNSPECIFIED && error.kind() != ErrorKind::AddrInUse =>
        {
            open((Ipv4Addr::UNSPECIFIED, address.port()).into())
        }
        result => result,
    };
    bound.map_err(|error| {
        let protocol = if kind == Type::STREAM { "TCP" } else { "UDP" };
        io::Error::new(error.kind(), format!("cannot listen on {protocol} {address}: {error}"))
    })
}
