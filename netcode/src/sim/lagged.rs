//! A simulated link in front of a node on a real socket.

use super::link::{Link, Pipe};
use crate::base::{IP_UDP_HEADER_BYTES, Node, Outbox, Rng, Route, Time};
use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

/// Datagrams held in each direction. More are dropped, as by a full router.
const MAX_HELD: usize = 8192;

/// A node behind a simulated [`Link`], for trying bad networks on a real socket.
///
/// It dereferences to the node. With the default link, datagrams pass straight through.
///
/// ```
/// # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
/// # use race::*;
/// # let (mut wire, mut server, client) = connecting();
/// use fragwire::sim::{Lagged, Link};
///
/// // Hand the socket this in place of the client.
/// let mut client = Lagged::new(client, Link::round_trip_ms(200).loss(0.02), Rng::seeded(1));
/// # (0..500).for_each(|_| wire.carry(&mut server, &mut client));
/// assert!(client.stats().link.round_trip > Duration::from_millis(200));
/// ```
#[derive(Debug)]
pub struct Lagged<N> {
    node: N,
    incoming: Delay,
    outgoing: Delay,
    from_node: Outbox,
}

impl<N: Node> Lagged<N> {
    /// Puts `link` between `node` and whatever drives it.
    pub fn new(node: N, link: Link, mut rng: Rng) -> Self {
        let (incoming, outgoing) = (Delay::new(link, rng.fork()), Delay::new(link, rng));
        Self { node, incoming, outgoing, from_node: Outbox::default() }
    }

    /// Changes the link, for datagrams from now on.
    pub fn set_link(&mut self, link: Link) {
        self.incoming.pipe.link = link;
        self.outgoing.pipe.link = link;
    }

    /// Whether the node has sent datagrams that have not left yet.
    pub fn is_sending(&self) -> bool {
        !self.outgoing.held.is_empty()
    }

    /// The node, without what is still on its way.
    pub fn into_inner(self) -> N {
        self.node
    }

    fn is_transparent(&self) -> bool {
        self.incoming.pipe.link == Link::default()
            && self.incoming.held.is_empty()
            && !self.is_sending()
    }
}

impl<N: Node> Node for Lagged<N> {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        if self.is_transparent() {
            self.node.receive(now, from, datagram, out);
        } else {
            self.incoming.hold(now, from, datagram);
        }
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        if self.is_transparent() {
            return self.node.update(now, out);
        }
        while let Some((from, datagram)) = self.incoming.release(now) {
            self.node.receive(now, from, &datagram, &mut self.from_node);
        }
        self.node.update(now, &mut self.from_node);
        for (to, datagram) in self.from_node.iter() {
            self.outgoing.hold(now, to, datagram);
        }
        self.from_node.clear();
        while let Some((to, datagram)) = self.outgoing.release(now) {
            out.push(to, &datagram);
        }
    }

    fn next_wake(&self) -> Option<Time> {
        let wakes = [self.node.next_wake(), self.incoming.due(), self.outgoing.due()];
        wakes.into_iter().flatten().min()
    }
}

impl<N> Deref for Lagged<N> {
    type Target = N;

    fn deref(&self) -> &N {
        &self.node
    }
}

impl<N> DerefMut for Lagged<N> {
    fn deref_mut(&mut self) -> &mut N {
        &mut self.node
    }
}

#[derive(Debug)]
struct Delay {
    pipe: Pipe,
    held: BTreeMap<(Time, u64), (Route, Vec<u8>)>,
    count: u64,
}

impl Delay {
    fn new(link: Link, rng: Rng) -> Self {
        Self { pipe: Pipe::new(link, rng), held: BTreeMap::new(), count: 0 }
    }

    fn hold(&mut self, now: Time, route: Route, datagram: &[u8]) {
        for due in self.pipe.carry(now, datagram.len() + IP_UDP_HEADER_BYTES) {
            if self.held.len() < MAX_HELD {
                self.count += 1;
                self.held.insert((due, self.count), (route, datagram.to_vec()));
            }
        }
    }

    fn due(&self) -> Option<Time> {
        self.held.first_key_value().map(|(&(due, _), _)| due)
    }

    fn release(&mut self, now: Time) -> Option<(Route, Vec<u8>)> {
        self.held.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}
