//! Spreads the news over several datagrams, and chooses what is deferred if it does not all fit.

use super::acks::{MAX_DATAGRAMS, WHOLE};
use super::datagram::DatagramWriter;
use super::parcels::{Class, Parcel, Parcels};
use super::preamble::{ALL_INDICES, MAX_RUNS, Part};
use super::record::{Form, MAX_PART_WEIGHT, Record};
use super::tape::Span;
use super::tracker::Due;
use std::ops::Range;

/// The runs of deferred entities take about this share of a datagram at most.
const RUNS_DIVISOR: usize = 8;
/// A further datagram is not worth its headers for less than this share of its room.
const LEAST_DATAGRAM_DIVISOR: usize = 8;

/// How large a snapshot may be.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// For each datagram.
    pub datagram_bytes: usize,
    /// For all together. It allows one datagram at least, and [`MAX_DATAGRAMS`] at most.
    pub total_bytes: usize,
}

impl Budget {
    /// One datagram.
    pub fn of(bytes: usize) -> Self {
        Self { datagram_bytes: bytes, total_bytes: bytes }
    }

    pub(super) fn bytes_of(self, datagram: usize) -> usize {
        let before = self.datagram_bytes.saturating_mul(datagram);
        self.datagram_bytes.min(self.total_bytes.saturating_sub(before))
    }

    pub(super) fn datagrams(self) -> usize {
        let least = self.datagram_bytes / LEAST_DATAGRAM_DIVISOR;
        1 + (1..MAX_DATAGRAMS).take_while(|&at| self.bytes_of(at) > least).count()
    }
}

#[derive(Debug, Default)]
pub(super) struct Packer {
    parcels: Parcels,
    /// The parcels of the datagram that is being tried, and its records.
    load: Vec<Parcel>,
    places: Vec<u32>,
    listed: Vec<Record>,
    spans: Vec<Span>,
    /// For each due record, the set of datagrams that carry it.
    pub carriers: Vec<u8>,
    /// The indices that each datagram confirms, in order.
    pub confirmed: Vec<(Range<u32>, u8)>,
}

impl Packer {
    /// Writes the snapshot. `front_bits` is what a datagram is expected to take beside its records,
    /// and is brought up to date. Returns whether the budget was too small for an urgent parcel.
    pub fn pack(
        &mut self,
        writer: &mut DatagramWriter,
        due: &mut Due,
        budget: Budget,
        front_bits: &mut f32,
    ) -> bool {
        self.carriers.clear();
        self.carriers.resize(due.records.len(), 0);
        self.confirmed.clear();
        let (datagrams, mut is_blocked) =
            self.parcels.choose(&mut writer.records, due, budget, *front_bits);
        let (mut next, mut start) = (0, 0);
        for number in 0..datagrams {
            let (bytes, rest) = (budget.bytes_of(number), &self.parcels.chosen[next..]);
            let is_final = number + 1 == datagrams;
            let mut room = 8.0 * bytes as f32 - *front_bits - self.parcels.required_bits;
            let fits = |parcel: &&Parcel| {
                room -= parcel.bits;
                is_final || room >= 0.0
            };
            let mut count = rest.iter().take_while(fits).count().max(1).min(rest.len());
            let mut load = std::mem::take(&mut self.load);
            load.clear();
            load.extend(self.parcels.required.iter().chain(&rest[..count]));
            let mut narrowed = None;
            loop {
                let following = self.parcels.chosen.get(next + count);
                let end = following.map_or(ALL_INDICES.end, |parcel| parcel.first_index);
                let part = &mut *writer.part;
                (part.number, part.is_last) = (number as u32, following.is_none());
                part.scope = start..narrowed.unwrap_or(end);
                let mut excess = self.try_load(writer, due, &load, bytes);
                if excess <= 0.0 {
                    start = end;
                    break;
                }
                // What is too much goes into the next datagram. The last defers the least urgent.
                let passes_on = !is_final && count > 1;
                if !passes_on {
                    load.sort_unstable_by_key(Parcel::urgency);
                }
                // Giving up a parcel also shortens the roster, by an amount that is not known.
                let len = load.len();
                let roster_bits = writer.front.bits(writer.front.whole()) / len.max(1) as f32;
                let may_go = |parcel: &mut Parcel, count| match passes_on {
                    true => count > 1,
                    false => !parcel.is_urgent,
                };
                while excess > 0.0
                    && let Some(parcel) = load.pop_if(|parcel| may_go(parcel, count))
                {
                    excess -= parcel.bits + roster_bits;
                    count -= usize::from(passes_on);
                }
                if load.len() < len {
                    continue;
                }
                // A model that is badly wrong about the roster must not keep everything out.
                let scope = writer.part.scope.clone();
                if !scope.is_empty() {
                    narrowed = Some(halved(writer, scope));
                } else if let Some(parcel) = load.pop() {
                    is_blocked = true;
                    // No later datagram is larger, so it must not keep the first place from the rest.
                    for place in
                        self.parcels.members(&parcel).filter(|_| bytes == budget.datagram_bytes)
                    {
                        due.claims[place as usize].credit = 0.0;
                    }
                } else {
                    start = end;
                    break;
                }
            }
            self.keep(writer, &load);
            (self.load, next) = (load, next + count);
            // A hopeful guess, since a datagram that is too full is mended and one with room is not.
            *front_bits = writer.front.bits(writer.front.whole()).min(8.0 * bytes as f32) / 2.0;
            if writer.part.is_last {
                break;
            }
        }
        is_blocked
    }

