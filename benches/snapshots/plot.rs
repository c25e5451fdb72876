//! Draws bytes a snapshot against each setting, on a logarithmic scale.

use crate::coders::Coder;
use crate::matches::{SWEEPS, Subject};

const COLOURS: [&str; Coder::ALL.len()] = ["#cc3311", "#0077bb", "#009988", "#ee7733", "#888888"];
/// The powers of ten that the scale spans.
const DECADES: std::ops::RangeInclusive<i32> = 0..=5;
// In pixels.
const LEFT: f64 = 60.0;
const PANEL_WIDTH: f64 = 170.0;
const PANEL_GAP: f64 = 40.0;
const BOTTOM: f64 = 290.0;
const DECADE_HEIGHT: f64 = 48.0;

fn height(bytes: f64) -> f64 {
    BOTTOM - bytes.log10() * DECADE_HEIGHT
}

fn text(x: f64, y: f64, anchor: &str, colour: &str, words: impl std::fmt::Display) -> String {
    format!("<text x='{x:.0}' y='{y:.0}' text-anchor='{anchor}' fill='{colour}'>{words}</text>\n")
}

/// The plot, if every match of every sweep has been measured.
pub fn bandwidth(subjects: &[&Subject]) -> Option<String> {
    let mut shapes = text(10.0, 24.0, "start", "black", "Bytes a snapshot:");
    for (coder, colour) in Coder::ALL.into_iter().zip(COLOURS) {
        shapes +=
            &text(150.0 + 110.0 * f64::from(coder as u8), 24.0, "start", colour, coder.name());
    }
    for bytes in DECADES.map(|power| 10f64.powi(power)) {
        shapes += &format!("<path d='M{LEFT} {}H870' stroke='#ddd'/>\n", height(bytes));
        shapes += &text(LEFT - 8.0, height(bytes) + 4.0, "end", "black", bytes);
    }
    for (sweep, panel) in SWEEPS.iter().zip(0..) {
        let left = LEFT + 5.0 + f64::from(panel) * (PANEL_WIDTH + PANEL_GAP);
        let mut lines = Coder::ALL.map(|_| String::new());
        for (&value, step) in sweep.values.iter().zip(0..) {
            let subject = subjects.iter().find(|it| it.name == (sweep.setup)(value).name())?;
            let x = left + PANEL_WIDTH * f64::from(step) / (sweep.values.len() - 1) as f64;
            shapes += &text(x, BOTTOM + 18.0, "middle", "black", value);
            for (coder, points) in Coder::ALL.into_iter().zip(&mut lines) {
                *points += &format!("{x:.0},{:.1} ", height(subject.mean_size(coder)));
            }
        }
        for (points, colour) in lines.iter().zip(COLOURS) {
            shapes += &format!(
                "<polyline points='{points}' fill='none' stroke='{colour}' stroke-width='2'/>\n"
            );
        }
        shapes += &text(left + PANEL_WIDTH / 2.0, BOTTOM + 38.0, "middle", "black", sweep.title);
    }
    Some(format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='890' height='340' font-family='sans-serif' \
         font-size='13'>\n<rect width='100%' height='100%' fill='white'/>\n{shapes}</svg>\n"
    ))
}
