//! Compares each of a client's frames with the one before.

use crate::script::Script;
use crate::zoo::*;
use fragwire::{Change, Client, EntityId, World};
use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

/// A frame's entities, by serial number.
pub type Frame = BTreeMap<u32, (EntityId, Animal)>;

/// The default `correction_half_life`, in seconds.
const HALF_LIFE: f32 = 0.05;
/// A clock may run this much faster than time, to follow a worse link.
const FASTEST_CLOCK: f32 = 3.0;

/// One way of moving: its name, its top speed, its step, and the distance between two entities.
type Measure = (&'static str, f32, f32, fn(&Beast, &Beast) -> f32);

const MEASURES: [Measure; 3] = [
    ("position", SPEED, 0.004, |a, b| a.at.distance(b.at)),
    ("yaw", SPIN, 0.001, |a, b| ((a.yaw - b.yaw + PI).rem_euclid(TAU) - PI).abs()),
    // A blend of two rotations is fastest half way.
    ("facing", SPIN * 4.0 / PI, 0.004, |a, b| {
        let turn = a.facing * b.facing.inverse();
        2.0 * turn.xyz().length().atan2(turn.w.abs())
    }),
];

/// A new gap starts to fade only in the frame after the one that shows it.
#[derive(Clone, Copy, Default)]
struct Gap {
    most: f32,
    measured: f32,
}

/// What a frame is judged by.
pub struct Facts<'a> {
    pub client: &'a Client<Zoo>,
    pub truth: &'a World<Zoo>,
    pub script: &'a Script,
    pub seconds: f32,
    /// Whether the prediction has been put back in this frame.
    pub is_restored: bool,
    pub has_rejected: bool,
    /// The seconds of pause in what it makes up after a stall. Ticks do not count them.
    pub missed_pause: f32,
}

impl Facts<'_> {
    fn share_left(&self) -> f32 {
        0.5f32.powf(self.seconds / HALF_LIFE)
    }
}

#[derive(Default)]
pub struct Eye {
    pub frame: Frame,
    pub strides: u64,
    render_tick: f64,
    /// What the last frame left of a gap.
    share_left: f32,
    /// For each entity and measure, the most that its drawn state can be from where it belongs.
    gaps: BTreeMap<u32, [Gap; 3]>,
    /// The seconds by which an entity has gone back to an older state, as much as has yet to fade.
    /// Its gap closes while that state catches up, and on a turning path the two can add up.
    setbacks: BTreeMap<u32, f32>,
    /// Each entity as the server last had it, since it is still drawn after it is destroyed.
    truths: BTreeMap<u32, Animal>,
    /// What a game that follows the change feed would draw.
    mirror: BTreeMap<EntityId, Animal>,
}

impl Eye {
    pub fn start_world(&mut self) {
        let (strides, mirror) = (self.strides, std::mem::take(&mut self.mirror));
        *self = Self { strides, mirror, ..Self::default() };
    }

    pub fn look(&mut self, facts: &Facts<'_>) -> Result<(), String> {
        let before = std::mem::replace(&mut self.frame, draw(facts.client, facts.script)?);
        for (serial, (id, was)) in &before {
            match self.frame.get(serial) {
                Some((id, is)) => self.measure_gap(facts, *id, was, &is.clone()),
                None => self.check_going(facts, *id, was)?,
            }
        }
        for (serial, (_, was)) in &before {
            if let Some((id, is)) = self.frame.get(serial) {
                self.strides += u64::from(self.check_stride(facts, &before, *id, was, is)?);
                let ticks = was.stamp.0.saturating_sub(is.stamp.0) as f32;
                let setback = self.setbacks.entry(*serial).or_default();
                *setback *= facts.share_left();
                *setback += ticks / facts.client.tick_rate().unwrap_or(1) as f32;
            }
        }
        self.share_left = facts.share_left();
        let render_tick = facts.client.render_tick();
        if std::mem::replace(&mut self.render_tick, render_tick) > render_tick {
            return Err("the drawn time ran backwards".into());
        }
        Ok(())
    }

