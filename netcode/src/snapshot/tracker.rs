//! Which news the server still owes one client.
//!
//! News is due until a learned snapshot has carried it. That is judged by *when* things happened,
//! never by comparing with the baseline: the client may be showing a value, or a whole entity,
//! that came and went between two learned snapshots.

use super::baseline::Baseline;
use super::candidate::Candidate;
use super::history::History;
use super::known::Known;
use super::layout::Layout;
use super::record::{Form, MAX_VIEW_WEIGHT, Record, Removal, USUAL_VIEW};
use super::streaming::Streamer;
use crate::base::{EntityId, Tick, merge_sorted, prefetch};
use crate::schema::Audience;
use bitvec::vec::BitVec;

/// Room in a full view that only required entities may take.
const RESERVED_WEIGHT: usize = 1 << 14;
/// Priorities are kept within these, so that everything is sent in the end.
const MIN_PRIORITY: f32 = 1e-3;
const MAX_PRIORITY: f32 = 1e6;
/// News that is already on its way has probably arrived, so repeating it is less urgent.
const REPEAT_SHARE: f32 = 0.25;

/// An index that is relevant and neither has settled nor streams, or where the client may still hold something.
#[derive(Clone, Copy, Debug, Default)]
struct Track {
    id: EntityId,
    /// `None` once it is no longer relevant.
    access: Option<Audience>,
    /// When its state, `id` or `access` last changed, and how far that news has got.
    news: Tick,
    progress: Progress,
    /// The priority that it has gathered while it was deferred.
    credit: f32,
    /// The weight of the largest state that the client may hold at this index. With 0 the track ends.
    weight: u16,
    /// Its bundle when it was last relevant, so that a bundle also leaves in one piece.
    bundle: u32,
    is_bundled: bool,
}

/// A full server goes through hundreds of them for each client in each tick.
const _: () = assert!(size_of::<Track>() <= 32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    /// Nothing has been sent at this index.
    #[default]
    First,
    Unsent,
    Sent,
    Learned,
}

impl Track {
    #[inline]
    fn note_news(&mut self, tick: Tick) {
        (self.news, self.progress) = (tick, self.progress.min(Progress::Unsent));
    }

    #[inline]
    fn note_learned(&mut self, tick: Tick) {
        if self.news <= tick {
            self.progress = Progress::Learned;
        }
    }
}

/// A record's claim to a place in a snapshot that cannot hold them all.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub required: bool,
    pub is_controlled: bool,
    /// Whether a relevant entity without news lies between the record before and this one. Those
    /// that have settled count only after [`Tracker::note_settled`].
    pub follows_quiet: bool,
    pub credit: f32,
    pub bundle: Option<u32>,
    /// For a usual record, its place among the baseline's active entities.
    pub active: u32,
    progress: Progress,
}

impl Claim {
    /// Whether the client may hold something at this index.
    pub fn was_sent(&self) -> bool {
        self.progress > Progress::First
    }
}

/// What the next snapshot should carry.
#[derive(Debug, Default)]
pub(super) struct Due {
    /// Sorted by index, with a claim for each. A state that is not usual is a first one so far.
    pub records: Vec<Record>,
    pub claims: Vec<Claim>,
    pub weight: usize,
    /// Relevant entities for which the client's view has no place.
    pub unplaced: usize,
    /// The entities that have become relevant, or have ceased to be, sorted by index.
    pub toggled: Vec<EntityId>,
}

#[derive(Debug)]
pub(super) struct Tracker {
    /// Sorted by index.
    tracks: Vec<Track>,
    /// On their way into those.
    newcomers: Vec<Track>,
    /// By index. All else about such an entity is in the baseline.
    settled: BitVec,
    settled_count: usize,
    /// The sum over tracks and entities that have settled or stream, which bounds what the client holds.
    weight: usize,
}

/// One pass over the tracks.
struct Refresh<'a> {
    history: &'a History,
    baseline: &'a Baseline,
    now: Tick,
    due: &'a mut Due,
    weight: usize,
    /// The first of the baseline's active entities that has not been passed.
    active: usize,
    follows_quiet: bool,
    any_ended: bool,
}

impl Tracker {
    pub fn new() -> Self {
        let [tracks, newcomers] = [USUAL_VIEW, USUAL_VIEW / 4].map(Vec::with_capacity);
        Self { tracks, newcomers, settled: BitVec::new(), settled_count: 0, weight: 0 }
    }

