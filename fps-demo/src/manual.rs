//! Has `cargo test` compile the Rust in the manual, with every feature of the library.
//! `tests/manual.rs` checks that no page is missing here.

#[doc = include_str!("../../docs/discovery.md")]
mod discovery {}

#[doc = include_str!("../../docs/downloads.md")]
mod downloads {}

#[doc = include_str!("../../docs/nat.md")]
mod nat {}

#[doc = include_str!("../../docs/performance.md")]
mod performance {}

#[doc = include_str!("../../docs/runtime.md")]
mod runtime {}

#[doc = include_str!("../../docs/schema.md")]
mod schema {}

#[doc = include_str!("../../docs/tickets.md")]
mod tickets {}

#[doc = include_str!("../../docs/large-state.md")]
mod large_state {}

#[doc = include_str!("../../docs/prediction.md")]
mod prediction {}

#[doc = include_str!("../../docs/replays.md")]
mod replays {}
