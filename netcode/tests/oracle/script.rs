//! Does random things to the server's world, and notes what the checks have to know of them.

use crate::zoo::*;
use fragwire::glam::{Vec2, Vec3};
use fragwire::{EntityId, Interest, PlayerId, Prediction, Rng, Tick, Time, Viewer, World};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

/// The most ancestors that the script gives anything.
const MAX_DEPTH: usize = 2;

/// What has been done to one entity.
#[derive(Debug, Default)]
pub struct Past {
    /// When its parent, its owner or its prediction last changed.
    pub relinked: Time,
    /// When the script last did anything to it, which a prediction cannot foresee.
    pub touched: Time,
    /// Each change to its [`Beast::look`], with the result.
    pub looks: Vec<(Time, Tick, String)>,
    pub teleported: Option<Time>,
    /// The serial numbers of all that have been its ancestors.
    ancestors: BTreeSet<u32>,
    /// The last tick in which the interest hid it.
    pub hidden_until: Option<Tick>,
    /// Whether nothing has ever made it relevant.
    pub is_secret: bool,
    pub reach: (f32, f32),
    /// Whether others than its owner have ever been let predict it.
    pub is_shared: bool,
    links: Option<Links>,
}

/// The last part says whether it is to be predicted, by whom, and whether it is then hidden.
type Links = (Option<EntityId>, Option<PlayerId>, Option<usize>, bool, (Prediction, bool));

#[derive(Clone, Default)]
pub struct Curtain(Arc<Mutex<BTreeSet<u32>>>);

impl Curtain {
    pub fn hides(&self, serial: u32) -> bool {
        self.0.lock().unwrap().contains(&serial)
    }
}

impl Interest<Zoo> for Curtain {
    fn priority(&mut self, _: &World<Zoo>, _: &Viewer, _: EntityId, it: &Animal) -> Option<f32> {
        (!self.hides(it.serial)).then_some(1.0 + (it.serial % 3) as f32)
    }

    fn is_near(&mut self, _: &World<Zoo>, viewer: &Viewer, _: EntityId, it: &Animal) -> bool {
        (viewer.connection.0 + u64::from(it.serial)).is_multiple_of(2)
    }
}

pub struct Script {
    pub rng: Rng,
    pub curtain: Curtain,
    pub pasts: BTreeMap<u32, Past>,
    pub players: Vec<PlayerId>,
    pub population: usize,
    /// Whether it lets clients predict what they do not own.
    pub shares: bool,
    now: Time,
    last_serial: u32,
}

impl Script {
    pub fn new(rng: Rng, population: usize) -> Self {
        let (curtain, pasts, players) = Default::default();
        Self {
            rng,
            curtain,
            pasts,
            players,
            population,
            shares: false,
            now: Time::ZERO,
            last_serial: 0,
        }
    }

    pub fn populate(&mut self, world: &mut World<Zoo>) {
        (0..self.population).for_each(|_| _ = self.spawn(world));
        self.players.clone().into_iter().for_each(|player| self.give_body(world, player));
    }

    pub fn give_body(&mut self, world: &mut World<Zoo>, player: PlayerId) {
        let body = self.spawn(world);
        self.pasts.entry(self.last_serial).or_default().is_secret = false;
        world.control(player, &[body]).unwrap();
    }

    /// Does one thing, or several, which often fall on one entity.
    pub fn act(&mut self, world: &mut World<Zoo>, now: Time) {
        self.now = now;
        let mut subject = self.any(world);
        loop {
            self.act_on(world, subject);
            self.observe(world, now);
            if self.rng.below(5) >= 2 {
                break;
            } else if self.rng.below(2) == 0 {
                subject = world.parent(subject).unwrap_or_else(|| self.any(world));
            }
        }
    }

    /// The entity and all that can be drawn as its ancestors, each of which has its own moment.
    pub fn family(&self, serial: u32) -> Vec<u32> {
        let mut family = vec![serial];
        for next in 0.. {
            let Some(member) = family.get(next) else { break };
            for ancestor in self.pasts.get(member).into_iter().flat_map(|past| &past.ancestors) {
                family.extend(Some(ancestor).filter(|it| !family.contains(it)));
            }
        }
        family
    }

