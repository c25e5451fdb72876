//! The servers that were found, as JSON and as a table.

use fragwire::PublicKey;
use fragwire::discovery::Listing;
use serde::Serialize;
use std::net::SocketAddr;

#[derive(Serialize)]
pub(super) struct Server {
    #[serde(flatten)]
    pub listing: Listing,
    pub ping_ms: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct LanHub {
    pub address: SocketAddr,
    pub key: PublicKey,
}

#[derive(Default, Serialize)]
pub(super) struct Found {
    pub servers: Vec<Server>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hubs: Vec<LanHub>,
}

/// The name comes last, since its width on a terminal is not known. The library has already
/// replaced whatever could steer one.
fn row(server: &Server) -> [String; 8] {
    let (listing, info) = (&server.listing, &server.listing.info);
    let bots = if info.bots > 0 { format!(" +{} bots", info.bots) } else { String::new() };
    [
        listing.id().to_string(),
        listing.address.to_string(),
        server.ping_ms.map_or("-".into(), |ping| format!("{ping:.0} ms")),
        format!("{}/{}{bots}", info.players, info.max_players),
        info.map.clone(),
        info.mode.clone(),
        if info.locked { "yes" } else { "no" }.into(),
        info.name.clone(),
    ]
}

pub fn table(found: &Found) -> String {
    let heading =
        ["ID", "ADDRESS", "PING", "PLAYERS", "MAP", "MODE", "LOCKED", "NAME"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(found.servers.iter().map(row)).collect();
    let mut lines: Vec<_> = match found.servers.len() {
        0 => vec!["no servers found".to_owned()],
        _ => vec![fragwire::runtime::columns(rows)],
    };
    lines.extend(
        found.hubs.iter().map(|hub| format!("hub at {} with key {}", hub.address, hub.key)),
    );
    lines.join("\n")
}
