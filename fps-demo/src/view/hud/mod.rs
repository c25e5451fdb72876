//! What is drawn over a match.

mod chat;
mod net_graph;
mod parts;
pub mod scoreboard;
mod sight;
mod status;

pub use chat::Chat;
pub use net_graph::NetGraph;
pub use parts::{caption, clock};

use super::play::{Scene, Stage};
use super::render::Camera;
use super::ui::Canvas;

/// Everything that a live match and a replay share. `own` says that the subject is this player.
pub fn draw(canvas: &mut Canvas, scene: &Scene, stage: &Stage, camera: &Camera, own: bool) {
    let body = stage.view.subject.and_then(|player| scene.body(player));
    sight::name_tags(canvas, scene, &stage.view, camera, own);
    if let Some(body) = body {
        sight::wounds(canvas, &stage.feedback, camera);
        if !body.alive {
            sight::death(canvas, scene, &stage.feedback, body, own);
        } else {
            if !stage.view.chasing {
                sight::crosshair(canvas, scene, &stage.feedback, body);
            }
            status::vitals(canvas, body);
            status::weapons(canvas, body, own);
        }
        sight::announcements(canvas, &stage.feedback);
    }
    status::clock_and_scores(canvas, scene, stage.view.subject);
    status::kill_feed(canvas, &stage.feedback);
}
