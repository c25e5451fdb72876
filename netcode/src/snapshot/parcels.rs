//! Chooses which of the due records a snapshot has room for, the most urgent first.

use super::packing::Budget;
use super::record::{Form, MAX_PART_WEIGHT};
use super::record_writer::{Against, RecordWriter};
use super::tape::Span;
use super::tracker::Due;
use std::cmp::Reverse;

/// Choosing stops after this many parcels have not fitted, so its time follows the budget.
const MAX_MISFITS: usize = 4;
/// An urgent parcel that leaves its datagram less room than this is tried plain.
const TIGHT_BITS: f32 = 512.0;

/// Records that go together or not at all.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parcel {
    pub class: Class,
    /// The bits of a positive float, which order as the float does.
    credit: u32,
    /// Where its records start in `members`, and how many there are.
    start: u32,
    len: u32,
    pub first_index: u32,
    /// Whether it is required, or the most urgent of the controlled or of the ordinary ones.
    pub is_urgent: bool,
    /// How much of a datagram it takes, once it has been coded.
    pub bits: f32,
}

impl Parcel {
    /// The order in which parcels are tried, and the reverse of that in which they are given up.
    pub fn urgency(&self) -> (bool, Class, Reverse<u32>, u32) {
        (!self.is_urgent, self.class, Reverse(self.credit), self.start)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    Required,
    /// Removals are small, and a client shows a ghost until one arrives.
    Removal,
    Controlled,
    Ordinary,
}

#[derive(Debug, Default)]
pub(super) struct Parcels {
    /// Each due record's bundle and place, with the bundles together.
    members: Vec<(Option<u32>, u32)>,
    waiting: Vec<Parcel>,
    /// What goes into every datagram, and its size.
    pub required: Vec<Parcel>,
    pub required_bits: f32,
    /// The others, sorted by index.
    pub chosen: Vec<Parcel>,
    /// By place: where each record of those two is on the tape.
    pub spans: Vec<Span>,
}

impl Parcels {
    /// The places of a parcel's records.
    pub fn members(&self, parcel: &Parcel) -> impl Iterator<Item = u32> {
        self.members[parcel.start as usize..][..parcel.len as usize].iter().map(|(_, at)| *at)
    }

    /// Codes parcels until the budget is likely to be full. Returns how many datagrams they may
    /// take, and whether an urgent one is too large.
    pub fn choose(
        &mut self,
        writer: &mut RecordWriter,
        due: &mut Due,
        budget: Budget,
        front_bits: f32,
    ) -> (usize, bool) {
        self.make(due);
        let bits_of = |datagram| 8.0 * budget.bytes_of(datagram) as f32;
        // A datagram is as full when it has its greatest weight as when it has its bytes.
        let bits_a_weight = bits_of(0) / MAX_PART_WEIGHT as f32;
        let (mut next, mut is_blocked) = (0, false);
        self.required_bits = 0.0;
        while let Some(&parcel) = self.waiting.get(next).filter(|it| it.class == Class::Required) {
            let (parcel, room) =
                (Parcel { is_urgent: true, ..parcel }, bits_of(0) - self.required_bits);
            match self.code(writer, due, parcel, room, bits_a_weight) {
                parcel if parcel.bits <= room => {
                    self.required_bits += self.required.push_mut(parcel).bits
                }
                _ => is_blocked = true,
            }
            next += 1;
        }

        let required_bits = self.required_bits;
        let mut datagrams = if 2.0 * required_bits > bits_of(0) { 1 } else { budget.datagrams() };
        let largest = bits_of(0) - required_bits;
        let room_in = |datagram| (bits_of(datagram) - required_bits - front_bits).max(0.0);
        let (mut used, mut total) = (0f32, (0..datagrams).map(room_in).sum::<f32>());
        let (mut removals_end, mut controlled_end) = (None, None);
        let (mut misfits, mut last_class) = (0, Class::Removal);
        while let Some(&parcel) = self.waiting.get(next) {
            next += 1;
            let half = used.midpoint(total);
            match parcel.class {
                // A flood of removals leaves half of the room to the living.
                Class::Removal if used > *removals_end.get_or_insert(half) => continue,
                // A crowd of players leaves a quarter to the rest, and gets what that does not use.
                Class::Controlled if used > *controlled_end.get_or_insert(half.midpoint(total)) => {
                    self.waiting.push(Parcel { class: Class::Ordinary, ..parcel });
                    continue;
                }
                _ => {}
            }
            let is_urgent = std::mem::replace(&mut last_class, parcel.class) != parcel.class;
            let parcel =
                self.code(writer, due, Parcel { is_urgent, ..parcel }, largest, bits_a_weight);
            if parcel.bits <= largest && (is_urgent || used + parcel.bits <= total) {
                // Its index decides which datagram it goes into, so each must have room for it.
                let is_short = datagrams > 1 && bits_of(datagrams - 1) < bits_of(0);
                if is_urgent && is_short && parcel.bits + front_bits > room_in(datagrams - 1) {
                    datagrams -= 1;
                    total -= room_in(datagrams);
                }
                used += self.chosen.push_mut(parcel).bits;
                continue;
            }
            is_blocked |= is_urgent;
            match parcel.class {
                Class::Removal => removals_end = Some(-1.0),
                Class::Controlled => controlled_end = Some(-1.0),
                _ if misfits == MAX_MISFITS => break,
                _ => misfits += 1,
            }
        }
        self.chosen.sort_unstable_by_key(|parcel| parcel.first_index);
        (datagrams, is_blocked)
    }

