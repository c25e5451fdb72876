//! The payloads of play: a client's inputs and acks, and the server's three bytes before a snapshot.

use super::{InputFormat, View};
use crate::base::{Tick, expand_counter};
use crate::snapshot::Acks;
use crate::wire::{BitReader, BitWriter, Truncated};

/// Enough to tell the world that ends from the one that starts; ticks tell all others apart.
const EPOCH_BITS: u32 = 3;
const TICK_BITS: u32 = 16;
const ACK_MASK_BITS: u32 = 16;
/// The most ticks of input in one packet.
const MAX_ROWS: usize = 64;

fn low(value: u64, bits: u32) -> u64 {
    value & ((1 << bits) - 1)
}

fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// What the server tells a client about its inputs, in front of each snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SnapshotHeader {
    pub epoch: u32,
    /// The newest input that has arrived, in ticks after the snapshot's.
    pub input_ack: Option<i64>,
    /// Of the inputs that were new since the last snapshot, how early the latest one was.
    pub slack_ms: Option<i64>,
}

impl SnapshotHeader {
    pub const BYTES: usize = 3;
    const ACK_BITS: u32 = 10;
    const SLACK_BITS: u32 = 11;

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        // The lowest value of each field stands for `None`.
        let field = |value: Option<i64>, bits: u32| {
            let limit = 1 << (bits - 1);
            low(value.map_or(-limit, |value| value.clamp(1 - limit, limit - 1)) as u64, bits)
        };
        let packed = low(self.epoch.into(), EPOCH_BITS)
            | field(self.input_ack, Self::ACK_BITS) << EPOCH_BITS
            | field(self.slack_ms, Self::SLACK_BITS) << (EPOCH_BITS + Self::ACK_BITS);
        let [a, b, c, ..] = packed.to_le_bytes();
        [a, b, c]
    }

    pub fn from_bytes([a, b, c]: [u8; Self::BYTES]) -> Self {
        let packed = u64::from(u32::from_le_bytes([a, b, c, 0]));
        let field = |value, bits: u32| Some(signed(value, bits)).filter(|v| *v != -1 << (bits - 1));
        Self {
            epoch: low(packed, EPOCH_BITS) as u32,
            input_ack: field(packed >> EPOCH_BITS, Self::ACK_BITS),
            slack_ms: field(packed >> (EPOCH_BITS + Self::ACK_BITS), Self::SLACK_BITS),
        }
    }

    pub fn is_for(self, epoch: u32) -> bool {
        low((self.epoch ^ epoch).into(), EPOCH_BITS) == 0
    }
}

/// The start of a client's packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InputHeader {
    pub acks: Option<Acks>,
    /// How many snapshots have arrived, late ones too. It goes only with acks.
    pub arrivals: Option<u16>,
    /// The tick of the first row. Each further row is for the tick before.
    pub newest: Option<Tick>,
}

/// Writes a client's packet: the newest inputs whole, and older ones as changes from the newer.
pub(crate) struct InputWriter<'a> {
    bits: BitWriter<'a>,
    format: &'a InputFormat,
    previous: Option<(&'a [u32], View)>,
}

impl<'a> InputWriter<'a> {
    pub fn new(
        out: &'a mut Vec<u8>,
        format: &'a InputFormat,
        epoch: u32,
        header: InputHeader,
    ) -> Self {
        let mut bits = BitWriter::new(out);
        bits.bits(low(epoch.into(), EPOCH_BITS), EPOCH_BITS);
        bits.bit(header.acks.is_some());
        if let Some(acks) = header.acks {
            bits.bits(low(acks.newest.0, TICK_BITS), TICK_BITS);
            let missing = low((!acks.earlier).into(), ACK_MASK_BITS);
            bits.bit(missing != 0);
            bits.bits(missing, if missing == 0 { 0 } else { ACK_MASK_BITS });
            bits.bit(header.arrivals.is_some());
            header.arrivals.into_iter().for_each(|count| bits.bits(count.into(), 16));
        }
        bits.bit(header.newest.is_some());
        if let Some(newest) = header.newest {
            bits.bits(low(newest.0, TICK_BITS), TICK_BITS);
        }
        Self { bits, format, previous: None }
    }

    /// How many rows for this many players are sure to fit in a packet of `bytes`.
    pub fn max_rows(format: &InputFormat, players: usize, bytes: usize) -> usize {
        const HEADER_BYTES: usize = 10;
        const VIEW_BYTES: usize = 14;
        let input_bits = 1 + format.kind_bits() as usize + format.max_bits() + 2 * format.width();
        let row_bytes = VIEW_BYTES + (players * input_bits).div_ceil(8);
        (bytes.saturating_sub(HEADER_BYTES) / row_bytes).min(MAX_ROWS)
    }

