//! The window: everything that is drawn, heard or typed. Only this folder names macroquad.

mod app;
mod audio;
mod fast_rng;
mod hud;
mod mouse;
mod opening;
mod play;
mod render;
mod screens;
mod start;
mod ui;
mod window;

pub use start::{Error, Options, Outcome, Start};
pub use window::run;
