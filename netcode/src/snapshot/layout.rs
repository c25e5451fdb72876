//! What the coder works out from a schema, once.

use super::batch::RECORD_WEIGHT;
use super::fields::{CONTEXTS_PER_FIELD, FieldPlan};
use super::model::{CONTEXTS_PER_KIND, Context, SHARED_CONTEXTS};
use crate::schema::{Audience, Kind, KindId, Schema};

/// Everyone, the group and the owner.
pub(super) const CLIENT_AUDIENCES: usize = 3;
/// A model has at most this many contexts. In a larger schema, kinds and fields share them.
const MAX_CONTEXTS: u32 = 1 << 16;
/// A client holds at most this many entities, and fewer if they could exceed `MAX_VIEW_WORDS`.
const MAX_VIEW_ENTITIES: usize = 1 << 16;
const MAX_VIEW_WORDS: usize = 1 << 21;

/// An audience's place among the client audiences. Each sees what those before it see.
pub(super) fn rank(access: Audience) -> usize {
    match access {
        Audience::Everyone => 0,
        Audience::Group => 1,
        Audience::Owner | Audience::Server => 2,
    }
}

#[derive(Debug)]
pub(super) struct Layout {
    pub kinds: Vec<KindLayout>,
    pub contexts: usize,
    /// The most entities that one client holds.
    pub max_entities: usize,
}

#[derive(Debug)]
pub(super) struct KindLayout {
    /// For each client audience, the bits of each word that it is sent.
    pub visible: [Vec<u32>; CLIENT_AUDIENCES],
    /// The fields that some client is sent, in the order of coding.
    pub plans: Vec<FieldPlan>,
    pub contexts: Context,
}

impl Layout {
    pub fn new(schema: &Schema, clock_rate_hz: u32) -> Self {
        let (mut next, mut contexts) = (SHARED_CONTEXTS, SHARED_CONTEXTS);
        let mut reserve = |count| {
            let first = if next + count > MAX_CONTEXTS { SHARED_CONTEXTS } else { next };
            next = first + count;
            contexts = contexts.max(next);
            first
        };
        let kinds: Vec<_> = (schema.kinds().iter())
            .map(|kind| KindLayout {
                visible: [0, 1, 2].map(|rank| visible_bits(kind, rank)),
                contexts: reserve(CONTEXTS_PER_KIND),
                plans: FieldPlan::for_kind(kind, clock_rate_hz, || reserve(CONTEXTS_PER_FIELD)),
            })
            .collect();
        let widest = kinds.iter().map(KindLayout::len).max().unwrap_or(0).max(1);
        let max_entities = MAX_VIEW_ENTITIES.min(MAX_VIEW_WORDS / widest);
        Self { kinds, contexts: contexts as usize, max_entities }
    }

    /// The weight of a batch with a record for everything that a client can hold.
    pub fn max_weight(&self) -> usize {
        MAX_VIEW_WORDS + self.max_entities * RECORD_WEIGHT
    }

    pub fn kind(&self, kind: KindId) -> &KindLayout {
        &self.kinds[usize::from(kind)]
    }
}

impl KindLayout {
    /// The number of words in a state.
    pub fn len(&self) -> usize {
        self.visible[0].len()
    }

    /// A state as a client with this access is sent it.
    pub fn masked<'a>(&'a self, words: &'a [u32], access: Audience) -> impl Iterator<Item = u32> {
        words.iter().zip(&self.visible[rank(access)]).map(|(word, mask)| word & mask)
    }
}

fn visible_bits(kind: &Kind, access_rank: usize) -> Vec<u32> {
    let sees = |audience| audience != Audience::Server && rank(audience) <= access_rank;
    (kind.fields.iter())
        .map(
            |field| if sees(field.audience) { u32::MAX >> (32 - field.encoding.bits()) } else { 0 },
        )
        .collect()
}
