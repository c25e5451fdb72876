//! Other players' repeater shots, which are not sent as events.

use crate::game::combat::RANGE_METRES;
use crate::game::map::hull;
use crate::game::movement::{direction, eye};
use crate::game::{Arena, Body, Event, MAX_BODIES, Map, Weapon};
use fragwire::{Client, EntityId, PlayerId};

/// Turns others' counts of [rounds](Body::rounds) back into shots to draw.
#[derive(Default)]
pub(super) struct Tracers {
    before: Vec<(EntityId, Body)>,
    now: Vec<(EntityId, Body)>,
}

impl Tracers {
    pub fn find(
        &mut self,
        client: &Client<Arena>,
        map: &Map,
        me: Option<PlayerId>,
        mut show: impl FnMut(Event),
    ) {
        std::mem::swap(&mut self.before, &mut self.now);
        self.now.clear();
        let bodies = client.entities().filter_map(|(id, entity)| Some((id, *entity.as_body()?)));
        self.now.extend(bodies.take(MAX_BODIES));
        self.now.sort_unstable_by_key(|(id, _)| *id);
        // The player's own shots are predicted.
        for (id, body) in self.now.iter().filter(|(_, body)| Some(body.player) != me) {
            let earlier = self.before.binary_search_by_key(id, |(id, _)| *id);
            if earlier.is_ok_and(|place| self.before[place].1.rounds != body.rounds) {
                let from = eye(body.position);
                let far = from + direction(body.yaw, body.pitch) * RANGE_METRES;
                let wall = map.trace(from, far).map_or(far, |hit| hit.point);
                let others = self.now.iter().filter(|(other, body)| other != id && body.alive);
                let to = others.fold(wall, |to, (_, other)| {
                    hull(other.position).trace(from, to).map_or(to, |hit| hit.point)
                });
                show(Event::Shot { shooter: body.player, weapon: Weapon::Repeater, to });
            }
        }
    }
}
