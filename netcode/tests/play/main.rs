//! A server and its clients in the simulator, through the public API.

mod api;
mod baselines;
mod calls;
mod clocks;
mod consoles;
mod counters;
mod dishonest;
mod effects;
mod leaving;
mod lifetimes;
mod overload;
mod prediction;
mod rates;
mod rewinding;
mod scenario;
mod seats;
#[cfg(feature = "tickets")]
mod tickets;
mod visibility;
mod worlds;
mod yard;
