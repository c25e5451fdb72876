//! A server and a client joined by a link that counts in ticks. Every decoded snapshot is checked
//! against a plain record of what the client was entitled to see.

use crate::base::{EntityId, Rng, Tick};
use crate::schema::{Audience, Encoding, Field, Kind, KindId, Schema};
use crate::snapshot::*;
use std::collections::BTreeMap;
use std::sync::Arc;

pub const TICK_RATE_HZ: u32 = 64;

/// One direction of the link.
#[derive(Clone, Copy, Debug, Default)]
pub struct Path {
    pub delay_ticks: u64,
    pub jitter_ticks: u64,
    pub loss: f64,
    pub duplicates: f64,
}

impl Path {
    fn send<T: Clone>(&self, rng: &mut Rng, now: Tick, item: T, queue: &mut Vec<(Tick, T)>) {
        for _ in 0..1 + usize::from(rng.fraction() < self.duplicates) {
            if rng.fraction() >= self.loss {
                let delay = self.delay_ticks + rng.below(self.jitter_ticks + 1);
                queue.push((now + delay, item.clone()));
            }
        }
    }
}

fn arrived<T>(queue: &mut Vec<(Tick, T)>, now: Tick) -> Vec<T> {
    queue.extract_if(.., |(due, _)| *due <= now).map(|(_, item)| item).collect()
}

#[derive(Clone, Debug)]
pub struct Thing {
    pub candidate: Candidate,
    pub kind: KindId,
    pub words: Vec<u32>,
    pub is_relevant: bool,
}

pub type Picture = BTreeMap<EntityId, (KindId, Vec<u32>)>;

pub struct Rig {
    pub schema: Arc<Schema>,
    pub rng: Rng,
    pub now: Tick,
    /// By index.
    pub things: BTreeMap<u32, Thing>,
    pub down: Path,
    pub up: Path,
    /// For each datagram.
    pub budget_bytes: usize,
    pub datagrams: usize,
    /// What the last of them has less.
    pub shortfall_bytes: usize,
    pub publisher: Option<Publisher>,
    pub history: History,
    pub encoder: Encoder,
    pub decoder: Decoder,
    pub last_snapshot: Vec<u8>,
    pub last_encoded: Encoded,
    pub decoded: usize,
    /// Those of them that lacked a datagram.
    pub incomplete: usize,
    pub removals: Vec<(EntityId, Removal)>,
    next_generation: u32,
    pictures: BTreeMap<Tick, Picture>,
    /// What the server takes each snapshot to tell.
    runs: BTreeMap<Tick, Vec<Run>>,
    destroyed_at: BTreeMap<EntityId, Tick>,
    snapshots: Vec<(Tick, Vec<u8>)>,
    acks: Vec<(Tick, Acks)>,
}

impl Rig {
    pub fn new(schema: Schema, depth_ticks: u64, seed: u64) -> Self {
        let schema = Arc::new(schema);
        let history = History::new(schema.clone(), TICK_RATE_HZ, depth_ticks);
        Self {
            rng: Rng::seeded(seed),
            now: Tick(0),
            things: BTreeMap::new(),
            down: Path::default(),
            up: Path::default(),
            budget_bytes: 1100,
            datagrams: 1,
            shortfall_bytes: 0,
            publisher: None,
            encoder: Encoder::new(&history),
            history,
            decoder: Decoder::new(schema.clone(), TICK_RATE_HZ, depth_ticks),
            schema,
            last_snapshot: Vec::new(),
            last_encoded: Encoded::default(),
            decoded: 0,
            incomplete: 0,
            removals: Vec::new(),
            next_generation: 0,
            pictures: BTreeMap::new(),
            runs: BTreeMap::new(),
            destroyed_at: BTreeMap::new(),
            snapshots: Vec::new(),
            acks: Vec::new(),
        }
    }

    pub fn set_link(&mut self, path: Path) {
        (self.down, self.up) = (path, path);
    }

