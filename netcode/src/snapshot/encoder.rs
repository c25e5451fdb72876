//! Encodes one client's snapshots against what it has acknowledged.

use super::acks::Acks;
use super::arrivals::StateId;
use super::candidate::Candidate;
use super::contents::Contents;
use super::costs::Costs;
use super::history::History;
use super::in_flight::Sent;
use super::learning::Learning;
use super::model::{Footprint, turn_at};
use super::options::{Encoded, Options};
use super::outline::{Buffers, Outline};
use super::packing::{Budget, Packer};
use super::record::{MAX_PART_WEIGHT, MAX_SNAPSHOT_WEIGHT, Record, USUAL_VIEW};
use super::sent_view::SentView;
use super::streaming::Sifted;
use super::tracker::{Due, Tracker};
use crate::base::{EntityId, Tick, prefetch};
use crate::schema::Schema;
use std::cell::RefCell;
use std::sync::Arc;

/// Entities that could stream are looked for once in this many snapshots.
const SNAPSHOTS_TO_STREAM: u64 = 8;
/// A client's first snapshots bring its whole view. After this many, it gives back what they needed.
const SNAPSHOTS_TO_TRIM: u64 = 256;

/// Buffers that hold nothing of a client's from one call to the next.
#[derive(Default)]
struct Workspace {
    due: Due,
    sifted: Sifted,
    buffers: Buffers,
    records: Vec<Record>,
    templates: Vec<(u32, StateId)>,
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
        self.learning.expire(history, &mut self.tracker);
        self.snapshots += 1;
        if self.snapshots == SNAPSHOTS_TO_TRIM {
            self.learning.in_flight.trim();
            self.learning.baseline.trim();
            self.tracker.trim();
            self.contents.runs.shrink_to_fit();
        }
        let tick = history.newest();
        let since_previous = self.newest_sent.replace(tick).map_or(0, |sent| tick.since(sent));
        let outline = Outline::new(history, options, &mut self.learning, since_previous);
        WORKSPACE.with_borrow_mut(|space| self.write(space, outline, candidates, out))
    }

    fn write(
        &mut self,
        space: &mut Workspace,
        mut outline: Outline,
        candidates: &[Candidate],
        out: &mut Vec<u8>,
    ) -> Encoded {
        let (history, start, is_shared) = (outline.history, out.len(), outline.version.is_some());
        let may_stream = is_shared && self.costs.is_none() && self.learning.suits_streaming();
        space.due.toggled.clear();
        space.templates.clear();
        self.contents.runs.clear();
        self.refresh(space, history, candidates, may_stream && !self.is_behind);
        self.contents.toggled.clone_from(&space.due.toggled);
        let written = self.write_complete(space, &mut outline, out).unwrap_or_else(|| {
            out.truncate(start);
            if !self.learning.streaming.entities.is_empty() {
                // Now that they may be deferred, each needs a claim.
                self.tracker.defer(&space.due, std::iter::repeat(0));
                self.refresh(space, history, candidates, false);
            }
            self.write_packed(space, &mut outline, out)
        });
        self.templates.clone_from(&space.templates);
        let (bytes, carried) = (out.len() - start, space.due.records.len());
        // Parts may be several, or defer, for their weight alone, where one datagram has room for all.
        let is_small = (MAX_PART_WEIGHT..=MAX_SNAPSHOT_WEIGHT).contains(&space.due.weight)
            && bytes * (carried + written.deferred) <= outline.budget.bytes_of(0) * carried;
        self.datagrams = written.count;
        self.is_behind = (written.deferred > 0 || written.count > 1) && !is_small;
        if let Some(costs) = &mut self.costs {
            costs.snapshots += 1;
            costs.bytes += bytes as u64;
        }

        let Workspace { due, sifted, buffers: Buffers { lesson, .. }, records, .. } = space;
        let (Outline { moment, preamble, .. }, learning) = (&outline, &mut self.learning);
        let (baseline, chunk) = (learning.baseline.tick, outline.chunk.map(|chunk| chunk.number));
        let sent =
            Sent { moment: *moment, baseline, version: preamble.version, chunk, received: 0 };
        learning.in_flight.push(sent, &due.records, lesson.taught(moment.tick, preamble.lesson));
        self.footprint = Footprint::of(lesson);
        if may_stream && !self.is_behind && self.snapshots.is_multiple_of(SNAPSHOTS_TO_STREAM) {
            learning.start_streaming(history, &mut self.tracker, &mut sifted.turning, records);
        }
        let (deferred, unplaced) = (written.deferred + due.unplaced, due.unplaced);
        Encoded { deferred, unplaced, is_shared, ..written }
    }

    /// Works out what streams, and what else is due.
    fn refresh(
        &mut self,
        Workspace { due, sifted, records, .. }: &mut Workspace,
        history: &History,
        candidates: &[Candidate],
        may_stream: bool,
    ) {
        let Self { learning, tracker, .. } = self;
        learning.streaming.sift(history, candidates, may_stream, sifted);
        if !sifted.turning.is_empty() {
            learning.stop_streaming(history, tracker, &sifted.turning, records);
        }
        let others = if sifted.states.is_empty() { candidates } else { &sifted.others };
        tracker.refresh((history, &learning.baseline), others, due);
    }

    /// Writes all that is due as one datagram, if it fits.
    fn write_complete(
        &mut self,
        Workspace { due, sifted, buffers, records, templates, .. }: &mut Workspace,
        outline: &mut Outline,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        let is_too_heavy = due.weight + sifted.weight > MAX_SNAPSHOT_WEIGHT;
        if self.is_behind || is_too_heavy && outline.label.is_none() {
            return None;
        }
        let room = outline.budget.bytes_of(0);
        let mut writer =
            outline.writer(&mut self.learning, buffers, self.costs.as_deref_mut(), out);
        writer.records.write_all((due, &sifted.states), records, &self.templates, templates);
        writer.part.make_complete();
        let all = [writer.records.tape.whole()];
        (writer.write(&due.records, &all) <= room).then(|| {
            writer.keep(&all);
            Encoded { count: 1, lens: writer.lens, ..Encoded::default() }
        })
    }

    /// Writes as much as the budget has room for, and leaves that in `due`.
    fn write_packed(
        &mut self,
        Workspace { due, buffers, packer, .. }: &mut Workspace,
        outline: &mut Outline,
        out: &mut Vec<u8>,
    ) -> Encoded {
        let (budget, teacher) = (outline.budget, turn_at(outline.moment.tick, self.datagrams));
        let mut writer =
            outline.writer(&mut self.learning, buffers, self.costs.as_deref_mut(), out);
        writer.teacher = teacher as u32;
        self.tracker.note_settled(due);
        let is_blocked = packer.pack(&mut writer, due, budget, &mut self.front_bits);
        let (count, lens) = (writer.part.number as usize + 1, writer.lens);
        self.contents.note_packed(packer, &self.learning.baseline, &due.records);
        self.tracker.defer(due, packer.carriers.iter().copied());
        let (owed, mut carriers) = (due.records.len(), packer.carriers.iter());
        due.records.retain(|_| carriers.next() != Some(&0));
        Encoded {
            deferred: owed - due.records.len(),
            is_blocked,
            count,
            lens,
            ..Encoded::default()
        }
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
        self.learning.streaming.contains(id)
            || self.tracker.is_relevant(id, &self.learning.baseline)
    }

    /// Whether the client has acknowledged a snapshot that holds the entity, and none since without.
    pub(crate) fn is_acknowledged(&self, id: EntityId) -> bool {
        let known = self.learning.baseline.find(id.index());
        known.is_some_and(|known| known.is_present && known.id == id)
            || self.learning.streaming.contains(id)
    }

    /// The entities that must be among the next candidates to stay relevant: two lists, of which
    /// only the end of the first is out of order.
    pub fn unsettled(&self) -> (impl Iterator<Item = EntityId>, impl Iterator<Item = EntityId>) {
        let streaming = self.learning.streaming.entities.iter().map(|streamer| streamer.id);
        (self.tracker.unsettled().map(|(id, _)| id), streaming)
    }

    #[cfg(test)]
    pub(super) fn streaming(&self) -> usize {
        self.learning.streaming.entities.len()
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
        let Learning { in_flight, older_baseline, baseline, streaming, .. } = &self.learning;
        let (schema, mut relevant) = (self.schema.clone(), self.tracker.relevant(baseline));
        relevant.extend(streaming.entities.iter().map(|streamer| (streamer.id, streamer.access)));
        relevant.sort_unstable();
        let baseline = in_flight.snapshots().next_back().map_or(*older_baseline, |it| it.baseline);
        Some(SentView { schema, tick: self.newest_sent?, baseline, relevant, states: Vec::new() })
    }
}
