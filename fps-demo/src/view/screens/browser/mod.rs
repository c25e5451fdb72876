//! The server browser: the local network, a hub, and favourites.

mod listing;
mod search;

use super::{Go, HUB_HINT, MAX_ADDRESS_BYTES, Screen, Session, show_problem};
use crate::view::app::App;
use crate::view::ui::{Key, Rows, Style, Table};
use listing::{COLUMNS, PING_COLUMN};
use macroquad::prelude::{KeyCode, Rect, is_key_pressed};
use search::{Search, ServerRow, Source};

const TABS: [&str; 3] = ["Local network", "Hub", "Favourites"];
const HUB_TAB: usize = 1;
const FAVOURITES_TAB: usize = 2;

#[derive(Default)]
pub struct ServerBrowser {
    tab: usize,
    hub: String,
    /// `None` asks for a new search.
    search: Option<Search>,
    /// The servers' numbers, as they are sorted.
    order: Vec<usize>,
    table: Table,
}

impl ServerBrowser {
    pub fn new(app: &App) -> Self {
        let (hub, mut table) = (app.first_hub(), Table::default());
        table.sorted_by = PING_COLUMN;
        Self { tab: if hub.is_empty() { 0 } else { HUB_TAB }, hub, table, ..Self::default() }
    }

    fn start_search(&mut self, app: &mut App) -> Search {
        self.order.clear();
        self.table.chosen = 0;
        // Another window may have changed them. A wrong file was reported at the start.
        let _ = app.favourites.load();
        Search::start(match self.tab {
            HUB_TAB => Source::Hubs(app.hubs_from_field(&self.hub)),
            FAVOURITES_TAB => Source::Favourites(app.favourites.servers.clone()),
            _ => Source::Lan,
        })
    }

    /// A server that the player has moved to stays chosen as pings come in.
    fn sort(&mut self, servers: &[ServerRow]) {
        let chosen = self.order.get(self.table.chosen).copied().filter(|_| self.table.chosen > 0);
        self.order.extend(self.order.len()..servers.len());
        self.order.sort_by(|&a, &b| {
            let order = servers[a].compare(&servers[b], self.table.sorted_by).then(a.cmp(&b));
            if self.table.reversed { order.reverse() } else { order }
        });
        self.table.chosen =
            self.order.iter().position(|&number| Some(number) == chosen).unwrap_or(0);
    }

    /// Returns whether to search again.
    fn show_sources(&mut self, app: &mut App, row: Rect) -> bool {
        let [tabs, hub] = Rows::split(row);
        let mut again = app.ui.tabs(tabs, TABS, &mut self.tab);
        if self.tab == HUB_TAB {
            let hint = format!("The hub's {HUB_HINT}");
            again |= app.ui.field(hub, &mut self.hub, MAX_ADDRESS_BYTES, &hint);
        }
        again
    }
}

impl Screen for ServerBrowser {
    fn frame(&mut self, app: &mut App) -> Go {
        app.draw_backdrop();
        let mut search = self.search.take().unwrap_or_else(|| self.start_search(app));
        let busy = search.is_busy();
        if search.update() {
            self.sort(&search.servers);
        }
        let mut rows = app.ui.panel("Servers", 1040.0, 660.0);
        let mut again = self.show_sources(app, rows.control());
        let [back, refresh, keep, join] = rows.footer();
        let area = rows.take(rows.0.h - 54.0);
        let sorting = (self.table.sorted_by, self.table.reversed);
        let cells = |row: usize| search.servers[self.order[row]].cells(&app.favourites);
        let opened = self.table.show(&mut app.ui, area, &COLUMNS, self.order.len(), cells);
        if sorting != (self.table.sorted_by, self.table.reversed) {
            self.sort(&search.servers);
        }

        let chosen =
            self.order.get(self.table.chosen).map(|&number| search.servers[number].clone());
        let (canvas, details, status) = (&mut app.ui.canvas, rows.take(16.0), rows.take(20.0));
        match &chosen {
            Some(server) => drop(canvas.text_in(&server.details(), details, Style::NOTE)),
            None if busy => drop(canvas.text_in("Searching...", area, Style::BODY.centred())),
            None => drop(canvas.text_in("No servers", area, Style::NOTE.centred())),
        }
        if let Some(problem) = search.problems.last() {
            show_problem(canvas, problem, status);
        } else if chosen.as_ref().is_some_and(|server| server.has_changed_key(&app.favourites)) {
            let warning = "This is not the key that you saved. Join to see both and to decide.";
            show_problem(canvas, warning, status);
        }

        let mut go = Go::Stay;
        if let Some(server) = chosen {
            if app.ui.button(join, "Join") || opened {
                let request = server.request(&app.data_dir, &app.favourites, self.tab == HUB_TAB);
                match Session::join(request, &app.settings, &app.favourites) {
                    Ok(session) => (go, again) = (Go::open(session), true),
                    Err(problem) => search.problems.push(problem),
                }
            }
            let is_kept = app.favourites.at(&server.address).is_some();
            if app.ui.button(keep, if is_kept { "Remove favourite" } else { "Add to favourites" }) {
                app.change_favourites(|all| match is_kept {
                    true => all.remove(&server.address),
                    false => all.keep(server.as_favourite()),
                });
            }
        }
        again |= app.ui.button(refresh, "Refresh") || is_key_pressed(KeyCode::F5);
        if app.ui.button(back, "Back") || app.ui.take(Key::Escape) {
            go = Go::Back;
        }
        self.search = (!again).then_some(search);
        go
    }
}
