//! Forges recordings, for tests and fuzzers that must get past the hash chain. No part of the API.

use super::container::{Chunk, ChunkKind, ChunkReader, Packed};
use super::frame::{FrameReader, ReplayFrame};
use super::{ReplayError, ReplayWriter};
use crate::base::Tick;
use crate::schema::{Schema, SchemaError};
use crate::sync::{Game, GameLayout, PlayerInput};
use std::sync::Arc;

/// The schema of a game's snapshots, with the library's own fields, for writing false ones.
pub fn snapshot_schema<G: Game>() -> Result<Arc<Schema>, SchemaError> {
    Ok(GameLayout::of::<G>()?.schema)
}

/// The recording with other inputs at one tick, and a hash chain that is right again.
pub fn with_inputs<G: Game>(
    recording: &[u8],
    tick: Tick,
    mut change: impl FnMut(&mut [PlayerInput<G>]),
) -> Result<Vec<u8>, ReplayError> {
    rewrite(recording, |chunk| {
        if chunk.kind != ChunkKind::Ticks {
            return chunk.unpack();
        }
        let (mut frames, mut before, mut bytes) =
            (FrameReader::new(chunk)?, ReplayFrame::default(), Vec::new());
        while let Some(mut frame) = frames.next()?.cloned() {
            if frame.tick == tick {
                let mut inputs = frame.inputs.get().ok_or(chunk.place.damaged())?;
                change(&mut inputs);
                frame.inputs.set(&inputs);
            }
            frame.encode(&before, &mut bytes);
            before = frame;
        }
        Ok(bytes)
    })
}

/// The recording with each chunk's content changed, and a hash chain that is right again.
pub fn with_contents(
    recording: &[u8],
    mut change: impl FnMut(&mut Vec<u8>),
) -> Result<Vec<u8>, ReplayError> {
    rewrite(recording, |chunk| {
        let mut bytes = chunk.unpack()?;
        change(&mut bytes);
        Ok(bytes)
    })
}

fn rewrite(
    recording: &[u8],
    mut content: impl FnMut(&Packed) -> Result<Vec<u8>, ReplayError>,
) -> Result<Vec<u8>, ReplayError> {
    let mut chunks = ChunkReader::new(recording)?;
    let mut changed =
        |old: Packed| content(&old).map(|bytes| Chunk { kind: old.kind, ticks: old.ticks, bytes });
    let header = changed(chunks.next()?.ok_or(ReplayError::Empty)?)?;
    let mut writer = ReplayWriter::new(Vec::new(), &header)?;
    while let Some(chunk) = chunks.next()? {
        writer.write(&changed(chunk)?)?;
    }
    Ok(writer.finish()?)
}
