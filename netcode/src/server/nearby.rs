use super::{Interest, Viewer};
use crate::base::EntityId;
use crate::sync::{Game, World};
use glam::{IVec3, Vec3};
use std::collections::HashMap;

/// Cells are this many to a radius: finer ones would list fewer strangers, but cost more look-ups.
const CELLS_A_RADIUS: f32 = 2.0;
/// The priority at the edge, where it is 1 at the eye.
const EDGE_PRIORITY: f32 = 0.25;

/// An [`Interest`] that sends each client what is within a radius of its eye, the nearest most often.
///
/// It keeps a grid, so entities that are far away or that stand still cost a client nothing to skip.
pub struct Nearby<G: Game> {
    radius: f32,
    position: fn(&G::Entity) -> Option<Vec3>,
    /// The entities in each cell. Those that have no position are under `None`.
    cells: HashMap<Option<IVec3>, Vec<EntityId>>,
    /// By index: the entity that is filed, and where.
    filed: Vec<Option<(EntityId, Option<IVec3>)>>,
    /// The corners of the cells that were ever used, so that a flat world is searched as one.
    bounds: Option<(IVec3, IVec3)>,
    eye: Option<Vec3>,
}

impl<G: Game> Nearby<G> {
    /// `position` gives where an entity is in the world, or `None` for one that everyone is sent.
    /// A client with no eye is sent only those.
    pub fn new(radius: f32, position: fn(&G::Entity) -> Option<Vec3>) -> Self {
        let radius = radius.max(f32::MIN_POSITIVE);
        Self { radius, position, cells: HashMap::new(), filed: Vec::new(), bounds: None, eye: None }
    }

    fn cell(&self, position: Vec3) -> IVec3 {
        (position * (CELLS_A_RADIUS / self.radius)).floor().as_ivec3()
    }

    fn refile(&mut self, world: &World<G>, id: EntityId) {
        let index = id.index() as usize;
        self.filed.resize(self.filed.len().max(index + 1), None);
        let place = |entity| (id, (self.position)(entity).map(|position| self.cell(position)));
        let (old, new) = (self.filed[index], world.get(id).map(place));
        let is_stale_news = new.is_none() && old.is_some_and(|(filed, _)| filed != id);
        if old == new || is_stale_news {
            return;
        }
        if let Some((old, cell)) = old {
            self.cells.entry(cell).or_default().retain(|filed| *filed != old);
        }
        if let Some((_, cell)) = new {
            self.cells.entry(cell).or_default().push(id);
            if let Some(cell) = cell {
                let (low, high) = self.bounds.unwrap_or((cell, cell));
                self.bounds = Some((low.min(cell), high.max(cell)));
            }
        }
        self.filed[index] = new;
    }
}

impl<G: Game> Interest<G> for Nearby<G> {
    fn prepare(&mut self, world: &World<G>, changed: &[EntityId]) {
        if self.filed.is_empty() {
            world.iter().for_each(|(id, _)| self.refile(world, id));
        }
        changed.iter().for_each(|&id| self.refile(world, id));
    }

    fn reset(&mut self) {
        *self = Self::new(self.radius, self.position);
    }

    fn candidates(&mut self, world: &World<G>, viewer: &Viewer<'_>, ids: &mut Vec<EntityId>) {
        ids.extend(self.cells.get(&None).into_iter().flatten());
        self.eye = viewer.eye.and_then(|eye| (self.position)(world.get(eye)?));
        let Some((eye, (low, high))) = self.eye.zip(self.bounds) else { return };
        let (from, to) = (self.cell(eye - self.radius), self.cell(eye + self.radius));
        // Rounding far from the origin must not turn a few cells into billions.
        let to = to.min(from.saturating_add(IVec3::splat(2 * CELLS_A_RADIUS as i32 + 1)));
        let (from, to) = (from.max(low), to.min(high));
        for x in from.x..=to.x {
            for y in from.y..=to.y {
                for z in from.z..=to.z {
                    ids.extend(self.cells.get(&Some(IVec3::new(x, y, z))).into_iter().flatten());
                }
            }
        }
    }

    fn priority(
        &mut self,
        _: &World<G>,
        _: &Viewer<'_>,
        _: EntityId,
        entity: &G::Entity,
    ) -> Option<f32> {
        let Some(position) = (self.position)(entity) else { return Some(1.0) };
        let share = position.distance(self.eye?) / self.radius;
        (share <= 1.0).then_some(1.0 - share * (1.0 - EDGE_PRIORITY))
    }
}
