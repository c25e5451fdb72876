//! Fragwire's coder and four simpler ones. Those four are spared a header and generations.

use crate::recording::{Frame, Recording, Source, State};
use bitvec::prelude::*;
use fragwire::internals::snapshot::{Acks, Candidate, Decoder, Encoder, History, Options};
use fragwire::internals::wire::{BitDirection, BitWriter};
use fragwire::schema::{Audience, Schema};
use fragwire_trace::DEPTH_TICKS;
use std::hint::black_box;
use std::time::{Duration, Instant};

const ZSTD_LEVEL: i32 = 3;
/// What the simpler coders spend to introduce an entity.
const INDEX_BITS: usize = 12;
const KIND_BITS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Coder {
    Fragwire,
    ChangeMask,
    XorZstd,
    XorLz4,
    FullState,
}

/// Something to time.
#[derive(Clone, Copy)]
pub enum Pass {
    /// For Fragwire this is all the work for one client: learning acks, and encoding.
    Encode(Coder),
    /// Putting the states into the history, which a server does once for all clients.
    Record,
    Decode,
}

/// One snapshot's size, and the time of the work on it.
pub type Sample = (usize, Duration);

impl Coder {
    pub const ALL: [Self; 5] =
        [Self::Fragwire, Self::ChangeMask, Self::XorZstd, Self::XorLz4, Self::FullState];

    pub fn name(self) -> &'static str {
        ["fragwire", "change-mask", "xor-zstd", "xor-lz4", "full-state"][self as usize]
    }
}

impl Pass {
    pub const ALL: [Self; 7] = [
        Self::Encode(Coder::Fragwire),
        Self::Encode(Coder::ChangeMask),
        Self::Encode(Coder::XorZstd),
        Self::Encode(Coder::XorLz4),
        Self::Encode(Coder::FullState),
        Self::Record,
        Self::Decode,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Encode(coder) => coder.name(),
            Self::Record => "fragwire-record",
            Self::Decode => "fragwire-decode",
        }
    }

    /// Its place in `ALL`.
    pub fn number(self) -> usize {
        Self::ALL.iter().take_while(|pass| pass.name() != self.name()).count()
    }

    pub fn run(self, recording: &Recording) -> Vec<Sample> {
        let (schema, mut plain, mut bits) = (&*recording.schema, Vec::new(), BitVec::new());
        let mut packed = vec![0; 1 << 20];
        match self {
            Self::Encode(Coder::Fragwire) | Self::Record | Self::Decode => self.fragwire(recording),
            Self::Encode(Coder::FullState) => {
                each(recording, |states, _| full_state(schema, states, &mut plain))
            }
            Self::Encode(Coder::ChangeMask) => {
                each(recording, |states, old| change_mask(schema, states, old, &mut bits))
            }
            Self::Encode(Coder::XorLz4) => each(recording, |states, old| {
                lz4_flex::compress_into(xor(states, old, &mut plain), &mut packed).unwrap()
            }),
            Self::Encode(Coder::XorZstd) => {
                let mut zstd = zstd::bulk::Compressor::new(ZSTD_LEVEL).unwrap();
                each(recording, |states, old| {
                    zstd.compress_to_buffer(xor(states, old, &mut plain), &mut packed[..]).unwrap()
                })
            }
        }
    }

    fn fragwire(self, recording: &Recording) -> Vec<Sample> {
        let Recording { schema, clock_rate_hz, frames, source } = recording;
        let is_trace = matches!(source, Source::Trace { .. });
        let depth = if is_trace { DEPTH_TICKS } else { 2 * u64::from(*clock_rate_hz) };
        let mut history = History::new(schema.clone(), *clock_rate_hz, depth);
        let mut encoder = Encoder::new(&history);
        let mut decoder = Decoder::new(schema.clone(), *clock_rate_hz, depth);
        let (mut candidates, mut bytes) = (Vec::new(), Vec::new());
        let sample = |frame: &Frame| {
            let ((), record) = timed(|| record(&mut history, frame, &mut candidates));
            bytes.clear();
            let (encoded, encode) = timed(|| {
                if let Some(newest) = frame.label.baseline {
                    encoder.acknowledge(&history, Acks::new(newest, if is_trace { 0 } else { !0 }));
                }
                match is_trace {
                    true => encoder.encode_with(
                        &history,
                        &candidates,
                        Options::labelled(frame.label),
                        &mut bytes,
                    ),
                    false => encoder.encode(&history, &candidates, usize::MAX, &mut bytes),
                }
            });
            assert_eq!(encoded.deferred, 0, "every coder must carry the same states");
            let time = match self {
                Self::Record => record,
                Self::Encode(_) => encode,
                Self::Decode => decode(&mut decoder, frame, &bytes, is_trace),
            };
            (bytes.len(), time)
        };
        frames.iter().map(sample).collect()
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (black_box(work()), start.elapsed())
}

