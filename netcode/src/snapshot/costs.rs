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

/// Collects a snapshot's charges, which count only if they are still there when it is finished.
#[derive(Debug)]
pub(super) struct Meter {
    pub costs: Costs,
    /// Each account, and the length of the stream after it.
    pub charges: Vec<(Account, f64)>,
}

impl Meter {
    pub fn new(schema: &Schema) -> Self {
        let kinds = (schema.kinds().iter())
            .map(|kind| vec![FieldCost::default(); kind.fields.len()])
            .map(|fields| KindCost { fields, ..KindCost::default() })
            .collect();
        Self { costs: Costs { kinds, ..Costs::default() }, charges: Vec::new() }
    }

    #[cold]
    pub fn charge(&mut self, account: Account, len_bits: f64) {
        self.charges.push((account, len_bits));
    }

    pub fn finish_snapshot(&mut self, bytes: usize) {
        let (costs, mut booked) = (&mut self.costs, 0.0);
        costs.snapshots += 1;
        costs.bytes += bytes as u64;
        for (account, len_bits) in self.charges.drain(..) {
            let bits = len_bits - std::mem::replace(&mut booked, len_bits);
            match account {
                Account::Header => costs.header_bits += bits,
                Account::Roster => costs.roster_bits += bits,
                Account::State(kind) => {
                    let kind = &mut costs.kinds[usize::from(kind)];
                    kind.states += 1;
                    kind.shared_bits += bits;
                }
                Account::Shared(kind) => costs.kinds[usize::from(kind)].shared_bits += bits,
                Account::Field { kind, field, changed } => {
                    let field = &mut costs.kinds[usize::from(kind)].fields[usize::from(field)];
                    field.changes += u64::from(changed);
                    field.bits += bits;
                }
            }
        }
    }
}
