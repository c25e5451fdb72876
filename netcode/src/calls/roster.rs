//! Who is playing.

use super::player_name;
use crate::base::PlayerId;
use std::collections::BTreeMap;

/// The most players on one connection, whose names and inputs must fit in one datagram.
pub(crate) const MAX_LOCAL_PLAYERS: usize = 16;
/// What a client keeps, whatever a server sends.
const MAX_PLAYERS: usize = 1 << 16;

/// One player in the roster.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayerInfo {
    /// What the player chose, without control characters, and with a number after it if it looks
    /// like another's. Nobody is called `server` or `console`.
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
