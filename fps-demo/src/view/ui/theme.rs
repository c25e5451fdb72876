//! The colours of every screen.

use macroquad::color::Color;

pub const TEXT: Color = Color::new(0.93, 0.95, 0.98, 1.0);
pub const DIM: Color = Color::new(0.62, 0.68, 0.77, 1.0);
pub const ACCENT: Color = Color::new(1.0, 0.70, 0.20, 1.0);
pub const GOOD: Color = Color::new(0.42, 0.92, 0.58, 1.0);
pub const BAD: Color = Color::new(1.0, 0.42, 0.38, 1.0);
pub const INFO: Color = Color::new(0.40, 0.82, 1.0, 1.0);
pub const INK: Color = Color::new(0.03, 0.04, 0.07, 1.0);
pub const PANEL: Color = Color::new(0.04, 0.055, 0.09, 0.94);
pub const CONTROL: Color = Color::new(0.13, 0.16, 0.23, 0.92);
pub const CONTROL_HOT: Color = Color::new(0.21, 0.26, 0.36, 0.96);

pub fn faded(colour: Color, opacity: f32) -> Color {
    Color { a: colour.a * opacity.clamp(0.0, 1.0), ..colour }
}

/// Green for a round trip that plays well, red for one that does not.
pub fn ping(milliseconds: u32) -> Color {
    match milliseconds {
        0..80 => GOOD,
        80..180 => ACCENT,
        _ => BAD,
    }
}
