//! A server as a hub lists it, and filters on that.

use super::fields::record;
use super::info::{cut_long, cut_short};
use super::network::seen_through;
use super::{ListingId, ServerInfo};
use crate::base::PublicKey;
use serde::{Serialize, Serializer};
use std::net::{IpAddr, SocketAddr};

/// The local addresses that a listing holds.
pub const MAX_LOCAL_ADDRESSES: usize = 8;

/// One server in a list. It serialises as an entry of a hub's `/servers.json`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// The server's key. A hub lists only a key that the server has proven to hold.
    pub key: PublicKey,
    /// Where the server is reached from outside its own network.
    pub address: SocketAddr,
    /// Where the server says it is reached from inside its own network.
    pub local_addresses: Vec<SocketAddr>,
    /// The server's protocol slot, if its port is one.
    pub slot: Option<u8>,
    /// The server's description.
    pub info: ServerInfo,
    /// Whether the server may share a network with whoever asked, such as behind one router.
    pub nearby: bool,
}

record!(Listing {
    1 key, 2 address, 3 local_addresses, 4 slot, 5 info, 6 nearby,
} then Listing::bounded);

impl Listing {
    /// A listing with no slot and no local addresses.
    pub fn new(key: PublicKey, address: SocketAddr, info: ServerInfo) -> Self {
        Self { key, address, local_addresses: Vec::new(), slot: None, info, nearby: false }
    }

    /// The id to join by.
    pub fn id(&self) -> ListingId {
        ListingId::of(&self.key)
    }

    /// The listing for someone who reached the hub at `hub`. Loopback there is not loopback here.
    #[doc(hidden)]
    pub fn seen_through(mut self, hub: IpAddr) -> Self {
        self.address = seen_through(self.address, hub);
        self.local_addresses.retain(|local| hub.is_loopback() || !local.ip().is_loopback());
        self
    }

    fn bounded(mut self) -> Self {
        self.local_addresses.truncate(MAX_LOCAL_ADDRESSES);
        self
    }
}

impl Serialize for Listing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Entry<'a> {
            id: String,
            #[serde(flatten)]
            info: &'a ServerInfo,
            ip: IpAddr,
            slot: Option<u8>,
            address: SocketAddr,
            local_addresses: &'a [SocketAddr],
            key: PublicKey,
        }
        let Self { key, address, ref local_addresses, slot, ref info, nearby: _ } = *self;
        let id = self.id().to_string();
        Entry { id, info, ip: address.ip(), slot, address, local_addresses, key }
            .serialize(serializer)
    }
}

/// Which servers to list. The default lets all through. Text must match exactly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// Only this game.
    pub game: Option<String>,
    /// Only this version.
    pub version: Option<String>,
    /// Only this map.
    pub map: Option<String>,
    /// Only this tag.
    pub tag: Option<String>,
    /// Only servers with a free seat that is not reserved.
    pub not_full: bool,
    /// Only servers with a player.
    pub not_empty: bool,
}

record!(Filter { 1 game, 2 version, 3 map, 4 tag, 5 not_full, 6 not_empty });

impl Filter {
    /// All servers of one game.
    pub fn game(name: &str) -> Self {
        Self { game: Some(name.to_owned()), ..Self::default() }
    }

    /// Whether a server with this description passes.
    pub fn matches(&self, info: &ServerInfo) -> bool {
        let passes = |wanted: &Option<String>, text| wanted.as_ref().is_none_or(|w| w == text);
        passes(&self.game, &info.game)
            && passes(&self.version, &info.version)
            && passes(&self.map, &info.map)
            && passes(&self.tag, &info.tag)
            && (!self.not_full || info.players < info.max_players)
            && (!self.not_empty || info.players > 0)
    }

    /// Cuts text as a server's description is cut, so that a long name still finds itself.
    pub(super) fn bounded(mut self) -> Self {
        self.map.iter_mut().for_each(cut_long);
        let short = [&mut self.game, &mut self.version, &mut self.tag];
        short.into_iter().flatten().for_each(cut_short);
        self
    }
}
