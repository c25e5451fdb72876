//! Where the bits of snapshots go.

use crate::schema::{KindId, Schema};
use std::mem::take;

/// What one encoder's snapshots have cost since profiling began.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Costs {
    /// How many snapshots were written.
    pub snapshots: u64,
    /// Their total length.
    pub bytes: u64,
    /// Bits spent on ticks, baselines and the masks of learned snapshots.
    pub header_bits: f64,
    /// Bits spent on saying which entities have news, appear, leave or are deferred.
    pub roster_bits: f64,
    /// Bits spent on the chunks of a published model.
    pub model_bits: f64,
    /// By kind, in the schema's order.
    pub kinds: Vec<KindCost>,
}

impl Costs {
    /// Adds the counts of `other`, which has the same schema, and sets those to zero.
    pub fn take_from(&mut self, other: &mut Self) {
        if other.snapshots == 0 {
            return;
        }
        self.snapshots += take(&mut other.snapshots);
        self.bytes += take(&mut other.bytes);
        self.header_bits += take(&mut other.header_bits);
        self.roster_bits += take(&mut other.roster_bits);
        self.model_bits += take(&mut other.model_bits);
        self.kinds.resize_with(other.kinds.len(), KindCost::default);
        for (kind, other) in self.kinds.iter_mut().zip(&mut other.kinds) {
            kind.states += take(&mut other.states);
            kind.shared_bits += take(&mut other.shared_bits);
            kind.fields.resize_with(other.fields.len(), FieldCost::default);
            for (field, other) in kind.fields.iter_mut().zip(&mut other.fields) {
                field.changes += take(&mut other.changes);
                field.bits += take(&mut other.bits);
            }
        }
    }
}

/// What one kind has cost.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KindCost {
    /// How many states were sent.
    pub states: u64,
    /// Bits that belong to no single field.
    pub shared_bits: f64,
    /// By field, in the kind's order.
    pub fields: Vec<FieldCost>,
}

/// What one field has cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FieldCost {
    /// How often it differed from the baseline.
    pub changes: u64,
    /// Bits spent on it, whether it differed or not.
    pub bits: f64,
}

/// What a stretch of a stream pays for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Account {
    Header,
    Roster,
    Model,
    /// The start of a state.
    State(KindId),
    /// Something about several fields.
    Shared(KindId),
    Field {
        kind: KindId,
        field: u16,
        changed: bool,
    },
}

/// An account, and the bits that are booked to it.
pub(super) type Charge = (Account, f64);

impl Costs {
    pub(super) fn new(schema: &Schema) -> Self {
        let kinds = (schema.kinds().iter())
            .map(|kind| vec![FieldCost::default(); kind.fields.len()])
            .map(|fields| KindCost { fields, ..KindCost::default() })
            .collect();
        Self { kinds, ..Self::default() }
    }

    pub(super) fn book(&mut self, charges: &[Charge]) {
        for &(account, bits) in charges {
            match account {
                Account::Header => self.header_bits += bits,
                Account::Roster => self.roster_bits += bits,
                Account::Model => self.model_bits += bits,
                Account::State(kind) => {
                    let kind = &mut self.kinds[usize::from(kind)];
                    kind.states += 1;
                    kind.shared_bits += bits;
                }
                Account::Shared(kind) => self.kinds[usize::from(kind)].shared_bits += bits,
                Account::Field { kind, field, changed } => {
                    let field = &mut self.kinds[usize::from(kind)].fields[usize::from(field)];
                    field.changes += u64::from(changed);
                    field.bits += bits;
                }
            }
        }
    }
}
