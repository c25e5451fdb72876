//! Encodes one client's snapshots against what it has acknowledged.

use super::baseline::{Baseline, Moment};
use super::batch::{Batch, MAX_DATAGRAM_WEIGHT, USUAL_VIEW};
use super::body::{Preamble, Walk};
use super::candidate::Candidate;
use super::contents::Contents;
use super::costs::{Account, Costs, Meter};
use super::header::{self, Acks, Label, LearnedMask};
use super::history::History;
use super::in_flight::{InFlight, Sent};
use super::model::{Channel, Lesson};
use super::packing::Packer;
use super::sent_view::SentView;
use super::tracker::{Due, Tracker};
use crate::base::{EntityId, Tick};
use crate::schema::Schema;
use crate::wire::RangeWriter;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

/// Buffers that hold nothing from one call to the next.
#[derive(Default)]
struct Workspace {
    due: Due,
    batch: Batch,
    lesson: Lesson,
    packer: Packer,
}

thread_local! {
    /// One serves all the clients of a thread, so it stays in the cache.
    static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

/// How a snapshot turned out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoded {
    /// Entities whose news did not fit.
    pub deferred: usize,
    /// Those of them for which the client's view has no place.
    pub unplaced: usize,
    /// Whether the budget was too small for a required entity or bundle, or for the most urgent
    /// of the others. That one stays out until a snapshot has more room.
    pub is_blocked: bool,
}

/// Writes the snapshots of one client, for one epoch.
#[derive(Debug)]
pub struct Encoder {
    schema: Arc<Schema>,
    baseline: Baseline,
    /// The baseline's own baseline.
    older_baseline: Option<Tick>,
    /// The snapshots learned after `older_baseline`, the baseline included.
    learned: VecDeque<Tick>,
    /// The newest snapshot that will never be learned.
    newest_skipped: Option<Tick>,
    mask: LearnedMask,
    newest_sent: Option<Tick>,
    in_flight: InFlight,
    tracker: Tracker,
    /// Whether the last snapshot deferred news, so that a complete body is not worth a try.
    is_behind: bool,
    contents: Contents,
    meter: Option<Meter>,
}

impl Encoder {
    /// An encoder for a client that holds nothing yet. Every call must be given this history.
    pub fn new(history: &History) -> Self {
        Self {
            baseline: Baseline::new(history.layout()),
            schema: history.schema().clone(),
            older_baseline: None,
            learned: VecDeque::new(),
            newest_skipped: None,
            mask: LearnedMask::default(),
            newest_sent: None,
            in_flight: InFlight::default(),
            tracker: Tracker::new(),
            is_behind: false,
            contents: Contents { toggled: Vec::with_capacity(USUAL_VIEW), runs: Vec::new() },
            meter: None,
        }
    }

    /// Appends a snapshot of the history's newest tick to `out`.
    ///
    /// `candidates` is the relevant set but for what has settled, sorted by index. The snapshot
    /// exceeds `budget_bytes` only if its header alone does. A tick has one snapshot: a second call
    /// appends nothing.
    pub fn encode(
        &mut self,
        history: &History,
        candidates: &[Candidate],
        budget_bytes: usize,
        out: &mut Vec<u8>,
    ) -> Encoded {
        WORKSPACE.with_borrow_mut(|space| {
            self.write(space, history, candidates, None, budget_bytes, out)
        })
    }

    /// Appends a snapshot for a recording: of any size, and without what `label` says.
    pub fn encode_labelled(
        &mut self,
        history: &History,
        candidates: &[Candidate],
        label: Label,
        out: &mut Vec<u8>,
    ) -> Encoded {
        debug_assert_eq!(label.tick, history.newest());
        WORKSPACE.with_borrow_mut(|space| {
            self.write(space, history, candidates, Some(label), usize::MAX, out)
        })
    }

    fn write(
        &mut self,
        Workspace { due, batch, lesson, packer }: &mut Workspace,
        history: &History,
        candidates: &[Candidate],
        label: Option<Label>,
        max_bytes: usize,
        out: &mut Vec<u8>,
    ) -> Encoded {
        let (tick, start) = (history.newest(), out.len());
        if self.newest_sent >= Some(tick) {
            return Encoded::default();
        }
        while let Some(&sent) =
            self.in_flight.snapshots().front().filter(|sent| !history.holds(sent.moment.tick))
        {
            self.skip(sent);
        }
        self.tracker.refresh(history, candidates, due);
        let since_previous = self.newest_sent.replace(tick).map_or(0, |sent| tick.since(sent));
        let mut preamble = Preamble {
            is_brief: !self.in_flight.has_room_for_lessons(),
            is_partial: self.is_behind,
            ticks_since_previous: since_previous.try_into().unwrap_or(0),
        };

        let mut stream = RangeWriter::new(out);
        header::code_ticks(&mut stream, label, tick, self.baseline.tick);
        if let Some(baseline) = self.baseline.tick {
            let len = self.older_baseline.map(|older| baseline.since(older) - 1);
            self.mask.code(&mut stream, len, u64::MAX);
        }
        batch.clear();
        let moment = Moment { tick, clock: label.map_or(tick.0, |label| label.clock) };
        let mut walk = Walk {
            channel: Channel::new(stream, &self.baseline.model, lesson),
            layout: history.layout(),
            baseline: &self.baseline,
            moment,
            store: Some(history.store()),
            batch,
            max_bytes,
            max_weight: if label.is_some() { usize::MAX } else { MAX_DATAGRAM_WEIGHT },
        };
        walk.channel.meter = self.meter.as_mut();
        walk.channel.charge(Account::Header);
        let mark = walk.mark();
        if !preamble.is_partial {
            walk.preamble(preamble);
            preamble.is_partial = walk.complete(&due.records).is_err();
        }
        let is_blocked = preamble.is_partial && {
            walk.rewind(mark);
            walk.preamble(preamble);
            packer.pack(&mut walk, due)
        };
        walk.channel.stream.finish();
        if let Some(meter) = &mut self.meter {
            meter.finish_snapshot(out.len() - start);
        }

        let records = match preamble.is_partial {
            true => {
                batch.sort();
                &batch.records
            }
            false => &due.records,
        };
        self.contents.toggled.clone_from(&due.toggled);
        self.contents.runs.clear();
        if preamble.is_partial {
            self.contents.note_partial(&self.baseline, &packer.quiet, &due.records, records);
        }
        self.tracker.sent(tick, records);
        self.in_flight.push(
            moment,
            self.baseline.tick,
            records,
            lesson.taught(tick, preamble.is_brief),
        );
        let left_out = due.records.len() - records.len();
        self.is_behind = left_out > 0;
        Encoded { deferred: left_out + due.unplaced, unplaced: due.unplaced, is_blocked }
    }

