//! Builds the description of a kind.

use super::{Encoding, Field, Hint, Kind};
use std::ops::Range;

/// Collects the fields of one kind, in the order in which they are written.
#[derive(Debug, Default)]
pub struct Layout {
    pub(super) fields: Vec<Field>,
    /// The name of what is being described, such as `weapon.ammo`.
    path: String,
}

impl Layout {
    /// The kind whose fields `describe` adds.
    pub fn kind(name: impl Into<String>, describe: impl FnOnce(&mut Self)) -> Kind {
        let mut layout = Self::default();
        describe(&mut layout);
        Kind::new(name, layout.fields)
    }

    /// Adds one word, named by the path so far.
    pub fn word(&mut self, encoding: Encoding) -> &mut Field {
        let name = if self.path.is_empty() { "value" } else { &self.path };
        self.fields.push_mut(Field::new(name, encoding))
    }

    /// Puts `name` on the path of the fields that `describe` adds.
    pub fn within(&mut self, name: &str, describe: impl FnOnce(&mut Self)) {
        let outer = self.path.len();
        if outer > 0 && !name.is_empty() {
            self.path.push('.');
        }
        self.path.push_str(name);
        describe(self);
        self.path.truncate(outer);
    }

    /// Adds a tag with `count` cases, then fields that blend only while the tag stays the same.
    pub fn tagged(&mut self, count: u32, describe: impl FnOnce(&mut Self)) {
        let tag = self.fields.len();
        self.word(Encoding::Choice { count });
        describe(self);
        for (field, distance) in self.fields[tag + 1..].iter_mut().zip(1..=u16::MAX) {
            if field.tag_distance == 0 {
                field.tag_distance = distance;
            }
        }
    }

    /// Like [`tagged`](Self::tagged), for an enum. Peers must agree on the names, and old
    /// recordings are matched by them.
    pub fn variants(&mut self, names: &[&str], describe: impl FnOnce(&mut Self)) {
        let tag = self.fields.len();
        self.tagged(names.len() as u32, describe);
        self.fields[tag].variants = names.iter().map(|&name| name.into()).collect();
    }

    /// Makes the fields in `followers` step, where they would blend, when one in `leader` changes.
    #[doc(hidden)]
    pub fn steps_with(&mut self, followers: Range<usize>, leader: Range<usize>) {
        let fields = self.fields.get_mut(followers).unwrap_or_default().iter_mut();
        fields.filter(|field| field.blends).for_each(|field| field.steps_with.push(leader.clone()));
    }

    /// Hints that each number in `moving` changes by its counterpart in `rates` each second.
    pub fn follows(&mut self, moving: Range<usize>, rates: Range<usize>) {
        let numbers = |indices: Range<usize>| -> Vec<usize> {
            let is_number = |field: &Field| !matches!(field.encoding, Encoding::Choice { .. });
            indices.filter(|&index| self.fields.get(index).is_some_and(is_number)).collect()
        };
        for (index, rate) in numbers(moving).into_iter().zip(numbers(rates)) {
            self.fields[index].hint = Hint::Follows { rate: rate as u16 };
        }
    }
}
