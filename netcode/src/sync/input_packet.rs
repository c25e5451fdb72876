//! The payloads of play: a client's inputs and acks, and the server's three bytes before a snapshot.

use super::view_coding::{MAX_VIEW_BITS, code_view};
use super::{InputFormat, View};
use crate::base::{Tick, expand_counter};
use crate::schema::Field;
use crate::session::MIN_PAYLOAD_BYTES;
use crate::snapshot::Acks;
use crate::wire::{BitDirection, BitReader, BitWriter, Truncated};

/// Enough to tell the world that ends from the one that starts; ticks tell all others apart.
pub(super) const EPOCH_BITS: u32 = 3;
pub(super) const TICK_BITS: u32 = 16;
/// The mask of earlier snapshots has two halves.
const ACK_MASK_BITS: u32 = 16;
const AGE_BITS: u32 = 6;
const LEAD_BITS: u32 = 6;
/// The most that a header takes, but for its list of incomplete snapshots.
const HEADER_BITS: usize = 73;
/// The most ticks of input in one packet.
const MAX_ROWS: usize = 64;
const PACKET_BITS: usize = 8 * MIN_PAYLOAD_BYTES;

fn low(value: u64, bits: u32) -> u64 {
    value & ((1 << bits) - 1)
}

fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// Whether a header needs the mask. If not, it leaves out the older half too.
fn has_gaps(acks: Acks) -> bool {
    acks.earlier as u16 != u16::MAX || acks.incomplete[0].datagrams != 0
}

/// What the server tells a client about its inputs, in front of each snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SnapshotHeader {
    pub epoch: u32,
    /// The newest input that has arrived, in ticks after the snapshot's.
    pub input_ack: Option<i64>,
    /// Of the inputs that were new since the last snapshot, how early the latest one was.
    pub slack_ms: Option<i64>,
    /// Whether an entity that a message has named is relevant, and did not fit.
    pub owes_named: bool,
}

impl SnapshotHeader {
    pub const BYTES: usize = 3;
    const ACK_BITS: u32 = 9;
    const SLACK_BITS: u32 = 11;
    const OWES_NAMED_BIT: u32 = EPOCH_BITS + Self::ACK_BITS + Self::SLACK_BITS;

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        // The lowest value of each field stands for `None`.
        let field = |value: Option<i64>, bits: u32| {
            let limit = 1 << (bits - 1);
            low(value.map_or(-limit, |value| value.clamp(1 - limit, limit - 1)) as u64, bits)
        };
        let packed = low(self.epoch.into(), EPOCH_BITS)
            | field(self.input_ack, Self::ACK_BITS) << EPOCH_BITS
            | field(self.slack_ms, Self::SLACK_BITS) << (EPOCH_BITS + Self::ACK_BITS)
            | u64::from(self.owes_named) << Self::OWES_NAMED_BIT;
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
            owes_named: packed >> Self::OWES_NAMED_BIT != 0,
        }
    }

    /// Whether it was not cut to the field's range, as in a long outage of the inputs.
    pub fn is_input_ack_exact(self) -> bool {
        self.input_ack.is_some_and(|ahead| ahead.abs() < (1 << (Self::ACK_BITS - 1)) - 1)
    }

    pub fn is_for(self, epoch: u32) -> bool {
        low((self.epoch ^ epoch).into(), EPOCH_BITS) == 0
    }
}

/// The start of a client's packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct InputHeader {
    pub acks: Option<Acks>,
    /// The tick of the first row. Each further row is for the tick before.
    pub newest: Option<Tick>,
}

