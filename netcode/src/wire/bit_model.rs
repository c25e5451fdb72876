//! The range coder's model of one bit.

/// An adaptive estimate of how often a bit is set.
///
/// It is the plain average of the first bits, so it warms up fast, and then a moving one.
/// The top 22 bits hold the probability and the rest count what it has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitModel(u32);

const COUNT_BITS: u32 = 10;
const COUNT_MASK: u32 = (1 << COUNT_BITS) - 1;
/// The moving average spans about this many bits.
const MEMORY: usize = 256;
/// The weight of the next bit, in 65,536ths: 1 / (count + 1.5).
const WEIGHTS: [u16; MEMORY] = {
    let mut weights = [0; MEMORY];
    let mut count = 0;
    while count < MEMORY {
        weights[count] = (2 * 65_536 / (2 * count + 3)) as u16;
        count += 1;
    }
    weights
};

/// The share of a broader estimate, in 256ths: 5 / (count + 5).
const BROAD_SHARES: [u16; MEMORY] = {
    let mut shares = [0; MEMORY];
    let mut count = 0;
    while count < MEMORY {
        shares[count] = (256 * 5 / (count + 5)) as u16;
        count += 1;
    }
    shares
};

impl BitModel {
    /// Knows nothing yet.
    pub const EVEN: Self = Self(1 << 31);

    /// An estimate that is sure of itself, in proportion to the weights of a clear and a set bit.
    pub fn from_weights([clear, set]: [u32; 2]) -> Self {
        let probability = u64::from(set) * u64::from(u32::MAX >> COUNT_BITS)
            / (u64::from(clear) + u64::from(set)).max(1);
        Self((probability as u32) << COUNT_BITS | (MEMORY as u32 - 1))
    }

    /// The probability of a set bit in 65,536ths, never 0, so that either bit can be coded.
    #[inline]
    pub fn of_one(self) -> u16 {
        (self.0 >> 16) as u16 | 1
    }

    /// The same, mixed with a broader estimate that counts for less as this one sees more.
    #[inline]
    pub fn backed_by(self, broad: Self) -> u16 {
        let broad_share = u32::from(BROAD_SHARES[(self.0 & COUNT_MASK) as usize % MEMORY]);
        (((self.0 >> 16) * (256 - broad_share) + (broad.0 >> 16) * broad_share) >> 8) as u16 | 1
    }

    /// Moves the estimate towards `bit`.
    #[inline]
    pub fn learn(&mut self, bit: bool) {
        let count = self.0 & COUNT_MASK;
        let probability = i64::from(self.0 >> COUNT_BITS);
        let target = i64::from(bit) * i64::from(u32::MAX >> COUNT_BITS);
        let weight = i64::from(WEIGHTS[count as usize % MEMORY]);
        let moved = probability + (((target - probability) * weight) >> 16);
        self.0 = (moved as u32) << COUNT_BITS | (count + 1).min(MEMORY as u32 - 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_follows_a_source_that_changes_and_never_becomes_certain() {
        let mut model = BitModel::EVEN;
        (0..10_000).for_each(|_| model.learn(false));
        assert_eq!(model.of_one(), 1);
        (0..10_000).for_each(|_| model.learn(true));
        assert!(model.of_one() > 65_500);
        (0..10_000).for_each(|step| model.learn(step % 4 == 0));
        assert!(model.of_one().abs_diff(16_384) < 500);
    }
}
