//! Counts what a trace costs, by field.

use crate::packets::{Packer, Statistics};
use crate::{Error, Trace};
use fragwire::internals::snapshot::Costs;
use fragwire::printable;
use fragwire::schema::Schema;
use std::fmt;
use std::io::Read;

const SHOWN_NAME_BYTES: usize = 60;

/// What a trace costs, beside what the engine spent on it.
#[derive(Clone, Debug)]
pub struct Report {
    /// How many snapshots the trace holds.
    pub snapshots: u64,
    /// Their total size when packed.
    pub bytes: u64,
    /// The engine's total, or 0 if the trace does not say.
    pub engine_bits: u64,
    /// Each field or overhead and its bits, dearest first.
    pub items: Vec<(String, f64)>,
}

impl Report {
    /// Packs a trace and counts.
    pub fn measure(trace: impl Read) -> Result<Self, Error> {
        Self::measure_with(trace, Statistics::Own)
    }

    /// The same, with a choice of statistics.
    pub fn measure_with(trace: impl Read, statistics: Statistics) -> Result<Self, Error> {
        let mut trace = Trace::new(trace)?;
        let (mut packer, mut bytes, mut engine_bits) =
            (Packer::new(trace.header(), statistics), Vec::new(), 0);
        packer.encoder.start_profiling();
        while let Some(snapshot) = packer.next(&mut trace, &mut bytes)? {
            engine_bits += u64::from(snapshot.engine_bits);
        }
        let costs = packer.encoder.start_profiling();
        let items = items(trace.header().schema(), costs);
        Ok(Self { snapshots: costs.snapshots, bytes: costs.bytes, engine_bits, items })
    }

    /// The packed size as a share of the engine's, if that is known.
    pub fn share(&self) -> Option<f64> {
        (self.engine_bits > 0).then(|| (self.bytes * 8) as f64 / self.engine_bits as f64)
    }
}

fn items(schema: &Schema, costs: &Costs) -> Vec<(String, f64)> {
    let mut items = vec![
        ("(header)".to_owned(), costs.header_bits),
        ("(which entities)".to_owned(), costs.roster_bits),
        ("(published model)".to_owned(), costs.model_bits),
    ];
    for (kind, cost) in schema.kinds().iter().zip(&costs.kinds) {
        items.push((format!("{} (shared)", kind.name), cost.shared_bits));
        let fields = kind.fields.iter().zip(&cost.fields);
        items.extend(
            fields.map(|(field, cost)| (format!("{} {}", kind.name, field.name), cost.bits)),
        );
    }
    let counted: f64 = items.iter().map(|(_, bits)| bits).sum();
    items.push(("(padding)".to_owned(), (costs.bytes * 8) as f64 - counted));
    items.retain(|(_, bits)| *bits > 0.0);
    items.sort_by(|a, b| b.1.total_cmp(&a.1));
    items
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = |total: f64| total / self.snapshots.max(1) as f64;
        write!(f, "{} snapshots, {:.1} bytes each", self.snapshots, each(self.bytes as f64))?;
        if let Some(share) = self.share() {
            write!(f, ", engine {:.1}, share {share:.3}", each(self.engine_bits as f64 / 8.0))?;
        }
        for (name, bits) in &self.items {
            let (name, percent) =
                (printable(name, SHOWN_NAME_BYTES), bits * 12.5 / self.bytes as f64);
            write!(f, "\n  {name:<28} {:>7.2} bits {percent:>5.1}%", each(*bits))?;
        }
        Ok(())
    }
}
