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

/// A field's place among the recorded ones, and what has become of it. `None` if it is new.
type Source = Option<(usize, Change)>;

#[derive(Debug)]
enum Change {
    None,
    /// The recorded encoding, and today's.
    Encoding(Encoding, Encoding),
    /// An enum's tag, with today's number for each recorded variant.
    Variants(Vec<u32>),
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
                let sources = kind.fields.iter().map(|field| {
                    let &(index, old) = by_name.get(&field.name)?;
                    Some((index, Change::between(old, field)))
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
                words.extend(sources.iter().map(|source| word(source, row.words)));
                *kind
            });
            current.fits_a_reader().then_some(())?;
        }
        Some(current)
    }
}

fn word(source: &Source, recorded: &[u32]) -> u32 {
    let Some((index, change)) = source else { return 0 };
    let word = recorded.get(*index).copied().unwrap_or(0);
    match change {
        Change::None => word,
        Change::Encoding(from, to) => to.word(from.value(word)).0,
        Change::Variants(numbers) => numbers.get(word as usize).copied().unwrap_or(0),
    }
}

impl Change {
    fn between(old: &Field, new: &Field) -> Self {
        if !old.variants.is_empty() && !new.variants.is_empty() {
            let number = |name| new.variants.iter().position(|new| new == name).unwrap_or(0) as u32;
            Self::Variants(old.variants.iter().map(number).collect())
        } else if old.encoding == new.encoding {
            Self::None
        } else {
            Self::Encoding(old.encoding, new.encoding)
        }
    }
}
