//! Opening the window, the frame loop, and closing cleanly.

use super::app::{App, Mouse};
use super::audio::Audio;
use super::render::{Batch, Renderer};
use super::screens::{Replay, Screen, Screens, Session};
use super::ui::Ui;
use super::{Error, Options, Outcome, Start};
use crate::profile::{Favourites, Settings, Store};
use macroquad::miniquad::conf::{Conf, Icon};
use macroquad::prelude::{
    KeyCode, is_key_pressed, is_quit_requested, next_frame, prevent_quit, set_fullscreen,
};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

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
        Start::Host(server, client) => {
            let mut session = Session::host(server, client, &settings).map_err(Error::Failed)?;
            session.announce();
            Some(Box::new(session.decides_exit_code()))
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
        show(&mut app, Screens::new(first), options.should_stop).await;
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

/// Runs `frames` in a window. miniquad panics when it cannot make one, which becomes an error here.
fn open(
    (width, height): (u16, u16),
    smooth_edges: bool,
    frames: impl Future<Output = Result<Outcome, Error>> + 'static,
) -> Result<Outcome, Error> {
    let config = macroquad::conf::Conf {
        miniquad_conf: Conf {
            window_title: "Fragwire".into(),
            window_width: width.into(),
            window_height: height.into(),
            sample_count: if smooth_edges { 4 } else { 1 },
            icon: Some(Icon { small: icon(), medium: icon(), big: icon() }),
            ..Conf::default()
        },
        draw_call_vertex_capacity: Batch::MAX_VERTICES,
        draw_call_index_capacity: Batch::MAX_INDICES,
        ..macroquad::conf::Conf::default()
    };

    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !OPENING.try_with(|opening| opening.0.get()).unwrap_or(false) {
            usual_hook(panic);
        }
    }));
    set_opening(true);
    let result = Rc::new(Cell::new(None));
    let slot = result.clone();
    let ended = panic::catch_unwind(AssertUnwindSafe(|| {
        macroquad::Window::from_config(config, async move {
            set_opening(false);
            slot.set(Some(frames.await));
        });
    }));
    let was_open = !set_opening(false);
    match ended {
        Ok(()) => result.take().unwrap_or_else(|| Err(Error::NoWindow("it closed at once".into()))),
        Err(bug) if was_open => panic::resume_unwind(bug),
        Err(panic) => {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref().copied());
            Err(Error::NoWindow(explain(message.unwrap_or("no cause is known"))))
        }
    }
}

/// Whether this thread is making the window.
///
/// When a driver fails, Xlib ends the process itself, with code 1. That still drops the thread's
/// locals, which is the last chance to explain.
struct Opening(Cell<bool>);

thread_local!(static OPENING: Opening = const { Opening(Cell::new(false)) });

/// Returns what it was before.
fn set_opening(opening: bool) -> bool {
    OPENING.with(|state| state.0.replace(opening))
}

impl Drop for Opening {
    fn drop(&mut self) {
        if self.0.get() {
            eprintln!("error: {}", Error::NoWindow(explain("the X server refused it")));
        }
    }
}

fn explain(message: &str) -> String {
    if message.contains("XOpenDisplay") {
        return match std::env::var("DISPLAY").ok().filter(|display| !display.is_empty()) {
            Some(display) => format!("no X server answers at DISPLAY={display}"),
            None => "there is no display (DISPLAY is not set)".into(),
        };
    }
    if message.contains("X11 backend") {
        return format!("a library of X11 is missing ({message})");
    }
    format!("OpenGL could not be started ({message})")
}

/// A crosshair, as a square RGBA image of `BYTES` bytes.
fn icon<const BYTES: usize>() -> [u8; BYTES] {
    let side = (BYTES / 4).isqrt();
    std::array::from_fn(|byte| {
        let [x, y] = [byte / 4 % side, byte / 4 / side]
            .map(|n| ((n as f32 + 0.5) / side as f32 - 0.5).abs());
        let radius = x.hypot(y);
        let lit =
            (0.26..0.35).contains(&radius) || (x.min(y) < 0.05 && (0.12..0.46).contains(&radius));
        (if lit { [255, 178, 51, 255] } else { [10, 14, 23, 255] })[byte % 4]
    })
}