    pub fn share_records(&mut self) {
        self.publisher = Some(Publisher::new(&self.history));
    }

    pub fn spawn(&mut self, index: u32, kind: KindId) -> EntityId {
        self.destroy(index);
        let id = EntityId::new(index, self.next_generation);
        self.next_generation += 1;
        let words = vec![0; self.schema.kinds()[usize::from(kind)].fields.len()];
        let candidate = Candidate::new(id);
        self.things.insert(index, Thing { candidate, kind, words, is_relevant: true });
        id
    }

    pub fn destroy(&mut self, index: u32) {
        if let Some(thing) = self.things.remove(&index) {
            self.destroyed_at.insert(thing.candidate.id, self.now);
        }
    }

    pub fn thing(&mut self, index: u32) -> &mut Thing {
        self.things.get_mut(&index).unwrap()
    }

    /// What the client may see now.
    pub fn picture(&self) -> Picture {
        let visible = |thing: &Thing| {
            let fields = &self.schema.kinds()[usize::from(thing.kind)].fields;
            let words = fields.iter().zip(&thing.words).map(|(field, &word)| {
                match (field.audience, thing.candidate.access) {
                    (Audience::Everyone, _)
                    | (Audience::Group, Audience::Group)
                    | (Audience::Group | Audience::Owner, Audience::Owner) => word,
                    _ => 0,
                }
            });
            (thing.candidate.id, (thing.kind, words.collect()))
        };
        self.things.values().filter(|thing| thing.is_relevant).map(visible).collect()
    }

    pub fn view(&self) -> Picture {
        self.decoder.entities().map(|seen| (seen.id, (seen.kind, seen.words.to_vec()))).collect()
    }

    /// Records the world and writes its snapshot, without sending it.
    pub fn write(&mut self) -> Vec<u8> {
        self.history.begin(self.now);
        for (&id, _) in self.destroyed_at.iter().filter(|(_, tick)| **tick + 64 >= self.now) {
            self.history.remove(id);
        }
        for thing in self.things.values() {
            self.history.set(thing.candidate.id, thing.kind, &thing.words);
        }
        let relevant = self.things.values().filter(|thing| thing.is_relevant);
        let candidates: Vec<_> = relevant.map(|thing| thing.candidate).collect();
        let mut bytes = Vec::new();
        self.publisher.iter_mut().for_each(Publisher::advance);
        let (datagram_bytes, publisher) = (self.budget_bytes, self.publisher.as_ref());
        let budget = Budget {
            datagram_bytes,
            total_bytes: datagram_bytes * self.datagrams - self.shortfall_bytes,
        };
        let options =
            Options { publisher, teaches: self.now.0 % 3 != 1, ..Options::within(budget) };
        self.last_encoded =
            self.encoder.encode_with(&self.history, &candidates, options, &mut bytes);
        let lens: Vec<_> = self.last_encoded.datagrams(&bytes).map(<[u8]>::len).collect();
        assert!(
            lens.len() <= self.datagrams && lens.iter().all(|&len| len <= datagram_bytes),
            "{lens:?}"
        );
        assert_eq!(lens.iter().sum::<usize>(), bytes.len());
        self.pictures.insert(self.now, self.picture());
        self.runs.insert(self.now, self.encoder.contents().runs.clone());
        self.last_snapshot.clone_from(&bytes);
        bytes
    }

    /// Runs one tick.
    pub fn step(&mut self) {
        let bytes = self.write();
        for datagram in self.last_encoded.datagrams(&bytes) {
            self.down.send(&mut self.rng, self.now, datagram.to_vec(), &mut self.snapshots);
        }
        for bytes in arrived(&mut self.snapshots, self.now) {
            self.receive(&bytes);
        }
        if let Some(acks) = self.decoder.acks() {
            self.up.send(&mut self.rng, self.now, acks, &mut self.acks);
        }
        for acks in arrived(&mut self.acks, self.now) {
            self.encoder.acknowledge(&self.history, acks);
        }
        self.now = self.now + 1;
    }

