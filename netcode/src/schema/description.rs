use super::Hint;
use serde::{Deserialize, Serialize};

/// A kind's index in its schema.
pub type KindId = u16;

/// How a field's value maps to one word of `Encoding::bits` bits. Higher bits are always zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Encoding {
    /// An integer, in two's complement if it is signed.
    Int {
        /// 1 to 32.
        bits: u8,
        /// Whether the top bit is a sign.
        signed: bool,
    },
    /// One of `count` cases that have no order: a bool, an option or an enum.
    Choice {
        /// How many cases there are.
        count: u32,
    },
    /// A multiple of `step`. The word is the signed multiple, so that a zero word means 0.0.
    Quantised {
        /// The distance between neighbouring values.
        step: f64,
        /// The lowest multiple.
        min: i32,
        /// The highest multiple.
        max: i32,
    },
    /// A share of a full turn, which wraps.
    Angle {
        /// 1 to 24.
        bits: u8,
    },
    /// The bit pattern of an `f32`.
    Float,
}

impl Encoding {
    /// The width of the word.
    pub fn bits(self) -> u32 {
        match self {
            Self::Int { bits, .. } | Self::Angle { bits } => bits.into(),
            Self::Choice { count } => (32 - count.saturating_sub(1).leading_zeros()).max(1),
            Self::Quantised { min, max, .. } => {
                33 - (!min).max(min).max(max).max(!max).leading_zeros()
            }
            Self::Float => 32,
        }
    }
}

/// Who is sent a field. Everyone else reads a zero word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Audience {
    /// Every client that is sent the entity.
    #[default]
    Everyone,
    /// The owner, and clients in the entity's group.
    Group,
    /// The client whose player owns the entity.
    Owner,
    /// No client.
    Server,
}

/// One word of an entity's state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// The path to the field, such as `position.x`.
    pub name: String,
    /// How the value maps to the word.
    pub encoding: Encoding,
    /// Who is sent it.
    pub audience: Audience,
    /// Whether it blends between snapshots. Otherwise it steps.
    pub blends: bool,
    /// Whether it is an input that acts for one tick, so that a repeated input reads zero here.
    pub pulse: bool,
    /// How it tends to move.
    pub hint: Hint,
}

impl Field {
    /// A field for everyone that steps.
    pub fn new(name: impl Into<String>, encoding: Encoding) -> Self {
        let (audience, hint) = Default::default();
        Self { name: name.into(), encoding, audience, blends: false, pulse: false, hint }
    }
}

/// One kind of entity: a fixed list of fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Kind {
    /// The kind's name.
    pub name: String,
    /// Its fields, one for each word of its state.
    pub fields: Vec<Field>,
}

impl Kind {
    /// A kind with these fields.
    pub fn new(name: impl Into<String>, fields: Vec<Field>) -> Self {
        Self { name: name.into(), fields }
    }
}

/// Why kinds do not make a schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// Kind ids have 16 bits.
    #[error("a schema has at most 65,535 kinds")]
    TooManyKinds,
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
        Ok(Self { kinds })
    }

    /// The kinds, in the order of their ids.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }
}
