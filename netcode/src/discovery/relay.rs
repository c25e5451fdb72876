//! The relay's header, and the ends of relayed paths at a server or a player.

use super::messages::Nonce;
use super::network::udp_source;
use crate::base::{MAX_DATAGRAM_BYTES, Outbox, PeerAddr, RELAY_HEADER_BYTES, Route, Time};
use std::collections::BTreeMap;
use std::net::SocketAddr;

/// Relayed paths that one socket keeps. The one that has been silent longest makes room.
const MAX_ENDS: usize = 1024;

/// What follows a relay header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum RelayKind {
    /// A datagram for the other end.
    Data = 0x78,
    /// From the hub to an end that has a new address: a cookie to send back.
    Challenge = 0x79,
    /// That cookie.
    Proof = 0x7A,
}

/// The kind, three reserved bytes, the channel and the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RelayHeader {
    /// What follows.
    pub kind: RelayKind,
    /// The hub's number for the pair.
    pub channel: u32,
    /// Known to the hub and one end, so that knowing addresses is not enough to use the channel.
    pub token: Nonce,
}

impl RelayHeader {
    /// The header of a datagram, and what follows it.
    pub fn split(datagram: &[u8]) -> Option<(Self, &[u8])> {
        let (header, rest) = datagram.split_first_chunk::<RELAY_HEADER_BYTES>()?;
        let [first, _, _, _, a, b, c, d, token @ ..] = *header;
        let kinds = [RelayKind::Data, RelayKind::Challenge, RelayKind::Proof];
        let kind = kinds.into_iter().find(|&kind| kind as u8 == first)?;
        Some((Self { kind, channel: u32::from_be_bytes([a, b, c, d]), token }, rest))
    }

    /// Sends `body` behind this header, if the two fit a datagram.
    pub fn send(self, to: Route, body: &[u8], out: &mut Outbox) {
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        let Some(datagram) = buffer.get_mut(..RELAY_HEADER_BYTES + body.len()) else { return };
        datagram[0] = self.kind as u8;
        datagram[4..8].copy_from_slice(&self.channel.to_be_bytes());
        datagram[8..RELAY_HEADER_BYTES].copy_from_slice(&self.token);
        datagram[RELAY_HEADER_BYTES..].copy_from_slice(body);
        out.push(to, datagram);
    }
}

struct End {
    token: Nonce,
    origin: SocketAddr,
    heard: Time,
}

/// Turns relayed datagrams into ones from a [`PeerAddr::Relayed`], and back.
#[derive(Default)]
pub struct RelayEnds(BTreeMap<(SocketAddr, u32), End>);

impl RelayEnds {
    /// Accepts a channel that a hub has announced in a sealed message.
    pub(super) fn open(
        &mut self,
        now: Time,
        relay: SocketAddr,
        channel: u32,
        token: Nonce,
        origin: SocketAddr,
    ) -> PeerAddr {
        self.0.insert((relay, channel), End { token, origin, heard: now });
        if self.0.len() > MAX_ENDS
            && let Some((&idlest, _)) = self.0.iter().min_by_key(|(_, end)| end.heard)
        {
            self.0.remove(&idlest);
        }
        PeerAddr::Relayed { relay, channel, origin }
    }

    /// The sender and the datagram inside a relayed one.
    pub(super) fn unwrap<'a>(
        &mut self,
        now: Time,
        from: Route,
        datagram: &'a [u8],
        out: &mut Outbox,
    ) -> Option<(Route, &'a [u8])> {
        let (relay, (header, body)) = (udp_source(from)?, RelayHeader::split(datagram)?);
        let RelayHeader { kind, channel, token } = header;
        let end = self.0.get_mut(&(relay, channel)).filter(|end| end.token == token)?;
        end.heard = now;
        if kind == RelayKind::Challenge {
            RelayHeader { kind: RelayKind::Proof, ..header }.send(relay.into(), body, out);
        }
        let peer = PeerAddr::Relayed { relay, channel, origin: end.origin };
        (kind == RelayKind::Data).then_some((peer.into(), body))
    }

    /// Sends a datagram, through its relay if it has one.
    pub fn send(&self, to: Route, datagram: &[u8], out: &mut Outbox) {
        let PeerAddr::Relayed { relay, channel, .. } = to.peer else {
            return out.push(to, datagram);
        };
        if let Some(&End { token, .. }) = self.0.get(&(relay, channel)) {
            RelayHeader { kind: RelayKind::Data, channel, token }.send(relay.into(), datagram, out);
        }
    }

    /// Sends and clears all that `queued` holds.
    pub fn flush(&self, queued: &mut Outbox, out: &mut Outbox) {
        queued.iter().for_each(|(to, datagram)| self.send(to, datagram, out));
        queued.clear();
    }
}
