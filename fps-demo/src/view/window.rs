//! The frame loop, from the first screen to a clean close.

use super::app::App;
use super::audio::Audio;
use super::mouse::Mouse;
use super::opening::open;
use super::render::Renderer;
use super::screens::{MainMenu, Replay, Screen, Screens, Session};
use super::ui::Ui;
use super::{Error, Options, Outcome, Start};
use crate::profile::{Favourites, Settings, Store};
use macroquad::prelude::{
    KeyCode, is_key_pressed, is_quit_requested, next_frame, prevent_quit, set_fullscreen,
};
use std::time::{Duration, Instant};

const DEFAULT_SIZE: (u16, u16) = (1280, 720);

/// Opens the window and returns when it has closed. Call it once, on the main thread.
pub fn run(start: Start, options: Options) -> Result<Outcome, Error> {
    let mut settings = Store::<Settings>::new(&options.data_dir);
    let mut favourites = Store::<Favourites>::new(&options.data_dir);
    let problems = [settings.load(), favourites.load()].into_iter().filter_map(Result::err);
    let problems: Vec<_> =
        problems.map(|error| format!("Not used, and left as it is: {error}")).collect();

    // What can fail does so before a window flashes up.
    let first: Option<Box<dyn Screen>> = match start {
        Start::Menu => None,
        Start::Host(hosted, client) => {
            let session = Session::host(hosted, client, &settings).map_err(Error::Failed)?;
            Some(Box::new(session.saying_where().decides_exit_code()))
        }
        Start::Join(client) => {
            let session = Session::join(client, &settings, &favourites).map_err(Error::Failed)?;
            Some(Box::new(session.decides_exit_code()))
        }
        Start::Watch(path) => Some(Box::new(Replay::open(&path).map_err(Error::Failed)?)),
    };

    let (size, smooth_edges) = (options.size.unwrap_or(DEFAULT_SIZE), settings.smooth_edges);
    open(size, smooth_edges, async move {
        let no_shaders =
            |error| Error::NoWindow(format!("the driver refuses the game's shaders: {error}"));
        let mut app = App {
            ui: Ui::new().map_err(no_shaders)?,
            renderer: Renderer::new().map_err(no_shaders)?,
            audio: Audio::new(options.mute),
            settings,
            favourites,
            data_dir: options.data_dir,
            given_hubs: options.hubs,
            outcome: Outcome::default(),
            dt: 0.0,
            seconds: 0.0,
            mouse: Mouse::default(),
            notice: None,
        };
        if !problems.is_empty() {
            app.warn(problems.join("\n"));
        }
        show(&mut app, Screens::new(Box::new(MainMenu), first), options.should_stop).await;
        Ok(app.outcome)
    })
}

async fn show(app: &mut App, mut screens: Screens, should_stop: impl Fn() -> bool) {
    prevent_quit();
    let (mut fullscreen, mut due) = (false, Instant::now());
    while !should_stop() && !is_quit_requested() && !screens.is_empty() {
        app.begin_frame();
        screens.frame(app);
        app.end_frame();
        if is_key_pressed(KeyCode::F11) {
            fullscreen = !fullscreen;
            set_fullscreen(fullscreen);
        }
        next_frame().await;
        due = (due + Duration::from_secs_f32(app.settings.frame_limit.recip())).max(Instant::now());
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
    }
    screens.close_all(app);
}