    /// Learns the snapshots that `acks` names, oldest first. It ignores any that were never sent,
    /// are older than the baseline or have left the history.
    pub fn acknowledge(&mut self, history: &History, acks: Acks) {
        let counts =
            |sent: &Sent| acks.contains(sent.moment.tick) && history.holds(sent.moment.tick);
        let waiting = self.in_flight.snapshots();
        let reach = waiting.partition_point(|sent| sent.moment.tick <= acks.newest);
        let Some(last) = waiting.range(..reach).rposition(counts) else { return };
        for _ in 0..=last {
            let sent = self.in_flight.snapshots()[0];
            if counts(&sent) { self.learn(history, sent) } else { self.skip(sent) }
        }

        let baseline = self.baseline.tick.unwrap_or_default();
        while self.learned.pop_front_if(|tick| Some(*tick) <= self.older_baseline).is_some() {}
        self.mask.is_unbroken = self.newest_skipped <= self.older_baseline;
        self.mask.ticks.clear();
        if !self.mask.is_unbroken {
            self.mask.ticks.resize(baseline.since(self.learned[0]) as usize, false);
            for &tick in self.learned.iter().filter(|&&tick| tick < baseline) {
                self.mask.ticks.set(baseline.since(tick) as usize - 1, true);
            }
        }
    }

    fn learn(&mut self, history: &History, oldest: Sent) {
        WORKSPACE.with_borrow_mut(|Workspace { batch, .. }| {
            self.in_flight.recall_oldest(history, &mut self.baseline.model, batch);
            self.baseline.learn(history.layout(), oldest.moment, batch);
            self.tracker.learned(oldest.moment.tick, &batch.records);
        });
        self.learned.push_back(oldest.moment.tick);
        self.older_baseline = oldest.baseline;
        self.in_flight.forget_oldest();
    }

    fn skip(&mut self, oldest: Sent) {
        self.newest_skipped = Some(oldest.moment.tick);
        self.in_flight.forget_oldest();
    }

    /// What the newest snapshot tells its client.
    pub(crate) fn contents(&self) -> &Contents {
        &self.contents
    }

    /// Whether the entity was relevant to the newest snapshot.
    pub(crate) fn is_relevant(&self, id: EntityId) -> bool {
        self.tracker.is_relevant(id)
    }

    /// Whether the client has acknowledged a snapshot that holds the entity, and none since without.
    pub(crate) fn is_acknowledged(&self, id: EntityId) -> bool {
        self.baseline.find(id.index()).is_some_and(|known| known.is_present && known.id == id)
    }

    /// The entities that must be among the next candidates to stay relevant.
    pub fn unsettled(&self) -> impl Iterator<Item = EntityId> {
        self.tracker.unsettled().map(|(id, _)| id)
    }

    /// The entity at `index`, if it has settled.
    pub fn settled(&self, index: u32) -> Option<EntityId> {
        self.tracker.settled(index)
    }

    /// Makes the entity at `index` stay relevant only if it is among the next candidates.
    pub fn unsettle(&mut self, index: u32) {
        self.tracker.unsettle(index);
    }

    /// Makes the next candidates the whole relevant set.
    pub fn unsettle_all(&mut self) {
        self.tracker.unsettle_all();
    }

    /// The newest snapshot that has been learned.
    pub fn baseline(&self) -> Option<Tick> {
        self.baseline.tick
    }

    /// Starts counting where the bits go, unless that is being done, and returns the counts.
    /// Counting slows the encoder.
    pub fn start_profiling(&mut self) -> &mut Costs {
        &mut self.meter.get_or_insert_with(|| Meter::new(&self.schema)).costs
    }

    /// Stops counting, and forgets the counts.
    pub fn stop_profiling(&mut self) {
        self.meter = None;
    }

    /// What the newest snapshot was about.
    pub fn sent_view(&self) -> Option<SentView> {
        let baseline =
            self.in_flight.snapshots().back().map_or(self.older_baseline, |sent| sent.baseline);
        let (schema, relevant) = (self.schema.clone(), self.tracker.relevant());
        Some(SentView { schema, tick: self.newest_sent?, baseline, relevant, states: Vec::new() })
    }
}