    /// Codes a parcel's records, and gives it its size.
    fn code(
        &mut self,
        writer: &mut RecordWriter,
        due: &mut Due,
        mut parcel: Parcel,
        room: f32,
        bits_a_weight: f32,
    ) -> Parcel {
        let members = &self.members[parcel.start as usize..][..parcel.len as usize];
        for &(_, place) in members {
            let (record, start) = (&mut due.records[place as usize], writer.tape.mark());
            if record.form == Form::Usual {
                let active = due.claims[place as usize].active as usize;
                writer.write_next(record, &writer.basis.baseline.active[active]);
            } else {
                writer.write_unusual(record, Against::Template { neighbours: &[], before: None });
            }
            let mut span = [start, writer.tape.mark()];
            // A model that is badly wrong about a large entity must not keep it out for ever.
            if parcel.is_urgent && parcel.bits + writer.tape.bits(span) + TIGHT_BITS > room {
                let mut plain = *record;
                writer.write_unusual(&mut plain, Against::Nothing);
                let other = [span[1], writer.tape.mark()];
                if writer.tape.bits(other) + TIGHT_BITS / 8.0 < writer.tape.bits(span) {
                    (*record, span) = (plain, other);
                }
            }
            self.spans[place as usize] = span;
            let weight = writer.basis.layout.weight(record) as f32;
            parcel.bits += writer.tape.bits(span).max(weight * bits_a_weight);
        }
        parcel
    }

    fn make(&mut self, due: &Due) {
        self.members.clear();
        self.members.extend(due.claims.iter().map(|claim| claim.bundle).zip(0..));
        self.members.sort_unstable();
        self.spans.resize(due.records.len(), Span::default());
        [&mut self.waiting, &mut self.required, &mut self.chosen].into_iter().for_each(Vec::clear);
        let mut start = 0;
        for members in self.members.chunk_by(|a, b| a.0.is_some() && a.0 == b.0) {
            let (mut class, mut credit) = (Class::Ordinary, 0);
            for &(_, at) in members {
                let claim = &due.claims[at as usize];
                credit = credit.max(claim.credit.to_bits());
                class = class.min(match due.records[at as usize].is_state() {
                    _ if claim.required => Class::Required,
                    false => Class::Removal,
                    true if claim.is_controlled => Class::Controlled,
                    true => Class::Ordinary,
                });
            }
            let (len, first_index) =
                (members.len() as u32, due.records[members[0].1 as usize].index());
            self.waiting.push(Parcel {
                class,
                credit,
                start,
                len,
                first_index,
                is_urgent: false,
                bits: 0.0,
            });
            start += len;
        }
        self.waiting.sort_unstable_by_key(Parcel::urgency);
    }
}
