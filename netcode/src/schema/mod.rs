//! Field descriptions and quantisation.

mod description;
mod hint;

pub use description::{Audience, Encoding, Field, Kind, KindId, Schema, SchemaError};
pub use hint::Hint;

/// What the crate root offers from this folder.
pub(crate) mod exports {}
