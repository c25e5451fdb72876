//! A trace's first line, which describes its kinds.

use crate::lines::Lines;
use crate::{Error, hints};
use fragwire::schema::{Encoding, Field, Kind, KindId, Schema};
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

const FORMAT: &str = "snapshot-trace/1";

#[derive(Deserialize)]
struct HeaderLine {
    format: String,
    kinds: BTreeMap<String, Vec<FieldLine>>,
}

#[derive(Deserialize)]
struct FieldLine {
    name: String,
    #[serde(flatten)]
    number: Number,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Number {
    F32,
    Int {
        bits: u8,
        #[serde(default)]
        signed: bool,
    },
}

impl Number {
    fn encoding(self) -> Encoding {
        match self {
            Self::F32 => Encoding::Float,
            Self::Int { bits, signed } => Encoding::Int { bits, signed },
        }
    }
}

/// The first line of a trace, and the schema that it describes.
#[derive(Debug)]
pub struct Header {
    pub(crate) text: String,
    schema: Arc<Schema>,
    kinds_by_name: HashMap<String, KindId>,
    /// For each kind.
    fields_by_name: Vec<HashMap<String, usize>>,
}

impl Header {
    pub(crate) fn read(lines: &mut Lines) -> Result<Self, Error> {
        let line: HeaderLine = lines.parse()?.ok_or_else(|| lines.error("the file is empty"))?;
        if line.format != FORMAT {
            return Err(lines.error(format!("the format is `{}`, not `{FORMAT}`", line.format)));
        }
        let (mut kinds, mut fields_by_name) = (Vec::new(), Vec::new());
        for (name, fields) in &line.kinds {
            let by_name: HashMap<_, _> = fields.iter().map(|f| f.name.clone()).zip(0..).collect();
            if by_name.len() != fields.len() {
                return Err(lines.error(format!("two fields of `{name}` have the same name")));
            }
            let described = fields.iter().map(|f| Field::new(&f.name, f.number.encoding()));
            let mut described: Vec<_> = described.collect();
            hints::declare(&mut described, &by_name);
            kinds.push(Kind::new(name, described));
            fields_by_name.push(by_name);
        }
        let schema = Arc::new(Schema::new(kinds).map_err(|error| lines.error(error))?);
        let kinds_by_name = line.kinds.into_keys().zip(0..=KindId::MAX).collect();
        Ok(Self { text: lines.text().to_owned(), schema, kinds_by_name, fields_by_name })
    }

    /// The trace's kinds, as a game would declare them.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub(crate) fn kind(&self, name: &str) -> Option<KindId> {
        self.kinds_by_name.get(name).copied()
    }

    pub(crate) fn field(&self, kind: KindId, name: &str) -> Option<usize> {
        self.fields_by_name[usize::from(kind)].get(name).copied()
    }
}
