use super::blend::State;
use super::{Moment, Pose, Sight};
use crate::base::{EntityId, Tick};
use crate::snapshot::Removal;
use std::collections::VecDeque;

/// One state, and the snapshots that said the entity was in it.
struct Sample {
    first: Tick,
    last: Tick,
    kind: u16,
    words: Vec<u32>,
}

impl Sample {
    fn state(&self) -> State<'_> {
        State { kind: self.kind, words: &self.words }
    }
}

/// One entity's recent states. A snapshot that deferred it leaves a gap, which is blended across.
#[derive(Default)]
struct Track {
    id: EntityId,
    samples: VecDeque<Sample>,
    /// Spans in which it was not in the view: the first tick, and the one at which it came back.
    absences: VecDeque<(Tick, Option<Tick>, Removal)>,
}

impl Track {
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
    snapshots: VecDeque<Tick>,
    max_extrapolation: f32,
    spare_tracks: Vec<Track>,
    spare_words: Vec<Vec<u32>>,
}

impl Timeline {
    /// An entity is carried on for at most `max_extrapolation` ticks past its newest state.
    pub fn new(max_extrapolation: u16) -> Self {
        Self {
            tracks: Vec::new(),
            snapshots: VecDeque::new(),
            max_extrapolation: max_extrapolation.into(),
            spare_tracks: Vec::new(),
            spare_words: Vec::new(),
        }
    }

    /// Starts a snapshot, newer than all before it.
    pub fn begin(&mut self, tick: Tick, removed: &[(EntityId, Removal)]) {
        self.snapshots.push_back(tick);
        for &(id, removal) in removed {
            if let Ok(position) = self.position(id) {
                self.tracks[position].absences.push_back((tick, None, removal));
            }
        }
    }

    /// Notes an entity's state as of `tick`, and returns whether that state is news.
    pub fn observe(&mut self, id: EntityId, tick: Tick, state: State<'_>) -> bool {
        let position = self.position(id).unwrap_or_else(|position| {
            self.tracks
                .insert(position, Track { id, ..self.spare_tracks.pop().unwrap_or_default() });
            position
        });
        let newest = self.snapshots.back().copied().unwrap_or(tick);
        let track = &mut self.tracks[position];
        let absence = track.absences.back_mut().filter(|(_, back, _)| back.is_none());
        let returned = absence.map(|(_, back, _)| *back = Some(newest)).is_some();
        let tick = if returned { newest } else { tick };
        match track.samples.back_mut() {
            Some(last) if !returned && (last.state() == state || tick <= last.last) => {
                last.last = last.last.max(tick);
                false
            }
            _ => {
                let mut words = self.spare_words.pop().unwrap_or_default();
                words.clear();
                words.extend_from_slice(state.words);
                track.samples.push_back(Sample {
                    first: tick,
                    last: tick,
                    kind: state.kind,
                    words,
                });
                true
            }
        }
    }

    /// Forgets what is not needed to draw moments from `oldest` on.
    pub fn forget_before(&mut self, oldest: Tick) {
        /// Forgetting walks all entities, so it waits until this many snapshots can go.
        const BATCH: usize = 8;

        if self.snapshots.get(BATCH).is_none_or(|tick| *tick > oldest) {
            return;
        }
        while self.snapshots.get(2).is_some_and(|third| *third <= oldest) {
            self.snapshots.pop_front();
        }
        for track in &mut self.tracks {
            let is_over =
                |(_, back, _): &mut (Tick, Option<Tick>, _)| back.is_some_and(|b| b <= oldest);
            while track.absences.pop_front_if(is_over).is_some() {}
            let gone = matches!(track.absences.back(), Some(&(from, None, _)) if from <= oldest);
            // Two states stay, to extrapolate from.
            let passed = track.samples.partition_point(|sample| sample.first <= oldest);
            let dropped = if gone { track.samples.len() } else { passed.saturating_sub(2) };
            self.spare_words.extend(track.samples.drain(..dropped).map(|sample| sample.words));
        }
        for mut track in self.tracks.extract_if(.., |track| track.samples.is_empty()) {
            track.absences.clear();
            self.spare_tracks.push(track);
        }
    }

    /// The entities that may have a pose, in order.
    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.tracks.iter().map(|track| track.id)
    }

    /// The newest state that is known.
    pub fn newest(&self, id: EntityId) -> Option<State<'_>> {
        self.track(id)?.samples.back().map(Sample::state)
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
        let current = &track.samples[index];
        let pair = if at.tick < current.last {
            None
        } else if let Some(next) = track.samples.get(index + 1) {
            Some((current, next))
        } else {
            let is_moving = current.first == current.last;
            let is_leaving = !track.is_unbroken(current.last, Tick(u64::MAX));
            let previous = index.checked_sub(1).filter(|_| is_moving && !is_leaving);
            previous.map(|previous| (&track.samples[previous], current))
        };
        Some(match pair.filter(|(from, to)| track.is_unbroken(from.last, to.first)) {
            Some((from, to)) => {
                let span = to.first.since(from.last) as f32;
                let elapsed = at.since(from.last).min(span + self.max_extrapolation);
                Pose::between(from.state(), to.state(), elapsed / span)
            }
            None => Pose::still(current.state()),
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
            timeline.observe(id, Tick(tick), state);
            timeline.begin(Tick(tick + 1), &[(id, removal)]);
        }
        assert_eq!(timeline.removal(id, Tick(11)), Some(Removal::LeftView));
        assert_eq!(timeline.removal(id, Tick(13)), Some(Removal::Destroyed));
    }
}
