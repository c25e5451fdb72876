use serde::{Deserialize, Serialize};

/// What a game knows about how a field moves. A wrong hint costs bytes, never correctness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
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
}
