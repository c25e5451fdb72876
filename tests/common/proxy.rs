//! A UDP proxy on loopback that sends damaged and repeated copies along with each datagram.

use fragwire::io::{Socket, os_rng};
use fragwire::{Node, Outbox, Rng, Route, Time};
use std::net::SocketAddr;
use std::sync::mpsc::{self, Sender, TryRecvError};
use std::thread::JoinHandle;
use std::time::Duration;

/// Carries one client.
pub struct ManglingProxy {
    pub address: SocketAddr,
    stop: Sender<()>,
    thread: JoinHandle<Wire>,
}

/// The genuine datagrams that passed.
#[derive(Default)]
pub struct Wire {
    pub to_server: Vec<Vec<u8>>,
    pub to_client: Vec<Vec<u8>>,
}

struct Mangler {
    server: Route,
    client: Option<Route>,
    rng: Rng,
    wire: Wire,
}

impl ManglingProxy {
    pub fn start(server: SocketAddr) -> Self {
        let mut socket = Socket::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let (address, (stop, stopped)) = (socket.local_addr(), mpsc::channel());
        let mut mangler =
            Mangler { server: server.into(), client: None, rng: os_rng(), wire: Wire::default() };
        let thread = std::thread::spawn(move || {
            while stopped.try_recv() == Err(TryRecvError::Empty) {
                socket.wait(&mut mangler, Duration::from_millis(50)).unwrap();
            }
            mangler.wire
        });
        Self { address, stop, thread }
    }

    pub fn finish(self) -> Wire {
        drop(self.stop);
        self.thread.join().unwrap()
    }
}

impl Node for Mangler {
    fn receive(&mut self, _: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        let (to, seen) = match self.client {
            Some(client) if from == self.server => (client, &mut self.wire.to_client),
            _ => {
                self.client = Some(from);
                (self.server, &mut self.wire.to_server)
            }
        };
        seen.push(datagram.to_vec());
        let mut flipped = datagram.to_vec();
        flipped[self.rng.below(datagram.len() as u64) as usize] ^= 1 << self.rng.below(8);
        let truncated = &datagram[..self.rng.below(datagram.len() as u64) as usize];
        // The damaged copies go first, where they could do the most harm.
        for copy in [&flipped, truncated, datagram, datagram] {
            out.push(to, copy);
        }
    }

    fn update(&mut self, _: Time, _: &mut Outbox) {}

    fn next_wake(&self) -> Option<Time> {
        None
    }
}
