//! What a session counts.

use std::time::Duration;

/// What one side has measured of a session.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SessionStats {
    /// The smoothed round trip.
    pub round_trip: Duration,
    /// The newest sample of the round trip. One is taken about five times a second.
    pub latest_round_trip: Duration,
    /// The shortest round trip of the last 10 to 20 seconds: the path with empty queues.
    pub min_round_trip: Duration,
    /// The mean deviation of the round trip.
    pub jitter: Duration,
    /// What this side sent.
    pub sent: TrafficStats,
    /// What this side received and found authentic.
    pub received: TrafficStats,
    /// Reliable frames that were sent again.
    pub resends: u64,
    /// Messages that were thrown away because nobody read their lane.
    pub messages_dropped: u64,
    /// Authentic packets that made no sense.
    pub malformed: u64,
    /// Times that this side has changed its sending key.
    pub key_rotations: u64,
}

/// One direction of a session. The byte counts by type add up to `bytes`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TrafficStats {
    /// The share of packets lost over about the last two seconds, from 0 to 1.
    pub loss: f32,
    /// Datagrams.
    pub packets: u64,
    /// Everything on the wire, IP and UDP headers included.
    pub bytes: u64,
    /// IP, UDP and relay headers, and the envelope.
    pub header_bytes: u64,
    /// Snapshots or inputs.
    pub payload_bytes: u64,
    /// Reliable messages and their acknowledgements.
    pub reliable_bytes: u64,
    /// Unreliable messages.
    pub unreliable_bytes: u64,
    /// Downloads and their acknowledgements.
    pub bulk_bytes: u64,
    /// Round-trip reports, address challenges and goodbyes.
    pub control_bytes: u64,
}

impl TrafficStats {
    pub(super) fn count_packet(&mut self, wire_bytes: usize, plaintext_bytes: usize) {
        self.packets += 1;
        self.bytes += wire_bytes as u64;
        self.header_bytes += (wire_bytes - plaintext_bytes) as u64;
    }
}

/// Why a datagram was ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum RejectionCause {
    /// Too short, of an unknown kind, or with a wrong checksum.
    Damaged,
    /// Its tag is wrong.
    NotAuthentic,
    /// A copy of one that was handled, or too old to tell.
    Replayed,
    /// It names no session or handshake that exists.
    UnknownSession,
    /// Its cookie is stale, or was made for another address.
    BadCookie,
    /// It asks for another protocol, game, version or schema.
    Incompatible,
    /// It is over a limit on handshakes.
    RateLimited,
    /// It is authentic but makes no sense.
    Malformed,
}

impl RejectionCause {
    /// In the order of the variants.
    const NAMED: [(Self, &str); 8] = [
        (Self::Damaged, "damaged"),
        (Self::NotAuthentic, "not_authentic"),
        (Self::Replayed, "replayed"),
        (Self::UnknownSession, "unknown_session"),
        (Self::BadCookie, "bad_cookie"),
        (Self::Incompatible, "incompatible"),
        (Self::RateLimited, "rate_limited"),
        (Self::Malformed, "malformed"),
    ];

    /// A name for logs and metrics, in snake case.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].1
    }
}

/// Ignored datagrams, counted by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rejections([u64; RejectionCause::NAMED.len()]);

impl Rejections {
    /// The count for one cause.
    pub fn of(&self, cause: RejectionCause) -> u64 {
        self.0[cause as usize]
    }

    /// Every cause with its count.
    pub fn iter(&self) -> impl Iterator<Item = (RejectionCause, u64)> + use<> {
        RejectionCause::NAMED.map(|(cause, _)| cause).into_iter().zip(self.0)
    }

    /// The count for all causes together.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    pub(crate) fn count(&mut self, cause: RejectionCause) {
        self.0[cause as usize] += 1;
    }
}
