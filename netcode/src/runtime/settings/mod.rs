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
pub(super) use fields::{Membership, Sources};
pub use file::{Section, read_section};
pub use flags::Flags;
pub(super) use load::CLUSTERS_OWN;
pub use setting::{Form, GameSettings, Setting};
pub use value::Value;
