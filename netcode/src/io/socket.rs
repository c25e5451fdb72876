//! Drives a node over UDP.

use super::SendFailure;
use super::udp::{Udp, is_taken};
use crate::base::{Node, Outbox, RateLimiter, SLOTS, Time, canonical};
use std::fmt;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::Duration;

/// Binds every address of the machine: IPv4 and, where it exists, IPv6.
pub const ALL_ADDRESSES: IpAddr = IpAddr::V6(Ipv6Addr::UNSPECIFIED);

/// One call stops reading after about this many datagrams, so that a flood cannot hold up a tick.
const MAX_RECEIVED_PER_CALL: usize = 2048;
const SEND_WARNING_PERIOD: Duration = Duration::from_secs(30);

/// What a [`Socket`] has carried. Bytes are UDP payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SocketTraffic {
    /// Datagrams that the system took.
    pub sent_datagrams: u64,
    /// Their bytes.
    pub sent_bytes: u64,
    /// Datagrams that could not leave: no route, a full buffer, or a peer that is not on UDP.
    pub unsent_datagrams: u64,
    /// Datagrams handed to the node.
    pub received_datagrams: u64,
    /// Their bytes.
    pub received_bytes: u64,
}

/// Drives a [`Node`] over UDP. One bound to a loopback address sends nothing beyond loopback.
pub struct Socket {
    udp: Udp,
    slot: Option<u8>,
    outbox: Outbox,
    traffic: SocketTraffic,
    send_failure: Option<SendFailure>,
    /// `None` while it broadcasts, since some interfaces always refuse that.
    warnings: Option<RateLimiter>,
}

impl Socket {
    /// Listens on `address`. Port 0 takes a free port.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let (slot, outbox, traffic, send_failure) = Default::default();
        let warnings = Some(RateLimiter::default());
        Ok(Self { udp: Udp::bind(address)?, slot, outbox, traffic, send_failure, warnings })
    }

    /// Listens on `base_port + slot`, or in the first free slot if none is given.
    pub fn bind_slot(ip: IpAddr, base_port: u16, slot: Option<u8>) -> io::Result<Self> {
        let bind = |slot: u8| {
            let port = base_port.checked_add(slot.into()).filter(|_| slot < SLOTS);
            let port = port.ok_or_else(|| {
                let problem = format!("slot {slot} does not exist: slots are 0 to {}", SLOTS - 1);
                io::Error::new(ErrorKind::InvalidInput, problem)
            })?;
            Ok(Self { slot: Some(slot), ..Self::bind((ip, port).into())? })
        };
        match slot {
            Some(slot) => bind(slot),
            None => (0..SLOTS)
                .map(bind)
                .find(|bound| !bound.as_ref().is_err_and(is_taken))
                .ok_or_else(|| {
                    let problem = format!("all {SLOTS} slots from UDP port {base_port} are in use");
                    io::Error::new(ErrorKind::AddrInUse, problem)
                })?,
        }
    }

    /// A socket on a free port of all addresses, which reaches both IPv4 and IPv6.
    pub fn client() -> io::Result<Self> {
        Self::bind((ALL_ADDRESSES, 0).into())
    }

    /// Lets datagrams go to broadcast addresses, which is off at first.
    pub fn set_broadcast(&mut self, allowed: bool) -> io::Result<()> {
        self.warnings = (!allowed).then(RateLimiter::default);
        self.udp.set_broadcast(allowed)
    }

    /// The time that nodes are handed.
    pub fn now(&self) -> Time {
        super::now()
    }

    /// Where the socket listens.
    pub fn local_addr(&self) -> SocketAddr {
        self.udp.local
    }

    /// The slot, if the socket was bound by slot.
    pub fn slot(&self) -> Option<u8> {
        self.slot
    }

    /// What the socket has carried so far.
    pub fn traffic(&self) -> SocketTraffic {
        self.traffic
    }

    /// The last send that was refused for another reason than a full buffer. Such failures are also
    /// logged, at most one in 30 s.
    #[cfg_attr(not(feature = "runtime"), expect(dead_code))]
    pub(crate) fn send_failure(&self) -> Option<&SendFailure> {
        self.send_failure.as_ref()
    }

    /// Sends what `node` has ready, hands it what has arrived, and sends its answers. Never blocks.
    ///
    /// A datagram that cannot be sent is lost like any other; an error means a broken socket.
    pub fn exchange(&mut self, node: &mut (impl Node + ?Sized)) -> io::Result<()> {
        self.flush(node);
        let (now, before) = (self.now(), self.traffic.received_datagrams);
        let Self { udp, outbox, traffic, .. } = self;
        let result = drain(|count| {
            udp.receive(|from, datagram| {
                *count += 1;
                traffic.received_datagrams += 1;
                traffic.received_bytes += datagram.len() as u64;
                node.receive(now, from, datagram, outbox);
            })
        });
        if self.traffic.received_datagrams > before {
            self.flush(node);
        }
        result
    }

    /// Exchanges, then sleeps until a datagram comes, `node` has work, or `at_most` has passed, and
    /// exchanges again. It does not sleep if datagrams were already waiting.
    pub fn wait(&mut self, node: &mut (impl Node + ?Sized), at_most: Duration) -> io::Result<()> {
        let (start, before, due) = (self.now(), self.traffic.received_datagrams, node.next_wake());
        self.exchange(node)?;
        if self.traffic.received_datagrams > before {
            return Ok(());
        }
        // A timer that fired just now may have left an event or a tick for the caller.
        let fired = due.filter(|&due| due <= self.now());
        let until =
            [fired, node.next_wake()].into_iter().flatten().fold(start + at_most, Time::min);
        self.sleep_until(until);
        self.exchange(node)
    }

    /// Sleeps until a datagram waits, or until `time`. A signal may end the sleep early.
    pub fn sleep_until(&self, time: Time) {
        let span = time.since(self.now());
        if !span.is_zero() {
            self.udp.sleep(span);
        }
    }

    /// Updates `node` and sends what it has ready, without reading.
    pub fn flush(&mut self, node: &mut (impl Node + ?Sized)) {
        node.update(self.now(), &mut self.outbox);
        self.udp.send_all(self.outbox.iter(), |datagram, outcome| {
            let Err((to, cause)) = outcome else {
                self.traffic.sent_datagrams += 1;
                return self.traffic.sent_bytes += datagram.len() as u64;
            };
            self.traffic.unsent_datagrams += 1;
            // Anyone can write port 0 into a datagram that is answered.
            if cause.kind() != ErrorKind::WouldBlock && to.port() != 0 {
                let failure =
                    SendFailure { to: canonical(to), cause: cause.to_string(), kind: cause.kind() };
                if self
                    .warnings
                    .as_mut()
                    .is_some_and(|it| it.admit(super::now(), 1, SEND_WARNING_PERIOD))
                {
                    tracing::warn!("{failure}");
                }
                self.send_failure = Some(failure);
            }
        });
        self.outbox.clear();
    }
}

