//! Sorts a socket's datagrams into peer links and the rest.

use super::links::Links;
use crate::base::{Node, Outbox, PacketKind, Route, Time};

/// Shares one socket between a client's links and its other traffic.
pub(super) struct Demultiplexer<'a, N: ?Sized> {
    pub links: Option<&'a mut Links>,
    pub node: &'a mut N,
}

impl<N: Node + ?Sized> Node for Demultiplexer<'_, N> {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        if PacketKind::of(datagram) != Some(PacketKind::Peer) {
            self.node.receive(now, from, datagram, out);
        } else if let Some(links) = &mut self.links {
            links.receive(now, from, datagram, out);
        }
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        self.node.update(now, out);
        if let Some(links) = &mut self.links {
            links.update(now, out);
        }
    }

    fn next_wake(&self) -> Option<Time> {
        let links = self.links.as_ref().and_then(|links| links.next_wake());
        links.into_iter().chain(self.node.next_wake()).min()
    }
}
