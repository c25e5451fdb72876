//! Holds the server's messages back until the world has caught up with them.
//!
//! Messages and snapshots travel apart, so a message could name an entity before it has arrived.

use super::replica::Replica;
use crate::base::{EntityId, Tick, Time};
use crate::sync::Game;
use std::collections::VecDeque;
use std::time::Duration;

/// A server that steps no ticks sends no snapshot to wait for.
const MAX_WAIT: Duration = Duration::from_secs(2);
/// Past this, further messages wait in the session.
const MAX_WAITING_BYTES: usize = 256 * 1024;

/// What a message waits for.
#[derive(Debug, Default)]
pub(super) struct Condition {
    /// The first snapshot that shows the world as it was when the message was sent.
    pub after: Tick,
    pub named: Vec<EntityId>,
}

#[derive(Default)]
pub(super) struct Waiting {
    messages: VecDeque<(Condition, Time, Vec<u8>)>,
    bytes: usize,
    /// No message waits for this tick, or for an earlier one.
    given_up: Tick,
}

impl Waiting {
    pub fn is_full(&self) -> bool {
        self.bytes >= MAX_WAITING_BYTES
    }

    pub fn push(&mut self, condition: Condition, now: Time, message: Vec<u8>) {
        self.bytes += message.len();
        self.messages.push_back((condition, now + MAX_WAIT, message));
    }

    /// The oldest message, unless it has to wait for `world`.
    pub fn pop<G: Game>(&mut self, world: Option<&Replica<G>>, now: Time) -> Option<Vec<u8>> {
        let (condition, deadline, _) = self.messages.front()?;
        if *deadline <= now {
            self.given_up = self.given_up.max(condition.after);
        }
        if condition.after > self.given_up && world.is_some_and(|world| !world.meets(condition)) {
            return None;
        }
        let (.., message) = self.messages.pop_front()?;
        self.bytes -= message.len();
        Some(message)
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.messages.front().map(|(_, deadline, _)| *deadline)
    }
}

impl<G: Game> Replica<G> {
    fn meets(&self, Condition { after, named }: &Condition) -> bool {
        let Some(clocks) = self.clocks.as_ref().filter(|_| self.newest >= *after) else {
            return false;
        };
        named.iter().all(|&id| {
            let is_arriving =
                self.drawn(id).is_none() && self.timeline.is_arriving(id, clocks.sight());
            let is_held = match self.timeline.is_in_view(id) {
                // A predicted one is in the world once the prediction has been put back.
                true => self.prediction.world.get(id).is_some() || !self.prediction.must_restore,
                false => self.newest_with_named >= *after,
            };
            is_held && !is_arriving
        })
    }
}
