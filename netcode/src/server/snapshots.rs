//! Drafts, encodes and sends each client's snapshot.

use super::draft::Draft;
use super::peer::{Peer, Play};
use super::relevancy::Relevancy;
use super::{Server, Viewer};
use crate::base::ConnectionId;
use crate::calls::{MAX_CALL_BYTES, ToClient};
use crate::session::{MIN_PAYLOAD_BYTES, Session};
use crate::snapshot::{Candidate, History};
use crate::sync::{Game, GameLayout, Simulation, SnapshotHeader};
use std::fmt;

type RunJobs = dyn FnMut(&mut [SnapshotJob<'_>]) + Send + Sync;

/// The game's own threads.
pub(super) struct Workers {
    run: Box<RunJobs>,
    /// Always empty: it only keeps its memory for the next tick.
    jobs: Vec<SnapshotJob<'static>>,
}

impl Workers {
    fn run<'a>(&mut self, all: impl Iterator<Item = SnapshotJob<'a>>) {
        /// Collecting uses the memory again, under another lifetime.
        fn emptied<'b>(jobs: Vec<SnapshotJob<'_>>) -> Vec<SnapshotJob<'b>> {
            jobs.into_iter().map_while(|_| None).collect()
        }
        let mut jobs = emptied(std::mem::take(&mut self.jobs));
        jobs.extend(all);
        (self.run)(&mut jobs);
        self.jobs = emptied(jobs);
    }
}

/// The encoding of one client's snapshot. See [`Server::encode_with`].
pub struct SnapshotJob<'a> {
    history: &'a History,
    draft: &'a mut Draft,
}

impl SnapshotJob<'_> {
    /// Does the work, on any thread. A second call does nothing.
    pub fn run(&mut self) {
        self.draft.encode(self.history);
    }
}

impl fmt::Debug for SnapshotJob<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SnapshotJob").finish_non_exhaustive()
    }
}

