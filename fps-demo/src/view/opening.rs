//! Making the window, and saying why if that fails.

use super::render::MeshBatch;
use super::{Error, Outcome};
use macroquad::miniquad::conf::{Conf, Icon};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

/// Runs `frames` in a window. miniquad panics when it cannot make one, which becomes an error here.
pub fn open(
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
        draw_call_vertex_capacity: MeshBatch::MAX_VERTICES,
        draw_call_index_capacity: MeshBatch::MAX_INDICES,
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
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or(panic.downcast_ref().copied());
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
