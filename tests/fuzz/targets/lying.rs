//! Rewrites snapshots so that they are well formed, and tell of a world that cannot be.

use super::script::Script;
use fragwire::internals::snapshot::{Candidate, Decoder, Encoder, History};
use fragwire::schema::{Audience, Schema};
use fragwire::services::replays::tamper::snapshot_schema;
use fragwire::{EntityId, Game};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The epoch and the news of inputs, in front of each snapshot.
const HEADER_BYTES: usize = 3;
const TICK_RATE: u32 = 64;
const DEPTH_TICKS: u64 = 128;
const LEAPS: [u64; 8] = [1, 40, 300, 5000, 1 << 32, (1 << 62) - 40, (1 << 63) - 40, u64::MAX - 40];

pub struct Liar {
    schema: Arc<Schema>,
    truth: Decoder,
    history: History,
    encoder: Encoder,
    ticks_ahead: u64,
    /// Words that stay false: an entity's index, a field counted from the last, and its value.
    falsehoods: Vec<(u32, usize, u32)>,
}

impl Liar {
    pub fn new<G: Game>() -> Self {
        let schema = snapshot_schema::<G>().unwrap();
        let history = History::new(schema.clone(), TICK_RATE, DEPTH_TICKS);
        Self {
            truth: Decoder::new(schema.clone(), TICK_RATE, DEPTH_TICKS),
            encoder: Encoder::new(&history),
            history,
            schema,
            ticks_ahead: 0,
            falsehoods: Vec::new(),
        }
    }

    pub fn retell(&mut self, script: &mut Script, payload: &mut Vec<u8>) {
        let Ok(tick) = self.truth.decode(&payload.split_off(HEADER_BYTES)) else { return };
        let seen = self.truth.entities();
        let mut world: BTreeMap<_, _> =
            seen.map(|it| (it.id.index(), (it.id, it.kind, it.words.to_vec()))).collect();
        while script.strikes() {
            let index = world.keys().copied().nth(script.below(world.len())).unwrap_or(0);
            let Some((id, kind, words)) = world.get(&index).cloned() else { break };
            match script.below(12) {
                0 => self.ticks_ahead = self.ticks_ahead.saturating_add(script.pick(&LEAPS)),
                1 => script.edit(payload),
                2 => drop(world.remove(&index)),
                3 => {
                    let id = EntityId::new(script.word() % 300, script.word());
                    world.insert(id.index(), (id, kind, words));
                }
                4 => drop(world.insert(index, (EntityId::new(index, script.word()), kind, words))),
                5 => {
                    let kind = script.below(self.schema.kinds().len()) as u16;
                    world.insert(index, (id, kind, words));
                }
                // The library's own fields are the last.
                6..=9 => self.falsehoods.push((index, script.below(8), script.word())),
                _ => self.falsehoods.push((index, script.below(words.len()), script.word())),
            }
        }

        let told = (tick + self.ticks_ahead).max(self.history.newest() + 1);
        self.history.begin(told);
        let mut candidates = Vec::new();
        for (index, (id, kind, mut words)) in world {
            let fields = &self.schema.kinds()[usize::from(kind)].fields;
            words.resize(fields.len(), 0);
            for &(_, from_last, value) in self.falsehoods.iter().filter(|lie| lie.0 == index) {
                words.iter_mut().rev().skip(from_last).take(1).for_each(|word| *word = value);
            }
            for (field, word) in fields.iter().zip(&mut words) {
                *word &= u32::MAX >> (32 - field.encoding.bits());
            }
            self.history.set(id, kind, &words);
            candidates.push(Candidate { access: Audience::Owner, ..Candidate::new(id) });
        }
        // Nothing is acknowledged, so the client can read each snapshot whatever it made of others.
        payload.resize(HEADER_BYTES, 0);
        self.encoder.encode(&self.history, &candidates, 1000, payload);
    }
}
