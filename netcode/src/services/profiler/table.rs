//! A profile as text.

use super::profile::{ClientProfile, Profile, ratio};
use crate::base::printable;
use std::fmt;

/// The longer lists are cut to this many rows.
pub(super) const MAX_ROWS: usize = 16;
const MAX_ADVICE: usize = 3;
const NAME_BYTES: usize = 36;

pub(super) fn shown(name: &str) -> String {
    printable(name, NAME_BYTES)
}

impl ClientProfile {
    pub(super) fn label(&self) -> String {
        format!("{} {}", self.connection.0, self.names.join(", "))
    }
}

/// Writes a title and headings, then one line for each name and its figures.
fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    headings: [&str; N],
    rows: impl Iterator<Item = (impl AsRef<str>, [f64; N])>,
) -> fmt::Result {
    write!(f, "\n{title:<NAME_BYTES$}")?;
    headings.iter().try_for_each(|heading| write!(f, "{heading:>16}"))?;
    let mut rows = rows.fuse();
    for (name, figures) in rows.by_ref().take(MAX_ROWS) {
        write!(f, "\n{:<NAME_BYTES$}", shown(name.as_ref()))?;
        figures.iter().try_for_each(|figure| write!(f, "{figure:>16.1}"))?;
    }
    match rows.count() {
        0 => writeln!(f),
        more => writeln!(f, "\n(and {more} more)"),
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mean = self.per_snapshot(self.snapshot_bytes as f64);
        writeln!(f, "{} snapshots of {mean:.1} bytes on average", self.snapshots)?;
        let percent = |bits| 100.0 * ratio(bits, self.snapshot_bits());

        let kinds =
            self.parts().map(|(name, bits)| (name, [self.per_snapshot(bits), percent(bits)]));
        table(f, "Kind", ["bits/snapshot", "%"], kinds)?;
        let fields = self.fields.iter().map(|field| {
            let each = ratio(field.bits, field.changes as f64);
            (&field.name, [self.per_snapshot(field.bits), percent(field.bits), each])
        });
        table(f, "Field", ["bits/snapshot", "%", "bits/change"], fields)?;

        let all_bytes = self.frames.iter().map(|(_, bytes)| bytes).sum::<u64>() as f64;
        let figures = |bytes| [self.per_second(bytes), 100.0 * ratio(bytes as f64, all_bytes)];
        let frames = self.frames.iter().map(|&(name, bytes)| (name, figures(bytes)));
        table(f, "Frame type", ["bytes/s/client", "%"], frames)?;
        let clients = self.clients.iter().map(|client| {
            let each = ratio(client.snapshot_bytes as f64, client.snapshots as f64);
            (client.label(), [client.bytes_per_second(), each])
        });
        table(f, "Client", ["bytes/s", "bytes/snapshot"], clients)?;

        let advice = self.advice();
        if advice.is_empty() {
            return write!(f, "\nNo field would save much by being quantised.");
        }
        write!(f, "\nQuantise next:")?;
        advice.iter().take(MAX_ADVICE).try_for_each(|advice| write!(f, "\n  {advice}"))
    }
}
