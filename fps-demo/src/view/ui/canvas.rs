//! Flat shapes and text, gathered into few draw calls.

use super::fallback::Fallback;
use super::font::{self, CAP_HEIGHT, CELL, Glyph};
use super::theme;
use crate::view::render::{FixedCamera, MeshBatch, shaders};
use macroquad::prelude::*;

/// The canvas is at least this large, whatever the window's shape.
const LEAST_SIZE: Vec2 = vec2(1080.0, 720.0);
/// A stroke this thick covers every texel of the atlas, which makes a plain shape.
const SOLID: Vec4 = Vec4::new(100.0, 1.0, 0.0, 0.0);

#[derive(Clone, Copy)]
pub struct Style {
    /// The height of a capital.
    pub size: f32,
    pub colour: Color,
    weight: f32,
    /// The share of the text's width that lies left of its anchor.
    align: f32,
    slant: f32,
    shadow: bool,
}

impl Style {
    pub const BODY: Self = Self::new(14.0, theme::TEXT);
    pub const NOTE: Self = Self::new(12.0, theme::DIM);

    pub const fn new(size: f32, colour: Color) -> Self {
        Self { size, colour, weight: 0.68, align: 0.0, slant: 0.0, shadow: false }
    }

    /// Heavy and leaning, for titles and large numbers.
    pub const fn display(size: f32, colour: Color) -> Self {
        Self { weight: 1.0, slant: 0.18, ..Self::new(size, colour) }
    }

    pub const fn colour(self, colour: Color) -> Self {
        Self { colour, ..self }
    }

    pub const fn centred(self) -> Self {
        Self { align: 0.5, ..self }
    }

    pub const fn right(self) -> Self {
        Self { align: 1.0, ..self }
    }

    /// Keeps text readable over the world.
    pub const fn shadowed(self) -> Self {
        Self { shadow: true, ..self }
    }
}

pub struct Canvas {
    pub size: Vec2,
    /// Window points a canvas unit.
    pub scale: f32,
    fallback: Fallback,
    material: Material,
    batch: MeshBatch,
}

impl Canvas {
    pub fn new() -> Result<Self, macroquad::Error> {
        let (width, height) = (font::ATLAS_WIDTH as u16, font::ATLAS_HEIGHT as u16);
        Ok(Self {
            size: LEAST_SIZE,
            scale: 1.0,
            fallback: Fallback::default(),
            material: shaders::canvas(font::REACH)?,
            batch: MeshBatch::textured(Texture2D::from_rgba8(width, height, &font::atlas())),
        })
    }

    pub fn begin(&mut self) {
        let window = vec2(screen_width(), screen_height()).max(Vec2::ONE);
        self.scale = (window / LEAST_SIZE).min_element();
        self.size = window / self.scale;
    }

    /// Draws what has been gathered, over everything drawn so far.
    pub fn flush(&mut self) {
        let Vec2 { x: width, y: height } = self.size;
        set_camera(&FixedCamera(Mat4::orthographic_rh_gl(0.0, width, height, 0.0, -1.0, 1.0)));
        gl_use_material(&self.material);
        self.batch.draw();
        self.batch.clear();
        gl_use_default_material();
    }

    pub fn whole(&self) -> Rect {
        Rect::new(0.0, 0.0, self.size.x, self.size.y)
    }

    pub fn centred(&self, width: f32, height: f32) -> Rect {
        Rect::new((self.size.x - width) / 2.0, (self.size.y - height) / 2.0, width, height)
    }

    /// A convex shape with a colour at each corner.
    pub fn shaded<const N: usize>(&mut self, corners: [(Vec2, Color); N]) {
        self.batch.polygon(corners.map(|(at, colour)| vertex(at, Vec2::ZERO, colour, SOLID)));
    }

    pub fn polygon<const N: usize>(&mut self, corners: [Vec2; N], colour: Color) {
        self.shaded(corners.map(|corner| (corner, colour)));
    }

    pub fn rect(&mut self, area: Rect, colour: Color) {
        self.polygon(corners(area), colour);
    }

    /// A rectangle that blends from `left` to `right`.
    pub fn gradient(&mut self, area: Rect, left: Color, right: Color) {
        let [a, b, c, d] = corners(area);
        self.shaded([(a, left), (b, right), (c, right), (d, left)]);
    }

    /// A rectangle with two corners cut, as every panel and button has.
    pub fn plate(&mut self, area: Rect, colour: Color) {
        let cut = (area.h * 0.22).min(12.0).min(area.w / 2.0);
        let (across, down) = (vec2(cut, 0.0), vec2(0.0, cut));
        let [a, b, c, d] = corners(area);
        self.polygon([a + down, a + across, b, c - down, c - across, d], colour);
    }

    pub fn line(&mut self, from: Vec2, to: Vec2, width: f32, colour: Color) {
        let width = width.max(1.0 / self.scale);
        let side = (to - from).perp().normalize_or_zero() * width / 2.0;
        self.polygon([from - side, to - side, to + side, from + side], colour);
    }

    /// A bar that is filled to `share`, from 0 to 1.
    pub fn meter(&mut self, area: Rect, share: f32, colour: Color) {
        self.rect(area, theme::faded(theme::DIM, 0.25 * colour.a));
        self.rect(Rect { w: area.w * share.clamp(0.0, 1.0), ..area }, colour);
    }

