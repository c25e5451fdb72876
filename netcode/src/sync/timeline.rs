use super::blend::State;
use super::newcomers::Newcomers;
use super::{Moment, Pose, Sight};
use crate::base::{EntityId, Tick};
use crate::snapshot::Removal;
use std::collections::VecDeque;
use std::ops::Range;

/// One state, and the snapshots that said the entity was in it.
struct Sample {
    first: Tick,
    /// The last snapshot that had the state before this one.
    previous_last: Tick,
    kind: u16,
    /// Its place among all the words that its track has ever held.
    words: Range<usize>,
}

/// One entity's recent states. A snapshot that deferred it leaves a gap, which is blended across.
///
/// A snapshot only appends to its lists and never reads them, as they have mostly left the cache.
#[derive(Default)]
struct Track {
    id: EntityId,
    /// The last snapshot that had the newest state.
    last: Tick,
    is_in_view: bool,
    samples: VecDeque<Sample>,
    words: Vec<u32>,
    forgotten_words: usize,
    /// Spans in which it was not in the view: the first tick, and the one at which it came back.
    absences: VecDeque<(Tick, Option<Tick>, Removal)>,
}

impl Track {
    fn state(&self, sample: &Sample) -> State<'_> {
        let start = sample.words.start - self.forgotten_words;
        State { kind: sample.kind, words: &self.words[start..][..sample.words.len()] }
    }

    fn push(&mut self, tick: Tick, state: State<'_>) {
        let start = self.forgotten_words + self.words.len();
        let (kind, words) = (state.kind, start..start + state.words.len());
        self.samples.push_back(Sample { first: tick, previous_last: self.last, kind, words });
        self.words.extend_from_slice(state.words);
    }

    fn forget_before(&mut self, oldest: Tick) {
        let is_over =
            |(_, back, _): &mut (Tick, Option<Tick>, _)| back.is_some_and(|b| b <= oldest);
        while self.absences.pop_front_if(is_over).is_some() {}
        if matches!(self.absences.back(), Some(&(from, None, _)) if from <= oldest) {
            return self.samples.clear();
        }
        // Two states stay, to extrapolate from.
        while self.samples.get(2).is_some_and(|third| third.first <= oldest) {
            self.samples.pop_front();
        }
        let dead = self.samples.front().map_or(0, |first| first.words.start - self.forgotten_words);
        if dead * 2 >= self.words.len() {
            self.words.drain(..dead);
            self.forgotten_words += dead;
        }
    }

    fn absence(&self, at: Tick) -> Option<Removal> {
        let covers =
            |from: Tick, back: Option<Tick>| from <= at && back.is_none_or(|back| at < back);
        self.absences.iter().find(|(from, back, _)| covers(*from, *back)).map(|absence| absence.2)
    }

    fn is_unbroken(&self, from: Tick, to: Tick) -> bool {
        !self.absences.iter().any(|(start, ..)| from < *start && *start <= to)
    }
}

/// The states of all entities over the last moments, to draw any moment among them.
pub(crate) struct Timeline {
    /// Sorted by id.
    tracks: Vec<Track>,
    newcomers: Newcomers<Track>,
    snapshots: VecDeque<Tick>,
    max_extrapolation: f32,
    spare_tracks: Vec<Track>,
    /// Where the last entity was observed.
    cursor: usize,
}

impl Timeline {
    /// An entity is carried on for at most `max_extrapolation` ticks past its newest state.
    pub fn new(max_extrapolation: u16) -> Self {
        Self {
            tracks: Vec::new(),
            newcomers: Newcomers::default(),
            snapshots: VecDeque::new(),
            max_extrapolation: max_extrapolation.into(),
            spare_tracks: Vec::new(),
            cursor: 0,
        }
    }

    /// Starts a snapshot, newer than all before it.
    pub fn begin(&mut self, tick: Tick, removed: &[(EntityId, Removal)]) {
        self.snapshots.push_back(tick);
        self.cursor = 0;
        for &(id, removal) in removed {
            if let Ok(position) = self.position(id)
                && std::mem::take(&mut self.tracks[position].is_in_view)
            {
                self.tracks[position].absences.push_back((tick, None, removal));
            }
        }
    }

