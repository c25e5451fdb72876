//! A player's settings.

use super::Document;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub name: String,
    /// At 1, a count of the mouse turns the view by 0.022 degrees.
    pub sensitivity: f32,
    pub invert_mouse: bool,
    /// Across a 16:9 window, in degrees.
    pub field_of_view: f32,
    /// In percent.
    pub volume: f32,
    /// In frames a second. The display's refresh rate limits them too.
    pub frame_limit: f32,
    pub smooth_edges: bool,
    pub net_graph: bool,
    /// An address or a hub file. Empty for none.
    pub hub: String,
}

impl Settings {
    pub const SENSITIVITY: RangeInclusive<f32> = 0.1..=15.0;
    pub const FIELD_OF_VIEW: RangeInclusive<f32> = 70.0..=130.0;
    pub const VOLUME: RangeInclusive<f32> = 0.0..=100.0;
    pub const FRAME_LIMIT: RangeInclusive<f32> = 10.0..=360.0;

    /// Takes over what differs between `before` and `after`, and keeps the rest.
    pub fn adopt(&mut self, before: &Self, after: &Self) {
        macro_rules! each {
            ($($field:ident),*) => {
                let Self { $($field),* } = after;
                $(if *$field != before.$field { self.$field.clone_from($field) })*
            };
        }
        each! { name, sensitivity, invert_mouse, field_of_view, volume, frame_limit, smooth_edges, net_graph, hub }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            name: "Player".into(),
            sensitivity: 3.0,
            invert_mouse: false,
            field_of_view: 100.0,
            volume: 70.0,
            frame_limit: 240.0,
            smooth_edges: true,
            net_graph: false,
            hub: String::new(),
        }
    }
}

impl Document for Settings {
    const NAME: &str = "settings";
    const FORMAT: &str = "fragwire-settings";
    const VERSION: u32 = 1;

    fn check(&self) -> Result<(), String> {
        let longest = fragwire::MAX_NAME_BYTES;
        if self.name.trim().is_empty() || fragwire::printable(&self.name, longest) != self.name {
            return Err(format!("name must be 1 to {longest} bytes of printable text"));
        }
        for (key, value, range) in [
            ("sensitivity", self.sensitivity, Self::SENSITIVITY),
            ("field-of-view", self.field_of_view, Self::FIELD_OF_VIEW),
            ("volume", self.volume, Self::VOLUME),
            ("frame-limit", self.frame_limit, Self::FRAME_LIMIT),
        ] {
            if !range.contains(&value) {
                let (least, most) = range.into_inner();
                return Err(format!("{key} is {value}, and must be from {least} to {most}"));
            }
        }
        Ok(())
    }
}
