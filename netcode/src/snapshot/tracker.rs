//! Which news the server still owes one client.
//!
//! News is due until a learned snapshot has carried it. That is judged by *when* things happened,
//! never by comparing with the baseline: the client may be showing a value, or a whole entity,
//! that came and went between two learned snapshots.

use super::batch::{MAX_VIEW_WEIGHT, News, Record, Removal, USUAL_VIEW};
use super::candidate::Candidate;
use super::history::History;
use super::store::Stored;
use crate::base::{EntityId, Tick, merge_sorted};
use crate::schema::Audience;

/// Room in a full view that only required entities may take.
const RESERVED_WEIGHT: usize = 1 << 14;
/// Priorities are kept within these, so that everything is sent in the end.
const MIN_PRIORITY: f32 = 1e-3;
const MAX_PRIORITY: f32 = 1e6;
/// News that is already on its way has probably arrived, so repeating it is less urgent.
const REPEAT_SHARE: f32 = 0.25;
/// Settling moves a long list, so it is done once in this many snapshots.
const SNAPSHOTS_TO_SETTLE: u32 = 8;

/// An index that is relevant, or where the client may still hold something.
#[derive(Clone, Copy, Debug, Default)]
struct Track {
    id: EntityId,
    /// `None` once it is no longer relevant.
    access: Option<Audience>,
    /// Whether it may settle, and has no news.
    is_calm: bool,
    /// When `id` or `access` last changed.
    stirred: Tick,
    /// News of earlier ticks has been sent. Tick 0 if nothing has.
    sent_before: Tick,
    /// News of earlier ticks has been learned.
    learned_before: Tick,
    credit: f32,
    /// The weight of the largest state that the client may hold at this index, or 0 for none.
    weight: u16,
    /// Its bundle when it was last relevant, so that a bundle also leaves in one piece.
    bundle: Option<u32>,
}

/// What a track comes down to while it is settled.
#[derive(Clone, Copy, Debug, Default)]
struct Settled {
    id: EntityId,
    learned_before: Tick,
    /// 0 once it has become a track again.
    weight: u16,
}

impl Settled {
    fn take(&mut self) -> Option<Track> {
        let (weight, learned_before) = (std::mem::take(&mut self.weight), self.learned_before);
        let (id, access, sent_before) = (self.id, Some(Audience::Everyone), learned_before);
        (weight > 0).then(|| Track {
            id,
            access,
            sent_before,
            learned_before,
            weight,
            ..Track::default()
        })
    }
}

/// A record's claim to a place in a snapshot that cannot hold them all.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub required: bool,
    pub is_controlled: bool,
    pub credit: f32,
    pub bundle: Option<u32>,
}

/// What the next snapshot should carry.
#[derive(Debug, Default)]
pub(super) struct Due {
    /// Sorted by index, with a claim for each.
    pub records: Vec<Record>,
    pub claims: Vec<Claim>,
    /// Relevant entities for which the client's view has no place.
    pub unplaced: usize,
    /// The entities that have become relevant, or have ceased to be, sorted by index.
    pub toggled: Vec<EntityId>,
}

#[derive(Debug)]
pub(super) struct Tracker {
    /// Both are sorted by index.
    tracks: Vec<Track>,
    settled: Vec<Settled>,
    /// On their way into those.
    newcomers: Vec<Track>,
    settling: Vec<Settled>,
    /// The sum over both, which bounds what the client holds.
    weight: usize,
    snapshots: u32,
}

/// One pass over the tracks.
struct Refresh<'a> {
    history: &'a History,
    now: Tick,
    due: &'a mut Due,
    weight: &'a mut usize,
    any_ended: bool,
}

impl Tracker {
    pub fn new() -> Self {
        let (tracks, settled) = (Vec::with_capacity(USUAL_VIEW), Vec::with_capacity(USUAL_VIEW));
        Self {
            tracks,
            settled,
            newcomers: Vec::new(),
            settling: Vec::new(),
            weight: 0,
            snapshots: 0,
        }
    }

