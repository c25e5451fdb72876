//! Captures the pointer while it turns the view.

use macroquad::prelude::{Vec2, mouse_position, set_cursor_grab, show_mouse};

/// The mouse as a means to turn. It is free again in any frame that does not ask for it.
#[derive(Default)]
pub struct Mouse {
    wanted: bool,
    /// Where it was in the last frame, if it was held.
    held_at: Option<Vec2>,
}

impl Mouse {
    /// Holds the pointer in the window, and gives how far it has moved.
    pub fn capture(&mut self) -> Vec2 {
        self.wanted = true;
        self.held_at.map_or(Vec2::ZERO, |before| Vec2::from(mouse_position()) - before)
    }

    pub fn end_frame(&mut self) {
        let wanted = std::mem::take(&mut self.wanted);
        if wanted != self.held_at.is_some() {
            set_cursor_grab(wanted);
            show_mouse(!wanted);
        }
        self.held_at = wanted.then(|| mouse_position().into());
    }
}
