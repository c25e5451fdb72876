//! The range coder's model of a symbol, in SIMD lanes.

use wide::bytemuck::cast_ref;
use wide::{i16x8, u16x8};

/// The shares of all symbols add up to 2 to this power.
pub(super) const TOTAL_BITS: u32 = 15;
/// What is shared out by learning. Each symbol has one more, so that any can be coded.
const LEARNED: i16 = ((1 << TOTAL_BITS) - SymbolModel::SYMBOLS) as i16;
/// The weight of the first symbol that is learned, and of each once there are many, in 65,536ths.
const FIRST_WEIGHT: i16 = 24_000;
const LAST_WEIGHT: i16 = 200;

/// For each symbol, the model that is certain of it.
const CERTAINTIES: [[i16x8; 2]; SymbolModel::SYMBOLS as usize] = {
    let mut all = [[i16x8::ZERO; 2]; SymbolModel::SYMBOLS as usize];
    let mut symbol = 0;
    while symbol < all.len() {
        let (mut halves, mut at) = ([[0; 8]; 2], symbol + 1);
        while at < all.len() {
            halves[at / 8][at % 8] = LEARNED;
            at += 1;
        }
        halves[0][0] = LAST_WEIGHT;
        all[symbol] = [i16x8::from_array(halves[0]), i16x8::from_array(halves[1])];
        symbol += 1;
    }
    all
};

/// An adaptive estimate of how often each of 16 symbols comes.
///
/// Lane `n` holds the share of the symbols below `n`. The first lane would always be zero, so it
/// holds the weight of the next symbol instead. The step that moves the shares also shrinks that
/// weight by its own square, which makes it about 1 / count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(32))]
pub struct SymbolModel([i16x8; 2]);

impl SymbolModel {
    /// How many symbols there are.
    pub const SYMBOLS: u32 = 16;

    /// Knows nothing yet.
    pub const EVEN: Self = {
        let (mut halves, mut at) = ([[FIRST_WEIGHT; 8]; 2], 1);
        while at < Self::SYMBOLS as usize {
            halves[at / 8][at % 8] = LEARNED / Self::SYMBOLS as i16 * at as i16;
            at += 1;
        }
        Self([i16x8::from_array(halves[0]), i16x8::from_array(halves[1])])
    };

    /// An estimate that is sure of itself, in proportion to the symbols' weights.
    pub fn from_weights(weights: [u32; Self::SYMBOLS as usize]) -> Self {
        let total = weights.iter().map(|&weight| u64::from(weight)).sum::<u64>().max(1);
        let (mut halves, mut below) = ([[LAST_WEIGHT; 8]; 2], 0);
        for at in 1..weights.len() {
            below += u64::from(weights[at - 1]);
            halves[at / 8][at % 8] = (below * LEARNED as u64 / total) as i16;
        }
        Self(halves.map(i16x8::from_array))
    }

    /// How likely a symbol is.
    pub fn probability(&self, symbol: u32) -> f32 {
        self.share(symbol).1 as f32 / (1 << TOTAL_BITS) as f32
    }

    #[inline]
    fn lanes(&self) -> &[u16; 16] {
        cast_ref(&self.0)
    }

    /// Where a symbol's share starts, and its size.
    #[inline]
    pub(super) fn share(&self, symbol: u32) -> (u32, u32) {
        let lane = |at: u32| u32::from(self.lanes()[(at % Self::SYMBOLS) as usize]);
        let start = std::hint::select_unpredictable(symbol == 0, 0, lane(symbol));
        let is_last = symbol == Self::SYMBOLS - 1;
        let end = std::hint::select_unpredictable(is_last, LEARNED as u32, lane(symbol + 1));
        (start + symbol, end - start + 1)
    }

    /// The symbol whose share holds `point`, which is below the total.
    #[inline]
    pub(super) fn find(&self, point: u32) -> u32 {
        const EXTRA: [[i16; 8]; 2] = [[0, 1, 2, 3, 4, 5, 6, 7], [8, 9, 10, 11, 12, 13, 14, 15]];
        let beyond = |half: usize| {
            let starts = self.0[half] + i16x8::from_array(EXTRA[half]);
            starts.simd_gt(i16x8::splat(point as i16)).to_bitmask()
        };
        ((beyond(0) | beyond(1) << 8 | 1 << 16) >> 1).trailing_zeros()
    }

    /// This model, mixed with a broader one that counts for less as this one sees more.
    #[inline]
    pub fn backed_by(&self, broad: &Self) -> Self {
        let broad_share = (u32::from(self.lanes()[0]) * 3).min(u16::MAX.into()) as u16;
        // Each product rounds down by itself, so the shares stay in order.
        let part =
            |half: i16x8, weight: u16| half.cast_unsigned().mul_keep_high(u16x8::splat(weight));
        let mixed = |at: usize| {
            (part(self.0[at], !broad_share) + part(broad.0[at], broad_share)).cast_signed()
        };
        Self([mixed(0), mixed(1)])
    }

    /// Moves the estimate towards `symbol`.
    #[inline]
    pub fn learn(&mut self, symbol: u32) {
        let weight = i16x8::splat(self.lanes()[0] as i16);
        let certain = &CERTAINTIES[(symbol % Self::SYMBOLS) as usize];
        for (half, &certain) in self.0.iter_mut().zip(certain) {
            *half += (certain - *half).mul_keep_high(weight);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn shares_tile_the_total_whatever_was_learned_or_mixed() {
        let (mut rng, mut all) = (Rng::seeded(1), [SymbolModel::EVEN; 8]);
        for step in 0..20_000 {
            let at = rng.below(8) as usize;
            let spread = [1, 2, 16][at % 3];
            all[at].learn((at as u64 * 15 + rng.below(spread)) as u32 % 16);
            if step % 4000 == 0 {
                all[at] = SymbolModel::EVEN;
            }
            for model in [all[at], all[at].backed_by(&all[rng.below(8) as usize])] {
                let end = (0..16).fold(0, |end, symbol| {
                    let (start, size) = model.share(symbol);
                    assert_eq!((start, model.find(start)), (end, symbol));
                    assert_eq!(model.find(start + size - 1), symbol);
                    start + size
                });
                assert_eq!(end, 1 << TOTAL_BITS);
            }
        }
    }

    #[test]
    fn a_source_that_changes_costs_little_more_than_its_entropy() {
        let (mut rng, mut model) = (Rng::seeded(2), SymbolModel::EVEN);
        let mut bits_a_symbol = |symbols: &[u32]| {
            let costs = (0..40_000).map(|_| {
                let symbol = symbols[rng.below(symbols.len() as u64) as usize];
                let size = model.share(symbol).1;
                model.learn(symbol);
                f64::from(TOTAL_BITS) - f64::from(size).log2()
            });
            costs.sum::<f64>() / 40_000.0
        };
        for (symbols, entropy) in [(&[3][..], 0.0), (&[0, 9, 9, 15], 1.5), (&[1, 2, 4, 8], 2.0)] {
            let bits = bits_a_symbol(symbols);
            assert!((entropy - 0.02..entropy + 0.06).contains(&bits), "{bits} for {symbols:?}");
        }
    }
}
