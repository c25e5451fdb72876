//! The two kinds of laminar 0.5.0's packets that the stream is made of.
//!
//! Each has a version (2), a type, a delivery, an ordering, a sequence number (2), the newest
//! acknowledged number (2) and the 32 before it as bits. One with data goes on with its place in the
//! stream (2) and the stream's number. Numbers are big-endian.

use crate::session::frame::Malformed;
use std::ops::Range;

/// Above this laminar cuts fragments, which it may join in the wrong order.
pub(super) const MAX_FRAME_DATA: usize = 1024;
/// Acknowledgements reach back this far.
pub(super) const WINDOW: u16 = 32;
pub(super) const ACK_FIELDS: Range<usize> = 5..13;
pub(super) const EMPTY_FRAME_BYTES: usize = 13;
pub(super) const DATA_HEADER_BYTES: usize = 16;
const EMPTY_START: [u8; 5] = [0x54, 0x09, 0, 1, 0];
const DATA_START: [u8; 5] = [0x54, 0x09, 0, 1, 2];

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub sequence: u16,
    pub newest_acknowledged: u16,
    pub earlier_acknowledged: u32,
    /// Of the frame's data, if it has any.
    pub place: Option<u16>,
}

impl Header {
    pub fn read(frame: &[u8]) -> Result<Self, Malformed> {
        let number = |at: usize| u16::from_be_bytes([frame[at], frame[at + 1]]);
        let data_lengths = DATA_HEADER_BYTES + 1..=DATA_HEADER_BYTES + MAX_FRAME_DATA;
        let place = match frame.first_chunk() {
            Some(&EMPTY_START) if frame.len() == EMPTY_FRAME_BYTES => None,
            Some(&DATA_START) if data_lengths.contains(&frame.len()) && frame[15] == 0 => {
                Some(number(13))
            }
            _ => return Err(Malformed),
        };
        let earlier_acknowledged = u32::from(number(9)) << 16 | u32::from(number(11));
        Ok(Self {
            sequence: number(5),
            newest_acknowledged: number(7),
            earlier_acknowledged,
            place,
        })
    }

    pub fn write(self, data: &[u8]) -> Vec<u8> {
        let mut frame = Vec::with_capacity(DATA_HEADER_BYTES + data.len());
        frame.extend(if self.place.is_some() { DATA_START } else { EMPTY_START });
        frame
            .extend([self.sequence, self.newest_acknowledged].map(u16::to_be_bytes).as_flattened());
        frame.extend(self.earlier_acknowledged.to_be_bytes());
        if let Some(place) = self.place {
            frame.extend(place.to_be_bytes().iter().chain(&[0]).chain(data));
        }
        frame
    }
}
