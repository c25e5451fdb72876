//! A server's settings. One table defines each for the file, the environment, the flags and `set`.

mod fields;
mod file;
mod flags;
mod load;
mod setting;
mod standard;
#[cfg(test)]
mod tests;
mod value;

pub use fields::Settings;
pub use flags::Flags;
pub use setting::{Form, GameSettings, Setting};
pub use value::Value;
