//! The text field.

use super::editor::Editor;
use super::widgets::{PADDING, inset};
use super::{Key, Style, Ui, theme};
use macroquad::miniquad::window::clipboard_get;
use macroquad::prelude::{Rect, get_time, vec2};

impl Ui {
    /// One line to type in, which shows `hint` while empty. Returns whether Enter was pressed.
    pub fn field(&mut self, area: Rect, text: &mut String, max_bytes: usize, hint: &str) -> bool {
        let touch = self.well(area);
        let (inner, size) = (inset(area, PADDING), Style::BODY.size);
        if text.is_empty() {
            self.canvas.text_in(hint, inner, Style::BODY.colour(theme::faded(theme::DIM, 0.6)));
        }
        if !touch.focused {
            self.canvas.text_in(text, inner, Style::BODY);
            return false;
        }
        self.typing = true;
        if touch.clicked {
            self.caret = self.canvas.fitting(text, self.pointer.x - inner.x + size / 2.0, size);
        }
        let mut editor = Editor { caret: text.floor_char_boundary(self.caret), text, max_bytes };
        for &key in &self.keys {
            match key {
                Key::Paste => editor.paste(&clipboard_get().unwrap_or_default()),
                _ => editor.press(key),
            }
        }
        self.caret = editor.caret;

        let hidden = self.canvas.width(&text[..self.caret], size) - inner.w;
        let first =
            if hidden > 0.0 { self.canvas.fitting(text, hidden + 2.0 * size, size) } else { 0 };
        let first = first.min(self.caret);
        let last = first + self.canvas.fitting(&text[first..], inner.w, size);
        self.canvas.text(&text[first..last], inner.x, inner.center().y, Style::BODY);
        if get_time().fract() < 0.6 || !self.keys.is_empty() {
            let x = inner.x + self.canvas.width(&text[first..self.caret], size) - 2.0;
            let y = inner.center().y;
            self.canvas.line(vec2(x, y - 11.0), vec2(x, y + 11.0), 2.0, theme::ACCENT);
        }
        self.take(Key::Enter)
    }
}
