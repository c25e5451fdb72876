use super::blend::{State, placed};
use super::links::MAX_ANCESTORS;
use super::{Game, Moment, Pose, Sight, Timeline, World};
use crate::base::{EntityId, PlayerId};
use crate::snapshot::History;
use std::fmt;

#[derive(Clone, Copy)]
pub(super) enum Past<'a> {
    Present,
    History(&'a History, Sight),
    Timeline(&'a Timeline, Moment),
}

/// The world as one player was shown it. Entities are rebuilt when asked for, so nothing is moved
/// and nothing has to be put back.
///
/// ```
/// # mod race { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/race.rs")); }
/// # use race::*;
/// # let (mut wire, mut server, mut client) = playing();
/// # let (player, rival) = (client.players()[0], server.world_mut().spawn(Runner::default()));
/// # wire.play(&mut server, &mut client);
/// # (0..2).for_each(|_| wire.carry(&mut server, &mut client));
/// let mut step = server.next_tick().unwrap();
/// step.get_mut(rival).unwrap().distance = 30.0;
/// // The player gave this tick's input before the rival moved.
/// assert_eq!(step.rewind(player).get(rival).unwrap().distance, 0.0);
/// ```
#[must_use]
pub struct Rewound<'a, G: Game> {
    world: &'a World<G>,
    player: PlayerId,
    past: Past<'a>,
}

impl<'a, G: Game> Rewound<'a, G> {
    pub(super) fn new(world: &'a World<G>, player: PlayerId, past: Past<'a>) -> Self {
        Self { world, player, past }
    }

    /// The entity as it was drawn, or `None` if it was not there yet.
    pub fn get(&self, id: EntityId) -> Option<G::Entity> {
        placed::<G>(id, MAX_ANCESTORS, &|id| {
            let pose = match self.past {
                Past::History(history, sight) if !self.is_own(id) => pose_in(history, id, sight),
                Past::Timeline(timeline, at) if !self.is_own(id) => timeline.pose(id, at),
                _ => return Some((self.world.get(id)?.clone(), self.world.parent(id))),
            }?;
            Some((pose.entity::<G>(&self.world.layout), pose.base.trailer().parent))
        })
    }

    /// Every entity that was drawn and still exists, except those that the player predicts.
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, G::Entity)> {
        self.matching(|_| true)
    }

    /// Like [`iter`](Self::iter), but rebuilds only entities whose present state passes `wanted`.
    pub fn matching(
        &self,
        wanted: impl Fn(&G::Entity) -> bool,
    ) -> impl Iterator<Item = (EntityId, G::Entity)> {
        let others = self.world.iter().filter(move |(id, now)| wanted(now) && !self.is_own(*id));
        others.filter_map(|(id, _)| Some((id, self.get(id)?)))
    }

    /// A player sees what it predicts in the present.
    fn is_own(&self, id: EntityId) -> bool {
        let trailer = self.world.slot(id).map(|slot| slot.trailer);
        trailer.is_some_and(|trailer| trailer.is_predicted() && trailer.owner == Some(self.player))
    }
}

fn pose_in(history: &History, id: EntityId, sight: Sight) -> Option<Pose<'_>> {
    let state = |tick| history.get(id, tick).map(State::from);
    match (state(sight.from), state(sight.to)) {
        (Some(from), Some(to)) if sight.from < sight.to => {
            let share = sight.at.since(sight.from) / sight.to.since(sight.from) as f32;
            Some(Pose::between(from, to, share))
        }
        (from, to) => if sight.at.tick < sight.to { from } else { to }.map(Pose::still),
    }
}

impl<G: Game> fmt::Debug for Rewound<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewound").field("player", &self.player).finish_non_exhaustive()
    }
}
