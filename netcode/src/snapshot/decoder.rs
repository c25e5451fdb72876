//! Decodes a client's snapshots into the entities that it holds.

use super::acks::{Acks, WHOLE};
use super::baseline::Moment;
use super::basis::{Basis, fit_scratch};
use super::fields::Quad;
use super::header::{self, Label};
use super::layout::Layout;
use super::learner::{DecodeError, Decoded, Learner};
use super::model::{Channel, Lesson, LessonSize};
use super::preamble::{Malformed, Part, Preamble, code_chunk};
use super::published::{Chunk, Published};
use super::record::{
    MAX_PART_WEIGHT, MAX_SNAPSHOT_WEIGHT, MAX_VIEW_WEIGHT, RECORD_WEIGHT, Record, Removal,
};
use super::record_reader::RecordReader;
use super::store::Store;
use super::view::{Seen, View};
use crate::base::{EntityId, Tick};
use crate::schema::Schema;
use crate::wire::{Direction, RangeReader};
use std::ops::Range;
use std::sync::Arc;

/// A snapshot of which some datagrams have come.
#[derive(Debug)]
struct Assembly {
    decoded: Decoded,
    datagrams: u8,
    /// The set of all its datagrams, once the last has come.
    all: Option<u8>,
}

/// Reads the snapshots of one epoch.
#[derive(Debug)]
pub struct Decoder {
    layout: Layout,
    store: Store,
    learner: Learner,
    published: Published,
    assembly: Option<Assembly>,
    /// The indices that its datagrams confirm.
    confirmed: Vec<Range<u32>>,
    acks: Option<Acks>,
    view: View,
    bytes_by_kind: Vec<u64>,
    // The datagram that is being read.
    part: Part,
    roster: Vec<Record>,
    records: Vec<Record>,
    lesson: Lesson,
    scratch: Vec<Quad>,
}

impl Decoder {
    /// A decoder that holds nothing yet. The tick rate and the depth must be those of the server's
    /// history.
    pub fn new(schema: Arc<Schema>, tick_rate_hz: u32, depth_ticks: u64) -> Self {
        let (layout, mut scratch) = (Layout::new(&schema, tick_rate_hz), Vec::new());
        fit_scratch(&mut scratch, &layout);
        let (store, published, confirmed, view, part, roster, records, lesson) = Default::default();
        Self {
            learner: Learner::new(&layout, depth_ticks),
            layout,
            store,
            published,
            assembly: None,
            confirmed,
            acks: None,
            view,
            bytes_by_kind: vec![0; schema.kinds().len()],
            part,
            roster,
            records,
            lesson,
            scratch,
        }
    }

