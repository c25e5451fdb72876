//! Encodes one client's snapshots against what it has acknowledged.

use super::acks::Acks;
use super::arrivals::StateId;
use super::baseline::Moment;
use super::basis::{Basis, fit_scratch};
use super::candidate::Candidate;
use super::contents::Contents;
use super::costs::Costs;
use super::datagram::DatagramWriter;
use super::fields::Quad;
use super::history::History;
use super::in_flight::Sent;
use super::learning::Learning;
use super::model::{Footprint, Lesson, LessonSize, turn_at};
use super::options::{Encoded, Options};
use super::packing::{Budget, Packer};
use super::preamble::{Part, Preamble};
use super::published::MAX_CHUNK_BYTES;
use super::publisher::Publisher;
use super::record::{MAX_DATAGRAM_WEIGHT, Record, USUAL_VIEW};
use super::record_cache::RecordCache;
use super::record_writer::RecordWriter;
use super::sent_view::SentView;
use super::tape::Tape;
use super::tracker::{Due, Tracker};
use crate::base::{EntityId, Tick, prefetch};
use crate::schema::Schema;
use std::cell::RefCell;
use std::sync::Arc;

/// A chunk of the published model rides only in a datagram that may be this large.
const LEAST_BYTES_FOR_A_CHUNK: usize = 4 * MAX_CHUNK_BYTES;

/// A client's first snapshots bring its whole view. After this many, it gives back what they needed.
const SNAPSHOTS_TO_TRIM: u64 = 256;

/// Buffers that hold nothing of a client's from one call to the next.
#[derive(Default)]
struct Workspace {
    due: Due,
    cache: RecordCache,
    tapes: [Tape; 2],
    scratch: Vec<Quad>,
    part: Part,
    strangers: Vec<Record>,
    neighbours: Vec<Record>,
    templates: Vec<(u32, StateId)>,
    lesson: Lesson,
    packer: Packer,
}

