//! Hubs, servers and players in the simulator.

mod addresses;
mod guards;
mod leases;
mod lists;
mod queries;
mod relay;
mod world;
