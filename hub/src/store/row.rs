//! One listing as it is stored.

use crate::record::Record;
use fragwire::discovery::internals::Value;
use fragwire::discovery::{Listing, PrivateCode};
use std::net::SocketAddr;
use std::sync::Arc;

/// A listing, and the end of its lease in milliseconds since 1970.
pub type Row = (Arc<Record>, u64);
/// A row as nested pairs, which have an encoding. The hub's IP is stored with port 0.
type Encoded = (Listing, (SocketAddr, (Option<SocketAddr>, (Option<PrivateCode>, u64))));

/// The bytes to store.
pub fn encode((record, expires): &Row) -> Option<Vec<u8>> {
    let hub = record.hub_ip.map(|ip| SocketAddr::new(ip, 0));
    let row: Encoded = (record.listing()?, (record.observed, (hub, (record.code, *expires))));
    Some(row.encoded())
}

/// The row in `bytes`, if they are well formed.
pub fn decode(bytes: &[u8]) -> Option<Row> {
    let (listing, (observed, (hub, (code, expires)))) = Encoded::take(bytes)?;
    Some((Arc::new(Record::new(&listing, observed, hub.map(|hub| hub.ip()), code)), expires))
}
