//! One tick's inputs, and a ring of them.

use super::sightings::Sightings;
use super::{Game, View};
use crate::base::{PlayerId, Tick};
use std::sync::Arc;

/// What one player gave to one tick.
pub struct PlayerInput<G: Game> {
    /// Whose it is.
    pub player: PlayerId,
    /// The input, quantised.
    pub input: G::Input,
    /// What the player saw, held to the server's limits. `None` for the present.
    pub view: Option<View>,
    /// Once the server has stepped the tick: where its rewinds found that the view was not all.
    pub(crate) sightings: Option<Arc<Sightings>>,
}

impl<G: Game> PlayerInput<G> {
    /// An input with these parts.
    pub fn new(player: PlayerId, input: G::Input, view: Option<View>) -> Self {
        Self { player, input, view, sightings: None }
    }

    /// Each player with its input, in an iterator that shares the list and so borrows nothing.
    pub(crate) fn pairs(
        inputs: &Arc<Vec<Self>>,
    ) -> impl Iterator<Item = (PlayerId, G::Input)> + use<G> {
        let inputs = Arc::clone(inputs);
        (0..inputs.len()).map(move |index| (inputs[index].player, inputs[index].input.clone()))
    }
}

impl<G: Game> Clone for PlayerInput<G> {
    fn clone(&self) -> Self {
        Self { input: self.input.clone(), sightings: self.sightings.clone(), ..*self }
    }
}

/// The inputs of all of one connection's players for one tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputRow<T> {
    tick: Option<Tick>,
    pub words: Vec<u32>,
    /// One for each player.
    pub views: Vec<View>,
    pub note: T,
}

/// A ring of recent or coming ticks' inputs, each with a note of its keeper's.
#[derive(Debug, Default)]
pub(crate) struct InputLog<T> {
    rows: Vec<InputRow<T>>,
}

impl<T: Clone + Default> InputLog<T> {
    pub fn new(ticks: usize) -> Self {
        Self { rows: vec![InputRow::default(); ticks.max(1)] }
    }

    pub fn capacity(&self) -> u64 {
        self.rows.len() as u64
    }

    pub fn get(&self, tick: Tick) -> Option<&InputRow<T>> {
        Some(&self.rows[(tick.0 % self.capacity()) as usize]).filter(|row| row.tick == Some(tick))
    }

    pub fn put(&mut self, tick: Tick, words: &[u32], views: &[View], note: T) {
        let position = (tick.0 % self.capacity()) as usize;
        let row = &mut self.rows[position];
        words.clone_into(&mut row.words);
        views.clone_into(&mut row.views);
        (row.tick, row.note) = (Some(tick), note);
    }

    pub fn forget_after(&mut self, last: Tick) {
        for row in &mut self.rows {
            row.tick.take_if(|tick| *tick > last);
        }
    }
}
