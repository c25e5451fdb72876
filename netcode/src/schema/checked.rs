//! A game's kinds, once they are known to fit a snapshot.

use super::{Audience, Encoding, Field, Hint, Kind, KindId};
use crate::base::printable;

/// What one entity may cost when every field changes, so that it fits a snapshot by itself.
const MAX_KIND_BYTES: usize = 1000;
/// The coder's cost of saying how large a change is. A narrow field pays its own width instead.
const FIELD_OVERHEAD_BITS: u32 = 8;
/// Bounds the fields that are never sent, which the size of a datagram does not.
const MAX_FIELDS: usize = 4096;
/// Names in errors are cut to this, since a schema can come from a file.
const SHOWN_NAME_BYTES: usize = 120;

/// Why kinds do not make a schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// Kind ids have 16 bits.
    #[error("a schema has at most 65,535 kinds")]
    TooManyKinds,
    /// A kind has more fields than the history keeps.
    #[error("`{kind}` has {fields} fields, and a kind has at most {MAX_FIELDS}; split it")]
    #[non_exhaustive]
    TooManyFields {
        /// The kind's name.
        kind: String,
        /// How many it has.
        fields: usize,
    },
    /// One entity of this kind might not fit in a snapshot.
    #[error(
        "`{kind}` can take {bytes} bytes, and a datagram has room for {MAX_KIND_BYTES}; lower a \
         `max_len`, give floats a `range`, mark fields `server_only`, or move a part into entities of another kind"
    )]
    #[non_exhaustive]
    KindTooLarge {
        /// The kind's name.
        kind: String,
        /// Its size when every field changes.
        bytes: usize,
    },
    /// A field's description cannot work.
    #[error("field `{field}` of `{kind}`: {problem}")]
    #[non_exhaustive]
    BadField {
        /// The kind's name.
        kind: String,
        /// The field's name.
        field: String,
        /// What is wrong with it.
        problem: &'static str,
    },
}

/// A checked list of kinds.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    kinds: Vec<Kind>,
}

impl Schema {
    /// Checks the kinds.
    pub fn new(kinds: Vec<Kind>) -> Result<Self, SchemaError> {
        KindId::try_from(kinds.len()).map_err(|_| SchemaError::TooManyKinds)?;
        kinds.iter().try_for_each(check_kind)?;
        Ok(Self { kinds })
    }

    /// The kinds, in the order of their ids.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// All that a client has to know of it.
    pub(crate) fn without_server_fields(&self) -> Self {
        Self { kinds: self.kinds.iter().map(Kind::without_server_fields).collect() }
    }
}

fn check_kind(kind: &Kind) -> Result<(), SchemaError> {
    let name = || printable(&kind.name, SHOWN_NAME_BYTES);
    if kind.fields.len() > MAX_FIELDS {
        return Err(SchemaError::TooManyFields { kind: name(), fields: kind.fields.len() });
    }
    for (index, field) in kind.fields.iter().enumerate() {
        if let Some(problem) = problem_of(field, index, &kind.fields) {
            let field = printable(&field.name, SHOWN_NAME_BYTES);
            return Err(SchemaError::BadField { kind: name(), field, problem });
        }
    }
    let sent = kind.fields.iter().filter(|field| field.audience != Audience::Server);
    let widths = sent.map(|field| field.encoding.bits());
    let bits: u32 = widths.map(|bits| bits + bits.min(FIELD_OVERHEAD_BITS)).sum();
    match bits.div_ceil(8) as usize {
        bytes if bytes > MAX_KIND_BYTES => Err(SchemaError::KindTooLarge { kind: name(), bytes }),
        _ => Ok(()),
    }
}

fn problem_of(field: &Field, index: usize, all: &[Field]) -> Option<&'static str> {
    let count = all.len();
    if field.fault.is_some() {
        return field.fault;
    }
    match field.encoding {
        Encoding::Int { bits: 0 | 33.., .. } => return Some("an integer has 1 to 32 bits"),
        Encoding::Angle { bits: 0 | 25.. } => return Some("an angle has 1 to 24 bits"),
        Encoding::Choice { count: 0 } => return Some("a choice needs at least one case"),
        Encoding::Quantised { step, .. } if !(step.is_finite() && step > 0.0) => {
            return Some("the step must be a finite number above zero");
        }
        Encoding::Quantised { min, max, .. } if min > max => {
            return Some("the lowest multiple is above the highest");
        }
        _ => {}
    }
    if let Hint::Follows { rate } = field.hint
        && (usize::from(rate) >= count || usize::from(rate) == index)
    {
        return Some("it must follow another field of the same kind");
    }
    let is_seen_too = |leader: &[Field]| leader.iter().all(|it| it.audience <= field.audience);
    if !field.steps_with.iter().all(|leader| all.get(leader.clone()).is_some_and(is_seen_too)) {
        return Some(
            "it must step with a field of the same kind that is sent to all who see this one",
        );
    }
    if usize::from(field.tag_distance) > index || (field.starts_rotation && index + 4 > count) {
        return Some("it is part of an option, enum, list or quaternion whose rest is missing");
    }
    None
}
