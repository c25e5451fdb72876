//! A server and two clients as Bevy apps, on the simulator at 150 ms and 10% loss, and on real sockets.

mod game;
mod hosting;
mod picture;
mod replication;
mod searching;
mod shooting;
mod table;
