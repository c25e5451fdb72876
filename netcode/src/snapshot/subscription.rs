//! Which chunks of the published model one client has, and which to send it next.

use super::published::Chunk;
use super::publisher::{Publisher, Version};
use std::collections::VecDeque;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Delivery {
    Due,
    Sent,
    Acknowledged,
}

#[derive(Debug)]
pub(super) struct Subscription {
    /// The client has all of these.
    held: Range<u32>,
    /// The chunks after them.
    following: VecDeque<Delivery>,
}

impl Subscription {
    pub fn new() -> Self {
        Self { held: 0..0, following: VecDeque::with_capacity(64) }
    }

    /// The newest version that the client has.
    pub fn version<'a>(&self, publisher: &'a Publisher) -> Option<&'a Version> {
        publisher.versions.iter().find(|Version { chunks, .. }| {
            !chunks.is_empty() && self.held.start <= chunks.start && chunks.end <= self.held.end
        })
    }

    /// The next chunk to send, which then awaits its [`outcome`](Self::note_outcome).
    pub fn take_chunk(&mut self, publisher: &Publisher) -> Option<Chunk> {
        let wanted = &publisher.versions[0].chunks;
        if self.held.end < wanted.start {
            self.held = wanted.start..wanted.start;
            self.following.clear();
        }
        self.following.resize((wanted.end - self.held.end) as usize, Delivery::Due);
        let at = self.following.iter().position(|delivery| *delivery == Delivery::Due)?;
        self.following[at] = Delivery::Sent;
        publisher.chunk(self.held.end + at as u32).copied()
    }

    pub fn note_outcome(&mut self, number: u32, has_arrived: bool) {
        let at = number.checked_sub(self.held.end);
        if let Some(delivery) = at.and_then(|at| self.following.get_mut(at as usize)) {
            *delivery = if has_arrived { Delivery::Acknowledged } else { Delivery::Due };
        }
        while self.following.pop_front_if(|it| *it == Delivery::Acknowledged).is_some() {
            self.held.end += 1;
        }
    }
}
