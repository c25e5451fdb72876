//! Metrics in Prometheus's text format.
//!
//! ```
//! use fragwire::services::metrics::Exposition;
//!
//! let mut page = Exposition::default();
//! page.gauge("game_players", "Players in the match.", 3.0);
//! page.counters("game_kills_total", "Kills by weapon.", "weapon", [("rail", 2), ("rocket", 5)]);
//! assert!(page.finish().contains("game_kills_total{weapon=\"rail\"} 2\n"));
//! ```

mod exposition;
mod histogram;
mod server;

pub use exposition::Exposition;
pub use histogram::Histogram;
