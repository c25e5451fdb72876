//! Changes to the world between ticks, which a recording needs beside the inputs.

use super::Server;
use crate::calls::take_value;
use crate::sync::{Game, World};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::panic::Location;

/// More than a recording takes for one tick, so a long pause cannot fill the memory.
const MAX_COMMAND_BYTES: usize = 2 << 20;

/// What was done to the world before one tick.
#[derive(Default)]
pub(crate) struct Changes {
    /// In postcard, one after another.
    pub commands: Vec<u8>,
    pub count: usize,
    /// Whether a command was left out, since no reader would take it.
    pub has_unreadable: bool,
    /// The first `world_mut` through which something changed.
    pub stray: Option<&'static Location<'static>>,
}

type TickObserver<G> = Box<dyn FnMut(&Server<G>) + Send + Sync>;

pub(super) struct ChangeLog<G: Game> {
    next: Changes,
    last: Changes,
    borrowed_at: Option<&'static Location<'static>>,
    observer: Option<TickObserver<G>>,
    is_unobserved: bool,
}

impl<G: Game> ChangeLog<G> {
    pub fn new() -> Self {
        let (next, last, borrowed_at, observer, is_unobserved) = Default::default();
        Self { next, last, borrowed_at, observer, is_unobserved }
    }

    /// Forgets what was done to a world that has ended.
    pub fn clear(&mut self) {
        self.next.commands.clear();
        self.next =
            Changes { commands: std::mem::take(&mut self.next.commands), ..Changes::default() };
    }

    pub fn begin_tick(&mut self) {
        std::mem::swap(&mut self.next, &mut self.last);
        self.clear();
        (self.borrowed_at, self.is_unobserved) = (None, true);
    }
}

impl<G: Game> Server<G> {
    /// The world, to change between ticks. Clients see changes with the next tick.
    ///
    /// A game that verifies its recordings uses [`apply`](Self::apply) instead.
    #[track_caller]
    pub fn world_mut(&mut self) -> &mut World<G> {
        self.settle();
        self.changes.borrowed_at = Some(Location::caller());
        self.simulation.world_mut()
    }

    /// Makes a change between ticks, and hands `command` to any recording. Given that command, the
    /// game's [`Rules::apply`](crate::services::replays::Rules::apply) must do what `change` does.
    pub fn apply<C: Serialize + DeserializeOwned, T>(
        &mut self,
        command: &C,
        change: impl FnOnce(&mut World<G>) -> T,
    ) -> T {
        self.settle();
        self.changes.borrowed_at = None;
        let Changes { commands, count, has_unreadable, .. } = &mut self.changes.next;
        let start = commands.len();
        let is_written =
            start < MAX_COMMAND_BYTES && postcard::to_io(command, &mut *commands).is_ok();
        if is_written && take_value::<C>(&mut &commands[start..]).is_some() {
            *count += 1;
        } else {
            commands.truncate(start);
            *has_unreadable = true;
        }
        change(self.simulation.world_mut())
    }

    /// What was done to the world before the last tick.
    pub(crate) fn last_changes(&self) -> &Changes {
        &self.changes.last
    }

    /// Shows `observer` the server after each tick, before anything else changes its world.
    #[cfg(feature = "runtime")]
    pub(crate) fn observe_ticks(&mut self, observer: impl FnMut(&Self) + Send + Sync + 'static) {
        self.changes.observer = Some(Box::new(observer));
    }

    /// Closes the books on a tick or a borrow of the world, whose end the server is not told of.
    pub(super) fn settle(&mut self) {
        let changes = &mut self.changes;
        if self.simulation.world_mut().take_touched() {
            changes.next.stray = changes.next.stray.or(changes.borrowed_at);
        }
        if std::mem::take(&mut changes.is_unobserved)
            && let Some(mut observer) = changes.observer.take()
        {
            observer(self);
            self.changes.observer = Some(observer);
        }
    }
}
