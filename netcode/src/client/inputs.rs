//! The inputs that a client has given.

use crate::base::{PlayerId, Tick, Time};
use crate::snapshot::Acks;
use crate::sync::{
    Clocks, Game, GameLayout, HeldInput, InputHeader, InputLog, InputWriter, PlayerInput,
    SharedSet, Shown, Timing, View, World,
};
use std::sync::Arc;

/// The inputs that a client has given, to send until they arrive and to resimulate after a correction.
pub(super) struct Inputs<G: Game> {
    layout: Arc<GameLayout>,
    pub players: Vec<PlayerId>,
    tick_rate: u32,
    /// What the game has set for each player, with what was drawn when it did.
    held: Vec<HeldInput<Shown>>,
    /// Each row notes the clock's lead when it was made. A stand-in has none, and is never sent.
    log: InputLog<Option<f64>>,
    pub newest: Option<Tick>,
    sent: Option<Tick>,
    acknowledged: Option<Tick>,
    words: Vec<u32>,
    views: Vec<View>,
    of_tick: Vec<PlayerInput<G>>,
}

impl<G: Game> Inputs<G> {
    pub fn new(layout: Arc<GameLayout>, players: &[PlayerId], tick_rate: u32, rows: usize) -> Self {
        Self {
            players: players.to_vec(),
            tick_rate,
            held: vec![HeldInput::new(&layout.input, &G::Input::default()); players.len()],
            log: InputLog::new(rows),
            newest: None,
            sent: None,
            acknowledged: None,
            words: Vec::new(),
            views: Vec::new(),
            of_tick: Vec::new(),
            layout,
        }
    }

    pub fn set(&mut self, player: PlayerId, input: &G::Input, shown: Option<Shown>, now: Timing) {
        if let Some(place) = self.players.iter().position(|own| *own == player) {
            self.held[place].set(&self.layout.input, input, shown, now);
        }
    }

    pub fn drop_presses(&mut self) {
        self.held.iter_mut().for_each(HeldInput::drop_presses);
    }

    pub fn has(&self, tick: Tick) -> bool {
        self.log.get(tick).is_some()
    }

    /// Whether the tick's input is the player's, and no stand-in.
    pub fn is_given(&self, tick: Tick) -> bool {
        self.log.get(tick).is_some_and(|row| row.note.is_some())
    }

    /// Makes what the game has set the input of `tick`.
    pub fn commit(&mut self, tick: Tick, drawn: Shown, clocks: &Clocks, now: Time) {
        let (format, times) = (&self.layout.input, (now, Some(clocks.due_at(tick))));
        self.words.clear();
        self.views.clear();
        for held in &mut self.held {
            let shown = held.take(format, times, self.tick_rate, &mut self.words);
            self.views.push(View::of(shown.unwrap_or(drawn), tick));
        }
        self.log.put(tick, &self.words, &self.views, Some(clocks.lead()));
        self.newest = Some(tick);
    }

    /// Fills a tick whose input could not be in time with what the server uses in its place.
    pub fn stand_in(&mut self, tick: Tick) {
        let format = &self.layout.input;
        self.words.clear();
        let last = self.log.get(tick - 1).or_else(|| self.log.get(self.newest?));
        match last {
            Some(last) => self.words.extend_from_slice(&last.words),
            None => self
                .players
                .iter()
                .for_each(|_| format.write(&G::Input::default(), &mut self.words)),
        }
        self.views.clear();
        self.views.extend(last.iter().flat_map(|last| &last.views));
        format.clear_pulses(&mut self.words);
        if self.newest.is_some_and(|last| tick.since(last) >= u64::from(self.tick_rate)) {
            format.make_idle::<G>(&mut self.words);
        }
        self.log.put(tick, &self.words, &self.views, None);
    }

    /// Each player's input for `tick`, with the ids that `world` knows.
    pub fn of_tick(
        &mut self,
        tick: Tick,
        world: &World<G>,
        shared: &mut SharedSet,
    ) -> &[PlayerInput<G>] {
        let (format, out) = (&self.layout.input, &mut self.of_tick);
        out.clear();
        let Some(row) = self.log.get(tick) else { return out };
        self.words.clone_from(&row.words);
        world.confirm_ids(&mut self.words, &self.players);
        for (place, words) in self.words.chunks(format.width()).enumerate() {
            let view = row.views.get(place).copied();
            out.push(PlayerInput::read(self.players[place], format, words, view));
        }
        shared.add_inputs(tick, world, out);
        out.sort_unstable_by_key(|input| input.player);
        out
    }

    /// Takes back the inputs after `tick`, when the clock has been set back.
    pub fn forget_after(&mut self, tick: Tick) {
        self.log.forget_after(tick);
        for mark in [&mut self.newest, &mut self.sent, &mut self.acknowledged] {
            mark.take_if(|mark| *mark > tick);
        }
    }

    /// Notes that the server has `tick`'s input, and returns the lead at which it was made.
    pub fn acknowledge(&mut self, tick: Tick) -> Option<f64> {
        let lead = self.log.get(tick)?.note?;
        self.acknowledged = Some(tick);
        Some(lead)
    }

    /// The ticks that have been committed since the last packet.
    pub fn unsent(&self) -> u64 {
        self.newest.map_or(0, |newest| self.sent.map_or(u64::MAX, |sent| newest.since(sent)))
    }

    pub fn newest_unsent(&self) -> Option<Tick> {
        self.newest.filter(|_| self.unsent() > 0)
    }

    /// Writes a packet with the unsent inputs and up to `copies` older ones that the server lacks.
    /// Returns the acks that it holds.
    pub fn write(
        &mut self,
        epoch: u32,
        header: InputHeader,
        copies: u64,
        out: &mut Vec<u8>,
    ) -> Option<Acks> {
        let format = &self.layout.input;
        let acks =
            header.acks.and_then(|acks| InputWriter::fitting(acks, format, self.players.len()));
        let mut writer = InputWriter::new(out, format, epoch, InputHeader { acks, ..header });
        let ticks = header.newest.iter().flat_map(|&newest| {
            (0..self.unsent().saturating_add(copies).min(newest.0)).map(move |back| newest - back)
        });
        let lacking = ticks.take_while(|tick| self.acknowledged.is_none_or(|known| *tick > known));
        for row in lacking.map_while(|tick| self.log.get(tick).filter(|row| row.note.is_some())) {
            if !writer.row(&row.words, &row.views) {
                break;
            }
        }
        writer.finish();
        self.sent = self.newest;
        acks
    }
}
