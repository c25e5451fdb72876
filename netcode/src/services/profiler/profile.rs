//! The profiler's result.

use crate::base::ConnectionId;
use crate::schema::{Encoding, Kind};
use crate::snapshot::Costs;

/// Where the bytes went, summed over all clients. `Display` prints it as tables.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The time for which clients were watched, added up.
    pub client_seconds: f64,
    /// How many snapshots were sent.
    pub snapshots: u64,
    /// Their size, without envelope and acks.
    pub snapshot_bytes: u64,
    /// Bits that name ticks and baselines, and that pad a snapshot to whole bytes.
    pub header_bits: f64,
    /// Bits that say which entities have news, appear or leave.
    pub roster_bits: f64,
    /// The kinds of entities, events and globals that were sent, dearest first.
    pub kinds: Vec<KindProfile>,
    /// The fields that were sent, dearest first.
    pub fields: Vec<FieldProfile>,
    /// Everything on the wire, in bytes for each type of frame.
    pub frames: Vec<(&'static str, u64)>,
    /// The clients, the one with the most bytes a second first.
    pub clients: Vec<ClientProfile>,
}

/// What one kind cost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct KindProfile {
    /// The kind's name.
    pub name: String,
    /// How many states of it were sent.
    pub states: u64,
    /// What they cost in all.
    pub bits: f64,
}

/// What one field cost. The axes of a vector count as one field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldProfile {
    /// The kind's name and the path within it, such as `Player.position`.
    pub name: String,
    /// How it is quantised.
    pub encoding: Encoding,
    /// How many values were sent because they differed from what the client had acknowledged.
    pub changes: u64,
    /// What it cost in all, saying that it had not changed included.
    pub bits: f64,
}

/// What one client was sent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClientProfile {
    /// The client.
    pub connection: ConnectionId,
    /// Its players' names.
    pub names: Vec<String>,
    /// How long it was watched.
    pub seconds: f64,
    /// Everything on the wire, IP and UDP headers included.
    pub bytes: u64,
    /// How many snapshots it was sent.
    pub snapshots: u64,
    /// Their size, without envelope and acks.
    pub snapshot_bytes: u64,
}

impl ClientProfile {
    pub(super) fn new(connection: ConnectionId, names: Vec<String>) -> Self {
        Self { connection, names, seconds: 0.0, bytes: 0, snapshots: 0, snapshot_bytes: 0 }
    }

    /// Its bandwidth from the server.
    pub fn bytes_per_second(&self) -> f64 {
        ratio(self.bytes as f64, self.seconds)
    }
}

impl Profile {
    pub(super) fn of_snapshots(kinds: &[Kind], costs: &Costs) -> Self {
        let mut profile = Self {
            snapshots: costs.snapshots,
            snapshot_bytes: costs.bytes,
            roster_bits: costs.roster_bits,
            ..Self::default()
        };
        for (kind, cost) in kinds.iter().zip(&costs.kinds).filter(|(_, cost)| cost.states > 0) {
            let bits = cost.shared_bits + cost.fields.iter().map(|field| field.bits).sum::<f64>();
            profile.kinds.push(KindProfile { name: kind.name.clone(), states: cost.states, bits });
            for (field, cost) in kind.fields.iter().zip(&cost.fields) {
                let name = path(&kind.name, &field.name);
                match profile.fields.last_mut() {
                    Some(last) if last.name == name && last.encoding == field.encoding => {
                        last.changes += cost.changes;
                        last.bits += cost.bits;
                    }
                    _ => profile.fields.push(FieldProfile {
                        name,
                        encoding: field.encoding,
                        changes: cost.changes,
                        bits: cost.bits,
                    }),
                }
            }
        }
        let kind_bits: f64 = profile.kinds.iter().map(|kind| kind.bits).sum();
        profile.header_bits = profile.snapshot_bits() - profile.roster_bits - kind_bits;
        profile.fields.retain(|field| field.bits > 0.0);
        profile.fields.sort_by(|a, b| b.bits.total_cmp(&a.bits));
        profile.kinds.sort_by(|a, b| b.bits.total_cmp(&a.bits));
        profile
    }

    pub(super) fn snapshot_bits(&self) -> f64 {
        self.snapshot_bytes as f64 * 8.0
    }

    pub(super) fn per_snapshot(&self, total: f64) -> f64 {
        ratio(total, self.snapshots as f64)
    }

    pub(super) fn per_second(&self, bytes: u64) -> f64 {
        ratio(bytes as f64, self.client_seconds)
    }

    /// The kinds and what belongs to none of them, with their bits.
    pub(super) fn parts(&self) -> impl Iterator<Item = (&str, f64)> {
        let rest = [("(which entities)", self.roster_bits), ("(header)", self.header_bits)];
        self.kinds.iter().map(|kind| (kind.name.as_str(), kind.bits)).chain(rest)
    }
}

/// A quotient that is 0 when nothing was counted.
pub(super) fn ratio(total: f64, count: f64) -> f64 {
    if count > 0.0 { total / count } else { 0.0 }
}

fn path(kind: &str, field: &str) -> String {
    let path = format!("{kind}.{field}");
    let vector = [".x", ".y", ".z", ".w", "."].into_iter().find_map(|axis| path.strip_suffix(axis));
    vector.unwrap_or(&path).to_owned()
}
