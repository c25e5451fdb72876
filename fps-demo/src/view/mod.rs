//! The window.

mod start;

pub use start::{Error, Options, Outcome, Start};

/// Opens the window and returns when it has closed. Call it once, on the main thread.
pub fn run(_start: Start, _options: Options) -> Result<Outcome, Error> {
    Err(Error::NoWindow("this build has no screens".into()))
}