    /// Notes an entity's state as of `tick`. Within a snapshot, ids ascend.
    pub fn observe(&mut self, id: EntityId, tick: Tick, state: State<'_>, is_news: bool) {
        self.cursor += self.tracks[self.cursor..].iter().take_while(|track| track.id < id).count();
        let track = match self.tracks.get_mut(self.cursor).filter(|track| track.id == id) {
            Some(track) => track,
            None => {
                self.newcomers.push(Track { id, ..self.spare_tracks.pop().unwrap_or_default() })
            }
        };
        if !std::mem::replace(&mut track.is_in_view, true) {
            track.absences.back_mut().into_iter().for_each(|(_, back, _)| *back = Some(tick));
            track.push(tick, state);
        } else if is_news {
            track.push(tick, state);
        }
        track.last = tick;
    }

    /// Ends a snapshot.
    pub fn finish(&mut self) {
        self.newcomers.merge_into(&mut self.tracks, |track| track.id);
    }

    /// Forgets what is not needed to draw moments from `oldest` on.
    pub fn forget_before(&mut self, oldest: Tick) {
        /// Forgetting walks all entities, so it waits until this many snapshots can go.
        const BATCH: usize = 32;

        if self.snapshots.get(BATCH).is_none_or(|tick| *tick > oldest) {
            return;
        }
        while self.snapshots.get(2).is_some_and(|third| *third <= oldest) {
            self.snapshots.pop_front();
        }
        self.tracks.iter_mut().for_each(|track| track.forget_before(oldest));
        for mut track in self.tracks.extract_if(.., |track| track.samples.is_empty()) {
            track.absences.clear();
            track.words.clear();
            self.spare_tracks.push(track);
        }
    }

    /// The entities that may have a pose, in order.
    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.tracks.iter().map(|track| track.id)
    }

    /// The newest state that is known.
    pub fn newest(&self, id: EntityId) -> Option<State<'_>> {
        let track = self.track(id)?;
        Some(track.state(track.samples.back()?))
    }

    /// Why the entity is away at tick `at`, or else why it last went away.
    pub fn removal(&self, id: EntityId, at: Tick) -> Option<Removal> {
        let track = self.track(id)?;
        track.absence(at).or_else(|| track.absences.back().map(|absence| absence.2))
    }

    /// The entity at a moment, or `None` if it was not in the view then.
    pub fn pose(&self, id: EntityId, at: Moment) -> Option<Pose<'_>> {
        let track = self.track(id).filter(|track| track.absence(at.tick).is_none())?;
        let index =
            track.samples.partition_point(|sample| sample.first <= at.tick).checked_sub(1)?;
        let (current, next) = (&track.samples[index], track.samples.get(index + 1));
        let last = next.map_or(track.last, |next| next.previous_last);
        let pair = if at.tick < last {
            None
        } else if let Some(next) = next {
            Some((current, next))
        } else {
            let is_moving = current.first == last;
            let is_leaving = !track.is_unbroken(last, Tick(u64::MAX));
            let previous = index.checked_sub(1).filter(|_| is_moving && !is_leaving);
            previous.map(|previous| (&track.samples[previous], current))
        };
        Some(match pair.filter(|(_, to)| track.is_unbroken(to.previous_last, to.first)) {
            Some((from, to)) => {
                let span = to.first.since(to.previous_last) as f32;
                let elapsed = at.since(to.previous_last).min(span + self.max_extrapolation);
                Pose::between(track.state(from), track.state(to), elapsed / span)
            }
            None => Pose::still(track.state(current)),
        })
    }

    /// The snapshots that drawing a moment uses.
    pub fn sight(&self, at: Moment) -> Option<Sight> {
        let after = self.snapshots.partition_point(|tick| *tick <= at.tick);
        let to = after.min(self.snapshots.len().checked_sub(1)?);
        Some(Sight { at, from: self.snapshots[to.saturating_sub(1)], to: self.snapshots[to] })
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
        let (id, state) = (EntityId::new(1, 0), State { kind: 0, words: &[7] });
        let mut timeline = Timeline::new(3);
        for (tick, removal) in [(10, Removal::LeftView), (12, Removal::Destroyed)] {
            timeline.begin(Tick(tick), &[]);
            timeline.observe(id, Tick(tick), state, true);
            timeline.finish();
            timeline.begin(Tick(tick + 1), &[(id, removal)]);
        }
        assert_eq!(timeline.removal(id, Tick(11)), Some(Removal::LeftView));
        assert_eq!(timeline.removal(id, Tick(13)), Some(Removal::Destroyed));
    }
}
