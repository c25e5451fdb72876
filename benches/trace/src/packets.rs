//! Codes a trace's snapshots as packets, and back.

use crate::lines::{Lines, write_line};
use crate::trace::TraceLine;
use crate::{Entity, Error, Header, Snapshot, Trace, World};
use fragwire::internals::snapshot::{
    Acks, Candidate, Decoder, Encoder, History, Label, Options, Publisher,
};
use fragwire::{EntityId, Tick};
use serde::{Deserialize, Serialize};
use std::io::{Read, Write};

/// An ack that comes later than this is ignored. It is well over a minute of play.
pub const DEPTH_TICKS: u64 = 4096;
/// The coder's clock is a snapshot's `time_ms`.
pub const CLOCK_RATE_HZ: u32 = 1000;

#[derive(Serialize, Deserialize)]
struct PacketLine {
    #[serde(flatten)]
    snapshot: Snapshot,
    hex: String,
}

impl Snapshot {
    /// What the packet's line says, so that its bytes need not.
    pub fn label(&self) -> Label {
        let baseline = self.base.and_then(|base| base.try_into().ok()).map(Tick);
        Label { tick: Tick(self.tick), clock: self.time_ms as u64, baseline }
    }
}

/// Where the coder's statistics come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistics {
    /// The client's own adaptive model, as on a server with few clients.
    Own,
    /// A model that is published in the packets, as on a full server.
    Shared,
}

/// Plays the server to a trace's one client.
#[derive(Debug)]
pub(crate) struct Packer {
    history: History,
    pub encoder: Encoder,
    publisher: Option<Publisher>,
    candidates: Vec<Candidate>,
}

impl Packer {
    /// A packer that has sent nothing yet.
    pub fn new(header: &Header, statistics: Statistics) -> Self {
        let history = History::new(header.schema().clone(), CLOCK_RATE_HZ, DEPTH_TICKS);
        let publisher = (statistics == Statistics::Shared).then(|| Publisher::new(&history));
        Self { encoder: Encoder::new(&history), publisher, history, candidates: Vec::new() }
    }

    /// Puts a snapshot's world into the history: the work that a server does once for all clients.
    fn record(&mut self, snapshot: &Snapshot, world: &World) {
        self.history.begin(Tick(snapshot.tick));
        for candidate in self.candidates.drain(..) {
            if !world.contains_key(&candidate.id.index()) {
                self.history.remove(candidate.id);
            }
        }
        for (&index, entity) in world {
            // A trace does not tell an entity that returns from a new one with the same id.
            let id = EntityId::new(index, 0);
            self.history.set(id, entity.kind, &entity.words);
            self.candidates.push(Candidate::new(id));
        }
    }

    /// Packs the trace's next snapshot into `bytes`, if there is one.
    pub fn next(
        &mut self,
        trace: &mut Trace,
        bytes: &mut Vec<u8>,
    ) -> Result<Option<Snapshot>, Error> {
        let Some(snapshot) = trace.advance()? else { return Ok(None) };
        bytes.clear();
        self.record(&snapshot, trace.world());
        let label = snapshot.label();
        if let Some(newest) = label.baseline {
            self.encoder.acknowledge(&self.history, Acks::new(newest, 0));
        }
        self.publisher.iter_mut().for_each(Publisher::advance);
        let publisher = self.publisher.as_ref();
        let options = Options { publisher, teaches: true, ..Options::labelled(label) };
        match self.encoder.encode_with(&self.history, &self.candidates, options, bytes).deferred {
            0 => Ok(Some(snapshot)),
            excess => Err(trace.lines.error(format!("{excess} entities more than a client holds"))),
        }
    }
}

/// Turns a trace into its header and one line of packet for each snapshot.
pub fn pack(trace: impl Read, packets: impl Write) -> Result<(), Error> {
    pack_with(trace, packets, Statistics::Own)
}

/// The same, with a choice of statistics.
pub fn pack_with(
    trace: impl Read,
    mut packets: impl Write,
    statistics: Statistics,
) -> Result<(), Error> {
    let mut trace = Trace::new(trace)?;
    writeln!(packets, "{}", trace.header().text)?;
    let (mut packer, mut bytes) = (Packer::new(trace.header(), statistics), Vec::new());
    while let Some(snapshot) = packer.next(&mut trace, &mut bytes)? {
        write_line(&mut packets, &PacketLine { snapshot, hex: hex::encode(&bytes) })?;
    }
    Ok(packets.flush()?)
}

/// Turns packets back into a trace. Lines that no line names as its base may be missing.
pub fn unpack(packets: impl Read, mut trace: impl Write) -> Result<(), Error> {
    let mut lines = Lines::new(packets)?;
    let header = Header::read(&mut lines)?;
    writeln!(trace, "{}", header.text)?;
    let (mut decoder, mut before) =
        (Decoder::new(header.schema().clone(), CLOCK_RATE_HZ, DEPTH_TICKS), World::new());
    while let Some(PacketLine { snapshot, hex }) = lines.parse()? {
        let bytes = hex::decode(hex).map_err(|error| lines.error(format!("`hex`: {error}")))?;
        decoder.decode_labelled(&bytes, snapshot.label()).map_err(|error| lines.error(error))?;
        let after = (decoder.entities())
            .map(|seen| (seen.id.index(), Entity { kind: seen.kind, words: seen.words.to_vec() }))
            .collect();
        write_line(&mut trace, &TraceLine::between(&header, snapshot, &before, &after))?;
        before = after;
    }
    Ok(trace.flush()?)
}