    /// Decodes the datagram that fills `bytes`, and returns its tick. An error changes nothing.
    ///
    /// A snapshot takes effect when its last datagram has come. One that still lacks any when a newer
    /// comes is dropped, unless [`conclude_before`](Self::conclude_before) was called first.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<Tick, DecodeError> {
        self.read(bytes, None)
    }

    /// Decodes what was written with a label.
    pub fn decode_labelled(&mut self, bytes: &[u8], label: Label) -> Result<Tick, DecodeError> {
        self.read(bytes, Some(label))
    }

    /// Whether the snapshot that was decoded last lacks datagrams, and has not taken effect.
    pub fn is_assembling(&self) -> bool {
        self.assembly.is_some()
    }

    /// If `bytes` is of a newer snapshot than one that lacks datagrams, that one takes effect as it
    /// is, and this returns its tick. What the others would have told counts as deferred.
    pub fn conclude_before(&mut self, bytes: &[u8]) -> Option<Tick> {
        let open = self.assembly.as_ref()?.decoded.moment.tick;
        let (tick, _) = header::code_ticks(&mut RangeReader::new(bytes), None, open, None);
        (tick > open).then(|| self.conclude()).map(|()| open)
    }

    fn read(&mut self, bytes: &[u8], label: Option<Label>) -> Result<Tick, DecodeError> {
        let open = self.assembly.as_ref().map(|it| it.decoded.moment.tick);
        let concluded = self.acks.map(|acks| acks.newest);
        let mut stream = RangeReader::new(bytes);
        let (tick, baseline) =
            header::code_ticks(&mut stream, label, open.or(concluded).unwrap_or_default(), None);
        if Some(tick) <= concluded || Some(tick) < open {
            return Err(DecodeError::Stale);
        }
        self.learner.choose_lessons(&mut stream, baseline)?;

        let moment = Moment { tick, clock: label.map_or(tick.0, |label| label.clock) };
        self.records.clear();
        let read = (self.learner.learn(&self.layout, &self.store))
            .and_then(|()| self.read_body(stream, moment, label.is_some()))
            .map_err(DecodeError::from)
            .and_then(|front| self.check_against_assembly(tick).map(|()| front));
        let (preamble, chunk) = read.inspect_err(|_| {
            self.store.free_all(&self.records);
            self.learner.take_back(&self.layout, &mut self.store);
        })?;
        self.learner.confirm(&self.layout, &mut self.store, tick, baseline);
        self.published.accept(preamble.version, chunk);
        self.assemble(moment, baseline, preamble);
        Ok(tick)
    }

    /// Fills `part`, `records` and `lesson`.
    fn read_body(
        &mut self,
        stream: RangeReader,
        moment: Moment,
        is_recorded: bool,
    ) -> Result<(Preamble, Option<Chunk>), Malformed> {
        let Self { layout, store, part, roster, records, scratch, bytes_by_kind, .. } = self;
        let baseline = &self.learner.baseline;
        self.lesson.clear();
        let channel = &mut Channel::new(stream, &baseline.model, &mut self.lesson);
        let preamble = Preamble::default().code(channel, baseline.version);
        let chunk = code_chunk(channel, None);
        part.make_complete();
        part.code(channel)?;
        let max_weight = match part.is_complete() {
            // A recording may hold the whole view in one snapshot, but no more.
            _ if is_recorded => MAX_VIEW_WEIGHT,
            true => MAX_SNAPSHOT_WEIGHT,
            false => MAX_PART_WEIGHT,
        };
        let basis = Basis { layout, store, baseline, moment };
        basis.code_roster(channel, part, (&[], None), roster, max_weight / RECORD_WEIGHT)?;
        channel.stream.close();
        roster.sort_by_key(Record::index);
        if channel.stream.has_overrun() || !roster.is_sorted_by(|a, b| a.index() < b.index()) {
            return Err(Malformed);
        }

        let (published, weight_left) =
            (self.published.prepare(preamble.version, layout)?, max_weight);
        RecordReader {
            position: channel.stream.position(),
            bytes_by_kind,
            channel,
            layout,
            baseline,
            moment,
            published,
            store,
            scratch,
            records,
            weight_left,
        }
        .read(roster)?;
        if channel.stream.is_at_end() { Ok((preamble, chunk)) } else { Err(Malformed) }
    }

    /// Leaves in `records` those that the snapshot does not have yet.
    fn check_against_assembly(&mut self, tick: Tick) -> Result<(), DecodeError> {
        let assembly = self.assembly.as_ref().filter(|it| it.decoded.moment.tick == tick);
        if assembly.is_some_and(|it| it.datagrams >> self.part.number & 1 == 1) {
            return Err(DecodeError::Stale);
        }
        let earlier = assembly.map_or(&[][..], |it| &it.decoded.records);
        if !earlier.is_empty() {
            let is_repeat =
                |it: &mut Record| earlier.binary_search_by_key(&it.index(), Record::index).is_ok();
            self.records.extract_if(.., is_repeat).for_each(|it| self.store.free_all(&[it]));
        }
        let has_room = self.view.has_room_for(&self.layout, earlier.iter().chain(&self.records));
        if has_room { Ok(()) } else { Err(DecodeError::Malformed) }
    }

    fn assemble(&mut self, moment: Moment, baseline: Option<Tick>, preamble: Preamble) {
        if let Some(old) = self.assembly.take_if(|it| it.decoded.moment.tick != moment.tick) {
            self.learner.discard(old.decoded, &mut self.store);
        }
        let assembly = self.assembly.get_or_insert_with(|| {
            self.confirmed.clear();
            let since_previous = u64::from(preamble.ticks_since_previous);
            let previous = (since_previous > 0).then(|| moment.tick - since_previous);
            let version = preamble.version;
            let decoded = Decoded { moment, baseline, previous, version, ..self.learner.blank() };
            Assembly { decoded, datagrams: 0, all: None }
        });
        let Assembly { decoded, datagrams, all } = assembly;
        decoded.records.extend_from_slice(&self.records);
        decoded.records.sort_by_key(Record::index);
        if preamble.lesson != LessonSize::Nothing {
            let [bits, symbols] = self.lesson.taught(moment.tick, preamble.lesson);
            bits.clone_into(&mut decoded.lesson.bits);
            symbols.clone_into(&mut decoded.lesson.symbols);
        }
        self.confirmed.extend(self.part.confirmed());
        *datagrams |= 1 << self.part.number;
        if self.part.is_last {
            *all = Some(WHOLE >> (u8::BITS - 1 - self.part.number));
        }
        if *all == Some(*datagrams) {
            *datagrams = WHOLE;
        }
        if *datagrams == WHOLE {
            self.conclude();
        }
    }

    fn conclude(&mut self) {
        let Some(Assembly { decoded, datagrams, .. }) = self.assembly.take() else { return };
        let tick = decoded.moment.tick;
        self.confirmed.sort_unstable_by_key(|range| range.start);
        self.view.apply((&self.layout, &self.store), tick, &decoded.records, &self.confirmed);
        self.acks = Some(Acks::and(self.acks, tick, datagrams));
        match datagrams {
            WHOLE => self.learner.keep(decoded),
            _ => self.learner.discard(decoded, &mut self.store),
        }
    }

    /// What to tell the server, once a snapshot has taken effect.
    pub fn acks(&self) -> Option<Acks> {
        self.acks
    }

    /// The bytes that each kind's states have taken so far.
    pub(crate) fn bytes_by_kind(&self) -> &[u64] {
        &self.bytes_by_kind
    }

    /// Every entity that the client holds, sorted by index.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Seen<'_>> {
        self.view.iter()
    }

    /// One entity, if the client holds it.
    pub fn get(&self, id: EntityId) -> Option<Seen<'_>> {
        self.view.at_index(id.index()).filter(|seen| seen.id == id)
    }

    /// The entities that the last snapshot to take effect took out of the view.
    pub fn removed(&self) -> &[(EntityId, Removal)] {
        &self.view.removed
    }
}