thread_local! {
    /// One serves all the clients of a thread, so it stays in the cache.
    static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

/// Writes the snapshots of one client, for one epoch.
#[derive(Debug)]
pub struct Encoder {
    schema: Arc<Schema>,
    learning: Learning,
    tracker: Tracker,
    newest_sent: Option<Tick>,
    snapshots: u64,
    /// How many datagrams the last snapshot took, and what each spent beside its records.
    datagrams: usize,
    front_bits: f32,
    /// Whether the last snapshot's news did not fit in one, so that one is not worth a try.
    is_behind: bool,
    /// The template of each first state in the last snapshot, by index.
    templates: Vec<(u32, StateId)>,
    footprint: Footprint,
    contents: Contents,
    costs: Option<Box<Costs>>,
}

impl Encoder {
    /// An encoder for a client that holds nothing yet. Every call must be given this history.
    pub fn new(history: &History) -> Self {
        Self {
            schema: history.schema().clone(),
            learning: Learning::new(history),
            tracker: Tracker::new(),
            newest_sent: None,
            snapshots: 0,
            datagrams: 1,
            front_bits: 0.0,
            is_behind: false,
            templates: Vec::with_capacity(USUAL_VIEW),
            footprint: Footprint::default(),
            contents: Contents { toggled: Vec::with_capacity(USUAL_VIEW), runs: Vec::new() },
            costs: None,
        }
    }

    /// Asks for the memory that the next acks and snapshot are likely to need.
    pub fn prefetch(&self) {
        self.learning.prefetch();
        self.footprint.prefetch(&self.learning.baseline.model);
        self.tracker.prefetch();
        prefetch::item(&self.templates, 0);
        prefetch::item(&self.contents.toggled, 0);
    }

    /// The same for what is spread over a large world: about these entities, and those that leave.
    pub fn prefetch_entities(&self, history: &History, ids: &[EntityId]) {
        for id in ids {
            self.tracker.prefetch_entity(id.index());
            history.prefetch(id.index());
        }
        self.tracker.withdrawn().for_each(|id| history.prefetch(id.index()));
    }

    /// Appends a snapshot of one datagram, coded with the client's own model.
    pub fn encode(
        &mut self,
        history: &History,
        candidates: &[Candidate],
        budget_bytes: usize,
        out: &mut Vec<u8>,
    ) -> Encoded {
        self.encode_with(history, candidates, Options::within(Budget::of(budget_bytes)), out)
    }

    /// Appends the datagrams of a snapshot of the history's newest tick to `out`.
    ///
    /// `candidates` is the relevant set but for what has settled, sorted by index. A tick has one
    /// snapshot: a second call appends nothing.
    pub fn encode_with(
        &mut self,
        history: &History,
        candidates: &[Candidate],
        options: Options,
        out: &mut Vec<u8>,
    ) -> Encoded {
        debug_assert!(options.label.is_none_or(|label| label.tick == history.newest()));
        if self.newest_sent >= Some(history.newest()) {
            return Encoded::default();
        }
        self.learning.expire(history);
        self.snapshots += 1;
        if self.snapshots == SNAPSHOTS_TO_TRIM {
            self.learning.in_flight.trim();
            self.learning.baseline.trim();
            self.tracker.trim();
            self.contents.runs.shrink_to_fit();
        }
        WORKSPACE.with_borrow_mut(|space| {
            self.tracker.refresh((history, &self.learning.baseline), candidates, &mut space.due);
            self.write(space, history, options, out)
        })
    }

    /// Writes what is due.
    fn write(
        &mut self,
        space: &mut Workspace,
        history: &History,
        Options { mut budget, label, publisher, teaches }: Options,
        out: &mut Vec<u8>,
    ) -> Encoded {
        let Workspace { due, cache, tapes: [front, tape], scratch, lesson, packer, .. } = space;
        let (tick, start, learning) = (history.newest(), out.len(), &mut self.learning);
        let most_bytes = budget.datagram_bytes.saturating_mul(learning.datagram_limit());
        budget.total_bytes = budget.total_bytes.min(most_bytes);
        let has_room = budget.bytes_of(0) >= LEAST_BYTES_FOR_A_CHUNK;
        let chunk =
            publisher.filter(|_| has_room).and_then(|it| learning.subscription.take_chunk(it));
        let version = publisher.and_then(|publisher| learning.subscription.version(publisher));
        let since_previous = self.newest_sent.replace(tick).map_or(0, |sent| tick.since(sent));
        // Beside a published model, the client's own has little to learn.
        let is_brief = version.is_some() || !learning.in_flight.has_room_for_lessons();
        let preamble = Preamble {
            lesson: if is_brief { LessonSize::Brief } else { LessonSize::Full },
            ticks_since_previous: since_previous.try_into().unwrap_or(0),
            version: version.map_or(0, |version| version.chunks.end),
        };

        let moment = Moment { tick, clock: label.map_or(tick.0, |label| label.clock) };
        let (layout, store, baseline) = (history.layout(), history.store(), &learning.baseline);
        let mut sample = publisher.filter(|_| teaches).map(Publisher::sample);
        let uses_cache = version.is_some() && sample.is_none() && self.costs.is_none();
        cache.turn_to((history.id(), tick));
        fit_scratch(scratch, layout);
        tape.restart(self.costs.is_some());
        lesson.clear();
        let mut writer = DatagramWriter {
            records: RecordWriter {
                basis: Basis { layout, store, baseline, moment },
                history,
                published: version.map(|version| (&version.model, preamble.version)),
                cache: uses_cache.then_some(cache),
                sample: sample.as_deref_mut(),
                tape,
                scratch,
            },
            label,
            older_baseline: learning.older_baseline,
            mask: &mut learning.mask,
            preamble,
            teacher: 0,
            chunk,
            part: &mut space.part,
            front,
            strangers: &mut space.strangers,
            lesson,
            costs: self.costs.as_deref_mut(),
            out,
            kept_end: start,
            lens: Default::default(),
        };

        self.contents.toggled.clone_from(&due.toggled);
        self.contents.runs.clear();
        space.templates.clear();
        let is_complete =
            !self.is_behind && (label.is_some() || due.weight <= MAX_DATAGRAM_WEIGHT) && {
                writer.records.write_all(
                    due,
                    &mut space.neighbours,
                    &self.templates,
                    &mut space.templates,
                );
                writer.part.make_complete();
                let all = [writer.records.tape.whole()];
                let fits = writer.write(&due.records, &all) <= budget.bytes_of(0);
                fits.then(|| writer.keep(&all)).is_some()
            };
        self.templates.clone_from(&space.templates);
        let (mut is_blocked, owed) = (false, due.records.len());
        if !is_complete {
            writer.records.tape.restart(writer.costs.is_some());
            writer.teacher = turn_at(tick, self.datagrams) as u32;
            self.tracker.note_settled(due);
            is_blocked = packer.pack(&mut writer, due, budget, &mut self.front_bits);
            self.contents.note_packed(packer, baseline, &due.records);
            self.tracker.defer(due, &packer.carriers);
            let mut carriers = packer.carriers.iter();
            due.records.retain(|_| carriers.next() != Some(&0));
        }
        let (count, lens) = (writer.part.number as usize + 1, writer.lens);
        if let Some(costs) = &mut self.costs {
            costs.snapshots += 1;
            costs.bytes += (out.len() - start) as u64;
        }

        let (baseline, chunk) = (baseline.tick, chunk.map(|chunk| chunk.number));
        let sent = Sent { moment, baseline, version: preamble.version, chunk, received: 0 };
        learning.in_flight.push(sent, &due.records, lesson.taught(tick, preamble.lesson));
        self.footprint = Footprint::of(lesson);
        let left_out = owed - due.records.len();
        (self.datagrams, self.is_behind) = (count, left_out > 0 || count > 1);
        let (deferred, unplaced) = (left_out + due.unplaced, due.unplaced);
        Encoded { deferred, unplaced, is_blocked, is_shared: version.is_some(), count, lens }
    }

    /// Learns the snapshots that `acks` names as whole, oldest first. It ignores any that were never
    /// sent, are older than the baseline or have left the history.
    pub fn acknowledge(&mut self, history: &History, acks: Acks) {
        self.learning.acknowledge(history, acks, &mut self.tracker);
    }

    /// What the newest snapshot tells its client.
    pub(crate) fn contents(&self) -> &Contents {
        &self.contents
    }

    /// Whether the entity was relevant to the newest snapshot.
    pub(crate) fn is_relevant(&self, id: EntityId) -> bool {
        self.tracker.is_relevant(id, &self.learning.baseline)
    }

    /// Whether the client has acknowledged a snapshot that holds the entity, and none since without.
    pub(crate) fn is_acknowledged(&self, id: EntityId) -> bool {
        let known = self.learning.baseline.find(id.index());
        known.is_some_and(|known| known.is_present && known.id == id)
    }

    /// The entities that must be among the next candidates to stay relevant.
    pub fn unsettled(&self) -> impl Iterator<Item = EntityId> {
        self.tracker.unsettled().map(|(id, _)| id)
    }

    /// Whether the entity at `index` has settled.
    #[inline]
    pub fn is_settled(&self, index: u32) -> bool {
        self.tracker.is_settled(index)
    }

    /// Makes the entity at `index` stay relevant only if it is among the next candidates.
    #[inline]
    pub fn unsettle(&mut self, history: &History, index: u32) {
        if self.is_settled(index) {
            self.tracker.unsettle(index, history.layout(), &self.learning.baseline);
        }
    }

    /// The same for many that have settled.
    pub fn unsettle_each(&mut self, history: &History, indices: &[u32]) {
        indices.iter().for_each(|&index| self.learning.baseline.dormant.prefetch(index));
        indices.iter().for_each(|&index| self.unsettle(history, index));
    }

    /// The same for all that have settled but these, which are sorted.
    pub fn unsettle_all_but(&mut self, history: &History, kept: &[u32]) {
        self.tracker.unsettle_all_but(kept, history.layout(), &self.learning.baseline);
    }

    /// The newest snapshot that has been learned.
    pub fn baseline(&self) -> Option<Tick> {
        self.learning.baseline.tick
    }

    /// Starts counting where the bits go, unless that is being done, and returns the counts.
    /// Counting slows the encoder.
    pub fn start_profiling(&mut self) -> &mut Costs {
        self.costs.get_or_insert_with(|| Box::new(Costs::new(&self.schema)))
    }

    /// Stops counting, and forgets the counts.
    pub fn stop_profiling(&mut self) {
        self.costs = None;
    }

    /// What the newest snapshot was about.
    pub fn sent_view(&self) -> Option<SentView> {
        let Learning { in_flight, older_baseline, baseline, .. } = &self.learning;
        let (schema, relevant) = (self.schema.clone(), self.tracker.relevant(baseline));
        let baseline = in_flight.snapshots().next_back().map_or(*older_baseline, |it| it.baseline);
        Some(SentView { schema, tick: self.newest_sent?, baseline, relevant, states: Vec::new() })
    }
}
