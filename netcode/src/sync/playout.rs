//! Moves the drawn moment through the snapshots, with no jumps.
//!
//! The moment never passes the newest snapshot. When that is late, the time beyond it goes into a
//! guess, which is added to what is drawn. Once snapshots come again the guess is given back, and
//! the moment runs faster to match. Steady motion stays steady throughout, and any other is
//! followed along its true path.

use super::coverage::Received;
use super::sight::{Guess, Moment, PARTS, Sight, max_extrapolation};
use crate::base::Tick;

/// A guess is given back at this share of real time.
const REPAYMENT: f64 = 0.5;
/// The least share of real time at which the drawn time runs, while it waits for a longer delay.
const SLOWEST: f64 = 0.25;

/// How the view clock has moved. Times are in ticks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    pub target: f64,
    /// How much of the target's move was no jump.
    pub advance: f64,
    /// The share of a gap that is left after that time.
    pub share_left: f64,
}

#[derive(Debug)]
pub(super) struct Playout {
    base: Tick,
    /// The drawn time, guesses included, in ticks since `base`.
    time: f64,
    sight: Sight,
    /// Less than a part of repayment that is still due.
    repayment: f64,
    max_guess: f64,
    has_ended: bool,
}

impl Playout {
    pub fn new(first: Tick, tick_rate: u32) -> Self {
        let sight = Sight { at: Moment::at(first), from: first, to: first, ..Sight::default() };
        let max_guess = max_extrapolation(tick_rate).into();
        Self { base: first, time: 0.0, sight, repayment: 0.0, max_guess, has_ended: false }
    }

    pub fn sight(&self) -> &Sight {
        &self.sight
    }

    /// The moment at which steady motion is drawn.
    pub fn time(&self) -> Moment {
        Moment::after(self.base, self.time)
    }

    /// Says that no snapshot will follow the newest. Time then runs on past it, with no guess, so
    /// that entities which are drawn late arrive too.
    pub fn end(&mut self) {
        self.has_ended = true;
    }

    pub fn advance(&mut self, progress: Progress, received: &Received) {
        let Some(newest) = received.newest() else { return };
        let Progress { mut target, advance, share_left } = progress;
        let mut least_speed = if self.time > 0.0 { SLOWEST } else { 0.0 };
        let mut furthest = newest.since(self.base) as f64 + self.max_guess;
        let mut last = Moment::at(newest);
        // Time that a slow server has lost is no gap to close.
        target = target.min(furthest);
        if self.has_ended {
            // No more samples come to set the clock right.
            target = target.max(furthest - 5.0 * self.max_guess);
            (least_speed, furthest, last) = (1.0, f64::INFINITY, Moment::at(Tick(u64::MAX / 2)));
        }
        // After a stall, the lost time is made up as fast as a correction fades.
        let wanted = target - (target - advance - self.time) * share_left;
        self.time = wanted.max(self.time + least_speed * advance).min(furthest).max(self.time);

        self.repayment += REPAYMENT * advance * f64::from(PARTS);
        let mut due = self.repayment as u32;
        self.repayment = self.repayment.fract();
        let mut guesses = self.sight.guesses;
        for guess in &mut guesses {
            let paid = due.min(guess.parts);
            (guess.parts, due) = (guess.parts - paid, due - paid);
        }
        let guessed = guesses.iter().map(|guess| i64::from(guess.parts)).sum::<i64>();
        let at = self.time().plus(-guessed);
        let most = self.max_guess as u32 * PARTS;
        let beyond = at.parts_since(last).clamp(0, most.into()) as u32;
        if guesses[0].parts == 0 {
            guesses = [guesses[1], Guess::default()];
        }
        if beyond > 0 {
            let is_taken = guesses[0].parts > 0 && guesses[0].ticks[2] != newest;
            let guess = &mut guesses[usize::from(is_taken)];
            if guess.parts == 0 {
                guess.ticks = received.guess_ticks();
            }
            guess.parts = most.min(guess.parts + beyond);
        }

        let at = at.min(last).max(self.sight.at);
        let from = received.at_or_before(at.tick).unwrap_or(at.tick);
        let guesses = guesses.map(|guess| if guess.parts == 0 { Guess::default() } else { guess });
        self.sight = Sight { at, from, to: received.after(from).unwrap_or(from), guesses };
    }
}
