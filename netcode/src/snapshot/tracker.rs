//! Which news the server still owes one client.
//!
//! News is due until a learned snapshot has carried it. That is judged by *when* things happened,
//! never by comparing with the baseline: the client may be showing a value, or a whole entity,
//! that came and went between two learned snapshots.

use super::batch::{MAX_VIEW_WEIGHT, News, Record, Removal, weight_of};
use super::history::History;
use super::layout::Layout;
use crate::base::{EntityId, Tick};
use crate::schema::Audience;

/// Room in a full view that only required entities may take.
const RESERVED_WEIGHT: usize = 1 << 14;
/// Priorities are kept within these, so that everything is sent in the end.
const MIN_PRIORITY: f32 = 1e-3;
const MAX_PRIORITY: f32 = 1e6;
/// News that is already on its way has probably arrived, so repeating it is less urgent.
const REPEAT_SHARE: f32 = 0.25;

/// An entity that is relevant to a client.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// The entity. One that the history does not hold now is ignored.
    pub id: EntityId,
    /// The most that this client may see of it.
    pub access: Audience,
    /// What it gains on the others for each snapshot that leaves it out. 1 is ordinary.
    pub priority: f32,
    /// Whether it goes before all that are not.
    pub required: bool,
    /// Entities with one number arrive together or not at all.
    pub bundle: Option<u32>,
}

impl Candidate {
    /// An ordinary entity, of which the client sees what everyone sees.
    pub fn new(id: EntityId) -> Self {
        Self { id, access: Audience::Everyone, priority: 1.0, required: false, bundle: None }
    }
}

/// An index that is relevant, or where the client may still hold something.
#[derive(Clone, Copy, Debug, Default)]
struct Track {
    id: EntityId,
    /// `None` once it is no longer relevant.
    access: Option<Audience>,
    /// When `id` or `access` last changed.
    stirred: Tick,
    /// News of earlier ticks has been sent. Tick 0 if nothing has.
    sent_before: Tick,
    /// News of earlier ticks has been learned.
    learned_before: Tick,
    credit: f32,
    /// The weight of the largest state that the client may hold at this index.
    weight: usize,
    /// Its bundle when it was last relevant, so that a bundle also leaves in one piece.
    bundle: Option<u32>,
}

/// A record's claim to a place in a snapshot that cannot hold them all.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub required: bool,
    pub credit: f32,
    pub bundle: Option<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Tracker {
    /// Sorted by index.
    tracks: Vec<Track>,
    previous: Vec<Track>,
    /// The sum over the tracks, which bounds what the client holds.
    weight: usize,
    /// What the next snapshot should carry, sorted by index, and the claim of each.
    pub due: Vec<Record>,
    pub claims: Vec<Claim>,
    /// Relevant entities for which the client's view has no place.
    pub unplaced: usize,
}

impl Tracker {
    /// Works out what is due at the history's newest tick.
    pub fn refresh(&mut self, history: &History, candidates: &[Candidate], layout: &Layout) {
        let now = history.newest();
        let previous = std::mem::replace(&mut self.tracks, std::mem::take(&mut self.previous));
        self.tracks.clear();
        self.due.clear();
        self.claims.clear();
        self.unplaced = 0;

        let (mut at, mut lowest) = (0, 0);
        for candidate in candidates {
            let (id, access) = (candidate.id, candidate.access);
            let Some((kind, changed)) = history.last_change(id, access) else { continue };
            if id.index() < lowest {
                debug_assert!(false, "candidates are sorted by index, and each comes once");
                continue;
            }
            lowest = id.index() + 1;
            while let Some(&track) = previous.get(at).filter(|track| track.id.index() < id.index())
            {
                self.withdraw(track, history);
                at += 1;
            }
            let old = previous.get(at).filter(|track| track.id.index() == id.index());
            let mut track = old.copied().unwrap_or(Track { id, stirred: now, ..Track::default() });
            let growth = weight_of(layout.kind(kind).len()).saturating_sub(track.weight);
            if growth > 0 {
                let reserved = if candidate.required { 0 } else { RESERVED_WEIGHT };
                if self.weight + growth + reserved > MAX_VIEW_WEIGHT {
                    self.unplaced += 1;
                    continue;
                }
                self.weight += growth;
                track.weight += growth;
            }
            at += usize::from(old.is_some());
            if (track.id, track.access) != (id, Some(access)) {
                if track.id != id && track.sent_before > Tick(0) {
                    // The client shows a destroyed entity until this one arrives.
                    track.credit += MAX_PRIORITY;
                }
                (track.id, track.access, track.stirred) = (id, Some(access), now);
            }
            track.bundle = candidate.bundle;
            self.keep(track, changed, News::State { kind, access }, candidate);
        }
        for &track in &previous[at..] {
            self.withdraw(track, history);
        }
        self.previous = previous;
    }

    /// Keeps the track of an entity that is no longer relevant, while the client may hold it.
    fn withdraw(&mut self, mut track: Track, history: &History) {
        if track.access.take().is_some() {
            (track.stirred, track.credit) = (history.newest(), MAX_PRIORITY);
        }
        if track.sent_before == Tick(0) || track.stirred < track.learned_before {
            self.weight -= track.weight;
            return;
        }
        let exists = history.last_change(track.id, Audience::Everyone).is_some();
        let removal = if exists { Removal::LeftView } else { Removal::Destroyed };
        // Inverting the number keeps it apart from the bundles of the present call.
        let bundle = track.bundle.map(|number| !number);
        self.keep(
            track,
            track.stirred,
            News::Removed(removal),
            &Candidate { bundle, ..Candidate::new(track.id) },
        );
    }

    #[inline]
    fn keep(&mut self, mut track: Track, changed: Tick, news: News, candidate: &Candidate) {
        let happened = changed.max(track.stirred);
        if happened >= track.learned_before {
            let share = if happened < track.sent_before { REPEAT_SHARE } else { 1.0 };
            let priority = if candidate.priority.is_nan() { 1.0 } else { candidate.priority };
            track.credit += share * priority.clamp(MIN_PRIORITY, MAX_PRIORITY);
            let Candidate { required, bundle, .. } = *candidate;
            self.due.push(Record { id: track.id, news, words_at: 0 });
            self.claims.push(Claim { required, credit: track.credit, bundle });
        }
        self.tracks.push(track);
    }

    /// The relevant set as of the last refresh.
    pub fn relevant(&self) -> impl Iterator<Item = (EntityId, Audience)> {
        self.tracks.iter().filter_map(|track| Some((track.id, track.access?)))
    }

    /// Notes that the snapshot of `tick` carries `records`, which are sorted.
    pub fn sent(&mut self, tick: Tick, records: &[Record]) {
        self.for_each(records, |track| (track.sent_before, track.credit) = (tick + 1, 0.0));
    }

    /// Notes that the snapshot of `tick`, which carried `records`, has been learned.
    pub fn learned(&mut self, tick: Tick, records: &[Record]) {
        self.for_each(records, |track| track.learned_before = tick + 1);
    }

    fn for_each(&mut self, records: &[Record], mut change: impl FnMut(&mut Track)) {
        let mut tracks = self.tracks.iter_mut().peekable();
        for index in records.iter().map(|record| record.id.index()) {
            while tracks.next_if(|track| track.id.index() < index).is_some() {}
            if let Some(track) = tracks.next_if(|track| track.id.index() == index) {
                change(track);
            }
        }
    }
}
