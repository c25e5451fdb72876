//! Puts attached entities into the world, through their parents.

use super::links::MAX_ANCESTORS;
use super::{Game, GameLayout, Moment};
use crate::base::EntityId;
use crate::schema::Unrounded;

/// An entity in its parent's space.
pub(crate) struct Local<G: Game> {
    pub entity: G::Entity,
    pub parent: Option<EntityId>,
    /// The moment at which it is interpolated, unless it is about to jump.
    pub moment: Option<Moment>,
    /// While it changes parents: its next state, that one's parent, and how far it has got.
    pub next: Option<(G::Entity, Option<EntityId>, f32)>,
}

/// An entity in the world.
pub(crate) struct Placed<G: Game> {
    pub entity: G::Entity,
    /// The moment, if it and all its ancestors are interpolated at the same.
    pub moment: Option<Moment>,
    pub ancestors: usize,
    /// Whether it stands at its old parent until it jumps to the new one.
    pub is_about_to_jump: bool,
}

impl<G: Game> Local<G> {
    /// Applies [`Game::place`]. `None` if the parent is not there, or has too many ancestors.
    ///
    /// Fields in two parents' spaces cannot be blended, so a change of parent is blended in the
    /// world's. That is the true motion only if all three are drawn at one moment.
    pub fn place(
        self,
        layout: &GameLayout,
        mut parent_of: impl FnMut(EntityId) -> Option<Placed<G>>,
    ) -> Option<Placed<G>> {
        let mut place = |entity, parent: Option<EntityId>| {
            let mut placed =
                Placed { entity, moment: self.moment, ancestors: 0, is_about_to_jump: false };
            if let Some(parent) = parent {
                let parent = parent_of(parent).filter(|it| it.ancestors < MAX_ANCESTORS)?;
                G::place(&mut placed.entity, &parent.entity);
                placed.moment = self.moment.filter(|_| self.moment == parent.moment);
                placed.ancestors = parent.ancestors + 1;
            }
            Some(placed)
        };
        let mut placed = place(self.entity, self.parent)?;
        if let Some((next, parent, share)) = self.next {
            let next = placed.moment.and_then(|_| place(next, parent));
            match next.filter(|next| next.moment.is_some()) {
                Some(next) => {
                    placed.entity = blend::<G>(layout, &placed.entity, &next.entity, share)
                }
                None => placed.is_about_to_jump = true,
            }
        }
        Some(placed)
    }

    /// The entity in the world, or `None` if it or one of its ancestors is not there.
    pub fn in_world(
        id: EntityId,
        layout: &GameLayout,
        local: &impl Fn(EntityId) -> Option<Self>,
    ) -> Option<G::Entity> {
        Some(Self::with_ancestors(id, MAX_ANCESTORS, layout, local)?.entity)
    }

    fn with_ancestors(
        id: EntityId,
        most: usize,
        layout: &GameLayout,
        local: &impl Fn(EntityId) -> Option<Self>,
    ) -> Option<Placed<G>> {
        local(id)?.place(layout, |id| Self::with_ancestors(id, most.checked_sub(1)?, layout, local))
    }
}

fn blend<G: Game>(layout: &GameLayout, from: &G::Entity, to: &G::Entity, share: f32) -> G::Entity {
    let [mut start, mut end] = <[Unrounded; 2]>::default();
    start.set(from, &layout.schema);
    end.set(to, &layout.schema);
    if start.kind != end.kind {
        return from.clone();
    }
    let kind = layout.kind(start.kind);
    let mut offset = vec![0.0; kind.fields.len()];
    kind.offset(start.numbers(), end.numbers(), &mut offset);
    offset.iter_mut().for_each(|field| *field *= f64::from(share));
    start.moved_by(from.clone(), &offset, &layout.schema)
}
