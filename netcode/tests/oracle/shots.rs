//! Compares what the server rewinds for a shot with the frame of its click.

use crate::eye::Frame;
use crate::script::{Past, Script};
use crate::zoo::*;
use fragwire::{EntityId, PlayerId, Prediction, Step, Time, World};
use std::collections::BTreeMap;
use std::time::Duration;

/// How long a gap takes to fade, with the time that its cause takes to be drawn.
const FADING: Duration = Duration::from_millis(1200);

/// A click, and what bears on whether it can be rebuilt.
pub struct Shot<'a> {
    pub player: PlayerId,
    pub frame: &'a Frame,
    pub at: Time,
    /// When the client's prediction was last put back or held at its cap, or the server last missed its input.
    pub corrected: Time,
    /// How much later than usual an entity may be drawn, after a stall or for want of room.
    pub lateness: Duration,
    pub relinks: &'a Relinks,
}

/// When each entity's last change of parents reached one client. A deferred entity's may take seconds.
#[derive(Default)]
pub struct Relinks(BTreeMap<u32, (Option<EntityId>, Option<Time>)>);

impl Relinks {
    pub fn follow(&mut self, world: &World<Zoo>, now: Time) {
        for (id, animal) in world.iter() {
            let parent = world.parent(id);
            let held = self.0.entry(animal.serial).or_insert((parent, None));
            if held.0 != parent {
                *held = (parent, Some(now));
            }
        }
    }
}

pub fn check_secrets(
    step: &Step<'_, Zoo>,
    player: PlayerId,
    script: &Script,
) -> Result<(), String> {
    let is_secret =
        |animal: &Animal| script.pasts.get(&animal.serial).is_some_and(|it| it.is_secret);
    match step.rewind(player).iter().find(|(_, animal)| is_secret(animal)) {
        Some((id, _)) => Err(format!("{id} is rewound, and was never sent")),
        None => Ok(()),
    }
}

/// Returns how many entities were rewound bit for bit as they were drawn, or not drawn, and how many
/// of those every client predicts.
pub fn check_exact(
    step: &Step<'_, Zoo>,
    shot: &Shot<'_>,
    script: &Script,
) -> Result<[u64; 2], String> {
    let rewound = step.rewind(shot.player);
    let mut ids = step.iter().filter(|(id, now)| can_be_rebuilt(step, shot, script, *id, now));
    ids.try_fold([0, 0], |[all, shared], (id, now)| {
        let drawn = shot.frame.get(&now.serial).map(|(_, drawn)| drawn.clone());
        let [drawn, rewound] = [drawn, rewound.get(id)].map(|animal| {
            // A body may still know its dart by a provisional id.
            animal.map(|animal| Beast { dart: None, ..Beast::clone(&animal) })
        });
        match drawn == rewound {
            true => Ok([all + 1, shared + u64::from(step.prediction(id) == Prediction::Everyone)]),
            false => Err(format!(
                "{id} was drawn at {:?} as\n{drawn:?}\nand is rewound to\n{rewound:?}",
                shot.at
            )),
        }
    })
}

/// The server knows nothing of a gap that a client is fading out, or of a wrong prediction.
fn can_be_rebuilt(
    step: &Step<'_, Zoo>,
    shot: &Shot<'_>,
    script: &Script,
    id: EntityId,
    now: &Animal,
) -> bool {
    let family = script.family(now.serial);
    let pasts = || family.iter().filter_map(|serial| script.pasts.get(serial));
    let is_fading = |past: &Past| shot.at.since(past.relinked) < FADING + shot.lateness;
    let mut relinks = family.iter().filter_map(|serial| shot.relinks.0.get(serial)?.1);
    let is_predicted =
        ancestors(step, id).chain([id]).any(|id| step.owner(id) == Some(shot.player))
            || pasts().any(|past| past.is_shared);
    // Another player's inputs are only guessed.
    let is_guessed = pasts().any(|past| past.is_shared)
        && ancestors(step, id)
            .chain([id])
            .any(|id| step.owner(id).is_some_and(|owner| owner != shot.player));
    let surprised = pasts().map(|past| past.touched).fold(shot.corrected, Time::max);
    // Deferred for a second, it is beyond the history's reach.
    let is_old = |tick| step.tick().since(tick) >= step.tick_rate().into();
    let is_too_old = |id| {
        let drawn = step.get(id).and_then(|now| Some((now, &shot.frame.get(&now.serial)?.1)));
        drawn.is_some_and(|(now, drawn)| {
            if now.stamp > drawn.stamp {
                return is_old(drawn.stamp);
            }
            // It is drawn neither with the last change that is so old, nor with a later one.
            let looks = script.pasts.get(&now.serial).map_or(&[][..], |past| &past.looks);
            looks.iter().rposition(|(_, tick, _)| is_old(*tick)).is_some_and(|old| {
                shot.at.since(looks[old].0) < 2 * shot.lateness
                    && looks[old..].iter().all(|(.., look)| *look != drawn.look())
            })
        })
    };
    placed(step, id).is_some()
        && !pasts().any(is_fading)
        && !relinks.any(|arrived| shot.at.since(arrived) < FADING)
        && !is_guessed
        && !(is_predicted && (shot.at.since(surprised) < FADING || now.ends.is_some()))
        && !ancestors(step, id).chain([id]).any(is_too_old)
}
