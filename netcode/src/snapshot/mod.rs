//! Snapshots: the server's history of the world, and the coder that tells a client what is new.
//!
//! This folder works on quantised words, and knows nothing of games or sessions.
//! `docs/snapshots.md` describes the format and the rules that keep both sides in step.
//!
//! ```
//! use fragwire::internals::snapshot::{Candidate, Decoder, Encoder, History};
//! use fragwire::schema::{Encoding, Field, Kind, Schema};
//! use fragwire::{EntityId, Tick};
//! use std::sync::Arc;
//!
//! let health = Field::new("health", Encoding::Int { bits: 8, signed: false });
//! let schema = Arc::new(Schema::new(vec![Kind::new("Player", vec![health])])?);
//! let mut history = History::new(schema.clone(), 64, 128);
//! let mut encoder = Encoder::new(&history);
//! let mut decoder = Decoder::new(schema, 64, 128);
//!
//! let player = EntityId::new(0, 0);
//! history.begin(Tick(1));
//! history.set(player, 0, &[100]);
//! let mut datagram = Vec::new();
//! encoder.encode(&history, &[Candidate::new(player)], 1100, &mut datagram);
//!
//! decoder.decode(&datagram)?;
//! assert_eq!(decoder.get(player).unwrap().words, [100]);
//! encoder.acknowledge(&history, decoder.acks().unwrap());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arena;
mod baseline;
mod batch;
mod body;
mod candidate;
mod contents;
mod contexts;
mod costs;
mod decoder;
mod encoder;
mod fields;
mod header;
mod history;
mod in_flight;
mod layout;
mod model;
mod packing;
mod record;
mod sent_view;
mod store;
mod template;
#[cfg(test)]
mod tests;
mod tracker;
mod view;

pub use batch::Removal;
pub use candidate::Candidate;
pub(crate) use contents::{Contents, Standing};
pub use costs::{Costs, FieldCost, KindCost};
pub use decoder::{DecodeError, Decoder};
pub use encoder::{Encoded, Encoder};
pub use header::{Acks, Label};
pub use history::History;
pub use sent_view::SentView;
pub use view::Seen;