    /// Works out what is due at the history's newest tick.
    pub fn refresh(&mut self, history: &History, candidates: &[Candidate], due: &mut Due) {
        let Self { tracks, settled, newcomers, weight, .. } = self;
        newcomers.sort_unstable_by_key(|track| track.id.index());
        merge_sorted(tracks, newcomers, |track| track.id.index());
        due.records.clear();
        due.claims.clear();
        due.toggled.clear();
        due.unplaced = 0;

        let mut pass = Refresh { history, now: history.newest(), due, weight, any_ended: false };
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
                None => begin_track(candidate.id, settled, newcomers),
            };
            if !pass.renew(track, candidate) {
                pass.withdraw(track);
            }
        }
        tracks[at..].iter_mut().for_each(|track| pass.withdraw(track));

        merge_sorted(tracks, newcomers, |track| track.id.index());
        if pass.any_ended {
            tracks.retain(|track| track.weight > 0);
        }
        self.snapshots = self.snapshots.wrapping_add(1);
        if self.snapshots.is_multiple_of(SNAPSHOTS_TO_SETTLE) {
            self.settle();
        }
    }

    fn settle(&mut self) {
        let calm = self.tracks.extract_if(.., |track| track.is_calm);
        self.settling.extend(calm.map(|Track { id, learned_before, weight, .. }| Settled {
            id,
            learned_before,
            weight,
        }));
        if !self.settling.is_empty() {
            self.settled.retain(|settled| settled.weight > 0);
            merge_sorted(&mut self.settled, &mut self.settling, |settled| settled.id.index());
        }
    }

    pub fn settled(&self, index: u32) -> Option<EntityId> {
        let settled = self.settled[find(&self.settled, index)?];
        (settled.weight > 0).then_some(settled.id)
    }

    pub fn unsettle(&mut self, index: u32) {
        self.newcomers.extend(find(&self.settled, index).and_then(|at| self.settled[at].take()));
    }

    pub fn unsettle_all(&mut self) {
        self.newcomers.extend(self.settled.drain(..).filter_map(|mut settled| settled.take()));
    }

    /// Whether the entity was relevant at the last refresh.
    pub fn is_relevant(&self, id: EntityId) -> bool {
        match self.tracks.binary_search_by_key(&id.index(), |track| track.id.index()) {
            Ok(at) => self.tracks[at].id == id && self.tracks[at].access.is_some(),
            Err(_) => self.settled(id.index()) == Some(id),
        }
    }

    /// The relevant entities that were not settled at the last refresh.
    pub fn unsettled(&self) -> impl Iterator<Item = (EntityId, Audience)> {
        self.tracks.iter().filter_map(|track| Some((track.id, track.access?)))
    }

    /// The relevant set as of the last refresh, sorted by index.
    pub fn relevant(&self) -> Vec<(EntityId, Audience)> {
        let settled = self.settled.iter().filter(|settled| settled.weight > 0);
        let mut all: Vec<_> = settled.map(|settled| (settled.id, Audience::Everyone)).collect();
        all.extend(self.unsettled());
        all.sort_unstable();
        all
    }

    /// Notes that the snapshot of `tick` carries `records`, which are sorted.
    pub fn sent(&mut self, tick: Tick, records: &[Record]) {
        let after = tick + 1;
        self.for_each(records, |track| (track.sent_before, track.credit) = (after, 0.0));
    }

    /// Notes that the snapshot of `tick`, which carried `records`, has been learned.
    pub fn learned(&mut self, tick: Tick, records: &[Record]) {
        let after = tick + 1;
        self.for_each(records, |track| track.learned_before = after);
    }

    fn for_each(&mut self, records: &[Record], mut change: impl FnMut(&mut Track)) {
        let mut at = 0;
        for index in records.iter().map(|record| record.id.index()) {
            at += self.tracks[at..].iter().take_while(|track| track.id.index() < index).count();
            if let Some(track) = self.tracks.get_mut(at).filter(|track| track.id.index() == index) {
                change(track);
                at += 1;
            }
        }
    }
}

