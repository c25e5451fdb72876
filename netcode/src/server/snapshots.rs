use super::{Server, Viewer};
use crate::snapshot::{Candidate, History};
use crate::sync::{Game, Layout, SnapshotHeader};

/// On a slow link, snapshots become rarer down to this many a second, and only then smaller: each
/// pays for headers, so few full ones carry more than many thin ones.
const LEAST_SNAPSHOTS_A_SECOND: u32 = 16;

impl<G: Game> Server<G> {
    /// Sends the last tick to every client that is due a snapshot, unless that has been done.
    pub(super) fn send_snapshots(&mut self) {
        if !std::mem::take(&mut self.has_unsent_tick) {
            return;
        }
        let (simulation, now) = (&self.simulation, self.now);
        let (world, tick) = (simulation.world(), simulation.snapshot_tick());
        self.interest.prepare(world, simulation.changed());
        for (&connection, peer) in &mut self.peers {
            let Some(play) = peer.play.as_mut().filter(|play| play.next_snapshot <= tick) else {
                continue;
            };
            let Some(session) = self.sessions.session_mut(connection) else { continue };
            if session.allowance(now) == 0 || !play.congestion.may_send(now) {
                continue;
            }
            let viewer = Viewer {
                connection,
                players: &peer.players,
                eye: peer.eye.or_else(|| world.body_id(*peer.players.first()?)),
                round_trip: session.stats().round_trip,
            };
            let candidates =
                self.selection.choose(simulation, &mut *self.interest, &viewer, &mut play.events);

            let overhead = session.packet_overhead() + SnapshotHeader::BYTES;
            let mut budget = session.payload_budget() - SnapshotHeader::BYTES;
            let rate = peer.rates.bytes().into_iter().chain(play.congestion.limit()).min();
            // What did not fit last time gets a whole datagram, which a longer wait then pays for.
            if let Some(rate) = rate.filter(|_| !play.was_blocked) {
                let share = ((rate / LEAST_SNAPSHOTS_A_SECOND) as usize).saturating_sub(overhead);
                let floor = required_bytes(simulation.layout(), simulation.history(), candidates);
                budget = budget.min(share.max(floor));
            }

            let (newest_input, slack_ms) = play.inputs.report();
            let input_ack = newest_input.map(|newest| newest.0.wrapping_sub(tick.0) as i64);
            self.payload.clear();
            self.payload
                .extend(SnapshotHeader { epoch: self.epoch, input_ack, slack_ms }.to_bytes());
            let encoded =
                play.encoder.encode(simulation.history(), candidates, budget, &mut self.payload);
            session.send_payload(now, &self.payload, &mut self.outbox);

            play.congestion.sent(now, tick, self.payload.len() - SnapshotHeader::BYTES + overhead);
            play.was_blocked = encoded.is_blocked;
            play.next_snapshot =
                tick + peer.rates.ticks_between_snapshots(self.config.tick_rate).into();
            if let Some(last) = play.last_snapshot.replace(tick) {
                play.snapshot_spacing += (tick.since(last) as f32 - play.snapshot_spacing) / 8.0;
            }
            peer.stats.snapshots += 1;
            peer.stats.snapshots_deferring += u64::from(encoded.deferred > 0);
            peer.stats.snapshot_bytes += (self.payload.len() - SnapshotHeader::BYTES) as u64;
            peer.stats.input_slack_ms = slack_ms.unwrap_or(peer.stats.input_slack_ms);
        }
    }
}

/// Enough for the entities that every snapshot must hold, and for a little else.
fn required_bytes(layout: &Layout, history: &History, candidates: &[Candidate]) -> usize {
    const SPARE_BYTES: usize = 48;

    let required = candidates.iter().filter(|candidate| candidate.required);
    let kinds = required.filter_map(|candidate| history.get(candidate.id, history.newest()));
    let fields = kinds.flat_map(|(kind, words)| layout.kind(kind).fields.iter().zip(words));
    let bits = fields.map(|(field, &word)| if word == 0 { 2 } else { field.encoding.bits() + 6 });
    bits.sum::<u32>() as usize / 8 + SPARE_BYTES
}
