//! The adaptive statistics, and the channel that codes with them.
//!
//! A model stands still while a snapshot is coded, as the other side may never see that snapshot.
//! What was coded is noted as a *lesson*, which both sides replay if the snapshot is learned.

use super::costs::{Account, Charge};
use super::hashing::mix;
use crate::base::{Tick, prefetch};
use crate::wire::{BitModel, Direction, SymbolModel};

/// The index of one estimate in a model. Bits and symbols each have a table of their own.
pub(super) type Context = u32;

/// Each table starts with the contexts that all kinds share. Then come those that are found by a
/// hash, and then those of each kind and field.
pub(super) const SHARED_CONTEXTS: u32 = 256;
pub(super) const CONTEXTS_PER_KIND: u32 = 384;
/// What [`Channel::number`] takes.
pub(super) const NUMBER_CONTEXTS: u32 = 33;
pub(super) const SYMBOL_BITS: u32 = SymbolModel::SYMBOLS.ilog2();
/// Marks an entry of a lesson whose context leans on that of the next entry.
pub(super) const IS_BACKED: u32 = 1 << 31;

/// How much of its lesson a datagram teaches: the most bits, and as many symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum LessonSize {
    #[default]
    Full = 256,
    Brief = 16,
    Nothing = 0,
}

/// What a snapshot coded. Each entry is a context and, in its lowest bits, what happened there.
#[derive(Debug, Default)]
pub(super) struct Lesson {
    pub bits: Vec<u32>,
    pub symbols: Vec<u32>,
}

impl Lesson {
    #[inline]
    pub fn len(&self) -> [usize; 2] {
        [self.bits.len(), self.symbols.len()]
    }

    #[inline]
    pub fn truncate(&mut self, [bits, symbols]: [usize; 2]) {
        self.bits.truncate(bits);
        self.symbols.truncate(symbols);
    }

    pub fn clear(&mut self) {
        self.truncate([0, 0]);
    }

    pub fn entries(&self) -> [std::slice::Iter<'_, u32>; 2] {
        [self.bits.iter(), self.symbols.iter()]
    }

    /// Appends what `other` noted between two of its lengths.
    pub fn extend(&mut self, other: &Self, from: [usize; 2], to: [usize; 2]) {
        self.bits.extend_from_slice(&other.bits[from[0]..to[0]]);
        self.symbols.extend_from_slice(&other.symbols[from[1]..to[1]]);
    }

    /// The bits and the symbols that are learned. A large snapshot has more of them than the model
    /// needs, so its parts take turns.
    pub fn taught(&self, tick: Tick, size: LessonSize) -> [&[u32]; 2] {
        [&self.bits, &self.symbols].map(|all| {
            if size == LessonSize::Nothing || all.len() <= size as usize {
                return &all[..all.len().min(size as usize)];
            }
            let parts = all.len().div_ceil(size as usize);
            let turn = turn_at(tick, parts);
            &all[all.len() * turn / parts..all.len() * (turn + 1) / parts]
        })
    }
}

/// Whose turn of `count` it is. Not the tick itself, as a client may be sent only every second or third.
#[inline]
pub(super) fn turn_at(tick: Tick, count: usize) -> usize {
    (((mix(tick.0) >> 32) * count as u64) >> 32) as usize
}

/// The lengths of a model's tables.
#[derive(Clone, Copy, Debug)]
pub(super) struct ModelSize {
    pub bits: u32,
    pub symbols: u32,
}

#[derive(Debug, PartialEq)]
pub(super) struct Model {
    pub bits: Vec<BitModel>,
    pub symbols: Vec<SymbolModel>,
    hashed: u32,
}

impl Clone for Model {
    fn clone(&self) -> Self {
        Self { bits: self.bits.clone(), symbols: self.symbols.clone(), hashed: self.hashed }
    }

    /// Unlike the derived one, this allocates nothing.
    fn clone_from(&mut self, source: &Self) {
        self.bits.clone_from(&source.bits);
        self.symbols.clone_from(&source.symbols);
        self.hashed = source.hashed;
    }
}

