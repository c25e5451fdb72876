//! The main menu.

use super::browser::ServerBrowser;
use super::host::HostForm;
use super::join::JoinForm;
use super::settings::SettingsForm;
use super::{Go, Screen};
use crate::view::app::App;
use crate::view::ui::{Rows, Style, theme};
use macroquad::prelude::Rect;

const LEFT: f32 = 80.0;

type Action = fn(&mut App) -> Go;

pub struct MainMenu;

impl Screen for MainMenu {
    fn frame(&mut self, app: &mut App) -> Go {
        app.draw_backdrop();
        let canvas = &mut app.ui.canvas;
        let (shade, top) = (theme::faded(theme::INK, 0.88), canvas.size.y / 2.0 - 210.0);
        canvas.rect(Rect { w: 300.0, ..canvas.whole() }, shade);
        let edge = Rect { x: 300.0, w: 480.0, ..canvas.whole() };
        canvas.gradient(edge, shade, theme::faded(shade, 0.0));
        let end = canvas.text("FRAG", LEFT, top, Style::display(56.0, theme::TEXT));
        canvas.text("WIRE", end, top, Style::display(56.0, theme::ACCENT));
        let motto = "An arena shooter on snapshot netcode";
        canvas.text(motto, LEFT, top + 62.0, Style::BODY.colour(theme::DIM));
        let footer =
            format!("Playing as {}   |   version {}", app.settings.name, env!("CARGO_PKG_VERSION"));
        canvas.text(&footer, LEFT, canvas.size.y - 44.0, Style::NOTE);

        let entries: [(&str, Action); 6] = [
            ("Play against bots", |_| Go::open(HostForm::against_bots())),
            ("Host a game", |app| Go::open(HostForm::for_friends(app))),
            ("Browse servers", |app| Go::open(ServerBrowser::new(app))),
            ("Join by address or code", |app| Go::open(JoinForm::new(app))),
            ("Settings", |app| Go::open(SettingsForm::new(app))),
            ("Quit", |_| Go::Quit),
        ];
        let mut rows = Rows(Rect::new(LEFT, top + 116.0, 370.0, 400.0));
        let mut go = Go::Stay;
        for (label, action) in entries {
            if app.ui.button(rows.take(48.0), label) {
                go = action(app);
            }
        }
        go
    }
}
