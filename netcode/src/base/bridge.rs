//! Joins a server and a client of one process without a socket.

use super::{Node, Outbox, PeerAddr, Route, Time};

/// Lets transports of the game's own serve a node beside a socket or the simulator.
///
/// ```
/// # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
/// # use race::*;
/// # let (mut server, mut socket) = (new_server(), io::Socket::bind("127.0.0.1:0".parse()?)?);
/// # let (mut client, mut hello, mut steam_outbox) = (new_client(), Outbox::default(), Vec::new());
/// # client.connect(PeerAddr::Custom { transport: 0, peer: 1 });
/// # client.update(Time::ZERO, &mut hello);
/// # let steam_inbox = hello.iter().map(|(_, datagram)| (7, datagram));
/// let mut bridge = Bridge::default();
/// for (peer, datagram) in steam_inbox {
///     bridge.deliver(PeerAddr::Custom { transport: 0, peer }, datagram);
/// }
/// socket.exchange(&mut bridge.around(&mut server))?;
/// bridge.collect(|to, datagram| {
///     if let PeerAddr::Custom { peer, .. } = to {
///         steam_outbox.push((peer, datagram.to_vec()));
///     }
/// });
/// # assert_eq!(steam_outbox[0].0, 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Bridge {
    inbound: Outbox,
    outbound: Outbox,
    unsorted: Outbox,
}

impl Bridge {
    /// Queues a datagram that a transport has received, for the node's next update. One that is
    /// too large to be Fragwire's is dropped.
    pub fn deliver(&mut self, from: PeerAddr, datagram: &[u8]) {
        if datagram.len() <= super::MAX_DATAGRAM_BYTES {
            self.inbound.push(from, datagram);
        }
    }

    /// `node`, with what it sends to [`PeerAddr::Custom`] kept for [`collect`](Self::collect).
    #[must_use = "the node does nothing until it is driven"]
    pub fn around<'a>(&'a mut self, node: &'a mut (impl Node + ?Sized)) -> impl Node {
        Bridged { bridge: self, node }
    }

    /// Hands over each datagram that waits for one of the game's transports.
    pub fn collect(&mut self, mut send: impl FnMut(PeerAddr, &[u8])) {
        self.outbound.iter().for_each(|(to, datagram)| send(to.peer, datagram));
        self.outbound.clear();
    }

    fn sort(&mut self, others: &mut Outbox) {
        for (to, datagram) in self.unsorted.iter() {
            let is_custom = matches!(to.peer, PeerAddr::Custom { .. });
            if is_custom { &mut self.outbound } else { &mut *others }.push(to, datagram);
        }
        self.unsorted.clear();
    }
}

struct Bridged<'a, N: ?Sized> {
    bridge: &'a mut Bridge,
    node: &'a mut N,
}

impl<N: Node + ?Sized> Node for Bridged<'_, N> {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        self.node.receive(now, from, datagram, &mut self.bridge.unsorted);
        self.bridge.sort(out);
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        let Bridge { inbound, unsorted, .. } = self.bridge;
        inbound
            .iter()
            .for_each(|(from, datagram)| self.node.receive(now, from, datagram, unsorted));
        inbound.clear();
        self.node.update(now, unsorted);
        self.bridge.sort(out);
    }

    fn next_wake(&self) -> Option<Time> {
        if self.bridge.inbound.is_empty() { self.node.next_wake() } else { Some(Time::ZERO) }
    }
}