    pub fn run(&mut self, ticks: u64, mut change: impl FnMut(&mut Self)) {
        for _ in 0..ticks {
            change(self);
            self.step();
        }
    }

    /// Mends the link, leaves the world alone, and expects the client to catch up in `ticks`.
    pub fn settle(&mut self, ticks: u64) {
        self.set_link(Path::default());
        self.run(ticks, |_| {});
        assert_eq!(self.view(), self.picture());
        assert!(self.decoder.entities().all(|seen| seen.as_of == self.now - 1));
    }

    fn receive(&mut self, bytes: &[u8]) {
        let ages = |rig: &Self| rig.decoder.entities().map(|seen| (seen.id, seen.as_of)).collect();
        let before = ages(self);
        if let Some(tick) = self.decoder.conclude_before(bytes) {
            self.check(tick, before);
        }
        let before = ages(self);
        match self.decoder.decode(bytes) {
            Err(DecodeError::Stale) => {}
            Ok(_) if self.decoder.is_assembling() => assert_eq!(ages(self), before),
            result => self.check(result.unwrap(), before),
        }
    }

    fn check(&mut self, tick: Tick, mut before: BTreeMap<EntityId, Tick>) {
        self.decoded += 1;
        let received = self.decoder.acks().unwrap().received(tick);
        self.incomplete += usize::from(received != WHOLE);
        for seen in self.decoder.entities() {
            let (kind, words) = &self.pictures[&seen.as_of][&seen.id];
            assert_eq!((seen.kind, seen.words), (*kind, &words[..]), "{} at {tick}", seen.id);
            let told = Standing::of(seen.id.index(), &self.runs[&tick], received);
            assert_eq!(seen.as_of == tick, told == Standing::Current, "{} at {tick}", seen.id);
            assert!(before.remove(&seen.id) <= Some(seen.as_of), "{} stepped back", seen.id);
        }
        let removed = self.decoder.removed();
        assert!(removed.iter().map(|(id, _)| id).eq(before.keys()));
        for (id, removal) in removed {
            assert!(!self.pictures[&tick].contains_key(id), "{id} was taken for removed");
            let is_destroyed = self.destroyed_at.get(id).is_some_and(|&when| when <= tick);
            assert_eq!(*removal == Removal::Destroyed, is_destroyed, "{id} at {tick}");
        }
        self.removals.extend(removed);
    }
}

pub const MOVER: KindId = 0;
pub const PICKUP: KindId = 1;
/// The field of a mover that only its owner is sent.
pub const AMMO: usize = 3;

/// A rig with movers (three coordinates and ammunition) and pickups (one word).
pub fn arena(depth_ticks: u64) -> Rig {
    let int = |name| Field::new(name, Encoding::Int { bits: 24, signed: true });
    let mut ammo = int("ammo");
    ammo.audience = Audience::Owner;
    let mover = Kind::new("Mover", vec![int("x"), int("y"), int("z"), ammo]);
    let pickup = Kind::new("Pickup", vec![int("amount")]);
    Rig::new(Schema::new(vec![mover, pickup]).unwrap(), depth_ticks, 7)
}

impl Rig {
    pub fn spawn_many(&mut self, indices: std::ops::Range<u32>, kind: KindId) {
        for index in indices {
            self.spawn(index, kind);
        }
    }

    /// Sends every mover somewhere that cannot be predicted, at a cost of about six bytes.
    pub fn scatter(&mut self) {
        for thing in self.things.values_mut().filter(|thing| thing.kind == MOVER) {
            thing.words[..AMMO].fill_with(|| self.rng.below(1 << 13) as u32);
        }
    }

    /// How many ticks the stalest entity in the view is behind the server.
    pub fn worst_age(&self) -> u64 {
        self.decoder.entities().map(|seen| self.now.since(seen.as_of)).max().unwrap_or(0)
    }
}
