//! The states that one client was due, in a form that every coder can take.

use fragwire::internals::snapshot::Label;
use fragwire::schema::{KindId, Schema};
use fragwire::{EntityId, Tick};
use fragwire_trace::{CLOCK_RATE_HZ, Trace};
use std::error::Error;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

pub type State = (EntityId, KindId, Vec<u32>);

pub struct Frame {
    pub label: Label,
    /// Sorted by index.
    pub states: Vec<State>,
}

pub struct Recording {
    pub schema: Arc<Schema>,
    pub clock_rate_hz: u32,
    pub frames: Vec<Frame>,
    pub source: Source,
}

pub enum Source {
    /// Snapshots carry their own header, and each ack covers the snapshots before it too.
    Demo { wire_bytes_per_second: f64 },
    /// Snapshots are labelled, and only those named as a base are acknowledged.
    Trace { engine_bytes: f64 },
}

impl Recording {
    pub fn of_trace(path: &Path) -> Result<Self, Box<dyn Error>> {
        let mut trace = Trace::new(File::open(path)?)?;
        let (mut frames, mut engine_bits) = (Vec::new(), 0.0);
        while let Some(snapshot) = trace.advance()? {
            let states = (trace.world().iter())
                .map(|(&index, entity)| {
                    (EntityId::new(index, 0), entity.kind, entity.words.clone())
                })
                .collect();
            frames.push(Frame { label: snapshot.label(), states });
            engine_bits += f64::from(snapshot.engine_bits);
        }
        if frames.is_empty() {
            return Err("it holds no snapshot".into());
        }
        let source = Source::Trace { engine_bytes: engine_bits / 8.0 / frames.len() as f64 };
        let schema = trace.header().schema().clone();
        Ok(Self { schema, clock_rate_hz: CLOCK_RATE_HZ, frames, source })
    }

    /// The states of a frame's baseline, or none.
    pub fn baseline(&self, frame: &Frame) -> &[State] {
        let position =
            |tick: Tick| self.frames.binary_search_by_key(&tick, |it| it.label.tick).ok();
        frame.label.baseline.and_then(position).map_or(&[], |at| &self.frames[at].states)
    }
}
