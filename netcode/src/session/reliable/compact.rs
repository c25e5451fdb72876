//! The channel without laminar: the same frames from a few bytes of state, and no clock.

use super::frames::{DATA_HEADER_BYTES, Header, WINDOW};
use std::collections::VecDeque;

#[derive(Default)]
pub(super) struct Compact {
    next_sequence: u16,
    next_place: u16,
    /// One past the newest sequence number that has come.
    received_until: u16,
    /// A bit for that newest one, and above it for those before.
    received: u64,
    /// Data by how far it is ahead of the next that is due. The stream holds that within its window.
    early: VecDeque<Option<Box<[u8]>>>,
}

impl Compact {
    pub fn frame(&mut self, data: &[u8]) -> Vec<u8> {
        let header = Header {
            sequence: self.next_sequence,
            newest_acknowledged: self.received_until.wrapping_sub(1),
            earlier_acknowledged: (self.received >> 1) as u32,
            place: (!data.is_empty()).then_some(self.next_place),
        };
        self.next_sequence = self.next_sequence.wrapping_add(1);
        self.next_place = self.next_place.wrapping_add(header.place.is_some().into());
        header.write(data)
    }

    /// `ahead` is how far the frame's data is past the next that is due, unless it has none or is old.
    pub fn receive(
        &mut self,
        sequence: u16,
        frame: &[u8],
        ahead: Option<usize>,
        mut take: impl FnMut(&[u8]),
    ) {
        let until = sequence.wrapping_add(1);
        match until.wrapping_sub(self.received_until) as i16 {
            newer @ 1.. => {
                self.received = self.received.unbounded_shl(newer as u32) | 1;
                self.received_until = until;
            }
            older => {
                self.received |=
                    u64::from(older.unsigned_abs() <= WINDOW) << older.unsigned_abs().min(WINDOW)
            }
        }
        let Some(ahead) = ahead else { return };
        let data = &frame[DATA_HEADER_BYTES..];
        if ahead > 0 {
            self.early.resize(self.early.len().max(ahead + 1), None);
            return self.early[ahead] = Some(data.into());
        }
        take(data);
        self.early.pop_front();
        while let Some(Some(data)) = self.early.pop_front_if(|data| data.is_some()) {
            take(&data);
        }
    }
}
