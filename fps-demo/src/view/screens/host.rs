//! Setting up a game: against bots, or for others to join.

use super::{Go, HUB_HINT, MAX_ADDRESS_BYTES, Screen, Session, show_problem};
use crate::game::{Map, Mode, Rules};
use crate::hosting::{self, ClientSettings, ServerSettings};
use crate::view::app::App;
use crate::view::hud::scoreboard::mode_name;
use crate::view::ui::{Key, Rows, Style, Ui};
use fragwire::discovery::PrivateCode;
use macroquad::prelude::Rect;
use std::net::Ipv4Addr;

const MAX_NAME_BYTES: usize = 64;

#[derive(Default)]
pub struct HostForm {
    map: usize,
    mode: usize,
    bots: f32,
    frag_limit: f32,
    minutes: f32,
    /// `None` for a game that only this machine can reach.
    network: Option<NetworkForm>,
    problem: String,
}

struct NetworkForm {
    name: String,
    private: bool,
    upnp: bool,
    hub: String,
}

impl HostForm {
    pub fn against_bots() -> Self {
        Self { bots: 5.0, frag_limit: 20.0, minutes: 10.0, ..Self::default() }
    }

    pub fn for_friends(app: &App) -> Self {
        let name = format!("{}'s game", app.settings.name);
        let network = NetworkForm { name, private: false, upnp: false, hub: app.first_hub() };
        Self { bots: 0.0, network: Some(network), ..Self::against_bots() }
    }

    fn show_rules(&mut self, ui: &mut Ui, rows: &mut Rows) {
        let titles: Vec<_> = Map::all_embedded().iter().map(|map| &map.title).collect();
        let area = ui.labelled(rows, "First map");
        ui.choice(area, &titles, &mut self.map);
        let area = ui.labelled(rows, "Mode");
        ui.choice(area, &Mode::ALL.map(mode_name), &mut self.mode);
        for (label, value, most, step) in [
            ("Bots", &mut self.bots, 31.0, 1.0),
            ("Frag limit", &mut self.frag_limit, 100.0, 5.0),
            ("Minutes", &mut self.minutes, 30.0, 1.0),
        ] {
            let caption = if *value == 0.0 { "none".into() } else { value.to_string() };
            let area = ui.labelled(rows, label);
            ui.slider(area, value, 0.0..=most, step, &caption);
        }
    }

    fn start(&self, app: &mut App) -> Result<Session, String> {
        let mut server = ServerSettings::new(&app.data_dir);
        let play = &mut server.game.play;
        play.maps = Map::all_embedded().to_vec();
        play.maps.rotate_left(self.map);
        play.bots = self.bots as usize;
        play.rules = Rules {
            mode: Mode::ALL[self.mode],
            frag_limit: self.frag_limit as u16,
            time_limit_seconds: self.minutes as u32 * 60,
        };
        if let Some(network) = &self.network {
            if !network.name.trim().is_empty() {
                server.name = network.name.trim().into();
            }
            server.hubs = app.hubs_from_field(&network.hub);
            // A game's code is easy to read aloud.
            let code = || PrivateCode::generate(&mut fragwire::io::os_rng()).to_string();
            server.server.join_code = network.private.then(code);
            server.private = network.private;
            server.upnp = network.upnp;
        } else {
            (server.bind, server.port) = (Ipv4Addr::LOCALHOST.into(), Some(0));
        }
        let hosted = hosting::start(server)?;
        let session = Session::host(hosted, ClientSettings::new(&app.data_dir, ""), &app.settings)?;
        Ok(if self.network.is_some() { session.showing_invitation() } else { session })
    }
}

impl NetworkForm {
    fn show(&mut self, ui: &mut Ui, rows: &mut Rows) {
        let area = ui.labelled(rows, "Server name");
        ui.field(area, &mut self.name, MAX_NAME_BYTES, "");
        ui.toggle(rows, "Open to", ["Anyone", "Those with the code"], &mut self.private);
        ui.toggle(rows, "Router (UPnP)", ["Leave it alone", "Ask for a port"], &mut self.upnp);
        let area = ui.labelled(rows, "Hub");
        ui.field(area, &mut self.hub, MAX_ADDRESS_BYTES, HUB_HINT);
        let note =
            "Players on your network need no hub. A hub lets others reach you through your router.";
        ui.canvas.paragraph(note, rows.control(), Style::NOTE);
    }
}

impl Screen for HostForm {
    fn frame(&mut self, app: &mut App) -> Go {
        app.draw_backdrop();
        let ui = &mut app.ui;
        let (title, width) = match self.network {
            Some(_) => ("Host a game", 1056.0),
            None => ("Play against bots", 620.0),
        };
        let mut rows = ui.panel(title, width, if self.problem.is_empty() { 424.0 } else { 490.0 });
        let [back, start] = rows.footer();
        // Start comes first in the order of focus, so that Enter alone begins a game.
        let start = ui.button(start, "Start");
        let controls = rows.take(5.0 * Rows::CONTROL_HEIGHT + 36.0);
        let [left, right] =
            if self.network.is_some() { Rows::split(controls) } else { [controls; 2] };
        self.show_rules(ui, &mut Rows(left));
        if let Some(network) = &mut self.network {
            network.show(ui, &mut Rows(Rect { x: right.x + 16.0, w: right.w - 16.0, ..right }));
        }
        show_problem(&mut ui.canvas, &self.problem, rows.0);
        if ui.button(back, "Back") || ui.take(Key::Escape) {
            return Go::Back;
        }
        match start.then(|| self.start(app)) {
            Some(Ok(session)) => return Go::Replace(Box::new(session)),
            Some(Err(problem)) => self.problem = problem,
            None => {}
        }
        Go::Stay
    }
}
