//! The hints that help the coder to forecast a field.

/// What a game knows about how a field moves. A wrong hint costs bytes, never correctness.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Hint {
    /// Nothing: the coder finds out what it can.
    #[default]
    None,
    /// The field changes by another field's value each second, as a position does by a velocity.
    Follows {
        /// The other field's index in the same kind.
        rate: u16,
    },
    /// The field holds a moment that is usually near the snapshot's own, counted in ticks.
    Timestamp,
    /// The field is a timestamp that says when the entity's other fields were sampled, so motion
    /// goes by it and not by the snapshot's tick. A kind's first such field counts.
    SampleTime,
    /// The field is an exact float that holds an angle, usually a multiple of `turn / steps`.
    AngleGrid {
        /// The value of a full turn, such as 360.
        turn: f32,
        /// How many steps make a turn, up to 2^24.
        steps: u32,
    },
}
