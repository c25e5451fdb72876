//! The connection's last twelve seconds, as numbers and bars.

use super::parts::MARGIN;
use crate::view::ui::{Canvas, Style, theme};
use macroquad::prelude::Rect;
use std::collections::VecDeque;

const BARS: usize = 120;
const SECONDS_A_BAR: f32 = 0.1;

/// The connection at one moment. Bytes and counts are totals so far.
#[derive(Clone, Copy, Default)]
pub struct NetSample {
    pub round_trip_ms: f32,
    pub jitter_ms: f32,
    /// Down, then up.
    pub loss: [f32; 2],
    pub bytes: [u64; 2],
    pub snapshots: u64,
    pub corrections: u64,
    pub input_lead_ms: f32,
    pub view_delay_ms: f32,
}

#[derive(Clone, Copy)]
struct Bar {
    sample: NetSample,
    seconds: f64,
    frames: u64,
}

#[derive(Default)]
pub struct NetGraph {
    bars: VecDeque<Bar>,
    seconds: f64,
    frames: u64,
}

impl NetGraph {
    pub fn record(&mut self, sample: NetSample, dt: f32) {
        self.seconds += f64::from(dt);
        self.frames += 1;
        if self
            .bars
            .front()
            .is_none_or(|bar| self.seconds - bar.seconds >= f64::from(SECONDS_A_BAR))
        {
            self.bars.push_front(Bar { sample, seconds: self.seconds, frames: self.frames });
            self.bars.truncate(BARS + 1);
        }
    }

    /// How fast a total grew, a second, over `span` bars that end `back` bars ago.
    fn rate(&self, back: usize, span: usize, total: impl Fn(&Bar) -> u64) -> f32 {
        let oldest = (back + span).min(self.bars.len().saturating_sub(1));
        let (Some(new), Some(old)) = (self.bars.get(back), self.bars.get(oldest)) else {
            return 0.0;
        };
        total(new).saturating_sub(total(old)) as f32 / (new.seconds - old.seconds).max(1e-3) as f32
    }

    fn kilobits(&self, back: usize, span: usize, way: usize) -> f32 {
        self.rate(back, span, |bar| bar.sample.bytes[way]) * 8.0 / 1000.0
    }

    pub fn draw(&self, canvas: &mut Canvas, path: &str) {
        let Some(Bar { sample, .. }) = self.bars.front() else { return };
        let area = Rect::new(MARGIN, 14.0, 324.0, 226.0);
        canvas.plate(area, theme::faded(theme::PANEL, 0.85));
        let traffic = |way: usize| {
            format!(
                "{:.0} kbit/s, {:.0}% lost",
                self.kilobits(0, 10, way),
                sample.loss[way] * 100.0
            )
        };
        let (snapshots, frames) =
            (self.rate(0, 10, |bar| bar.sample.snapshots), self.rate(0, 10, |bar| bar.frames));
        let lines = [
            (
                "Ping",
                format!("{:.0} ms, jitter {:.0}, {path}", sample.round_trip_ms, sample.jitter_ms),
                theme::GOOD,
            ),
            ("Down", traffic(0), theme::INFO),
            ("Up", traffic(1), theme::DIM),
            (
                "Buffers",
                format!(
                    "input {:.0} ms, view {:.0} ms",
                    sample.input_lead_ms, sample.view_delay_ms
                ),
                theme::DIM,
            ),
            ("Rates", format!("{snapshots:.0} snapshots, {frames:.0} frames"), theme::DIM),
            ("Corrections", sample.corrections.to_string(), theme::BAD),
        ];
        for (row, (label, value, colour)) in lines.into_iter().enumerate() {
            let line =
                Rect::new(area.x + 12.0, area.y + 10.0 + row as f32 * 19.0, area.w - 24.0, 19.0);
            canvas.text_in(label, line, Style::new(10.5, colour));
            canvas.text_in(&value, line, Style::new(10.5, theme::TEXT).right());
        }

        let shown = 0..self.bars.len() - 1;
        let most_ping = self.bars.iter().map(|bar| bar.sample.round_trip_ms).fold(100.0, f32::max);
        let most_down = shown.clone().map(|back| self.kilobits(back, 1, 0)).fold(128.0, f32::max);
        let charts =
            [132.0, 176.0].map(|y| Rect::new(area.x + 12.0, area.y + y, area.w - 24.0, 38.0));
        charts.iter().for_each(|&chart| canvas.rect(chart, theme::faded(theme::CONTROL, 0.6)));
        let mut bar = |chart: Rect, back: usize, share: f32, colour| {
            let (width, height) = (chart.w / BARS as f32, (chart.h * share).max(1.5));
            let x = chart.right() - (back + 1) as f32 * width;
            canvas.rect(Rect::new(x, chart.bottom() - height, width, height), colour);
        };
        for back in shown {
            if self.rate(back, 1, |bar| bar.sample.corrections) > 0.0 {
                bar(charts[0], back, 1.0, theme::BAD);
            }
            bar(
                charts[0],
                back,
                self.bars[back].sample.round_trip_ms / most_ping * 0.9,
                theme::GOOD,
            );
            bar(charts[1], back, self.kilobits(back, 1, 0) / most_down, theme::INFO);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_shown_does_not_depend_on_the_frame_rate() {
        for frames_a_second in [5, 60, 250] {
            let mut graph = NetGraph::default();
            for frame in 0..20 * frames_a_second {
                let sample = NetSample {
                    bytes: [frame * 15_000 / frames_a_second, 0],
                    ..NetSample::default()
                };
                graph.record(sample, 1.0 / frames_a_second as f32);
            }
            assert!((graph.kilobits(0, 10, 0) - 120.0).abs() < 0.5);
            assert!(graph.bars.len() <= BARS + 1);
        }
    }
}