    /// Brings the pasts up to date, after a tick or a change between ticks.
    pub fn observe(&mut self, world: &World<Zoo>, now: Time) {
        self.now = now;
        let serial = |id| world.get(id).map(|animal| animal.serial);
        for (id, animal) in world.iter() {
            let past = self.pasts.entry(animal.serial).or_default();
            let owner = world.owner(id);
            let place =
                owner.and_then(|owner| world.controlled(owner).iter().position(|it| *it == id));
            let has_parent = world.parent(id).and_then(serial).is_some();
            let prediction = world.prediction(id);
            let is_shared = prediction != Prediction::Owner;
            past.is_shared |= is_shared;
            // What brings a hidden one into view, such as a child, is not followed.
            let is_veiled = is_shared && self.curtain.hides(animal.serial);
            past.relinked = if is_veiled { now } else { past.relinked };
            let links = (world.parent(id), owner, place, has_parent, (prediction, is_veiled));
            if past.links.replace(links).map_or(animal.ends.is_some(), |before| before != links) {
                past.relinked = now;
            }
            past.ancestors.extend(ancestors(world, id).filter_map(serial));
            if past.touched == now {
                let look = animal.look();
                if past.looks.last().is_none_or(|(.., last)| *last != look) {
                    past.looks.push((now, world.tick(), look));
                }
            }
            past.reach = (past.reach.0.min(animal.reach), past.reach.1.max(animal.reach));
            if self.curtain.hides(animal.serial) {
                past.hidden_until = Some(world.tick() + 1);
            }
        }
    }

    fn act_on(&mut self, world: &mut World<Zoo>, id: EntityId) {
        let (other, kind) = (self.any(world), self.rng.below(16));
        let player = self.players.get(self.rng.below(2) as usize).or(self.players.first()).copied();
        let Some((animal, player)) = world.get(id).cloned().zip(player) else {
            self.spawn(world);
            return;
        };
        if matches!(kind, 2..=8 | 11) {
            for serial in [id, other].into_iter().filter_map(|id| Some(world.get(id)?.serial)) {
                self.pasts.entry(serial).or_default().is_secret = false;
            }
        }
        self.pasts.entry(animal.serial).or_default().touched = self.now;
        if self.shares && self.rng.below(3) == 0 {
            let all = [Prediction::Owner, Prediction::Near, Prediction::Everyone];
            return world.set_prediction(id, all[self.rng.below(3) as usize]);
        }
        match kind {
            0 => _ = self.spawn(world),
            1 if world.iter().count() >= self.population => self.despawn(world, id),
            2 | 3 => {
                let mut set = world.controlled(player).to_vec();
                match set.iter().position(|held| *held == id) {
                    Some(place) => drop(set.remove(place)),
                    None => set.insert(self.rng.below(set.len() as u64 + 1) as usize, id),
                }
                set.truncate(3);
                world.control(player, &set).unwrap();
            }
            4 => world.set_owner(id, (self.rng.below(2) == 0).then_some(player)),
            5 | 6 => self.attach(world, id, Some(other)),
            7 => self.attach(world, id, None),
            8 => _ = world.bundle(&[id, other][..if id == other { 1 } else { 2 }]),
            9 => {
                let at = self.place();
                let animal = world.get_mut(id).unwrap();
                (animal.at, animal.yaw) = (at, at.x);
                self.teleport(world, id);
            }
            10 => {
                let beast = Beast::clone(&animal);
                let is_tame = matches!(animal, Animal::Tame(_));
                *world.get_mut(id).unwrap() =
                    if is_tame { Animal::Wild } else { Animal::Tame }(beast);
                // Turning back in the same tick would hide it.
                self.teleport(world, id);
            }
            11 => {
                let mut hidden = self.curtain.0.lock().unwrap();
                _ = hidden.remove(&animal.serial) || hidden.insert(animal.serial);
            }
            12 | 13 => self.steer(world.get_mut(id).unwrap()),
            _ => self.change_at_once(world.get_mut(id).unwrap()),
        }
    }

