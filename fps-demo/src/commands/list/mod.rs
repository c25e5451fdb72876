//! `list`: the servers on a hub or on the local network.

mod found;
mod search;

use super::run::{Outcome, Run, print};
use crate::game::Arena;
use found::table;
use fragwire::discovery::Filter;
use fragwire::io;
use fragwire::{Game, PublicKey};
use search::Search;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true).multiple(true))]
pub struct ListArgs {
    /// Ask this hub: an address, or the path of its hub file (repeatable)
    #[arg(long, value_name = "ADDR", group = "source")]
    hub: Vec<String>,
    /// Accept only a hub that proves this key
    #[arg(long, value_name = "HEX", requires = "hub")]
    hub_key: Option<PublicKey>,
    /// Search the local network, for hubs too
    #[arg(long, group = "source")]
    lan: bool,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Do not contact a hub's servers to measure their pings
    #[arg(long)]
    no_ping: bool,
    /// Only servers of this game
    #[arg(long, value_name = "NAME", default_value = Arena::NAME)]
    game: String,
    /// Only servers of this version
    #[arg(long, value_name = "S")]
    game_version: Option<String>,
    /// Only servers on this map
    #[arg(long, value_name = "NAME")]
    map: Option<String>,
    /// Only servers with this tag
    #[arg(long, value_name = "S")]
    tag: Option<String>,
    /// Only servers with a free seat
    #[arg(long)]
    not_full: bool,
    /// Only servers with a player
    #[arg(long)]
    not_empty: bool,
}

impl ListArgs {
    fn filter(&self) -> Filter {
        let mut filter = Filter::game(&self.game);
        (filter.version, filter.map) = (self.game_version.clone(), self.map.clone());
        (filter.tag, filter.not_full, filter.not_empty) =
            (self.tag.clone(), self.not_full, self.not_empty);
        filter
    }
}

/// Prints what was found. If a hub fails, what the other sources gave is printed before the error.
pub fn run(args: &ListArgs, run: &Run) -> Outcome {
    let locate =
        |name| io::locate_hub(String::as_str(name), args.hub_key)?.wait().map(|hub| (hub, name));
    let hubs = args.hub.iter().map(locate).collect::<Result<Vec<_>, _>>()?;
    let mut search = Search::new(run)?;
    let (mut found, failures) = search.gather(args.filter(), hubs, args.lan)?;
    if !args.no_ping {
        search.ping(&mut found.servers)?;
    }
    found
        .servers
        .sort_by_cached_key(|server| (server.listing.info.name.clone(), server.listing.address));

    if failures.len() < args.hub.len() + usize::from(args.lan) {
        print(if args.json { serde_json::to_string_pretty(&found)? } else { table(&found) });
        run.report(&found)?;
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("; ").into()) }
}
