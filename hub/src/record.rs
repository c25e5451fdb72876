//! What is kept, and stored, about one server.

use fragwire::PublicKey;
use fragwire::discovery::internals::Value;
use fragwire::discovery::{Filter, Listing, ListingId, PrivateCode};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::{IpAddr, SocketAddr};

/// The listing is held encoded, which takes half the memory. What a search needs is beside it.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub(crate) key: PublicKey,
    /// Where the server is heard from.
    pub(crate) observed: SocketAddr,
    /// Which of the hub's addresses it talks to. Its NAT lets in no other.
    pub(crate) hub_ip: Option<IpAddr>,
    pub(crate) code: Option<PrivateCode>,
    pub(crate) players: u16,
    is_full: bool,
    /// Of the game, the version, the map and the tag. They are too long to be made to collide,
    /// which would let one request have every record that it scans decoded.
    digests: [u64; 4],
    encoded: Box<[u8]>,
}

fn digest(text: &String) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

impl Record {
    pub(crate) fn new(
        listing: &Listing,
        observed: SocketAddr,
        hub_ip: Option<IpAddr>,
        code: Option<PrivateCode>,
    ) -> Self {
        let info = &listing.info;
        Self {
            key: listing.key,
            observed,
            hub_ip,
            code,
            players: info.players,
            is_full: info.players >= info.max_players,
            digests: [&info.game, &info.version, &info.map, &info.tag].map(digest),
            encoded: listing.encoded().as_slice().into(),
        }
    }

    pub(crate) fn id(&self) -> ListingId {
        ListingId::of(&self.key)
    }

    pub(crate) fn listing(&self) -> Option<Listing> {
        Listing::take(&self.encoded)
    }
}

/// A filter that rules most records out without decoding them.
pub(crate) struct Sieve<'a> {
    filter: &'a Filter,
    digests: [Option<u64>; 4],
}

impl<'a> Sieve<'a> {
    pub(crate) fn new(filter: &'a Filter) -> Self {
        let texts = [&filter.game, &filter.version, &filter.map, &filter.tag];
        Self { filter, digests: texts.map(|text| text.as_ref().map(digest)) }
    }

    /// The record's listing, if it passes the filter.
    pub(crate) fn pass(&self, record: &Record) -> Option<Listing> {
        let mut digests = self.digests.iter().zip(record.digests);
        let is_ruled_out = digests.any(|(wanted, found)| wanted.is_some_and(|w| w != found))
            || (self.filter.not_full && record.is_full)
            || (self.filter.not_empty && record.players == 0);
        if is_ruled_out { None } else { record.listing().filter(|l| self.filter.matches(&l.info)) }
    }
}
