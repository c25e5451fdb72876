//! Hubs, servers and players in the simulator.

mod addresses;
mod game;
mod guards;
mod joining;
mod leases;
mod lists;
mod nats;
mod queries;
mod relay;
mod world;
