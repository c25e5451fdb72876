//! What a player saw when giving an input, counted back from that input's tick.

use super::sight::{Guess, Moment, PARTS, Sight};
use crate::base::Tick;

/// Ages stop at 4,095 ticks, which is beyond every limit on rewinding.
const MAX_TICKS: u32 = (1 << 12) - 1;

/// What one of a client's frames showed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shown {
    pub others: Sight,
    /// The moment at which the predicted entities were drawn.
    pub own: Moment,
}

/// Which moment of the world a player saw when giving an input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// Parts of a tick from the moment seen to the input's tick.
    pub(crate) age: u32,
    /// Whole ticks from each of the two snapshots to the input's tick.
    pub(crate) from: u32,
    pub(crate) to: u32,
    /// The age of the predicted entities, in parts. A recording of format 1 has none, and holds 0.
    pub(crate) own: u32,
    /// Each guess's parts, then the ticks from each of its snapshots to the input's tick.
    pub(crate) guesses: [[u32; 4]; 2],
}

/// How far the server believes a client's claim of what it saw. All are in ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ViewLimits {
    pub age: f32,
    pub own_age: f32,
    /// The most between the two snapshots; a wider pair would draw a line through made-up places.
    pub span: u32,
    pub extrapolation: u32,
    /// The most from a guess's oldest snapshot to the moment.
    pub guess_reach: u32,
}

impl View {
    pub(crate) const WORDS: usize = 12;

    pub(crate) fn of(Shown { others, own }: Shown, input_tick: Tick) -> Self {
        let age = |tick| input_tick.since(tick).min(MAX_TICKS.into()) as u32;
        let parts = |at: Moment| (age(at.tick) * PARTS).saturating_sub(at.part);
        let guess = |Guess { ticks: [a, b, c], parts }| match parts {
            0 => [0; 4],
            _ => [parts, age(a), age(b), age(c)],
        };
        Self {
            age: parts(others.at),
            from: age(others.from),
            to: age(others.to),
            own: parts(own).max(PARTS),
            guesses: others.guesses.map(guess),
        }
    }

    /// How many ticks old the moment is, at the input's tick.
    pub fn age_ticks(self) -> f32 {
        self.age as f32 / PARTS as f32
    }

    pub(crate) fn shown(self, input_tick: Tick) -> Shown {
        let tick = |age: u32| input_tick - age.into();
        let moment = |parts: u32| Moment::at(input_tick).plus(-i64::from(parts));
        let guess = |[parts, a, b, c]: [u32; 4]| match parts {
            0 => Guess::default(),
            _ => Guess { ticks: [a, b, c].map(tick), parts },
        };
        let (at, guesses) = (moment(self.age), self.guesses.map(guess));
        let others = Sight { at, from: tick(self.from), to: tick(self.to), guesses };
        Shown { others, own: moment(self.own) }
    }

    /// The same frame, as the view of the input before.
    pub(crate) fn a_tick_earlier(self) -> Self {
        let tick = Tick(MAX_TICKS.into());
        Self::of(self.shown(tick), tick - 1)
    }

    pub(crate) fn to_words(self) -> [u32; Self::WORDS] {
        let Self { age, from, to, own, guesses: [[a, b, c, d], [e, f, g, h]] } = self;
        [age, from, to, own, a, b, c, d, e, f, g, h]
    }

    /// Any words give a view whose arithmetic cannot overflow.
    pub(crate) fn from_words(words: [u32; Self::WORDS]) -> Self {
        let [age, from, to, own, a, b, c, d, e, f, g, h] = words.map(|w| w.min(MAX_TICKS * PARTS));
        Self { age, from, to, own, guesses: [[a, b, c, d], [e, f, g, h]] }
    }

    /// The two snapshots of a client that had those on both sides of the moment.
    pub(crate) fn neighbours(age: u32) -> (u32, u32) {
        let from = age.div_ceil(PARTS);
        (from, from.saturating_sub(1).max(1).min(from))
    }

    /// The nearest view to this claim that is within the limits.
    pub(crate) fn held_to(mut self, limits: ViewLimits) -> Self {
        let parts = |ticks: f32| ((ticks * PARTS as f32) as u32).max(PARTS);
        let is_between = (1..=self.from).contains(&self.to)
            && self.from - self.to <= limits.span
            && (self.to * PARTS..=self.from * PARTS).contains(&self.age);
        if !is_between || self.age > parts(limits.age) {
            self.age = self.age.clamp(PARTS, parts(limits.age));
            (self.from, self.to) = Self::neighbours(self.age);
        }
        let is_plausible = |&[parts, a, b, c]: &[u32; 4]| {
            let reach = self.from + limits.guess_reach;
            parts == 0 || reach >= a && a >= b && b >= c && c >= self.from
        };
        let guessed = self.guesses[0][0] + self.guesses[1][0];
        if guessed > limits.extrapolation * PARTS || !self.guesses.iter().all(is_plausible) {
            self.guesses = Default::default();
        }
        self.own = self.own.clamp(PARTS, parts(limits.own_age.min(limits.age)));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claimed_guess_that_is_too_long_or_from_made_up_snapshots_is_dropped() {
        let limits =
            ViewLimits { age: 20.0, own_age: 4.0, span: 6, extrapolation: 4, guess_reach: 32 };
        let held = |guess| {
            let view =
                View { age: 5 * PARTS, from: 5, to: 5, own: PARTS, guesses: [guess, [0; 4]] };
            view.held_to(limits).guesses[0]
        };
        assert_eq!(held([4 * PARTS, 10, 6, 5]), [4 * PARTS, 10, 6, 5]);
        for claim in [[4 * PARTS + 1, 10, 6, 5], [1, 38, 6, 5], [1, 6, 10, 5], [1, 10, 6, 4]] {
            assert_eq!(held(claim), [0; 4], "{claim:?}");
        }
    }
}
