//! Who is playing.

use crate::base::{PlayerId, printable};
use std::collections::BTreeMap;

/// A longer name is cut.
pub const MAX_NAME_BYTES: usize = 32;
/// The most players on one connection, whose names and inputs must fit in one datagram.
pub(crate) const MAX_LOCAL_PLAYERS: usize = 16;
/// What a client keeps, whatever a server sends.
const MAX_PLAYERS: usize = 1 << 16;

/// A name that is safe to print, and never empty.
pub(crate) fn player_name(given: &str) -> String {
    let name = printable(given.trim(), MAX_NAME_BYTES);
    if name.is_empty() { "player".to_owned() } else { name }
}

/// One player in the roster.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayerInfo {
    /// Chosen by the player, so not unique. It holds no control characters.
    pub name: String,
    /// Whether the server gives its inputs.
    pub is_bot: bool,
}

/// Everyone in the match, also those whose seat is held for them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roster {
    players: BTreeMap<PlayerId, PlayerInfo>,
}

impl Roster {
    /// One player.
    pub fn get(&self, player: PlayerId) -> Option<&PlayerInfo> {
        self.players.get(&player)
    }

    /// All players, in the order in which they joined.
    pub fn iter(&self) -> impl Iterator<Item = (PlayerId, &PlayerInfo)> {
        self.players.iter().map(|(id, info)| (*id, info))
    }

    /// How many players there are.
    pub fn len(&self) -> usize {
        self.players.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.players.is_empty()
    }

    pub(crate) fn insert(&mut self, player: PlayerId, name: &str, is_bot: bool) {
        if self.players.len() < MAX_PLAYERS {
            self.players.insert(player, PlayerInfo { name: player_name(name), is_bot });
        }
    }

    pub(crate) fn remove(&mut self, player: PlayerId) -> Option<PlayerInfo> {
        self.players.remove(&player)
    }
}
