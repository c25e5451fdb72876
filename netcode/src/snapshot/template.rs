//! Picks the state that an arriving entity is coded against.
//!
//! One that returns is most like its own last known state. A new one is often like another of its
//! kind: the last rocket, or the player whom it marks.

use super::baseline::Baseline;
use super::batch::{Batch, News};
use super::model::{Channel, Context, NUMBER_CONTEXTS};
use crate::schema::KindId;
use crate::wire::Direction;
use std::collections::VecDeque;

/// How many of this snapshot's own latest states are on offer.
const NEIGHBOURS: usize = 16;
/// How many first states are remembered.
const ARRIVALS: usize = 24;

/// The rough cost in bits of a word that differs only a little from its template.
const LEAST_WORD_COST: u32 = 6;

// Contexts, counted from the first that a kind has for templates.
const SOURCE: Context = 0;
const ARRIVAL_RANK: Context = 8;
const NEIGHBOUR_RANK: Context = ARRIVAL_RANK + NUMBER_CONTEXTS;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Zeros,
    /// The last state at the entity's own index.
    Own,
    /// The first state of an entity that arrived lately.
    Arrival,
    /// A state earlier in this snapshot.
    Neighbour,
}

pub(super) struct Templates<'a> {
    pub baseline: &'a Baseline,
    pub batch: &'a Batch,
    pub kind: KindId,
    pub own: Option<&'a [u32]>,
    pub zeros: &'a [u32],
}

impl<'a> Templates<'a> {
    fn arrivals(&self) -> impl Iterator<Item = &'a [u32]> {
        self.baseline.arrivals.of_kind(self.kind)
    }

    fn neighbours(&self) -> impl Iterator<Item = &'a [u32]> {
        let (batch, wanted, len) = (self.batch, self.kind, self.zeros.len());
        (batch.records.iter().rev().take(NEIGHBOURS))
            .filter(move |record| matches!(record.news, News::State { kind, .. } if kind == wanted))
            .map(move |record| batch.words_of(record, len))
    }

    /// Codes the choice that suits `given`. A reader's choice may not exist.
    pub fn code<D: Direction>(
        &self,
        channel: &mut Channel<D>,
        contexts: Context,
        given: &[u32],
    ) -> Option<(Source, &'a [u32])> {
        let (source, rank) = if D::READS { (Source::Zeros, 0) } else { self.choose(given) };
        let sources = contexts + SOURCE + 4 * u32::from(self.own.is_some());
        let source = [Source::Zeros, Source::Own, Source::Arrival, Source::Neighbour]
            [channel.tree(sources, source as u32, 2) as usize];
        let words = match source {
            Source::Zeros => self.zeros,
            Source::Own => self.own?,
            Source::Arrival => {
                self.arrivals().nth(channel.number(contexts + ARRIVAL_RANK, rank) as usize)?
            }
            Source::Neighbour => {
                self.neighbours().nth(channel.number(contexts + NEIGHBOUR_RANK, rank) as usize)?
            }
        };
        Some((source, words))
    }

    fn choose(&self, given: &[u32]) -> (Source, u32) {
        let mut best = (distance(self.zeros, given), Source::Zeros, 0);
        let mut offer = |source, rank: u32, words: &[u32], price: u32| {
            let price = price + (rank + 1).ilog2() * 2;
            // Counting the words that differ is quick, and rules out most offers.
            let differing = || words.iter().zip(given).map(|(a, b)| u32::from(a != b)).sum::<u32>();
            if price < best.0 && price + differing() * LEAST_WORD_COST < best.0 {
                let cost = price + distance(words, given);
                if cost < best.0 {
                    best = (cost, source, rank);
                }
            }
        };
        self.own.into_iter().for_each(|words| offer(Source::Own, 0, words, 0));
        self.arrivals().zip(0..).for_each(|(words, rank)| offer(Source::Arrival, rank, words, 2));
        self.neighbours()
            .zip(0..)
            .for_each(|(words, rank)| offer(Source::Neighbour, rank, words, 4));
        (best.1, best.2)
    }
}

/// A rough cost in bits of coding one state against another.
fn distance(template: &[u32], state: &[u32]) -> u32 {
    let cost = |(a, b): (&u32, &u32)| {
        let reach = u32::from((a ^ b) >> 16 != 0) + u32::from((a ^ b) >> 22 != 0);
        // A word with bits at both ends is a float with no pattern, which is dear unless copied.
        let is_dense = b & 0xF != 0 && b >> 24 != 0;
        u32::from(a != b) * (LEAST_WORD_COST + 3 * reach + 8 * u32::from(is_dense))
    };
    template.iter().zip(state).map(cost).sum()
}

/// The first states of the entities that arrived last.
#[derive(Clone, Debug, Default)]
pub(super) struct Arrivals {
    /// Newest first.
    states: VecDeque<(KindId, Vec<u32>)>,
}

impl Arrivals {
    pub fn note(&mut self, kind: KindId, words: &[u32], widest: usize) {
        let is_full = self.states.len() >= ARRIVALS;
        let mut buffer = self.states.pop_back_if(|_| is_full).unwrap_or_default().1;
        // Buffers pass from kind to kind, and none should have to grow later.
        buffer.clear();
        buffer.reserve(widest);
        buffer.extend_from_slice(words);
        self.states.push_front((kind, buffer));
    }

    fn of_kind(&self, wanted: KindId) -> impl Iterator<Item = &[u32]> {
        self.states.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, words)| &words[..])
    }
}
