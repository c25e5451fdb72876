//! What a writer has coded, and has not yet put into a datagram.

use super::costs::Charge;
use super::model::{Channel, Lesson, Model};
use crate::wire::{Interval, IntervalWriter};

#[derive(Debug, Default)]
pub(super) struct Tape {
    pub intervals: Vec<Interval>,
    pub lesson: Lesson,
    pub charges: Vec<Charge>,
    is_profiled: bool,
}

/// A place on a tape.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    pub intervals: usize,
    pub lesson: [usize; 2],
    pub charges: usize,
}

/// What lies between two marks.
pub(super) type Span = [Mark; 2];

impl Tape {
    pub fn restart(&mut self, is_profiled: bool) {
        self.intervals.clear();
        self.lesson.clear();
        self.charges.clear();
        self.is_profiled = is_profiled;
    }

    /// Whoever codes on it closes its stream afterwards.
    #[inline]
    pub fn channel<'a>(&'a mut self, model: &'a Model) -> Channel<'a, IntervalWriter<'a>> {
        let stream = IntervalWriter::new(&mut self.intervals);
        let mut channel = Channel::new(stream, model, &mut self.lesson);
        channel.charges = self.is_profiled.then_some(&mut self.charges);
        channel
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        let (intervals, charges) = (self.intervals.len(), self.charges.len());
        Mark { intervals, lesson: self.lesson.len(), charges }
    }

    pub fn whole(&self) -> Span {
        [Mark::default(), self.mark()]
    }

    #[inline]
    pub fn intervals(&self, [from, to]: Span) -> &[Interval] {
        &self.intervals[from.intervals..to.intervals]
    }

    /// What a span adds to a datagram, at most.
    pub fn bits(&self, span: Span) -> f32 {
        self.intervals(span).iter().map(|interval| interval.bits()).sum()
    }
}