impl<G: Game> Server<G> {
    /// Lets the game's own threads encode snapshots, which is most of a large server's work. In each
    /// tick, `run` is handed a job for each client; those that it leaves are run afterwards.
    ///
    /// With rayon: `server.encode_with(|jobs| jobs.par_iter_mut().for_each(|job| job.run()))`.
    pub fn encode_with(&mut self, run: impl FnMut(&mut [SnapshotJob<'_>]) + Send + Sync + 'static) {
        self.workers = Some(Workers { run: Box::new(run), jobs: Vec::new() });
    }

    /// Sends the last tick to every client that is due a snapshot, unless that has been done.
    pub(super) fn send_snapshots(&mut self) {
        if !std::mem::take(&mut self.has_unsent_tick) {
            return;
        }
        self.relevancy.prepare(&self.simulation);
        self.draft_snapshots();
        let history = &self.simulation.history;
        if let Some(workers) = &mut self.workers {
            let plays = self.peers.values_mut().flat_map(|peer| &mut peer.play);
            let drafts = plays.map(|play| &mut play.draft).filter(|draft| draft.budget.is_some());
            workers.run(drafts.map(|draft| SnapshotJob { history, draft }));
        }
        for (&connection, peer) in &mut self.peers {
            let Some(session) = self.sessions.session_mut(connection) else { continue };
            let Some(payload) = peer.finish_draft(history, self.epoch) else { continue };
            session.send_payload(self.now, payload, &mut self.outbox);
            payload.clear();
            if let Some(play) = &mut peer.play {
                play.pacing.sent(history.newest(), peer.rates);
            }
        }
    }

    /// Sends every client the world as the last tick left it: whole, and as a reliable message.
    pub(super) fn send_last_snapshots(&mut self) {
        self.send_snapshots();
        // The last tick may have had its snapshot, which can be lost or can leave things out.
        self.simulation.hold_history();
        let (simulation, candidates) = (&self.simulation, &mut self.candidates);
        for (&connection, peer) in &mut self.peers {
            let Some(session) = self.sessions.session_mut(connection) else { continue };
            peer.choose(connection, session, simulation, &mut self.relevancy, candidates);
            let Some(play) = &mut peer.play else { continue };
            play.draft.candidates.clone_from(candidates);
            play.draft.begin(MAX_CALL_BYTES);
            let payload = peer.finish_draft(&simulation.history, self.epoch);
            if let Some(payload) = payload.map(std::mem::take) {
                peer.tell(session, &ToClient::LastSnapshot(&payload));
            }
        }
    }

    /// Decides who is due a snapshot, of what, and how large.
    fn draft_snapshots(&mut self) {
        let (simulation, candidates) = (&self.simulation, &mut self.candidates);
        for (&connection, peer) in &mut self.peers {
            let session = self.sessions.session(connection);
            let Some((play, session)) = peer.play.as_mut().zip(session) else { continue };
            if !play.pacing.is_due(self.now, &mut self.schedule, session) {
                continue;
            }
            peer.choose(connection, session, simulation, &mut self.relevancy, candidates);
            let Some(play) = &mut peer.play else { continue };

            let (draft, mut budget) = (&mut play.draft, MIN_PAYLOAD_BYTES - SnapshotHeader::BYTES);
            let share = play.pacing.share(peer.rates, session);
            // What did not fit last time gets a whole datagram, which a longer wait then pays for.
            if let Some(share) = share.filter(|_| !draft.last.is_blocked) {
                let floor = required_bytes(simulation.layout(), &simulation.history, candidates);
                budget = budget.min(share.max(floor));
            }
            draft.begin(budget);

            // With no other threads it is encoded at once, while the candidates are in the cache.
            std::mem::swap(&mut draft.candidates, candidates);
            if self.workers.is_none() {
                draft.encode(&simulation.history);
                std::mem::swap(&mut draft.candidates, candidates);
            }
        }
    }
}

impl Peer {
    /// Puts what this client's next snapshot may hold in `candidates`.
    fn choose<G: Game>(
        &mut self,
        connection: ConnectionId,
        session: &Session,
        simulation: &Simulation<G>,
        relevancy: &mut Relevancy<G>,
        candidates: &mut Vec<Candidate>,
    ) {
        let Some(Play { draft, relevancy: client, .. }) = self.play.as_deref_mut() else { return };
        let viewer = Viewer {
            connection,
            players: &self.players,
            eye: self.eye.or_else(|| simulation.world().body_id(*self.players.first()?)),
            round_trip: session.stats().round_trip,
        };
        if draft.last.unplaced > 0 {
            client.forget();
        }
        relevancy.choose(simulation, &viewer, client, &mut draft.encoder, candidates);
        self.named.put_first(candidates);
    }

    /// Completes the snapshot that is under way, if there is one, and gives its payload.
    fn finish_draft(&mut self, history: &History, epoch: u32) -> Option<&mut Vec<u8>> {
        let play = self.play.as_mut().filter(|play| !play.draft.payload.is_empty())?;
        let (draft, tick) = (&mut play.draft, history.newest());
        draft.encode(history);
        play.delivery_log.sent(tick, draft.encoder.contents());

        let (newest_input, slack_ms) = play.inputs.report();
        let input_ack = newest_input.map(|newest| newest.0.wrapping_sub(tick.0) as i64);
        let owes_named = self.named.are_owed(tick, &draft.encoder);
        let header = SnapshotHeader { epoch, input_ack, slack_ms, owes_named };
        draft.payload[..SnapshotHeader::BYTES].copy_from_slice(&header.to_bytes());

        self.stats.input_slack_ms = slack_ms.unwrap_or(self.stats.input_slack_ms);
        self.stats.snapshots += 1;
        self.stats.snapshots_deferring += u64::from(draft.last.deferred > 0);
        self.stats.snapshot_bytes += (draft.payload.len() - SnapshotHeader::BYTES) as u64;
        Some(&mut draft.payload)
    }
}

/// Enough for the entities that every snapshot must hold, and for a little else.
fn required_bytes(layout: &GameLayout, history: &History, candidates: &[Candidate]) -> usize {
    const SPARE_BYTES: usize = 48;

    let required = candidates.iter().filter(|candidate| candidate.required);
    let kinds = required.filter_map(|candidate| history.get(candidate.id, history.newest()));
    let fields = kinds.flat_map(|(kind, words)| layout.kind(kind).fields.iter().zip(words));
    let bits = fields.map(|(field, &word)| if word == 0 { 2 } else { field.encoding.bits() + 6 });
    bits.sum::<u32>() as usize / 8 + SPARE_BYTES
}
