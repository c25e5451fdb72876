//! Decodes a client's snapshots into the entities that it holds.

use super::baseline::{Baseline, Moment};
use super::batch::{Batch, MAX_DATAGRAM_WEIGHT, MAX_VIEW_WEIGHT, Removal};
use super::body::{Overrun, Walk};
use super::header::{self, Acks, Label, LearnedMask};
use super::layout::Layout;
use super::model::{Channel, Lesson};
use super::view::{Seen, View};
use crate::base::{EntityId, Tick};
use crate::schema::Schema;
use crate::wire::{Direction, RangeReader};
use bitvec::vec::BitVec;
use std::collections::VecDeque;
use std::sync::Arc;

/// The fallback learns this many snapshots in a row, so that it seldom has to be in the cache.
const MAX_BACKLOG: usize = 16;

/// Why a snapshot was not decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// It came late or twice, which is normal.
    #[error("the snapshot is no newer than one that was already decoded")]
    Stale,
    /// It builds on a snapshot that this decoder does not hold.
    #[error("the snapshot builds on one that was never decoded")]
    MissingBaseline,
    /// No encoder with this schema writes it.
    #[error("the snapshot is malformed")]
    Malformed,
}

impl From<Overrun> for DecodeError {
    fn from(_: Overrun) -> Self {
        Self::Malformed
    }
}

/// A decoded snapshot that the server may yet learn.
#[derive(Debug, Default)]
struct Decoded {
    moment: Moment,
    baseline: Option<Tick>,
    /// The snapshot that the server sent before it.
    previous: Option<Tick>,
    batch: Batch,
    lesson: Lesson,
}

impl Decoded {
    fn teach(&self, baseline: &mut Baseline, layout: &Layout) {
        baseline.model.learn([self.lesson.bits.iter(), self.lesson.symbols.iter()]);
        baseline.learn(layout, self.moment, &self.batch);
    }
}

/// Reads the snapshots of one epoch.
#[derive(Debug)]
pub struct Decoder {
    layout: Layout,
    depth_ticks: u64,
    baseline: Baseline,
    /// A second copy, which lags. A snapshot must be learned up to before it can be read, and this
    /// way one that proves malformed leaves no trace.
    fallback: Baseline,
    /// What `baseline` has learned and `fallback` has not.
    backlog: Vec<Decoded>,
    /// The baseline's own baseline.
    older_baseline: Option<Tick>,
    /// Sorted by tick.
    waiting: VecDeque<Decoded>,
    /// Used buffers, so that a steady tick does not allocate.
    spare: Vec<Decoded>,
    /// The positions in `waiting` of the snapshots to learn.
    to_learn: BitVec,
    mask: LearnedMask,
    /// For a partial snapshot, a bit for each of the baseline's places. A complete one has none.
    quiet: BitVec,
    lesson: Lesson,
    acks: Option<Acks>,
    view: View,
}

impl Decoder {
    /// A decoder that holds nothing yet. The tick rate must be the encoder's, and the depth at
    /// least that of the server's history.
    pub fn new(schema: Arc<Schema>, tick_rate_hz: u32, depth_ticks: u64) -> Self {
        let layout = Layout::new(&schema, tick_rate_hz);
        Self {
            baseline: Baseline::new(&layout),
            fallback: Baseline::new(&layout),
            backlog: Vec::new(),
            layout,
            depth_ticks,
            older_baseline: None,
            waiting: VecDeque::new(),
            spare: Vec::new(),
            to_learn: BitVec::new(),
            mask: LearnedMask::default(),
            quiet: BitVec::new(),
            lesson: Lesson::default(),
            acks: None,
            view: View::default(),
        }
    }