    pub fn width(&self, text: &str, size: f32) -> f32 {
        text.chars().map(|character| self.advance(character)).sum::<f32>() * size
    }

    fn advance(&self, character: char) -> f32 {
        match font::glyph(character) {
            Some(glyph) => glyph.advance / CAP_HEIGHT,
            None => {
                self.fallback.advance(character).unwrap_or(font::missing().advance / CAP_HEIGHT)
            }
        }
    }

    /// Draws one line, with the middle of its capitals at `y`. Returns the x where it ends.
    pub fn text(&mut self, text: &str, x: f32, y: f32, style: Style) -> f32 {
        let left = x - (self.width(text, style.size) - style.size * 0.3) * style.align;
        let pen = vec2(left, y + style.size / 2.0);
        if style.shadow {
            let colour = theme::faded(theme::INK, style.colour.a * 0.7);
            self.run(text, pen + 0.8, Style { colour, weight: style.weight + 0.7, ..style }, 1.0);
        }
        let pixel = CAP_HEIGHT / (style.size * self.scale * screen_dpi_scale());
        self.run(text, pen, style, pixel * 0.6)
    }

    /// Draws one line within `area`, cut with dots if it is too long.
    pub fn text_in(&mut self, text: &str, area: Rect, style: Style) -> f32 {
        let (x, y) = (area.x + area.w * style.align, area.center().y);
        if self.width(text, style.size) <= area.w + 0.5 {
            return self.text(text, x, y, style);
        }
        let kept = self.fitting(text, area.w - self.width("...", style.size), style.size);
        self.text(&format!("{}...", &text[..kept]), x, y, style)
    }

    /// Draws as many wrapped lines as `area` holds.
    pub fn paragraph(&mut self, text: &str, area: Rect, style: Style) {
        let pitch = style.size * 1.75;
        let lines = self.wrap(text, area.w, style.size);
        for (row, line) in lines.iter().take((area.h / pitch).max(1.0) as usize).enumerate() {
            let y = area.y + (row as f32 + 0.5) * pitch;
            self.text(line, area.x + area.w * style.align, y, style);
        }
    }

    pub fn wrap<'a>(&self, text: &'a str, width: f32, size: f32) -> Vec<&'a str> {
        wrap(text, |rest| self.fitting(rest, width, size))
    }

    /// How many bytes of `text` fit in `width`.
    pub fn fitting(&self, text: &str, width: f32, size: f32) -> usize {
        let mut used = 0.0;
        let overflows = |&(_, character): &(usize, char)| {
            used += self.advance(character) * size;
            used > width
        };
        text.char_indices().find(overflows).map_or(text.len(), |(index, _)| index)
    }

    fn run(&mut self, text: &str, mut pen: Vec2, style: Style, softness: f32) -> f32 {
        for character in text.chars() {
            match font::glyph(character) {
                Some(_) if character == ' ' => {}
                Some(glyph) => self.glyph(glyph, pen, style, softness),
                None if self.fallback.advance(character).is_some() => {
                    self.flush();
                    self.fallback.draw(character, pen, style.size, style.colour);
                }
                None => self.glyph(font::missing(), pen, style, softness),
            }
            pen.x += self.advance(character) * style.size;
        }
        pen.x
    }

    fn glyph(&mut self, glyph: Glyph, pen: Vec2, style: Style, softness: f32) {
        let (shape, source) = (corners(CELL), corners(glyph.source));
        let stroke = vec4(style.weight, softness, 0.0, 0.0);
        self.batch.polygon([0, 1, 2, 3].map(|corner| {
            let offset = shape[corner] - vec2((shape[corner].y + 5.0) * style.slant, 0.0);
            vertex(pen + offset * style.size / CAP_HEIGHT, source[corner], style.colour, stroke)
        }));
    }
}

/// Breaks `text` at line ends, then at spaces, then anywhere. `fitting` gives the bytes that fit.
fn wrap(text: &str, fitting: impl Fn(&str) -> usize) -> Vec<&str> {
    let mut lines = Vec::new();
    for mut rest in text.lines() {
        loop {
            let mut end = fitting(rest).max(rest.ceil_char_boundary(1));
            if end < rest.len() && !rest[end..].starts_with(' ') {
                end = rest[..end].rfind(' ').filter(|&space| space > 0).unwrap_or(end);
            }
            lines.push(&rest[..end]);
            rest = rest[end..].trim_start();
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

fn corners(area: Rect) -> [Vec2; 4] {
    let (right, bottom) = (area.right(), area.bottom());
    [area.point(), vec2(right, area.y), vec2(right, bottom), vec2(area.x, bottom)]
}

fn vertex(at: Vec2, uv: Vec2, colour: Color, stroke: Vec4) -> Vertex {
    Vertex { position: at.extend(0.0), uv, color: colour.into(), normal: stroke }
}

#[cfg(test)]
mod tests {
    use super::wrap;

    #[test]
    fn text_wraps_at_spaces_and_long_words_are_broken() {
        let lines = wrap("one two three\n\nabcdefghij", |rest| rest.len().min(7));
        assert_eq!(lines, ["one two", "three", "", "abcdefg", "hij"]);
    }

    #[test]
    fn wrapping_ends_even_when_nothing_fits() {
        assert_eq!(wrap("żó", |_| 0), ["ż", "ó"]);
    }
}
