//! `serve`: a dedicated server.

use super::run::{Common, Outcome, Run, ServerFlags};
use crate::hosting::ArenaServer;
use fragwire::runtime::DedicatedServer;

pub fn run(flags: ServerFlags, common: Common) -> Outcome {
    let (run, settings) = Run::begin_server(flags, common)?;
    let mut server = DedicatedServer::start_program(settings)?;
    let (report, outcome) = ArenaServer::new(&mut server)?.run(server);
    run.report(&report)?;
    Ok(outcome?)
}
