//! A moment between ticks, and the snapshots that it is drawn from.

use crate::base::Tick;

/// The parts of a tick. A client draws at whole parts, so the server can rebuild what it drew.
pub(crate) const PARTS: u32 = 256;

/// A time between ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Moment {
    pub tick: Tick,
    /// Below [`PARTS`].
    pub part: u32,
}

impl Moment {
    pub fn at(tick: Tick) -> Self {
        Self { tick, part: 0 }
    }

    /// The moment `ticks` after `base`, which may be before it.
    pub fn after(base: Tick, ticks: f64) -> Self {
        Self::at(base).plus((ticks * f64::from(PARTS)).floor() as i64)
    }

    pub fn plus(self, parts: i64) -> Self {
        let parts = parts.saturating_add(self.part.into());
        Self {
            tick: Tick(self.tick.0.saturating_add_signed(parts.div_euclid(PARTS.into()))),
            part: parts.rem_euclid(PARTS.into()) as u32,
        }
    }

    /// The parts from `earlier` to this moment; negative if it is later.
    pub fn parts_since(self, earlier: Self) -> i64 {
        let ticks = self.tick.0.wrapping_sub(earlier.tick.0) as i64;
        ticks
            .saturating_mul(PARTS.into())
            .saturating_add(i64::from(self.part) - i64::from(earlier.part))
    }

    /// The ticks from `earlier` to this moment.
    pub fn since(self, earlier: Tick) -> f32 {
        self.tick.since(earlier) as f32 + self.part as f32 / PARTS as f32
    }

    /// The first tick that is not before it.
    pub fn ceiling(self) -> Tick {
        self.tick + u64::from(self.part > 0)
    }
}

/// Motion that was guessed while a snapshot was late, and has not been given back yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Guess {
    /// The snapshots that show the motion, oldest first. The last was the newest at the time.
    pub ticks: [Tick; 3],
    /// For how long it is carried on. With 0 there is no guess.
    pub parts: u32,
}

/// All that it takes to draw an interpolated entity from its states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sight {
    pub at: Moment,
    /// The snapshots on each side of the moment.
    pub from: Tick,
    pub to: Tick,
    /// One guess can begin while the last is still being given back.
    pub guesses: [Guess; 2],
}

impl Sight {
    /// Whether the two give the same pose. On a snapshot's own tick, the next one plays no part.
    pub fn is_drawn_as(&self, other: &Self) -> bool {
        let to = if self.at == Moment::at(self.from) { other.to } else { self.to };
        Self { to, ..*self } == *other
    }

    pub fn is_guessing(&self) -> bool {
        self.guesses.iter().any(|guess| guess.parts > 0)
    }

    /// The oldest snapshot that it uses.
    pub fn oldest(&self) -> Tick {
        let guesses = self.guesses.iter().filter(|guess| guess.parts > 0);
        guesses.map(|guess| guess.ticks[0]).fold(self.from, Tick::min)
    }
}

/// The most ticks that motion is guessed past the newest snapshot: 50 ms.
pub(crate) fn max_extrapolation(tick_rate: u32) -> u32 {
    tick_rate.div_ceil(20)
}

/// The most ticks that the snapshots of a guess span. Older ones say little about the motion now.
pub(crate) fn max_guess_span(tick_rate: u32) -> u32 {
    (tick_rate / 2).max(2)
}
