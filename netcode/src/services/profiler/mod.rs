//! Shows where a server's bytes go: by kind and field, by frame type and by client.
//!
//! Call [`Profiler::update`] once each time round the server's loop, with real players or in the
//! simulator. It slows the encoding of snapshots, and changes nothing on the wire.
//!
//! ```
//! # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
//! # use race::*;
//! # let (mut wire, mut server, mut client) = playing();
//! use fragwire::services::profiler::Profiler;
//!
//! let mut profiler = Profiler::new();
//! for _ in 0..3 {
//!     profiler.update(&mut server);
//!     // The server's usual work.
//! #   wire.play(&mut server, &mut client);
//! }
//! let profile = profiler.finish(&mut server);
//! println!("{profile}"); // or `profile.to_svg()`
//! assert!(profile.snapshots > 0);
//! ```

mod advice;
mod plot;
mod profile;
mod table;
#[cfg(test)]
mod tests;

pub use advice::Advice;
pub use profile::{ClientProfile, FieldProfile, KindProfile, Profile};

use crate::base::{ConnectionId, Time};
use crate::schema::Schema;
use crate::server::Server;
use crate::session::TrafficStats;
use crate::snapshot::{Costs, SentView};
use crate::sync::Game;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Of the clients that have left, this many keep a row. The rest count only in the totals.
const MAX_DEPARTED_CLIENTS: usize = 256;

/// Counts what one server sends, from the first [`update`](Self::update) on.
#[derive(Debug, Default)]
pub struct Profiler {
    schema: Option<Arc<Schema>>,
    costs: Costs,
    frame_bytes: [u64; FRAME_TYPES],
    client_seconds: f64,
    present: BTreeMap<ConnectionId, Watched>,
    departed: Vec<ClientProfile>,
}

#[derive(Debug)]
struct Watched {
    profile: ClientProfile,
    /// The session's counters and the time at the last update.
    frame_bytes: [u64; FRAME_TYPES],
    seen_at: Time,
}

const FRAME_TYPES: usize = 6;

fn bytes_by_frame_type(sent: TrafficStats) -> [(&'static str, u64); FRAME_TYPES] {
    [
        ("IP, UDP and envelope", sent.header_bytes),
        ("snapshots", sent.payload_bytes),
        ("reliable messages", sent.reliable_bytes),
        ("unreliable messages", sent.unreliable_bytes),
        ("downloads", sent.bulk_bytes),
        ("control", sent.control_bytes),
    ]
}

impl Profiler {
    /// A profiler that has counted nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes in what has been sent since the last call, and starts counting for new clients.
    pub fn update<G: Game>(&mut self, server: &mut Server<G>) {
        self.schema.get_or_insert_with(|| server.simulation().layout().schema.clone());
        let now = server.now();
        for (_, gone) in self.present.extract_if(.., |&id, _| server.connection(id).is_none()) {
            if self.departed.len() < MAX_DEPARTED_CLIENTS {
                self.departed.push(gone.profile);
            }
        }
        for connection in server.connections() {
            let Some(stats) = server.connection_stats(connection) else { continue };
            let frame_bytes = bytes_by_frame_type(stats.link.sent).map(|(_, bytes)| bytes);
            let watched = self.present.entry(connection).or_insert_with(|| Watched {
                profile: ClientProfile::new(connection, names(server, connection)),
                frame_bytes,
                seen_at: now,
            });
            let before = std::mem::replace(&mut watched.frame_bytes, frame_bytes);
            for ((total, bytes), before) in self.frame_bytes.iter_mut().zip(frame_bytes).zip(before)
            {
                *total += bytes - before;
                watched.profile.bytes += bytes - before;
            }
            let seconds = now.since(std::mem::replace(&mut watched.seen_at, now)).as_secs_f64();
            watched.profile.seconds += seconds;
            self.client_seconds += seconds;
        }
        for (&connection, watched) in &mut self.present {
            // A new world brings a new encoder, which has to be told again.
            let Some(costs) = server.encoder_mut(connection).map(|it| it.start_profiling()) else {
                continue;
            };
            watched.profile.snapshots += costs.snapshots;
            watched.profile.snapshot_bytes += costs.bytes;
            self.costs.take_from(costs);
        }
    }

    /// What has been counted so far.
    pub fn profile(&self) -> Profile {
        let present = self.present.values().map(|watched| &watched.profile);
        let mut clients: Vec<_> = self.departed.iter().chain(present).cloned().collect();
        clients.sort_by(|a, b| b.bytes_per_second().total_cmp(&a.bytes_per_second()));
        let names = bytes_by_frame_type(TrafficStats::default()).map(|(name, _)| name);
        Profile {
            client_seconds: self.client_seconds,
            frames: names.into_iter().zip(self.frame_bytes).collect(),
            clients,
            ..Profile::of_snapshots(self.schema.as_ref().map_or(&[], |it| it.kinds()), &self.costs)
        }
    }

    /// Stops counting, so that the server runs at full speed again, and returns the result.
    pub fn finish<G: Game>(mut self, server: &mut Server<G>) -> Profile {
        self.update(server);
        for &connection in self.present.keys() {
            if let Some(encoder) = server.encoder_mut(connection) {
                encoder.stop_profiling();
            }
        }
        self.profile()
    }
}

fn names<G: Game>(server: &Server<G>, connection: ConnectionId) -> Vec<String> {
    let players = server.connection(connection).map_or(&[][..], |info| info.players);
    players.iter().filter_map(|&player| Some(server.roster().get(player)?.name.clone())).collect()
}

/// The states behind a client's newest snapshot, so that benches can give them to other coders.
/// No part of the API.
#[doc(hidden)]
pub fn sent_view<G: Game>(server: &mut Server<G>, connection: ConnectionId) -> Option<SentView> {
    let mut view = server.encoder_mut(connection)?.sent_view()?;
    view.fill(&server.simulation().history);
    Some(view)
}
