//! Allow and deny lists, by player key, address or range, each rule with a reason and an expiry.
//!
//! The most specific rule decides: a key, then the narrowest range, then `everyone`. On a tie,
//! `deny` wins. A player whom no rule names is let in. `io::FilterFile` keeps the lists on disk.
//!
//! A ready-made server applies its list by itself. Any other asks it in a
//! [join filter](crate::Server::add_join_filter).
//!
//! ```
//! use fragwire::{PublicKey, services::bans::Filters};
//!
//! let filters: Filters = "deny 10.0.0.0/8 never Spam\nallow 10.1.2.3".parse()?;
//! let (key, unix_seconds) = (PublicKey([7; 32]), 1_800_000_000);
//! let ban = filters.denial(key, Some([10, 9, 9, 9].into()), unix_seconds);
//! assert_eq!(ban.unwrap().explanation(), "Spam");
//! assert!(filters.denial(key, Some([10, 1, 2, 3].into()), unix_seconds).is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calendar;
mod filters;
mod rule;

pub use filters::Filters;
pub use rule::{Action, ParseRuleError, Rule, Subject};
