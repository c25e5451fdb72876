//! The snapshot coder alone, on schemas and worlds of the fuzzer's choosing.

use super::script::Script;
use fragwire::internals::snapshot::{
    Acks, Budget, Candidate, Decoder, Encoder, History, Options, Publisher,
};
use fragwire::schema::{Audience, Encoding, Field, Hint, Kind, Schema};
use fragwire::{EntityId, Tick};
use std::sync::Arc;

const TICKS: u32 = 24;
const DEPTH_TICKS: u64 = 16;
const ENTITIES: u32 = 6;

fn field(script: &mut Script, at: usize) -> Field {
    let encoding = match (at + script.below(5)) % 5 {
        0 => Encoding::Int { bits: 32 - script.below(32) as u8, signed: at.is_multiple_of(2) },
        1 => Encoding::Choice { count: 300 - script.below(256) as u32 },
        2 => Encoding::Quantised { step: 0.01, min: -50_000, max: 1 << (30 - script.below(30)) },
        3 => Encoding::Angle { bits: 16 - script.below(16) as u8 },
        _ => Encoding::Float,
    };
    let mut field = Field::new(format!("field{at}"), encoding);
    field.hint = match script.below(6) {
        1 => Hint::Follows { rate: (at as u16 + 1 + script.below(7) as u16) % 8 },
        2 => Hint::Timestamp,
        3 => Hint::SampleTime,
        4 => Hint::AngleGrid { turn: script.pick(&[360.0, 0.0, f32::MAX]), steps: script.word() },
        _ => Hint::None,
    };
    field
}

/// One decoder is given true snapshots and must hold true states. Another is given damaged ones.
pub fn snapshots(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let fields: Vec<_> = (0..8).map(|at| field(script, at)).collect();
    let kinds = vec![Kind::new("wide", fields.clone()), Kind::new("empty", Vec::new())];
    let Ok(schema) = Schema::new(kinds).map(Arc::new) else { return false };
    let mut history = History::new(schema.clone(), 64, DEPTH_TICKS);
    let mut encoder = Encoder::new(&history);
    let [mut witness, mut victim] = [(); 2].map(|()| Decoder::new(schema.clone(), 64, DEPTH_TICKS));
    let mut tick = Tick(script.pick(&[0, 4090, (1 << 32) - 9, 1 << 62]));
    let datagram_bytes = script.pick(&[1100, 48, 100, 24]);
    let budget = Budget { datagram_bytes, total_bytes: datagram_bytes * script.pick(&[1, 3, 8]) };
    let mut publisher = (script.below(2) == 1).then(|| Publisher::new(&history));
    let mut ids: Vec<_> = (0..ENTITIES).map(|index| EntityId::new(index * index, 0)).collect();
    let mut was_undisturbed = true;

    for round in 0..TICKS {
        tick = tick + if script.strikes() { script.pick(&[2, 20, 600, 1 << 33]) } else { 1 };
        history.begin(tick);
        let mut candidates = Vec::new();
        for id in &mut ids {
            let drift = |field: &Field| match field.encoding {
                Encoding::Float => (round as f32 * 1.5).to_bits(),
                _ => round * id.index(),
            };
            let (mut words, mut is_relevant): (Vec<_>, _) =
                (fields.iter().map(drift).collect(), true);
            match script.strikes().then(|| script.below(6)) {
                Some(0) => {
                    *id = EntityId::new(id.index(), id.generation() + 1 + script.byte() as u32)
                }
                Some(1) => is_relevant = false,
                Some(_) => words[script.below(fields.len())] = script.word(),
                None => {}
            }
            for (field, word) in fields.iter().zip(&mut words) {
                *word &= u32::MAX >> (32 - field.encoding.bits());
            }
            let kind = u16::from(id.generation() % 4 == 3);
            history.set(*id, kind, if kind == 0 { &words } else { &[] });
            let candidate = Candidate { access: Audience::Owner, ..Candidate::new(*id) };
            candidates.extend(is_relevant.then_some(candidate));
        }
        let mut bytes = Vec::new();
        // The publisher goes by its calls, and would have no version within so few ticks.
        publisher.iter_mut().for_each(|it| (0..16).for_each(|_| it.advance()));
        let options =
            Options { publisher: publisher.as_ref(), teaches: true, ..Options::within(budget) };
        let encoded = encoder.encode_with(&history, &candidates, options, &mut bytes);
        for datagram in encoded.datagrams(&bytes) {
            if script.strikes() && script.below(2) == 0 {
                continue;
            }
            witness.conclude_before(datagram);
            assert_eq!(witness.decode(datagram), Ok(tick));
            for seen in witness.entities().filter(|seen| history.holds(seen.as_of)) {
                assert_eq!(history.get(seen.id, seen.as_of), Some((seen.kind, seen.words)));
            }
            let mut damaged = datagram.to_vec();
            while script.meddle(&mut damaged) {
                victim.conclude_before(&damaged);
                let before = victim.acks();
                was_undisturbed = false;
                assert!(victim.decode(&damaged).is_ok() || victim.acks() == before);
                datagram.clone_into(&mut damaged);
            }
            victim.conclude_before(datagram);
            let _ = victim.decode(datagram);
        }
        for seen in victim.entities() {
            assert_eq!(seen.words.len(), schema.kinds()[usize::from(seen.kind)].fields.len());
        }
        if let Some(acks) = witness.acks().filter(|_| !script.strikes()) {
            encoder.acknowledge(&history, acks);
        }
    }

    // False acknowledgements come last, since they rightly put the two sides out of step.
    while !script.is_over() && tick.0 % 8 != 7 {
        let newest = Tick(tick.0.wrapping_sub(script.word().into()));
        let mut acks = Acks::new(newest, script.word());
        (acks.incomplete[0].age, acks.incomplete[0].datagrams) = (script.byte(), script.byte());
        encoder.acknowledge(&history, acks);
        tick = tick + 1;
        history.begin(tick);
        encoder.encode(&history, &[Candidate::new(ids[0])], datagram_bytes, &mut Vec::new());
    }
    was_undisturbed && victim.entities().len() == ENTITIES as usize
}