impl InputHeader {
    /// Short ticks are taken to be near `now`.
    fn code<B: BitDirection>(self, bits: &mut B, now: Tick) -> Self {
        let code_tick = |bits: &mut B, tick: Tick| {
            Tick(expand_counter(bits.bits(tick.0, TICK_BITS), TICK_BITS, now.0))
        };
        let acks = bits.bit(self.acks.is_some()).then(|| {
            let acks = self.acks.unwrap_or_default();
            let mut found = Acks::new(code_tick(bits, acks.newest), u16::MAX.into());
            let (newer, older) = (acks.earlier as u16, acks.earlier >> ACK_MASK_BITS);
            if !bits.bit(has_gaps(acks)) {
                return found;
            }
            found.earlier = bits.bits(newer.into(), ACK_MASK_BITS) as u32;
            let width = if bits.bit(older != 0) { ACK_MASK_BITS } else { 0 };
            found.earlier |= (bits.bits(older.into(), width) as u32) << ACK_MASK_BITS;
            for (found, given) in found.incomplete.iter_mut().zip(acks.incomplete) {
                if !bits.bit(given.datagrams != 0) {
                    break;
                }
                found.age = bits.bits(given.age.into(), AGE_BITS) as u8;
                found.datagrams = bits.bits(given.datagrams.into(), u8::BITS) as u8;
            }
            found
        });
        let newest = bits.bit(self.newest.is_some()).then(|| {
            let newest = self.newest.unwrap_or(now);
            // An input is usually a round trip ahead of the newest snapshot.
            let lead = self.acks.and_then(|acks| newest.0.checked_sub(acks.newest.0));
            let lead = lead.filter(|lead| lead >> LEAD_BITS == 0);
            match acks.filter(|_| bits.bit(lead.is_some())) {
                Some(acks) => acks.newest + bits.bits(lead.unwrap_or(0), LEAD_BITS),
                None => code_tick(bits, newest),
            }
        });
        Self { acks, newest }
    }
}

/// Writes a client's packet: the newest inputs whole, and older ones as changes from the newer.
pub(crate) struct InputWriter<'a> {
    bits: BitWriter<'a>,
    format: &'a InputFormat,
    rows: usize,
    previous: Option<&'a [u32]>,
    last_view: Option<View>,
}

impl<'a> InputWriter<'a> {
    pub fn new(
        out: &'a mut Vec<u8>,
        format: &'a InputFormat,
        epoch: u32,
        header: InputHeader,
    ) -> Self {
        let mut bits = BitWriter::new(out);
        bits.bits(epoch.into(), EPOCH_BITS);
        header.code(&mut bits, Tick(0));
        Self { bits, format, rows: 0, previous: None, last_view: None }
    }

    /// Whether a packet is sure to hold one row for this many players.
    pub fn has_room_for_a_row(format: &InputFormat, players: usize) -> bool {
        HEADER_BITS + Self::row_bits(format, players, 1, true) <= PACKET_BITS
    }

    /// The acks as a header carries them, and so that they leave room for that row.
    pub fn fitting(acks: Acks, format: &InputFormat, players: usize) -> Option<Acks> {
        let list_bits = acks.incomplete.len() * (1 + AGE_BITS + u8::BITS) as usize;
        let most = HEADER_BITS + list_bits + Self::row_bits(format, players, 1, true);
        let acks = if most <= PACKET_BITS { acks } else { acks.only_whole()? };
        Some(if has_gaps(acks) { acks } else { Acks::new(acks.newest, u16::MAX.into()) })
    }

    /// The most that a row with this many different views takes, with the end of the packet.
    fn row_bits(format: &InputFormat, players: usize, views: usize, is_first: bool) -> usize {
        let flags = if is_first { 1 } else { 3 + 2 * format.width() };
        let input_bits = flags + format.kind_bits() as usize + format.max_bits();
        2 + views * MAX_VIEW_BITS + players * input_bits
    }

    /// Adds a row if it is sure to fit. The first always does, if need be with one view for all.
    pub fn row(&mut self, words: &'a [u32], views: &[View]) -> bool {
        let (width, different) = (self.format.width(), views.chunk_by(View::eq).count());
        let most = Self::row_bits(self.format, views.len(), different, self.rows == 0);
        let fits = self.bits.len_bits() + most <= PACKET_BITS;
        if self.rows == MAX_ROWS || !fits && self.rows > 0 {
            return false;
        }
        self.bits.bit(true);
        self.last_view = self.last_view.map(View::a_tick_earlier);
        for (player, input) in words.chunks(width).enumerate() {
            let view = views[if fits { player } else { 0 }];
            code_view(&mut self.bits, view, self.last_view.replace(view));
            self.input(input, self.previous.map(|words| &words[player * width..][..input.len()]));
        }
        (self.previous, self.rows) = (Some(words), self.rows + 1);
        true
    }

