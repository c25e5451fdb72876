//! Picks the state that an arriving entity is coded against.
//!
//! One that returns is most like its own last known state. A new one is often like another of its
//! kind: the last rocket, or the player whom it marks.

use super::baseline::Baseline;
use super::batch::{News, Record};
use super::fields::{LANES, Quad};
use super::layout::Layout;
use super::model::{Channel, Context, NUMBER_CONTEXTS};
use crate::schema::KindId;
use crate::wire::Direction;

/// How many of this snapshot's own latest states are on offer.
const NEIGHBOURS: usize = 16;
/// How many first states are remembered.
const ARRIVALS: usize = 16;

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
    /// The snapshot so far.
    pub records: &'a [Record],
    pub quads: &'a [Quad],
    pub kind: KindId,
    pub own: Option<&'a [Quad]>,
    pub zeros: &'a [Quad],
}

impl<'a> Templates<'a> {
    fn arrivals(&self) -> impl Iterator<Item = &'a [Quad]> {
        self.baseline.arrivals.of_kind(self.kind, self.zeros.len())
    }

    fn neighbours(&self) -> impl Iterator<Item = &'a [Quad]> {
        let (quads, wanted, len) = (self.quads, self.kind, self.zeros.len());
        (self.records.iter().rev().take(NEIGHBOURS))
            .filter(move |record| matches!(record.news, News::State { kind, .. } if kind == wanted))
            .map(move |record| &quads[record.state_at as usize..][..len])
    }

    /// Codes the choice that suits `given`. A reader's choice may not exist.
    pub fn code<D: Direction>(
        &self,
        channel: &mut Channel<D>,
        contexts: Context,
        given: &[Quad],
    ) -> Option<(Source, &'a [Quad])> {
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

    fn choose(&self, given: &[Quad]) -> (Source, u32) {
        let mut best = (distance(self.zeros, given), Source::Zeros, 0);
        let mut offer = |source, rank: u32, state: &[Quad], price: u32| {
            let price = price + (rank + 1).ilog2() * 2;
            // Counting the words that differ is quick, and rules out most offers.
            let differing = || {
                let same =
                    state.iter().zip(given).fold(Quad::ZERO, |sum, (&a, &b)| sum - a.simd_eq(b));
                (given.len() * LANES) as u32 - same.reduce_add()
            };
            if price < best.0 && price + differing() * LEAST_WORD_COST < best.0 {
                let cost = price + distance(state, given);
                if cost < best.0 {
                    best = (cost, source, rank);
                }
            }
        };
        self.own.into_iter().for_each(|state| offer(Source::Own, 0, state, 0));
        self.arrivals().zip(0..).for_each(|(state, rank)| offer(Source::Arrival, rank, state, 2));
        self.neighbours()
            .zip(0..)
            .for_each(|(state, rank)| offer(Source::Neighbour, rank, state, 4));
        (best.1, best.2)
    }
}

/// A rough cost in bits of coding one state against another.
#[inline]
fn distance(template: &[Quad], state: &[Quad]) -> u32 {
    let cost_if = |word: Quad, cost: u32| !word.simd_eq(Quad::ZERO) & Quad::splat(cost);
    let cost = |(&a, &b): (&Quad, &Quad)| {
        let reach = cost_if((a ^ b) >> 16u32, 3) + cost_if((a ^ b) >> 22u32, 3);
        // A word with bits at both ends is a float with no pattern, which is dear unless copied.
        let density = cost_if(b << 28u32, 8) & cost_if(b >> 24u32, 8);
        !a.simd_eq(b) & (Quad::splat(LEAST_WORD_COST) + reach + density)
    };
    template.iter().zip(state).map(cost).fold(Quad::ZERO, |sum, cost| sum + cost).reduce_add()
}

/// A ring of the first states of the entities that arrived last.
#[derive(Clone, Debug)]
pub(super) struct Arrivals {
    kinds: [Option<KindId>; ARRIVALS],
    /// Each place has room for the widest kind.
    quads: Vec<Quad>,
    newest: usize,
}

impl Arrivals {
    pub fn new(layout: &Layout) -> Self {
        Self { kinds: [None; ARRIVALS], quads: layout.zeros.repeat(ARRIVALS), newest: 0 }
    }

    pub fn note(&mut self, kind: KindId, state: &[Quad]) {
        self.newest = (self.newest + ARRIVALS - 1) % ARRIVALS;
        self.kinds[self.newest] = Some(kind);
        let start = self.newest * (self.quads.len() / ARRIVALS);
        self.quads[start..][..state.len()].copy_from_slice(state);
    }

    /// Newest first.
    fn of_kind(&self, kind: KindId, len: usize) -> impl Iterator<Item = &[Quad]> {
        let room = self.quads.len() / ARRIVALS;
        ((self.newest..ARRIVALS).chain(0..self.newest))
            .filter(move |&at| self.kinds[at] == Some(kind))
            .map(move |at| &self.quads[at * room..][..len])
    }
}
