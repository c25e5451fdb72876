//! Codes the next state of an entity that the baseline holds.

use super::forecast::{Forecast, Pace};
use super::habit::{Habit, Memory};
use super::numbers::Numbers;
use super::plan::Style;
use super::sets::{MAX_SET_LEN, bit_of, differences, members};
use super::{CHANGES, State, WAKES};
use crate::snapshot::costs::Account;
use crate::snapshot::model::{Channel, Context, hashed};
use crate::wire::Direction;

/// One of six classes for each value of [`Habit::activity`].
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

impl State<'_> {
    /// `elapsed` is the time since the entity's last learned state, and `interval` the time
    /// between its last two.
    pub fn code_change<D: Direction>(
        mut self,
        channel: &mut Channel<D>,
        wake_context: Context,
        memory: Memory,
        elapsed: f32,
        interval: f32,
    ) {
        let (kind, plan) = (self.kind, self.plan);
        let wakes =
            |set| differences(memory.words, self.given, set) & self.asleep(memory, set) != 0;
        let any_wakes = channel.decide(wake_context, !D::READS && (0..plan.sent.len()).any(wakes));
        let woken = any_wakes.then(|| self.code_woken(channel, memory));
        channel.charge(Account::State(kind));

        let reach = (elapsed / interval.max(1.0)).clamp(1.0, 1024.0);
        let (mut numbers, mut pace) = (Numbers::new(channel), Pace::default());
        let (mut time, mut run) = (elapsed, 0);
        for &(set, mask) in &plan.order {
            let woken = woken.as_ref().map_or(0, |woken| woken[set]);
            for at in members(set, (memory.awake[set] | woken) & mask) {
                let (field, habit, last) = (&plan.fields[at], &memory.habits[at], memory.words[at]);
                let motion = plan.motion(field, memory.words, self.found, time);
                let forecast = || Forecast::new(field, habit, pace.correct(motion), time, reach);
                let liveliness = u32::from(LIVELINESS[usize::from(habit.activity)]);
                let contexts = field.contexts + CHANGES + liveliness * 16 + (run & 3) * 4;
                let differs = self.given[at] != last;

                let change = if woken & bit_of(at) != 0 {
                    Some(forecast())
                } else if matches!(field.style, Style::Symbol | Style::Integer) {
                    let detailed =
                        hashed(field.contexts + CHANGES, last ^ waited(habit, reach) << 24);
                    let broad =
                        contexts + u32::from(reach > 1.5) + 2 * u32::from(numbers.is_startled());
                    numbers.channel.decide_blended(detailed, broad, differs).then(forecast)
                } else {
                    let forecast = forecast();
                    numbers.channel.decide(contexts + forecast.push(), differs).then_some(forecast)
                };
                let changed = change.is_some();
                run = run << 1 | u32::from(changed);
                if let Some(forecast) = change {
                    self.code_word(&mut numbers, at, habit, forecast);
                }

                if plan.sample_time == Some(at) {
                    time = plan.time_between(memory, self.found, elapsed);
                } else if motion.shift != 0.0 && habit.plain_error <= habit.trend_error * 2.0 {
                    pace.observe(motion.shift, field.change(last, self.found[at]));
                }
                numbers.channel.charge(Account::Field { kind, field: at as u16, changed });
            }
        }
    }

    fn asleep(&self, memory: Memory, set: usize) -> u32 {
        self.plan.sent[set] & !memory.awake[set]
    }

    /// Codes which of the sleeping fields have changed.
    fn code_woken<D: Direction>(
        &self,
        channel: &mut Channel<D>,
        memory: Memory,
    ) -> [u32; MAX_SET_LEN] {
        let mut woken = [0; MAX_SET_LEN];
        // 0 before the first that wakes, 2 or 3 just after one or several, and otherwise 1.
        let mut run = 0;
        for (set, woken) in woken[..self.plan.sent.len()].iter_mut().enumerate() {
            for at in members(set, self.asleep(memory, set)) {
                let history = 4 * u32::from(memory.habits[at].has_changed());
                let context = self.plan.fields[at].contexts + WAKES + history + run;
                if channel.decide(context, self.given[at] != memory.words[at]) {
                    *woken |= bit_of(at);
                    run = 2 + u32::from(run >= 2);
                } else {
                    run = run.min(1);
                }
            }
        }
        woken
    }
}

/// A class for how long a value will have stood. Many last for a fixed time.
fn waited(habit: &Habit, reach: f32) -> u32 {
    (u32::from(habit.rest) + reach as u32).min(16) / 2
}