    pub fn trim(&mut self) {
        self.newcomers.shrink_to(USUAL_VIEW / 4);
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch::slice(&self.tracks);
        prefetch::item(&self.newcomers, 0);
        let words = self.settled.as_raw_slice();
        prefetch::slice(&words[..words.len().min(32)]);
    }

    /// Works out what is due at the history's newest tick, and takes it that all of it is sent.
    /// It adds to what `due` has as toggled.
    pub fn refresh(
        &mut self,
        (history, baseline): (&History, &Baseline),
        candidates: &[Candidate],
        due: &mut Due,
    ) {
        self.newcomers.sort_unstable_by_key(|track| track.id.index());
        merge_sorted(&mut self.tracks, &mut self.newcomers, |track| track.id.index());
        due.records.clear();
        due.claims.clear();
        (due.weight, due.unplaced) = (0, 0);

        let (now, weight, mut tracks) =
            (history.newest(), self.weight, std::mem::take(&mut self.tracks));
        let (active, follows_quiet, any_ended) = Default::default();
        let mut pass =
            Refresh { history, baseline, now, due, weight, active, follows_quiet, any_ended };
        debug_assert!(candidates.is_sorted_by(|a, b| a.id.index() < b.id.index()));
        let mut at = 0;
        for candidate in candidates {
            let index = candidate.id.index();
            while let Some(track) = tracks.get_mut(at).filter(|track| track.id.index() < index) {
                pass.withdraw(track);
                at += 1;
            }
            let track = match tracks.get_mut(at).filter(|track| track.id.index() == index) {
                Some(track) => {
                    at += 1;
                    track
                }
                None => self.begin_track(candidate.id, history.layout(), baseline),
            };
            match pass.renew(track, candidate) {
                Renewal::Stays => {}
                Renewal::Settles => self.settle(index),
                Renewal::Fails => pass.withdraw(track),
            }
        }
        tracks[at..].iter_mut().for_each(|track| pass.withdraw(track));

        merge_sorted(&mut tracks, &mut self.newcomers, |track| track.id.index());
        if pass.any_ended {
            tracks.retain(|track| track.weight > 0);
        }
        (self.tracks, self.weight) = (tracks, pass.weight);
    }

    #[cold]
    fn begin_track(&mut self, id: EntityId, layout: &Layout, baseline: &Baseline) -> &mut Track {
        if !self.unsettle(id.index(), layout, baseline) {
            self.newcomers.push(Track { id, ..Track::default() });
        }
        let last = self.newcomers.len() - 1;
        &mut self.newcomers[last]
    }

    #[cold]
    fn settle(&mut self, index: u32) {
        if self.settled.len() <= index as usize {
            self.settled.resize((index as usize + 1).next_power_of_two(), false);
        }
        self.settled.set(index as usize, true);
        self.settled_count += 1;
    }

    #[inline]
    pub fn is_settled(&self, index: u32) -> bool {
        let word = self.settled.as_raw_slice().get((index / usize::BITS) as usize);
        word.is_some_and(|word| word >> (index % usize::BITS) & 1 == 1)
    }

    #[inline]
    pub fn prefetch_entity(&self, index: u32) {
        prefetch::item(self.settled.as_raw_slice(), (index / usize::BITS) as usize);
    }

    /// Returns whether it was settled.
    pub fn unsettle(&mut self, index: u32, layout: &Layout, baseline: &Baseline) -> bool {
        let Some(known) = self.is_settled(index).then(|| baseline.find(index)).flatten() else {
            return false;
        };
        self.settled.set(index as usize, false);
        self.settled_count -= 1;
        self.resume(known, layout);
        true
    }

    /// Makes a track again for an entity that has had none, and whose weight is still counted.
    pub fn resume(&mut self, known: &Known, layout: &Layout) {
        self.newcomers.push(Track {
            id: known.id,
            access: Some(known.access),
            news: known.tick,
            progress: Progress::Learned,
            weight: layout.kind(known.kind).weight as u16,
            ..Track::default()
        });
    }

