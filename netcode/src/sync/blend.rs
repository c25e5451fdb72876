use super::links::MAX_ANCESTORS;
use super::trailer::Trailer;
use super::{Game, Layout};
use crate::base::EntityId;
use crate::schema::{KindId, restore, restore_shifted};

/// One state of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct State<'a> {
    pub kind: KindId,
    pub words: &'a [u32],
}

impl<'a> From<(KindId, &'a [u32])> for State<'a> {
    fn from((kind, words): (KindId, &'a [u32])) -> Self {
        Self { kind, words }
    }
}

impl State<'_> {
    pub fn trailer(self) -> Trailer {
        Trailer::of(self.words)
    }

    /// The game's words, without the trailer.
    pub fn own_words(&self) -> &[u32] {
        &self.words[..self.words.len().saturating_sub(Trailer::WORDS)]
    }

    /// Whether the entity moved from here to `later`, as opposed to jumping or becoming another kind.
    pub fn leads_to(self, later: Self) -> bool {
        self.kind == later.kind && !self.trailer().jumps_to(later.trailer())
    }
}

/// An entity at a moment between its states. Client and server both draw from this, so a rewound
/// entity is bit for bit the one that was shown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pose<'a> {
    /// Gives the fields that step.
    pub base: State<'a>,
    /// Two states, and the share of their difference that the blending fields add to the base.
    motion: Option<(&'a [u32], &'a [u32], f32)>,
    /// What is left of a correction, for each field.
    error: &'a [f32],
}

impl<'a> Pose<'a> {
    pub fn still(base: State<'a>) -> Self {
        Self { base, motion: None, error: &[] }
    }

    /// `share` of the way from one state to the next. From 1 on, it extrapolates past the next.
    pub fn between(from: State<'a>, to: State<'a>, share: f32) -> Self {
        let (base, share) = if share < 1.0 { (from, share) } else { (to, share - 1.0) };
        let moves = share > 0.0 && from != to && from.leads_to(to);
        Self { base, motion: moves.then_some((from.words, to.words, share)), error: &[] }
    }

    /// The later state, with its blending fields taken `share` of the way back to the earlier.
    pub fn short_of(earlier: State<'a>, later: State<'a>, share: f32) -> Self {
        let moves = share > 0.0 && earlier != later && earlier.leads_to(later);
        let motion = moves.then_some((later.words, earlier.words, share));
        Self { base: later, motion, error: &[] }
    }

    pub fn with_error(self, error: &'a [f32]) -> Self {
        Self { error, ..self }
    }

    /// The entity as the game's type, relative to its parent if it has one.
    pub fn entity<G: Game>(self, layout: &Layout) -> G::Entity {
        if self.motion.is_none() && self.error.is_empty() {
            return restore(self.base.kind, self.base.words);
        }
        self.with_shift(layout, |shift| restore_shifted(self.base.kind, self.base.words, shift))
    }

    /// Calls `read` with what each field adds to its base value.
    pub fn with_shift<T>(self, layout: &Layout, read: impl FnOnce(&[f32]) -> T) -> T {
        /// Kinds with more fields than this are rare enough to allocate.
        const ON_STACK: usize = 128;

        let (mut small, mut large) = ([0.0; ON_STACK], Vec::new());
        let shift = small.get_mut(..self.base.words.len()).unwrap_or_else(|| {
            large.resize(self.base.words.len(), 0.0);
            &mut large
        });
        if let Some((from, to, share)) = self.motion {
            layout.kind(self.base.kind).difference(from, to, shift);
            shift.iter_mut().for_each(|field| *field *= share);
        }
        shift.iter_mut().zip(self.error).for_each(|(field, error)| *field += error);
        read(shift)
    }

    /// The entity in world space, or `None` if it or one of its ancestors has no pose.
    pub fn placed<G: Game>(
        id: EntityId,
        layout: &Layout,
        pose_of: &impl Fn(EntityId) -> Option<Self>,
    ) -> Option<G::Entity> {
        placed::<G>(id, MAX_ANCESTORS, &|id| {
            pose_of(id).map(|pose| (pose.entity::<G>(layout), pose.base.trailer().parent))
        })
    }
}

/// Applies [`Game::place`] down a chain of at most `ancestors` parents.
pub(super) fn placed<G: Game>(
    id: EntityId,
    ancestors: usize,
    with_parent: &impl Fn(EntityId) -> Option<(G::Entity, Option<EntityId>)>,
) -> Option<G::Entity> {
    let (mut entity, parent) = with_parent(id)?;
    if let Some(parent) = parent {
        G::place(&mut entity, &placed::<G>(parent, ancestors.checked_sub(1)?, with_parent)?);
    }
    Some(entity)
}
