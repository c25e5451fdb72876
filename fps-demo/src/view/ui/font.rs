//! The typeface: strokes on a grid, turned into a distance field that is sharp at any size.

use macroquad::math::{Rect, Vec2, vec2};
use std::sync::LazyLock;

/// The height of a capital, in grid units.
pub const CAP_HEIGHT: f32 = 10.0;
/// The space that a glyph's picture covers, from the pen on the baseline, with y downwards.
pub const CELL: Rect = Rect { x: -3.0, y: -15.0, w: 14.0, h: 21.0 };
/// The distance from a stroke that the brightest texel stands for.
pub const REACH: f32 = 4.0;
pub const ATLAS_WIDTH: usize = COLUMNS * CELL_WIDTH;
pub const ATLAS_HEIGHT: usize = STROKES.len() / COLUMNS * CELL_HEIGHT;

const TEXELS_A_UNIT: usize = 3;
const CELL_WIDTH: usize = CELL.w as usize * TEXELS_A_UNIT;
const CELL_HEIGHT: usize = CELL.h as usize * TEXELS_A_UNIT;
const COLUMNS: usize = 16;
const GAP: f32 = 3.0;

/// Printable ASCII, then a box for a character that no font has. A word is one line through its
/// points, and a point is two hex digits: x, then y with the baseline at 3.
#[rustfmt::skip]
const STROKES: [&str; 96] = [
    "", "0d07 0303", "0d0a 3d3a", "132d 536d 0676 0a7a",
    "5c1c0b09184857554404 3e32", "137d 0d2d2a0a0d 6686836366", "731b1c2d4d5c5b0604134377", "0d0a",
    "2e0c0321", "0e2c2301", "3d37 0c68 086c", "0868 353b", "141301", "0747", "1313", "024e",
    "13040c1d4d5c544313", "1b3d33 1353", "0c1d4d5c59050353", "0c1d4d5c594828 485754431304",
    "434d070656", "5d0d09495854431304", "4d1d0c04134354574808", "0d5d5b23",
    "18090c1d4d5c59481807041343545748", "1343545c4d1d0c091858",
    "1414 1919", "141301 1919", "5b0855", "0656 0a5a", "0b5805", "0c1d4d5c5a2726 2323",
    "6212030b1c7c8b8675353959 5955",
    "030b2d4d6b63 0767", "030d5d6c695808 5867645303", "6c5d1d0c04135364", "030d4d6b654303",
    "6d0d0363 0858", "6d0d03 0858", "6c5d1d0c041353646838", "030d 636d 0868", "030d",
    "5d5443130405", "030d 6d2863 0828", "0d0353", "030d478d83", "030d636d", "13040c1d5d6c645313",
    "030d5d6c685707", "13040c1d5d6c645313 3561", "030d5d6c685707 3763",
    "6c5d1d0c0918586764531304", "0d6d 3d33", "0d041353646d", "0d336d", "0d234a638d", "036d 0d63",
    "0d376d 3733", "0d6d6c040363",
    "2e0e0121", "0e42", "0e2e2101", "0a3d6a", "0161", "0d2b",
    "1a4a5953 571706041353", "0d034354594a0a", "5a1a09041353", "5d531304091a5a",
    "431304091a4a595606", "131c2d4d 0a4a", "531304091a5a514010", "0d03 0a4a5953", "030a 0d0d",
    "2a211000 2d2d", "030d 5a2753 0727", "0d041323", "030a7a8983 4a43", "030a4a5953",
    "1304091a4a59544313", "000a4a59544303", "505a1a09041353", "030a 082a4a",
    "5a1a0908174655544303", "1c142343 0a4a", "0a0413535a", "0a336a", "0a2349638a", "035a 0a53",
    "0a041353 5a514010", "0a5a0353",
    "3e1d1908171231", "0e01", "0e2d2938272201", "0719294757 5769", "030d5d5303",
];

#[derive(Clone, Copy)]
pub struct Glyph {
    /// Its place in the atlas, from 0 to 1.
    pub source: Rect,
    pub advance: f32,
}

static GLYPHS: LazyLock<[Glyph; STROKES.len()]> = LazyLock::new(|| {
    let size = vec2(1.0 / COLUMNS as f32, CELL_HEIGHT as f32 / ATLAS_HEIGHT as f32);
    std::array::from_fn(|index| {
        let corner = vec2((index % COLUMNS) as f32, (index / COLUMNS) as f32) * size;
        let source = Rect::new(corner.x, corner.y, size.x, size.y);
        let width = segments(STROKES[index]).iter().map(|(a, b)| a.x.max(b.x)).reduce(f32::max);
        Glyph { source, advance: width.unwrap_or(1.5) + GAP }
    })
});

pub fn glyph(character: char) -> Option<Glyph> {
    (' '..='~').contains(&character).then(|| GLYPHS[character as usize - ' ' as usize])
}

pub fn missing() -> Glyph {
    GLYPHS[STROKES.len() - 1]
}

/// RGBA texels that hold the distance to the nearest stroke.
pub fn atlas() -> Vec<u8> {
    let mut texels = vec![255; ATLAS_WIDTH * ATLAS_HEIGHT * 4];
    for (index, strokes) in STROKES.iter().enumerate() {
        let segments = segments(strokes);
        let (left, top) = (index % COLUMNS * CELL_WIDTH, index / COLUMNS * CELL_HEIGHT);
        for y in 0..CELL_HEIGHT {
            for x in 0..CELL_WIDTH {
                let point = (vec2(x as f32, y as f32) + 0.5) / TEXELS_A_UNIT as f32 + CELL.point();
                let nearest =
                    segments.iter().map(|&(a, b)| distance(point, a, b)).fold(REACH, f32::min);
                texels[((top + y) * ATLAS_WIDTH + left + x) * 4] = (nearest / REACH * 255.0) as u8;
            }
        }
    }
    texels
}

fn segments(strokes: &str) -> Vec<(Vec2, Vec2)> {
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as f32;
    let point = |pair: &[u8]| vec2(digit(pair[0]), 3.0 - digit(pair[1]));
    strokes
        .split_whitespace()
        .flat_map(|line| line.as_bytes().windows(4).step_by(2))
        .map(|ends| (point(&ends[..2]), point(&ends[2..])))
        .collect()
}

fn distance(point: Vec2, from: Vec2, to: Vec2) -> f32 {
    let span = to - from;
    let along = ((point - from).dot(span) / span.length_squared().max(1e-6)).clamp(0.0, 1.0);
    point.distance(from + span * along)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_glyph_is_whole_points_and_unlike_the_others() {
        for (index, strokes) in STROKES.iter().enumerate() {
            assert!(!STROKES[..index].contains(strokes), "{strokes} stands twice");
            for line in strokes.split_whitespace() {
                assert!(line.len() >= 4 && line.len() % 2 == 0, "{line} is cut short");
            }
        }
    }

    #[test]
    fn digits_share_a_width_so_that_a_clock_stands_still() {
        let advance = |digit| glyph(digit).unwrap().advance;
        assert!(('1'..='9').all(|digit| advance(digit) == advance('0')));
    }
}
