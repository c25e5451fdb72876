//! The settings, from the main menu or during a match.

use super::{Go, Screen};
use crate::profile::Settings;
use crate::view::app::App;
use crate::view::audio::Sound;
use crate::view::ui::{Key, Style};

const OFF_ON: [&str; 2] = ["Off", "On"];

pub struct SettingsForm {
    before: Settings,
    draft: Settings,
}

impl SettingsForm {
    pub fn new(app: &App) -> Self {
        Self { before: app.settings.clone(), draft: app.settings.clone() }
    }

    /// Returns whether the player is done. Changes show at once, and [`save`](Self::save) keeps them.
    pub fn show(&mut self, app: &mut App) -> bool {
        let (ui, draft) = (&mut app.ui, &mut self.draft);
        let mut rows = ui.panel("Settings", 680.0, 630.0);
        let area = ui.labelled(&mut rows, "Name");
        let mut done = ui.field(area, &mut draft.name, fragwire::MAX_NAME_BYTES, &self.before.name);
        let volume = draft.volume;
        for (label, value, range, step, unit) in [
            ("Sensitivity", &mut draft.sensitivity, Settings::SENSITIVITY, 0.1, ""),
            ("Field of view", &mut draft.field_of_view, Settings::FIELD_OF_VIEW, 1.0, ""),
            ("Volume", &mut draft.volume, Settings::VOLUME, 5.0, "%"),
            ("Frame limit", &mut draft.frame_limit, Settings::FRAME_LIMIT, 10.0, ""),
        ] {
            let (area, caption) = (ui.labelled(&mut rows, label), format!("{value}{unit}"));
            ui.slider(area, value, range, step, &caption);
        }
        ui.toggle(&mut rows, "Invert mouse", OFF_ON, &mut draft.invert_mouse);
        ui.toggle(&mut rows, "Smooth edges", OFF_ON, &mut draft.smooth_edges);
        ui.toggle(&mut rows, "Net graph", OFF_ON, &mut draft.net_graph);
        let [button] = rows.footer();
        let mut notes =
            "A name applies from the next game, smooth edges from the next start.".to_owned();
        if !app.audio.works() {
            notes += "\nNo sound: it is muted, or none of pacat, aplay and play works here.";
        }
        ui.canvas.paragraph(&notes, rows.0, Style::new(11.0, Style::NOTE.colour));
        done |= ui.button(button, "Done") || ui.take(Key::Escape);

        if draft.volume != volume {
            app.audio.play(Sound::Pickup);
        }
        app.settings.preview(self.chosen());
        done
    }

    pub fn save(&self, app: &mut App) {
        let chosen = self.chosen();
        if chosen != self.before {
            app.change_settings(|settings| settings.adopt(&self.before, &chosen));
        }
    }

    /// The draft, with the earlier name in place of a blank one.
    fn chosen(&self) -> Settings {
        let name = Some(self.draft.name.trim()).filter(|name| !name.is_empty());
        Settings { name: name.unwrap_or(&self.before.name).into(), ..self.draft.clone() }
    }
}

impl Screen for SettingsForm {
    fn frame(&mut self, app: &mut App) -> Go {
        app.draw_backdrop();
        if self.show(app) { Go::Back } else { Go::Stay }
    }

    fn close(self: Box<Self>, app: &mut App) {
        self.save(app);
    }
}
