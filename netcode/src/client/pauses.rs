//! Turns the drawn moment into the game's time, which stands still in a pause.

use crate::base::Tick;
use crate::sync::Moment;
use std::collections::VecDeque;

/// The newest snapshot's count of paused ticks will not do: a short pause can be over before it is drawn.
#[derive(Default)]
pub(super) struct Pauses {
    /// The paused ticks that have been drawn.
    passed: u64,
    /// Each later snapshot that counts more, with its count.
    ahead: VecDeque<(Tick, u64)>,
}

impl Pauses {
    /// Takes in the count of the newest snapshot.
    pub fn note(&mut self, tick: Tick, paused_ticks: u64) {
        if self.ahead.back().map_or(self.passed, |(_, count)| *count) != paused_ticks {
            self.ahead.push_back((tick, paused_ticks));
        }
    }

    pub fn pass(&mut self, drawn: Tick) {
        while let Some((_, count)) = self.ahead.pop_front_if(|(tick, _)| *tick <= drawn) {
            self.passed = count;
        }
    }

    /// The game's tick, with its fraction, at a moment that is no earlier than the last.
    pub fn game_time(&mut self, drawn: Moment) -> f64 {
        self.pass(drawn.tick);
        let running = (drawn.tick - self.passed).0 as f64 + f64::from(drawn.since(drawn.tick));
        self.ahead.front().map_or(running, |&(tick, count)| running.min((tick - count).0 as f64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_counts_when_it_is_drawn_and_not_when_it_arrives() {
        let mut pauses = Pauses::default();
        for (tick, count) in [(10, 0), (11, 0), (12, 1), (13, 2), (14, 2), (15, 2)] {
            pauses.note(Tick(tick), count);
        }
        let times = [10.5, 11.5, 12.5, 13.5, 14.5].map(|at| Moment::after(Tick(0), at));
        assert_eq!(times.map(|at| pauses.game_time(at)), [10.5, 11.0, 11.0, 11.5, 12.5]);
    }
}
