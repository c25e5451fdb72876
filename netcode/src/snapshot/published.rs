//! A published model: the chunks that carry it, and a client's copy.
//!
//! Chunks are numbered, and each sets the estimates of a few contexts. *Version* `n` is what the
//! chunks below `n` make, from the last that restarts the model.

use super::layout::Layout;
use super::model::Model;
use super::preamble::Malformed;
use crate::wire::{BitDirection, BitModel, BitReader, Direction, SymbolModel};
use std::collections::BTreeMap;

pub(super) const MAX_CHUNK_BYTES: usize = 96;
/// The most chunks that one version is made of.
pub(super) const MAX_CHUNKS: usize = 1024;
/// The highest root of a weight.
pub(super) const MAX_ROOT: u32 = 255;
pub(super) const SYMBOLS: usize = SymbolModel::SYMBOLS as usize;

#[derive(Clone, Copy, Debug)]
pub(super) struct Chunk {
    pub number: u32,
    pub len: u8,
    /// Whether it restarts the model, and then entries, each after a set bit.
    pub bytes: [u8; MAX_CHUNK_BYTES],
}

impl Default for Chunk {
    fn default() -> Self {
        Self { number: 0, len: 0, bytes: [0; MAX_CHUNK_BYTES] }
    }
}

impl Chunk {
    pub fn code(mut self, stream: &mut impl Direction) -> Self {
        let high = stream.unsigned((self.number >> 4).into());
        self.number = (high << 4 | stream.raw(self.number.into(), 4)) as u32;
        self.len = stream.uniform(self.len.into(), MAX_CHUNK_BYTES as u32 + 1) as u8;
        for byte in &mut self.bytes[..self.len.into()] {
            *byte = stream.raw((*byte).into(), 8) as u8;
        }
        self
    }

    fn restarts(&self) -> bool {
        self.bytes[0] & 1 == 1
    }

    pub fn apply(&self, model: &mut Model) -> Result<(), Malformed> {
        let mut bits = BitReader::new(&self.bytes[..self.len.into()]);
        if bits.bit(false) {
            model.forget();
        }
        let mut lowest = 0;
        while bits.bit(false) {
            Entry::default().code(&mut bits, &mut lowest, model).apply(model).ok_or(Malformed)?;
        }
        bits.check().map_err(|_| Malformed)
    }
}

/// The estimate of one context.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    /// The contexts for bits are counted first, and then those for symbols.
    pub context: usize,
    /// The square roots of the outcomes' weights. In those, a step costs about as many bits of coding
    /// whatever the outcome's probability.
    pub roots: [u32; SYMBOLS],
}

impl Entry {
    /// Contexts ascend, from `lowest`.
    pub fn code(mut self, bits: &mut impl BitDirection, lowest: &mut usize, model: &Model) -> Self {
        let gap = code_near(bits, self.context.wrapping_sub(*lowest) as u32, 4);
        self.context = lowest.saturating_add(gap as usize);
        *lowest = self.context.saturating_add(1);
        let (outcomes, mut last) = (if self.context < model.bits.len() { 2 } else { SYMBOLS }, 2);
        for root in &mut self.roots[..outcomes] {
            *root = code_near(bits, *root, last).min(MAX_ROOT);
            last = *root;
        }
        self
    }

    fn weights(&self) -> [u32; SYMBOLS] {
        self.roots.map(|root| 8 * root * root + 1)
    }

    pub fn bit_model(&self) -> BitModel {
        let [clear, set, ..] = self.weights();
        BitModel::from_weights([clear, set])
    }

    pub fn symbol_model(&self) -> SymbolModel {
        SymbolModel::from_weights(self.weights())
    }

    /// `None` if the model has no such context.
    pub fn apply(&self, model: &mut Model) -> Option<()> {
        match self.context.checked_sub(model.bits.len()) {
            None => model.bits[self.context] = self.bit_model(),
            Some(context) => *model.symbols.get_mut(context)? = self.symbol_model(),
        }
        Some(())
    }
}

/// Codes a number that is likely to be of about the size of `like`.
fn code_near(bits: &mut impl BitDirection, value: u32, like: u32) -> u32 {
    let low_bits = like.max(1).ilog2();
    let high = bits.unsigned((value >> low_bits).into());
    (high << low_bits | bits.bits(value.into(), low_bits)) as u32
}

/// What a client has of its server's published model.
#[derive(Debug, Default)]
pub(super) struct Published {
    version: u32,
    /// That version and, while a datagram that names it is being read, a later one.
    models: Vec<Model>,
    /// The chunks beyond that version.
    chunks: BTreeMap<u32, Chunk>,
}

impl Published {
    /// Makes a version ready. Nothing is lost until [`accept`](Self::accept).
    pub fn prepare(&mut self, version: u32, layout: &Layout) -> Result<Option<&Model>, Malformed> {
        if version == 0 || version == self.version {
            return Ok(self.models.first().filter(|_| version > 0));
        }
        self.models.resize_with(2, || Model::new(layout.model_size, layout.hashed));
        let [present, next] = &mut self.models[..] else { return Err(Malformed) };
        let mut start = version;
        while start != self.version {
            start = start.checked_sub(1).ok_or(Malformed)?;
            if self.chunks.get(&start).ok_or(Malformed)?.restarts() {
                break;
            }
        }
        next.clone_from(present);
        self.chunks.range(start..version).try_for_each(|(_, chunk)| chunk.apply(next))?;
        Ok(Some(next))
    }

    /// Takes in what a sound datagram named and carried.
    pub fn accept(&mut self, version: u32, chunk: Option<Chunk>) {
        if version > self.version {
            self.version = version;
            self.models.swap(0, 1);
            self.chunks.retain(|&number, _| number >= version);
        }
        if let Some(chunk) = chunk.filter(|chunk| chunk.number >= self.version) {
            self.chunks.insert(chunk.number, chunk);
        }
        // A server has at most two versions in use.
        if self.chunks.len() > 2 * MAX_CHUNKS {
            self.chunks.pop_first();
        }
    }
}
