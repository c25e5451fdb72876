//! What a server reports about itself and its clients.

use super::Server;
use crate::base::{ConnectionId, PeerAddr, PlayerId, PublicKey};
use crate::session::{Rejections, SessionStats};
use crate::sync::Game;
use std::time::Duration;

/// What a server has done since it started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerStats {
    /// Ticks that were stepped.
    pub ticks: u64,
    /// Ticks that were given up, or whose snapshots were left out, for want of time.
    pub overloaded_ticks: u64,
    /// Players' inputs that arrived in time.
    pub inputs_applied: u64,
    /// Ticks that a player had no input for, once its client had begun to give them.
    pub inputs_missed: u64,
    /// Players and observers that were let in over UDP.
    #[doc(hidden)]
    pub joins_over_udp: u64,
    /// The same over WebRTC.
    #[doc(hidden)]
    pub joins_over_webrtc: u64,
    /// The same over WebSocket.
    #[doc(hidden)]
    pub joins_over_websocket: u64,
    /// Joins that a filter or the game turned away.
    pub joins_refused: u64,
    /// Datagrams that were damaged, repeated, forged or for no session.
    pub rejections: Rejections,
    /// Values that were outside their field's range, or not a number.
    pub values_clamped: u64,
}

/// Who a client is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ConnectionInfo<'a> {
    /// Its identity.
    pub key: PublicKey,
    /// Where it is now.
    pub address: PeerAddr,
    /// Its players; none for an observer.
    pub players: &'a [PlayerId],
    /// Whether it has yet to say that it is ready for the present world.
    pub is_loading: bool,
    /// Whether it is a remote console, which games are not told of.
    pub is_console: bool,
}

/// How one client's connection is doing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ConnectionStats {
    /// Round trip, jitter, loss, and bytes by frame type.
    pub link: SessionStats,
    /// Snapshots sent.
    pub snapshots: u64,
    /// Those of them that left something for later.
    pub snapshots_deferring: u64,
    /// Snapshots whose records were [shared](crate::ServerConfig::share_records_from) with other clients.
    pub snapshots_shared: u64,
    /// Their bytes, without envelope and acks.
    pub snapshot_bytes: u64,
    /// Its players' inputs that arrived in time.
    pub inputs_applied: u64,
    /// Ticks that its players had no input for.
    pub inputs_missed: u64,
    /// How long before its tick the last input arrived; negative if it was late.
    pub input_slack_ms: i64,
    /// How far its last input would rewind the world.
    pub rewind: Duration,
    /// Its inputs whose view was beyond the limits on rewinding, and was held to them.
    pub views_limited: u64,
    /// The bytes a second that snapshots, messages and downloads are held to because the path is full.
    pub congestion_limit: Option<u32>,
}

impl<G: Game> Server<G> {
    /// The totals so far.
    pub fn stats(&self) -> ServerStats {
        ServerStats {
            overloaded_ticks: self.schedule.overloaded_ticks(),
            rejections: self.sessions.rejections(),
            values_clamped: self.simulation.clamps.count,
            ..self.stats
        }
    }

    /// The clients that are in, oldest first. Remote consoles are left out.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.peers.iter().filter(|(_, peer)| !peer.is_console).map(|(connection, _)| *connection)
    }

    /// The seats that players, observers and dropped players take.
    pub fn seats_taken(&self) -> usize {
        self.peers.values().map(|peer| peer.seats()).sum::<usize>() + self.seats.absent().count()
    }

    /// Who a client is.
    pub fn connection(&self, connection: ConnectionId) -> Option<ConnectionInfo<'_>> {
        let peer = self.peers.get(&connection)?;
        Some(ConnectionInfo {
            key: peer.key,
            address: self.sessions.session(connection)?.route().peer,
            players: &peer.players,
            is_loading: peer.play.is_none(),
            is_console: peer.is_console,
        })
    }

    /// How a client's connection is doing.
    pub fn connection_stats(&self, connection: ConnectionId) -> Option<ConnectionStats> {
        let peer = self.peers.get(&connection)?;
        let session = self.sessions.session(connection)?;
        Some(ConnectionStats {
            link: session.stats(),
            congestion_limit: session.congestion_limit(),
            ..peer.stats.clone()
        })
    }
}