/// Calls `read_batch`, which counts its datagrams, until nothing waits or the limit is reached.
fn drain(mut read_batch: impl FnMut(&mut usize) -> io::Result<bool>) -> io::Result<()> {
    let mut count = 0;
    while count < MAX_RECEIVED_PER_CALL {
        match read_batch(&mut count) {
            Ok(true) => {}
            Ok(false) => break,
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Err(error) if concerns_one_datagram(&error) => count += 1,
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Systems report the fate of an earlier datagram as an error of the next read.
fn concerns_one_datagram(error: &io::Error) -> bool {
    use ErrorKind::*;
    /// Windows's word for a datagram that ran out of hops.
    const WSAENETRESET: i32 = 10052;
    matches!(
        error.kind(),
        ConnectionReset
            | ConnectionRefused
            | ConnectionAborted
            | HostUnreachable
            | NetworkUnreachable
            | NetworkDown
            | Interrupted
            | TimedOut
    ) || quinn_udp::is_msg_size_err(error)
        || (cfg!(windows) && error.raw_os_error() == Some(WSAENETRESET))
}

impl fmt::Debug for Socket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Socket").field("local_addr", &self.udp.local).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Route;
    use std::net::{Ipv4Addr, UdpSocket};

    const LOCALHOST: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
    const PATIENCE: Duration = Duration::from_secs(20);

    #[derive(Default)]
    struct Echo(Vec<Route>);

    impl Node for Echo {
        fn receive(&mut self, _: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
            self.0.push(from);
            out.push(from, datagram);
        }

        fn update(&mut self, _: Time, _: &mut Outbox) {}

        fn next_wake(&self) -> Option<Time> {
            None
        }
    }

    #[test]
    fn a_connection_reset_between_good_datagrams_costs_none_of_them() {
        use ErrorKind::{ConnectionReset, WouldBlock};
        let mut script =
            [Ok(true), Err(ConnectionReset), Err(ConnectionReset), Ok(true), Err(WouldBlock)]
                .into_iter();
        drain(|_| script.next().unwrap().map_err(io::Error::from)).unwrap();
        assert_eq!(script.len(), 0);
    }

    #[test]
    fn endless_datagrams_or_errors_do_not_hold_the_caller() {
        let mut reads = 0;
        let flood = drain(|count| {
            (*count, reads) = (*count + 1, reads + 1);
            Ok(true)
        });
        assert_eq!((flood.is_ok(), reads), (true, MAX_RECEIVED_PER_CALL));
        assert!(drain(|_| Err(ErrorKind::ConnectionReset.into())).is_ok());
        assert!(drain(|_| Err(ErrorKind::PermissionDenied.into())).is_err());
    }

    #[test]
    fn a_wildcard_socket_answers_from_whichever_address_was_asked() {
        let (mut socket, mut echo) = (Socket::client().unwrap(), Echo::default());
        let mut asked = vec![LOCALHOST];
        asked.extend(cfg!(target_os = "linux").then_some(IpAddr::from([127, 0, 0, 77])));
        asked.extend(UdpSocket::bind("[::1]:0").map(|_| IpAddr::from(Ipv6Addr::LOCALHOST)));
        for ip in asked {
            let asker = UdpSocket::bind((if ip.is_ipv4() { LOCALHOST } else { ip }, 0)).unwrap();
            asker.set_read_timeout(Some(PATIENCE)).unwrap();
            let address = SocketAddr::new(ip, socket.local_addr().port());
            asker.send_to(b"?", address).unwrap();
            socket.wait(&mut echo, PATIENCE).unwrap();
            assert_eq!(asker.recv_from(&mut [0; 8]).unwrap(), (1, address));
            assert_eq!(echo.0.pop().unwrap().peer, asker.local_addr().unwrap().into());
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn each_datagram_of_a_batch_leaves_from_its_own_address() {
        for everywhere in [ALL_ADDRESSES, Ipv4Addr::UNSPECIFIED.into()] {
            let mut socket = Socket::bind((everywhere, 0).into()).unwrap();
            let peer = UdpSocket::bind((LOCALHOST, 0)).unwrap();
            peer.set_read_timeout(Some(PATIENCE)).unwrap();
            let source = |number: u8| {
                (!number.is_multiple_of(3)).then_some(IpAddr::from([127, 0, 1, number]))
            };
            for number in 0..40 {
                let route =
                    Route { peer: peer.local_addr().unwrap().into(), local_ip: source(number) };
                socket.outbox.push(route, &[number]);
            }
            socket.flush(&mut Echo::default());
            for number in 0..40 {
                let mut datagram = [0xFF];
                let from = peer.recv_from(&mut datagram).unwrap().1.ip();
                assert_eq!((datagram, from), ([number], source(number).unwrap_or(LOCALHOST)));
            }
            // A batch that the system refuses is sent one by one, which would pass the above too.
            let from = match socket.local_addr() {
                SocketAddr::V4(_) => LOCALHOST,
                SocketAddr::V6(_) => Ipv4Addr::LOCALHOST.to_ipv6_mapped().into(),
            };
            let to = SocketAddr::new(from, peer.local_addr().unwrap().port());
            let raw = crate::io::udp::bind((everywhere, 0).into(), socket2::Type::DGRAM).unwrap();
            let batch = [(to, Some(from), &[1][..]), (to, None, &[2][..])];
            assert_eq!(crate::io::libc_calls::send_many::<4>(&raw, batch.into_iter()), 2);
        }
    }

    #[test]
    fn a_burst_arrives_in_order_around_datagrams_that_cannot_leave() {
        let mut socket = Socket::bind((LOCALHOST, 0).into()).unwrap();
        let peer = UdpSocket::bind((LOCALHOST, 0)).unwrap();
        peer.set_read_timeout(Some(PATIENCE)).unwrap();
        // The system refuses port 0, and a socket on loopback refuses what lies beyond it.
        let nowhere = [SocketAddr::new(LOCALHOST, 0), SocketAddr::from(([192, 0, 2, 1], 9))];
        for number in 0..50u8 {
            socket.outbox.push(peer.local_addr().unwrap(), &[number]);
            if number % 20 == 7 {
                nowhere.into_iter().for_each(|to| socket.outbox.push(to, &[0xFF]));
            }
        }
        socket.flush(&mut Echo::default());
        for number in 0..50 {
            let mut datagram = [0xFF];
            assert_eq!((peer.recv(&mut datagram).unwrap(), datagram), (1, [number]));
        }
        assert_eq!((socket.traffic().sent_datagrams, socket.traffic().unsent_datagrams), (50, 6));
        let failure = socket.send_failure().unwrap().to_string();
        assert!(failure.ends_with("to 192.0.2.1:9: this socket is bound to loopback"), "{failure}");
    }

    #[test]
    fn the_first_free_slot_is_taken_and_a_busy_one_is_named() {
        let squatter = UdpSocket::bind((LOCALHOST, 0)).unwrap();
        let base_port = squatter.local_addr().unwrap().port();
        let socket = Socket::bind_slot(LOCALHOST, base_port, None).unwrap();
        assert_eq!(socket.local_addr().port(), base_port + u16::from(socket.slot().unwrap()));
        assert_ne!(socket.slot(), Some(0));
        let busy = Socket::bind_slot(LOCALHOST, base_port, Some(0)).unwrap_err();
        assert!(busy.to_string().contains(&format!("127.0.0.1:{base_port}")), "{busy}");
        let missing = Socket::bind_slot(LOCALHOST, base_port, Some(SLOTS)).unwrap_err();
        assert!(missing.to_string().contains("0 to 31"), "{missing}");
    }

    #[test]
    fn a_wait_with_nothing_to_do_lasts_as_long_as_asked() {
        let mut socket = Socket::bind((LOCALHOST, 0).into()).unwrap();
        let (start, span) = (socket.now(), Duration::from_millis(20));
        socket.wait(&mut Echo::default(), span).unwrap();
        assert!(socket.now().since(start) >= span);
    }
}
