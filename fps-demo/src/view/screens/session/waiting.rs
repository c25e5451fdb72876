//! Connecting, downloading and loading, any of which can be cancelled.

use super::{Go, Session};
use crate::hosting::Phase;
use crate::view::app::App;
use crate::view::ui::{Key, Style, theme};
use macroquad::prelude::Rect;

/// A shorter wait, as between maps, shows nothing: a panel would only flash.
const PATIENCE_SECONDS: f32 = 0.4;

impl Session {
    pub(super) fn wait(&mut self, app: &mut App, phase: &Phase) -> Go {
        self.waited += app.dt;
        let has_joined = self.link.seat().has_joined();
        if (has_joined || self.hosted.is_some()) && self.waited < PATIENCE_SECONDS {
            return Go::Stay;
        }
        app.draw_backdrop();
        let target = &self.request.target;
        let (title, detail, progress) = match *phase {
            Phase::Resolving => ("Connecting", format!("Looking up {target}"), None),
            Phase::Connecting => ("Connecting", format!("Waiting for {target}"), None),
            Phase::Downloading { done, total } => {
                let [done, total] = [done, total].map(|bytes| bytes as f32 / 1000.0);
                let detail = format!("{done:.0} of {total:.0} kB");
                ("Downloading the map", detail, Some(done / total.max(0.001)))
            }
            _ => ("Loading", "Waiting for the world".into(), None),
        };
        let ui = &mut app.ui;
        let mut rows = ui.panel(title, 620.0, 236.0);
        ui.canvas.text_in(&detail, rows.take(28.0), Style::BODY);
        let bar = rows.take(8.0);
        ui.canvas.meter(bar, progress.unwrap_or(0.0), theme::ACCENT);
        if progress.is_none() {
            let x = bar.x + bar.w * 0.4 * (1.0 - (self.waited * 3.0).cos());
            ui.canvas.rect(Rect { x, w: bar.w * 0.2, ..bar }, theme::ACCENT);
        }
        let [cancel] = rows.footer();
        if ui.button(cancel, "Cancel") || ui.take(Key::Escape) {
            self.decides_exit_code = false;
            return Go::Back;
        }
        Go::Stay
    }
}
