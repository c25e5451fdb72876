//! Characters beyond ASCII, drawn with a font that the system has.

use macroquad::prelude::*;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

const FONT_FILES: [&str; 8] = [
    "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
    "/usr/share/fonts/dejavu-sans-fonts/DejaVuSans.ttf",
    "/usr/share/fonts/TTF/DejaVuSans.ttf",
    "/usr/share/fonts/truetype/noto/NotoSans-Regular.ttf",
    "/usr/share/fonts/noto/NotoSans-Regular.ttf",
    "/usr/share/fonts/google-noto/NotoSans-Regular.ttf",
    "/System/Library/Fonts/Supplemental/Arial.ttf",
    "C:\\Windows\\Fonts\\segoeui.ttf",
];
/// Each character stays in a texture for good, and other players choose the characters.
const MAX_CHARACTERS: usize = 2048;
const RASTER_SIZE: u16 = 32;
/// The height of a capital at that size, in pixels, with room for the stroke font's weight.
const RASTER_CAP_HEIGHT: f32 = 21.0;

#[derive(Default)]
pub struct Fallback {
    font: OnceCell<Option<Font>>,
    advances: RefCell<HashMap<char, f32>>,
}

impl Fallback {
    fn font(&self) -> Option<&Font> {
        let load = |path: &&str| load_ttf_font_from_bytes(&std::fs::read(path).ok()?).ok();
        self.font.get_or_init(|| FONT_FILES.iter().find_map(load)).as_ref()
    }

    /// The width of `character` in capital heights, if it can be drawn.
    pub fn advance(&self, character: char) -> Option<f32> {
        let font = self.font()?;
        let mut advances = self.advances.borrow_mut();
        if advances.len() >= MAX_CHARACTERS {
            return advances.get(&character).copied();
        }
        Some(*advances.entry(character).or_insert_with(|| {
            let size =
                measure_text(character.encode_utf8(&mut [0; 4]), Some(font), RASTER_SIZE, 1.0);
            size.width / RASTER_CAP_HEIGHT
        }))
    }

    pub fn draw(&self, character: char, pen: Vec2, cap_height: f32, color: Color) {
        let params = TextParams {
            font: self.font(),
            font_size: RASTER_SIZE,
            font_scale: cap_height / RASTER_CAP_HEIGHT,
            color,
            ..TextParams::default()
        };
        let (x, y) = (pen.x - cap_height * 0.15, pen.y + cap_height * 0.06);
        draw_text_ex(character.encode_utf8(&mut [0; 4]), x, y, params);
    }
}