    fn spawn(&mut self, world: &mut World<Zoo>) -> EntityId {
        self.last_serial += 1;
        let mut beast = Beast { stamp: world.tick(), ..Beast::new(self.last_serial, self.place()) };
        self.steer(&mut beast);
        if self.rng.below(8) == 0 {
            self.curtain.0.lock().unwrap().insert(beast.serial);
        }
        let is_secret = self.curtain.hides(beast.serial);
        self.pasts.insert(beast.serial, Past { is_secret, ..Past::default() });
        let id = world.spawn(Animal::Tame(beast));
        if self.shares && self.rng.below(3) == 0 {
            self.pasts.entry(self.last_serial).or_default().touched = self.now;
            world.set_prediction(id, Prediction::Everyone);
        }
        id
    }

    fn despawn(&mut self, world: &mut World<Zoo>, id: EntityId) {
        let ids = world.iter().map(|(child, _)| child);
        let children: Vec<_> = ids.filter(|child| world.parent(*child) == Some(id)).collect();
        if self.rng.below(4) > 0 {
            children.into_iter().for_each(|child| self.attach(world, child, None));
        }
        world.despawn(id);
    }

    /// Changes the parent, and leaves the entity where it is in the world.
    fn attach(&mut self, world: &mut World<Zoo>, id: EntityId, parent: Option<EntityId>) {
        let height = world.iter().filter_map(|(it, _)| ancestors(world, it).position(|a| a == id));
        let height = height.max().map_or(0, |height| height + 1);
        let depth = parent.map_or(0, |parent| 1 + ancestors(world, parent).count());
        let Some(frame) =
            parent.map_or(Some(Animal::Tame(Beast::default())), |it| placed(world, it))
        else {
            return;
        };
        let before = placed(world, id);
        if height + depth > MAX_DEPTH || world.attach(id, parent).is_err() {
            return;
        }
        let Some(before) = before else { return self.teleport(world, id) };
        let animal = world.get_mut(id).unwrap();
        (animal.at, animal.yaw) = (before.at - frame.at, before.yaw - frame.yaw);
        animal.facing = frame.facing.inverse() * before.facing;
    }

    fn teleport(&mut self, world: &mut World<Zoo>, id: EntityId) {
        let animal = world.get_mut(id).unwrap();
        animal.teleports += 1;
        self.pasts.entry(animal.serial).or_default().teleported = Some(self.now);
        world.teleport(id);
    }

    fn steer(&mut self, beast: &mut Beast) {
        let axis = Vec3::from_array([(); 3].map(|()| self.signed())).normalize_or(Vec3::Z);
        let pace = [0.0, 0.99, 0.99, self.signed()][self.rng.below(4) as usize];
        beast.velocity = Vec2::from_angle(4.0 * self.signed()) * SPEED * pace;
        beast.spin = axis * SPIN * pace;
    }

    fn change_at_once(&mut self, beast: &mut Beast) {
        let share = self.rng.fraction() as f32;
        match self.rng.below(6) {
            0 => beast.reach += Beast::LEAP.copysign(self.signed()),
            1 => beast.health = if beast.health > 50.0 { 0.0 } else { 100.0 },
            2 => beast.wing = (share > 0.3).then_some(5.0 + share),
            3 => beast.bag = vec![3.0 + share; self.rng.below(3) as usize],
            4 => beast.mood = if share > 0.3 { Mood::Angry(1.0 + share) } else { Mood::Calm },
            _ => beast.name = self.rng.below(1000).to_string(),
        }
    }

    /// Favours what players control, since most can go wrong there.
    fn any(&mut self, world: &World<Zoo>) -> EntityId {
        let owned = world.iter().filter(|(id, _)| world.owner(*id).is_some());
        let ids: Vec<_> = world.iter().chain(owned).map(|(id, _)| id).collect();
        ids.get(self.rng.below(ids.len().max(1) as u64) as usize).copied().unwrap_or_default()
    }

    fn place(&mut self) -> Vec2 {
        Vec2::new(self.signed(), self.signed()) * 100.0
    }

    fn signed(&mut self) -> f32 {
        2.0 * self.rng.fraction() as f32 - 1.0
    }
}
