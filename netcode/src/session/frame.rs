//! What an envelope holds when it holds more than a payload.

use super::{COOKIE_BYTES, TrafficStats};

/// What a frame of variable length adds to its bytes: a type and a length.
pub(super) const FRAME_HEADER_BYTES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Frame<'a> {
    /// Runs to the end of the packet.
    Payload(&'a [u8]),
    /// Asks for a report.
    Ping,
    /// Answers the newest ping or report, and asks for one in turn.
    Report([u16; 3]),
    Reliable(&'a [u8]),
    /// The same, of the second stream.
    Background(&'a [u8]),
    /// A lane's number, then the message.
    Unreliable(&'a [u8]),
    Challenge([u8; COOKIE_BYTES]),
    Response([u8; COOKIE_BYTES]),
    /// The bytes of the reliable stream that come before it, then the reason.
    Close(&'a [u8]),
    CloseAck,
    Bulk(&'a [u8]),
    BulkAck(&'a [u8]),
    /// The newest packet, when it came, and the count of missing ones.
    Feedback([u16; 3]),
}

impl<'a> Frame<'a> {
    /// Takes one frame off the front of `bytes`, and counts it.
    pub fn read(bytes: &mut &'a [u8], stats: &mut TrafficStats) -> Option<Self> {
        let before = bytes.len();
        let frame = match take::<1>(bytes)?[0] {
            0 => Self::Payload(std::mem::take(bytes)),
            1 => Self::Ping,
            2 => Self::Report(take_words(bytes)?),
            3 => Self::Reliable(take_sized(bytes)?),
            4 => Self::Unreliable(take_sized(bytes)?),
            5 => Self::Challenge(take(bytes)?),
            6 => Self::Response(take(bytes)?),
            7 => Self::Close(take_sized(bytes)?),
            8 => Self::CloseAck,
            9 => Self::Bulk(take_sized(bytes)?),
            10 => Self::BulkAck(take_sized(bytes)?),
            11 => Self::Feedback(take_words(bytes)?),
            12 => Self::Background(take_sized(bytes)?),
            _ => return None,
        };
        *frame.counter(stats) += (before - bytes.len()) as u64;
        Some(frame)
    }

    fn counter<'s>(&self, stats: &'s mut TrafficStats) -> &'s mut u64 {
        match self {
            Self::Payload(_) => &mut stats.payload_bytes,
            Self::Reliable(_) | Self::Background(_) => &mut stats.reliable_bytes,
            Self::Unreliable(_) => &mut stats.unreliable_bytes,
            Self::Bulk(_) | Self::BulkAck(_) => &mut stats.bulk_bytes,
            _ => &mut stats.control_bytes,
        }
    }
}

/// Fills one packet's plaintext.
pub(super) struct FrameWriter<'a> {
    pub bytes: &'a mut Vec<u8>,
    pub limit: usize,
    pub stats: &'a mut TrafficStats,
}

impl FrameWriter<'_> {
    /// The most bytes that a frame of variable length can still carry.
    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.bytes.len() + FRAME_HEADER_BYTES)
    }

    /// Appends and counts `frame` if it fits.
    pub fn write(&mut self, frame: Frame<'_>) -> bool {
        let words;
        let (kind, sized, body): (u8, bool, &[u8]) = match &frame {
            Frame::Payload(body) => (0, false, body),
            Frame::Ping => (1, false, &[]),
            Frame::Report(body) | Frame::Feedback(body) => {
                words = body.map(u16::to_le_bytes);
                let kind = if matches!(frame, Frame::Report(_)) { 2 } else { 11 };
                (kind, false, words.as_flattened())
            }
            Frame::Reliable(body) => (3, true, body),
            Frame::Background(body) => (12, true, body),
            Frame::Unreliable(body) => (4, true, body),
            Frame::Challenge(body) => (5, false, body),
            Frame::Response(body) => (6, false, body),
            Frame::Close(body) => (7, true, body),
            Frame::CloseAck => (8, false, &[]),
            Frame::Bulk(body) => (9, true, body),
            Frame::BulkAck(body) => (10, true, body),
        };
        let length = body.len() + if sized { FRAME_HEADER_BYTES } else { 1 };
        if self.bytes.len() + length > self.limit {
            return false;
        }
        self.bytes.push(kind);
        if sized {
            self.bytes.extend((body.len() as u16).to_le_bytes());
        }
        self.bytes.extend_from_slice(body);
        *frame.counter(self.stats) += length as u64;
        true
    }
}

pub(super) fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (&taken, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(taken)
}

fn take_words(bytes: &mut &[u8]) -> Option<[u16; 3]> {
    Some([take(bytes)?, take(bytes)?, take(bytes)?].map(u16::from_le_bytes))
}

fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u16::from_le_bytes(take(bytes)?);
    bytes.split_off(..usize::from(length))
}

/// An authentic packet broke the protocol.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Malformed;
