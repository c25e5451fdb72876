//! The tool on made-up matches, since real ones cannot be part of the project.

use crate::{Report, Statistics, Trace, World, pack, pack_with, unpack};
use fragwire::Rng;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

fn header() -> Value {
    let float = |name| json!({"name": name, "type": "f32"});
    let int =
        |name, bits, signed| json!({"name": name, "type": "int", "bits": bits, "signed": signed});
    json!({"format": "snapshot-trace/1", "tick_ms": 25, "source": "made up", "kinds": {
        "entity": [int("pos.trTime", 32, true), float("pos.trBase[0]"), float("pos.trDelta[0]"),
                   float("apos.trBase[1]"), int("event", 10, false), float("noise")],
        "player": [int("commandTime", 32, true), float("viewangles[1]"), int("health", 16, true)]}})
}

/// A match in which `base` names the line that many back, or none.
fn made_up_match(seed: u64, mut base: impl FnMut(&mut Rng) -> Option<u64>) -> String {
    let mut rng = Rng::seeded(seed);
    let (mut text, mut ticks) = (format!("{}\n", header()), Vec::new());
    let (mut tick, mut time_ms) = (13_000, 400_000i64);
    for line in 0..300 {
        tick += if rng.below(100) == 0 { 5000 } else { 1 + rng.below(8) / 7 };
        time_ms += if rng.below(100) == 0 { -90_000 } else { 24 + rng.below(3) as i64 };
        let (id, gone) = (rng.below(6), 6 + rng.below(3));
        let angle = (line * 91 % 65_536 - 32_768) as f32 * (360.0 / 65_536.0);
        let set = json!([
            [id, "entity", {"pos.trTime": time_ms - 40, "pos.trBase[0]": (line as f32 * 8.0).to_bits(),
                "pos.trDelta[0]": 320f32.to_bits(), "apos.trBase[1]": ((line * 37 % 360) as f32).to_bits()}],
            [6 + (gone + 1) % 3, "entity", {"event": rng.below(1024), "noise": rng.next_u64() as u32}],
            [20, if line / 50 % 2 == 0 { "entity" } else { "player" }, {}],
            [1024, "player", {"commandTime": time_ms, "viewangles[1]": angle.to_bits(), "health": 100 - line}],
        ]);
        let base = base(&mut rng).and_then(|back| ticks.iter().rev().nth(back as usize - 1));
        let line = json!({"tick": tick, "time_ms": time_ms, "base": base, "engine_bits": 400, "set": set, "gone": [gone]});
        text += &format!("{line}\n");
        ticks.push(tick);
    }
    text
}

fn packed(trace: &[u8]) -> String {
    packed_with(trace, Statistics::Own)
}

fn packed_with(trace: &[u8], statistics: Statistics) -> String {
    let mut packets = Vec::new();
    pack_with(trace, &mut packets, statistics).unwrap();
    String::from_utf8(packets).unwrap()
}

fn unpacked(packets: &str) -> String {
    let mut trace = Vec::new();
    unpack(packets.as_bytes(), &mut trace).unwrap();
    String::from_utf8(trace).unwrap()
}

fn worlds(trace: &str) -> BTreeMap<u64, (i64, Option<i64>, World)> {
    let (mut trace, mut worlds) = (Trace::new(trace.as_bytes()).unwrap(), BTreeMap::new());
    while let Some(snapshot) = trace.advance().unwrap() {
        worlds.insert(snapshot.tick, (snapshot.time_ms, snapshot.base, trace.world().clone()));
    }
    worlds
}

#[test]
fn a_match_comes_back_bit_for_bit_whichever_unacknowledged_packets_are_lost() {
    let bases: [fn(&mut Rng) -> Option<u64>; 5] = [
        |_| Some(1),
        |rng| Some(2 + rng.below(3)),
        |rng| Some(1 + rng.below(60)),
        |rng| (rng.below(4) > 0).then(|| 40 + rng.below(2)),
        |_| None,
    ];
    let cases = [Statistics::Own, Statistics::Shared].map(|it| bases.map(|base| (base, it)));
    for ((base, statistics), seed) in cases.into_iter().flatten().zip(0..) {
        let trace = made_up_match(seed, base);
        let (packets, recorded) = (packed_with(trace.as_bytes(), statistics), worlds(&trace));
        let named: BTreeSet<_> = recorded.values().filter_map(|(_, base, _)| *base).collect();
        for loss in [0.0, 0.5, 1.0] {
            let (mut rng, mut expected) = (Rng::seeded(seed), recorded.clone());
            expected.retain(|&tick, _| named.contains(&(tick as i64)) || rng.fraction() >= loss);
            let kept = packets.lines().filter(|line| {
                let tick = serde_json::from_str::<Value>(line).unwrap()["tick"].as_u64();
                tick.is_none_or(|tick| expected.contains_key(&tick))
            });
            assert_eq!(worlds(&unpacked(&kept.collect::<Vec<_>>().join("\n"))), expected);
        }
    }
}

