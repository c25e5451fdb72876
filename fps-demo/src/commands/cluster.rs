//! `cluster`: a hub and several servers.

use super::run::{Common, Outcome, Run, ServerFlags};
use crate::game::Arena;
use fragwire_hub::Cluster;

/// With no flags. Bots give the first to arrive someone to fight.
const LAN_PARTY: &[&[(&str, &str)]] = &[
    &[("name", "Free for all"), ("map", "arena"), ("bots", "2")],
    &[("name", "Teams"), ("map", "foundry"), ("mode", "team-deathmatch"), ("bots", "2")],
    &[("name", "Duel"), ("map", "arena"), ("frag-limit", "10")],
];

#[derive(clap::Args)]
pub struct ClusterArgs {
    /// Start this many servers alike [default: those of --config, or three for a LAN party]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=32))]
    servers: Option<u8>,
    #[command(flatten)]
    server: ServerFlags,
}

pub fn run(args: ClusterArgs, common: Common) -> Outcome {
    let (run, settings) = Run::begin_cluster(args.server, common)?;
    let mut cluster = Cluster::new(settings, ["serve"]);
    cluster.servers = args.servers.map(usize::from);
    cluster.presets = LAN_PARTY;
    cluster.join_command = Some("fragwire-demo join".into());
    run.report(&cluster.run::<Arena>()?)
}
