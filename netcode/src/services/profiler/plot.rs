//! A profile as an SVG.

use super::profile::{Profile, ratio};
use super::table::{MAX_ROWS, shown};

// In pixels.
const WIDTH: usize = 720;
const ROW_HEIGHT: usize = 20;
const BARS_LEFT: usize = 260;
const LONGEST_BAR: f64 = 390.0;

/// Bar charts, one below the other.
#[derive(Default)]
struct Plot {
    shapes: String,
    rows: usize,
}

impl Plot {
    /// The baseline of the next row's text.
    fn next_row(&mut self) -> usize {
        self.rows += 1;
        self.rows * ROW_HEIGHT
    }

    fn chart(
        &mut self,
        title: &str,
        colour: &str,
        bars: impl Iterator<Item = (impl AsRef<str>, f64)>,
    ) {
        let y = self.next_row();
        self.shapes += &format!("<text x=\"10\" y=\"{y}\" font-weight=\"bold\">{title}</text>\n");
        let bars: Vec<_> = bars.take(MAX_ROWS).collect();
        let largest = bars.iter().map(|(_, value)| *value).fold(0.0, f64::max);
        for (name, value) in bars {
            let (y, name) = (self.next_row(), escaped(&shown(name.as_ref())));
            let length = LONGEST_BAR * ratio(value.max(0.0), largest);
            let (name_x, top, value_x) = (BARS_LEFT - 6, y - 12, BARS_LEFT as f64 + length + 6.0);
            self.shapes += &format!(
                "<text x=\"{name_x}\" y=\"{y}\" text-anchor=\"end\">{name}</text>\
                 <rect x=\"{BARS_LEFT}\" y=\"{top}\" width=\"{length:.1}\" height=\"15\" fill=\"{colour}\"/>\
                 <text x=\"{value_x:.1}\" y=\"{y}\">{value:.1}</text>\n"
            );
        }
        self.next_row();
    }
}

/// Players choose their names, and an SVG can hold a script.
fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    // XML does not allow these two at all.
    text.replace(['\u{FFFE}', '\u{FFFF}'], "?")
}

impl Profile {
    /// The profile as bar charts, in an SVG document.
    pub fn to_svg(&self) -> String {
        let mut plot = Plot::default();
        let kinds = self.parts().map(|(name, bits)| (name, self.per_snapshot(bits)));
        plot.chart("Bits a snapshot, by kind", "#4477aa", kinds);
        let fields = self.fields.iter().map(|field| (&field.name, self.per_snapshot(field.bits)));
        plot.chart("Bits a snapshot, by field", "#ee6677", fields);
        let frames = self.frames.iter().map(|&(name, bytes)| (name, self.per_second(bytes)));
        plot.chart("Bytes a second to a client, by frame type", "#228833", frames);
        let clients = self.clients.iter().map(|client| (client.label(), client.bytes_per_second()));
        plot.chart("Bytes a second, by client", "#ccbb44", clients);

        let (height, shapes) = (plot.rows * ROW_HEIGHT, plot.shapes);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
             font-family=\"sans-serif\" font-size=\"13\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{shapes}</svg>\n"
        )
    }
}
