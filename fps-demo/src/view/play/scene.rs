use crate::game::{Body, Entity, Globals, Map, Mode, Score, Team};
use crate::view::render::colours;
use fragwire::{PlayerId, Tick};
use macroquad::color::Color;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The world in one frame. A client and a recording both give one.
pub struct Scene {
    pub map: Arc<Map>,
    pub entities: Vec<Entity>,
    /// Best first.
    pub scores: Vec<Score>,
    pub globals: Globals,
    pub names: BTreeMap<PlayerId, String>,
    pub tick: Tick,
    pub tick_rate_hz: u32,
}

impl Scene {
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.entities.iter().filter_map(Entity::as_body)
    }

    pub fn body(&self, player: PlayerId) -> Option<&Body> {
        self.bodies().find(|body| body.player == player)
    }

    pub fn name(&self, player: PlayerId) -> &str {
        self.names.get(&player).map_or("someone", String::as_str)
    }

    pub fn team(&self, player: PlayerId) -> Team {
        self.scores.iter().find(|score| score.player == player).map_or(Team::Observers, |s| s.team)
    }

    pub fn colour(&self, player: PlayerId) -> Color {
        colours::for_name(player, self.team(player))
    }

    /// Those who are not observing, best first.
    pub fn fighters(&self) -> impl Iterator<Item = &Score> {
        self.scores.iter().filter(|score| score.team != Team::Observers)
    }

    /// The fighter after `current`, or before it, in an order that scores do not change.
    pub fn next_fighter(&self, current: Option<PlayerId>, backwards: bool) -> Option<PlayerId> {
        let from = current.map_or(u32::MAX, |player| player.0);
        let steps_away = |player: &PlayerId| {
            let ahead = player.0.wrapping_sub(from);
            (if backwards { ahead.wrapping_neg() } else { ahead }).wrapping_sub(1)
        };
        self.fighters().map(|score| score.player).min_by_key(steps_away)
    }

    pub fn has_teams(&self) -> bool {
        self.globals.rules.mode == Mode::TeamDeathmatch
    }

    pub fn is_over(&self) -> bool {
        self.globals.ended_at.is_some()
    }

    /// To the time limit, or once the match is over to the next one.
    pub fn seconds_left(&self) -> Option<f32> {
        self.globals.seconds_left(self.tick, self.tick_rate_hz.max(1))
    }

    pub fn seconds_between(&self, earlier: Tick, later: Tick) -> f32 {
        later.since(earlier) as f32 / self.tick_rate_hz.max(1) as f32
    }
}

#[cfg(test)]
impl Scene {
    /// A deathmatch with these numbers, teams and frags, in which player 1 is named `p1`.
    pub fn with_scores(scores: &[(u32, Team, i32)]) -> Self {
        let score =
            |&(id, team, frags)| Score { player: PlayerId(id), team, frags, ..Score::default() };
        Self {
            map: Map::all_embedded()[0].clone(),
            entities: Vec::new(),
            scores: scores.iter().map(score).collect(),
            globals: Globals::default(),
            names: scores.iter().map(|&(id, ..)| (PlayerId(id), format!("p{id}"))).collect(),
            tick: Tick(0),
            tick_rate_hz: 64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn following_goes_round_the_fighters_and_skips_observers() {
        let scene = Scene::with_scores(&[
            (7, Team::A, 5),
            (0, Team::B, 1),
            (3, Team::Observers, 0),
            (4, Team::A, 0),
        ]);
        let next =
            |from: Option<u32>, back| scene.next_fighter(from.map(PlayerId), back).unwrap().0;
        assert_eq!([None, Some(0), Some(4), Some(7)].map(|from| next(from, false)), [0, 4, 7, 0]);
        assert_eq!([None, Some(0), Some(4), Some(7)].map(|from| next(from, true)), [7, 7, 0, 4]);
    }
}
