//! One player's input, from the frames that set it to the tick that takes it.
//!
//! A tick takes the newest frame's input, unless a frame has a *press*: a pulse, or a button that
//! has just gone down. That frame is kept whole, with its aim and with what it showed.

use super::InputFormat;
use crate::base::Time;
use crate::schema::Replicate;
use std::time::Duration;

/// A press that no tick has taken by then, after a tick's own length, is no longer meant.
const PRESS_LIFE: Duration = Duration::from_millis(500);

/// One frame's input, with a note of its keeper's.
#[derive(Clone, Debug, Default)]
struct FrameInput<T> {
    words: Vec<u32>,
    /// The places of the words that are pressed. With none, a queued input counts for nothing.
    pressed: Vec<usize>,
    note: Option<T>,
    at: Time,
}

impl<T> FrameInput<T> {
    /// Adds the presses of `other` that this one lacks.
    fn merge(&mut self, other: &Self) {
        for &place in &other.pressed {
            if self.words[0] == other.words[0] && !self.pressed.contains(&place) {
                self.words[place] = other.words[place];
                self.pressed.push(place);
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct HeldInput<T> {
    /// The newest, without its pulses.
    latest: FrameInput<T>,
    /// Presses for the next tick, and for the one after.
    queue: [FrameInput<T>; 2],
    new: FrameInput<T>,
}

impl<T: Copy + Default> HeldInput<T> {
    pub fn new(format: &InputFormat, input: &impl Replicate) -> Self {
        let mut held = Self::default();
        format.write(input, &mut held.latest.words);
        held
    }

    pub fn set(
        &mut self,
        format: &InputFormat,
        input: &impl Replicate,
        note: Option<T>,
        now: Time,
    ) {
        let Self { latest, queue, new } = self;
        new.words.clear();
        format.write(input, &mut new.words);
        (new.note, new.at) = (note, now);
        let was_down = |place: usize| latest.words[0] == new.words[0] && latest.words[place] != 0;
        let fields = format.fields(new.words[0]).unwrap_or_default().iter().zip(1..);
        let pressed = fields.filter(|&(field, place)| {
            new.words[place] != 0 && (field.pulse || field.button && !was_down(place))
        });
        new.pressed.clear();
        new.pressed.extend(pressed.map(|(_, place)| place));
        latest.words.clone_from(&new.words);
        format.clear_pulses(&mut latest.words);
        (latest.note, latest.at) = (note, now);

        let last = usize::from(!queue[1].pressed.is_empty());
        let waiting = &queue[last];
        let is_alike = !waiting.pressed.is_empty() && waiting.words[0] == new.words[0];
        let is_repeat =
            |&at: &usize| waiting.pressed.contains(&at) && waiting.words[at] == new.words[at];
        let place = if waiting.pressed.is_empty() {
            last
        } else if is_alike && waiting.at == now {
            // A second call in one frame amends the first.
            last
        } else if new.pressed.iter().all(|at| is_alike && is_repeat(at)) {
            return;
        } else if is_alike && waiting.pressed.iter().all(|at| new.pressed.contains(at)) {
            last
        } else if last == 1
            && queue[0].words[0] == new.words[0]
            && new.pressed.iter().all(|at| queue[0].pressed.contains(at))
        {
            // The same press twice in a tick acts once, and must not take the aim of the one between.
            return;
        } else {
            // Another press, with its own aim, gets a tick of its own.
            1
        };
        std::mem::swap(&mut queue[place], new);
        queue[place].merge(new);
    }

    /// Appends the next tick's words, and returns their note unless a tick has had it already.
    pub fn take(&mut self, now: Time, tick_rate: u32, words: &mut Vec<u32>) -> Option<T> {
        let life = PRESS_LIFE + Duration::from_secs(1) / tick_rate;
        while !self.queue[0].pressed.is_empty() {
            self.queue.swap(0, 1);
            let press = &mut self.queue[1];
            press.pressed.clear();
            if now.since(press.at) <= life {
                words.extend_from_slice(&press.words);
                self.latest.note.take_if(|_| self.latest.at == press.at);
                return press.note;
            }
        }
        words.extend_from_slice(&self.latest.words);
        self.latest.note.take()
    }

    pub fn drop_presses(&mut self) {
        self.queue.iter_mut().for_each(|press| press.pressed.clear());
    }

    /// Replaces the input, and drops the presses.
    pub fn replace(&mut self, format: &InputFormat, words: &[u32]) {
        words.clone_into(&mut self.latest.words);
        format.clear_pulses(&mut self.latest.words);
        self.drop_presses();
    }
}
