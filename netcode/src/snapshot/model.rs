//! The adaptive statistics, and the channel that codes decisions with them.
//!
//! A model stands still while a snapshot is coded, as the other side may never see that snapshot.
//! The decisions are noted as a *lesson*, which both sides replay if the snapshot is learned.

use super::costs::{Account, Meter};
use crate::wire::{Chance, Direction};

/// The index of one estimate in a model.
pub(super) type Context = u32;

/// A model starts with the contexts that have names, then those that are found by a hash.
const NAMED_CONTEXTS: u32 = 512;
const HASH_BITS: u32 = 14;
pub(super) const SHARED_CONTEXTS: u32 = NAMED_CONTEXTS + (1 << HASH_BITS);
pub(super) const CONTEXTS_PER_KIND: u32 = 384;
/// What [`Channel::number`] takes.
pub(super) const NUMBER_CONTEXTS: u32 = 33;
/// A lesson is cut to this many decisions.
const FULL_LESSON: usize = 1 << 14;
/// The length of a lesson that the server has no room for.
const BRIEF_LESSON: usize = 16;

/// A context and, in the lowest bit, what happened in it.
pub(super) type Decision = u32;

/// A context for a detail that has too many values to give each a place. Some will share one.
#[inline]
pub(super) fn hashed(purpose: Context, detail: u32) -> Context {
    let mixed = (u64::from(purpose) << 32 | u64::from(detail)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    NAMED_CONTEXTS + (mixed >> (64 - HASH_BITS)) as u32
}

/// The part of a snapshot's decisions that is learned.
pub(super) fn lesson(decisions: &[Decision], is_brief: bool) -> &[Decision] {
    &decisions[..decisions.len().min(if is_brief { BRIEF_LESSON } else { FULL_LESSON })]
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Model {
    chances: Vec<Chance>,
}

impl Model {
    pub fn new(contexts: usize) -> Self {
        Self { chances: vec![Chance::EVEN; contexts] }
    }

    pub fn learn(&mut self, lesson: impl Iterator<Item = Decision>) {
        lesson.for_each(|decision| self.chances[decision as usize >> 1].learn(decision & 1 == 1));
    }
}

/// A stream in one direction, with the model that prices it.
pub(super) struct Channel<'a, D> {
    pub stream: D,
    pub model: &'a Model,
    pub decisions: &'a mut Vec<Decision>,
    pub meter: Option<&'a mut Meter>,
}

impl<D: Direction> Channel<'_, D> {
    /// Codes a bit.
    #[inline(always)]
    pub fn decide(&mut self, context: Context, bit: bool) -> bool {
        let bit = self.stream.bit(self.model.chances[context as usize].of_one(), bit);
        self.observe(context, bit);
        bit
    }

    /// Codes a bit at a cost of at most seven bits, however wrong the model is.
    pub fn decide_bounded(&mut self, context: Context, bit: bool) -> bool {
        let chance =
            self.model.chances[context as usize].of_one().clamp(1 << 9, u16::MAX - (1 << 9));
        let bit = self.stream.bit(chance, bit);
        self.observe(context, bit);
        bit
    }

    #[inline(always)]
    fn observe(&mut self, context: Context, bit: bool) {
        self.decisions.push(context << 1 | u32::from(bit));
    }

    /// Codes a bit by a detailed context, which leans on a broad one until it has seen enough.
    #[inline(always)]
    pub fn decide_blended(&mut self, detailed: Context, broad: Context, bit: bool) -> bool {
        let chances = &self.model.chances;
        let bit =
            self.stream.bit(chances[detailed as usize].backed_by(chances[broad as usize]), bit);
        self.decisions.extend([detailed, broad].map(|context| context << 1 | u32::from(bit)));
        bit
    }

    /// Codes a value of `bits` bits by what has followed `last` before, and by what is common.
    pub fn symbol(&mut self, purpose: Context, last: u32, value: u32, bits: u32) -> u32 {
        let mut node = 1;
        for bit in (0..bits).rev() {
            let (detailed, broad) =
                (hashed(purpose, (last + 1) << 16 | node), hashed(purpose, node));
            node =
                node << 1 | u32::from(self.decide_blended(detailed, broad, value >> bit & 1 == 1));
        }
        node - (1 << bits)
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