    pub fn take_changes(&mut self, client: &mut Client<Zoo>) -> Result<(), String> {
        for change in client.changes() {
            match change {
                Change::Spawned(id) | Change::Changed(id) => {
                    self.mirror.insert(id, client.entity(id).ok_or("a change to nothing")?);
                }
                Change::LeftView(id) | Change::Destroyed(id) => drop(self.mirror.remove(&id)),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn follow_changes(&mut self, client: &mut Client<Zoo>) -> Result<(), String> {
        self.take_changes(client)?;
        // A quaternion's length is no change.
        let is_same = |a: &Beast, b: &Beast| {
            a.facing.abs_diff_eq(b.facing, 1e-6) && *a == Beast { facing: a.facing, ..b.clone() }
        };
        let is_mirrored = |id, is| self.mirror.get(id).is_some_and(|held| is_same(held, is));
        match self.frame.values().find(|(id, animal)| !is_mirrored(id, animal)) {
            Some((id, is)) => {
                Err(format!("the feed has {id} as\n{:?}\nand not as\n{is:?}", self.mirror.get(id)))
            }
            None if self.mirror.len() > self.frame.len() => Err("the feed has left a ghost".into()),
            None => Ok(()),
        }
    }

    /// Whatever an entity is drawn from lies between its drawn state and the newest that anyone has.
    fn measure_gap(&mut self, facts: &Facts<'_>, id: EntityId, was: &Animal, is: &Animal) {
        self.truths.extend(placed(facts.truth, id).map(|truth| (was.serial, truth)));
        let truth = self.truths.get(&was.serial).cloned();
        let places = [truth, facts.client.world().and_then(|world| placed(world, id))];
        let worlds = [Some(facts.truth), facts.client.world()];
        let horizon = facts.truth.tick().max(facts.client.tick()).0 as f32 + 1.0;
        let states = worlds.iter().flatten().flat_map(|it| it.get(id));
        let has_moved = states.chain(&places[0]).any(|it| it.stamp > was.stamp);
        let drawn_tick =
            (self.render_tick as f32).min(if has_moved { was.stamp.0 as f32 } else { horizon });
        let behind = (horizon - drawn_tick) / facts.client.tick_rate().unwrap_or(1) as f32
            + facts.missed_pause
            + self.setbacks.get(&was.serial).unwrap_or(&0.0);
        let gaps = self.gaps.entry(was.serial).or_default();
        for (gap, (_, speed, _, distance)) in gaps.iter_mut().zip(MEASURES) {
            let [before, after] = [was, is].map(|drawn| {
                let away = places.iter().flatten().map(|place| distance(drawn, place));
                away.fold(0.0, f32::max) + speed * behind
            });
            let most = before.max(gap.measured).max(gap.most * self.share_left);
            *gap = Gap { most, measured: before.max(after) };
        }
    }

    /// Returns `false` for a teleport.
    fn check_stride(
        &self,
        facts: &Facts<'_>,
        before: &Frame,
        id: EntityId,
        was: &Animal,
        is: &Animal,
    ) -> Result<bool, String> {
        let family = facts.script.family(was.serial);
        let has_jumped = |serial: &u32| {
            let teleports = |frame: &Frame| frame.get(serial).map(|(_, animal)| animal.teleports);
            teleports(before).zip(teleports(&self.frame)).is_some_and(|(a, b)| a != b)
        };
        // A client may see only one of a parent's teleport and a change of parent close to it.
        let pasts = || family.iter().filter_map(|serial| facts.script.pasts.get(serial));
        let is_recent = |at| facts.client.now().since(at).as_secs_f32() < 2.5;
        let is_unclear = pasts().skip(1).any(|past| past.teleported.is_some_and(is_recent))
            && pasts().any(|past| is_recent(past.relinked));
        // It can leave the view, or be rejected as a spawn, and come back within one frame.
        let is_respawned = facts.has_rejected || id.index() >= EntityId::MAX_INDEX;
        let is_new = before[&was.serial].0 != id && is_respawned || self.was_hidden(facts, was);
        if is_unclear || is_new || family.iter().any(has_jumped) {
            return Ok(false);
        }
        for (number, (name, speed, step, distance)) in MEASURES.into_iter().enumerate() {
            let gap: f32 =
                family.iter().filter_map(|it| Some(self.gaps.get(it)?[number].most)).sum();
            let motion = speed * family.len().min(4) as f32 * FASTEST_CLOCK * facts.seconds;
            let allowed = motion + gap * (1.0 - facts.share_left()) + step;
            let stride = distance(was, is);
            if stride > allowed {
                return Err(format!("the {name} of {id} moved by {stride}, and may by {allowed}"));
            }
        }
        Ok(true)
    }

    fn was_hidden(&self, facts: &Facts<'_>, was: &Animal) -> bool {
        // The drawn time counts guessed motion, of up to 50 ms.
        let drawn =
            self.render_tick - f64::from(facts.client.tick_rate().unwrap_or(1).div_ceil(20));
        let hidden_until = facts.script.pasts.get(&was.serial).and_then(|past| past.hidden_until);
        hidden_until.is_some_and(|until| until.0 as f64 >= drawn)
    }

    fn check_going(&self, facts: &Facts<'_>, id: EntityId, was: &Animal) -> Result<(), String> {
        let may_go = facts.truth.iter().all(|(_, animal)| animal.serial != was.serial)
            || self.was_hidden(facts, was)
            || was.ends.is_some_and(|end| end <= facts.client.tick())
            // A spawn that the server has not confirmed lasts only while the prediction makes it.
            || id.index() >= EntityId::MAX_INDEX && (facts.is_restored || facts.has_rejected || facts.client.is_paused());
        if may_go { Ok(()) } else { Err(format!("{id} has vanished")) }
    }
}

pub fn draw(client: &Client<Zoo>, script: &Script) -> Result<Frame, String> {
    let mut frame = Frame::new();
    for (id, animal) in client.entities() {
        check_values(&animal, script)?;
        if let Some((twin, _)) = frame.insert(animal.serial, (id, animal)) {
            return Err(format!("{twin} is drawn again as {id}"));
        }
    }
    Ok(frame)
}

fn check_values(beast: &Beast, script: &Script) -> Result<(), String> {
    let (least, most) = script.pasts.get(&beast.serial).map_or((0.0, 0.0), |past| past.reach);
    let clip = 10.0 * f32::from(beast.clip);
    let anger = if let Mood::Angry(anger) = beast.mood { anger } else { 1.0 };
    let checks = [
        ("fuel", (0.0..=100.0).contains(&beast.fuel)),
        ("heat", (0.0..=1.0).contains(&beast.heat)),
        ("charge", (10..=200).contains(&beast.charge)),
        ("health", (0.0..=100.0).contains(&beast.health)),
        ("reach", (least - Beast::LEAP..=most + Beast::LEAP).contains(&beast.reach)),
        ("clip's time", (clip - 1.0..=clip + 1.5).contains(&beast.clip_time)),
        ("wing", beast.wing.is_none_or(|wing| (5.0..=6.0).contains(&wing))),
        ("bag", beast.bag.iter().all(|item| (3.0..=4.0).contains(item))),
        ("anger", (1.0..=2.0).contains(&anger)),
        ("facing", beast.facing.is_normalized()),
    ];
    match checks.into_iter().find(|(_, holds)| !holds) {
        Some((name, _)) => Err(format!("the {name} is out of bounds in {beast:?}")),
        None => Ok(()),
    }
}