    /// Decodes the snapshot that fills `bytes`, and returns its tick. An error changes nothing.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<Tick, DecodeError> {
        self.read(bytes, None)
    }

    /// Decodes what [`Encoder::encode_labelled`](super::Encoder::encode_labelled) wrote.
    pub fn decode_labelled(&mut self, bytes: &[u8], label: Label) -> Result<Tick, DecodeError> {
        self.read(bytes, Some(label))
    }

    fn read(&mut self, bytes: &[u8], label: Option<Label>) -> Result<Tick, DecodeError> {
        let newest = self.acks.map(|acks| acks.newest);
        let mut stream = RangeReader::new(bytes);
        let (tick, baseline) =
            header::code_ticks(&mut stream, label, newest.unwrap_or_default(), None);
        if Some(tick) <= newest {
            return Err(DecodeError::Stale);
        }
        let older_baseline = self.choose_lessons(&mut stream, baseline)?;

        let mut decoded = self.spare.pop().unwrap_or_default();
        decoded.moment = Moment { tick, clock: label.map_or(tick.0, |label| label.clock) };
        decoded.baseline = baseline;
        // A recording may hold the whole view in one snapshot, but no more.
        let max_weight = label.map_or(MAX_DATAGRAM_WEIGHT, |_| MAX_VIEW_WEIGHT);
        let read = self
            .learn()
            .and_then(|()| self.read_body(stream, bytes.len(), max_weight, &mut decoded));
        if let Err(error) = read {
            if self.to_learn.any() {
                self.catch_up();
                self.baseline.clone_from(&self.fallback);
            }
            self.spare.push(decoded);
            return Err(error.into());
        }
        self.older_baseline = older_baseline;

        let (known, mut at) = (&self.baseline, 0);
        self.view.apply(&self.layout, tick, &decoded.batch, |id| {
            at += known.places[at..].iter().take_while(|place| place.index < id.index()).count();
            let known = known.places.get(at).map(|&place| known.known(place));
            known.is_some_and(|known| known.is_present && known.id == id)
                && self.quiet.get(at).is_none_or(|is_quiet| *is_quiet)
        });

        // The server had not learned these when it wrote this snapshot, and by then they were
        // behind its baseline or out of its history.
        let is_dead = |old: &mut Decoded| {
            Some(old.moment.tick) <= baseline || old.moment.tick < tick - self.depth_ticks
        };
        let mut were_learned = self.to_learn.iter().by_vals();
        while let Some(old) = self.waiting.pop_front_if(is_dead) {
            if were_learned.next() == Some(true) { &mut self.backlog } else { &mut self.spare }
                .push(old);
        }
        if self.backlog.len() >= MAX_BACKLOG {
            self.catch_up();
        }
        self.waiting.push_back(decoded);
        let earlier = self.acks.map_or(0, |acks| {
            let shift = (tick.since(acks.newest) - 1).min(32);
            ((u64::from(acks.earlier) << 1 | 1) << shift) as u32
        });
        self.acks = Some(Acks { newest: tick, earlier });
        Ok(tick)
    }

    fn learn(&mut self) -> Result<(), Overrun> {
        for at in self.to_learn.iter_ones() {
            self.waiting[at].teach(&mut self.baseline, &self.layout);
            if self.baseline.weight > MAX_VIEW_WEIGHT {
                return Err(Overrun);
            }
        }
        Ok(())
    }

    fn catch_up(&mut self) {
        self.backlog.iter().for_each(|decoded| decoded.teach(&mut self.fallback, &self.layout));
        self.spare.append(&mut self.backlog);
    }

    /// Reads the mask, fills `to_learn`, and returns the baseline's own baseline.
    fn choose_lessons(
        &mut self,
        stream: &mut impl Direction,
        baseline: Option<Tick>,
    ) -> Result<Option<Tick>, DecodeError> {
        let learned = self.baseline.tick;
        let position = |tick| {
            let found = self.waiting.binary_search_by_key(&tick, |waiting| waiting.moment.tick);
            found.map_err(|_| DecodeError::MissingBaseline)
        };
        self.to_learn.clear();
        self.to_learn.resize(self.waiting.len(), false);
        let Some(baseline) = baseline else {
            return if learned.is_none() { Ok(None) } else { Err(DecodeError::MissingBaseline) };
        };
        let older = match learned == Some(baseline) {
            true => self.older_baseline,
            false => self.waiting[position(baseline)?].baseline,
        };
        let len = older.map(|older| baseline.since(older).saturating_sub(1));
        self.mask.code(stream, len, self.depth_ticks).ok_or(DecodeError::Malformed)?;

        let mut masked = self.mask.ticks.iter_ones().map(|bit| baseline - (bit as u64 + 1));
        let mut next = Some(baseline);
        while let Some(tick) = next.filter(|&tick| Some(tick) > learned) {
            let at = position(tick)?;
            if self.to_learn.replace(at, true) {
                return Err(DecodeError::Malformed);
            }
            next = if self.mask.is_unbroken { self.waiting[at].previous } else { masked.next() };
        }
        Ok(older)
    }

    fn read_body(
        &mut self,
        stream: RangeReader,
        len_bytes: usize,
        max_weight: usize,
        decoded: &mut Decoded,
    ) -> Result<(), Overrun> {
        decoded.batch.clear();
        let mut walk = Walk {
            channel: Channel::new(stream, &self.baseline.model, &mut self.lesson),
            layout: &self.layout,
            baseline: &self.baseline,
            moment: decoded.moment,
            store: None,
            batch: &mut decoded.batch,
            // The writer may leave out the last bytes that it reckons with.
            max_bytes: len_bytes + 4,
            max_weight,
        };
        let preamble = walk.preamble(Default::default());
        self.quiet.clear();
        if preamble.is_partial {
            self.quiet.resize(self.baseline.places.len(), false);
            walk.quiet_runs(&mut self.quiet, 0)?;
            let index_bits = walk.index_bits(0);
            while walk.listed(None, index_bits, false)? {}
        } else {
            walk.complete(&[])?;
        }
        let is_sound = walk.channel.stream.is_at_end()
            && decoded.batch.sort()
            && self.view.has_room_for(&decoded.batch);

        let since_previous = u64::from(preamble.ticks_since_previous);
        decoded.previous = (since_previous > 0).then(|| decoded.moment.tick - since_previous);
        let [bits, symbols] = self.lesson.taught(decoded.moment.tick, preamble.is_brief);
        bits.clone_into(&mut decoded.lesson.bits);
        symbols.clone_into(&mut decoded.lesson.symbols);
        if is_sound { Ok(()) } else { Err(Overrun) }
    }

    /// What to tell the server, once a snapshot has been decoded.
    pub fn acks(&self) -> Option<Acks> {
        self.acks
    }

    /// Every entity that the client holds, sorted by index.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Seen<'_>> {
        self.view.iter()
    }

    /// One entity, if the client holds it.
    pub fn get(&self, id: EntityId) -> Option<Seen<'_>> {
        self.view.at_index(id.index()).filter(|seen| seen.id == id)
    }

    /// The entities that the last decoded snapshot took out of the view.
    pub fn removed(&self) -> &[(EntityId, Removal)] {
        &self.view.removed
    }
}
