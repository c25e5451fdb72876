//! An entity at a moment between its states.

use super::placement::Local;
use super::sight::{Guess, Moment, PARTS, Sight};
use super::trailer::Trailer;
use super::{Game, GameLayout};
use crate::base::Tick;
use crate::schema::{Kind, KindId, Numbers, restore_shifted};

/// Over more ticks the two parents may have turned too far for a blend between them.
const MAX_REPARENTING_TICKS: u64 = 8;

/// One state of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EntityState<'a> {
    pub kind: KindId,
    pub words: &'a [u32],
}

impl<'a> From<(KindId, &'a [u32])> for EntityState<'a> {
    fn from((kind, words): (KindId, &'a [u32])) -> Self {
        Self { kind, words }
    }
}

impl<'a> EntityState<'a> {
    pub fn trailer(self) -> Trailer {
        Trailer::of(self.words)
    }

    /// The game's words, without the trailer.
    pub fn own_words(self) -> &'a [u32] {
        &self.words[..self.words.len().saturating_sub(Trailer::WORDS)]
    }

    /// Stays the same while the entity is neither teleported nor turned into another kind.
    pub fn continuity(self) -> (KindId, u8) {
        (self.kind, self.trailer().teleports)
    }

    /// Whether the entity's own fields moved from here to `later`, in the same parent's space.
    fn leads_to(self, later: Self) -> bool {
        self.continuity() == later.continuity() && self.trailer().parent == later.trailer().parent
    }
}

/// A guess, with the states that it goes by.
#[derive(Clone, Copy, Debug)]
struct Extrapolation<'a> {
    words: [&'a [u32]; 3],
    /// The share of each of the two moves between them that the guess lasts.
    shares: [f64; 2],
}

impl<'a> Extrapolation<'a> {
    fn of(
        guess: Guess,
        base: EntityState<'_>,
        state: impl Fn(Tick) -> Option<EntityState<'a>>,
    ) -> Option<Self> {
        let [a, b, c] = guess.ticks;
        if guess.parts == 0 || a >= b || b >= c {
            return None;
        }
        let (earlier, previous, last) = (state(a)?, state(b)?, state(c)?);
        let is_moving = earlier != previous && previous != last;
        let holds = earlier.leads_to(previous) && previous.leads_to(last);
        let share = |ticks: u64| f64::from(guess.parts) / f64::from(PARTS) / ticks as f64;
        (is_moving && holds && last.continuity() == base.continuity()).then(|| Self {
            words: [earlier.words, previous.words, last.words],
            shares: [share(b.since(a)).min(1.0), share(c.since(b))],
        })
    }

    /// Each field goes on at the lesser of its last two speeds, and not at all if it has turned
    /// round. So steady motion is carried on, and a one-off change is not.
    fn add_to(self, kind: &Kind, base: &[u32], sum: &mut [f64]) {
        let [earlier, previous, last] = self.words.map(Numbers::of);
        with_zeros(2 * sum.len(), |moves| {
            let (first, second) = moves.split_at_mut(sum.len());
            kind.offset(earlier, previous, first);
            kind.offset(previous, last, second);
            kind.carry_offset(last.words, base, second);
            for (sum, (first, second)) in sum.iter_mut().zip(first.iter().zip(second)) {
                let (first, second) = (first * self.shares[0], *second * self.shares[1]);
                *sum += second.clamp(first.min(0.0), first.max(0.0));
            }
        });
    }
}

