//! Chooses what goes into a snapshot that cannot hold all the news.

use super::batch::{News, Record};
use super::body::Walk;
use super::tracker::Due;
use crate::wire::{Checkpoint, Direction, RangeWriter};
use bitvec::vec::BitVec;
use std::cmp::Reverse;

/// Packing stops after this many parcels have not fitted, so its time follows the budget.
const MAX_MISFITS: usize = 4;
/// What ends the list of records, at most.
const END_BYTES: usize = 1;
/// The runs of entities without news take about this share of the budget at most.
const QUIET_RUNS_DIVISOR: usize = 8;

/// Records that go together or not at all, in the order in which parcels are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Parcel {
    class: Class,
    /// The bits of a positive float, which order as the float does.
    credit: Reverse<u32>,
    /// Where its records start in `members`, and how many there are.
    start: u32,
    len: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Required,
    /// Removals are small, and a client shows a ghost until one arrives.
    Removal,
    Controlled,
    Ordinary,
}

/// A place in a body that its writer can go back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    stream: Checkpoint,
    lesson: [usize; 2],
    charges: usize,
    records: usize,
    quads: usize,
    weight: usize,
}

impl Walk<'_, RangeWriter<'_>> {
    pub fn mark(&self) -> Mark {
        Mark {
            stream: self.channel.stream.checkpoint(),
            lesson: self.channel.lesson.len(),
            charges: self.channel.meter.as_ref().map_or(0, |meter| meter.charges.len()),
            records: self.batch.records.len(),
            quads: self.batch.quads.len(),
            weight: self.batch.weight,
        }
    }

    pub fn rewind(&mut self, mark: Mark) {
        self.channel.stream.rewind(mark.stream);
        self.channel.lesson.truncate(mark.lesson);
        if let Some(meter) = &mut self.channel.meter {
            meter.charges.truncate(mark.charges);
        }
        self.batch.records.truncate(mark.records);
        self.batch.quads.truncate(mark.quads);
        self.batch.weight = mark.weight;
    }
}

#[derive(Debug, Default)]
pub(super) struct Packer {
    /// A bit for each of the baseline's entities: whether the body says that it has no news.
    pub quiet: BitVec,
    /// Each due record's bundle and position, with the bundles together.
    members: Vec<(Option<u32>, u32)>,
    parcels: Vec<Parcel>,
}

impl Packer {
    /// Writes a partial body. Returns whether the budget was too small for a required parcel, or
    /// for the most urgent of the others.
    pub fn pack(&mut self, walk: &mut Walk<RangeWriter>, due: &Due) -> bool {
        let budget = walk.max_bytes.saturating_sub(END_BYTES);
        self.find_quiet(walk, &due.records);
        let runs_end = walk.channel.stream.len_bytes() + budget / QUIET_RUNS_DIVISOR;
        let written = walk.quiet_runs(&mut self.quiet, runs_end.min(budget / 2));
        debug_assert!(written.is_ok(), "a writer's runs lie within the set");
        let index_bits = walk.index_bits(due.records.last().map_or(0, |record| record.id.index()));

        self.make_parcels(due);
        let (mut misfits, mut is_blocked, mut is_first_ordinary) = (0, false, true);
        let (mut removals_end, mut controlled_end, mut next) = (None, None, 0);
        walk.max_bytes = budget;
        while let Some(&parcel) = self.parcels.get(next) {
            next += 1;
            let used = walk.channel.stream.len_bytes();
            let half = used.midpoint(budget);
            match parcel.class {
                // A flood of removals leaves half of the room to the living.
                Class::Removal if used >= *removals_end.get_or_insert(half) => continue,
                // A crowd of players leaves a quarter to the rest, and gets what that does not use.
                Class::Controlled
                    if used >= *controlled_end.get_or_insert(half.midpoint(budget)) =>
                {
                    self.parcels.push(Parcel { class: Class::Ordinary, ..parcel });
                    continue;
                }
                _ => {}
            }
            let is_urgent = parcel.class == Class::Required
                || parcel.class >= Class::Controlled && std::mem::take(&mut is_first_ordinary);
            let members = &self.members[parcel.start as usize..][..parcel.len as usize];
            let mark = walk.mark();
            let mut fits = |is_plain| {
                let mut records = members.iter().map(|&(_, at)| &due.records[at as usize]);
                let fits =
                    records.all(|next| walk.listed(Some(next), index_bits, is_plain).is_ok());
                if !fits {
                    walk.rewind(mark);
                }
                fits
            };
            // A model that is badly wrong about a large entity must not keep it out for ever.
            if fits(false) || is_urgent && fits(true) {
                continue;
            }
            is_blocked |= is_urgent;
            match parcel.class {
                Class::Required => {}
                Class::Removal => removals_end = Some(0),
                Class::Controlled => controlled_end = Some(0),
                Class::Ordinary if misfits == MAX_MISFITS => break,
                Class::Ordinary => misfits += 1,
            }
        }
        let ended = walk.listed(None, index_bits, false);
        debug_assert!(ended.is_ok(), "the end of the list is always written");
        is_blocked
    }

    fn find_quiet(&mut self, walk: &Walk<RangeWriter>, due: &[Record]) {
        let mut due = due.iter().map(|record| record.id.index()).peekable();
        let mut is_quiet = false;
        self.quiet.clear();
        self.quiet.extend(walk.baseline.iter().map(|known| {
            while due.next_if(|&index| index < known.id.index()).is_some() {}
            // The bit of an entity that has left means nothing, so it continues the run.
            if known.is_present {
                is_quiet = due.peek() != Some(&known.id.index());
            }
            is_quiet
        }));
    }

    fn make_parcels(&mut self, due: &Due) {
        self.members.clear();
        self.members.extend(due.claims.iter().map(|claim| claim.bundle).zip(0..));
        self.members.sort_unstable();
        self.parcels.clear();
        let mut start = 0;
        for members in self.members.chunk_by(|a, b| a.0.is_some() && a.0 == b.0) {
            let (mut class, mut credit) = (Class::Ordinary, 0);
            for &(_, at) in members {
                let claim = due.claims[at as usize];
                credit = credit.max(claim.credit.to_bits());
                if claim.required {
                    class = Class::Required;
                } else if matches!(due.records[at as usize].news, News::Removed(_)) {
                    class = Class::Removal;
                } else if claim.is_controlled {
                    class = class.min(Class::Controlled);
                }
            }
            let len = members.len() as u32;
            self.parcels.push(Parcel { class, credit: Reverse(credit), start, len });
            start += len;
        }
        self.parcels.sort_unstable();
    }
}
