//! Codes names, counts and flags. They return to zero or to an earlier value far more often than
//! to anything near it, and many last for a fixed time.

use super::forecast::Forecast;
use super::numbers::{Aim, Given, Numbers, OTHERWISE, marks};
use super::plan::MAX_NAME_BITS;
use super::quad::Quad;
use super::{CHANGES, NAMES, Turn};
use crate::snapshot::model::Channel;
use crate::wire::Direction;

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
        let (activity, last) =
            (self.predictor.activity.as_array()[lane], self.last.as_array()[lane]);
        let contexts = self.plan.chances[lane] + CHANGES;
        let waited = (activity.trailing_zeros() + reach as u32).min(16) / 2;
        let broad = contexts
            + (activity - 1) * 16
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
        let Self { plan, predictor, last: &last, given, .. } = *self;
        let of = |quad: &Quad| quad.as_array()[lane];
        let bits = u32::from(plan.bits[lane]);
        let is_counting = of(&predictor.activity) & 7 == 7
            && predictor.trend_error.as_array()[lane] <= predictor.plain_error.as_array()[lane];
        if bits == 1 {
            return of(self.last) ^ 1;
        }
        if bits <= MAX_NAME_BITS && !is_counting {
            return channel.name(plan.chances[lane] + NAMES, of(self.last), of(&self.given), bits);
        }
        let forecast = span
            .map_or(Forecast::BLIND, |(time, reach)| Forecast::new(predictor, None, time, reach));
        let (aim, marks) = (Aim::new(plan, predictor, last, forecast), marks(last, given));
        let returns = given.simd_eq(predictor.other) & marks.simd_eq(Quad::ZERO);
        let given = Given {
            marks: marks | returns & Quad::splat(OTHERWISE),
            misses: aim.misses(plan, given),
        };
        let coded = Numbers::new(channel).code(plan, &aim, lane, aim.class(lane), &given);
        self.word(&aim, lane, coded)
    }
}
