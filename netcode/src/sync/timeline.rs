//! A client's store of every entity's recent states, from which it interpolates.

use super::blend::EntityState;
use super::coverage::{Coverage, Mention, Received, WAIT_MEMORY_SECONDS};
use super::{Pose, Sight};
use crate::base::{EntityId, Tick, merge_sorted};
use crate::snapshot::Removal;
use std::collections::VecDeque;
use std::ops::Range;

/// One state, and the first snapshot that had it.
struct Sample {
    first: Tick,
    kind: u16,
    /// Its place among all the words that its track has ever held.
    words: Range<usize>,
}

/// One entity's recent states.
///
/// A snapshot only appends to its lists and never reads them, as they have mostly left the cache.
#[derive(Default)]
struct Track {
    id: EntityId,
    coverage: Coverage,
    samples: VecDeque<Sample>,
    words: Vec<u32>,
    forgotten_words: usize,
}

impl Track {
    fn state(&self, sample: &Sample) -> EntityState<'_> {
        let start = sample.words.start - self.forgotten_words;
        EntityState { kind: sample.kind, words: &self.words[start..][..sample.words.len()] }
    }

    fn state_at(&self, tick: Tick) -> Option<EntityState<'_>> {
        const RECENT: usize = 8;

        // What is drawn is nearly always among the newest, and a search by halves would miss the cache.
        let recent = self.samples.iter().rev().take(RECENT).position(|sample| sample.first <= tick);
        let later = match recent {
            Some(newer) => self.samples.len() - newer,
            None => self.samples.partition_point(|sample| sample.first <= tick),
        };
        Some(self.state(self.samples.get(later.saturating_sub(1))?))
    }

    fn push(&mut self, tick: Tick, state: EntityState<'_>) {
        let start = self.forgotten_words + self.words.len();
        let (kind, words) = (state.kind, start..start + state.words.len());
        self.samples.push_back(Sample { first: tick, kind, words });
        self.words.extend_from_slice(state.words);
    }

    fn forget_before(&mut self, oldest: Tick, second: u64) {
        if self.coverage.left_at().is_some_and(|left| left <= oldest) {
            return self.samples.clear();
        }
        self.coverage.forget_before(oldest - u64::from(WAIT_MEMORY_SECONDS) * second);
        // One that has been deferred may be drawn a second late.
        let oldest = if self.coverage.has_holes() { oldest - second } else { oldest };
        while self.samples.get(1).is_some_and(|next| next.first <= oldest) {
            self.samples.pop_front();
        }
        let dead = self.samples.front().map_or(0, |first| first.words.start - self.forgotten_words);
        if dead * 2 >= self.words.len() {
            self.words.drain(..dead);
            self.forgotten_words += dead;
        }
    }
}

/// The states of all entities over the last moments, to draw any moment among them.
#[derive(Default)]
pub(crate) struct Timeline {
    /// Sorted by id.
    tracks: Vec<Track>,
    newcomers: Vec<Track>,
    pub received: Received,
    tick_rate: u32,
    /// Snapshots since the tracks were last cut back.
    unforgotten: u32,
    spare_tracks: Vec<Track>,
    /// Where the last entity was observed.
    cursor: usize,
    /// The entities with news since [`take_changed`](Self::take_changed), while someone asks.
    changed: Option<Vec<EntityId>>,
}

impl Timeline {
    pub fn new(tick_rate: u32) -> Self {
        Self { received: Received::new(tick_rate, 0), tick_rate, ..Self::default() }
    }

    /// Starts a snapshot, newer than all before it.
    pub fn begin(&mut self, tick: Tick, removed: &[(EntityId, Removal)]) {
        self.received.push(tick);
        self.cursor = 0;
        // Looking at all is then no dearer, and a game that has stopped asking holds no memory.
        self.changed.take_if(|changed| changed.len() > 4 * self.tracks.len() + 64);
        self.changed.iter_mut().for_each(|it| it.extend(removed.iter().map(|(id, _)| *id)));
        for &(id, removal) in removed {
            if let Ok(position) = self.position(id) {
                self.tracks[position].coverage.note(tick, Mention::Removed(removal));
            }
        }
    }

    /// Notes an entity that the client holds after the snapshot of `tick`, which may have deferred
    /// it. Within a snapshot, ids ascend.
    pub fn observe(
        &mut self,
        id: EntityId,
        tick: Tick,
        state: EntityState<'_>,
        is_current: bool,
        is_news: bool,
    ) {
        self.cursor += self.tracks[self.cursor..].iter().take_while(|track| track.id < id).count();
        let track = self.tracks.get_mut(self.cursor).filter(|track| track.id == id);
        if let Some(changed) = &mut self.changed
            && (is_news || track.as_ref().is_none_or(|track| track.coverage.left_at().is_some()))
        {
            changed.push(id);
        }
        match track {
            Some(track) => {
                let mention = if is_current { Mention::Current } else { Mention::Deferred };
                track.coverage.note(tick, mention);
                if is_news {
                    track.push(tick, state);
                }
            }
            None => {
                let spare = self.spare_tracks.pop().unwrap_or_default();
                let track = self.newcomers.push_mut(Track { id, ..spare });
                track.coverage.restart(tick);
                track.push(tick, state);
            }
        }
    }