    /// Writes a datagram of these parcels, and returns by how many bits it is too large.
    fn try_load(
        &mut self,
        writer: &mut DatagramWriter,
        due: &Due,
        load: &[Parcel],
        bytes: usize,
    ) -> f32 {
        let Self { parcels, places, listed, spans, .. } = self;
        places.clear();
        places.extend(load.iter().flat_map(|parcel| parcels.members(parcel)));
        places.sort_unstable();
        listed.clear();
        listed.extend(places.iter().map(|&place| due.records[place as usize]));
        spans.clear();
        for is_usual in [true, false] {
            let placed = places.iter().zip(&*listed);
            let of_sort = placed.filter(|(_, record)| (record.form == Form::Usual) == is_usual);
            spans.extend(of_sort.map(|(&place, _)| parcels.spans[place as usize]));
        }
        find_runs(writer.part, due, places, 8 * (bytes / RUNS_DIVISOR));

        let layout = writer.records.basis.layout;
        let weight: usize = listed.iter().map(|record| layout.weight(record)).sum();
        let excess = 8.0 * writer.write(listed, spans).saturating_sub(bytes) as f32;
        excess.max(f32::from(weight > MAX_PART_WEIGHT))
    }

    fn keep(&mut self, writer: &mut DatagramWriter, load: &[Parcel]) {
        writer.keep(&self.spans);
        let (part, own) = (&*writer.part, 1 << writer.part.number);
        let own = if part.number == 0 && part.is_last { WHOLE } else { own };
        self.confirmed.extend(part.confirmed().map(|range| (range, own)));
        for place in load.iter().flat_map(|parcel| self.parcels.members(parcel)) {
            self.carriers[place as usize] |= own;
        }
        debug_assert!(load.iter().all(|it| it.is_urgent || it.class != Class::Required));
    }
}

/// The end of a scope that has half as many active entities.
fn halved(writer: &DatagramWriter, scope: Range<u32>) -> u32 {
    let active = writer.records.basis.baseline.active_within(&scope);
    if active.len() > 1 { active[active.len() / 2].index() } else { scope.start }
}

/// Covers the entities that the client may hold, and whose news the datagram lacks. It has the due
/// records at `places`. When the bits run out, the last run takes in all that follows.
fn find_runs(part: &mut Part, due: &Due, places: &[u32], mut bits_left: usize) {
    let Part { scope, runs, .. } = part;
    runs.clear();
    let start = due.records.partition_point(|record| record.index() < scope.start);
    let mut carried = places.iter().skip_while(|&&place| (place as usize) < start).peekable();
    let mut is_open = false;
    for (place, (record, claim)) in due.records.iter().zip(&due.claims).enumerate().skip(start) {
        let index = record.index();
        if index >= scope.end {
            break;
        }
        is_open &= !claim.follows_quiet;
        if carried.next_if(|&&carried| carried as usize == place).is_some() || !claim.was_sent() {
            continue;
        }
        match runs.last_mut() {
            Some(run) if is_open => run.end = index + 1,
            last => {
                let (gap, len) =
                    last.map_or((index, 0), |run| (index - run.end, run.end - run.start));
                let bits = 3 + 2 * ((gap + 1).ilog2() + (len + 1).ilog2()) as usize;
                if bits > bits_left || runs.len() + 1 == MAX_RUNS {
                    return runs.push(index..scope.end);
                }
                bits_left -= bits;
                runs.push(index..index + 1);
            }
        }
        is_open = true;
    }
}