    pub fn row(&mut self, words: &'a [u32], view: View) {
        let Self { bits, format, previous } = self;
        bits.bit(true);
        match previous {
            Some((_, newer)) => bits.signed(i64::from(view.age) - i64::from(newer.age)),
            None => bits.bits(view.age.into(), 16),
        }
        let usual = View::between_neighbours(view.age);
        bits.bit(view != usual);
        if view != usual {
            bits.signed(i64::from(view.from) - i64::from(usual.from));
            bits.signed(i64::from(view.to) - i64::from(usual.to));
        }
        for (player, input) in words.chunks(format.width()).enumerate() {
            let newer = previous.map(|(words, _)| &words[player * format.width()..][..input.len()]);
            write_input(bits, format, input, newer);
        }
        *previous = Some((words, view));
    }

    pub fn finish(mut self) {
        self.bits.bit(false);
        self.bits.finish();
    }
}

/// The width of a change that is worth sending in place of a field of this width.
fn change_bits(width: u32) -> Option<u32> {
    (width > 6).then_some(width / 2 + 1)
}

fn write_input(
    bits: &mut BitWriter<'_>,
    format: &InputFormat,
    input: &[u32],
    newer: Option<&[u32]>,
) {
    if let Some(newer) = newer {
        bits.bit(newer != input);
        if newer == input {
            return;
        }
    }
    bits.bits(input[0].into(), format.kind_bits());
    let newer = newer.filter(|newer| newer[0] == input[0]);
    for (index, field) in format.fields(input[0]).unwrap_or_default().iter().enumerate() {
        let (word, width) = (input[1 + index], field.encoding.bits());
        if let Some(newer) = newer.filter(|_| width > 1) {
            let change = signed(word.wrapping_sub(newer[1 + index]).into(), width);
            bits.bit(change != 0);
            if change == 0 {
                continue;
            }
            if let Some(short) = change_bits(width) {
                let fits = signed(change as u64, short) == change;
                bits.bit(fits);
                if fits {
                    bits.bits(low(change as u64, short), short);
                    continue;
                }
            }
        }
        bits.bits(word.into(), width);
    }
}

/// Reads what [`InputWriter`] wrote.
pub(crate) struct InputReader<'a> {
    bits: BitReader<'a>,
    format: &'a InputFormat,
    view: Option<View>,
    rows: usize,
}

impl<'a> InputReader<'a> {
    /// `None` for a packet of another epoch. Short ticks are taken to be near `now`.
    pub fn new(
        packet: &'a [u8],
        format: &'a InputFormat,
        epoch: u32,
        now: Tick,
    ) -> Result<Option<(Self, InputHeader)>, Truncated> {
        let mut bits = BitReader::new(packet);
        if bits.bits(EPOCH_BITS)? != low(epoch.into(), EPOCH_BITS) {
            return Ok(None);
        }
        let expand = |short| Tick(expand_counter(short, TICK_BITS, now.0));
        let mut header = InputHeader { acks: None, arrivals: None, newest: None };
        if bits.bit()? {
            let newest = expand(bits.bits(TICK_BITS)?);
            let missing = if bits.bit()? { bits.bits(ACK_MASK_BITS)? } else { 0 };
            header.acks = Some(Acks { newest, earlier: low(!missing, ACK_MASK_BITS) as u32 });
            if bits.bit()? {
                header.arrivals = Some(bits.bits(16)? as u16);
            }
        }
        if bits.bit()? {
            header.newest = Some(expand(bits.bits(TICK_BITS)?));
        }
        Ok(Some((Self { bits, format, view: None, rows: 0 }, header)))
    }

    /// Reads the next row over `words`, which must still hold the one before.
    pub fn row(&mut self, words: &mut [u32]) -> Result<Option<View>, Truncated> {
        let Self { bits, format, view: newer, rows } = self;
        if *rows == MAX_ROWS || !bits.bit()? {
            return Ok(None);
        }
        *rows += 1;
        let moved = |from: u16, by: i64| from.wrapping_add(by as u16);
        let age = match newer {
            Some(newer) => moved(newer.age, bits.signed()?),
            None => bits.bits(16)? as u16,
        };
        let mut view = View::between_neighbours(age);
        if bits.bit()? {
            view.from = moved(view.from, bits.signed()?);
            view.to = moved(view.to, bits.signed()?);
        }
        for input in words.chunks_mut(format.width()) {
            read_input(bits, format, input, newer.is_some())?;
        }
        *newer = Some(view);
        Ok(Some(view))
    }
}

fn read_input(
    bits: &mut BitReader<'_>,
    format: &InputFormat,
    input: &mut [u32],
    has_newer: bool,
) -> Result<(), Truncated> {
    if has_newer && !bits.bit()? {
        return Ok(());
    }
    let kind = bits.bits(format.kind_bits())? as u32;
    let has_newer = has_newer && kind == input[0];
    if !has_newer {
        input.fill(0);
        input[0] = kind;
    }
    for (field, word) in format.fields(kind).ok_or(Truncated)?.iter().zip(&mut input[1..]) {
        let width = field.encoding.bits();
        let is_change = has_newer && width > 1;
        if is_change && !bits.bit()? {
            continue;
        }
        let read = match change_bits(width) {
            Some(short) if is_change && bits.bit()? => {
                low(u64::from(*word).wrapping_add_signed(signed(bits.bits(short)?, short)), width)
            }
            _ => bits.bits(width)?,
        };
        *word = field.sanitise(read as u32);
    }
    Ok(())
}