    /// Ends the tracks of entities that start to stream. Those of a bundle do not start.
    pub fn hand_over(&mut self, starting: &mut Vec<Streamer>, layout: &Layout) {
        let mut tracks = self.tracks.iter_mut();
        starting.retain(|streamer| {
            let track = tracks.find(|track| track.id == streamer.id).filter(|it| !it.is_bundled);
            let Some(track) = track else { return false };
            let counted = usize::from(std::mem::take(&mut track.weight));
            self.weight -= counted - layout.kind(streamer.kind).weight;
            true
        });
        self.tracks.retain(|track| track.weight > 0);
    }

    /// `kept` are sorted, and have settled.
    pub fn unsettle_all_but(&mut self, kept: &[u32], layout: &Layout, baseline: &Baseline) {
        let (mut next, mut left) = (0, kept);
        while self.settled_count > kept.len()
            && let Some(gap) = self.settled[next..].first_one()
        {
            let index = (next + gap) as u32;
            match left.split_first() {
                Some((&first, rest)) if first == index => left = rest,
                _ => _ = self.unsettle(index, layout, baseline),
            }
            next += gap + 1;
        }
    }

    /// Whether the entity was relevant at the last refresh.
    pub fn is_relevant(&self, id: EntityId, baseline: &Baseline) -> bool {
        match self.tracks.binary_search_by_key(&id.index(), |track| track.id.index()) {
            Ok(at) => self.tracks[at].id == id && self.tracks[at].access.is_some(),
            Err(_) => {
                self.is_settled(id.index())
                    && baseline.find(id.index()).is_some_and(|it| it.id == id)
            }
        }
    }

    /// The entities that the client may still hold, and are no longer relevant.
    pub fn withdrawn(&self) -> impl Iterator<Item = EntityId> {
        self.tracks.iter().filter(|track| track.access.is_none()).map(|track| track.id)
    }

    /// The relevant entities that are not settled.
    pub fn unsettled(&self) -> impl Iterator<Item = (EntityId, Audience)> {
        self.tracks
            .iter()
            .chain(&self.newcomers)
            .filter_map(|track| Some((track.id, track.access?)))
    }

    /// The relevant set as of the last refresh, but for what streams.
    pub fn relevant(&self, baseline: &Baseline) -> Vec<(EntityId, Audience)> {
        let settled = self.settled.iter_ones().filter_map(|index| baseline.find(index as u32));
        settled.map(|known| (known.id, known.access)).chain(self.unsettled()).collect()
    }

    /// Makes the claims' `follows_quiet` take in the entities that have settled.
    pub fn note_settled(&self, due: &mut Due) {
        let (mut from, len) = (0, self.settled.len());
        for (record, claim) in due.records.iter().zip(&mut due.claims) {
            let to = (record.index() as usize).min(len);
            claim.follows_quiet |= from < to && self.settled[from..to].any();
            from = to + 1;
        }
    }

    /// Takes back that the records without `carriers` were sent.
    pub fn defer(&mut self, due: &Due, carriers: impl Iterator<Item = u8>) {
        let (all, mut tracks) = (due.records.iter().zip(&due.claims), self.tracks.iter_mut());
        for ((record, claim), _) in all.zip(carriers).filter(|(_, carriers)| *carriers == 0) {
            if let Some(track) = tracks.find(|track| track.id.index() == record.index()) {
                (track.progress, track.credit) = (claim.progress, claim.credit);
            }
        }
    }

    /// Notes that the snapshot of `tick` has not arrived whole, so that its news is urgent again.
    pub fn lost<'a>(&mut self, tick: Tick, records: impl Iterator<Item = &'a Record>) {
        let mut tracks = self.tracks.iter_mut().peekable();
        for record in records {
            while let Some(track) = tracks.next_if(|track| track.id.index() <= record.index()) {
                let is_carried = track.id == record.id && track.news <= tick;
                if is_carried && track.progress == Progress::Sent {
                    track.progress = Progress::Unsent;
                }
            }
        }
    }

    /// Notes that news of `tick` has been learned. That of an active entity is read from the baseline.
    pub fn learned(&mut self, index: u32, tick: Tick) {
        if let Ok(at) = self.tracks.binary_search_by_key(&index, |track| track.id.index()) {
            self.tracks[at].note_learned(tick);
        }
    }
}

enum Renewal {
    Stays,
    Settles,
    /// The entity does not exist, or the view has no place for it.
    Fails,
}