impl Model {
    pub fn new(size: ModelSize, hashed: u32) -> Self {
        let bits = vec![BitModel::EVEN; size.bits as usize];
        Self { bits, symbols: vec![SymbolModel::EVEN; size.symbols as usize], hashed }
    }

    pub fn forget(&mut self) {
        self.bits.fill(BitModel::EVEN);
        self.symbols.fill(SymbolModel::EVEN);
    }

    pub fn learn<'a>(&mut self, [bits, symbols]: [impl Iterator<Item = &'a u32>; 2]) {
        let context = |noted: u32, outcome_bits| ((noted & !IS_BACKED) >> outcome_bits) as usize;
        let (bit_models, symbol_models) = (&mut self.bits[..], &mut self.symbols[..]);
        bits.for_each(|&noted| bit_models[context(noted, 1)].learn(noted & 1 == 1));
        symbols.for_each(|&noted| symbol_models[context(noted, SYMBOL_BITS)].learn(noted));
    }
}

/// Some of the contexts that a lesson has, one for each line of the cache. The next is likely to be alike.
#[derive(Debug, Default)]
pub(super) struct Footprint {
    bits: [u16; 32],
    symbols: [u16; 32],
}

impl Footprint {
    pub fn of(lesson: &Lesson) -> Self {
        let lines = |noted: &[u32], outcome_bits: u32, per_line: u64| {
            let mut places = [0; 32];
            for context in noted.iter().rev().take(96).map(|noted| (noted >> outcome_bits) as u16) {
                places[(mix(u64::from(context) / per_line) >> 59) as usize] = context;
            }
            places
        };
        Self { bits: lines(&lesson.bits, 1, 16), symbols: lines(&lesson.symbols, SYMBOL_BITS, 2) }
    }

    #[inline]
    pub fn prefetch(&self, model: &Model) {
        self.bits.iter().for_each(|&context| prefetch::item(&model.bits, context.into()));
        self.symbols.iter().for_each(|&context| prefetch::item(&model.symbols, context.into()));
    }
}

/// A stream in one direction, with the model that prices it.
pub(super) struct Channel<'a, D> {
    pub stream: D,
    bits: &'a [BitModel],
    symbols: &'a [SymbolModel],
    hashed: u32,
    pub lesson: &'a mut Lesson,
    /// Present while a profile is being taken.
    pub charges: Option<&'a mut Vec<Charge>>,
}

impl<'a, D: Direction> Channel<'a, D> {
    #[inline]
    pub fn new(stream: D, model: &'a Model, lesson: &'a mut Lesson) -> Self {
        let Model { bits, symbols, hashed } = model;
        Self { stream, bits, symbols, hashed: *hashed, lesson, charges: None }
    }

    /// Goes on with another model of the same layout.
    #[inline]
    pub fn switch_to(&mut self, model: &'a Model) {
        (self.bits, self.symbols) = (&model.bits, &model.symbols);
    }

    /// A context for a detail that has too many values to give each a place. Some will share one.
    #[inline(always)]
    pub fn hashed(&self, purpose: u32, detail: u32) -> Context {
        let hash = mix(u64::from(purpose) << 32 | u64::from(detail)) >> 32;
        SHARED_CONTEXTS + ((hash * u64::from(self.hashed)) >> 32) as u32
    }

    /// Codes a bit.
    #[inline(always)]
    pub fn decide(&mut self, context: Context, bit: bool) -> bool {
        let bit = self.stream.bit(self.bits[context as usize].of_one(), bit);
        self.lesson.bits.push(context << 1 | u32::from(bit));
        bit
    }

    /// Codes a bit at a cost of at most seven bits, however wrong the model is.
    pub fn decide_bounded(&mut self, context: Context, bit: bool) -> bool {
        let chance = self.bits[context as usize].of_one().clamp(1 << 9, u16::MAX - (1 << 9));
        let bit = self.stream.bit(chance, bit);
        self.lesson.bits.push(context << 1 | u32::from(bit));
        bit
    }