/// An entity at a moment between its states. Client and server both draw from this, so a rewound
/// entity is bit for bit the one that was shown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pose<'a> {
    /// Gives the fields that step.
    pub base: EntityState<'a>,
    /// The moment, unless it is one of the prediction's.
    pub moment: Option<Moment>,
    /// Two states, and the share of their difference that the blending fields add to the base.
    motion: Option<(&'a [u32], &'a [u32], f32)>,
    /// The next state if it has another parent, and how much of the way to it has been gone.
    reparenting: Option<(EntityState<'a>, f32)>,
    /// Whether it stands until its next state, and then jumps.
    is_leaving: bool,
    extrapolations: [Option<Extrapolation<'a>>; 2],
}

impl<'a> Pose<'a> {
    pub fn still(base: EntityState<'a>) -> Self {
        Self {
            base,
            moment: None,
            motion: None,
            reparenting: None,
            is_leaving: false,
            extrapolations: [None; 2],
        }
    }

    /// `share` of the way from one state to the next. Only the rewinds in a recording of format 1
    /// go past the next.
    pub fn between(from: EntityState<'a>, to: EntityState<'a>, share: f32) -> Self {
        let (base, rest) = if share < 1.0 { (from, share) } else { (to, share - 1.0) };
        let mut pose =
            Self { is_leaving: from.continuity() != to.continuity(), ..Self::still(base) };
        if rest > 0.0 && from != to {
            if from.leads_to(to) {
                pose.motion = Some((from.words, to.words, rest));
            } else if from.continuity() == to.continuity() && share < 1.0 {
                pose.reparenting = Some((to, share));
            }
        }
        pose
    }

    /// An interpolated entity, given its state at each snapshot.
    pub fn interpolated(
        sight: &Sight,
        state: impl Fn(Tick) -> Option<EntityState<'a>>,
    ) -> Option<Self> {
        let mut pose = match (state(sight.from), state(sight.to)) {
            (Some(from), Some(to)) if sight.from < sight.to => {
                let share = sight.at.since(sight.from) / sight.to.since(sight.from) as f32;
                let mut pose = Self::between(from, to, share);
                // The new parent's guess would be taken on within one tick, so a gap has to hide it.
                pose.is_leaving |= pose.reparenting.is_some()
                    && (sight.is_guessing() || sight.to.since(sight.from) > MAX_REPARENTING_TICKS);
                pose
            }
            (from, to) => Self::still(if sight.at.tick < sight.to { from } else { to }?),
        };
        pose.moment = Some(sight.at);
        pose.extrapolations =
            sight.guesses.map(|guess| Extrapolation::of(guess, pose.base, &state));
        Some(pose)
    }

    /// A predicted entity, given its state at each tick. It is counted back from the later tick,
    /// so that fields which step show that tick's result at once.
    pub fn predicted(at: Moment, state: impl Fn(Tick) -> Option<EntityState<'a>>) -> Option<Self> {
        let later = state(at.ceiling())?;
        let earlier = state(at.tick).filter(|earlier| *earlier != later && earlier.leads_to(later));
        let back = 1.0 - at.since(at.tick);
        let motion = earlier.map(|earlier| (later.words, earlier.words, back));
        Some(Self { motion, ..Self::still(later) })
    }

    /// The entity as the game's type, before its parent places it.
    pub fn local<G: Game>(self, layout: &GameLayout) -> Local<G> {
        let next = self.reparenting.map(|(base, share)| {
            (Self { base, ..self }.entity::<G>(layout), base.trailer().parent, share)
        });
        let (entity, parent) = (self.entity::<G>(layout), self.base.trailer().parent);
        Local { entity, parent, moment: self.moment.filter(|_| !self.is_leaving), next }
    }

    /// Calls `read` with what each field adds to its base value.
    pub fn with_shift<T>(&self, layout: &GameLayout, read: impl FnOnce(&[f64]) -> T) -> T {
        let is_guessed = self.extrapolations.iter().any(Option::is_some);
        if self.motion.is_none() && !is_guessed {
            return read(&[]);
        }
        let (kind, words) = (layout.kind(self.base.kind), self.base.words);
        with_zeros(words.len(), |shift| {
            if let Some((from, to, share)) = self.motion {
                kind.blend(from, to, share, shift);
            }
            if is_guessed {
                with_zeros(words.len(), |sum| {
                    self.extrapolations.iter().flatten().for_each(|it| it.add_to(kind, words, sum));
                    kind.add_offset(words, sum, shift);
                });
            }
            read(shift)
        })
    }

    pub fn entity<G: Game>(&self, layout: &GameLayout) -> G::Entity {
        let EntityState { kind, words } = self.base;
        self.with_shift(layout, |shift| restore_shifted(kind, words, shift))
    }
}

fn with_zeros<T>(count: usize, work: impl FnOnce(&mut [f64]) -> T) -> T {
    /// Kinds with more fields than this are rare enough to allocate.
    const ON_STACK: usize = 128;

    match [0.0; ON_STACK].get_mut(..count) {
        Some(zeros) => work(zeros),
        None => work(&mut vec![0.0; count]),
    }
}
