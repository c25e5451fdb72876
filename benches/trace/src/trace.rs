//! Reads a trace's snapshots into a world.

use crate::lines::Lines;
use crate::{Error, Header};
use fragwire::EntityId;
use fragwire::schema::{Encoding, Field, KindId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::Read;

/// One entity's state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entity {
    /// Its kind in the header's schema.
    pub kind: KindId,
    /// One word for each field.
    pub words: Vec<u32>,
}

/// Every entity of a snapshot, by id.
pub type World = BTreeMap<u32, Entity>;

/// What a trace says about a snapshot, apart from its entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Its number. Numbers ascend, with gaps.
    pub tick: u64,
    /// The server's time.
    pub time_ms: i64,
    /// The acknowledged tick that the engine coded against.
    pub base: Option<i64>,
    /// What the engine spent, if that is known.
    #[serde(default, skip_serializing)]
    pub engine_bits: u32,
}

/// A snapshot, as the change from the line before.
#[derive(Serialize, Deserialize)]
pub(crate) struct TraceLine {
    #[serde(flatten)]
    snapshot: Snapshot,
    #[serde(default)]
    set: Vec<(u32, String, BTreeMap<String, i64>)>,
    #[serde(default)]
    gone: Vec<u32>,
}

impl TraceLine {
    pub fn between(header: &Header, snapshot: Snapshot, before: &World, after: &World) -> Self {
        let mut set = Vec::new();
        for (&id, entity) in after.iter().filter(|(id, entity)| before.get(id) != Some(entity)) {
            let old = before.get(&id).filter(|old| old.kind == entity.kind);
            let kind = &header.schema().kinds()[usize::from(entity.kind)];
            let changes = (kind.fields.iter().zip(&entity.words).enumerate())
                .filter(|&(at, (_, &word))| word != old.map_or(0, |old| old.words[at]))
                .map(|(_, (field, &word))| (field.name.clone(), value_of(field, word)));
            set.push((id, kind.name.clone(), changes.collect()));
        }
        let gone = before.keys().copied().filter(|id| !after.contains_key(id)).collect();
        Self { snapshot, set, gone }
    }

    fn apply(self, header: &Header, world: &mut World) -> Result<(), String> {
        for id in self.gone {
            world.remove(&id);
        }
        for (id, kind_name, changes) in self.set {
            if id >= EntityId::MAX_INDEX {
                return Err(format!("id {id} is not below {}", EntityId::MAX_INDEX));
            }
            let kind = (header.kind(&kind_name))
                .ok_or_else(|| format!("the header has no kind `{kind_name}`"))?;
            let fields = &header.schema().kinds()[usize::from(kind)].fields;
            let blank = || Entity { kind, words: vec![0; fields.len()] };
            let entity = world.entry(id).or_insert_with(blank);
            if entity.kind != kind {
                *entity = blank();
            }
            for (name, value) in changes {
                let at = (header.field(kind, &name))
                    .ok_or_else(|| format!("`{kind_name}` has no field `{name}`"))?;
                entity.words[at] = word_of(&fields[at], value)
                    .ok_or_else(|| format!("`{name}` of `{kind_name}` cannot hold {value}"))?;
            }
        }
        Ok(())
    }
}

/// How a trace writes a field's word.
fn value_of(field: &Field, word: u32) -> i64 {
    let is_signed = matches!(field.encoding, Encoding::Int { signed: true, .. });
    if is_signed { field.encoding.value(word) as i64 } else { word.into() }
}

/// The word for a value, unless the field cannot hold it.
fn word_of(field: &Field, value: i64) -> Option<u32> {
    let word = value as u32 & u32::MAX >> (32 - field.encoding.bits());
    (value_of(field, word) == value).then_some(word)
}

/// Reads a trace, one snapshot at a time.
pub struct Trace<'a> {
    pub(crate) lines: Lines<'a>,
    header: Header,
    world: World,
    newest_tick: Option<u64>,
}

impl<'a> Trace<'a> {
    /// Reads the header.
    pub fn new(input: impl Read + 'a) -> Result<Self, Error> {
        let mut lines = Lines::new(input)?;
        let header = Header::read(&mut lines)?;
        Ok(Self { lines, header, world: World::new(), newest_tick: None })
    }

    /// The trace's first line.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The entities of the snapshot that was read last.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Reads the next snapshot, if there is one.
    pub fn advance(&mut self) -> Result<Option<Snapshot>, Error> {
        let Some(line) = self.lines.parse::<TraceLine>()? else { return Ok(None) };
        let snapshot = line.snapshot;
        if self.newest_tick.replace(snapshot.tick) >= Some(snapshot.tick) {
            return Err(self.lines.error(format!("tick {} does not ascend", snapshot.tick)));
        }
        if i64::try_from(snapshot.tick).is_err() {
            return Err(self.lines.error(format!("tick {} is not below 2^63", snapshot.tick)));
        }
        line.apply(&self.header, &mut self.world).map_err(|problem| self.lines.error(problem))?;
        Ok(Some(snapshot))
    }
}
