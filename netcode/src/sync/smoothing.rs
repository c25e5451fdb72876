use super::Layout;
use super::frame::{Frame, lasting_id};
use crate::base::EntityId;
use std::time::Duration;

/// An error below this share of its first size is not worth drawing.
const NEGLIGIBLE: f32 = 0.002;

struct Error {
    id: EntityId,
    fields: Vec<f32>,
    share_left: f32,
}

/// What is drawn goes on from where it was before a correction, and closes the gap over time.
#[derive(Default)]
pub(super) struct Smoothing {
    errors: Vec<Error>,
    spare: Vec<Vec<f32>>,
    difference: Vec<f32>,
}

impl Smoothing {
    /// Takes up the difference between two predictions of one tick.
    pub fn absorb(&mut self, layout: &Layout, before: &Frame, after: &Frame) {
        for (id, new) in after.iter() {
            let id = lasting_id(id, new);
            let Some((_, old)) = before.find(id).filter(|(_, old)| *old != new) else { continue };
            if !old.leads_to(new) {
                self.snap(id);
                continue;
            }
            self.difference.clear();
            self.difference.resize(new.words.len(), 0.0);
            layout.kind(new.kind).difference(new.words, old.words, &mut self.difference);
            let position =
                self.errors.iter().position(|error| error.id == id).unwrap_or_else(|| {
                    let mut fields = self.spare.pop().unwrap_or_default();
                    fields.clear();
                    self.errors.push(Error { id, fields, share_left: 1.0 });
                    self.errors.len() - 1
                });
            let error = &mut self.errors[position];
            error.share_left = 1.0;
            error.fields.resize(new.words.len(), 0.0);
            error.fields.iter_mut().zip(&self.difference).for_each(|(sum, more)| *sum += more);
        }
    }

    /// Drops an entity's error at once.
    pub fn snap(&mut self, id: EntityId) {
        let snapped = self.errors.extract_if(.., |error| error.id == id);
        self.spare.extend(snapped.map(|error| error.fields));
    }

    pub fn fade(&mut self, elapsed: Duration, half_life: Duration) {
        let halvings = elapsed.as_secs_f32() / half_life.as_secs_f32();
        let kept = if half_life.is_zero() { 0.0 } else { 0.5f32.powf(halvings) };
        let faded = self.errors.extract_if(.., |error| {
            error.fields.iter_mut().for_each(|field| *field *= kept);
            error.share_left *= kept;
            error.share_left < NEGLIGIBLE
        });
        self.spare.extend(faded.map(|error| error.fields));
    }

    pub fn error(&self, id: EntityId) -> &[f32] {
        self.errors.iter().find(|error| error.id == id).map_or(&[], |error| &error.fields)
    }
}
