//! The sans-IO interface that sockets and the simulator drive.

use super::{MAX_DATAGRAM_BYTES, Route, Time};

/// A state machine that takes datagrams and the time, and gives datagrams.
///
/// A socket, the simulator and a transport of the game's own all drive a node through this trait.
///
/// ```
/// # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
/// # use race::*;
/// # let (mut server, mut client) = (new_server(), new_client());
/// /// A link in memory: hands `to` what `from` has sent, and lets it work.
/// fn pass(now: Time, from: PeerAddr, sent: &mut Outbox, to: &mut impl Node, out: &mut Outbox) {
///     sent.iter().for_each(|(_, datagram)| to.receive(now, from.into(), datagram, out));
///     sent.clear();
///     to.update(now, out);
/// }
///
/// let [here, there] = [1, 2].map(|peer| PeerAddr::Custom { transport: 0, peer });
/// let (mut up, mut down) = (Outbox::default(), Outbox::default());
/// client.connect(there);
/// for millis in 0..100 {
///     let now = Time::ZERO + Duration::from_millis(millis);
///     pass(now, there, &mut down, &mut client, &mut up);
///     pass(now, here, &mut up, &mut server, &mut down);
/// }
/// assert!(client.is_connected());
/// ```
pub trait Node {
    /// Handles one datagram. Any bytes are safe to pass.
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox);

    /// Runs timers and sends what is due. Call it after the datagrams that were waiting, and again
    /// after the game's own work, so that nothing waits for the next frame.
    fn update(&mut self, now: Time, out: &mut Outbox);

    /// When [`update`](Self::update) next has work to do if no datagram arrives.
    fn next_wake(&self) -> Option<Time>;
}

/// Datagrams that wait to be sent. Its memory is used again after [`clear`](Self::clear).
#[derive(Debug, Default)]
pub struct Outbox {
    bytes: Vec<u8>,
    /// Each datagram's route, and where it starts and ends in `bytes`.
    datagrams: Vec<(Route, usize, usize)>,
}

impl Outbox {
    /// Queues one datagram.
    pub fn push(&mut self, to: impl Into<Route>, datagram: &[u8]) {
        self.push_with(to.into(), |bytes| bytes.extend_from_slice(datagram));
    }

    /// Queues the datagram that `write` appends to the bytes, and returns its length.
    pub(crate) fn push_with(&mut self, to: Route, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        let start = self.bytes.len();
        write(&mut self.bytes);
        let length = self.bytes.len() - start;
        debug_assert!(length <= MAX_DATAGRAM_BYTES, "{length} bytes");
        self.datagrams.push((to, start, self.bytes.len()));
        length
    }

    /// Moves all of `other`'s datagrams behind these.
    pub(crate) fn append(&mut self, other: &mut Self) {
        let offset = self.bytes.len();
        self.bytes.append(&mut other.bytes);
        let moved = other.datagrams.drain(..);
        self.datagrams.extend(moved.map(|(to, start, end)| (to, offset + start, offset + end)));
    }

    /// The datagrams, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Route, &[u8])> {
        self.datagrams.iter().map(|&(to, start, end)| (to, &self.bytes[start..end]))
    }

    /// How many datagrams wait.
    pub fn len(&self) -> usize {
        self.datagrams.len()
    }

    /// Whether nothing waits.
    pub fn is_empty(&self) -> bool {
        self.datagrams.is_empty()
    }

    /// Forgets all datagrams.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.datagrams.clear();
    }
}
