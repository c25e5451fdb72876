//! A datagram's first byte, its size limits and its short counters.

/// No datagram is larger, so that none is fragmented on any path that can carry IPv6.
pub const MAX_DATAGRAM_BYTES: usize = 1200;
/// What the relay puts in front of a datagram.
pub const RELAY_HEADER_BYTES: usize = 16;
/// The largest datagram that still fits behind the relay's header.
pub const MAX_RELAYABLE_BYTES: usize = MAX_DATAGRAM_BYTES - RELAY_HEADER_BYTES;
/// IPv4's and UDP's headers together. IPv6 takes 20 bytes more.
pub const IP_UDP_HEADER_BYTES: usize = 28;

/// What a datagram is for. Everything shares one socket, so the first byte tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PacketKind {
    /// `0x00..=0x3F`: an established session. The low six bits are its flags.
    Session,
    /// `0x40..=0x4F`: the handshake.
    Handshake,
    /// `0x50..=0x5F`: traffic with a hub.
    Hub,
    /// `0x60..=0x6F`: LAN discovery and server queries.
    Query,
    /// `0x70..=0x77`: hole punching.
    Punch,
    /// `0x78..=0x7F`: another datagram, wrapped for the relay.
    Relay,
    /// `0x80..=0xCF`: a link between two clients; a session or handshake byte plus `0x80`.
    Peer,
    /// `0xFF`: Valve's server queries.
    Valve,
}

impl PacketKind {
    /// The kind of a datagram, or `None` if it is empty, too large or of a reserved kind.
    pub fn of(datagram: &[u8]) -> Option<Self> {
        if datagram.len() > MAX_DATAGRAM_BYTES {
            return None;
        }
        match datagram.first()? {
            0x00..=0x3F => Some(Self::Session),
            0x40..=0x4F => Some(Self::Handshake),
            0x50..=0x5F => Some(Self::Hub),
            0x60..=0x6F => Some(Self::Query),
            0x70..=0x77 => Some(Self::Punch),
            0x78..=0x7F => Some(Self::Relay),
            0x80..=0xCF => Some(Self::Peer),
            0xD0..=0xFE => None,
            0xFF => Some(Self::Valve),
        }
    }
}

/// The 64-bit counter nearest to `expected` whose lowest `bits` bits (1 to 32) are `short`.
pub fn expand_counter(short: u64, bits: u32, expected: u64) -> u64 {
    let span = 1u64 << bits;
    let ahead = short.wrapping_sub(expected) & (span - 1);
    let earlier = expected.checked_sub(span - ahead);
    match (expected.checked_add(ahead), earlier) {
        (Some(later), _) if ahead < span / 2 => later,
        (later, earlier) => earlier.or(later).unwrap_or(short),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_counter_expands_across_its_wrap_both_ways() {
        assert_eq!(expand_counter(2, 16, 0xFFFE), 0x1_0002);
        assert_eq!(expand_counter(0xFFFE, 16, 0x1_0002), 0xFFFE);
        assert_eq!(expand_counter(0xFFFE, 16, 3), 0xFFFE);
        assert_eq!(expand_counter(1, 16, u64::MAX), u64::MAX - 0xFFFE);
    }
}
