//! Codes names, counts and flags. They return to zero or to an earlier value far more often than
//! to anything near it, and many last for a fixed time.

use super::forecast::Forecast;
use super::numbers::{Aim, Given, Numbers, OTHERWISE, marks};
use super::plan::MAX_NAME_BITS;
use super::quad::Quad;
use super::{CHANGES, NAMES, Turn};
use crate::snapshot::model::Channel;
use crate::wire::Direction;

/// One of six classes for the low bits of a field's activity.
const LIVELINESS: [u8; 256] = {
    let (mut classes, mut activity) = ([0; 256], 1usize);
    while activity < 256 {
        classes[activity] = match activity & 1 {
            0 => 1 + (activity.count_ones() > 2) as u8,
            _ => 3 + (activity & 2 != 0) as u8 + (activity & 15 == 15) as u8,
        };
        activity += 1;
    }
    classes
};

impl Turn<'_> {
    /// Codes whether a field that is awake has changed. `run` says so of the fields before it.
    #[inline(always)]
    pub(super) fn code_flag<D: Direction>(
        &self,
        numbers: &mut Numbers<D>,
        lane: usize,
        run: u32,
        reach: f32,
    ) -> bool {
        let (activity, last) = (self.habit.activity.as_array()[lane], self.last.as_array()[lane]);
        let contexts = self.plan.chances[lane] + CHANGES;
        let waited = (activity.trailing_zeros() + reach as u32).min(16) / 2;
        let broad = contexts
            + u32::from(LIVELINESS[activity as usize % 256]) * 16
            + (run & 3) * 4
            + u32::from(reach > 1.5)
            + 2 * u32::from(numbers.is_startled());
        let differs = self.given.as_array()[lane] != last;
        let detailed = numbers.channel.hashed(contexts, last ^ waited << 24);
        numbers.channel.decide_blended(detailed, broad, differs)
    }

    /// Codes a word that has changed, over this time and reach unless the entity is new.
    #[inline(never)]
    pub(super) fn code_discrete<D: Direction>(
        &self,
        channel: &mut Channel<D>,
        lane: usize,
        span: Option<(f32, f32)>,
    ) -> u32 {
        let Self { plan, habit, last: &last, given, .. } = *self;
        let of = |quad: &Quad| quad.as_array()[lane];
        let bits = u32::from(plan.bits[lane]);
        let is_counting = of(&habit.activity) & 7 == 7
            && habit.trend_error.as_array()[lane] <= habit.plain_error.as_array()[lane];
        if bits == 1 {
            return of(self.last) ^ 1;
        }
        if bits <= MAX_NAME_BITS && !is_counting {
            return channel.name(plan.chances[lane] + NAMES, of(self.last), of(&self.given), bits);
        }
        let forecast =
            span.map_or(Forecast::BLIND, |(time, reach)| Forecast::new(habit, None, time, reach));
        let (aim, marks) = (Aim::new(plan, habit, last, forecast), marks(last, given));
        let returns = given.simd_eq(habit.other) & marks.simd_eq(Quad::ZERO);
        let given = Given {
            marks: marks | returns & Quad::splat(OTHERWISE),
            misses: aim.misses(plan, given),
        };
        let coded = Numbers::new(channel).code(plan, &aim, lane, aim.class(lane), &given);
        self.word(&aim, lane, coded)
    }
}
