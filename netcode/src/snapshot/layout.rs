//! What the coder works out from a schema, once.

use super::fields::KindPlan;
use super::model::{CONTEXTS_PER_KIND, Context, SHARED_CONTEXTS};
use crate::schema::{Audience, Kind, KindId, Schema};

/// Everyone, the group and the owner.
pub(super) const CLIENT_AUDIENCES: usize = 3;
/// A model has at most this many contexts. In a larger schema, kinds and fields share them.
const MAX_CONTEXTS: u32 = 96 * 1024;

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
    /// As many as the widest kind has words.
    pub zeros: Vec<u32>,
}

#[derive(Debug)]
pub(super) struct KindLayout {
    /// For each client audience, the bits of each word that it is sent.
    pub visible: [Vec<u32>; CLIENT_AUDIENCES],
    pub plan: KindPlan,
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
                plan: KindPlan::new(kind, clock_rate_hz, &mut reserve),
            })
            .collect();
        let widest = kinds.iter().map(KindLayout::len).max().unwrap_or(0);
        Self { kinds, contexts: contexts as usize, zeros: vec![0; widest] }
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
