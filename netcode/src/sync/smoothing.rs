//! The gap between where an entity was drawn and where it belongs, which fades.

use super::{Game, GameLayout};
use crate::schema::{KindId, Unrounded};
use std::time::Duration;

/// A gap ends when this share of it would be left, after eleven half-lives.
const NEGLIGIBLE: f64 = 0.0005;

/// The share of a gap that is left after a while.
pub(crate) fn share_left(elapsed: Duration, half_life: Duration) -> f64 {
    if half_life.is_zero() { 0.0 } else { 0.5f64.powf(elapsed.div_duration_f64(half_life)) }
}

/// Buffers that serve one gap after another.
#[derive(Default)]
pub(super) struct Scratch {
    numbers: [Unrounded; 2],
    offset: Vec<f64>,
}

/// An offset in the world, and the state that it was last added to.
#[derive(Default)]
pub(super) struct Gap {
    /// Empty while there is no gap.
    offset: Vec<f64>,
    kind: KindId,
    words: Vec<u32>,
    share_left: f64,
}

impl Gap {
    pub fn is_open(&self) -> bool {
        !self.offset.is_empty()
    }

    pub fn close(&mut self) {
        self.offset.clear();
    }

    /// Makes the gap lead from `new` to where it led from `old`. Of what that adds, `share` is left.
    pub fn absorb<G: Game>(
        &mut self,
        layout: &GameLayout,
        (old, new): (&G::Entity, &G::Entity),
        share: f64,
        Scratch { numbers: [before, after], offset }: &mut Scratch,
    ) {
        before.set(old, &layout.schema);
        after.set(new, &layout.schema);
        if before == after {
            return;
        }
        if before.kind != after.kind {
            return self.close();
        }
        let kind = layout.kind(after.kind);
        offset.resize(kind.fields.len(), 0.0);
        if share < 1.0 {
            kind.offset(before.numbers(), after.numbers(), offset);
            offset.iter_mut().for_each(|field| *field *= 1.0 - share);
            before.add(offset, &layout.schema);
        }
        if self.is_open() && self.kind == before.kind {
            before.add(&self.offset, &layout.schema);
        }
        self.offset.resize(kind.fields.len(), 0.0);
        kind.offset(after.numbers(), before.numbers(), &mut self.offset);
        after.numbers().words.clone_into(&mut self.words);
        (self.kind, self.share_left) = (after.kind, 1.0);
    }

    pub fn fade(&mut self, share: f64) {
        // Less the negligible share, so that even a huge gap ends at zero and not with a jump.
        let drawn = self.share_left - NEGLIGIBLE;
        self.share_left *= share;
        let scale = (self.share_left - NEGLIGIBLE) / drawn;
        self.offset.iter_mut().for_each(|field| *field *= scale);
        if self.share_left <= NEGLIGIBLE || self.offset.iter().all(|field| *field == 0.0) {
            self.close();
        }
    }

    /// The entity with the gap added.
    pub fn apply<G: Game>(
        &mut self,
        layout: &GameLayout,
        entity: &G::Entity,
        Scratch { numbers: [numbers, _], .. }: &mut Scratch,
    ) -> G::Entity {
        if self.is_open() {
            numbers.set(entity, &layout.schema);
            if numbers.kind == self.kind {
                let words = numbers.numbers().words;
                layout.kind(self.kind).carry_offset(&self.words, words, &mut self.offset);
                words.clone_into(&mut self.words);
                return numbers.moved_by(entity.clone(), &self.offset, &layout.schema);
            }
            self.close();
        }
        entity.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(crate::Replicate, Clone, Default)]
    struct Actor {
        clip: u8,
        #[net(range = 0.0..10.0, step = 0.25, steps_with = "clip")]
        time: f32,
    }

    impl Game for Actor {
        const NAME: &'static str = "stage";
        type Entity = Self;
        type Input = ();
        type Globals = ();
        type Event = ();
        type Message = ();
    }

    #[test]
    fn a_gap_in_one_clips_time_is_not_carried_into_the_next_clip() {
        let layout = GameLayout::of::<Actor>().unwrap();
        let (mut gap, scratch) = (Gap::default(), &mut Scratch::default());
        let at = |clip, time| Actor { clip, time };
        gap.absorb::<Actor>(&layout, (&at(0, 3.0), &at(0, 1.0)), 1.0, scratch);
        assert_eq!(gap.apply::<Actor>(&layout, &at(0, 1.5), scratch).time, 3.5);
        assert_eq!(gap.apply::<Actor>(&layout, &at(1, 0.0), scratch).time, 0.0);
    }
}
