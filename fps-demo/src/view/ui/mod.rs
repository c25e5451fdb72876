//! Text, shapes and widgets, on a canvas whose units do not depend on the window's size.

mod canvas;
mod editor;
mod fallback;
mod field;
mod font;
mod keys;
mod rows;
mod table;
pub mod theme;
mod widgets;

pub use canvas::{Canvas, Style};
pub use keys::Key;
pub use rows::Rows;
pub use table::{Cell, Column, Table};
pub use widgets::Ui;
