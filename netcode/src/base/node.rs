use super::{MAX_DATAGRAM_BYTES, Route, Time};

/// A state machine that takes datagrams and the time, and gives datagrams.
///
/// A socket, the simulator and a transport of the game's own all drive a node through this trait.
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
        debug_assert!(datagram.len() <= MAX_DATAGRAM_BYTES, "{} bytes", datagram.len());
        let start = self.bytes.len();
        self.bytes.extend_from_slice(datagram);
        self.datagrams.push((to.into(), start, self.bytes.len()));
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
