//! How each field of an entity has behaved, worked out from its last few learned states.
//!
//! Nothing else is remembered of an entity. Clients that have learned the same states therefore get
//! the same forecasts, and can be sent the same record.

use super::plan::{KindPlan, QuadPlan, Style};
use super::quad::{Quad, all, differing, pick, to_float};
use wide::f32x4;

/// The most states that a forecast uses.
pub const REFERENCES: usize = 4;
const STEPS: usize = REFERENCES - 1;
/// Bounds what a rate can predict, so that sums of errors stay finite.
const MAX_SHIFT: f32 = 1e15;
/// Keeps errors above zero and subnormal floats, which some processes flush to zero.
const MIN_ERROR: f32 = 1e-7;
/// The weight of the newest error in a recent error.
const ERROR_WEIGHT: f32 = 0.65;

/// What the references say about one quad.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Predictor {
    /// The last change for each unit of the clock. For a timestamp, its last lead on the clock.
    pub trend: f32x4,
    /// The recent error of expecting no change, or the change that the field's rate gives.
    /// It is zero for a field that is asleep.
    pub plain_error: f32x4,
    /// The recent error of expecting the trend to go on.
    pub trend_error: f32x4,
    /// The value before the present one.
    pub other: Quad,
    /// One bit for each step between the references, newest lowest: whether the field changed.
    pub activity: Quad,
}

/// What their rates say about the fields of a quad.
#[derive(Clone, Copy)]
pub struct Motion {
    /// The change that the rate gives.
    pub shift: f32x4,
    /// How much that depends on when the rate itself changed.
    pub doubt: f32x4,
}

/// An entity's last learned states.
pub struct References<'a> {
    /// Newest first. Where there are too few, the oldest is repeated.
    pub states: [&'a [Quad]; REFERENCES],
    pub count: usize,
    pub clocks: [u64; REFERENCES],
    /// The time by which the entity moved on from each state to the next newer one.
    times: [f32; STEPS],
    /// For each quad, the lanes that have changed among the states. The others are *asleep*.
    pub awake: &'a [u8],
    /// A bit for each step between the states, newest lowest: whether any field changed.
    pub activity: u32,
}

/// The clock's advance, kept within what forecasts can use.
#[inline]
pub fn elapsed(from: u64, to: u64) -> f32 {
    (to.wrapping_sub(from) as i64).clamp(0, 1 << 20) as f32
}

impl QuadPlan {
    /// What the rates give over the `time` between two states.
    #[inline(always)]
    pub fn motion(&self, from: &[Quad], to: &[Quad], time: f32) -> Option<Motion> {
        let rates = self.rates.as_ref()?;
        let (old, new, gain) = (rates.values(from), rates.values(to), rates.gain * all(time));
        let bounded =
            |rate: f32x4| (rate * gain).fast_max(all(-MAX_SHIFT)).fast_min(all(MAX_SHIFT));
        Some(Motion { shift: bounded((old + new) * all(0.5)), doubt: bounded(new - old).abs() })
    }
}

impl<'a> References<'a> {
    #[inline(always)]
    pub fn new(
        plan: &KindPlan,
        states: [&'a [Quad]; REFERENCES],
        count: usize,
        clocks: [u64; REFERENCES],
        awake: &'a mut [u8],
    ) -> Self {
        let len = plan.quads.len();
        let (states, awake) = (states.map(|state| &state[..len]), &mut awake[..len]);
        let mut changed = [Quad::ZERO; STEPS];
        for (at, awake) in awake.iter_mut().enumerate() {
            let mut any = Quad::ZERO;
            for (step, changed) in changed.iter_mut().enumerate() {
                let change = states[step][at] ^ states[step + 1][at];
                (*changed, any) = (*changed | change, any | change);
            }
            *awake = differing(any, Quad::ZERO) as u8;
        }
        let activity = (0..STEPS).map(|step| u32::from(changed[step] != Quad::ZERO) << step).sum();
        let mut references = Self { states, count, clocks, times: [0.0; STEPS], awake, activity };
        references.times = std::array::from_fn(|step| {
            let elapsed = elapsed(clocks[step + 1], clocks[step]);
            references.time_between(plan, states[step + 1], states[step], elapsed)
        });
        references
    }

    /// The time by which an entity has moved on, given the time by which the snapshots have.
    #[inline(always)]
    pub fn time_between(&self, plan: &KindPlan, from: &[Quad], to: &[Quad], elapsed: f32) -> f32 {
        let first = |quad: Quad| quad.as_array()[0];
        if plan.has_sample_time && self.awake[0] & 1 == 1 && first(from[0]) != 0 {
            return (first(plan.quads[0].distance(from[0], to[0])) as i32).max(0) as f32;
        }
        elapsed
    }

    /// Runs through the steps between the references, oldest first.
    #[inline(always)]
    pub fn predictor(&self, plan: &QuadPlan, at: usize) -> Predictor {
        let mut it = Predictor::default();
        // The first error of each sort counts in full. The oldest step has no trend to miss.
        let (mut plain_weight, mut trend_weight) = (1.0, 1.0);
        for step in (0..STEPS).rev().filter(|step| step + 1 < self.count) {
            let (old, new, time) = (self.states[step + 1], self.states[step], self.times[step]);
            let is_same = old[at].simd_eq(new[at]);
            it.activity = (it.activity << 1u32) | !is_same & Quad::ONE;
            it.other = is_same.select(it.other, old[at]);
            if plan.style == Style::Timestamp {
                let lead = to_float(plan.distance(Quad::splat(self.clocks[step] as u32), new[at]));
                let most = 8.0 * elapsed(self.clocks[step + 1], self.clocks[step]);
                let miss = (lead - it.trend).abs().fast_min(all(most));
                let error = blend(it.plain_error, miss, ERROR_WEIGHT / 3.0);
                it.plain_error = pick(is_same, it.plain_error, error);
                it.trend = pick(is_same, it.trend, lead);
                continue;
            }
            let change = plan.change(old[at], new[at]);
            let plain = plan.motion(old, new, time).map_or(f32x4::ZERO, |motion| motion.shift);
            it.plain_error = blend(it.plain_error, change - plain, plain_weight);
            it.trend_error = blend(it.trend_error, change - it.trend * all(time), trend_weight);
            (plain_weight, trend_weight) = (ERROR_WEIGHT, plain_weight);
            if time > 0.0 {
                it.trend = change * all(1.0 / time);
            }
        }
        let is_asleep = it.is_asleep();
        it.plain_error = pick(is_asleep, f32x4::ZERO, it.plain_error);
        it.trend_error = pick(is_asleep, f32x4::ZERO, it.trend_error);
        it
    }
}

impl Predictor {
    /// The lanes that did not change in the last step.
    #[inline(always)]
    pub fn rests(&self) -> Quad {
        (self.activity & Quad::ONE).simd_eq(Quad::ZERO)
    }

    #[inline(always)]
    pub fn is_asleep(&self) -> Quad {
        self.activity.simd_eq(Quad::ZERO)
    }
}

#[inline(always)]
fn blend(error: f32x4, miss: f32x4, weight: f32) -> f32x4 {
    // Never `error + (miss - error) * weight`, which can round a small miss away to zero.
    error * all(1.0 - weight) + (miss.abs() + all(MIN_ERROR)) * all(weight)
}
