//! What a snapshot tells its client of each entity, in a form that is small enough to keep.

use super::acks::WHOLE;
use super::baseline::Baseline;
use super::known::Known;
use super::packing::Packer;
use super::record::{Form, Record};
use crate::base::EntityId;

/// What a snapshot says of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// The client then has the entity's state, or knows that there is none to have.
    Current,
    /// Nothing, but the client has acknowledged an earlier state.
    Held,
    Deferred,
}

/// The indices from one on, up to the next run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub start: u32,
    /// Any of these datagrams makes them current.
    pub datagrams: u8,
    pub otherwise: Standing,
}

impl Standing {
    /// Looks an index up in [`Contents::runs`], for a client that has these datagrams.
    #[inline]
    pub fn of(index: u32, runs: &[Run], received: u8) -> Self {
        let run = runs[..runs.partition_point(|run| run.start <= index)].last();
        run.filter(|run| run.datagrams & received == 0).map_or(Self::Current, |run| run.otherwise)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Contents {
    /// The entities that have become relevant, or have ceased to be, sorted by index.
    pub toggled: Vec<EntityId>,
    /// Before the first run all are current, so a complete snapshot in one datagram has none.
    pub runs: Vec<Run>,
}

impl Contents {
    /// Notes what the packer has made of the records that were `due`.
    pub(super) fn note_packed(&mut self, packer: &Packer, baseline: &Baseline, due: &[Record]) {
        let mut confirmed = packer.confirmed.iter().peekable();
        let (mut at, mut records) = (0, due.iter().zip(&packer.carriers).peekable());
        while at < EntityId::MAX_INDEX {
            if let Some((record, &carriers)) = records.next_if(|(record, _)| record.index() == at) {
                // The client may still hold the entity that had this index before.
                let is_this = |known: &Known| known.is_present && known.id == record.id;
                let is_held = matches!(record.form, Form::Usual | Form::Woken)
                    || carriers != WHOLE && baseline.find(at).is_some_and(is_this);
                self.push(at, carriers, is_held);
                at += 1;
                continue;
            }
            while confirmed.next_if(|(range, _)| range.end <= at).is_some() {}
            let (datagrams, end) = match confirmed.peek() {
                Some((range, datagrams)) if range.start <= at => (*datagrams, range.end),
                next => (0, next.map_or(EntityId::MAX_INDEX, |(range, _)| range.start)),
            };
            self.push(at, datagrams, true);
            at = records.peek().map_or(end, |(record, _)| record.index().min(end));
        }
    }

    fn push(&mut self, start: u32, datagrams: u8, is_held: bool) {
        let otherwise =
            if is_held || datagrams == WHOLE { Standing::Held } else { Standing::Deferred };
        let last =
            self.runs.last().map_or((WHOLE, Standing::Held), |it| (it.datagrams, it.otherwise));
        if last != (datagrams, otherwise) {
            self.runs.push(Run { start, datagrams, otherwise });
        }
    }
}
