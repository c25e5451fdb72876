//! Codes the next state of an entity that the baseline holds.

use super::forecast::Forecast;
use super::habit::Memory;
use super::numbers::Numbers;
use super::plan::Style;
use super::quad::{Quad, differing, members};
use super::{NEXT_TO_WAKE, State, Turn, WAKES};
use crate::snapshot::costs::Account;
use crate::snapshot::model::Channel;
use crate::wire::{Direction, SymbolModel};

/// In place of the number of quads to skip: that many and more, or all that are left.
const FURTHER: usize = SymbolModel::SYMBOLS as usize - 2;
const NO_MORE: usize = SymbolModel::SYMBOLS as usize - 1;

impl Memory<'_> {
    /// Whether a field that is asleep differs in `state`.
    #[inline(always)]
    pub fn any_wakes(&self, state: &[Quad]) -> bool {
        self.woken(state).fold(0, |all, lanes| all | lanes) != 0
    }

    #[inline(always)]
    fn woken(&self, state: &[Quad]) -> impl Iterator<Item = u32> {
        let quads = self.state.iter().zip(state).zip(self.awake);
        quads.map(|((&last, &new), &awake)| differing(last, new) & !u32::from(awake))
    }
}

impl State<'_> {
    /// `elapsed` is the time since the entity's last learned state, and `interval` the time
    /// between its last two.
    #[inline(always)]
    pub fn code_change<D: Direction>(
        self,
        channel: &mut Channel<D>,
        memory: Memory,
        any_wakes: bool,
        elapsed: f32,
        interval: f32,
    ) {
        let reach = (elapsed / interval.max(1.0)).clamp(1.0, 1024.0);
        let mut wakes_at =
            if any_wakes { self.code_next_to_wake(channel, memory, 0) } else { usize::MAX };
        let (mut numbers, mut time, mut run) = (Numbers::new(channel), elapsed, 0);
        for (at, &awake) in memory.awake.iter().enumerate() {
            if awake == 0 && at != wakes_at {
                continue;
            }
            let (kind, plan, habit) = (self.kind, &self.plan.quads[at], &memory.habits[at]);
            let turn = Turn { kind, plan, habit, last: &memory.state[at], given: self.quads[at] };
            let mut woken = 0;
            if at == wakes_at {
                woken = turn.code_woken(numbers.channel, plan.lanes & !u32::from(awake));
                wakes_at = self.code_next_to_wake(numbers.channel, memory, at + 1);
            }
            let lanes = u32::from(awake) | woken;
            if plan.style == Style::Discrete {
                for lane in members(lanes) {
                    let changed =
                        woken >> lane & 1 == 1 || turn.code_flag(&mut numbers, lane, run, reach);
                    run = run << 1 | u32::from(changed);
                    let word = match changed {
                        true => turn.code_discrete(numbers.channel, lane, Some((time, reach))),
                        false => turn.last.as_array()[lane],
                    };
                    turn.finish(&mut numbers, lane, word, &mut self.quads[at]);
                }
                continue;
            }
            let forecast =
                Forecast::new(habit, plan.motion(memory.state, self.quads, time), time, reach);
            turn.code(&mut numbers, lanes, self.clock, forecast, &mut self.quads[at]);
            if at == 0 {
                time = self.plan.time_between(memory, self.quads, elapsed);
            }
        }
    }

    /// Codes the first quad from `from` on in which a field wakes. It may be beyond the last.
    #[inline(never)]
    fn code_next_to_wake<D: Direction>(
        &self,
        channel: &mut Channel<D>,
        memory: Memory,
        mut from: usize,
    ) -> usize {
        let given =
            memory.woken(self.quads).skip(from).position(|lanes| lanes != 0).map(|gap| from + gap);
        while let Some(plan) = self.plan.quads.get(from) {
            let gap = given.map_or(NO_MORE, |at| at.saturating_sub(from).min(FURTHER));
            let gap = channel.choose(channel.hashed(plan.chances[0] + NEXT_TO_WAKE, 0), gap as u32)
                as usize;
            channel.charge(Account::Shared(self.kind));
            match gap {
                NO_MORE => break,
                FURTHER => from += FURTHER,
                _ => return from + gap,
            }
        }
        usize::MAX
    }
}

impl Turn<'_> {
    /// Codes which of the sleeping lanes have changed.
    #[inline(never)]
    fn code_woken<D: Direction>(&self, channel: &mut Channel<D>, asleep: u32) -> u32 {
        let purpose = self.plan.chances[0] + WAKES;
        let past =
            differing(self.habit.is_blank(), Quad::ZERO) << 4 | differing(*self.last, Quad::ZERO);
        let (detailed, broad) =
            (channel.hashed(purpose, (past + 1) << 4 | asleep), channel.hashed(purpose, asleep));
        let woken =
            channel.choose_blended(detailed, broad, differing(*self.last, self.given) & asleep);
        channel.charge(Account::Shared(self.kind));
        woken & asleep
    }
}
