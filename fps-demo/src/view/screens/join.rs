//! Joining by address, or through a hub by code.

use super::{Go, HUB_HINT, MAX_ADDRESS_BYTES, MAX_JOIN_CODE_BYTES, Screen, Session, show_problem};
use crate::hosting::ClientSettings;
use crate::view::app::App;
use crate::view::ui::{Key, Rows};

#[derive(Default)]
pub struct JoinForm {
    target: String,
    /// A host name can look like a code, so the player says which it is.
    through_hub: bool,
    hub: String,
    join_code: String,
    problem: String,
}

impl JoinForm {
    pub fn new(app: &App) -> Self {
        Self { hub: app.first_hub(), ..Self::default() }
    }

    fn join(&self, app: &mut App) -> Result<Session, String> {
        let mut request = ClientSettings::new(&app.data_dir, self.target.trim());
        if request.target.is_empty() {
            return Err("Type the address or the code that the host's screen shows.".into());
        }
        if self.through_hub {
            request.hubs = app.hubs_from_field(&self.hub);
            if request.hubs.is_empty() {
                return Err("A code works through a hub. Type the one that the host uses.".into());
            }
        }
        request.join_code = Some(self.join_code.trim().to_owned()).filter(|code| !code.is_empty());
        Session::join(request, &app.settings, &app.favourites)
    }
}

impl Screen for JoinForm {
    fn frame(&mut self, app: &mut App) -> Go {
        app.draw_backdrop();
        let ui = &mut app.ui;
        let extra_row = if self.through_hub { Rows::CONTROL_HEIGHT + 9.0 } else { 0.0 };
        let mut rows = ui.panel("Join a game", 680.0, 364.0 + extra_row);
        let [back, join] = rows.footer();
        let (label, hint) = match self.through_hub {
            true => ("Game code", "such as K7QM-2XHD, or a listing's id"),
            false => ("Address", "name or IP, with an optional port"),
        };
        let area = ui.labelled(&mut rows, label);
        let mut go = ui.field(area, &mut self.target, MAX_ADDRESS_BYTES, hint);
        let area = ui.labelled(&mut rows, "Join code");
        go |= ui.field(area, &mut self.join_code, MAX_JOIN_CODE_BYTES, "only for a private game");
        let ways = ["Address", "Game code, through a hub"];
        ui.toggle(&mut rows, "Find it by", ways, &mut self.through_hub);
        if self.through_hub {
            let area = ui.labelled(&mut rows, "Hub");
            go |= ui.field(area, &mut self.hub, MAX_ADDRESS_BYTES, HUB_HINT);
        }
        show_problem(&mut ui.canvas, &self.problem, rows.0);
        go |= ui.button(join, "Join");
        if ui.button(back, "Back") || ui.take(Key::Escape) {
            return Go::Back;
        }
        match go.then(|| self.join(app)) {
            Some(Ok(session)) => {
                self.problem.clear();
                return Go::open(session);
            }
            Some(Err(problem)) => self.problem = problem,
            None => {}
        }
        Go::Stay
    }
}