/// Runs a coder that needs only the states and those of the baseline.
fn each(recording: &Recording, mut code: impl FnMut(&[State], &[State]) -> usize) -> Vec<Sample> {
    let sample = |frame: &Frame| {
        let old = recording.baseline(frame);
        // A server has just written these states, so no coder should wait for memory.
        black_box(frame.states.iter().flat_map(|(_, _, words)| words).max());
        timed(|| code(&frame.states, old))
    };
    recording.frames.iter().map(sample).collect()
}

fn record(history: &mut History, frame: &Frame, candidates: &mut Vec<Candidate>) {
    history.begin(frame.label.tick);
    for old in candidates.drain(..) {
        if frame.states.binary_search_by_key(&old.id, |(id, ..)| *id).is_err() {
            history.remove(old.id);
        }
    }
    for (id, kind, words) in &frame.states {
        history.set(*id, *kind, words);
        // What the client may not see is already zero.
        candidates.push(Candidate { access: Audience::Owner, ..Candidate::new(*id) });
    }
}

fn decode(decoder: &mut Decoder, frame: &Frame, bytes: &[u8], is_trace: bool) -> Duration {
    let (tick, time) = timed(|| match is_trace {
        true => decoder.decode_labelled(bytes, frame.label),
        false => decoder.decode(bytes),
    });
    assert_eq!(tick, Ok(frame.label.tick));
    let states = frame.states.iter().map(|(id, kind, words)| (*id, *kind, &words[..]));
    assert!(decoder.entities().map(|seen| (seen.id, seen.kind, seen.words)).eq(states));
    time
}

/// Each state, with the words that the baseline has for the same entity.
fn paired<'a>(
    states: &'a [State],
    old: &'a [State],
) -> impl Iterator<Item = (&'a State, Option<&'a [u32]>)> {
    let mut old = old.iter().peekable();
    states.iter().map(move |state| {
        while old.next_if(|old| old.0 < state.0).is_some() {}
        let same = old.next_if(|old| (old.0, old.1) == (state.0, state.1));
        (state, same.map(|(_, _, words)| &words[..]))
    })
}

/// Every field at its own width.
fn full_state(schema: &Schema, states: &[State], bytes: &mut Vec<u8>) -> usize {
    bytes.clear();
    let mut writer = BitWriter::new(bytes);
    for (id, kind, words) in states {
        writer.bits(introduction(id.index(), *kind).into(), (INDEX_BITS + KIND_BITS) as u32);
        for (field, &word) in schema.kinds()[usize::from(*kind)].fields.iter().zip(words) {
            writer.bits(word.into(), field.encoding.bits());
        }
    }
    writer.finish();
    bytes.len()
}

fn introduction(index: u32, kind: u16) -> u16 {
    (index as u16) << KIND_BITS | kind
}

/// The words XORed with the baseline's. An entity that the baseline has starts with two zeros.
fn xor<'a>(states: &[State], old: &[State], bytes: &'a mut Vec<u8>) -> &'a [u8] {
    bytes.clear();
    for ((id, kind, words), old) in paired(states, old) {
        let head = if old.is_some() { 0 } else { introduction(id.index(), *kind) };
        bytes.extend(head.to_le_bytes());
        match old {
            Some(old) => {
                bytes.extend(words.iter().zip(old).flat_map(|(a, b)| (a ^ b).to_le_bytes()))
            }
            None => bytes.extend(words.iter().flat_map(|word| word.to_le_bytes())),
        }
    }
    bytes
}

/// A bit for each entity that stays, one for each that changed, one for each field of those, and
/// the changed fields at their own width.
fn change_mask(schema: &Schema, states: &[State], old: &[State], bits: &mut BitVec<u64>) -> usize {
    let append = |bits: &mut BitVec<u64>, word: u32, width: usize| {
        let at = bits.len();
        bits.resize(at + width, false);
        bits[at..].store_le(word);
    };
    bits.clear();
    bits.extend(paired(old, states).map(|(_, new)| new.is_some()));
    for ((id, kind, words), old) in paired(states, old) {
        let is_changed = old != Some(words);
        bits.push(is_changed);
        if old.is_none() {
            append(bits, introduction(id.index(), *kind).into(), INDEX_BITS + KIND_BITS);
        }
        let fields = &schema.kinds()[usize::from(*kind)].fields;
        for (at, field) in fields.iter().enumerate().take_while(|_| is_changed) {
            let differs = words[at] != old.map_or(0, |old| old[at]);
            bits.push(differs);
            if differs {
                append(bits, words[at], field.encoding.bits() as usize);
            }
        }
    }
    bits.len().div_ceil(8)
}
