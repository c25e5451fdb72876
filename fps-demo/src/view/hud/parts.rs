//! What the pieces of the HUD share.

use crate::view::ui::{Canvas, Style, theme};
use macroquad::prelude::{Color, Rect};

pub const MARGIN: f32 = 22.0;
pub const BACKING: Color = Color { a: 0.6, ..theme::PANEL };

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
