//! What the authors of these games would have declared about their fields. The coder sees only
//! the hints, which any game can give, and never the names.

use fragwire::schema::{Field, Hint};
use std::collections::HashMap;

/// Positions and their velocities.
const MOTIONS: [(&str, &str); 2] = [("pos.trBase", "pos.trDelta"), ("origin", "velocity")];

pub(crate) fn declare(fields: &mut [Field], by_name: &HashMap<String, usize>) {
    for field in fields {
        let (stem, axis) = field.name.split_at(field.name.find('[').unwrap_or(field.name.len()));
        let rate = (MOTIONS.iter().find(|(position, _)| *position == stem))
            .and_then(|(_, velocity)| by_name.get(&format!("{velocity}{axis}")))
            .and_then(|&rate| u16::try_from(rate).ok());
        field.hint = match (stem, rate) {
            (_, Some(rate)) => Hint::Follows { rate },
            ("commandTime" | "pos.trTime", _) => Hint::SampleTime,
            ("apos.trTime" | "time" | "time2", _) => Hint::Timestamp,
            ("viewangles", _) => Hint::AngleGrid { turn: 360.0, steps: 1 << 16 },
            ("apos.trBase", _) => Hint::AngleGrid { turn: 360.0, steps: 360 },
            _ => Hint::None,
        };
    }
}
