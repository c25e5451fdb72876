//! Picks the state that an arriving entity is coded against.
//!
//! One that returns is most like its own last known state. A new one is often like another of its
//! kind: the last rocket, or the player whom it marks.

use super::arrivals::{Arrivals, StateId};
use super::fields::{LANES, Quad};
use super::layout::{KindLayout, rank};
use super::model::{Channel, Context, NUMBER_CONTEXTS};
use super::record::Record;
use super::store::{Store, Stored};
use crate::schema::{Audience, KindId};
use crate::wire::Direction;

/// How many of this datagram's own latest states are on offer.
pub(super) const NEIGHBOURS: usize = 16;

/// The rough cost in bits of a word that differs only a little from its template.
const LEAST_WORD_COST: u32 = 6;

// Contexts, counted from the first that a kind has for templates.
const SOURCE: Context = 0;
const ARRIVAL_RANK: Context = 8;
const NEIGHBOUR_RANK: Context = ARRIVAL_RANK + NUMBER_CONTEXTS;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Source {
    #[default]
    Zeros,
    /// The last state at the entity's own index.
    Own,
    /// The first state of an entity that arrived lately.
    Arrival,
    /// A state earlier in this datagram.
    Neighbour,
}

/// A source, and a rank among its states of the right kind.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Choice {
    pub source: Source,
    rank: u32,
}

impl Choice {
    pub fn code<D: Direction>(
        self,
        channel: &mut Channel<D>,
        first: Context,
        has_own: bool,
    ) -> Self {
        let sources = first + SOURCE + 4 * u32::from(has_own);
        let source = [Source::Zeros, Source::Own, Source::Arrival, Source::Neighbour]
            [channel.tree(sources, self.source as u32, 2) as usize];
        let rank = match source {
            Source::Zeros | Source::Own => 0,
            Source::Arrival => channel.number(first + ARRIVAL_RANK, self.rank),
            Source::Neighbour => channel.number(first + NEIGHBOUR_RANK, self.rank),
        };
        Self { source, rank }
    }
}

/// A state on offer. Its quads start with its own, and have yet to be masked for `access`.
/// That is never above the entity's own, or a secret would shape what a published model learns.
#[derive(Clone, Copy)]
pub(super) struct Template<'a> {
    pub id: StateId,
    pub quads: &'a [Quad],
    pub access: Audience,
}

pub(super) struct Templates<'a> {
    pub store: &'a Store,
    pub kind: KindId,
    pub access: Audience,
    pub zeros: &'a [Quad],
    pub own: Option<(Stored, Audience)>,
    pub arrivals: &'a Arrivals,
    /// The datagram so far.
    pub neighbours: &'a [Record],
}

impl<'a> Templates<'a> {
    fn stored(&self, (stored, access): (Stored, Audience)) -> Template<'a> {
        let (id, quads) = (StateId::of(self.store, stored, access), self.store.get(stored));
        Template { id, quads, access: access.min(self.access) }
    }

    fn arrivals(&self) -> impl Iterator<Item = Template<'a>> {
        let (arrivals, access) = (self.arrivals.of_kind(self.kind), self.access);
        arrivals.map(move |(id, quads)| Template { id, quads, access })
    }

    fn neighbours(&self) -> impl Iterator<Item = Template<'a>> {
        (self.neighbours.iter().rev().take(NEIGHBOURS))
            .filter(|record| record.is_state() && record.kind == self.kind)
            .map(|record| self.stored((record.stored, record.access)))
    }

    /// A reader's choice may not exist.
    pub fn get(&self, Choice { source, rank }: Choice) -> Option<Template<'a>> {
        match source {
            Source::Zeros => {
                Some(Template { id: StateId::ZEROS, quads: self.zeros, access: self.access })
            }
            Source::Own => self.own.map(|own| self.stored(own)),
            Source::Arrival => self.arrivals().nth(rank as usize),
            Source::Neighbour => self.neighbours().nth(rank as usize),
        }
    }

    /// The choice that gives an earlier template again, if that is still on offer.
    pub fn find(&self, id: StateId) -> Option<Choice> {
        let is_it = |template: Template| template.id == id;
        let choice = |source| move |rank: usize| Choice { source, rank: rank as u32 };
        ((id == StateId::ZEROS).then(Choice::default))
            .or_else(|| self.arrivals().position(is_it).map(choice(Source::Arrival)))
            .or_else(|| is_it(self.stored(self.own?)).then(|| choice(Source::Own)(0)))
            .or_else(|| self.neighbours().position(is_it).map(choice(Source::Neighbour)))
    }

    /// The choice that suits `given`.
    pub fn choose(&self, layout: &KindLayout, given: &[Quad]) -> Choice {
        let mut best = (distance(self.zeros.iter().copied(), given), Choice::default());
        let mut offer = |source, at: u32, template: Template, price: u32| {
            let price = price + (at + 1).ilog2() * 2;
            let masks = &layout.visible[rank(template.access)];
            let state = template.quads.iter().zip(masks).map(|(&quad, &mask)| quad & mask);
            // Counting the words that differ is quick, and rules out most offers.
            let differing = || {
                let same =
                    state.clone().zip(given).fold(Quad::ZERO, |sum, (a, &b)| sum - a.simd_eq(b));
                (given.len() * LANES) as u32 - same.reduce_add()
            };
            if price < best.0 && price + differing() * LEAST_WORD_COST < best.0 {
                let cost = price + distance(state, given);
                if cost < best.0 {
                    best = (cost, Choice { source, rank: at });
                }
            }
        };
        self.own.into_iter().for_each(|own| offer(Source::Own, 0, self.stored(own), 0));
        self.arrivals().zip(0..).for_each(|(it, at)| offer(Source::Arrival, at, it, 2));
        self.neighbours().zip(0..).for_each(|(it, at)| offer(Source::Neighbour, at, it, 4));
        best.1
    }
}

/// A rough cost in bits of coding one state against another.
#[inline]
fn distance(template: impl Iterator<Item = Quad>, state: &[Quad]) -> u32 {
    let cost_if = |word: Quad, cost: u32| !word.simd_eq(Quad::ZERO) & Quad::splat(cost);
    let cost = |(a, &b): (Quad, &Quad)| {
        let reach = cost_if((a ^ b) >> 16u32, 3) + cost_if((a ^ b) >> 22u32, 3);
        // A word with bits at both ends is a float with no pattern, which is dear unless copied.
        let density = cost_if(b << 28u32, 8) & cost_if(b >> 24u32, 8);
        !a.simd_eq(b) & (Quad::splat(LEAST_WORD_COST) + reach + density)
    };
    template.zip(state).map(cost).fold(Quad::ZERO, |sum, cost| sum + cost).reduce_add()
}
