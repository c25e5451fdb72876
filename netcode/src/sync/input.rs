//! Inputs as words, and a ring of them.

use super::sightings::Sightings;
use super::{Game, View};
use crate::base::{PlayerId, Tick};
use crate::schema::{Field, KindId, Replicate, Schema, SchemaError, quantise, restore};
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

/// An input as a fixed number of words: its kind, then its fields, then zeros.
#[derive(Debug)]
pub(crate) struct InputFormat {
    schema: Schema,
    width: usize,
}

impl InputFormat {
    pub fn of<T: Replicate>() -> Result<Self, SchemaError> {
        let schema = Schema::new(T::kinds())?;
        let widest = schema.kinds().iter().map(|kind| kind.fields.len()).max().unwrap_or(0);
        Ok(Self { schema, width: 1 + widest })
    }

    pub fn hash(&self) -> [u8; 32] {
        self.schema.hash()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn kind_bits(&self) -> u32 {
        usize::BITS - self.schema.kinds().len().saturating_sub(1).leading_zeros()
    }

    /// The most bits that the fields of one input take when written whole.
    pub fn max_bits(&self) -> usize {
        let bits = |fields: &[Field]| fields.iter().map(|f| f.encoding.bits() as usize).sum();
        self.schema.kinds().iter().map(|kind| bits(&kind.fields)).max().unwrap_or(0)
    }

    pub fn fields(&self, kind: u32) -> Option<&[Field]> {
        self.schema.kinds().get(kind as usize).map(|kind| kind.fields.as_slice())
    }

    /// Appends an input's words.
    pub fn write<T: Replicate>(&self, input: &T, words: &mut Vec<u32>) {
        let start = words.len();
        words.push(0);
        words[start] = quantise(input, words).kind.into();
        words.resize(start + self.width, 0);
    }

    pub fn read<T: Replicate>(&self, words: &[u32]) -> T {
        restore(words[0] as KindId, &words[1..])
    }

    /// Turns inputs into what stands in for their missing successors.
    pub fn clear_pulses(&self, inputs: &mut [u32]) {
        for input in inputs.chunks_mut(self.width) {
            for position in self.pulses(input[0]) {
                input[position] = 0;
            }
        }
    }

    /// Turns inputs into what stands in for them after a long silence.
    pub fn make_idle<G: Game>(&self, inputs: &mut Vec<u32>) {
        let end = inputs.len();
        for start in (0..end).step_by(self.width) {
            self.write(&G::idle_input(&self.read(&inputs[start..start + self.width])), inputs);
        }
        inputs.drain(..end);
    }

    fn pulses(&self, kind: u32) -> impl Iterator<Item = usize> {
        let fields = self.fields(kind).unwrap_or_default().iter().enumerate();
        fields.filter(|(_, field)| field.pulse).map(|(index, _)| 1 + index)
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
#[derive(Debug)]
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
