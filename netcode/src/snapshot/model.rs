//! The adaptive statistics, and the channel that codes with them.
//!
//! A model stands still while a snapshot is coded, as the other side may never see that snapshot.
//! What was coded is noted as a *lesson*, which both sides replay if the snapshot is learned.

use super::costs::{Account, Meter};
use crate::base::Tick;
use crate::wire::{BitModel, Direction, SymbolModel};

/// The index of one estimate in a model. Bits and symbols each have a table of their own.
pub(super) type Context = u32;

/// Each table starts with the contexts that all kinds share. Then come those that are found by a
/// hash, and then those of each kind and field.
pub(super) const SHARED_CONTEXTS: u32 = 320;
pub(super) const CONTEXTS_PER_KIND: u32 = 384;
/// What [`Channel::number`] takes.
pub(super) const NUMBER_CONTEXTS: u32 = 33;
/// A lesson is cut to this many bits, and as many symbols.
const FULL_LESSON: usize = 256;
/// The length of a lesson that the server has no room for.
const BRIEF_LESSON: usize = 8;
const SYMBOL_BITS: u32 = SymbolModel::SYMBOLS.ilog2();

#[inline]
fn mix(value: u64) -> u64 {
    value.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// What a snapshot coded. Each entry is a context and, in its lowest bits, what happened there.
#[derive(Debug, Default)]
pub(super) struct Lesson {
    pub bits: Vec<u32>,
    pub symbols: Vec<u32>,
}

impl Lesson {
    pub fn len(&self) -> [usize; 2] {
        [self.bits.len(), self.symbols.len()]
    }

    pub fn truncate(&mut self, [bits, symbols]: [usize; 2]) {
        self.bits.truncate(bits);
        self.symbols.truncate(symbols);
    }

    /// The bits and the symbols that are learned. A large snapshot has more of them than the model
    /// needs, so its parts take turns.
    pub fn taught(&self, tick: Tick, is_brief: bool) -> [&[u32]; 2] {
        let most = if is_brief { BRIEF_LESSON } else { FULL_LESSON };
        // Not the tick itself, as a client may be sent only every second or third.
        let turn = (mix(tick.0) >> 48) as usize;
        [&self.bits, &self.symbols].map(|all| {
            let parts = all.len().div_ceil(most).max(1);
            &all[all.len() * (turn % parts) / parts..all.len() * (turn % parts + 1) / parts]
        })
    }
}

/// The lengths of a model's tables.
#[derive(Clone, Copy, Debug)]
pub(super) struct ModelSize {
    pub bits: u32,
    pub symbols: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Model {
    chances: Vec<BitModel>,
    odds: Vec<SymbolModel>,
    hashed: u32,
}

impl Model {
    pub fn new(size: ModelSize, hashed: u32) -> Self {
        let chances = vec![BitModel::EVEN; size.bits as usize];
        Self { chances, odds: vec![SymbolModel::EVEN; size.symbols as usize], hashed }
    }

    pub fn learn<'a>(&mut self, [bits, symbols]: [impl Iterator<Item = &'a u32>; 2]) {
        let (chances, odds) = (&mut self.chances[..], &mut self.odds[..]);
        bits.for_each(|&noted| chances[noted as usize >> 1].learn(noted & 1 == 1));
        symbols.for_each(|&noted| odds[(noted >> SYMBOL_BITS) as usize].learn(noted));
    }
}

/// A stream in one direction, with the model that prices it.
pub(super) struct Channel<'a, D> {
    pub stream: D,
    chances: &'a [BitModel],
    odds: &'a [SymbolModel],
    hashed: u32,
    pub lesson: &'a mut Lesson,
    pub meter: Option<&'a mut Meter>,
}

impl<'a, D: Direction> Channel<'a, D> {
    pub fn new(stream: D, model: &'a Model, lesson: &'a mut Lesson) -> Self {
        lesson.truncate([0, 0]);
        Self {
            stream,
            chances: &model.chances,
            odds: &model.odds,
            hashed: model.hashed,
            lesson,
            meter: None,
        }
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
        let bit = self.stream.bit(self.chances[context as usize].of_one(), bit);
        self.lesson.bits.push(context << 1 | u32::from(bit));
        bit
    }

    /// Codes a bit at a cost of at most seven bits, however wrong the model is.
    pub fn decide_bounded(&mut self, context: Context, bit: bool) -> bool {
        let chance = self.chances[context as usize].of_one().clamp(1 << 9, u16::MAX - (1 << 9));
        let bit = self.stream.bit(chance, bit);
        self.lesson.bits.push(context << 1 | u32::from(bit));
        bit
    }

    /// Codes a bit by a detailed context, which leans on a broad one until it has seen enough.
    #[inline(always)]
    pub fn decide_blended(&mut self, detailed: Context, broad: Context, bit: bool) -> bool {
        let chance = self.chances[detailed as usize].backed_by(self.chances[broad as usize]);
        let bit = self.stream.bit(chance, bit);
        self.lesson.bits.extend([detailed, broad].map(|context| context << 1 | u32::from(bit)));
        bit
    }

    /// Codes one of 16 symbols.
    #[inline(always)]
    pub fn choose(&mut self, context: Context, symbol: u32) -> u32 {
        let symbol = self.stream.symbol(&self.odds[context as usize], symbol);
        self.lesson.symbols.push(context << SYMBOL_BITS | symbol);
        symbol
    }

    /// Codes a symbol as [`decide_blended`](Self::decide_blended) does a bit.
    #[inline(always)]
    pub fn choose_blended(&mut self, detailed: Context, broad: Context, symbol: u32) -> u32 {
        let odds = self.odds[detailed as usize].backed_by(&self.odds[broad as usize]);
        let symbol = self.stream.symbol(&odds, symbol);
        let noted = [detailed, broad].map(|context| context << SYMBOL_BITS | symbol);
        self.lesson.symbols.extend(noted);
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

    /// Books the bits since the last call to `account`, if a profile is being taken.
    #[inline(always)]
    pub fn charge(&mut self, account: Account) {
        if let Some(meter) = &mut self.meter {
            meter.charge(account, self.stream.len_bits());
        }
    }
}
