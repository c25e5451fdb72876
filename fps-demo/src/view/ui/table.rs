//! A table that scrolls, sorts and has one chosen row.

use super::widgets::inset;
use super::{Key, Style, Ui, theme};
use macroquad::prelude::*;

const ROW_HEIGHT: f32 = 30.0;
const DOUBLE_CLICK_SECONDS: f64 = 0.4;

pub struct Column {
    pub title: &'static str,
    /// Its share of the table's width.
    pub share: f32,
}

pub type Cell = (String, Color);

#[derive(Default)]
pub struct Table {
    pub chosen: usize,
    pub sorted_by: usize,
    pub reversed: bool,
    first_shown: usize,
    clicked_at: f64,
}

impl Table {
    /// Draws the rows in view, asking `row` for each. Returns whether the chosen one was opened.
    pub fn show<const N: usize>(
        &mut self,
        ui: &mut Ui,
        area: Rect,
        columns: &[Column; N],
        rows: usize,
        row: impl Fn(usize) -> [Cell; N],
    ) -> bool {
        let touch = ui.touch(area);
        let room = ((area.h / ROW_HEIGHT) as usize).saturating_sub(1).max(1);
        let mut left = area.x;
        let cells = columns.each_ref().map(|column| {
            left += area.w * column.share;
            Rect::new(left - area.w * column.share, area.y, area.w * column.share, ROW_HEIGHT)
        });

        let mut opened = touch.focused && ui.take(Key::Enter);
        if touch.focused {
            self.steer(ui, rows, room, N);
        }
        if touch.hovered && mouse_wheel().1 != 0.0 {
            let step = -3 * mouse_wheel().1.signum() as isize;
            self.first_shown = self.first_shown.saturating_add_signed(step);
        }
        self.first_shown = self.first_shown.min(rows.saturating_sub(room));
        let line = ((ui.pointer.y - area.y) / ROW_HEIGHT) as usize;
        let pointed = (touch.hovered && line > 0).then(|| self.first_shown + line - 1);
        if touch.clicked {
            if let Some(column) = cells.iter().position(|cell| cell.contains(ui.pointer)) {
                self.reversed = column == self.sorted_by && !self.reversed;
                self.sorted_by = column;
            } else if let Some(pointed) = pointed.filter(|&pointed| pointed < rows) {
                opened =
                    pointed == self.chosen && get_time() - self.clicked_at < DOUBLE_CLICK_SECONDS;
                (self.chosen, self.clicked_at) = (pointed, get_time());
            }
        }
        self.chosen = self.chosen.min(rows.saturating_sub(1));

        ui.canvas.rect(area, theme::faded(theme::CONTROL, 0.45));
        ui.canvas.rect(Rect { h: ROW_HEIGHT, ..area }, theme::CONTROL);
        for (index, (column, cell)) in columns.iter().zip(cells).enumerate() {
            let sorted = index == self.sorted_by;
            let style = Style::NOTE.colour(if sorted { theme::ACCENT } else { theme::DIM });
            let end = ui.canvas.text_in(column.title, inset(cell, 10.0), style);
            if sorted {
                let way = if self.reversed { -4.0 } else { 4.0 };
                let middle = vec2(end + 8.0, cell.center().y);
                let arrow = [vec2(0.0, -way), vec2(5.0, way), vec2(-5.0, way)];
                ui.canvas.polygon(arrow.map(|corner| middle + corner), theme::ACCENT);
            }
        }
        for index in self.first_shown..rows.min(self.first_shown + room) {
            let y = area.y + (index - self.first_shown + 1) as f32 * ROW_HEIGHT;
            let line = Rect { y, h: ROW_HEIGHT, ..area };
            if index == self.chosen {
                let opacity = if touch.focused { 0.3 } else { 0.14 };
                ui.canvas.rect(line, theme::faded(theme::ACCENT, opacity));
            } else if pointed == Some(index) {
                ui.canvas.rect(line, theme::CONTROL);
            }
            for ((text, colour), cell) in row(index).into_iter().zip(cells) {
                ui.canvas.text_in(&text, inset(Rect { y, ..cell }, 10.0), Style::new(13.0, colour));
            }
        }
        if rows > room {
            let pitch = (area.h - ROW_HEIGHT - 12.0) / rows as f32;
            let top = area.y + ROW_HEIGHT + self.first_shown as f32 * pitch;
            let thumb = Rect::new(area.right() - 4.0, top, 4.0, room as f32 * pitch + 12.0);
            ui.canvas.rect(thumb, theme::DIM);
        }
        opened && rows > 0
    }

    /// Up and down past the ends are left for the focus to follow.
    fn steer(&mut self, ui: &mut Ui, rows: usize, room: usize, columns: usize) {
        let before = self.chosen;
        if self.chosen + 1 < rows && ui.take(Key::Down) {
            self.chosen += 1;
        } else if self.chosen > 0 && ui.take(Key::Up) {
            self.chosen -= 1;
        } else if ui.take(Key::Home) {
            self.chosen = 0;
        } else if ui.take(Key::End) {
            self.chosen = rows.saturating_sub(1);
        } else if ui.take(Key::Right) {
            self.sorted_by = (self.sorted_by + 1) % columns;
        } else if ui.take(Key::Left) {
            self.sorted_by = (self.sorted_by + columns - 1) % columns;
        }
        if self.chosen != before {
            self.first_shown =
                self.first_shown.clamp(self.chosen.saturating_sub(room - 1), self.chosen);
        }
    }
}
