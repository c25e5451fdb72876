//! What is drawn over a match.

mod chat;
mod net_graph;
pub mod scoreboard;
mod sight;
mod status;

pub use chat::Chat;
pub use net_graph::{NetGraph, NetSample};

use super::play::{Scene, Stage};
use super::render::Camera;
use super::ui::{Canvas, Style, theme};
use macroquad::prelude::{Color, Rect};

const MARGIN: f32 = 22.0;
const BACKING: Color = Color { a: 0.6, ..theme::PANEL };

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

/// One line on a plate, in the middle of the screen's width.
pub fn caption(canvas: &mut Canvas, text: &str, y: f32, style: Style) {
    let width = (canvas.width(text, style.size) + 36.0).min(canvas.size.x);
    let area =
        Rect::new((canvas.size.x - width) / 2.0, y - style.size * 1.2, width, style.size * 2.4);
    canvas.plate(area, theme::faded(BACKING, style.colour.a));
    canvas.text_in(text, area, style.centred());
}

pub fn clock(seconds: f32) -> String {
    let seconds = seconds as u64;
    format!("{}:{:02}", seconds / 60, seconds % 60)
}