impl Refresh<'_> {
    /// Keeps a track relevant.
    #[inline(always)]
    fn renew(&mut self, track: &mut Track, candidate: &Candidate) -> Renewal {
        let (id, access) = (candidate.id, candidate.access.min(Audience::Owner));
        let Some((kind, changed, stored)) = self.history.last_change(id, access) else {
            return Renewal::Fails;
        };
        let weight = self.history.layout().kind(kind).weight;
        let active = &self.baseline.active[..];
        while active.get(self.active).is_some_and(|known| known.index() < id.index()) {
            self.active += 1;
        }
        let known = active.get(self.active).filter(|known| known.index() == id.index());
        let is_same = (track.id, track.access) == (id, Some(access));
        if is_same && changed > track.news {
            track.note_news(changed);
        }
        known.into_iter().for_each(|known| track.note_learned(known.tick));
        (track.bundle, track.is_bundled) =
            (candidate.bundle.unwrap_or(0), candidate.bundle.is_some());
        if is_same && track.progress == Progress::Learned {
            self.follows_quiet = true;
            if !candidate.may_settle {
                return Renewal::Stays;
            }
            self.weight -= usize::from(std::mem::take(&mut track.weight)) - weight;
            self.any_ended = true;
            return Renewal::Settles;
        }
        if let growth @ 1.. = weight.saturating_sub(track.weight.into()) {
            let reserved = if candidate.required { 0 } else { RESERVED_WEIGHT };
            if self.weight + growth + reserved > MAX_VIEW_WEIGHT {
                self.due.unplaced += 1;
                return Renewal::Fails;
            }
            (self.weight, track.weight) = (self.weight + growth, weight as u16);
        }
        if !is_same {
            if track.id != id && track.progress > Progress::First {
                // The client shows a destroyed entity until this one arrives.
                track.credit += MAX_PRIORITY;
            }
            if track.id != id || track.access.is_none() {
                self.due.toggled.extend(track.access.map(|_| track.id).into_iter().chain([id]));
            }
            (track.id, track.access) = (id, Some(access));
            track.note_news(self.now);
        }

        let mut record = Record { id, stored, kind, access, form: Form::First };
        if let Some(known) = known
            && known.goes_on_in(&record)
            && self.history.still_has(known.states[0], known.tick)
        {
            record.form = Form::Usual;
            if access == Audience::Owner {
                known.states.iter().for_each(|&state| self.history.store().prefetch(state));
            }
        }
        self.due.weight += weight;
        self.owe(track, record, candidate);
        Renewal::Stays
    }

    /// Keeps the track of an entity that is no longer relevant, while the client may hold it.
    #[inline(never)]
    fn withdraw(&mut self, track: &mut Track) {
        if track.access.take().is_some() {
            self.due.toggled.push(track.id);
            track.note_news(self.now);
            track.credit = MAX_PRIORITY;
        }
        if matches!(track.progress, Progress::First | Progress::Learned) {
            self.weight -= usize::from(std::mem::take(&mut track.weight));
            self.any_ended = true;
            return;
        }
        let exists = self.history.last_change(track.id, Audience::Everyone).is_some();
        let form = Form::Removed(if exists { Removal::LeftView } else { Removal::Destroyed });
        let record = Record { id: track.id, form, ..Record::default() };
        self.due.weight += self.history.layout().weight(&record);
        // Inverting the number keeps it apart from the bundles of the present call.
        let bundle = track.is_bundled.then_some(!track.bundle);
        self.owe(track, record, &Candidate { bundle, ..Candidate::new(track.id) });
    }

    #[inline(always)]
    fn owe(&mut self, track: &mut Track, record: Record, candidate: &Candidate) {
        let share = if track.progress == Progress::Sent { REPEAT_SHARE } else { 1.0 };
        let priority = if candidate.priority.is_nan() { 1.0 } else { candidate.priority };
        let Candidate { required, is_controlled, bundle, .. } = *candidate;
        if record.form != Form::Usual {
            self.baseline.prefetch_for(self.history.store(), &record);
        }
        self.due.records.push(record);
        self.due.claims.push(Claim {
            required,
            is_controlled,
            follows_quiet: std::mem::take(&mut self.follows_quiet),
            credit: std::mem::take(&mut track.credit)
                + share * priority.clamp(MIN_PRIORITY, MAX_PRIORITY),
            bundle,
            active: self.active as u32,
            progress: std::mem::replace(&mut track.progress, Progress::Sent),
        });
    }
}
