//! A game's input as a fixed number of words.

use super::Game;
use crate::schema::{Field, KindId, Replicate, Schema, SchemaError, quantise, restore};

/// The words are the kind, then the fields, then zeros.
#[derive(Debug)]
pub(crate) struct InputFormat {
    pub schema: Schema,
    width: usize,
}

impl InputFormat {
    pub fn of<T: Replicate>() -> Result<Self, SchemaError> {
        let schema = Schema::new(T::kinds())?;
        let widest = schema.kinds().iter().map(|kind| kind.fields.len()).max().unwrap_or(0);
        Ok(Self { schema, width: 1 + widest })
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
            let fields = self.fields(input[0]).unwrap_or_default().iter().zip(&mut input[1..]);
            fields.filter(|(field, _)| field.pulse).for_each(|(_, word)| *word = 0);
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
}
