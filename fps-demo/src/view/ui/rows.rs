//! Lays controls out in rows.

use macroquad::prelude::Rect;

/// Hands out the rows of an area from the top.
pub struct Rows(pub Rect);

impl Rows {
    pub const CONTROL_HEIGHT: f32 = 42.0;
    const GAP: f32 = 9.0;

    pub fn take(&mut self, height: f32) -> Rect {
        let row = Rect { h: height, ..self.0 };
        self.0.y += height + Self::GAP;
        self.0.h -= height + Self::GAP;
        row
    }

    pub fn control(&mut self) -> Rect {
        self.take(Self::CONTROL_HEIGHT)
    }

    /// Takes the last row, as `N` equal parts.
    pub fn footer<const N: usize>(&mut self) -> [Rect; N] {
        self.0.h -= Self::CONTROL_HEIGHT + Self::GAP;
        Self::split(Rect { y: self.0.bottom() + Self::GAP, h: Self::CONTROL_HEIGHT, ..self.0 })
    }

    pub fn split<const N: usize>(row: Rect) -> [Rect; N] {
        let pitch = (row.w + Self::GAP) / N as f32;
        std::array::from_fn(|n| Rect { x: row.x + pitch * n as f32, w: pitch - Self::GAP, ..row })
    }
}
