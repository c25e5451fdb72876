//! What is remembered of how each field of each entity has behaved.
//!
//! The floats here steer the coder, so both sides must get the same bits. They see only addition,
//! multiplication, division and comparison, which IEEE 754 fixes exactly, and they stay finite.

use super::plan::{FieldPlan, KindPlan, Style};
use super::sets::{bit_of, differences, members};

/// Bounds what a rate can predict, so that sums of errors stay finite.
const MAX_SHIFT: f32 = 1e15;
/// Keeps errors from decaying into subnormal floats, which some processes flush to zero.
const MIN_ERROR: f32 = 1e-7;
/// The weight of the newest error in a recent error.
const ERROR_WEIGHT: f32 = 0.65;
/// After this many learned states without a change, a field's errors stop shrinking, as they are
/// then of use only when it moves again.
const REST_TO_SETTLE: u8 = 4;
/// After this many, it falls asleep.
const REST_TO_SLEEP: u8 = 16;
/// The rest of a field that has never changed.
const NEVER_CHANGED: u8 = u8::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Habit {
    /// The last change for each unit of the clock. For a timestamp, its last lead on the clock.
    pub trend: f32,
    /// The recent error of expecting no change, or the change that the field's rate gives.
    pub plain_error: f32,
    /// The recent error of expecting the trend to go on.
    pub trend_error: f32,
    /// The value before the present one.
    pub other: u32,
    /// One bit for each of the last learned states, newest lowest: whether the field changed.
    pub activity: u8,
    /// How many states have been learned since it changed.
    pub rest: u8,
}

/// What a field's rate says about it.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    /// The change that the rate gives.
    pub shift: f32,
    /// How much that depends on when the rate itself changed.
    pub swerve: f32,
}

/// An entity's last learned state, and what led up to it.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub words: &'a [u32],
    /// The set of fields that have changed lately.
    pub awake: &'a [u32],
    pub habits: &'a [Habit],
}

impl KindPlan {
    /// The words that hold a state and its set of awake fields.
    pub fn memory_len(&self) -> usize {
        self.fields.len() + self.sent.len()
    }

    /// The time by which an entity has moved on, given the time by which the snapshots have.
    #[inline]
    pub fn time_between(&self, memory: Memory, words: &[u32], elapsed: f32) -> f32 {
        match self.sample_time {
            Some(at) if memory.habits[at].activity != 0 && memory.words[at] != 0 => {
                self.fields[at].change(memory.words[at], words[at]).max(0.0)
            }
            _ => elapsed,
        }
    }

    /// What a field's rate gives over the `time` between two states.
    #[inline]
    pub fn motion(&self, field: &FieldPlan, from: &[u32], to: &[u32], time: f32) -> Motion {
        let Some((rate, gain)) = field.rate else { return Motion::default() };
        let (plan, at) = (&self.fields[usize::from(rate)], usize::from(rate));
        let (old, new) = (plan.value(from[at]), plan.value(to[at]));
        let bounded = |rate: f32| (rate * gain * time).clamp(-MAX_SHIFT, MAX_SHIFT);
        Motion { shift: bounded((old + new) * 0.5), swerve: bounded(new - old).abs() }
    }

    /// Starts the memory of an entity, which is all zeros.
    pub fn remember_first(
        &self,
        memory: &mut [u32],
        habits: &mut [Habit],
        words: &[u32],
        clock: u64,
    ) {
        memory[..words.len()].copy_from_slice(words);
        for ((field, habit), &word) in self.fields.iter().zip(habits).zip(words) {
            habit.rest = NEVER_CHANGED;
            if field.style == Style::Timestamp && word != 0 {
                habit.trend = field.change(clock as u32, word);
            }
        }
    }

    /// Learns an entity's next state, and says whether it differs from the last.
    pub fn remember(
        &self,
        memory: &mut [u32],
        habits: &mut [Habit],
        words: &[u32],
        clock: u64,
        elapsed: f32,
    ) -> bool {
        let (last, awake) = memory.split_at_mut(words.len());
        let time = self.time_between(Memory { words: last, awake, habits }, words, elapsed);
        let per_time = if time > 0.0 { 1.0 / time } else { 0.0 };
        let mut any_changed = false;
        for (set, awake) in awake.iter_mut().enumerate() {
            let changed = differences(last, words, set);
            any_changed |= changed != 0;
            *awake |= changed;
            for at in members(set, *awake) {
                let (field, habit) = (&self.fields[at], &mut habits[at]);
                let is_changed = changed & bit_of(at) != 0;
                let weight = if habit.has_changed() { ERROR_WEIGHT } else { 1.0 };
                habit.activity = habit.activity << 1 | u8::from(is_changed);
                habit.rest = if is_changed { 0 } else { habit.rest + 1 };
                habit.other = if is_changed { last[at] } else { habit.other };
                if habit.rest > REST_TO_SETTLE {
                    *awake ^= if habit.rest > REST_TO_SLEEP { bit_of(at) } else { 0 };
                } else if field.style != Style::Timestamp {
                    let change = field.change(last[at], words[at]);
                    let plain = self.motion(field, last, words, time).shift;
                    blend_error(&mut habit.plain_error, change - plain, weight);
                    blend_error(&mut habit.trend_error, change - habit.trend * time, weight);
                    habit.trend = if time > 0.0 { change * per_time } else { habit.trend };
                } else if is_changed {
                    let lead = field.change(clock as u32, words[at]);
                    let miss = (lead - habit.trend).clamp(-8.0 * elapsed, 8.0 * elapsed);
                    blend_error(&mut habit.plain_error, miss, ERROR_WEIGHT / 3.0);
                    habit.trend = lead;
                }
            }
        }
        last.copy_from_slice(words);
        any_changed
    }
}

impl Habit {
    /// Whether the field has changed since the entity appeared.
    #[inline]
    pub fn has_changed(&self) -> bool {
        self.rest != NEVER_CHANGED
    }
}

#[inline]
fn blend_error(error: &mut f32, miss: f32, weight: f32) {
    *error += (miss.abs() + MIN_ERROR - *error) * weight;
}
