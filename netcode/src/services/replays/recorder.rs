//! Turns a running server's ticks into a recording's chunks.

use super::batch::Batch;
use super::container::{Chunk, ChunkKind};
use super::frame::ReplayFrame;
use super::header::{Header, Schemas};
use super::large_track::LargeRecorder;
use super::{Level, ReplayError, Rules};
use crate::server::Server;
use crate::sync::{Game, Origin};
use std::collections::VecDeque;
use std::marker::PhantomData;

/// A very large world's chunks end before the second does, to stay within what a reader takes.
const FULL_CHUNK_BYTES: usize = 8 << 20;
/// The rules version of a recording that is only to be played.
pub(crate) const NO_RULES: u32 = u32::MAX;

/// Turns a server's ticks into [`Chunk`]s for a [`ReplayWriter`](super::ReplayWriter).
///
/// It touches no file, and leaves compression to the writer. It allocates one buffer a second.
#[derive(Debug)]
pub struct Recorder<R> {
    header: Chunk,
    origin: Option<Origin>,
    open: Chunk,
    done: VecDeque<Chunk>,
    frame: ReplayFrame,
    before: ReplayFrame,
    messages: Batch,
    large: LargeRecorder,
    last_event: u64,
    /// All ticks that the server had spent paused by the last frame.
    paused_ticks: u64,
    is_verifiable: bool,
    spoiled: Option<String>,
    rules: PhantomData<fn() -> R>,
}

impl<R: Rules> Recorder<R> {
    /// A recorder for this server.
    pub fn new(server: &Server<R::Game>) -> Self {
        Self::of_version(server, R::VERSION)
    }

    pub(crate) fn of_version(server: &Server<R::Game>, rules_version: u32) -> Self {
        let simulation = server.simulation();
        let header = Header {
            game: R::Game::NAME.into(),
            game_version: R::Game::VERSION.into(),
            rules_version,
            tick_rate: simulation.origin().tick_rate(),
            schemas: Schemas::of::<R::Game>(simulation.layout()),
        };
        Self {
            header: Chunk::holding(ChunkKind::Header, &header),
            origin: None,
            open: Chunk { kind: ChunkKind::Ticks, ticks: 0, bytes: Vec::new() },
            done: VecDeque::new(),
            frame: ReplayFrame::default(),
            before: ReplayFrame::default(),
            messages: Batch::default(),
            large: LargeRecorder::default(),
            last_event: 0,
            paused_ticks: 0,
            is_verifiable: rules_version != NO_RULES,
            spoiled: None,
            rules: PhantomData,
        }
    }

    /// What every file of this recorder starts with.
    pub fn header(&self) -> &Chunk {
        &self.header
    }

    /// Records the tick that has just ended. Call it after each one, before the world changes again.
    ///
    /// It takes the commands of [`Server::apply`] by itself. A game that changes the world in another
    /// way lists all its changes since the tick before in `commands`, in order; those made during a
    /// [pause](Server::set_paused) must wait for its end. `level` is asked once for each world.
    ///
    /// A world whose recording lacks a tick can be played, but not verified.
    pub fn record(
        &mut self,
        server: &Server<R::Game>,
        commands: &[R::Command],
        level: impl FnOnce() -> Level,
    ) -> Result<(), ReplayError> {
        let simulation = server.simulation();
        let (origin, tick) = (simulation.origin(), simulation.world().tick());
        let paused_ticks = simulation.snapshot_tick().since(tick);
        if self.origin.replace(origin) != Some(origin) {
            self.flush();
            self.done.push_back(level().into_chunk(origin));
            self.large = LargeRecorder::default();
            self.paused_ticks = paused_ticks;
        }

        if let Some(place) = server.last_changes().stray
            && commands.is_empty()
            && self.is_verifiable
            && self.spoiled.is_none()
        {
            let problem = format!(
                "the recording will not verify: before tick {tick}, the world was changed through \
                 `world_mut` at {place}, and not by a command; use `Server::apply`"
            );
            tracing::error!("{problem}");
            self.spoiled = Some(problem);
        }

        let frame = &mut self.frame;
        frame.tick = tick;
        frame.paused_ticks = paused_ticks.saturating_sub(self.paused_ticks);
        self.paused_ticks = paused_ticks;
        frame.state_hash = simulation.state_hash();
        frame.inputs.set(simulation.last_inputs());
        frame.snapshot.capture(simulation, &mut self.last_event);
        std::mem::swap(&mut frame.messages, &mut self.messages);
        self.messages.clear();
        frame.commands.clear();
        frame.commands.push_applied(server.last_changes())?;
        commands.iter().try_for_each(|command| frame.commands.push_readable(command))?;
        frame.set_roster(server)?;
        if !frame.fits_a_reader() {
            return Err(ReplayError::Unrecordable("the world has over 4,194,304 words"));
        }

        if self.large.needs_whole(simulation, self.open.ticks) {
            self.flush();
        }
        self.large.record(simulation, self.open.ticks);
        let (frame, nothing) = (&mut self.frame, ReplayFrame::default());
        let before = if self.open.ticks == 0 { &nothing } else { &self.before };
        frame.encode(before, &mut self.open.bytes);
        std::mem::swap(frame, &mut self.before);
        self.open.ticks += 1;
        let bytes = self.open.bytes.len().max(self.large.bytes.len());
        if self.open.ticks == origin.tick_rate() || bytes >= FULL_CHUNK_BYTES {
            self.flush();
        }
        Ok(())
    }

    /// Where the world was first changed without a command, if it has been. That is also logged as
    /// an error, by the tick that follows the change.
    #[cfg_attr(not(feature = "runtime"), expect(dead_code))]
    pub(crate) fn spoiled(&self) -> Option<&str> {
        self.spoiled.as_deref()
    }

    /// Adds a message, such as a chat line, to the next tick. Playback hands it out; no rule sees it.
    pub fn message(&mut self, message: &<R::Game as Game>::Message) -> Result<(), ReplayError> {
        self.messages.push_readable(message)
    }

    /// Ends the present chunk early, as before a file is finished.
    pub fn flush(&mut self) {
        if self.open.ticks > 0 {
            self.done.extend(self.large.take_chunk());
            let bytes = Vec::with_capacity(self.open.bytes.len() * 5 / 4);
            let next = Chunk { kind: ChunkKind::Ticks, ticks: 0, bytes };
            self.done.push_back(std::mem::replace(&mut self.open, next));
        }
    }

    /// The next finished chunk. They wait in memory until they are taken.
    pub fn poll_chunk(&mut self) -> Option<Chunk> {
        self.done.pop_front()
    }
}
