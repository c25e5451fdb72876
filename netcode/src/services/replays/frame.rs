//! One recorded tick.

use super::ReplayError;
use super::batch::Batch;
use super::container::{Packed, Place};
use super::inputs::RecordedInputs;
use super::table::{Table, put_number, take_number};
use crate::base::{EntityId, PlayerId, PublicKey, Tick, printable};
use crate::schema::quantise;
use crate::server::Server;
use crate::sync::{Game, Simulation};

const MAX_NAME_BYTES: usize = 256;

/// A player in a recorded match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Participant {
    /// The id that the world and the inputs use.
    pub player: PlayerId,
    /// The name, safe to print.
    pub name: String,
    /// The key of the player's client, or `None` for a bot and while a dropped player is away.
    pub key: Option<PublicKey>,
}

type StoredParticipant<Name> = (u32, Name, Option<[u8; 32]>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct ReplayFrame {
    pub tick: Tick,
    /// Ticks of a pause since the last frame. They age what players saw.
    pub paused_ticks: u64,
    pub state_hash: u64,
    pub roster: Batch,
    pub commands: Batch,
    pub messages: Batch,
    pub inputs: RecordedInputs,
    pub snapshot: Snapshot,
}

/// What can be seen of a tick.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Snapshot {
    pub entities: Table,
    pub globals: Table,
    pub events: Table,
}

impl Snapshot {
    /// Takes the state that the last step left, and its events from the serial after `last_event`.
    pub fn capture<G: Game>(&mut self, simulation: &Simulation<G>, last_event: &mut u64) {
        let (world, now) = (simulation.world(), simulation.snapshot_tick());
        self.entities.clear();
        for (id, _) in world.iter() {
            let Some((kind, state)) = simulation.history.get(id, now) else { continue };
            self.entities.push(key_of(id), |words| (words.extend_from_slice(state), kind).1);
        }
        self.globals.clear();
        self.globals.push(0, |words| quantise(world.globals(), words).kind);
        self.events.clear();
        let live = &simulation.events;
        let new = live.range(live.partition_point(|event| event.serial <= *last_event)..);
        for (event, key) in new.zip(0..) {
            self.events.push(key, |words| quantise(&event.value, words).kind);
            *last_event = event.serial;
        }
    }

    fn tables(&self) -> [&Table; 3] {
        [&self.entities, &self.globals, &self.events]
    }
}

impl ReplayFrame {
    pub fn set_roster<G: Game>(&mut self, server: &Server<G>) -> Result<(), ReplayError> {
        self.roster.clear();
        server.roster().iter().try_for_each(|(player, info)| {
            let client = server.connection_of(player).and_then(|id| server.connection(id));
            let stored: StoredParticipant<&str> = (player.0, &info.name, client.map(|it| it.key.0));
            self.roster.push(&stored)
        })
    }

    pub fn participants(&self) -> Option<Vec<Participant>> {
        let participant = |(player, name, key): StoredParticipant<String>| Participant {
            player: PlayerId(player),
            name: printable(&name, MAX_NAME_BYTES),
            key: key.map(PublicKey),
        };
        Some(self.roster.values()?.into_iter().map(participant).collect())
    }

    pub fn fits_a_reader(&self) -> bool {
        self.inputs.fit_a_reader() && self.snapshot.tables().into_iter().all(Table::fits_a_reader)
    }

    pub fn encode(&self, before: &Self, out: &mut Vec<u8>) {
        put_number(self.tick.0.wrapping_sub(before.tick.0), out);
        put_number(self.paused_ticks, out);
        out.extend(self.state_hash.to_le_bytes());
        self.roster.encode(&before.roster, out);
        self.commands.encode(&before.commands, out);
        self.messages.encode(&before.messages, out);
        self.inputs.encode(&before.inputs, out);
        for (table, before) in self.snapshot.tables().into_iter().zip(before.snapshot.tables()) {
            table.encode(before, out);
        }
    }

    fn decode(&mut self, before: &Self, format: u32, input: &mut &[u8]) -> Option<()> {
        self.tick = Tick(before.tick.0.wrapping_add(take_number(input)?));
        self.paused_ticks = take_number(input)?;
        self.state_hash = u64::from_le_bytes(input.split_off(..8)?.try_into().ok()?);
        self.roster.decode(&before.roster, input)?;
        self.commands.decode(&before.commands, input)?;
        self.messages.decode(&before.messages, input)?;
        self.inputs.decode(&before.inputs, format, input)?;
        let Snapshot { entities, globals, events } = &mut self.snapshot;
        for (table, before) in [entities, globals, events].into_iter().zip(before.snapshot.tables())
        {
            table.decode(before, input)?;
        }
        self.fits_a_reader().then_some(())
    }
}

/// Goes through the frames of one chunk. The first is coded against an empty frame, so that playback
/// can start at any chunk.
#[derive(Debug, Default)]
pub(super) struct FrameReader {
    format: u32,
    place: Place,
    bytes: Vec<u8>,
    read: usize,
    left: u32,
    /// The frame that `next` last gave.
    pub current: ReplayFrame,
    spare: ReplayFrame,
}

impl FrameReader {
    pub fn new(chunk: &Packed) -> Result<Self, ReplayError> {
        let Packed { format, place, ticks, .. } = *chunk;
        Ok(Self { format, place, bytes: chunk.unpack()?, left: ticks, ..Self::default() })
    }

    pub fn next(&mut self) -> Result<Option<&ReplayFrame>, ReplayError> {
        if self.left == 0 {
            return Ok(None);
        }
        let mut input = &self.bytes[self.read..];
        self.spare.decode(&self.current, self.format, &mut input).ok_or(self.place.damaged())?;
        (self.read, self.left) = (self.bytes.len() - input.len(), self.left - 1);
        std::mem::swap(&mut self.current, &mut self.spare);
        Ok(Some(&self.current))
    }
}

/// Keys are in the order of ids.
pub(super) fn key_of(id: EntityId) -> u64 {
    u64::from(id.index()) << 32 | u64::from(id.generation())
}

pub(super) fn id_of(key: u64) -> EntityId {
    EntityId::new((key >> 32) as u32, key as u32)
}
