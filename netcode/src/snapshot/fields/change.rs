//! Codes the next state of an entity that the baseline holds.

use super::forecast::Forecast;
use super::numbers::Numbers;
use super::plan::Style;
use super::predictor::{References, elapsed};
use super::quad::{Quad, differing, members};
use super::{NEXT_TO_WAKE, State, Turn, WAKES};
use crate::snapshot::costs::Account;
use crate::snapshot::model::{Channel, Context};
use crate::wire::{Direction, SymbolModel};

/// In place of the number of quads to skip: that many and more, or all that are left.
const FURTHER: usize = SymbolModel::SYMBOLS as usize - 2;
const NO_MORE: usize = SymbolModel::SYMBOLS as usize - 1;

impl References<'_> {
    /// The lanes of a quad that are asleep, and differ in `state`.
    #[inline(always)]
    fn woken(&self, state: &[Quad], at: usize) -> u32 {
        differing(self.states[0][at], state[at]) & !u32::from(self.awake[at])
    }
}

impl State<'_> {
    /// `any_wakes` is the first of 64 contexts.
    #[inline(always)]
    pub fn code_change<D: Direction>(
        self,
        channel: &mut Channel<D>,
        references: &References,
        any_wakes: Context,
    ) {
        let (last, [clock, earlier_clock, ..]) = (references.states[0], references.clocks);
        let (elapsed, interval) = (elapsed(clock, self.clock), elapsed(earlier_clock, clock));
        let interval = if references.count > 1 { interval.max(1.0) } else { 1.0 };
        let reach = (elapsed / interval).clamp(1.0, 1024.0);
        let class = (references.count as u32 - 1) * 16 + references.activity * 2;
        let woken = |all, at| all | references.woken(self.quads, at);
        let given = !D::READS && (0..last.len()).fold(0, woken) != 0;
        let any_wakes = channel.decide(any_wakes + class + u32::from(reach > 1.5), given);
        channel.charge(Account::State(self.kind));

        let mut wakes_at =
            if any_wakes { self.code_next_to_wake(channel, references, 0) } else { usize::MAX };
        let (mut numbers, mut time, mut run) = (Numbers::new(channel), elapsed, 0);
        for (at, (plan, &awake)) in self.plan.quads.iter().zip(references.awake).enumerate() {
            let awake = u32::from(awake);
            if awake == 0 && at != wakes_at {
                continue;
            }
            let (kind, predictor) = (self.kind, &references.predictor(plan, at));
            let turn = Turn { kind, plan, predictor, last: &last[at], given: self.quads[at] };
            let mut woken = 0;
            if at == wakes_at {
                woken = turn.code_woken(numbers.channel, plan.lanes & !awake);
                wakes_at = self.code_next_to_wake(numbers.channel, references, at + 1);
            }
            let lanes = awake | woken;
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
                Forecast::new(predictor, plan.motion(last, self.quads, time), time, reach);
            turn.code(&mut numbers, lanes, self.clock, forecast, &mut self.quads[at]);
            if at == 0 {
                time = references.time_between(self.plan, last, self.quads, elapsed);
            }
        }
    }

    /// Codes the first quad from `from` on in which a field wakes. It may be beyond the last.
    #[inline(never)]
    fn code_next_to_wake<D: Direction>(
        &self,
        channel: &mut Channel<D>,
        references: &References,
        mut from: usize,
    ) -> usize {
        let end = if D::READS { from } else { self.quads.len() };
        let given = (from..end).find(|&at| references.woken(self.quads, at) != 0);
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
        let past = differing(*self.last, Quad::ZERO);
        let (detailed, broad) =
            (channel.hashed(purpose, (past + 1) << 4 | asleep), channel.hashed(purpose, asleep));
        let woken =
            channel.choose_blended(detailed, broad, differing(*self.last, self.given) & asleep);
        channel.charge(Account::Shared(self.kind));
        woken & asleep
    }
}