#[test]
fn the_files_have_the_documented_keys() {
    let trace = made_up_match(1, |_| Some(1));
    let packets = packed(trace.as_bytes());
    let keys = |text: &str| {
        assert_eq!(text.lines().next(), trace.lines().next());
        let line: BTreeMap<String, Value> =
            serde_json::from_str(text.lines().nth(1).unwrap()).unwrap();
        line.into_keys().collect::<Vec<_>>()
    };
    assert_eq!(keys(&packets), ["base", "hex", "tick", "time_ms"]);
    assert_eq!(keys(&unpacked(&packets)), ["base", "gone", "set", "tick", "time_ms"]);
}

#[test]
fn a_gzipped_trace_packs_as_the_plain_one_does() {
    let trace = made_up_match(2, |_| Some(2));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(trace.as_bytes()).unwrap();
    assert_eq!(packed(&gzip.finish().unwrap()), packed(trace.as_bytes()));
}

#[test]
fn the_report_counts_the_packed_bytes_and_finds_the_dearest_field() {
    let trace = made_up_match(3, |_| Some(2));
    let report = Report::measure(trace.as_bytes()).unwrap();
    let hex_len = |line| serde_json::from_str::<Value>(line).unwrap()["hex"].as_str().map(str::len);
    let packets = packed(trace.as_bytes());
    assert_eq!(report.bytes as usize * 2, packets.lines().filter_map(hex_len).sum::<usize>());
    assert_eq!(report.share(), Some(report.bytes as f64 / (300.0 * 50.0)));
    assert_eq!(report.items[0].0, "entity noise");
}

#[test]
fn a_shared_report_counts_the_published_model_among_the_packed_bytes() {
    let trace = made_up_match(3, |_| Some(2));
    let report = Report::measure_with(trace.as_bytes(), Statistics::Shared).unwrap();
    let hex_len = |line| serde_json::from_str::<Value>(line).unwrap()["hex"].as_str().map(str::len);
    let packets = packed_with(trace.as_bytes(), Statistics::Shared);
    assert_eq!(report.bytes as usize * 2, packets.lines().filter_map(hex_len).sum::<usize>());
    assert!(report.items.iter().any(|(name, bits)| name == "(published model)" && *bits > 800.0));
}

#[test]
fn a_broken_file_is_refused_with_its_line_and_the_cause() {
    let line =
        |set: Value| json!({"tick": 5, "time_ms": 0, "base": null, "set": [set]}).to_string();
    let fine = line(json!([1, "player", {}]));
    for (body, message) in [
        (line(json!([1, "ghost", {}])), "line 2: the header has no kind `ghost`"),
        (line(json!([1, "player", {"mana": 1}])), "line 2: `player` has no field `mana`"),
        (
            line(json!([1, "entity", {"event": 1024}])),
            "line 2: `event` of `entity` cannot hold 1024",
        ),
        (line(json!([1 << 20, "player", {}])), "line 2: id 1048576 is not below"),
        (format!("{fine}\n{fine}"), "line 3: tick 5 does not ascend"),
        (fine[..20].to_owned(), "line 2: EOF"),
    ] {
        let error = pack(format!("{}\n{body}", header()).as_bytes(), Vec::new()).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
    }

    let error =
        pack(&br#"{"format": "snapshot-trace/2", "kinds": {}}"#[..], Vec::new()).unwrap_err();
    assert!(error.to_string().contains("not `snapshot-trace/1`"), "{error}");

    let packets = packed(made_up_match(4, |_| Some(1)).as_bytes());
    let without_a_base = packets.lines().take(2).chain(packets.lines().skip(3)).collect::<Vec<_>>();
    let error = unpack(without_a_base.join("\n").as_bytes(), Vec::new()).unwrap_err();
    assert_eq!(error.to_string(), "line 3: the snapshot builds on one that was never decoded");
}
