use crate::base::Tick;

/// The parts of a tick. A client draws at whole parts, so the server can rebuild what it drew.
pub(super) const PARTS: u32 = 32;

/// A time between ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub tick: Tick,
    /// Below [`PARTS`].
    pub part: u32,
}

impl Moment {
    /// The moment `ticks` after `base`, which may be before it.
    pub fn after(base: Tick, ticks: f64) -> Self {
        let parts = (ticks * f64::from(PARTS)).floor() as i64;
        Self {
            tick: Tick(base.0.saturating_add_signed(parts.div_euclid(PARTS.into()))),
            part: parts.rem_euclid(PARTS.into()) as u32,
        }
    }

    /// The ticks from `earlier` to this moment.
    pub fn since(self, earlier: Tick) -> f32 {
        self.tick.since(earlier) as f32 + self.part as f32 / PARTS as f32
    }
}

/// What a client draws: a moment, and the two snapshots that it blends or extrapolates to reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sight {
    pub at: Moment,
    pub from: Tick,
    pub to: Tick,
}

/// Which moment of the world a player saw when giving an input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// Parts of a tick from the moment seen to the input's tick.
    pub(crate) age: u16,
    /// Whole ticks from each of the two snapshots to the input's tick.
    pub(crate) from: u16,
    pub(crate) to: u16,
}

/// How far the server believes a client's claim of what it saw. All are in ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ViewLimits {
    pub age: f32,
    /// The most between the two snapshots; a wider pair would draw a line through made-up places.
    pub span: u16,
    pub extrapolation: u16,
}

impl View {
    pub(crate) fn of(sight: Sight, input_tick: Tick) -> Self {
        let age = |tick| u16::try_from(input_tick.since(tick)).unwrap_or(u16::MAX);
        let parts = (u32::from(age(sight.at.tick)) * PARTS).saturating_sub(sight.at.part);
        Self {
            age: u16::try_from(parts).unwrap_or(u16::MAX),
            from: age(sight.from),
            to: age(sight.to),
        }
    }

    /// How many ticks old the moment is, at the input's tick.
    pub fn age_ticks(self) -> f32 {
        f32::from(self.age) / PARTS as f32
    }

    /// The most ticks that rebuilding the view looks back.
    pub(crate) fn reach(self) -> u64 {
        self.from.into()
    }

    pub(super) fn sight(self, input_tick: Tick) -> Sight {
        Sight {
            at: Moment::after(input_tick, -f64::from(self.age_ticks())),
            from: input_tick - self.from.into(),
            to: input_tick - self.to.into(),
        }
    }

    /// The view of a client that had the snapshots on both sides of the moment.
    pub(super) fn between_neighbours(age: u16) -> Self {
        let from = age.div_ceil(PARTS as u16);
        Self { age, from, to: from.saturating_sub(1).max(1).min(from) }
    }

    /// The nearest view to this claim that is within the limits.
    pub(crate) fn held_to(self, limits: ViewLimits) -> Self {
        let parts = |ticks: u16| u32::from(ticks) * PARTS;
        let oldest = (limits.age * PARTS as f32) as u16;
        let plausible = self.age <= oldest
            && (1..=self.from).contains(&self.to)
            && self.from - self.to <= limits.span
            && parts(self.from) >= self.age.into()
            && parts(self.to) <= u32::from(self.age) + parts(limits.extrapolation);
        if plausible {
            self
        } else {
            Self::between_neighbours(self.age.min(oldest).max(PARTS as u16))
        }
    }
}
