//! What is remembered of how each field of each entity has behaved.

use super::plan::{KindPlan, QuadPlan, Style};
use super::quad::{ALL_LANES, Quad, all, differing, mask, pick, to_float};
use wide::bytemuck::{cast_slice, cast_slice_mut};
use wide::f32x4;

/// Bounds what a rate can predict, so that sums of errors stay finite.
const MAX_SHIFT: f32 = 1e15;
/// Keeps errors from decaying into subnormal floats, which some processes flush to zero.
const MIN_ERROR: f32 = 1e-7;
/// The weight of the newest error in a recent error.
const ERROR_WEIGHT: f32 = 0.65;
/// After this many learned states without a change, a field's errors stop shrinking, as they are
/// then of use only when it moves again.
const REST_TO_SETTLE: u32 = 5;
/// After this many, it falls asleep.
const REST_TO_SLEEP: u32 = 16;

/// The habits of one quad.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Habit {
    /// The last change for each unit of the clock. For a timestamp, its last lead on the clock.
    pub trend: f32x4,
    /// The recent error of expecting no change, or the change that the field's rate gives.
    /// It is zero until the field first changes.
    pub plain_error: f32x4,
    /// The recent error of expecting the trend to go on.
    pub trend_error: f32x4,
    /// The value before the present one.
    pub other: Quad,
    /// One bit for each of the last learned states, newest lowest: whether the field changed.
    pub activity: Quad,
}

/// What their rates say about the fields of a quad.
#[derive(Clone, Copy)]
pub struct Motion {
    /// The change that the rate gives.
    pub shift: f32x4,
    /// How much that depends on when the rate itself changed.
    pub swerve: f32x4,
}

/// An entity's last learned state, and what led up to it.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub state: &'a [Quad],
    /// For each quad, the lanes that have changed lately.
    pub awake: &'a [u8],
    pub habits: &'a [Habit],
}

impl QuadPlan {
    /// What the rates give over the `time` between two states.
    #[inline(always)]
    pub fn motion(&self, from: &[Quad], to: &[Quad], time: f32) -> Option<Motion> {
        let rates = self.rates.as_ref()?;
        let (old, new, gain) = (rates.values(from), rates.values(to), rates.gain * all(time));
        let bounded =
            |rate: f32x4| (rate * gain).fast_max(all(-MAX_SHIFT)).fast_min(all(MAX_SHIFT));
        Some(Motion { shift: bounded((old + new) * all(0.5)), swerve: bounded(new - old).abs() })
    }
}

impl KindPlan {
    /// The quads that hold a state and, after it, its awake lanes.
    pub fn memory_len(&self) -> usize {
        self.quads.len() + self.quads.len().div_ceil(size_of::<Quad>())
    }

    /// Reads what [`remember`](Self::remember) keeps.
    #[inline(always)]
    pub fn memory<'a>(&self, kept: &'a [Quad], habits: &'a [Habit]) -> Memory<'a> {
        let (state, awake) = kept.split_at(self.quads.len());
        Memory { state, awake: &cast_slice(awake)[..state.len()], habits: &habits[..state.len()] }
    }

    /// The time by which an entity has moved on, given the time by which the snapshots have.
    #[inline(always)]
    pub fn time_between(&self, memory: Memory, state: &[Quad], elapsed: f32) -> f32 {
        let first = |quad: Quad| quad.as_array()[0];
        if self.has_sample_time && memory.awake[0] & 1 == 1 && first(memory.state[0]) != 0 {
            return (first(self.quads[0].distance(memory.state[0], state[0])) as i32).max(0) as f32;
        }
        elapsed
    }

    /// Learns an entity's next state, and says whether it differs from the last.
    #[inline]
    pub fn remember(
        &self,
        kept: &mut [Quad],
        habits: &mut [Habit],
        state: &[Quad],
        clock: u64,
        elapsed: f32,
    ) -> bool {
        let time = self.time_between(self.memory(kept, habits), state, elapsed);
        let (last, awake) = kept.split_at_mut(self.quads.len());
        let (len, mut any_changed) = (last.len(), 0);
        let (awake, state): (&mut [u8], _) = (&mut cast_slice_mut(awake)[..len], &state[..len]);
        // Backwards, so that a rate still has its old value when the field that follows it asks.
        for at in (0..len).rev() {
            let changed = differing(last[at], state[at]);
            if changed | u32::from(awake[at]) == 0 {
                continue;
            }
            let (plan, habit) = (&self.quads[at], &mut habits[at]);
            let is_same = last[at].simd_eq(state[at]);
            habit.activity = (habit.activity << 1u32) | !is_same & Quad::ONE;
            habit.other = is_same.select(habit.other, last[at]);
            if plan.style == Style::Timestamp {
                let lead = to_float(plan.distance(Quad::splat(clock as u32), state[at]));
                habit.learn_lead(is_same, lead, elapsed);
            } else {
                let plain = plan.motion(last, state, time).map_or(f32x4::ZERO, |it| it.shift);
                habit.learn_change(plan.change(last[at], state[at]), plain, time);
            }
            awake[at] = (habit.is_asleep().to_bitmask() ^ ALL_LANES) as u8;
            (last[at], any_changed) = (state[at], any_changed | changed);
        }
        any_changed != 0
    }
}

impl Habit {
    /// The lanes that have not changed in this many learned states.
    #[inline(always)]
    pub fn rests_for(&self, states: u32) -> Quad {
        (self.activity & Quad::splat((1 << states) - 1)).simd_eq(Quad::ZERO)
    }

    #[inline(always)]
    pub fn is_asleep(&self) -> Quad {
        self.rests_for(REST_TO_SLEEP)
    }

    /// The lanes that have not changed since the entity appeared.
    #[inline(always)]
    pub fn is_blank(&self) -> Quad {
        mask(self.plain_error.simd_eq(f32x4::ZERO))
    }

    #[inline(always)]
    fn learn_change(&mut self, change: f32x4, plain: f32x4, time: f32) {
        let is_settled = self.rests_for(REST_TO_SETTLE);
        let weight =
            pick(is_settled, f32x4::ZERO, pick(self.is_blank(), all(1.0), all(ERROR_WEIGHT)));
        blend_error(&mut self.plain_error, change - plain, weight);
        blend_error(&mut self.trend_error, change - self.trend * all(time), weight);
        if time > 0.0 {
            self.trend = change * all(1.0 / time);
        }
    }

    #[inline(always)]
    fn learn_lead(&mut self, is_same: Quad, lead: f32x4, elapsed: f32) {
        let miss = (lead - self.trend).abs().fast_min(all(8.0 * elapsed));
        let weight = pick(is_same, f32x4::ZERO, all(ERROR_WEIGHT / 3.0));
        blend_error(&mut self.plain_error, miss, weight);
        self.trend = pick(is_same, self.trend, lead);
    }
}

#[inline(always)]
fn blend_error(error: &mut f32x4, miss: f32x4, weight: f32x4) {
    // Never `error + (miss - error) * weight`, which can round a small miss away to zero.
    *error = *error * (all(1.0) - weight) + (miss.abs() + all(MIN_ERROR)) * weight;
}
