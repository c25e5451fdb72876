//! One frame of a live match: input in, then the world, the HUD and chat.

use super::menus::Menu;
use super::{Go, Session};
use crate::game::{Event, Item, Scope, Team, Weapon};
use crate::view::app::App;
use crate::view::audio::Sound;
use crate::view::hud::{self, scoreboard};
use crate::view::play::{Aim, Scene};
use crate::view::ui::{Key, Style};
use macroquad::prelude::{
    KeyCode, MouseButton, is_key_down, is_key_pressed, is_mouse_button_pressed,
};

impl Session {
    fn has_controls(&self) -> bool {
        self.menu.is_none() && !self.chat.is_typing()
    }

    /// Runs before the session is updated, so that this frame's ticks use this frame's input.
    pub(super) fn steer(&mut self, app: &mut App) {
        let active = self.has_controls() && self.waited == 0.0;
        let (seat, client) = self.link.parts();
        let view = &mut self.stage.view;
        if active {
            view.aim.turn(app.mouse.capture(), &app.settings);
        }
        let body = seat.body(client);
        let input = match body {
            Some(body) if active => self.controls.read(view.aim, &body),
            _ => self.controls.idle(view.aim),
        };
        seat.set_input(client, input);
        let is_flying = active && body.is_none() && view.subject.is_none();
        if let Some(map) = seat.map().filter(|_| is_flying) {
            view.fly(map, app.dt);
        }
    }

    pub(super) fn play(&mut self, app: &mut App, scene: &Scene) -> Go {
        let me = self.link.seat().player();
        let own_body = me.and_then(|me| scene.body(me));
        let view = &mut self.stage.view;
        if let Some(body) = own_body {
            if view.subject != me {
                (view.aim, view.chasing) = (Aim { yaw: body.yaw, pitch: 0.0 }, false);
                // A player who returns to a held seat has nothing to choose.
                self.menu.take_if(|menu| matches!(menu, Menu::Teams));
            }
            view.subject = me;
        } else {
            view.subject =
                self.link.seat().following().filter(|&player| scene.body(player).is_some());
        }
        let events: Vec<_> = self.link.parts().0.drain_effects().collect();
        events.iter().for_each(|&event| self.react(event));
        let camera = self.stage.show(app, scene, &events, own_body.is_some(), app.dt);
        self.read_chat(app, scene);
        self.net_graph.record(self.link.client().stats(), app.dt);

        let canvas = &mut app.ui.canvas;
        if matches!(self.menu, None | Some(Menu::Teams)) {
            if self.menu.is_none()
                && (scene.is_over() || (self.has_controls() && is_key_down(KeyCode::Tab)))
            {
                scoreboard::draw(canvas, scene, me);
            } else {
                hud::draw(canvas, scene, &self.stage, &camera, own_body.is_some());
                if app.settings.net_graph {
                    self.net_graph.draw(canvas, self.link.path());
                }
            }
        }
        if self.menu.is_some() {
            return self.show_menu(app, scene);
        }
        self.chat.draw_log(&mut app.ui, app.dt);
        if !self.chat.is_typing() {
            if own_body.is_none() && !scene.is_over() {
                self.observe(app, scene);
            }
            self.read_hotkeys(app, scene);
        } else if let Some((to, text)) = self.chat.type_line(&mut app.ui, scene, me) {
            self.send_line(to, &text);
        }
        Go::Stay
    }

    /// Turns the player at a spawn, and takes up a better weapon.
    fn react(&mut self, event: Event) {
        let me = self.link.seat().player();
        match event {
            Event::Spawned { player, yaw } if Some(player) == me => {
                (self.stage.view.aim, self.controls.weapon) =
                    (Aim { yaw, pitch: 0.0 }, Weapon::Repeater);
            }
            Event::PickedUp { player, item }
                if Some(player) == me && self.controls.weapon == Weapon::Repeater =>
            {
                self.controls.weapon = match item {
                    Item::Railgun => Weapon::Railgun,
                    Item::Launcher => Weapon::Launcher,
                    Item::Health | Item::Armour => return,
                };
            }
            _ => {}
        }
    }

    fn read_hotkeys(&mut self, app: &mut App, scene: &Scene) {
        let ui = &mut app.ui;
        let team = self.link.seat().player().map_or(Team::Observers, |me| scene.team(me));
        if ui.take(Key::Char('t')) || ui.take(Key::Enter) {
            self.chat.open(ui, Scope::All);
        } else if ui.take(Key::Char('y')) {
            self.chat.open(ui, if team == Team::Free { Scope::All } else { Scope::Team });
        } else if ui.take(Key::Escape) {
            self.open(ui, Menu::Main);
        } else if ui.take(Key::Char('m')) {
            self.open(ui, Menu::Teams);
        } else if is_key_pressed(KeyCode::F3) {
            let shown = !app.settings.net_graph;
            app.change_settings(|settings| settings.net_graph = shown);
        }
    }

    fn observe(&mut self, app: &mut App, scene: &Scene) {
        let (seat, client) = self.link.parts();
        let backwards = is_mouse_button_pressed(MouseButton::Right) || app.ui.take(Key::Char('p'));
        if backwards || is_mouse_button_pressed(MouseButton::Left) || app.ui.take(Key::Char('n')) {
            seat.follow(client, scene.next_fighter(seat.following(), backwards));
        } else if app.ui.take(Key::Char('f')) {
            seat.follow(client, None);
        }
        let view = &mut self.stage.view;
        view.chasing ^= app.ui.take(Key::Char('c'));
        let (title, help) = match view.subject {
            Some(player) => (
                format!("Following {}", scene.name(player)),
                "Click: next   C: chase   F: fly   M: play",
            ),
            None => ("Observing".into(), "WASD, Q, E: fly   Click: follow   M: play"),
        };
        let canvas = &mut app.ui.canvas;
        hud::caption(canvas, &title, canvas.size.y - 72.0, Style::BODY);
        hud::caption(canvas, help, canvas.size.y - 36.0, Style::new(11.0, Style::BODY.colour));
    }

    fn send_line(&mut self, to: Scope, text: &str) {
        if let Some(command) = text.strip_prefix('/') {
            self.link.run_admin(command);
        } else {
            let (seat, client) = self.link.parts();
            seat.say(client, to, text);
        }
    }

    fn read_chat(&mut self, app: &App, scene: &Scene) {
        while let Some(answer) = self.link.poll_admin() {
            self.chat.add_notice(&answer);
        }
        let (seat, _) = self.link.parts();
        if seat.inbox.motd != self.motd_shown {
            self.motd_shown.clone_from(&seat.inbox.motd);
            self.chat.add_notice(&self.motd_shown);
        }
        for line in seat.inbox.chat.drain(..) {
            self.chat.add(&line, |player| scene.name(player).into());
            if line.from.is_some() {
                app.audio.play(Sound::Chat);
            }
        }
    }
}
