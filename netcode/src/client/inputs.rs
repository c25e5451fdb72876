use crate::base::{PlayerId, Tick};
use crate::sync::{
    Game, InputFormat, InputHeader, InputLog, InputWriter, PlayerInput, Sight, View,
};

/// The inputs that a client has given, to send until they arrive and to replay after a correction.
pub(super) struct Inputs {
    players: Vec<PlayerId>,
    /// What the game has set for the next tick.
    held: Vec<u32>,
    /// What was drawn when it did.
    sight: Option<Sight>,
    /// Each row notes the clock's lead when it was made. A stand-in has none, and is never sent.
    log: InputLog<Option<f64>>,
    newest: Option<Tick>,
    sent: Option<Tick>,
    acknowledged: Option<Tick>,
    words: Vec<u32>,
}

impl Inputs {
    pub fn new<G: Game>(format: &InputFormat, players: &[PlayerId], ticks: usize) -> Self {
        let mut held = Vec::new();
        players.iter().for_each(|_| format.write(&G::Input::default(), &mut held));
        Self {
            players: players.to_vec(),
            held,
            sight: None,
            log: InputLog::new(ticks),
            newest: None,
            sent: None,
            acknowledged: None,
            words: Vec::new(),
        }
    }

    pub fn players(&self) -> &[PlayerId] {
        &self.players
    }

    pub fn set<G: Game>(
        &mut self,
        format: &InputFormat,
        player: PlayerId,
        input: &G::Input,
        sight: Option<Sight>,
    ) {
        if let Some(place) = self.players.iter().position(|own| *own == player) {
            let held = &mut self.held[place * format.width()..][..format.width()];
            format.hold(input, held, &mut self.words);
            self.sight = sight;
        }
    }

    pub fn has(&self, tick: Tick) -> bool {
        self.log.get(tick).is_some()
    }

    pub fn newest(&self) -> Option<Tick> {
        self.newest
    }

    /// Makes what the game has set the input of `tick`.
    pub fn commit(&mut self, format: &InputFormat, tick: Tick, drawn: Option<Sight>, lead: f64) {
        let view = self.sight.take().or(drawn).map(|sight| View::of(sight, tick));
        self.log.put(tick, &self.held, view.unwrap_or_default(), Some(lead));
        format.clear_pulses(&mut self.held);
        self.newest = Some(tick);
    }

    /// Fills a tick whose input could not be in time with what the server uses in its place.
    pub fn stand_in<G: Game>(&mut self, format: &InputFormat, tick: Tick, is_idle: bool) {
        self.words.clear();
        let last = self.log.get(tick - 1).or_else(|| self.log.get(self.newest?));
        match last {
            Some(last) => self.words.extend_from_slice(&last.words),
            None => self
                .players
                .iter()
                .for_each(|_| format.write(&G::Input::default(), &mut self.words)),
        }
        let view = last.map(|last| last.view).unwrap_or_default();
        format.clear_pulses(&mut self.words);
        if is_idle {
            format.make_idle::<G>(&mut self.words);
        }
        self.log.put(tick, &self.words, view, None);
    }

    pub fn of_tick<G: Game>(
        &self,
        format: &InputFormat,
        tick: Tick,
    ) -> impl Iterator<Item = PlayerInput<G>> {
        self.log.get(tick).into_iter().flat_map(move |row| {
            let inputs = self.players.iter().zip(row.words.chunks(format.width()));
            inputs.map(|(&player, words)| {
                PlayerInput::new(player, format.read(words), Some(row.view))
            })
        })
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
    pub fn write(
        &mut self,
        format: &InputFormat,
        epoch: u32,
        header: InputHeader,
        copies: u64,
        room: usize,
        out: &mut Vec<u8>,
    ) {
        let mut writer = InputWriter::new(out, format, epoch, header);
        let most = InputWriter::max_rows(format, self.players.len(), room) as u64;
        let ticks = header.newest.iter().flat_map(|&newest| {
            (0..self.unsent().saturating_add(copies).min(most).min(newest.0))
                .map(move |back| newest - back)
        });
        let lacking = ticks.take_while(|tick| self.acknowledged.is_none_or(|known| *tick > known));
        for row in lacking.map_while(|tick| self.log.get(tick).filter(|row| row.note.is_some())) {
            writer.row(&row.words, row.view);
        }
        writer.finish();
        self.sent = self.newest;
    }
}
