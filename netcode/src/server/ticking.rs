use super::peer::{Peer, Play};
use super::seats::Holder;
use super::{Server, ServerConfig};
use crate::base::ConnectionId;
use crate::session::Session;
use crate::sync::{Game, InputReader, PlayerInput, Step, Taken, ViewLimits, max_extrapolation};
use crate::wire::Truncated;
use std::time::Duration;

impl<G: Game> Server<G> {
    /// The next tick, if one is due. Call it until it gives `None`.
    ///
    /// A server that has fallen behind catches up with at most a quarter of a second. One that
    /// keeps falling behind sends only the newest of the ticks that it steps in a row.
    pub fn next_tick(&mut self) -> Option<Step<'_, G>> {
        loop {
            self.send_snapshots();
            self.schedule.advance(self.now)?;
            self.has_unsent_tick = true;
            if !self.paused {
                break;
            }
            self.ticks_since_pause = 0;
            self.peers
                .values_mut()
                .flat_map(|peer| &mut peer.play)
                .for_each(|play| play.inputs.pause());
            self.simulation.idle();
        }
        self.gather_inputs();
        self.ticks_since_pause = self.ticks_since_pause.saturating_add(1);
        self.stats.ticks += 1;
        Some(self.simulation.step(&self.inputs))
    }

    /// Takes in `self.payload`, which came in packet `number`.
    pub(super) fn receive_inputs(&mut self, connection: ConnectionId, number: u64) {
        let play = self.peers.get_mut(&connection).and_then(|peer| peer.play.as_mut());
        let Some((play, session)) = play.zip(self.sessions.session_mut(connection)) else { return };
        let (format, tick) = (&self.simulation.layout().input, self.schedule.last_tick());
        let mut read = || -> Result<(), Truncated> {
            let Some((mut rows, header)) =
                InputReader::new(&self.payload, format, self.epoch, tick)?
            else {
                return Ok(());
            };
            if let Some(acks) = header.acks {
                play.draft.acknowledge(self.simulation.history(), acks);
                play.pacing.acknowledged(self.now, acks, header.arrivals, session);
            }
            match header.newest {
                Some(newest) => {
                    play.input_spacing.note(tick);
                    play.inputs.receive(self.now, number, newest, &mut rows, &self.schedule)
                }
                None => Ok(()),
            }
        };
        if read().is_err() {
            session.report_malformed();
        }
    }

    fn gather_inputs(&mut self) {
        let (format, tick) = (&self.simulation.layout().input, self.schedule.last_tick());
        self.inputs.clear();
        for (&connection, peer) in &mut self.peers {
            let Peer { play: Some(play), players, stats, rates, .. } = peer else { continue };
            let Some(session) = self.sessions.session(connection) else { continue };
            let input_spacing = rates.ticks_between_inputs(self.config.tick_rate);
            let limits = view_limits(&self.config, session, play, input_spacing);
            if let Taken::Arrived { missed_before } = play.inputs.take::<G>(tick, format, limits) {
                let count = players.len() as u64;
                stats.inputs_applied += count;
                stats.inputs_missed += count * missed_before;
                self.stats.inputs_applied += count;
                self.stats.inputs_missed += count * missed_before;
            }
            let (words, view) = play.inputs.current();
            let rewinds = !self.config.max_rewind.is_zero();
            let view = view.filter(|view| rewinds && view.reach() <= self.ticks_since_pause);
            stats.rewind = self.config.duration(view.map_or(0.0, |view| view.age_ticks()));
            for (&player, words) in players.iter().zip(words.chunks(format.width())) {
                self.inputs.push(PlayerInput::new(player, format.read(words), view));
            }
        }
        for (&player, seat) in &mut self.seats.by_player {
            let is_playing =
                |connection| self.peers.get(&connection).is_some_and(|p| p.play.is_some());
            if !matches!(seat.holder, Holder::Client(connection) if is_playing(connection)) {
                self.inputs.push(PlayerInput::new(player, format.read(&seat.input), None));
                format.clear_pulses(&mut seat.input);
            }
        }
        self.inputs.sort_unstable_by_key(|input| input.player);
    }
}

/// The oldest view that an honest client on this link could have.
fn view_limits(
    config: &ServerConfig,
    session: &Session,
    play: &Play,
    input_spacing: u32,
) -> ViewLimits {
    /// Two slow frames, one on the way out and one on the way in.
    const FRAME_SECONDS: f32 = 0.08;
    /// A client on a lossy link waits for this many more packets, in each direction.
    const RETRIES: f32 = 3.0;
    /// A client could buy itself a longer rewind by answering a few pings late.
    const MOST_FOR_JITTER: Duration = Duration::from_millis(80);

    let link = session.stats();
    let seconds =
        (link.round_trip + MOST_FOR_JITTER.min(4 * link.jitter)).as_secs_f32() + FRAME_SECONDS;
    let packets = 2.0 + RETRIES * (link.sent.loss.max(link.received.loss) * 50.0).min(1.0);
    let spacing = play.pacing.spacing.ticks + play.input_spacing.ticks.min(input_spacing as f32);
    let tick_rate = config.tick_rate as f32;
    ViewLimits {
        age: (seconds * tick_rate + packets * spacing)
            .min(config.max_rewind.as_secs_f32() * tick_rate),
        span: (6.0 * play.pacing.spacing.ticks).min(tick_rate / 2.0).ceil() as u16,
        extrapolation: max_extrapolation(config.tick_rate),
    }
}
