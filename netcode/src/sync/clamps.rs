//! Counts the values that did not fit their fields, and logs the last such field of a state, once.

use super::GameLayout;
use crate::schema::{KindId, Quantised};
use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct Clamps {
    pub count: u64,
    logged: BTreeSet<(KindId, usize)>,
}

impl Clamps {
    /// `kind` is the value's place in the game's whole schema.
    #[inline]
    pub(super) fn note(&mut self, layout: &GameLayout, kind: KindId, value: Quantised) {
        self.count += u64::from(value.clamped);
        if value.clamped > 0 && self.logged.insert((kind, value.clamped_field)) {
            let kind = layout.kind(kind);
            tracing::warn!(
                kind = kind.name,
                field = kind.fields.get(value.clamped_field).map(|field| &field.name),
                "a value was clamped: it is NaN, or beyond its field's `range` or `max_len`"
            );
        }
    }
}
