//! A server and its clients in the simulator, through the public API.

mod api;
mod baselines;
mod calls;
mod clocks;
mod consoles;
mod counters;
mod dishonest;
#[expect(dead_code, reason = "an example's `main`")]
#[path = "../../examples/duel.rs"]
mod duel;
mod effects;
#[expect(dead_code, reason = "an example's `main`")]
#[path = "../../examples/football.rs"]
mod football;
mod leaving;
mod lifetimes;
mod overload;
mod prediction;
mod rates;
mod rewinding;
mod scenario;
mod seats;
mod settling;
#[cfg(feature = "tickets")]
mod tickets;
mod visibility;
mod worlds;
mod yard;