    /// Ends a snapshot.
    pub fn finish(&mut self) {
        merge_sorted(&mut self.tracks, &mut self.newcomers, |track| track.id);
    }

    /// Forgets what is not needed to draw from the snapshots since `oldest`.
    pub fn forget_before(&mut self, oldest: Tick) {
        /// Forgetting walks all entities, so it is done once in this many snapshots.
        const BATCH: u32 = 32;

        self.unforgotten = (self.unforgotten + 1) % BATCH;
        if self.unforgotten > 0 {
            return;
        }
        let second = u64::from(self.tick_rate);
        self.received.forget_before(oldest - 2 * second);
        self.tracks.iter_mut().for_each(|track| track.forget_before(oldest, second));
        for mut track in self.tracks.extract_if(.., |track| track.samples.is_empty()) {
            track.words.clear();
            self.spare_tracks.push(track);
        }
    }

    /// The entities that may have a pose, in order.
    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.tracks.iter().map(|track| track.id)
    }

    /// Adds the entities that have had news since the last call, some more than once. If it returns
    /// `false`, as at first, they are not known.
    pub fn take_changed(&mut self, ids: &mut Vec<EntityId>) -> bool {
        let is_known = self.changed.is_some();
        ids.append(self.changed.get_or_insert_default());
        is_known
    }

    /// Whether the entity will be drawn as it is by `sight`, or not at all, until it has news.
    pub fn is_at_rest(&self, id: EntityId, sight: &Sight) -> bool {
        let Some(Track { coverage, samples, .. }) = self.track(id) else { return true };
        if let Some(left_at) = coverage.left_at() {
            return left_at <= sight.at.tick;
        }
        // Two snapshots with its last state also rule out that a later guess moves it.
        let last_news = samples.back().map(|sample| sample.first).max(coverage.last_return());
        coverage.sight(&self.received, sight).is_some_and(|own| Some(own.oldest()) > last_news)
    }

    /// The newest state that is known.
    pub fn newest(&self, id: EntityId) -> Option<EntityState<'_>> {
        let track = self.track(id)?;
        Some(track.state(track.samples.back()?))
    }

    /// Whether the client holds the entity after the newest snapshot.
    pub fn is_in_view(&self, id: EntityId) -> bool {
        self.track(id).is_some_and(|track| track.coverage.left_at().is_none())
    }

    /// When the entity left the view, if it has not come back.
    pub fn left_at(&self, id: EntityId) -> Option<Tick> {
        self.track(id)?.coverage.left_at()
    }

    /// Why the entity is away at tick `at`, or else why it last went away.
    pub fn removal(&self, id: EntityId, at: Tick) -> Option<Removal> {
        self.track(id)?.coverage.removal(at)
    }

    /// Whether the entity has come into the view, at a moment that `sight` has yet to reach.
    pub fn is_arriving(&self, id: EntityId, sight: &Sight) -> bool {
        self.track(id).is_some_and(|track| track.coverage.is_arriving(sight.at.tick))
    }

    /// Whether `sight` has reached `tick` for all entities, those that are drawn late included.
    pub fn has_drawn(&self, tick: Tick, sight: &Sight) -> bool {
        let current = self.tracks.iter().filter(|track| track.coverage.is_current());
        let mut own = current.filter_map(|track| track.coverage.sight(&self.received, sight));
        !sight.is_guessing() && sight.at.tick >= tick && own.all(|own| own.at.tick >= tick)
    }

    /// The entity at a moment, or `None` if it was not in the view then.
    pub fn pose(&self, id: EntityId, sight: &Sight) -> Option<Pose<'_>> {
        let track = self.track(id)?;
        let sight = track.coverage.sight(&self.received, sight)?;
        Pose::interpolated(&sight, |tick| track.state_at(tick))
    }

    fn track(&self, id: EntityId) -> Option<&Track> {
        Some(&self.tracks[self.position(id).ok()?])
    }

    fn position(&self, id: EntityId) -> Result<usize, usize> {
        self.tracks.binary_search_by_key(&id, |track| track.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entity_that_left_the_view_is_not_called_destroyed_before_its_time() {
        let (id, state) = (EntityId::new(1, 0), EntityState { kind: 0, words: &[7] });
        let mut timeline = Timeline::new(64);
        for (tick, removal) in [(10, Removal::LeftView), (12, Removal::Destroyed)] {
            timeline.begin(Tick(tick), &[]);
            timeline.observe(id, Tick(tick), state, true, true);
            timeline.finish();
            timeline.begin(Tick(tick + 1), &[(id, removal)]);
        }
        assert_eq!(timeline.removal(id, Tick(11)), Some(Removal::LeftView));
        assert_eq!(timeline.removal(id, Tick(13)), Some(Removal::Destroyed));
    }
}