    pub fn finish(mut self) {
        self.bits.bit(false);
        self.bits.finish();
    }

    fn input(&mut self, input: &[u32], newer: Option<&[u32]>) {
        let Self { bits, format, .. } = self;
        if newer.is_some_and(|newer| !bits.bit(newer != input)) {
            return;
        }
        bits.bits(input[0].into(), format.kind_bits());
        let newer = newer.filter(|newer| newer[0] == input[0]);
        let fields = format.fields(input[0]).unwrap_or_default().iter().zip(1..);
        let differs =
            |newer: &[u32]| fields.clone().any(|(it, at)| is_key(it) && input[at] != newer[at]);
        let skips_keys =
            newer.is_some_and(|newer| has_many_keys(fields.clone()) && !bits.bit(differs(newer)));
        for (field, at) in fields.filter(|(field, _)| !(skips_keys && is_key(field))) {
            let expected = format.expected(input[0], at, newer.map(|newer| newer[at]));
            code_word(bits, input[at], expected, field.encoding.bits());
        }
    }
}

/// Such a field changes far less often than an aim does, so one flag speaks for all of them.
fn is_key(field: &Field) -> bool {
    field.encoding.bits() <= 2
}

fn has_many_keys<'a>(fields: impl Iterator<Item = (&'a Field, usize)>) -> bool {
    fields.filter(|(field, _)| is_key(field)).nth(2).is_some()
}

/// One field: as it is in the newer input, as a short change from that, or whole.
pub(super) fn code_word(
    bits: &mut impl BitDirection,
    word: u32,
    newer: Option<u32>,
    width: u32,
) -> u32 {
    if let Some(newer) = newer.filter(|_| width > 1) {
        let (change, short) = (signed(word.wrapping_sub(newer).into(), width), width / 2 + 1);
        if !bits.bit(change != 0) {
            return newer;
        }
        // In a narrow field, the flag for a short change would cost more than it saves.
        if width > 6 && bits.bit(signed(change as u64, short) == change) {
            let change = signed(bits.bits(change as u64, short), short);
            return low(u64::from(newer).wrapping_add_signed(change), width) as u32;
        }
    }
    bits.bits(word.into(), width) as u32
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
        if bits.bits(0, EPOCH_BITS) != low(epoch.into(), EPOCH_BITS) {
            return bits.check().map(|()| None);
        }
        let header = InputHeader::default().code(&mut bits, now);
        bits.check()?;
        Ok(Some((Self { bits, format, view: None, rows: 0 }, header)))
    }

    /// Reads the next row, if there is one, over `words`, which must still hold the one before.
    pub fn row(&mut self, words: &mut [u32], views: &mut Vec<View>) -> Result<bool, Truncated> {
        let Self { bits, format, view, rows } = self;
        if *rows == MAX_ROWS || !bits.bit(false) {
            return bits.check().map(|()| false);
        }
        views.clear();
        *view = view.map(View::a_tick_earlier);
        for input in words.chunks_mut(format.width()) {
            views.push(*view.insert(code_view(bits, View::default(), *view)));
            if *rows == 0 || bits.bit(false) {
                let kind = bits.bits(0, format.kind_bits()) as u32;
                let has_newer = *rows > 0 && kind == input[0];
                if !has_newer {
                    input.fill(0);
                    input[0] = kind;
                }
                let fields = format.fields(kind).ok_or(Truncated)?;
                let skips_keys =
                    has_newer && has_many_keys(fields.iter().zip(1..)) && !bits.bit(false);
                let fields = fields.iter().zip(&mut input[1..]).zip(1..);
                for ((field, word), at) in fields.filter(|((it, _), _)| !(skips_keys && is_key(it)))
                {
                    let newer = format.expected(kind, at, has_newer.then_some(*word));
                    *word = field.sanitise(code_word(bits, 0, newer, field.encoding.bits()));
                }
            }
            bits.check()?;
        }
        *rows += 1;
        Ok(true)
    }
}