#[cold]
fn begin_track<'a>(
    id: EntityId,
    settled: &mut [Settled],
    tracks: &'a mut Vec<Track>,
) -> &'a mut Track {
    let old = find(settled, id.index()).and_then(|at| settled[at].take());
    tracks.push_mut(old.unwrap_or(Track { id, ..Track::default() }))
}

fn find(settled: &[Settled], index: u32) -> Option<usize> {
    settled.binary_search_by_key(&index, |settled| settled.id.index()).ok()
}

impl Refresh<'_> {
    /// Keeps a track relevant, unless the entity does not exist or the view has no place for it.
    #[inline(always)]
    fn renew(&mut self, track: &mut Track, candidate: &Candidate) -> bool {
        let (id, access) = (candidate.id, candidate.access);
        let Some((kind, changed, stored)) = self.history.last_change(id, access) else {
            return false;
        };
        let is_same = (track.id, track.access) == (id, Some(access));
        if is_same && changed.max(track.stirred) < track.learned_before {
            (track.bundle, track.is_calm) = (candidate.bundle, candidate.may_settle);
            return true;
        }
        track.is_calm = false;
        let weight = self.history.layout().kind(kind).weight;
        if let growth @ 1.. = weight.saturating_sub(track.weight.into()) {
            let reserved = if candidate.required { 0 } else { RESERVED_WEIGHT };
            if *self.weight + growth + reserved > MAX_VIEW_WEIGHT {
                self.due.unplaced += 1;
                return false;
            }
            (*self.weight, track.weight) = (*self.weight + growth, weight as u16);
        }
        if !is_same {
            if track.id != id && track.sent_before > Tick(0) {
                // The client shows a destroyed entity until this one arrives.
                track.credit += MAX_PRIORITY;
            }
            if track.id != id || track.access.is_none() {
                self.due.toggled.extend(track.access.map(|_| track.id).into_iter().chain([id]));
            }
            (track.id, track.access, track.stirred) = (id, Some(access), self.now);
        }
        track.bundle = candidate.bundle;
        self.owe(track, changed, News::State { kind, access }, stored, candidate);
        true
    }

    /// Keeps the track of an entity that is no longer relevant, while the client may hold it.
    #[inline(never)]
    fn withdraw(&mut self, track: &mut Track) {
        track.is_calm = false;
        if track.access.take().is_some() {
            self.due.toggled.push(track.id);
            (track.stirred, track.credit) = (self.now, MAX_PRIORITY);
        }
        if track.sent_before == Tick(0) || track.stirred < track.learned_before {
            *self.weight -= usize::from(std::mem::take(&mut track.weight));
            self.any_ended = true;
            return;
        }
        let exists = self.history.last_change(track.id, Audience::Everyone).is_some();
        let news = News::Removed(if exists { Removal::LeftView } else { Removal::Destroyed });
        // Inverting the number keeps it apart from the bundles of the present call.
        let bundle = track.bundle.map(|number| !number);
        let candidate = Candidate { bundle, ..Candidate::new(track.id) };
        self.owe(track, track.stirred, news, Stored::NOWHERE, &candidate);
    }

    #[inline(always)]
    fn owe(
        &mut self,
        track: &mut Track,
        changed: Tick,
        news: News,
        stored: Stored,
        candidate: &Candidate,
    ) {
        let share = if changed.max(track.stirred) < track.sent_before { REPEAT_SHARE } else { 1.0 };
        let priority = if candidate.priority.is_nan() { 1.0 } else { candidate.priority };
        track.credit += share * priority.clamp(MIN_PRIORITY, MAX_PRIORITY);
        let Candidate { required, is_controlled, bundle, .. } = *candidate;
        self.due.records.push(Record { id: track.id, news, stored, state_at: 0 });
        self.due.claims.push(Claim { required, is_controlled, credit: track.credit, bundle });
    }
}
