//! The menus over a match, which goes on behind them.

use super::{Go, Session, invitation};
use crate::game::Team;
use crate::profile::Favourite;
use crate::view::app::App;
use crate::view::hud::scoreboard;
use crate::view::play::Scene;
use crate::view::render::colours;
use crate::view::screens::settings::SettingsForm;
use crate::view::ui::{Key, Rows, Style, Ui, theme};
use macroquad::prelude::Rect;

pub enum Menu {
    Main,
    Teams,
    Invitation,
    Leaderboard,
    Settings(Box<SettingsForm>),
}

impl Session {
    pub(super) fn open(&mut self, ui: &mut Ui, menu: Menu) {
        self.menu = Some(menu);
        ui.focus(0);
    }

    pub(super) fn show_menu(&mut self, app: &mut App, scene: &Scene) -> Go {
        let done = match &mut self.menu {
            Some(Menu::Main) => return self.show_main_menu(app),
            Some(Menu::Teams) => self.show_teams(&mut app.ui, scene),
            Some(Menu::Invitation) => self
                .hosted
                .as_ref()
                .is_none_or(|hosted| invitation::show(&mut app.ui, &hosted.invitation())),
            Some(Menu::Leaderboard) => {
                let leaders = &self.link.seat().inbox.leaders;
                let height = 156.0 + scoreboard::ROW_HEIGHT * (leaders.len().max(3) + 1) as f32;
                let mut rows = app.ui.panel("Best on this server", 700.0, height.min(710.0));
                let [button] = rows.footer();
                scoreboard::leaderboard(&mut app.ui.canvas, rows.0, leaders);
                app.ui.button(button, "Done")
            }
            Some(Menu::Settings(form)) => form.show(app),
            None => true,
        };
        if (done || app.ui.take(Key::Escape))
            && let Some(Menu::Settings(form)) = self.menu.take()
        {
            form.save(app);
        }
        Go::Stay
    }

    fn show_main_menu(&mut self, app: &mut App) -> Go {
        let mut rows = app.ui.panel("Menu", 420.0, 460.0);
        if app.ui.button(rows.control(), "Resume") || app.ui.take(Key::Escape) {
            self.menu = None;
        }
        if app.ui.button(rows.control(), "Play or observe") {
            self.open(&mut app.ui, Menu::Teams);
        }
        if self.hosted.is_none() {
            self.show_favourite_button(app, rows.control());
        } else if app.ui.button(rows.control(), "Invite") {
            self.open(&mut app.ui, Menu::Invitation);
        }
        if app.ui.button(rows.control(), "Leaderboard") {
            self.open(&mut app.ui, Menu::Leaderboard);
        }
        if app.ui.button(rows.control(), "Settings") {
            let form = Box::new(SettingsForm::new(app));
            self.open(&mut app.ui, Menu::Settings(form));
        }
        let leave = if self.hosted.is_some() { "End the game" } else { "Leave the game" };
        match [leave, "Quit"].map(|label| app.ui.button(rows.control(), label)) {
            [true, _] => Go::Home,
            [_, true] => Go::Quit,
            _ => Go::Stay,
        }
    }

    fn show_favourite_button(&self, app: &mut App, area: Rect) {
        let Some(key) = self.link.client().server_key() else { return };
        if let Some(address) = app.favourites.with_key(key).map(|saved| saved.address.clone()) {
            if app.ui.button(area, "Remove favourite") {
                app.change_favourites(|all| all.remove(&address));
            }
        } else if app.ui.button(area, "Add to favourites") {
            // A host name outlasts the address behind it, so what the player typed is kept.
            let (address, name) = match self.link.listing() {
                Some(listing) => (listing.address.to_string(), listing.info.name.clone()),
                None => (self.request.target.clone(), self.request.target.clone()),
            };
            let favourite =
                Favourite { address, name, key, hub: self.request.hubs.first().cloned() };
            app.change_favourites(|all| all.keep(favourite.clone()));
        }
    }

    /// Sits low on the screen, so that a newcomer sees the match while choosing.
    fn show_teams(&mut self, ui: &mut Ui, scene: &Scene) -> bool {
        const WIDTH: f32 = 800.0;
        let (seat, client) = self.link.parts();
        let (motd, size) = (&seat.inbox.motd, Style::NOTE.size);
        let motd_height =
            ui.canvas.wrap(motd, WIDTH - 48.0, size).len().min(10) as f32 * (size * 1.75 + 0.1);
        let height = 140.0 + motd_height;
        let area =
            Rect { y: ui.canvas.size.y - height - 100.0, ..ui.canvas.centred(WIDTH, height) };
        ui.canvas.plate(area, theme::PANEL);
        let mut rows = Rows(Rect::new(area.x + 24.0, area.y + 18.0, area.w - 48.0, area.h - 36.0));
        let heading = rows.take(32.0);
        let title = Style::display(19.0, theme::TEXT);
        ui.canvas.text_in(&scene.map.title, Rect { w: 500.0, ..heading }, title);
        let mode = scoreboard::mode_name(scene.globals.rules.mode);
        ui.canvas.text_in(mode, heading, Style::BODY.colour(theme::DIM).right());
        ui.canvas.paragraph(motd, rows.take(motd_height), Style::NOTE.colour(theme::ACCENT));

        let (areas, teams): (&[Rect], &[Team]) = match scene.has_teams() {
            true => (&rows.footer::<4>(), &[Team::Free, Team::A, Team::B, Team::Observers]),
            false => (&rows.footer::<2>(), &[Team::Free, Team::Observers]),
        };
        let mut chosen = false;
        for (&area, &team) in areas.iter().zip(teams) {
            let members = scene.fighters().filter(|score| score.team == team).count();
            let label = match team {
                Team::Free if scene.has_teams() => "Either team".into(),
                Team::Free => "Play".into(),
                Team::Observers => "Observe".into(),
                _ => format!("Team {team:?} ({members})"),
            };
            if ui.button(area, &label) {
                seat.choose(client, team);
                chosen = true;
            }
            if team.number().is_some() {
                let stripe = Rect::new(area.x, area.bottom() - 4.0, area.w - 10.0, 4.0);
                ui.canvas.rect(stripe, colours::flat(colours::team(team)));
            }
        }
        chosen
    }
}
