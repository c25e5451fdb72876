//! Reads state that an older version of a game recorded, by matching names.

use super::table::Table;
use crate::schema::{Encoding, Field, KindId, Schema};
use std::collections::BTreeMap;

/// Turns the words of recorded kinds into those of today's.
#[derive(Debug)]
pub(super) struct Translation {
    /// For each recorded kind that still exists: today's id, and the source of each of its fields.
    kinds: Vec<Option<(KindId, Vec<Source>)>>,
}

#[derive(Debug)]
enum Source {
    /// The field is new.
    Zero,
    Same(usize),
    Converted {
        index: usize,
        from: Encoding,
        to: Encoding,
    },
    /// An enum's tag, with today's number for each recorded variant.
    Renumbered {
        index: usize,
        variants: Vec<u32>,
    },
}

impl Translation {
    pub fn new(recorded: &Schema, current: &Schema) -> Self {
        let (recorded, current) = (recorded.kinds(), current.kinds());
        let mut kinds: Vec<_> = recorded.iter().map(|_| None).collect();
        for (kind, id) in current.iter().zip(0..) {
            // The only kind is a struct, whose name says nothing.
            let are_only = recorded.len() == 1 && current.len() == 1;
            if let Some(index) = recorded.iter().position(|old| are_only || old.name == kind.name) {
                let fields = recorded[index].fields.iter().enumerate();
                let by_name: BTreeMap<_, _> = fields.map(|old| (&old.1.name, old)).collect();
                let sources = kind.fields.iter().map(|field| match by_name.get(&field.name) {
                    Some(&(index, old)) => Source::between(index, old, field),
                    None => Source::Zero,
                });
                kinds[index] = Some((id, sources.collect()));
            }
        }
        Self { kinds }
    }

    /// The rows in today's words, without those whose kind is gone. `None` if they grow too large.
    pub fn apply(&self, recorded: &Table) -> Option<Table> {
        let mut current = Table::default();
        for row in recorded.iter() {
            let Some(Some((kind, sources))) = self.kinds.get(usize::from(row.kind)) else {
                continue;
            };
            current.push(row.key, |words| {
                words.extend(sources.iter().map(|source| source.word(row.words)));
                *kind
            });
            current.fits_a_reader().then_some(())?;
        }
        Some(current)
    }
}

impl Source {
    fn word(&self, recorded: &[u32]) -> u32 {
        let word = |index: &usize| recorded.get(*index).copied().unwrap_or(0);
        match self {
            Self::Zero => 0,
            Self::Same(index) => word(index),
            Self::Converted { index, from, to } => to.word(from.value(word(index))).0,
            Self::Renumbered { index, variants } => {
                variants.get(word(index) as usize).copied().unwrap_or(0)
            }
        }
    }

    fn between(index: usize, old: &Field, new: &Field) -> Self {
        if !old.variants.is_empty() && !new.variants.is_empty() {
            let number = |name| new.variants.iter().position(|new| new == name).unwrap_or(0) as u32;
            Self::Renumbered { index, variants: old.variants.iter().map(number).collect() }
        } else if old.encoding == new.encoding {
            Self::Same(index)
        } else {
            Self::Converted { index, from: old.encoding, to: new.encoding }
        }
    }
}