    /// Codes a bit by a detailed context, which leans on a broad one until it has seen enough.
    #[inline(always)]
    pub fn decide_blended(&mut self, detailed: Context, broad: Context, bit: bool) -> bool {
        let chance = self.bits[detailed as usize].backed_by(self.bits[broad as usize]);
        let bit = self.stream.bit(chance, bit);
        let noted = [IS_BACKED | detailed << 1, broad << 1];
        self.lesson.bits.extend(noted.map(|context| context | u32::from(bit)));
        bit
    }

    /// Codes one of 16 symbols.
    #[inline(always)]
    pub fn choose(&mut self, context: Context, symbol: u32) -> u32 {
        let symbol = self.stream.symbol(&self.symbols[context as usize], symbol);
        self.lesson.symbols.push(context << SYMBOL_BITS | symbol);
        symbol
    }

    /// Codes a symbol as [`decide_blended`](Self::decide_blended) does a bit.
    #[inline(always)]
    pub fn choose_blended(&mut self, detailed: Context, broad: Context, symbol: u32) -> u32 {
        let odds = self.symbols[detailed as usize].backed_by(&self.symbols[broad as usize]);
        let symbol = self.stream.symbol(&odds, symbol);
        let noted = [IS_BACKED | detailed << SYMBOL_BITS, broad << SYMBOL_BITS];
        self.lesson.symbols.extend(noted.map(|context| context | symbol));
        symbol
    }

    /// Codes a value of up to 12 bits by what has followed `last` before, and by what is common.
    #[inline]
    pub fn name(&mut self, purpose: u32, last: u32, value: u32, bits: u32) -> u32 {
        let (digits, mut node) = (bits.div_ceil(SYMBOL_BITS), 1);
        for digit in (0..digits).rev() {
            let (detailed, broad) =
                (self.hashed(purpose, (last + 1) << 16 | node), self.hashed(purpose, node));
            let given = (value >> (digit * SYMBOL_BITS)) % SymbolModel::SYMBOLS;
            node = node << SYMBOL_BITS | self.choose_blended(detailed, broad, given);
        }
        node - (1 << (digits * SYMBOL_BITS))
    }

    /// Codes the lowest `bits` bits of `value`, each in the context of those above it.
    #[inline]
    pub fn tree(&mut self, contexts: Context, value: u32, bits: u32) -> u32 {
        let mut node = 1;
        for bit in (0..bits).rev() {
            node = node << 1 | u32::from(self.decide(contexts + node, value >> bit & 1 == 1));
        }
        node - (1 << bits)
    }

    /// Codes a number that is usually small: its width adaptively, and the rest raw.
    pub fn number(&mut self, contexts: Context, value: u32) -> u32 {
        let mut width = 0;
        while width < 32 && self.decide(contexts + width, value >> width != 0) {
            width += 1;
        }
        match width.checked_sub(1) {
            Some(low) => 1 << low | self.stream.raw(value.into(), low) as u32,
            None => 0,
        }
    }

    /// Codes a number below 2^30, with its width as a symbol in one of two contexts.
    #[inline]
    pub fn wide_number(&mut self, contexts: Context, value: u32) -> u32 {
        const LAST: u32 = SymbolModel::SYMBOLS - 1;
        let given = u32::BITS - value.leading_zeros();
        let mut width = self.choose(contexts, given.min(LAST));
        if width == LAST {
            width += self.choose(contexts + 1, given.saturating_sub(LAST));
        }
        let low = width.saturating_sub(1);
        u32::from(width > 0) << low | self.stream.raw(value.into(), low) as u32
    }

    /// Books the bits since the last call to `account`, if a profile is being taken.
    #[inline(always)]
    pub fn charge(&mut self, account: Account) {
        if let Some(charges) = &mut self.charges {
            charges.push((account, self.stream.take_bits()));
        }
    }
}
